// Package revert works out how to take some changes to files back while keeping all others. It reads saved
// versions, and never touches the files themselves.
//
// Start at [Make]. It plans each plain file by itself, with a three-way merge where a person has edited it since
// (file.go). A database (database.go) and a git repository's position (git.go) go back whole or not at all. The
// rules in settle.go then keep whatever would lose data if it went back alone.
package revert

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"remit/internal/undo/snapshot"
)

// An Item is what happens to one path. If From equals To, it stays as it is.
type Item struct {
	snapshot.Change
	// Parts are, in what Done returns, the steps' own changes. Between two of them, someone else has changed the path.
	Parts  []snapshot.Change
	Merged bool
	Doubt  string // see Step
	// Conflict says why some of the change stays. Old is then the version that was not put back.
	Conflict string
	Old      snapshot.Entry
	// Unsaved is set if it stays because its content is not in the store.
	Unsaved bool
	// Repository is the git folder that it belongs to, and Database the database's main file or folder, if any.
	Repository, Database string

	wasUnsaved bool // what it held before the steps
	skipped    bool
	held       bool // another process is writing it
}

// Acts reports whether the path changes.
func (it Item) Acts() bool { return it.From != it.To }

// IsLost reports whether the path stays because no version holds what it had before.
func (it Item) IsLost() bool { return it.Unsaved && it.wasUnsaved }

// Whole returns the repository or the database that the path belongs to, or else the path.
func (it Item) Whole() string { return cmp.Or(it.Repository, it.Database, it.Path) }

// stay cancels an item, and offers what it would have put back.
func (it *Item) stay(why string) {
	if it.To.Kind != snapshot.Absent {
		it.Old = it.To
	}
	it.Conflict = why
	it.To = it.From
}

// stayUnsaved cancels an item because the store lacks its content.
func (it *Item) stayUnsaved() {
	it.Unsaved = true
	it.To = it.From
}

// conflicts notes why a change cannot be taken back, and the version that it would have put back.
func (it *Item) conflicts(why string, old snapshot.Entry) {
	it.Conflict = why
	it.Old = old
}

// deletesPlainFile reports whether the item deletes a file that belongs to no database or repository.
func (it *Item) deletesPlainFile() bool {
	return it.From.Kind == snapshot.File && it.To.Kind == snapshot.Absent && it.Unit == "" && it.Repository == ""
}

// A Plan takes steps back.
type Plan struct {
	Items []Item // in the order of their paths
	// Pushed names the repositories in which a commit that would be taken back has been pushed.
	Pushed []string
}

// Options hold what a plan needs besides the saved versions.
type Options struct {
	// Skip names the paths that stay as they are, and Also those for which optional steps count.
	Skip, Also func(path string) bool
	// Writer names a program that has the file open for writing, or returns "".
	Writer func(path string) string
}

type planner struct {
	*snapshot.Reader
	Options
	steps     []Step
	now       snapshot.Version
	databases databases
	histories map[string]*history

	items   map[string]*Item
	pushed  []string
	leaving map[string]bool // the repositories that are to go as a whole
	stashed map[int]string  // the repository in which a step has made a stash
}

// Make plans how to take the steps back from how things are now. It puts merged files in the store.
func Make(r *snapshot.Reader, steps []Step, now snapshot.Version, o Options) (Plan, error) {
	changes, err := changesOf(r, steps)
	if err != nil {
		return Plan{}, err
	}
	databases, err := findDatabases(r, steps, changes, now)
	if err != nil {
		return Plan{}, err
	}
	p := planner{
		Reader:    r,
		Options:   o,
		steps:     steps,
		now:       now,
		databases: databases,
		items:     map[string]*Item{},
		leaving:   map[string]bool{},
		stashed:   map[int]string{},
	}
	for i, s := range steps {
		changes[i] = slices.DeleteFunc(changes[i], func(c snapshot.Change) bool { return !p.counts(s, c) })
	}
	p.histories = historiesOf(steps, changes)
	if err := p.takeAllBack(); err != nil {
		return Plan{}, err
	}
	for path, it := range p.items {
		it.skipped = p.Skip(path) || it.Database != "" && p.Skip(it.Database)
		if it.skipped {
			it.stay("")
		} else {
			p.keepIfWritten(it)
		}
	}
	return p.settle()
}

// counts reports whether a step's change is among those that the person wants taken back.
func (p *planner) counts(s Step, c snapshot.Change) bool {
	whole := cmp.Or(repositoryOf(s.After, c), p.databases.of(c.Path), c.Path)
	if s.Only != nil && !s.Only[c.Path] && !s.Only[whole] {
		return false
	}
	return !s.Optional || p.Also(c.Path) || p.Also(whole)
}

// takeAllBack plans each path by itself, and then each database and each repository as a whole.
func (p *planner) takeAllBack() error {
	repositories := map[string]*history{}
	databases := map[string]*history{}
	for path, h := range p.histories {
		database := p.databases.of(path)
		if h.repository != "" {
			p.gather(repositories, h.repository, h)
		} else if database != "" {
			p.gather(databases, database, h)
			continue
		}
		if h.repository == "" || partOf(inside(h.repository, path)) == settings {
			if err := p.takeBack(path, h); err != nil {
				return fmt.Errorf("planning the file %s: %w", path, err)
			}
		}
	}
	for path, h := range databases {
		if err := p.database(path, h); err != nil {
			return fmt.Errorf("planning the database %s: %w", path, err)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(repositories)) {
		if err := p.repository(path, repositories[path]); err != nil {
			return fmt.Errorf("planning the repository %s: %w", path, err)
		}
	}
	return nil
}

// gather adds the steps of a path's history to that of the whole which it belongs to.
func (p *planner) gather(wholes map[string]*history, whole string, h *history) {
	if wholes[whole] == nil {
		wholes[whole] = new(history)
	}
	for _, i := range h.steps {
		wholes[whole].note(i, p.steps[i])
	}
}

// keepIfWritten leaves a file that is open for writing. If it were replaced, its program would go on writing to
// the old one, and all of that would be lost.
func (p *planner) keepIfWritten(it *Item) {
	if !it.Acts() || it.From.Kind != snapshot.File || it.From.Hash == it.To.Hash {
		return
	}
	if program := p.Writer(it.Path); program != "" {
		it.stay(program + " has it open for writing")
		it.held = true
		it.Merged = false
	}
}

// Changes returns what Restore needs: the items that act, and the read-only folders that they lie in.
func (plan Plan) Changes(r *snapshot.Reader, now snapshot.Version) ([]snapshot.Change, error) {
	var changes []snapshot.Change
	known := map[string]bool{}
	for _, it := range plan.Items {
		if !it.Acts() {
			continue
		}
		changes = append(changes, it.Change)
		known[it.Path] = true

		parent := filepath.Dir(it.Path)
		if known[parent] {
			continue
		}
		known[parent] = true
		folder, err := r.At(now, parent)
		if err != nil {
			return nil, fmt.Errorf("looking up %s: %w", parent, err)
		}
		const ownerMayChange = 0o300
		if folder.Kind == snapshot.Folder && folder.Mode&ownerMayChange != ownerMayChange {
			changes = append(changes, unchanged(parent, folder))
		}
	}
	return changes, nil
}
