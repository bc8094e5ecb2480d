package undo

import (
	"context"
	"errors"
	"slices"

	"remit/internal/lib/fault"
)

// A job is a background command, or a call that is lent. It holds no lease, so what changes between calls while it runs may be its work, or the user's.
type job struct {
	ID      string
	Call    step   // that started it
	Replica string // on which a command runs
	Ended   bool
}

// lent reports whether the job is its call itself, which an external agent runs.
func (j job) lent() bool { return j.ID == j.Call.CallID }

// follow adds a job, unless it is known.
func (s *space) follow(ctx context.Context, j job) {
	s.remember(ctx, func(m *memory) {
		if !slices.ContainsFunc(m.Jobs, func(other job) bool { return other.ID == j.ID }) {
			m.Jobs = append(m.Jobs, j)
		}
	})
	s.lookOut()
}

// endJobs marks the jobs that fit as ended, and reports whether there were any.
func (s *space) endJobs(ctx context.Context, fits func(job) bool) (found bool) {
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
	s := k.space(workspaceID)
	if call := s.calling.Load(); running && call != nil {
		s.follow(k.life, job{ID: jobID, Call: *call, Replica: k.db.Self()})
	} else if !running && s.endJobs(k.life, func(j job) bool { return j.ID == jobID }) {
		s.later("the snapshot after a job", s.settle)
	}
}

// running returns the jobs that have not ended, and that fit.
func (s *space) running(ctx context.Context, fits func(job) bool) ([]job, error) {
	m, err := s.recall(ctx)
	return slices.DeleteFunc(m.Jobs, func(j job) bool { return j.Ended || !fits(j) }), err
}

// stop ends the background commands that started from a call that fits.
func (s *space) stop(ctx context.Context, fits func(step) bool) error {
	jobs, err := s.running(ctx, func(j job) bool { return !j.lent() && fits(j.Call) })
	for _, j := range jobs {
		if failed := s.underWay.StopJob(ctx, j.Replica, j.Call.ConversationID, j.ID); !fault.Is(failed, "not_found") {
			err = errors.Join(err, failed)
		}
	}
	return err
}
