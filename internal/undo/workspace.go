package undo

import (
	"context"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/undo/snapshot"
)

// A workspaceStore is one workspace's store, with the trackers of its folders.
type workspaceStore struct {
	*Keeper
	id string

	// saving is held while objects are put that no row names yet, unless under
	// the lease. A collection holds both.
	saving      sync.Mutex
	trackers    map[string]*snapshot.Tracker
	used        time.Time
	interimTurn string // in which the latest interim snapshot was taken
	scanning    atomic.Pointer[snapshot.Tracker]

	starting, ending line
	lookout          lookout

	opening sync.Mutex
	store   *snapshot.Store

	remembering sync.Mutex
	memory      memory
	guarded     atomic.Pointer[string] // the turn whose call holds the lease here
	calling     atomic.Pointer[step]   // that call, once it is claimed
}

// open returns the store, with what other replicas have added. It opens it again if its files have been replaced.
func (s *workspaceStore) open() (*snapshot.Store, error) {
	s.opening.Lock()
	defer s.opening.Unlock()
	if s.store != nil && s.store.Intact() && (!s.db.Shared() || s.store.Refresh()) {
		return s.store, nil
	}
	if s.store != nil {
		_ = s.store.Close() // its files have gone
	}
	opened, err := snapshot.Open(filepath.Join(s.dir, s.id))
	if err != nil {
		s.store = nil
		return nil, unsaved(err)
	}
	s.store = opened
	return opened, nil
}

func (s *workspaceStore) reader() (*snapshot.Reader, error) {
	opened, err := s.open()
	if err != nil {
		return nil, err
	}
	return opened.Reader(), nil
}

func (s *workspaceStore) close() (err error) {
	s.saving.Lock()
	defer s.saving.Unlock()
	for _, t := range s.trackers {
		_ = t.Close() // without its cache, the next start is only slower
	}
	s.opening.Lock()
	defer s.opening.Unlock()
	if s.store != nil {
		err = s.store.Close()
	}
	s.store, s.trackers = nil, nil
	return err
}

// save takes a snapshot of the workspace's folders. It calls then before anything can be collected.
func (s *workspaceStore) save(ctx context.Context, full bool, then func(version) error) (version, error) {
	return s.take(ctx, order{full: full}, then)
}

// An order says what kind of snapshot to take.
type order struct {
	full bool
	// late, if it is set, is asked at the snapshot's turn at the store. It reports that the snapshot is of no use any more.
	late func() (bool, error)
	// For an interim snapshot: the call at work, and the folders as they were opened for it.
	during *step
	held   heldFolders
}

// take is save for any kind of snapshot.
func (s *workspaceStore) take(ctx context.Context, o order, then func(version) error) (v version, err error) {
	settings, err := org.ReadSettings(ctx, s.db.Read)
	if err != nil {
		return nil, err
	}
	folders, err := workspace.Folders(ctx, s.db.Read, s.id)
	if err != nil {
		return nil, err
	}
	err = s.writing(ctx, func() (err error) {
		s.saving.Lock()
		defer s.saving.Unlock()
		if o.late != nil {
			isLate, err := o.late()
			if err != nil {
				return err
			}
			if isLate {
				return nil
			}
		}
		v, err = s.scan(ctx, folders, settings.Versions(), o)
		s.noteMisses(ctx, folders)
		if o.during != nil {
			s.interimTurn = o.during.TurnID
		}
		if err != nil {
			return err
		}
		if then == nil {
			return nil
		}
		return then(v)
	})
	return v, err
}

func (s *workspaceStore) scan(ctx context.Context, folders []string, limits org.Versions, o order) (v version, _ error) {
	opened, err := s.open()
	if err != nil {
		return nil, err
	}
	s.used = time.Now()
	opened.SetBudget(mib(limits.BudgetMiB))
	defer s.scanning.Store(nil)
	sources := sourcesOf(folders)
	for i, t := range s.track(opened, sources) {
		if o.during == nil { // nobody waits for an interim snapshot
			s.scanning.Store(t)
		}
		root, err := t.Save(ctx, snapshot.Options{
			MaxFile: mib(limits.MaxFileMiB), Exclude: slices.Concat(s.exclude, sources[i].exclude),
			Full: o.full, Interim: o.during != nil, Held: o.held[sources[i].path],
		})
		if err != nil {
			return nil, unsaved(err)
		}
		if root.Kind == snapshot.Absent { // or its files would count as deleted, and an undo would make it again
			return nil, workspace.Gone(root.Path)
		}
		root.Tree = sources[i].tree
		v = append(v, root)
	}
	return v, nil
}

// track returns a tracker for each source, and closes all others.
func (s *workspaceStore) track(opened *snapshot.Store, sources []source) (trackers []*snapshot.Tracker) {
	old := s.trackers
	s.trackers = map[string]*snapshot.Tracker{}
	for _, source := range sources {
		t := old[source.path]
		if t != nil && t.Store() == opened {
			delete(old, source.path)
		} else {
			t = opened.Track(source.path)
			if s.db.Shared() {
				t.Unwatch() // no system reports what other machines write
			}
		}
		s.trackers[source.path] = t
		trackers = append(trackers, t)
	}
	for _, t := range old {
		_ = t.Close() // without its cache, the next snapshot is only slower
	}
	return trackers
}

// catchUp is for the lease's new holder. It finishes an interrupted undo, takes a
// snapshot, and accounts for what calls and jobs have changed unobserved.
func (s *workspaceStore) catchUp(ctx context.Context, full bool) (version, error) {
	if err := s.finishUndos(ctx); err != nil {
		return nil, err
	}
	since, err := s.recall(ctx) // first, so that a job counts as ended only if the snapshot holds all of its work
	if err != nil {
		return nil, err
	}
	now, err := s.save(ctx, full, nil)
	if err != nil {
		return nil, err
	}
	if err := s.account(ctx, since, now); err != nil {
		return nil, err
	}
	return now, nil
}

// catchUpWhenFree catches up as soon as the lease is free.
func (s *workspaceStore) catchUpWhenFree(ctx context.Context) error {
	release, err := s.lease(ctx)
	if err != nil {
		return err
	}
	defer release()
	_, err = s.catchUp(ctx, false)
	return err
}

// Warm takes a workspace's first snapshot in the background, so that its first call need not wait for it.
func (k *Keeper) Warm(workspaceID string) {
	s := k.storeOf(workspaceID)
	if !s.saving.TryLock() {
		return
	}
	defer s.saving.Unlock()
	if len(s.trackers) == 0 {
		s.inBackground("the first snapshot", func(ctx context.Context) error {
			return s.withProgress(ctx, func() error {
				_, err := s.save(ctx, true, nil)
				return err
			})
		})
	}
}

// Progress returns how many files a snapshot under way has seen, or 0.
func (k *Keeper) Progress(workspaceID string) int64 {
	if t := k.storeOf(workspaceID).scanning.Load(); t != nil {
		return t.Seen.Load()
	}
	return 0
}

// Uncovered takes a snapshot, and returns the workspace's files that it does not hold, or why none can be taken.
func (k *Keeper) Uncovered(ctx context.Context, workspaceID string) ([]string, error) {
	s := k.storeOf(workspaceID)
	if _, err := s.save(ctx, false, nil); err != nil {
		return nil, err
	}
	return s.uncovered(), nil
}

// uncovered returns the files that the latest snapshot does not hold.
func (s *workspaceStore) uncovered() (paths []string) {
	s.saving.Lock()
	defer s.saving.Unlock()
	for _, t := range s.trackers {
		paths = append(paths, t.Unsaved()...)
	}
	slices.Sort(paths)
	return paths
}
