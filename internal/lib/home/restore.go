package home

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
)

// all returns the folder as each server that has used it sees it.
func (h Home) all() []Home {
	all := []Home{{Dir: h.Dir}}
	replicas, _ := os.ReadDir(filepath.Join(h.Dir, "replicas")) // most folders have none
	for _, r := range replicas {
		if r.IsDir() {
			all = append(all, Home{h.Dir, r.Name()})
		}
	}
	return all
}

// Running returns the names of the servers that hold the folder. That of one which is no replica is empty.
func (h Home) Running() (names []string) {
	for _, one := range h.all() {
		if owned, _ := one.Owned(); owned { // one whose lock cannot be read does not count
			names = append(names, one.Replica)
		}
	}
	return names
}

// OtherDatabase reports whether the folder's servers keep their data somewhere else, and where, if one is running.
func (h Home) OtherDatabase() (location string, other bool) {
	for _, one := range h.all() {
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

// Hold fails with ErrOwned while one of them runs.
func (h Home) Hold(ctx context.Context) (hold Hold, err error) {
	for _, one := range h.all() {
		owner, err := one.Own(ctx)
		if err != nil {
			return nil, errors.Join(err, hold.Release())
		}
		hold = append(hold, owner)
	}
	return hold, nil
}

// Release lets them in again.
func (hold Hold) Release() (err error) {
	for _, o := range hold {
		err = errors.Join(err, o.Release())
	}
	return err
}

// Expect notes where the next server's data is, so that no command starts one on the wrong database.
func (hold Hold) Expect(otherDatabase bool) (err error) {
	for _, o := range hold {
		last, _ := o.LastServer() // only its address is worth keeping
		last.OtherDatabase = otherDatabase
		data, _ := json.Marshal(last) // strings and numbers always have a JSON form
		err = errors.Join(err, o.write(serverFile, data))
	}
	return err
}
