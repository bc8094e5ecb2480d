package text

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Merge returns base with the changes that lead to each of the others.
// It fails where edits overlap, and where two insert different lines at one point, whose order nobody knows.
func Merge(base, ours, theirs string) (string, bool) {
	edits := slices.Concat(udiff.Lines(base, ours), udiff.Lines(base, theirs))
	slices.SortStableFunc(edits, func(a, b udiff.Edit) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	edits = slices.Compact(edits)
	for i := 1; i < len(edits); i++ {
		a, b := edits[i-1], edits[i]
		unfinishedLine := a.New != "" && !strings.HasSuffix(a.New, "\n")
		if b.Start < a.End || a.Start == b.End || unfinishedLine {
			return "", false
		}
	}
	merged, err := udiff.Apply(base, edits)
	return merged, err == nil
}
