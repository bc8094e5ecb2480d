package record

import (
	"context"
	"encoding/binary"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"

	"remit/internal/store"
)

// A Row is one row of a table, with a cell for each column. Among edits, one without cells is deleted.
type Row struct {
	ID    int64    `json:"id"`
	Cells []string `json:"cells"`
}

func (r Row) gone() bool { return len(r.Cells) == 0 }

// clone returns a row that holds on to nothing else.
func (r Row) clone() Row {
	cells := slices.Clone(r.Cells)
	for i := range cells {
		cells[i] = strings.Clone(cells[i])
	}
	return Row{r.ID, cells}
}

// A source yields rows in the order of their ids, as often as it is asked. Their cells are only lent.
type source func(ctx context.Context, yield func(Row) error) error

// errEnough ends a source early.
var errEnough = errors.New("enough rows have been read")

func enough(err error) error {
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

func noRows(context.Context, func(Row) error) error { return nil }

const (
	chunkBytes = 16 << 10
	// chunksAtOnce are staged in one transaction, and read by one query.
	chunksAtOnce = 64
)

// appendRow encodes a row as its id, the number of its cells, and each cell after its length.
func appendRow(data []byte, r Row) []byte {
	data = binary.AppendUvarint(binary.AppendUvarint(data, uint64(r.ID)), uint64(len(r.Cells)))
	for _, cell := range r.Cells {
		data = append(binary.AppendUvarint(data, uint64(len(cell))), cell...)
	}
	return data
}

var errDamaged = errors.New("a table's stored rows are damaged")

func decodeRows(data []byte, yield func(Row) error) error {
	whole, at, damaged := string(data), 0, false
	next := func(most int) int {
		n, size := binary.Uvarint(data[at:])
		if damaged = damaged || size <= 0 || n > uint64(most); damaged {
			return 0
		}
		at += size
		return int(n)
	}
	for r := (Row{}); at < len(data); {
		r.ID, r.Cells = int64(next(math.MaxInt)), r.Cells[:0]
		for range next(len(data)) {
			size := next(len(data))
			if at+size > len(data) {
				return errDamaged
			}
			r.Cells, at = append(r.Cells, whole[at:at+size]), at+size
		}
		if damaged {
			return errDamaged
		}
		if err := yield(r); err != nil {
			return err
		}
	}
	return nil
}

// stage stores rows as a batch that nothing points at yet, in transactions that keep no other writer waiting.
func (rs *Records) stage(ctx context.Context, batch string, rows source) error {
	if err := rs.DB.Write(ctx, func(tx *store.Tx) error { return on(tx).insertBatch(ctx, insertBatchParams{batch, tx.Replica()}) }); err != nil {
		return err
	}
	var chunks []insertChunkParams
	flush := func() error {
		defer func() { chunks = chunks[:0] }()
		return rs.DB.Write(ctx, func(tx *store.Tx) error {
			for _, chunk := range chunks {
				if err := on(tx).insertChunk(ctx, chunk); err != nil {
					return err
				}
			}
			return nil
		})
	}
	err := rows(ctx, func(r Row) (err error) {
		if len(chunks) == 0 || len(chunks[len(chunks)-1].Data) >= chunkBytes {
			if len(chunks) == chunksAtOnce {
				err = flush()
			}
			chunks = append(chunks, insertChunkParams{BatchID: batch})
		}
		last := &chunks[len(chunks)-1]
		last.LastRow, last.Data = r.ID, appendRow(last.Data, r)
		return err
	})
	if err != nil {
		return err
	}
	return flush()
}

func (rs *Records) dropBatches(ctx context.Context, batches ...string) error {
	for len(batches) > 0 {
		err := rs.DB.Write(ctx, func(tx *store.Tx) error {
			if deleted, err := on(tx).deleteChunks(ctx, batches[0]); err != nil || deleted > 0 {
				return err
			}
			defer func() { batches = batches[1:] }()
			return on(tx).deleteBatch(ctx, batches[0])
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// storePending adds the edits as the batch's next step. A batch's steps are one line, so if other
// versions have added some since this one's, the new step also puts their rows back.
func (g *Grid) storePending(ctx context.Context, tx *store.Tx) error {
	if len(g.Pending) == 0 {
		return nil
	}
	step, err := on(tx).nextStep(ctx, g.Batch)
	if err != nil {
		return err
	}
	ids, err := on(tx).editedRows(ctx, editedRowsParams{g.Batch, g.Step, step})
	if err != nil {
		return err
	}
	for _, r := range g.Pending {
		ids = append(ids, r.ID)
	}
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		r, err := g.row(ctx, tx, id)
		if err == nil {
			err = on(tx).insertEdit(ctx, insertEditParams{g.Batch, id, step, appendRow(nil, r)})
		}
		if err != nil {
			return err
		}
	}
	g.Step, g.Pending = step, nil
	return nil
}

// row returns one without cells if there is no such row.
func (g Grid) row(ctx context.Context, q store.Querier, id int64) (Row, error) {
	found := Row{ID: id}
	err := g.between(ctx, q, max(id-1, 0), min(id, g.LastID), func(r Row) error { found = r.clone(); return nil })
	return found, err
}

func (g Grid) source(q store.Querier) source {
	return func(ctx context.Context, yield func(Row) error) error { return g.between(ctx, q, 0, g.LastID, yield) }
}

// between yields the rows after one id and up to another. It reads little at first, since most readers want one page.
func (g Grid) between(ctx context.Context, q store.Querier, after, last int64, yield func(Row) error) error {
	for take := 1; after < last; take = min(2*take, chunksAtOnce) {
		chunks, err := on(q).chunksAfter(ctx, chunksAfterParams{g.Batch, after, int32(take)})
		if err != nil {
			return err
		}
		upTo := last
		if len(chunks) == take {
			upTo = min(last, chunks[take-1].LastRow)
		}
		edits, err := g.edits(ctx, q, after, upTo)
		if err == nil {
			err = overlay(chunks, edits, func(r Row) error {
				if r.gone() || r.ID <= after || r.ID > upTo {
					return nil
				}
				for len(r.Cells) < len(g.Columns) { // columns have been added since
					r.Cells = append(r.Cells, "")
				}
				return yield(r)
			})
		}
		if err != nil {
			return enough(err)
		}
		after = upTo
	}
	return nil
}

// edits returns the latest edit of each row in a range, in order.
func (g Grid) edits(ctx context.Context, q store.Querier, after, last int64) (_ []Row, err error) {
	var stored [][]byte
	if g.Step > 0 {
		if stored, err = on(q).editsBetween(ctx, editsBetweenParams{g.Batch, after, last, g.Step}); err != nil {
			return nil, err
		}
	}
	latest := map[int64]Row{}
	for _, data := range stored {
		err = errors.Join(err, decodeRows(data, func(r Row) error { latest[r.ID] = r; return nil }))
	}
	for _, r := range g.Pending {
		if r.ID > after && r.ID <= last {
			latest[r.ID] = r.clone()
		}
	}
	return slices.SortedFunc(maps.Values(latest), func(a, b Row) int { return int(a.ID - b.ID) }), err
}

func overlay(chunks []chunksAfterRow, edits []Row, yield func(Row) error) error {
	editsUpTo := func(id int64) (replaced bool, err error) {
		for ; len(edits) > 0 && edits[0].ID <= id && err == nil; edits = edits[1:] {
			replaced, err = edits[0].ID == id, yield(edits[0])
		}
		return replaced, err
	}
	for _, chunk := range chunks {
		err := decodeRows(chunk.Data, func(r Row) error {
			if replaced, err := editsUpTo(r.ID); replaced || err != nil {
				return err
			}
			return yield(r)
		})
		if err != nil {
			return err
		}
	}
	_, err := editsUpTo(math.MaxInt64)
	return err
}
