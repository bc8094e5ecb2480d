package undo

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/decide/policy"
	"remit/internal/lib/text"
	"remit/internal/undo/revert"
	"remit/internal/undo/snapshot"
)

// An Action is what happened, or would happen, to a path.
type Action string

// The actions.
const (
	Create Action = "create"
	Delete Action = "delete"
	Change Action = "change"
	Merge  Action = "merge" // the agent's lines go back, and the user's stay
	Mode   Action = "mode"
	Keep   Action = "keep"
)

// A Row is a path as people are shown it: a file, a database, a repository, or a folder that stands for many files.
type Row struct {
	ID     string `json:"id"` // for ticking and unticking it
	Name   string `json:"name"`
	Action Action `json:"action"`
	// Files counts what it stands for, unless that is one path.
	Files      int  `json:"files,omitempty"`
	Repository bool `json:"repository,omitempty"`
	// Uncertain is set if it may be someone else's work, and Optional if it starts unticked. Reason says why.
	Uncertain bool   `json:"uncertain,omitempty"`
	Optional  bool   `json:"-"`
	Reason    string `json:"reason,omitempty"`
	// Problem says why all or some of it stays. Old is then the content that was not put back.
	Problem string `json:"problem,omitempty"`
	Old     string `json:"old,omitempty"`
	Failed  bool   `json:"failed,omitempty"` // the problem was not foreseen
	Diff    string `json:"-"`
	Path    string `json:"-"` // absolute

	isFolder bool
	changes  []snapshot.Change // that its diff shows
}

// Rows are the first of some rows, those with a problem first.
type Rows struct {
	List []Row `json:"list"`
	More int   `json:"more,omitempty"` // how many are left out
}

const (
	maxRows = 500
	// manyFiles is from how many a folder that comes or goes is one row.
	manyFiles = 12
)

func isFolder(it revert.Item) bool {
	return it.From.Kind == snapshot.Folder || it.To.Kind == snapshot.Folder
}

func actionOf(it revert.Item) Action {
	switch {
	case !it.Acts():
		return Keep
	case it.From.Kind == snapshot.Absent:
		return Create
	case it.To.Kind == snapshot.Absent:
		return Delete
	case it.Merged:
		return Merge
	case it.From.Kind == it.To.Kind && it.From.Hash == it.To.Hash:
		return Mode
	case it.From.Kind == snapshot.Unreadable || it.To.Kind == snapshot.Unreadable: // only its mode can have made it so
		return Mode
	}
	return Change
}

func problemOf(it revert.Item) string {
	switch {
	case !it.Unsaved:
		return it.Conflict
	case it.IsLost():
		return "no version holds what it had before: it was too large or unreadable, and so not covered"
	case it.From.Kind == snapshot.TooLarge && it.Old.Kind == snapshot.File:
		return "it is now too large to be saved, so it is not overwritten; move it away, and restore it from the snapshot before the turn"
	case it.From.Kind == snapshot.TooLarge || it.To.Kind == snapshot.TooLarge:
		return "it is not covered, since it is too large"
	}
	return "it is not covered, since it is unreadable, no ordinary file, or no longer in the workspace"
}

// rowsOf groups items that are in the order of their paths.
func rowsOf(place policy.Place, items []revert.Item, failed map[string]error) Rows {
	sizes := folderSizes(items)
	var all []Row
	groups := map[string]int{} // to their places in all
	for _, it := range items {
		row := rowOf(place, it, failed[it.Path])
		group := groupOf(it, sizes)
		// A problem gets a row of its own, unless it is that of the whole.
		isWholes := it.Path == group || (it.Unit != "" && row.Failed)
		if group == "" || (row.Problem != "" && !isWholes) {
			all = append(all, row)
			continue
		}
		if _, known := groups[group]; !known {
			groups[group] = len(all)
			isDatabaseFile := group == it.Database && !row.isFolder && !strings.HasPrefix(it.Path, group+string(filepath.Separator))
			whole := groupRow(place, group, !isDatabaseFile)
			whole.Repository = group == it.Repository
			all = append(all, whole)
		}
		all[groups[group]].add(row)
	}
	for i, row := range all {
		if !row.isFolder && row.Files == 1 {
			all[i].Files = 0
		}
	}
	return shorten(place, all)
}

