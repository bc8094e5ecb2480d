package revert

import (
	"fmt"
	"slices"

	"remit/internal/undo/snapshot"
)

// Scratch returns those of the paths that are the agent's own: the steps created them, with all that lies in
// them, and nobody else has changed them since.
func Scratch(r *snapshot.Reader, steps []Step, now snapshot.Version, paths []string) ([]string, error) {
	changes, err := changesOf(r, steps)
	if err != nil {
		return nil, err
	}
	histories := historiesOf(steps, changes)

	// A step that changed something of another's may have moved it, so nothing that it made counts.
	tainted := map[int]bool{}
	for _, h := range histories {
		if !h.isOneCreation() {
			for _, i := range h.steps {
				tainted[i] = true
			}
		}
	}
	isForeign := func(c snapshot.Change) bool {
		h := histories[c.Path]
		if h == nil || h.doubt != "" || !h.isOneCreation() {
			return true
		}
		return h.last() != c.To || !c.To.Saved() || slices.ContainsFunc(h.steps, func(i int) bool { return tainted[i] })
	}

	var own []string
	for _, path := range paths {
		e, err := r.At(now, path)
		if err != nil {
			return nil, fmt.Errorf("looking up %s: %w", path, err)
		}
		contents, err := r.DiffAt(path, snapshot.Entry{}, e)
		if err != nil {
			return nil, fmt.Errorf("listing %s: %w", path, err)
		}
		if len(contents) > 0 && !slices.ContainsFunc(contents, isForeign) {
			own = append(own, path)
		}
	}
	return own, nil
}

// isOneCreation reports whether the steps created the path, and nobody else changed it between them.
func (h *history) isOneCreation() bool {
	return h.first().Kind == snapshot.Absent && len(h.changes) == 1
}
