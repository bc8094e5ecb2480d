package undo

import (
	"context"
	"log/slog"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"remit/internal/lib/text"
	"remit/internal/undo/snapshot"
)

// A lookout takes a workspace's interim snapshots while a call or a job runs there.
//
// It does not hold a program before it overwrites a file, which seccomp could do. A signal
// may then interrupt the held call, and correct programs fail now and then to open or rename a file.
type lookout struct {
	mu      sync.Mutex
	running bool
	called  bool // a program has started since it last looked for one
}

const (
	// lookEvery is how long it waits for the system to report a change, before it looks for itself.
	lookEvery = 250 * time.Millisecond
	// finishSaving is how long an editor gets to write all of a file, once the system has reported its first step.
	finishSaving = 5 * time.Millisecond
)

// lookOut starts the lookout, unless it runs.
func (s *workspaceStore) lookOut() {
	l := &s.lookout
	l.mu.Lock()
	defer l.mu.Unlock()
	l.called = true
	if !l.running {
		l.running = true
		s.inBackground("the lookout", s.keepLookout)
	}
}

// goesOn is asked after each look, with whether that found a program at work.
func (l *lookout) goesOn(isBusy bool) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.running, l.called = isBusy || l.called, false
	return l.running
}

// A shift is what the lookout keeps from its start until no program is at work.
type shift struct {
	*workspaceStore
	pace      pace
	held      heldFolders
	callID    string // of the program for which it last looked
	hasFailed bool   // its latest snapshot has
}

func (s *workspaceStore) keepLookout(ctx context.Context) error {
	sh := shift{workspaceStore: s, held: heldFolders{}}
	defer sh.held.close()
	for isBusy := true; s.lookout.goesOn(isBusy); {
		if err := sh.awaitChange(ctx); err != nil {
			return err
		}
		isBusy = sh.look(ctx)
	}
	return nil
}

// look takes an interim snapshot if a program is at work, and reports whether one may be.
func (sh *shift) look(ctx context.Context) (isBusy bool) {
	call, err := sh.atWork(ctx)
	if err != nil {
		slog.DebugContext(ctx, "the lookout cannot tell which programs run", "workspace", sh.id, "error", err)
		sh.pace.next = time.Now().Add(lookEvery)
		return true
	}
	if call == nil {
		return false
	}
	if sh.callID != "" && sh.callID != call.CallID { // another program works in what is at each path now
		sh.held.close()
	}
	sh.callID = call.CallID
	began := time.Now()
	hasFound, err := sh.saveInterim(ctx, *call, sh.held)
	isReading := slices.ContainsFunc(sh.watched(), (*snapshot.Tracker).IsReading)
	sh.pace.spend(time.Now(), time.Since(began), hasFound || isReading)
	if err != nil && sh.hasFailed { // one alone may have met a file that was being replaced
		sh.storeMisses(ctx, call.TurnID, snapshotFailed, []string{text.Spelled(err.Error())})
		sh.pace.next = time.Now().Add(longestPause)
	}
	sh.hasFailed = err != nil
	return true
}

// awaitChange returns once a file may have changed, and not before the pace allows.
func (sh *shift) awaitChange(ctx context.Context) error {
	trackers := sh.watched()
	for _, t := range trackers {
		sh.held.open(t.Path())
	}
	earliest := sh.pace.next
	due := make(chan struct{})
	go func() { // since the wait for the system cannot be broken off
		defer close(due)
		time.Sleep(time.Until(earliest))
		snapshot.AwaitChange(lookEvery, trackers)
		time.Sleep(finishSaving)
	}()
	select {
	case <-due:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *workspaceStore) watched() []*snapshot.Tracker {
	s.saving.Lock()
	defer s.saving.Unlock()
	return slices.Collect(maps.Values(s.trackers))
}

// atWork returns the call that runs, or else that of the latest job, or nil. One that ran without a snapshot does not count.
func (s *workspaceStore) atWork(ctx context.Context) (*step, error) {
	if call := s.calling.Load(); call != nil && call.State != stepUnsaved {
		return call, nil
	}
	jobs, err := s.running(ctx, func(j job) bool { return j.Call.State != stepUnsaved })
	if err != nil {
		return nil, err
	}
	if len(jobs) == 0 {
		return nil, nil
	}
	return &jobs[len(jobs)-1].Call, nil
}

// heldFolders are a workspace's folders, by path.
// They are kept open while programs run, since those work on in a folder that is moved.
type heldFolders map[string]*os.Root

// open holds a folder, unless one is held for its path. If that fails, snapshots go by the path.
func (h heldFolders) open(path string) {
	if h[path] != nil {
		return
	}
	if dir, err := os.OpenRoot(path); err == nil {
		h[path] = dir
	}
}

func (h heldFolders) close() {
	for _, dir := range h {
		_ = dir.Close()
	}
	clear(h)
}
