package revert

import (
	"fmt"
	"maps"
	"slices"

	"remit/internal/undo/snapshot"
)

// A Step is a span of time whose changes are to be taken back: most often, one call.
type Step struct {
	Before, After snapshot.Version
	// Doubt, if set, says why its changes may not be what the person means to take back.
	Doubt string
	// Optional is set if a change counts only where the person asks for it.
	Optional bool
	// Background is set if only a job of the agent's ran. If a branch or the index moved meanwhile, that
	// shows a person at work, and the step does not count.
	Background bool
	// Only, if not nil, holds the paths that count. A repository's or a database's stands for all of its files.
	Only map[string]bool
}

// changesOf returns the changes of each step.
func changesOf(r *snapshot.Reader, steps []Step) ([][]snapshot.Change, error) {
	all := make([][]snapshot.Change, len(steps))
	for i, s := range steps {
		changes, err := r.Diff(s.Before, s.After)
		if err != nil {
			return nil, fmt.Errorf("comparing two versions: %w", err)
		}
		if s.Background {
			changes, err = unlessGitMoved(r, s, changes)
			if err != nil {
				return nil, err
			}
		}
		all[i] = changes
	}
	return all, nil
}

// A history is one path's changes, the oldest first. One that starts where the last ended is joined to it.
type history struct {
	changes    []snapshot.Change
	steps      []int // that changed it
	doubt      string
	repository string
}

func (h *history) first() snapshot.Entry { return h.changes[0].From }
func (h *history) last() snapshot.Entry  { return h.changes[len(h.changes)-1].To }

func (h *history) add(c snapshot.Change) {
	if len(h.changes) > 0 && h.last() == c.From {
		h.changes[len(h.changes)-1].To = c.To
	} else {
		h.changes = append(h.changes, c)
	}
}

// note adds a step. Why a change starts unticked matters more than any other doubt.
func (h *history) note(i int, s Step) {
	if at, found := slices.BinarySearch(h.steps, i); !found {
		h.steps = slices.Insert(h.steps, at, i)
	}
	if h.doubt == "" || s.Optional {
		h.doubt = s.Doubt
	}
}

// historiesOf sorts the steps' changes by path.
func historiesOf(steps []Step, changes [][]snapshot.Change) map[string]*history {
	all := map[string]*history{}
	for i, s := range steps {
		for _, c := range changes[i] {
			if all[c.Path] == nil {
				all[c.Path] = new(history)
			}
			h := all[c.Path]
			h.add(c)
			h.note(i, s)
			if repository := repositoryOf(s.After, c); repository != "" {
				h.repository = repository
			}
		}
	}
	return all
}

// Done returns what the steps did, in the order of the paths.
func Done(r *snapshot.Reader, steps []Step) ([]Item, error) {
	changes, err := changesOf(r, steps)
	if err != nil {
		return nil, err
	}
	all := historiesOf(steps, changes)
	var items []Item
	for _, path := range slices.Sorted(maps.Keys(all)) {
		h := all[path]
		it := Item{
			Change:     snapshot.Change{Path: path, From: h.first(), To: h.last()},
			Parts:      h.changes,
			Doubt:      h.doubt,
			Repository: h.repository,
		}
		it.Unsaved = !it.From.Saved() || !it.To.Saved()
		if it.Acts() && slices.ContainsFunc(h.changes, func(c snapshot.Change) bool { return c.From != c.To }) {
			items = append(items, it)
		}
	}
	return items, nil
}

// Lost returns the paths, among what Done returns, whose content is gone and was too large to be saved. A file
// that has only grown or been moved is not lost.
func Lost(items []Item) (paths []string) {
	present := map[snapshot.Entry]bool{}
	for _, it := range items {
		if it.To.Kind == snapshot.TooLarge {
			present[it.To] = true
		}
	}
	for _, it := range items {
		if it.From.Kind != snapshot.TooLarge || it.Repository != "" {
			continue
		}
		wasMoved := present[it.From]
		hasGrown := it.To.Size > it.From.Size
		if !wasMoved && !hasGrown && it.To.Hash != it.From.Hash {
			paths = append(paths, it.Path)
		}
	}
	return paths
}

// Outgrown returns the paths, among what Done returns, that were saved and have become too large. No undo overwrites those.
func Outgrown(items []Item) (paths []string) {
	for _, it := range items {
		if it.From.Kind == snapshot.File && it.To.Kind == snapshot.TooLarge {
			paths = append(paths, it.Path)
		}
	}
	return paths
}
