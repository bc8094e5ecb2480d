package undo

import (
	"context"
	"errors"
	"slices"

	"remit/internal/lib/fault"
)

// A job is a background command, or a call that an external agent runs itself. It holds no lease,
// so what changes between calls while it runs may be its work, or the user's.
type job struct {
	ID      string
	Call    step   // that started it
	Replica string // on which a command runs
	Ended   bool
}

// lent reports whether the job is its call itself, which an external agent runs.
func (j job) lent() bool { return j.ID == j.Call.CallID }

// follow adds a job, unless it is known.
func (s *workspaceStore) follow(ctx context.Context, j job) {
	s.remember(ctx, func(m *memory) {
		if !slices.ContainsFunc(m.Jobs, func(other job) bool { return other.ID == j.ID }) {
			m.Jobs = append(m.Jobs, j)
		}
	})
	s.lookOut()
}

// endJobs marks the jobs that fit as ended, and reports whether there were any.
func (s *workspaceStore) endJobs(ctx context.Context, fits func(job) bool) (found bool) {
	s.remember(ctx, func(m *memory) {
		for i, j := range m.Jobs {
			if fits(j) {
				m.Jobs[i].Ended, found = true, true
			}
		}
	})
	return found
}

// JobChanged must be told when a background job starts, during its call, and when it ends.
func (k *Keeper) JobChanged(workspaceID, jobID string, running bool) {
	s := k.storeOf(workspaceID)
	if running {
		if call := s.calling.Load(); call != nil {
			s.follow(k.life, job{ID: jobID, Call: *call, Replica: k.db.Self()})
		}
		return
	}
	if s.endJobs(k.life, func(j job) bool { return j.ID == jobID }) {
		s.inBackground("the snapshot after a job", s.catchUpWhenFree)
	}
}

// running returns the jobs that have not ended, and that fit.
func (s *workspaceStore) running(ctx context.Context, fits func(job) bool) ([]job, error) {
	m, err := s.recall(ctx)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(m.Jobs, func(j job) bool { return j.Ended || !fits(j) }), nil
}

// stop ends the background commands that started from a call that fits.
func (s *workspaceStore) stop(ctx context.Context, fits func(step) bool) error {
	jobs, err := s.running(ctx, func(j job) bool { return !j.lent() && fits(j.Call) })
	if err != nil {
		return err
	}
	var errs []error
	for _, j := range jobs {
		if err := s.underWay.StopJob(ctx, j.Replica, j.Call.ConversationID, j.ID); !fault.Is(err, "not_found") {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}
