package record

import (
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"strings"
	"unicode/utf8"

	"remit/internal/storage/store"
)

// Neither database notices every damage: SQLite hands over a zeroed page of a long value, and PostgreSQL skips
// the rows of a zeroed page. So all that is read of a record is checked here:
//
//   - a version against its digest;
//   - a chunk or an edit against the checksum that it starts with;
//   - that no chunk is missing, since each names the row before its first, and the version names the last;
//   - that no edit is missing, since the version counts them.
//
// The first release stored rows without checksums. Those are checked by their form and their number.

func errDamaged(what string) error { return store.Damaged("%s is damaged, and cannot be read", what) }

var errDamagedRows = errDamaged("what is stored of the table's rows")

// A Seal says what must be stored of a table's rows. A version's digest leaves out where they are, so it has a sum of its own.
type Seal struct {
	LastChunk int64  `json:"last_chunk"` // the id of the last row that a chunk holds
	Edits     int64  `json:"edits"`      // how many there are, up to the grid's step
	Sum       string `json:"sum"`
}

// isSealed is false for rows that the first release stored.
func (g Grid) isSealed() bool { return g.Seal != Seal{} }

func (g Grid) sealSum() string {
	return hash(fmt.Sprint(g.Batch, " ", g.Step, g.Seal.LastChunk, g.Seal.Edits))
}

// check fails unless the version holds what was saved.
func (v Version) check(r Record) error {
	g := v.Content.Grid
	sealIsBroken := g.isSealed() && g.Seal.Sum != g.sealSum()
	if sealIsBroken || v.Content.digest() != v.Digest {
		return errDamagedVersion(r, v.Number)
	}
	return nil
}

// errDamagedVersion does not name the record, since a visitor must not learn the draft's name.
func errDamagedVersion(r Record, number int64) error {
	return errDamaged(fmt.Sprintf("version %d of the %s", number, r.Kind))
}

// check reads every row.
func (g Grid) check(ctx context.Context, q store.Querier) error {
	return g.source(q)(ctx, func(Row) error { return nil })
}

// checkEdits fails if an edit is missing, in whose place an older value would show.
func (g Grid) checkEdits(ctx context.Context, q store.Querier) error {
	if g.Step == 0 {
		return nil
	}
	stored, err := on(q).countEdits(ctx, countEditsParams{g.Batch, g.Step})
	if err != nil {
		return fmt.Errorf("counting the table's edits: %w", err)
	}
	if stored.Steps != g.Step || (g.isSealed() && stored.Edits != g.Seal.Edits) {
		return errDamagedRows
	}
	return nil
}

// A block is the rows of one chunk, or one edit. It stands for the ids after one and up to another.
type block struct {
	after, last int64
	rows        []byte
}

// A stored block starts with a zero, which no row's id does. Its checksum and its after follow, and then its rows.
const (
	sealedMark  = 0
	afterOffset = 1 + 4
	blockHeader = afterOffset + 8
	// unknownAfter is that of a block which the first release stored.
	unknownAfter = -1
)

// checksum covers the block's place too, so that it cannot pass for another. A chunk has the step 0.
func checksum(batch string, step, last int64, data []byte) uint32 {
	place := crc32.ChecksumIEEE(fmt.Append(nil, batch, " ", step, last))
	return crc32.Update(place, crc32.IEEETable, data)
}

func (p block) sealed(batch string, step int64) []byte {
	data := make([]byte, afterOffset, blockHeader+len(p.rows))
	data = append(binary.BigEndian.AppendUint64(data, uint64(p.after)), p.rows...)
	data[0] = sealedMark
	binary.BigEndian.PutUint32(data[1:], checksum(batch, step, p.last, data[afterOffset:]))
	return data
}

func openBlock(batch string, step, last int64, data []byte) (block, error) {
	if len(data) > 0 && data[0] != sealedMark {
		p := block{after: unknownAfter, last: last, rows: data}
		if err := p.checkForm(); err != nil {
			return block{}, err
		}
		return p, nil
	}
	if len(data) < blockHeader || binary.BigEndian.Uint32(data[1:]) != checksum(batch, step, last, data[afterOffset:]) {
		return block{}, errDamagedRows
	}
	after := int64(binary.BigEndian.Uint64(data[afterOffset:]))
	return block{after: after, last: last, rows: data[blockHeader:]}, nil
}

// checkForm wants ids that rise to the last one, and cells that are text.
func (p block) checkForm() error {
	var previous int64
	err := decodeRows(p.rows, func(r Row) error {
		if r.ID <= previous {
			return errDamagedRows
		}
		previous = r.ID
		for _, cell := range r.Cells {
			if !utf8.ValidString(cell) || strings.ContainsRune(cell, 0) {
				return errDamagedRows
			}
		}
		return nil
	})
	if err != nil || previous != p.last {
		return errDamagedRows
	}
	return nil
}
