package undo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"remit/internal/account/org"
	"remit/internal/storage/store"
	"remit/internal/undo/snapshot"
)

// idle is how long a store stays in memory, with its watches, after its last snapshot.
const idle = time.Hour

// collectWait is how long a collection waits for its turn. Without one, a busy workspace would never be collected.
const collectWait = 10 * time.Second

// Collect drops the versions that are older than the organisation keeps them,
// and more of the oldest while a workspace's are near their budget. It passes
// over a workspace in which a long call is running.
func (k *Keeper) Collect(ctx context.Context) error {
	settings, err := org.ReadSettings(ctx, k.db.Read)
	if err != nil {
		return err
	}
	stores, err := os.ReadDir(k.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("listing the workspaces' stores: %w", err)
	}
	var errs []error
	for _, entry := range stores {
		s := k.storeOf(entry.Name())
		waiting, cancel := context.WithTimeout(ctx, collectWait)
		release, err := s.lease(waiting)
		cancel()
		if err != nil { // it is busy
			continue
		}
		if err := s.collect(ctx, settings.Versions()); err != nil {
			errs = append(errs, fmt.Errorf("collecting the versions of %s: %w", s.id, err))
		}
		release()
	}
	return errors.Join(errs...)
}

// A use is something that needs objects of the store.
type use struct {
	at      time.Time
	entries []snapshot.Entry
	// pinned is set for what may be the only copy of a person's work. It stays for its whole time, whatever the budget.
	pinned bool
	// interim is set for a snapshot that was taken during a turn. However many there are, they push no other use out.
	interim bool
}

func useOf(at store.Time, versions ...version) use {
	u := use{at: at.Time}
	for _, root := range slices.Concat(versions...) {
		u.entries = append(u.entries, root.Entry)
	}
	return u
}

// uses returns them all, the latest first.
func (s *workspaceStore) uses(ctx context.Context) ([]use, error) {
	q := on(s.db.Read)
	snapshots, err := q.allSnapshots(ctx, s.id)
	if err != nil {
		return nil, fmt.Errorf("reading the snapshots: %w", err)
	}
	steps, err := q.savedSteps(ctx, s.id)
	if err != nil {
		return nil, fmt.Errorf("reading the steps: %w", err)
	}
	undos, err := q.savedUndos(ctx, s.id)
	if err != nil {
		return nil, fmt.Errorf("reading the undos: %w", err)
	}

	var uses []use
	for _, row := range snapshots {
		u := useOf(row.CreatedAt, row.Version)
		u.pinned, u.interim = row.Kind.IsPart(), row.Kind == DuringTurn
		uses = append(uses, u)
	}
	for _, row := range steps {
		uses = append(uses, useOf(row.CreatedAt, row.VersionBefore, row.VersionAfter))
	}
	for _, row := range undos {
		if row.State == Applying {
			return nil, errors.New("an undo has yet to be finished")
		}
		u := useOf(row.CreatedAt, row.VersionBefore, row.VersionAfter)
		u.entries = append(u.entries, snapshot.Entry(row.Journal), row.Report.LeftPaths)
		uses = append(uses, u)
	}
	slices.SortFunc(uses, func(a, b use) int { return b.at.Compare(a.at) })
	return uses, nil
}

func (s *workspaceStore) collect(ctx context.Context, limits org.Versions) error {
	m, err := s.recall(ctx)
	if err != nil {
		return err
	}
	unused := false
	err = s.writing(ctx, func() error {
		s.saving.Lock()
		defer s.saving.Unlock()
		unused = time.Since(s.used) > idle
		return s.sweep(ctx, limits, m.Known)
	})
	if unused && len(m.Jobs) == 0 {
		err = errors.Join(err, s.close())
	}
	return err
}

