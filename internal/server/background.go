package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"remit/internal/agents/agent"
	"remit/internal/lib/pause"
	"remit/internal/storage/feed"
	"remit/internal/work/run"
)

// shutdownWait is how long requests and killed commands get to end.
const shutdownWait = 10 * time.Second

// resume takes up what ended servers have left, and starts the work that no request asks for.
func (s *Server) resume(ctx context.Context) error {
	parts := &s.Parts
	s.background(parts.Outbox.Work)
	s.background(parts.Notices.Follow)
	if err := parts.Workspaces.TrimAllToRoles(ctx); err != nil {
		return fmt.Errorf("checking the workspaces against their owners' roles: %w", err)
	}

	// Read before the recovery, so that a replica which ends meanwhile is noticed.
	living, err := s.DB.Living(ctx)
	if err != nil {
		return err
	}
	if err := parts.Gate.Reclaim(ctx); err != nil {
		return err
	}
	if err := s.recover(ctx); err != nil {
		return err
	}
	s.keepReserve()

	s.background(parts.External.Run)
	if err := parts.Runs.Start(ctx, run.Steps{agent.Turn: parts.Agent.Step, agent.Triggered: parts.Triggers.Step}); err != nil {
		return err
	}
	s.atClose(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), shutdownWait)
		defer cancel()
		return parts.Runs.Close(ctx)
	})
	s.background(s.peers.Serve)
	s.background(parts.Triggers.Work)
	s.background(s.tidy)

	s.regularly(s.reclaim)
	if s.DB.Shared() {
		s.regularly(s.recoverAfterOthers(living)) // apart, since a snapshot may take long
	}
	return nil
}

// background runs f, which must return once the server has stopped. Close waits for it.
func (s *Server) background(f func(context.Context)) {
	var work sync.WaitGroup
	work.Go(func() { f(s.stopped) })
	s.atClose(func() error {
		work.Wait()
		return nil
	})
}

// recover finishes what an ended server was in the middle of. One part's failure does not hold up the others.
func (s *Server) recover(ctx context.Context) error {
	parts := &s.Parts
	return errors.Join(parts.Outbox.Recover(ctx), parts.Records.Recover(ctx), parts.Versions.Recover(ctx))
}

// reclaim has the runs and calls go on that nobody works on, and follows what other replicas did to connectors.
func (s *Server) reclaim(ctx context.Context) error {
	parts := &s.Parts
	return errors.Join(parts.Runs.Reclaim(ctx), parts.Gate.Reclaim(ctx), parts.Connectors.Refresh(ctx))
}

// regularly looks for work that has been left, until the server stops. Without other replicas, only a failed write leaves any.
func (s *Server) regularly(look func(context.Context) error) {
	interval := 5 * time.Second
	if s.DB.Shared() {
		interval = time.Second
	}
	s.background(func(ctx context.Context) {
		failing := false
		for pause.For(ctx, interval) {
			err := look(ctx)
			if err != nil && !failing && ctx.Err() == nil {
				slog.WarnContext(ctx, "interrupted work cannot be taken over just now", "error", err)
			}
			failing = err != nil
		}
	})
}

// keepReserve sets room aside for a full disk: now, and again whenever it has been spent and there is room.
func (s *Server) keepReserve() {
	keep := func() {
		if err := s.DB.KeepReserve(); err != nil {
			slog.Warn("no room is set aside for a full disk", "error", err)
		}
	}
	keep()
	s.background(func(ctx context.Context) {
		for pause.For(ctx, time.Minute) {
			keep()
		}
	})
}

// tidy deletes what is no longer kept, every hour. It leaves the first minute to the work that the server was started for.
func (s *Server) tidy(ctx context.Context) {
	parts := &s.Parts
	for wait := time.Minute; pause.For(ctx, wait); wait = time.Hour {
		err := errors.Join(feed.Prune(ctx, s.DB), parts.Versions.Collect(ctx), parts.Org.Tidy(ctx), parts.Submissions.Tidy(ctx))
		if err != nil && ctx.Err() == nil {
			slog.WarnContext(ctx, "old events, versions or submissions were not deleted", "error", err)
		}
	}
}
