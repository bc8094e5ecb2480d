package versions

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/decide/policy"
	"remit/internal/undo"
)

// A pathGroup is the rows of a preview that lie directly in one folder. One without a name has a single row.
type pathGroup struct {
	Name, Path string
	Own        *undo.Row // the folder's, if it comes or goes itself
	Rows       []undo.Row
}

// shortGroup is how many rows a folder shows unfolded.
const shortGroup = 12

// groupsOf keeps the rows' order. Those that cannot be ticked stay by themselves.
func groupsOf(rows []undo.Row) []pathGroup {
	var groups []pathGroup
	places := map[string]int{} // of a folder's name in groups
	for _, row := range rows {
		name, folder := strings.TrimSuffix(row.Name, "/"), row.Path
		if !row.Heads() {
			name, folder = path.Dir(name), filepath.Dir(folder)
		}
		if name == "." || row.Problem != "" || row.Repository {
			groups = append(groups, pathGroup{Rows: []undo.Row{row}})
			continue
		}
		if _, known := places[name]; !known {
			places[name] = len(groups)
			groups = append(groups, pathGroup{Name: name + "/", Path: folder})
		}
		group := &groups[places[name]]
		if row.Heads() {
			group.Own = &row
		} else {
			group.Rows = append(group.Rows, row)
		}
	}

	// A folder with one row needs no heading.
	for i, group := range groups {
		if group.Own == nil && len(group.Rows) == 1 {
			groups[i].Name = ""
		}
	}
	return groups
}

// rowsThatStart returns the rows that start ticked, or those that do not.
func rowsThatStart(ticked bool, rows undo.Rows) []undo.Row {
	return slices.DeleteFunc(slices.Clone(rows.List), func(row undo.Row) bool { return row.Optional == ticked })
}

// recordsThatAre returns the rows of published records, or those of drafts.
func recordsThatAre(published bool, rows []undo.RecordRow) []undo.RecordRow {
	return slices.DeleteFunc(slices.Clone(rows), func(row undo.RecordRow) bool {
		isPublished := row.Environment != policy.Dev
		return isPublished != published
	})
}

// hidesPaths reports whether some paths have no row, and so no tick, of their own.
func hidesPaths(rows undo.Rows) bool {
	return rows.More > 0 || slices.ContainsFunc(rows.List, func(row undo.Row) bool {
		return row.Files > 0 && strings.HasSuffix(row.Name, "/") && !row.Repository
	})
}
