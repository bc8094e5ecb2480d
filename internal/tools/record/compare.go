package record

import (
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"remit/internal/lib/text"
)

// sampleRows is how many added, changed and removed rows a comparison of whole tables spells out, of each.
const sampleRows = 10

// A side is one of two tables that are compared.
type side struct {
	Grid
	rows source
}

// A fingerprint stands for a row by two hashes, so that a million of them fit in memory.
type fingerprint struct {
	key   uint64 // of the cell by which rows are paired
	cells uint64 // of all that are compared
	id    int64
}

// A rowPair is a row's id in the old table and in the new one. It is 0 where the row is not.
type rowPair struct{ old, now int64 }

// compare spells out a sample of the rows that differ.
func compare(ctx context.Context, diff *Difference, old, now side) error {
	return comparePage(ctx, diff, old, now, nil)
}

// comparePage counts the rows that differ between two tables. It spells out those of the page or, without one, a sample.
func comparePage(ctx context.Context, diff *Difference, old, now side, page *reviewPage) error {
	t := tally{diff: diff, old: old.Columns, now: now.Columns, mapping: byKey(old.Columns, now.Columns), reviewPage: page}
	most := sampleRows
	if page != nil {
		most = page.skips() + shownRows
	}

	pairUp := t.pairRows
	if t.mapping.firstShared() < 0 || old.Rows == 0 {
		pairUp = t.pairNone
	}
	pairs, err := pairUp(ctx, old, now, most)
	if err != nil {
		return err
	}
	if page != nil {
		t.shown = min(len(pairs), page.skips())
		pairs = pairs[t.shown:min(len(pairs), most)]
	}

	if err := t.spellPairs(ctx, old, now, pairs); err != nil {
		return err
	}
	t.close()
	return t.warnOfDropped(ctx, old)
}

// firstShared returns the first new column that comes from an old one, or -1.
func (m mapping) firstShared() int { return slices.IndexFunc(m, func(i int) bool { return i >= 0 }) }

// pairNone counts every old row as removed and every new one as added. It returns at most so many of each.
func (t *tally) pairNone(ctx context.Context, old, now side, most int) ([]rowPair, error) {
	t.added = now.Rows
	t.removed = old.Rows
	removed, err := firstIDs(ctx, old.rows, most)
	if err != nil {
		return nil, err
	}
	added, err := firstIDs(ctx, now.rows, most)
	if err != nil {
		return nil, err
	}
	return oneSided(added, removed), nil
}

// pairRows pairs equal rows first, and the rest by the first column that the tables share, in order. It returns
// at most so many each of the changed, the added and the removed rows.
func (t *tally) pairRows(ctx context.Context, old, now side, most int) ([]rowPair, error) {
	key := t.mapping.firstShared()
	seed := maphash.MakeSeed()
	before, err := fingerprintsOf(ctx, old, seed, t.mapping, key)
	if err != nil {
		return nil, err
	}
	after, err := fingerprintsOf(ctx, now, seed, byName(now.Columns, now.Columns), key)
	if err != nil {
		return nil, err
	}
	inOldOrder := func(a, b rowPair) int { return cmp.Compare(a.old, b.old) }
	inNewOrder := func(a, b rowPair) int { return cmp.Compare(a.now, b.now) }

	var kept []rowPair
	before, after = unpaired(before, after, func(m fingerprint) uint64 { return m.cells }, func(p rowPair) {
		if t.reviewPage != nil { // only a review tells of the order
			kept = append(kept, p)
		}
	})
	slices.SortFunc(kept, inNewOrder)
	if !slices.IsSortedFunc(kept, inOldOrder) {
		t.diff.Facts = append(t.diff.Facts, "The order of the rows changes.")
	}

	var changed []rowPair
	before, after = unpaired(before, after, func(m fingerprint) uint64 { return m.key }, func(p rowPair) {
		changed = append(changed, p)
	})
	slices.SortFunc(changed, inNewOrder)
	if len(changed) > 0 {
		t.diff.Facts = append(t.diff.Facts, "Rows are matched by "+quote(now.Columns[key].Name)+".")
	}

	t.added = len(after)
	t.changed = len(changed)
	t.removed = len(before)
	return append(changed[:min(len(changed), most)], oneSided(lowestIDs(after, most), lowestIDs(before, most))...), nil
}

// oneSided returns pairs for rows that are in one of the tables only.
func oneSided(added, removed []int64) []rowPair {
	var pairs []rowPair
	for _, id := range added {
		pairs = append(pairs, rowPair{now: id})
	}
	for _, id := range removed {
		pairs = append(pairs, rowPair{old: id})
	}
	return pairs
}

