package undo

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"remit/internal/snapshot"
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
func (s *space) lookOut() {
	l := &s.lookout
	l.mu.Lock()
	defer l.mu.Unlock()
	l.called = true
	if !l.running {
		l.running = true
		s.later("the lookout", s.keepLookout)
	}
}

// goesOn is asked after each look, with whether that found a program at work.
func (l *lookout) goesOn(isBusy bool) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.running, l.called = isBusy || l.called, false
	return l.running
}

func (s *space) keepLookout(ctx context.Context) error {
	var pace pace
	for isBusy := true; s.lookout.goesOn(isBusy); {
		if err := s.awaitChange(ctx, pace.next); err != nil {
			return err
		}
		var err error
		if isBusy, err = s.look(ctx, &pace); err != nil {
			slog.DebugContext(ctx, "an interim snapshot failed", "workspace", s.id, "error", err) // the one after the call tells people
			pace.next = time.Now().Add(longestPause)
		}
	}
	return nil
}

// look takes an interim snapshot if a program is at work, and reports whether one may be.
func (s *space) look(ctx context.Context, pace *pace) (isBusy bool, _ error) {
	call, err := s.atWork(ctx)
	if err != nil {
		return true, err
	}
	if call == nil {
		return false, nil
	}
	began := time.Now()
	hasFound, err := s.saveInterim(ctx, *call)
	pace.spend(time.Now(), time.Since(began), hasFound)
	return true, err
}

// awaitChange returns once a file may have changed, and not before a time.
func (s *space) awaitChange(ctx context.Context, earliest time.Time) error {
	s.saving.Lock()
	trackers := slices.Collect(maps.Values(s.trackers))
	s.saving.Unlock()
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

// atWork returns the call that runs, or else that of the latest job, or nil. One that ran without a snapshot does not count.
func (s *space) atWork(ctx context.Context) (*step, error) {
	if call := s.calling.Load(); call != nil && call.State != stepUnsaved {
		return call, nil
	}
	jobs, err := s.running(ctx, func(j job) bool { return j.Call.State != stepUnsaved })
	if err != nil || len(jobs) == 0 {
		return nil, err
	}
	return &jobs[len(jobs)-1].Call, nil
}
