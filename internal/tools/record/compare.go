package record

import (
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"slices"

	"remit/internal/lib/text"
)

// sampleRows is how many added, changed and removed rows a comparison of whole tables spells out, of each.
const sampleRows = 10

// A side is one of two tables that are compared.
type side struct {
	Grid
	rows source
}

// A mark stands for a row, so that a million of them fit in memory.
type mark struct {
	key, cells uint64
	id         int64
}

// compare spells out a sample of the rows that differ.
func compare(ctx context.Context, diff *Difference, old, now side) error {
	return (*leaf)(nil).compare(ctx, diff, old, now)
}

// compare pairs the rows of two tables by the first column that they share: equal rows first, and the rest in order.
// It spells out the leaf's rows or, without one, a sample.
func (l *leaf) compare(ctx context.Context, diff *Difference, old, now side) error {
	t := tally{diff: diff, old: old.Columns, now: now.Columns, mapping: byKey(old.Columns, now.Columns), leaf: l}
	most := sampleRows
	if l != nil {
		most = l.skips() + shownRows
	}
	var added, removed []int64
	var changed, kept [][2]int64
	if key := slices.IndexFunc(t.mapping, func(i int) bool { return i >= 0 }); key < 0 || old.Rows == 0 {
		t.added, t.removed = now.Rows, old.Rows
		var errOld, errNew error
		removed, errOld = firstIDs(ctx, old.rows, most)
		added, errNew = firstIDs(ctx, now.rows, most)
		if err := cmp.Or(errOld, errNew); err != nil {
			return err
		}
	} else {
		seed, own := maphash.MakeSeed(), byName(now.Columns, now.Columns)
		before, errOld := marksOf(ctx, old, seed, t.mapping, key)
		after, errNew := marksOf(ctx, now, seed, own, key)
		if err := cmp.Or(errOld, errNew); err != nil {
			return err
		}
		before, after = unpaired(before, after, func(m mark) uint64 { return m.cells }, func(b, a mark) {
			if l != nil {
				kept = append(kept, [2]int64{b.id, a.id})
			}
		})
		slices.SortFunc(kept, func(a, b [2]int64) int { return cmp.Compare(a[1], b[1]) })
		if !slices.IsSortedFunc(kept, func(a, b [2]int64) int { return cmp.Compare(a[0], b[0]) }) {
			diff.Facts = append(diff.Facts, "The order of the rows changes.")
		}
		before, after = unpaired(before, after, func(m mark) uint64 { return m.key }, func(b, a mark) { changed = append(changed, [2]int64{b.id, a.id}) })
		slices.SortFunc(changed, func(a, b [2]int64) int { return cmp.Compare(a[1], b[1]) })
		t.added, t.changed, t.removed = len(after), len(changed), len(before)
		added = lowestIDs(after, most)
		changed = changed[:min(len(changed), most)]
		removed = lowestIDs(before, most)
		if t.changed > 0 {
			diff.Facts = append(diff.Facts, "Rows are matched by "+quote(now.Columns[key].Name)+".")
		}
	}
	for _, id := range added {
		changed = append(changed, [2]int64{0, id})
	}
	for _, id := range removed {
		changed = append(changed, [2]int64{id, 0})
	}
	if l != nil {
		t.shown = min(len(changed), l.skips())
		changed = changed[t.shown:min(len(changed), most)]
	}
	if err := t.spellPairs(ctx, old, now, changed); err != nil {
		return err
	}
	t.close()
	return t.dropped(ctx, old)
}

func marksOf(ctx context.Context, s side, seed maphash.Seed, m mapping, key int) ([]mark, error) {
	marks := make([]mark, 0, s.Rows)
	var h maphash.Hash
	h.SetSeed(seed)
	err := s.rows(ctx, func(r Row) error {
		h.Reset()
		for _, i := range m {
			h.WriteString(cellAt(r, i))
			h.WriteByte(0)
		}
		marks = append(marks, mark{maphash.String(seed, cellAt(r, m[key])), h.Sum64(), r.ID})
		return nil
	})
	return marks, err
}

// unpaired pairs the marks that agree in something, and returns the others.
func unpaired(before, after []mark, by func(mark) uint64, paired func(b, a mark)) (restBefore, restAfter []mark) {
	for _, marks := range [][]mark{before, after} {
		slices.SortFunc(marks, func(a, b mark) int { return cmp.Or(cmp.Compare(by(a), by(b)), cmp.Compare(a.id, b.id)) })
	}
	restBefore, restAfter = before[:0], after[:0]
	for len(before) > 0 && len(after) > 0 {
		switch cmp.Compare(by(before[0]), by(after[0])) {
		case -1:
			restBefore, before = append(restBefore, before[0]), before[1:]
		case 1:
			restAfter, after = append(restAfter, after[0]), after[1:]
		default:
			paired(before[0], after[0])
			before, after = before[1:], after[1:]
		}
	}
	return append(restBefore, before...), append(restAfter, after...)
}

func lowestIDs(marks []mark, most int) (ids []int64) {
	slices.SortFunc(marks, func(a, b mark) int { return cmp.Compare(a.id, b.id) })
	for _, m := range marks[:min(len(marks), most)] {
		ids = append(ids, m.id)
	}
	return ids
}

func firstIDs(ctx context.Context, rows source, most int) (ids []int64, err error) {
	err = rows(ctx, func(r Row) error {
		ids = append(ids, r.ID)
		if len(ids) == most {
			return errEnough
		}
		return nil
	})
	return ids, enough(err)
}

// spellPairs takes pairs of an old and a new row's id, or 0 for none.
func (t *tally) spellPairs(ctx context.Context, old, now side, pairs [][2]int64) error {
	var found [2]map[int64]Row
	for i, s := range []side{old, now} {
		last := int64(0)
		found[i] = map[int64]Row{}
		for _, pair := range pairs {
			found[i][pair[i]], last = Row{}, max(last, pair[i])
		}
		err := s.rows(ctx, func(r Row) error {
			if _, wanted := found[i][r.ID]; wanted {
				found[i][r.ID] = r.clone()
			}
			if r.ID >= last {
				return errEnough
			}
			return nil
		})
		if enough(err) != nil {
			return err
		}
	}
	for _, pair := range pairs {
		t.spell(found[0][pair[0]], found[1][pair[1]])
	}
	return nil
}

// dropped warns of the values in the columns that go.
func (t *tally) dropped(ctx context.Context, old side) error {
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
	losses.warn(t.diff, old.Grid)
	return err
}

// losses counts, for each old column, the values that a change would lose.
type losses []struct {
	count    int
	examples string
}

func newLosses(columns int) losses { return make(losses, columns) }

func (l losses) add(column int, value string) {
	if value == "" {
		return
	}
	l[column].count++
	if l[column].count <= 3 {
		l[column].examples += ", " + quote(value)
	}
}

func (l losses) warn(diff *Difference, old Grid) {
	for i, loss := range l {
		if loss.count > 0 {
			diff.Warnings = append(diff.Warnings, fmt.Sprintf("%s loses %s, such as %s.", quote(old.Columns[i].Name), text.Count(loss.count, "value"), loss.examples[2:]))
		}
	}
}
