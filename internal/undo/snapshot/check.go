package snapshot

import (
	"errors"
	"io"
)

// checkContents comes before anything is removed. It saves again a file that is
// about to go and whose version is damaged, since it may be the only good copy.
// Then it fails each change that lacks what it would write, or could not be taken back.
func (r *restoring) checkContents(changes []Change) {
	for _, c := range changes {
		r.saveAgainIfDamaged(c)
	}
	for _, c := range changes {
		r.try(c, func(c Change) error { return r.Copy(io.Discard, c.To) })
	}
}

// saveAgainIfDamaged fails the change if the file's present content cannot be made whole in the store.
func (r *restoring) saveAgainIfDamaged(c Change) {
	// Each round finds, forgets and replaces at least one damaged chunk.
	for round := int64(0); r.Copy(io.Discard, c.From) != nil; round++ {
		now, info, err := r.look(c)
		if err != nil || now != c.From {
			return // it is no longer there to be lost
		}
		_, saveErr := describe(r.dir, info.Name(), info, now.Size, r.put)
		commitErr := r.Commit()
		if saveErr != nil || commitErr != nil || round > now.Size/chunkSize+1 {
			r.failed[c.Path] = ErrDamaged
			return
		}
	}
}

// checkUnits fails all of a unit if one of its paths has changed, or has failed.
func (r *restoring) checkUnits(changes []Change) {
	broken := map[string]error{}
	for _, c := range changes {
		if c.Unit != "" && broken[c.Unit] == nil {
			broken[c.Unit] = r.obstacleTo(c)
		}
	}
	for _, c := range changes {
		r.try(c, func(c Change) error { return broken[c.Unit] })
	}
}

// obstacleTo returns why a change cannot be made, or nil.
func (r *restoring) obstacleTo(c Change) error {
	now, _, err := r.look(c)
	if err == nil && !c.To.is(now) && !c.canStartFrom(now) {
		err = ErrChanged
	}
	folderIsYetToCome := c.From.Kind == Absent && !errors.Is(err, ErrChanged)
	hasGoneAlready := c.To.Kind == Absent && now.Kind == Absent
	if err != nil && !folderIsYetToCome && !hasGoneAlready {
		return err
	}
	return r.failed[c.Path]
}