// groupOf returns the path whose row stands for an item too, or "". That is its repository or its database,
// or else a large folder around it, or around that, which comes or goes.
func groupOf(it revert.Item, sizes map[string]int) string {
	group := cmp.Or(it.Repository, it.Database)
	top := cmp.Or(topmost(sizes, it.Path), it.Path)
	if sizes[top] >= manyFiles && (group == "" || len(top) < len(group)) {
		return top
	}
	return group
}

// shorten makes rows fit maxRows. Those with a problem come first, and may take half of them or more.
func shorten(place policy.Place, all []Row) Rows {
	problems := slices.DeleteFunc(slices.Clone(all), func(row Row) bool { return row.Problem == "" })
	others := slices.DeleteFunc(all, func(row Row) bool { return row.Problem != "" })
	shown := min(len(problems), max(maxRows/2, maxRows-len(others)))
	others = fold(place, others, maxRows-shown)
	list := slices.Concat(problems[:shown], others[:min(len(others), maxRows-shown)])
	return Rows{list, len(problems) + len(others) - len(list)}
}

// folderSizes counts the items in each folder that comes or goes.
func folderSizes(items []revert.Item) map[string]int {
	sizes := map[string]int{}
	for _, it := range items {
		if top := topmost(sizes, it.Path); top != "" {
			sizes[top]++
		} else if it.Acts() && (it.From.Kind == snapshot.Folder) != (it.To.Kind == snapshot.Folder) {
			sizes[it.Path] = 0
		}
	}
	return sizes
}

func rowOf(place policy.Place, it revert.Item, failure error) Row {
	row := Row{
		ID: pathID(it.Path), Name: nameOf(place, it.Path), Action: actionOf(it), Problem: problemOf(it), Old: ContentID(it.Old),
		Uncertain: it.Doubt != "" && it.Doubt != leftBefore, Reason: it.Doubt,
		Path: it.Path, isFolder: isFolder(it), changes: it.Parts,
	}
	if row.changes == nil {
		row.changes = []snapshot.Change{it.Change}
	}
	if failure != nil {
		row.Action, row.Failed = Keep, true
		row.Problem, row.Old = failure.Error(), ""
	}
	if row.isFolder && row.Action != Change {
		row.Name += "/"
	}
	return row
}

func groupRow(place policy.Place, path string, isFolder bool) Row {
	row := Row{ID: pathID(path), Name: nameOf(place, path), Action: Change, Path: path, isFolder: isFolder}
	if isFolder {
		row.Name += "/"
	}
	return row
}

// add makes a group stand for one more part.
func (row *Row) add(part Row) {
	row.Uncertain = row.Uncertain || part.Uncertain
	row.Reason = cmp.Or(row.Reason, part.Reason)
	switch {
	case part.Path == row.Path || part.Failed:
		row.Action = part.Action
		row.Problem = cmp.Or(row.Problem, part.Problem)
		row.Failed = row.Failed || part.Failed
	case part.Action != Keep && row.Action == Keep && !row.Failed:
		row.Action = Change
	}
	if part.isFolder || part.Files > 0 {
		row.Files += part.Files
	} else {
		row.Files++
	}
}

// topmost returns the folder among those that the path lies in, or "". None of them lies in another.
func topmost(folders map[string]int, path string) string {
	for parent := filepath.Dir(path); parent != path; path, parent = parent, filepath.Dir(parent) {
		if _, ok := folders[parent]; ok {
			return parent
		}
	}
	return ""
}

// nameOf keeps the bytes of a name that is not UTF-8 visible, and apart from other such names.
func nameOf(place policy.Place, path string) string { return text.Spelled(place.Name(path)) }

// Heads reports whether the row is a folder whose files have rows of their own.
func (row Row) Heads() bool { return row.isFolder && row.Files == 0 && !row.Repository }
