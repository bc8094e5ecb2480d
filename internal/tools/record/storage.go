package record

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"remit/internal/storage/store"
)

// A table's rows are stored as a batch: chunks of rows that never change, and over them numbered steps of edits.
// A version names a batch and a step, so an edit costs only its own rows. An import, or a change of columns that
// touches the cells, writes a new batch.

// A Row is one row of a table, with a cell for each column. Among edits, one without cells is deleted.
type Row struct {
	ID    int64    `json:"id"`
	Cells []string `json:"cells"`
}

func (r Row) absent() bool { return len(r.Cells) == 0 }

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
	data = binary.AppendUvarint(data, uint64(r.ID))
	data = binary.AppendUvarint(data, uint64(len(r.Cells)))
	for _, cell := range r.Cells {
		data = append(binary.AppendUvarint(data, uint64(len(cell))), cell...)
	}
	return data
}

// decodeRows yields what appendRow has encoded. The cells share one string, and the slice that holds them is reused.
func decodeRows(data []byte, yield func(Row) error) error {
	whole := string(data)
	at := 0
	damaged := false
	next := func(most int) int {
		n, size := binary.Uvarint(data[at:])
		damaged = damaged || size <= 0 || n > uint64(most)
		if damaged {
			return 0
		}
		at += size
		return int(n)
	}
	var r Row
	for at < len(data) {
		r.ID = int64(next(math.MaxInt))
		r.Cells = r.Cells[:0]
		for range next(len(data)) {
			size := next(len(data))
			if at+size > len(data) {
				return errDamagedRows
			}
			r.Cells = append(r.Cells, whole[at:at+size])
			at += size
		}
		if damaged {
			return errDamagedRows
		}
		if err := yield(r); err != nil {
			return err
		}
	}
	return nil
}

// stage stores rows as a grid's batch, which nothing points at yet, in transactions that keep no other writer waiting.
func (rs *Records) stage(ctx context.Context, g *Grid, rows source) error {
	err := rs.db.Write(ctx, func(tx *store.Tx) error {
		return on(tx).insertBatch(ctx, insertBatchParams{g.Batch, tx.Replica()})
	})
	if err != nil {
		return fmt.Errorf("starting a batch of rows: %w", err)
	}

	var chunks []block
	var lastRow int64
	err = rows(ctx, func(r Row) error {
		if len(chunks) == 0 || len(chunks[len(chunks)-1].rows) >= chunkBytes {
			if len(chunks) == chunksAtOnce {
				if err := rs.storeChunks(ctx, g.Batch, chunks); err != nil {
					return err
				}
				chunks = chunks[:0]
			}
			chunks = append(chunks, block{after: lastRow})
		}
		open := &chunks[len(chunks)-1]
		open.rows = appendRow(open.rows, r)
		open.last = r.ID
		lastRow = r.ID
		return nil
	})
	if err != nil {
		return err
	}
	g.Seal = Seal{LastChunk: lastRow}
	g.Seal.Sum = g.sealSum()
	return rs.storeChunks(ctx, g.Batch, chunks)
}

func (rs *Records) storeChunks(ctx context.Context, batch string, chunks []block) error {
	return rs.db.Write(ctx, func(tx *store.Tx) error {
		for _, chunk := range chunks {
			if err := on(tx).insertChunk(ctx, insertChunkParams{batch, chunk.last, chunk.sealed(batch, 0)}); err != nil {
				return fmt.Errorf("storing rows: %w", err)
			}
		}
		return nil
	})
}

func (rs *Records) dropBatches(ctx context.Context, batches ...string) error {
	for _, batch := range batches {
		if err := rs.dropBatch(ctx, batch); err != nil {
			return fmt.Errorf("deleting the rows of batch %s: %w", batch, err)
		}
	}
	return nil
}