func fingerprintsOf(ctx context.Context, s side, seed maphash.Seed, m mapping, key int) ([]fingerprint, error) {
	fingerprints := make([]fingerprint, 0, s.Rows)
	var h maphash.Hash
	h.SetSeed(seed)
	err := s.rows(ctx, func(r Row) error {
		h.Reset()
		for _, i := range m {
			h.WriteString(cellAt(r, i))
			h.WriteByte(0)
		}
		fingerprints = append(fingerprints, fingerprint{key: maphash.String(seed, cellAt(r, m[key])), cells: h.Sum64(), id: r.ID})
		return nil
	})
	if err != nil {
		return nil, err
	}
	return fingerprints, nil
}

// unpaired pairs the fingerprints that agree in something, and returns the others.
func unpaired(before, after []fingerprint, by func(fingerprint) uint64, paired func(rowPair)) (restBefore, restAfter []fingerprint) {
	for _, fingerprints := range [][]fingerprint{before, after} {
		slices.SortFunc(fingerprints, func(a, b fingerprint) int { return cmp.Or(cmp.Compare(by(a), by(b)), cmp.Compare(a.id, b.id)) })
	}
	restBefore, restAfter = before[:0], after[:0]
	for len(before) > 0 && len(after) > 0 {
		switch cmp.Compare(by(before[0]), by(after[0])) {
		case -1:
			restBefore = append(restBefore, before[0])
			before = before[1:]
		case 1:
			restAfter = append(restAfter, after[0])
			after = after[1:]
		default:
			paired(rowPair{old: before[0].id, now: after[0].id})
			before = before[1:]
			after = after[1:]
		}
	}
	return append(restBefore, before...), append(restAfter, after...)
}

func lowestIDs(fingerprints []fingerprint, most int) (ids []int64) {
	slices.SortFunc(fingerprints, func(a, b fingerprint) int { return cmp.Compare(a.id, b.id) })
	for _, m := range fingerprints[:min(len(fingerprints), most)] {
		ids = append(ids, m.id)
	}
	return ids
}

func firstIDs(ctx context.Context, rows source, most int) ([]int64, error) {
	var ids []int64
	err := rows(ctx, func(r Row) error {
		ids = append(ids, r.ID)
		if len(ids) == most {
			return errEnough
		}
		return nil
	})
	return ids, enough(err)
}

// spellPairs reads the rows of the pairs, and spells out how each pair differs.
func (t *tally) spellPairs(ctx context.Context, old, now side, pairs []rowPair) error {
	var oldIDs, newIDs []int64
	for _, p := range pairs {
		oldIDs = append(oldIDs, p.old)
		newIDs = append(newIDs, p.now)
	}
	before, err := rowsWithIDs(ctx, old.rows, oldIDs)
	if err != nil {
		return err
	}
	after, err := rowsWithIDs(ctx, now.rows, newIDs)
	if err != nil {
		return err
	}
	for _, p := range pairs {
		t.spell(before[p.old], after[p.now])
	}
	return nil
}

// rowsWithIDs reads only as far as the last row that is wanted.
func rowsWithIDs(ctx context.Context, rows source, ids []int64) (map[int64]Row, error) {
	found := map[int64]Row{}
	var last int64
	for _, id := range ids {
		found[id] = Row{}
		last = max(last, id)
	}
	err := rows(ctx, func(r Row) error {
		if _, wanted := found[r.ID]; wanted {
			found[r.ID] = r.clone()
		}
		if r.ID >= last {
			return errEnough
		}
		return nil
	})
	return found, enough(err)
}

// warnOfDropped warns of the values in the columns that go.
func (t *tally) warnOfDropped(ctx context.Context, old side) error {
	losses := newLosses(len(old.Columns))
	var going []int
	for i := range old.Columns {
		if !slices.Contains(t.mapping, i) {
			going = append(going, i)
		}
	}
	if len(going) == 0 {
		return nil
	}
	err := old.rows(ctx, func(r Row) error {
		for _, i := range going {
			losses.add(i, r.Cells[i])
		}
		return nil
	})
	if err != nil {
		return err
	}
	losses.warn(t.diff, old.Grid)
	return nil
}

// losses counts, for each old column, the values that a change would lose.
type losses []struct {
	count    int
	examples []string
}

const lossExamples = 3

func newLosses(columns int) losses { return make(losses, columns) }

func (l losses) add(column int, value string) {
	if value == "" {
		return
	}
	l[column].count++
	if l[column].count <= lossExamples {
		l[column].examples = append(l[column].examples, quote(value))
	}
}

func (l losses) warn(diff *Difference, old Grid) {
	for i, loss := range l {
		if loss.count == 0 {
			continue
		}
		diff.Warnings = append(diff.Warnings, fmt.Sprintf("%s loses %s, such as %s.",
			quote(old.Columns[i].Name), text.Count(loss.count, "value"), strings.Join(loss.examples, ", ")))
	}
}