// sweep chooses what stays, forgets the rest in the database, and then frees its room in the store.
func (s *workspaceStore) sweep(ctx context.Context, limits org.Versions, known version) error {
	opened, err := s.open()
	if err != nil {
		return err
	}
	uses, err := s.uses(ctx)
	if err != nil {
		return err
	}
	// A quarter of the budget stays free for what comes until the next collection. A sixteenth is set aside for interim snapshots.
	expired := time.Now().AddDate(0, 0, -limits.KeepDays)
	room := mib(limits.BudgetMiB) / 4 * 3
	chosen := s.keepingPinned(opened, known, uses, expired)
	oldest := chosen.add(withInterim(uses, false), expired, room-mib(limits.BudgetMiB)/16)
	oldestInterim := chosen.add(withInterim(uses, true), oldest, room)
	if err := s.db.Write(ctx, func(tx *store.Tx) error { return s.forget(ctx, tx, expired, oldest, oldestInterim) }); err != nil {
		return err
	}
	opened.Tidy() // the commit has shown that this replica still has the lease

	// Sweeping copies all that stays, so it waits until there is much to gain.
	size := opened.Size()
	gain := size - chosen.keep.Bytes
	if gain == 0 || (size <= room && gain < size/4) {
		return nil
	}
	return chosen.keep.Sweep(func() error { return s.db.ConfirmAlive(ctx) })
}

// forget drops the rows' claims on versions: of pinned ones before expired, of interim ones before oldestInterim,
// and of all others before oldest.
func (s *workspaceStore) forget(ctx context.Context, tx *store.Tx, expired, oldest, oldestInterim time.Time) error {
	q := on(tx)
	if err := q.deleteSnapshots(ctx, deleteSnapshotsParams{s.id, store.At(oldest), store.At(expired)}); err != nil {
		return fmt.Errorf("deleting old snapshots: %w", err)
	}
	if err := q.deleteInterimSnapshots(ctx, deleteInterimSnapshotsParams{s.id, store.At(oldestInterim)}); err != nil {
		return fmt.Errorf("deleting old interim snapshots: %w", err)
	}
	if err := q.deleteMissedSaves(ctx, deleteMissedSavesParams{s.id, store.At(expired)}); err != nil {
		return fmt.Errorf("deleting old notes of missed saves: %w", err)
	}
	if err := q.expireSteps(ctx, expireStepsParams{s.id, store.At(oldest)}); err != nil {
		return fmt.Errorf("expiring old steps: %w", err)
	}
	if err := q.expireUndos(ctx, expireUndosParams{s.id, store.At(oldest)}); err != nil {
		return fmt.Errorf("expiring old undos: %w", err)
	}
	return nil
}

func withInterim(uses []use, interim bool) []use {
	return slices.DeleteFunc(slices.Clone(uses), func(u use) bool { return u.interim != interim })
}

// A choice is the uses that a collection keeps, with their objects.
type choice struct {
	store *snapshot.Store
	uses  []use
	keep  *snapshot.Keep
}

// keepingPinned starts with the pinned uses, and with the files as they were last seen,
// which the next snapshot would only have to read again.
func (s *workspaceStore) keepingPinned(opened *snapshot.Store, known version, uses []use, expired time.Time) *choice {
	seen := useOf(store.Time{}, known)
	for _, t := range s.trackers {
		seen.entries = append(seen.entries, t.Last())
	}
	pinned := slices.DeleteFunc(slices.Clone(uses), func(u use) bool { return !u.pinned || u.at.Before(expired) })
	c := &choice{store: opened}
	c.set(append(pinned, seen))
	return c
}

func (c *choice) set(uses []use) {
	c.uses, c.keep = nil, c.store.Keep()
	for _, u := range uses {
		c.take(u)
	}
}

func (c *choice) take(u use) {
	c.uses = append(c.uses, u)
	for _, e := range u.entries {
		c.keep.Add(e)
	}
}

// add takes as many of the latest uses since a time as fit in the room. It returns from when on it has taken all.
func (c *choice) add(uses []use, since time.Time, room int64) time.Time {
	uses = slices.DeleteFunc(uses, func(u use) bool { return u.at.Before(since) })
	earlier := slices.Clone(c.uses)
	for i, u := range uses {
		before := c.keep.Bytes
		c.take(u)
		if c.keep.Bytes > max(room, before) && i > 0 {
			oldest := uses[i-1].at
			c.set(append(earlier, slices.DeleteFunc(uses, func(u use) bool { return u.at.Before(oldest) })...))
			return oldest
		}
	}
	return since
}
