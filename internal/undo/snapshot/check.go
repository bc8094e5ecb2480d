package snapshot

import (
	"cmp"
	"errors"
	"io"
)

// checkContents comes before anything is removed. It saves again a file that is
// about to go and whose version is damaged, since it may be the only good copy.
// Then it fails each change that lacks what it would write, or could not be taken back.
func (r *restoring) checkContents(changes []Change) {
	for _, c := range changes {
		// Each round finds, forgets and replaces at least one damaged chunk.
		for round := int64(0); r.Copy(io.Discard, c.From) != nil; round++ {
			now, info, err := r.look(c)
			if err != nil || now != c.From {
				break // it is no longer there to be lost
			}
			if _, err := describe(r.dir, info.Name(), info, now.Size, r.put); cmp.Or(err, r.Commit()) != nil || round > now.Size/chunkSize+1 {
				r.failed[c.Path] = ErrDamaged
				break
			}
		}
	}
	for _, c := range changes {
		r.try(c, func(c Change) error { return r.Copy(io.Discard, c.To) })
	}
}

// checkUnits fails all of a unit if one of its paths has changed, or has failed.
func (r *restoring) checkUnits(changes []Change) {
	broken := map[string]error{}
	for _, c := range changes {
		if c.Unit == "" || broken[c.Unit] != nil {
			continue
		}
		now, _, err := r.look(c)
		if err == nil && !c.From.is(now) && !c.To.is(now) && (now.Kind != Absent || c.From.isFolder() == c.To.isFolder()) {
			err = ErrChanged
		}
		if c.From.Kind == Absent && !errors.Is(err, ErrChanged) || c.To.Kind == Absent && now.Kind == Absent {
			err = nil // its folder is yet to be made, or has gone already
		}
		broken[c.Unit] = cmp.Or(err, r.failed[c.Path])
	}
	for _, c := range changes {
		r.try(c, func(c Change) error { return broken[c.Unit] })
	}
}
