package undo

import (
	"context"
	"fmt"

	"remit/internal/account/org"
	"remit/internal/lib/text"
	"remit/internal/storage/audit"
	"remit/internal/storage/store"
	"remit/internal/undo/revert"
	"remit/internal/undo/snapshot"
)

// prepare returns the changes that the chosen plan makes, and a version of all that they remove or overwrite, if there is any.
func (f *filePlans) prepare(ctx context.Context) (changes []snapshot.Change, taken version, err error) {
	changes, err = f.chosen.Changes(f.reader, f.now)
	if err != nil {
		return nil, nil, unsaved(err)
	}
	paths := f.chosen.Taken()
	if len(paths) == 0 {
		return changes, nil, nil
	}
	err = f.storing(ctx, func() error {
		part, err := f.reader.Part(f.now, paths)
		taken = version(part)
		return err
	})
	return changes, taken, err
}

// keepTaken lists what is about to be removed or overwritten, and returns the snapshot's id. If nothing is, that is empty.
func keepTaken(ctx context.Context, tx *store.Tx, s Snapshot) (string, error) {
	if s.Version == nil {
		return "", nil
	}
	s, err := insert(ctx, tx, s)
	return s.ID, err
}

// Restored is what has come back from a snapshot.
type Restored struct {
	Rows
	// Snapshot is the id of the one that holds what was overwritten, if anything was.
	Snapshot string
}

// Restore brings files and folders back from a snapshot or, if none is named, all that it holds. What has come since stays.
func (k *Keeper) Restore(ctx context.Context, who org.Actor, snapshotID string, names []string) (Restored, error) {
	if len(names) == 0 {
		names = []string{""}
	}
	var from Listing
	var paths []string
	for _, name := range names {
		var err error
		from, err = k.Browse(ctx, who, snapshotID, name)
		if err != nil {
			return Restored{}, err
		}
		if name == "" {
			paths = append(paths, from.Folders()...)
		} else {
			paths = append(paths, from.Path)
		}
	}
	s := k.storeOf(from.WorkspaceID)
	release, now, err := s.leaseAndScan(ctx)
	if err != nil {
		return Restored{}, err
	}
	defer release()
	reader, err := s.reader()
	if err != nil {
		return Restored{}, err
	}
	back, err := revert.Restoring(reader, snapshot.Version(from.Version), snapshot.Version(now), paths)
	if err != nil {
		return Restored{}, unsaved(err)
	}
	files, err := s.planFiles(ctx, []revert.Step{back}, now, true)
	if err != nil {
		return Restored{}, err
	}
	return s.restore(ctx, who, from.Snapshot, &files)
}

// restore keeps no journal. What it overwrites is listed first, and doing it again finishes it.
func (s *workspaceStore) restore(ctx context.Context, who org.Actor, from Snapshot, files *filePlans) (Restored, error) {
	changes, taken, err := files.prepare(ctx)
	if err != nil {
		return Restored{}, err
	}
	var done Restored
	err = s.db.Write(ctx, func(tx *store.Tx) (err error) {
		summary := fmt.Sprintf("Restored %s from a snapshot.", text.Count(len(changes), "path"))
		audit.Record(ctx, tx, who.Act("snapshot.restored", s.id, from.ID, summary))
		kept := Snapshot{WorkspaceID: s.id, ConversationID: from.ConversationID, Kind: ByRestore, Version: taken}
		done.Snapshot, err = keepTaken(ctx, tx, kept)
		return err
	})
	if err != nil {
		return Restored{}, err
	}
	ctx = context.WithoutCancel(ctx)
	if err := s.db.ConfirmAlive(ctx); err != nil {
		return Restored{}, err
	}
	done.Rows = rowsOf(files.place, files.chosen.Items, files.reader.Restore(files.now, changes))
	s.saveOwnWork(ctx)
	return done, nil
}

// saveOwnWork comes after the keeper itself has changed files, so that no job is taken to have done that.
// If they cannot be saved, it returns nil.
func (s *workspaceStore) saveOwnWork(ctx context.Context) version {
	after, _ := s.save(ctx, false, nil)
	s.remember(ctx, func(m *memory) { m.Known = after })
	return after
}
