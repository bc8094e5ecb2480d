package server

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"remit/internal/lib/home"
	"remit/internal/lib/pause"
	"remit/internal/lib/vault"
	"remit/internal/storage/store"
)

// ErrFenced ends a server that the other replicas have given up.
var ErrFenced = store.ErrFenced

// handOverWait is how long a replica that stops lets running calls finish, if others go on.
const handOverWait = 15 * time.Second

// join makes the server a replica, and returns the vault that all of them share.
func (s *Server) join(owner *home.Owner) (*vault.Vault, error) {
	key, err := owner.Key(vault.KeySize)
	if err != nil {
		return nil, err
	}
	secrets, err := vault.New(key)
	if err != nil {
		return nil, fmt.Errorf("the key file in %s is damaged: %w", owner.Dir, err)
	}
	err = s.DB.RefuseCopies(s.stopped, func(name string) bool { return name != owner.Replica && slices.Contains(owner.Running(), name) })
	if err != nil {
		return nil, err
	}
	folder := fmt.Sprintf("%.8x", sha256.Sum256(append([]byte("folder "), key...)))
	return secrets, s.DB.Join(s.stopped, owner.Replica, folder, func() { s.tell(ErrFenced); s.stop() })
}

// background runs f, which must return once the server has stopped. Close waits for it.
func (s *Server) background(f func(context.Context)) {
	var work sync.WaitGroup
	work.Go(func() { f(s.stopped) })
	s.closers = append(s.closers, func() error { work.Wait(); return nil })
}

// resume takes up what ended replicas have left, and starts working.
func (s *Server) resume(ctx context.Context) error {
	ops := s.Operations
	living, err := s.DB.Living(ctx)
	if err := errors.Join(err, ops.Gate.Reclaim(ctx), s.recover(ctx)); err != nil {
		return err
	}
	s.keepReserve()
	s.background(ops.External.Run)
	if err := ops.Runs.Start(ctx); err != nil {
		return err
	}
	s.closers = append(s.closers, func() error {
		ctx, cancel := context.WithTimeout(context.Background(), shutdownWait)
		defer cancel()
		return ops.Runs.Close(ctx)
	})
	s.background(s.peers.Serve)
	s.background(ops.Triggers.Work)
	s.every(func(ctx context.Context) error {
		return errors.Join(ops.Runs.Reclaim(ctx), ops.Gate.Reclaim(ctx), ops.Connectors.Refresh(ctx))
	})
	if s.DB.Shared() {
		s.every(func(ctx context.Context) error { // apart, since a snapshot may take long
			now, err := s.DB.Living(ctx)
			if err == nil && slices.ContainsFunc(living, func(id string) bool { return !slices.Contains(now, id) }) {
				err = s.recover(ctx)
			}
			if err == nil {
				living = now
			}
			return err
		})
	}
	return nil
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

// recover is for the start, and for whenever a replica has ended.
func (s *Server) recover(ctx context.Context) error {
	ops := s.Operations
	return errors.Join(ops.Outbox.Recover(ctx), ops.Records.Recover(ctx), ops.Versions.Recover(ctx))
}

// every looks for work that has been left, until the server stops. Without other replicas, only a failed write leaves any.
func (s *Server) every(look func(context.Context) error) {
	interval := 5 * time.Second
	if s.DB.Shared() {
		interval = time.Second
	}
	s.background(func(ctx context.Context) {
		for failing := false; pause.For(ctx, interval); {
			err := look(ctx)
			if err != nil && !failing && ctx.Err() == nil {
				slog.WarnContext(ctx, "interrupted work cannot be taken over just now", "error", err)
			}
			failing = err != nil
		}
	})
}

// handOver lets the calls that are running finish, if there are other replicas to go on with their runs.
func (s *Server) handOver() {
	ctx, cancel := context.WithTimeout(s.stopped, handOverWait)
	defer cancel()
	if all, _ := s.DB.Replicas(ctx); len(all) < 2 {
		return
	}
	for s.Operations.Runs.HandOver(ctx); (s.Operations.Gate.Busy() || s.peers.Busy()) && ctx.Err() == nil; {
		time.Sleep(20 * time.Millisecond)
	}
}
