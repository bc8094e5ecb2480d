package undo

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"remit/internal/policy"
	"remit/internal/snapshot"
	"remit/internal/text"
	"remit/internal/undo/revert"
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

// A Row is a path as people are shown it: a file, a repository, or a folder that comes or goes with many files.
type Row struct {
	ID     string `json:"id"` // for unticking it
	Name   string `json:"name"`
	Action Action `json:"action"`
	// Files counts what a folder or a repository stands for.
	Files      int  `json:"files,omitempty"`
	Repository bool `json:"repository,omitempty"`
	Uncertain  bool `json:"uncertain,omitempty"`
	// Problem says why all or some of it stays. Old is then the content that was not put back.
	Problem string `json:"problem,omitempty"`
	Old     string `json:"old,omitempty"`
	Failed  bool   `json:"failed,omitempty"` // the problem was not foreseen
	Diff    string `json:"-"`

	change snapshot.Change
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
	// Diffs are made for files up to maxDiffFile, until they hold maxDiffs together.
	maxDiffFile = 1 << 20
	maxDiffs    = 256 << 10
)

func pathID(path string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(path)))[:16] }

func absolute(root, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(root, path)
}

// skipper returns the test for a path that lies in one of the rows, which are named by id or by path.
func skipper(root string, rows []string) func(path string) bool {
	skipped := map[string]bool{}
	for _, row := range rows {
		skipped[row], skipped[pathID(absolute(root, row))] = true, true
	}
	return func(path string) bool {
		for ; len(rows) > 0 && path != filepath.Dir(path); path = filepath.Dir(path) {
			if skipped[pathID(path)] {
				return true
			}
		}
		return false
	}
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
	case it.From.Kind == it.To.Kind && it.From.Hash == it.To.Hash || it.From.Kind == snapshot.Unreadable || it.To.Kind == snapshot.Unreadable:
		return Mode
	}
	return Change
}

func problemOf(it revert.Item) string {
	if !it.Unsaved {
		return it.Conflict
	}
	return "it is not covered, since it is too large, unreadable, no ordinary file, or no longer in the workspace"
}

// rowsOf groups items that are in the order of their paths.
func rowsOf(place policy.Place, items []revert.Item, failed map[string]error) Rows {
	inside := map[string]int{} // of each folder that comes or goes: the items in it
	for _, it := range items {
		if top := topmost(inside, it.Path); top != "" {
			inside[top]++
		} else if it.Acts() && (it.From.Kind == snapshot.Folder) != (it.To.Kind == snapshot.Folder) {
			inside[it.Path] = 0
		}
	}
	var all []Row
	groups := map[string]int{} // to their places in all
	for _, it := range items {
		row := Row{ID: pathID(it.Path), Name: nameOf(place, it.Path), Action: actionOf(it), Uncertain: it.Uncertain, Problem: problemOf(it), change: it.Change}
		if err := failed[it.Path]; err != nil {
			row.Action, row.Problem, row.Failed = Keep, err.Error(), true
		} else {
			row.Old = ContentID(it.Old)
		}
		group := it.Repository
		if top := cmp.Or(topmost(inside, it.Path), it.Path); inside[top] >= manyFiles && (group == "" || len(top) < len(group)) {
			group = top
		}
		switch isFolder := it.From.Kind == snapshot.Folder || it.To.Kind == snapshot.Folder; {
		case group != "" && (row.Problem == "" || it.Path == group || it.Unit != "" && row.Failed):
			if _, known := groups[group]; !known {
				groups[group] = len(all)
				all = append(all, Row{ID: pathID(group), Name: nameOf(place, group) + "/", Action: Change, Repository: group == it.Repository})
			}
			all[groups[group]].add(row, it.Path == group, isFolder)
		case isFolder && row.Action != Change:
			row.Name += "/"
			fallthrough
		default:
			all = append(all, row)
		}
	}
	slices.SortStableFunc(all, func(a, b Row) int { return min(len(b.Problem), 1) - min(len(a.Problem), 1) })
	return Rows{all[:min(len(all), maxRows)], max(len(all)-maxRows, 0)}
}

func (group *Row) add(row Row, isItself, isFolder bool) {
	group.Uncertain = group.Uncertain || row.Uncertain
	if isItself || row.Failed {
		group.Action, group.Problem, group.Failed = row.Action, cmp.Or(group.Problem, row.Problem), group.Failed || row.Failed
	}
	if !isItself && row.Action != Keep && group.Action == Keep && !group.Failed {
		group.Action = Change
	}
	if !isFolder {
		group.Files++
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
func nameOf(place policy.Place, path string) string {
	name := place.Name(path)
	if !utf8.ValidString(name) {
		return strings.Trim(strconv.Quote(name), `"`)
	}
	return name
}

// addDiffs gives the rows of small text files their diffs. One whose content is damaged gets none.
func (rows Rows) addDiffs(r *snapshot.Reader) {
	room := maxDiffs
	for i := range rows.List {
		row := &rows.List[i]
		if from, to := row.change.From, row.change.To; room > 0 && from.Hash != to.Hash && from.Saved() && to.Saved() && max(from.Size, to.Size) <= maxDiffFile {
			before, errBefore := textOf(r, from)
			after, errAfter := textOf(r, to)
			if errBefore == nil && errAfter == nil {
				row.Diff = text.Cut(text.Diff(before, after), maxDiffs/8)
				room -= len(row.Diff)
			}
		}
	}
}

func textOf(r *snapshot.Reader, e snapshot.Entry) (string, error) {
	content, err := r.Content(e)
	if err != nil || e.Kind == snapshot.Link {
		return "a link to " + string(content) + "\n", err
	}
	decoded, err := text.Decode(content)
	return strings.ReplaceAll(decoded, "\r\n", "\n"), err
}
