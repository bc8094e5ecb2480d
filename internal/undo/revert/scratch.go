package revert

import (
	"slices"

	"remit/internal/undo/snapshot"
)

// Scratch returns those of the paths that the steps created, with all that lies
// in them, and that nobody else has changed since. A step that also changed something
// of another's may have moved it there, so nothing that it touched counts.
func Scratch(r *snapshot.Reader, steps []Step, now snapshot.Version, paths []string) (own []string, err error) {
	changes, err := changesOf(r, steps)
	if err != nil {
		return nil, err
	}
	all := historiesOf(steps, changes)
	tainted := map[int]bool{}
	for _, h := range all {
		if h.first().Kind != snapshot.Absent || len(h.changes) > 1 {
			for _, i := range h.steps {
				tainted[i] = true
			}
		}
	}
	for _, path := range paths {
		e, err := r.At(now, path)
		if err != nil {
			return nil, err
		}
		contents, err := r.DiffAt(path, snapshot.Entry{}, e)
		if err != nil {
			return nil, err
		}
		if len(contents) > 0 && !slices.ContainsFunc(contents, func(c snapshot.Change) bool {
			h := all[c.Path]
			return h == nil || h.doubt != "" || len(h.changes) > 1 || h.first().Kind != snapshot.Absent || h.last() != c.To || !c.To.Saved() ||
				slices.ContainsFunc(h.steps, func(i int) bool { return tainted[i] })
		}) {
			own = append(own, path)
		}
	}
	return own, nil
}
