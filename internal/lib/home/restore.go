package home

import (
	"context"
	"errors"
	"os"
	"path/filepath"
)

// allReplicas returns the folder as each server that has used it sees it.
func (h Home) allReplicas() []Home {
	all := []Home{{Dir: h.Dir}}
	replicas, _ := os.ReadDir(filepath.Join(h.Dir, "replicas")) // most folders have none
	for _, r := range replicas {
		if r.IsDir() {
			all = append(all, Home{Dir: h.Dir, Replica: r.Name()})
		}
	}
	return all
}

// Running returns the names of the servers that hold the folder. A server that is no replica has the empty name.
func (h Home) Running() []string {
	var names []string
	for _, one := range h.allReplicas() {
		if owned, _ := one.Owned(); owned { // one whose lock cannot be read does not count
			names = append(names, one.Replica)
		}
	}
	return names
}

// OtherDatabase reports whether the folder's servers keep their data somewhere else, and where, if one is running.
func (h Home) OtherDatabase() (location string, other bool) {
	for _, one := range h.allReplicas() {
		if running, ok, _ := one.Server(); ok && running.OtherDatabase {
			return running.Database, true
		}
		last, _ := one.LastServer()
		other = other || last.OtherDatabase
	}
	return "", other
}

// A Hold keeps every server and replica out of the folder, so that its data can be replaced.
type Hold []*Owner

// Hold takes the folder from them all. It fails with ErrOwned while one of them runs.
func (h Home) Hold(ctx context.Context) (Hold, error) {
	var hold Hold
	for _, one := range h.allReplicas() {
		owner, err := one.Own(ctx)
		if err != nil {
			return nil, errors.Join(err, hold.Release())
		}
		hold = append(hold, owner)
	}
	return hold, nil
}

// Release lets them in again.
func (hold Hold) Release() error {
	var errs []error
	for _, o := range hold {
		errs = append(errs, o.Release())
	}
	return errors.Join(errs...)
}

// Expect notes where the next server's data is, so that no command starts one on the wrong database.
// It tells as many replicas as it can, whatever fails.
func (hold Hold) Expect(otherDatabase bool) error {
	var errs []error
	for _, o := range hold {
		last, _ := o.LastServer() // if that cannot be read, only the last address is lost
		last.OtherDatabase = otherDatabase
		errs = append(errs, o.writeServer(last))
	}
	return errors.Join(errs...)
}
