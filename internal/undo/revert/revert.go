// Package revert works out how to take some changes to files back while keeping
// all others. It reads saved versions, and never touches the files themselves.
package revert

import (
	"maps"
	"path/filepath"
	"slices"

	"remit/internal/snapshot"
)

// A Step is a stretch of time whose changes are to be taken back.
type Step struct {
	Before, After snapshot.Version
	// Uncertain is set if someone else may have made some of them.
	Uncertain bool
	// Background is set if only a job of the agent's ran. If a branch or the index moved meanwhile, that
	// shows a person at work, and the step does not count.
	Background bool
	// Only, if not nil, holds the paths that count.
	Only map[string]bool
}

// An Item is what happens to one path. If From equals To, it stays as it is.
type Item struct {
	snapshot.Change
	Merged    bool
	Uncertain bool
	// Conflict says why some of the change stays. Old is then the version that was not put back.
	Conflict string
	Old      snapshot.Entry
	// Unsaved is set if it stays because its content is not in the store.
	Unsaved bool
	// Repository is the .git folder that it belongs to, if any.
	Repository string

	skipped bool
}

// Acts reports whether the path changes.
func (it Item) Acts() bool { return it.From != it.To }

// A history is one path's changes, the oldest first. One that starts where the last ended is joined to it.
type history struct {
	changes   []snapshot.Change
	uncertain bool
	steps     []int // that changed it
}

func (h *history) first() snapshot.Entry { return h.changes[0].From }
func (h *history) last() snapshot.Entry  { return h.changes[len(h.changes)-1].To }

func histories(r *snapshot.Reader, steps []Step) (map[string]*history, error) {
	all := map[string]*history{}
	for i, s := range steps {
		changes, err := r.Diff(s.Before, s.After)
		if err != nil {
			return nil, err
		}
		if s.Background {
			if changes, err = unlessGitMoved(r, s, changes); err != nil {
				return nil, err
			}
		}
		for _, c := range changes {
			h := all[c.Path]
			switch {
			case s.Only != nil && !s.Only[c.Path]:
				continue
			case h == nil:
				h = &history{changes: []snapshot.Change{c}}
				all[c.Path] = h
			case h.last() == c.From:
				h.changes[len(h.changes)-1].To = c.To
			default:
				h.changes = append(h.changes, c)
			}
			h.uncertain, h.steps = h.uncertain || s.Uncertain, append(h.steps, i)
		}
	}
	return all, nil
}

// Done returns what the steps did, in the order of the paths.
func Done(r *snapshot.Reader, steps []Step) ([]Item, error) {
	all, err := histories(r, steps)
	var items []Item
	for _, path := range slices.Sorted(maps.Keys(all)) {
		h := all[path]
		it := Item{Change: snapshot.Change{Path: path, From: h.first(), To: h.last()}, Uncertain: h.uncertain, Repository: repositoryOf(path, h)}
		if it.Unsaved = !it.From.Saved() || !it.To.Saved(); it.Acts() {
			items = append(items, it)
		}
	}
	return items, err
}

// A Plan takes steps back.
type Plan struct {
	Items []Item // in the order of their paths
	// Pushed names the repositories in which a commit that would be taken back has been pushed.
	Pushed []string
}

type planner struct {
	*snapshot.Reader
	now     snapshot.Version
	items   map[string]*Item
	pushed  []string
	leaving map[string]bool // the repositories that are to go as a whole
}

// Make plans how to take the steps back from how things are now. The paths that skip names stay as they are.
// It puts merged files in the store.
func Make(r *snapshot.Reader, steps []Step, now snapshot.Version, skip func(path string) bool) (Plan, error) {
	all, err := histories(r, steps)
	if err != nil {
		return Plan{}, err
	}
	p := planner{Reader: r, now: now, items: map[string]*Item{}, leaving: map[string]bool{}}
	repositories := map[string]*history{}
	for path, h := range all {
		repository := repositoryOf(path, h)
		if repository != "" {
			repositories[repository] = h.joined(repositories[repository])
		}
		if repository == "" || partOf(repository, path) == settings {
			if err := p.takeBack(path, repository, h); err != nil {
				return Plan{}, err
			}
		}
	}
	for _, path := range slices.Sorted(maps.Keys(repositories)) {
		if err := p.repository(path, steps, repositories[path]); err != nil {
			return Plan{}, err
		}
	}
	for path, it := range p.items {
		if it.skipped = skip(path); it.skipped {
			it.stay("")
		}
	}
	return p.settle()
}

// joined returns a history that knows the steps of both, and nothing of their changes.
func (h *history) joined(other *history) *history {
	if other == nil {
		other = new(history)
	}
	other.uncertain = other.uncertain || h.uncertain
	for _, i := range h.steps {
		if at, found := slices.BinarySearch(other.steps, i); !found {
			other.steps = slices.Insert(other.steps, at, i)
		}
	}
	return other
}

// Changes returns what Restore needs: the items that act, and the read-only folders that they lie in.
func (plan Plan) Changes(r *snapshot.Reader, now snapshot.Version) ([]snapshot.Change, error) {
	var changes []snapshot.Change
	known := map[string]bool{}
	for _, it := range plan.Items {
		if !it.Acts() {
			continue
		}
		changes, known[it.Path] = append(changes, it.Change), true
		if parent := filepath.Dir(it.Path); !known[parent] {
			folder, err := r.At(now, parent)
			if err != nil {
				return nil, err
			}
			if known[parent] = true; folder.Kind == snapshot.Folder && folder.Mode&0o300 != 0o300 {
				changes = append(changes, snapshot.Change{Path: parent, From: folder.Own(), To: folder.Own()})
			}
		}
	}
	return changes, nil
}
