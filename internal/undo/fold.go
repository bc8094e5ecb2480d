package undo

import (
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/decide/policy"
	"remit/internal/lib/rooted"
)

// A bundle is the rows at and under a path. Closed, it takes one line.
type bundle struct {
	path  string
	rows  []Row
	parts []*bundle // see split
}

// fold lets folders stand for their rows, until those fit in so many lines. It starts with all of them
// closed, and opens the smallest first. The workspace's own folders are always open, so some lines may not fit.
func fold(place policy.Place, rows []Row, limit int) []Row {
	if len(rows) <= limit {
		return rows
	}
	lines := openAbove(place.Roots, &bundle{rows: rows})
	for len(lines) <= limit {
		smallest := -1
		for i, b := range lines {
			if len(b.rows) == 1 {
				continue
			}
			if smallest < 0 || len(b.split()) < len(lines[smallest].split()) {
				smallest = i
			}
		}
		if smallest < 0 || len(lines)-1+len(lines[smallest].split()) > limit {
			break
		}
		lines = slices.Replace(lines, smallest, smallest+1, lines[smallest].split()...)
	}
	folded := make([]Row, len(lines))
	for i, b := range lines {
		folded[i] = b.row(place)
	}
	if len(folded) > limit {
		slices.SortStableFunc(folded, func(a, b Row) int { return b.Files - a.Files })
	}
	return folded
}

// openAbove returns a bundle's lines, with all folders open that lead to one of the roots.
func openAbove(roots []string, b *bundle) (lines []*bundle) {
	for _, part := range b.split() {
		if len(part.rows) > 1 && slices.ContainsFunc(roots, func(root string) bool { return rooted.Within(root, part.path) }) {
			lines = append(lines, openAbove(roots, part)...)
		} else {
			lines = append(lines, part)
		}
	}
	return lines
}

// split returns the lines that the bundle takes when it is open.
func (b *bundle) split() []*bundle {
	if b.parts != nil {
		return b.parts
	}
	byPath := map[string]*bundle{}
	for _, row := range b.rows {
		path := row.Path
		if path != b.path {
			below := len(b.path) + 1
			if end := strings.IndexByte(path[below:], filepath.Separator); end >= 0 {
				path = path[:below+end]
			}
		}
		if byPath[path] == nil {
			byPath[path] = &bundle{path: path}
			b.parts = append(b.parts, byPath[path])
		}
		byPath[path].rows = append(byPath[path].rows, row)
	}
	return b.parts
}

func (b *bundle) row(place policy.Place) Row {
	if len(b.rows) == 1 {
		return b.rows[0]
	}
	group := groupRow(place, b.path, true)
	for _, row := range b.rows {
		group.add(row)
	}
	return group
}