// dropBatch deletes some chunks in each transaction, so that it keeps no other writer waiting, and the batch last.
func (rs *Records) dropBatch(ctx context.Context, batch string) error {
	for isGone := false; !isGone; {
		err := rs.db.Write(ctx, func(tx *store.Tx) error {
			deleted, err := on(tx).deleteChunks(ctx, batch)
			if err != nil {
				return err
			}
			if deleted > 0 {
				return nil
			}
			isGone = true
			return on(tx).deleteBatch(ctx, batch)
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
	if err := g.checkEdits(ctx, tx); err != nil { // or the new seal would hide that one is missing
		return err
	}
	step, err := on(tx).nextStep(ctx, g.Batch)
	if err != nil {
		return fmt.Errorf("numbering the step: %w", err)
	}
	ids, err := on(tx).editedRows(ctx, editedRowsParams{g.Batch, g.Step, step})
	if err != nil {
		return fmt.Errorf("listing the rows that other versions edited: %w", err)
	}
	for _, r := range g.Pending {
		ids = append(ids, r.ID)
	}
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		r, err := g.row(ctx, tx, id)
		if err != nil {
			return err
		}
		edit := block{after: id - 1, last: id, rows: appendRow(nil, r)}
		if err := on(tx).insertEdit(ctx, insertEditParams{g.Batch, id, step, edit.sealed(g.Batch, step)}); err != nil {
			return fmt.Errorf("storing row %d: %w", id, err)
		}
	}
	stored, err := on(tx).countEdits(ctx, countEditsParams{g.Batch, step})
	if err != nil {
		return fmt.Errorf("counting the table's edits: %w", err)
	}
	g.Step = step
	g.Pending = nil
	g.Seal.Edits = stored.Edits
	g.Seal.Sum = g.sealSum()
	return nil
}

// row returns one without cells if there is no such row. Its callers ask for many, so they call checkEdits themselves, once.
func (g Grid) row(ctx context.Context, q store.Querier, id int64) (Row, error) {
	found := Row{ID: id}
	err := g.between(ctx, q, max(id-1, 0), min(id, g.LastID), func(r Row) error {
		found = r.clone()
		return nil
	})
	if err != nil {
		return Row{}, err
	}
	return found, nil
}

func (g Grid) source(q store.Querier) source {
	return func(ctx context.Context, yield func(Row) error) error { return g.from(ctx, q, 0, yield) }
}

// from yields the rows after an id, until yield has had enough.
func (g Grid) from(ctx context.Context, q store.Querier, after int64, yield func(Row) error) error {
	if err := g.checkEdits(ctx, q); err != nil {
		return err
	}
	count := 0
	err := g.between(ctx, q, after, g.LastID, func(r Row) error {
		count++
		return yield(r)
	})
	if err == nil && after == 0 && count != g.Rows {
		return errDamagedRows
	}
	return enough(err)
}

// between yields the rows after one id and up to another. It reads little at first, since most readers want one page.
func (g Grid) between(ctx context.Context, q store.Querier, after, last int64, yield func(Row) error) error {
	for take := 1; after < last; take = min(2*take, chunksAtOnce) {
		chunks, err := g.chunks(ctx, q, after, take)
		if err != nil {
			return err
		}
		upTo := last
		if len(chunks) == take {
			upTo = min(last, chunks[take-1].last)
		}
		edits, err := g.edits(ctx, q, after, upTo)
		if err != nil {
			return err
		}
		err = overlay(chunks, edits, func(r Row) error {
			if r.absent() || r.ID <= after || r.ID > upTo {
				return nil
			}
			if len(r.Cells) > len(g.Columns) {
				return errDamagedRows
			}
			for len(r.Cells) < len(g.Columns) { // columns have been added since
				r.Cells = append(r.Cells, "")
			}
			return yield(r)
		})
		if err != nil {
			return err
		}
		after = upTo
	}
	return nil
}

// chunks returns those that hold the rows after an id, with none missing. It returns fewer than take only at the end.
func (g Grid) chunks(ctx context.Context, q store.Querier, after int64, take int) ([]block, error) {
	stored, err := on(q).chunksAfter(ctx, chunksAfterParams{g.Batch, after, int32(take)})
	if err != nil {
		return nil, fmt.Errorf("reading the table's rows: %w", err)
	}
	chunks := make([]block, len(stored))
	for i, s := range stored {
		chunk, err := openBlock(g.Batch, 0, s.LastRow, s.Data)
		if err != nil {
			return nil, err
		}
		if chunk.after > after || chunk.last <= after {
			return nil, errDamagedRows
		}
		chunks[i] = chunk
		after = chunk.last
	}
	if len(chunks) < take && after < g.Seal.LastChunk {
		return nil, errDamagedRows
	}
	return chunks, nil
}

// edits returns the latest edit of each row in a range, in order.
func (g Grid) edits(ctx context.Context, q store.Querier, after, last int64) ([]Row, error) {
	var stored []editsBetweenRow
	if g.Step > 0 {
		var err error
		stored, err = on(q).editsBetween(ctx, editsBetweenParams{g.Batch, after, last, g.Step})
		if err != nil {
			return nil, fmt.Errorf("reading the table's edits: %w", err)
		}
	}
	latest := map[int64]Row{}
	for _, s := range stored {
		edit, err := openBlock(g.Batch, s.Step, s.RowID, s.Data)
		if err != nil {
			return nil, err
		}
		err = decodeRows(edit.rows, func(r Row) error {
			latest[r.ID] = r
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	for _, r := range g.Pending {
		if r.ID > after && r.ID <= last {
			latest[r.ID] = r.clone()
		}
	}
	return slices.SortedFunc(maps.Values(latest), func(a, b Row) int { return cmp.Compare(a.ID, b.ID) }), nil
}

// overlay yields the chunks' rows and the edits in the order of their ids. An edit takes the place of its row.
func overlay(chunks []block, edits []Row, yield func(Row) error) error {
	yieldEditsBefore := func(id int64) error {
		for len(edits) > 0 && edits[0].ID < id {
			if err := yield(edits[0]); err != nil {
				return err
			}
			edits = edits[1:]
		}
		return nil
	}
	for _, chunk := range chunks {
		err := decodeRows(chunk.rows, func(r Row) error {
			if err := yieldEditsBefore(r.ID); err != nil {
				return err
			}
			if len(edits) > 0 && edits[0].ID == r.ID {
				r, edits = edits[0], edits[1:]
			}
			return yield(r)
		})
		if err != nil {
			return err
		}
	}
	return yieldEditsBefore(math.MaxInt64)
}
