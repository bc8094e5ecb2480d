package server

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"remit/internal/lib/home"
	"remit/internal/lib/pause"
	"remit/internal/lib/vault"
	"remit/internal/storage/peer"
	"remit/internal/storage/store"
)

// ErrFenced ends a server that the other replicas have given up.
var ErrFenced = store.ErrFenced

// handOverWait is how long a replica that stops lets running calls finish, if others go on.
const handOverWait = 15 * time.Second

// join makes the server a replica, with the vault that all of them share. A single server is the only replica.
func (s *Server) join(owner *home.Owner) error {
	key, err := owner.Key(vault.KeySize)
	if err != nil {
		return err
	}
	s.secrets, err = vault.New(key)
	if err != nil {
		return fmt.Errorf("the key file in %s is damaged: %w", owner.Dir, err)
	}
	runsHere := func(name string) bool { return name != owner.Replica && slices.Contains(owner.Running(), name) }
	if err := s.DB.RefuseCopies(s.stopped, runsHere); err != nil {
		return err
	}
	// The key identifies the data folder, which replicas must share.
	folder := fmt.Sprintf("%.8x", sha256.Sum256(append([]byte("folder "), key...)))
	if err := s.DB.Join(s.stopped, owner.Replica, folder, s.fenced); err != nil {
		return err
	}
	s.peers = peer.New(s.DB, s.secrets)
	return nil
}

// fenced stops the server at once. The others have taken its work, so it has nothing to hand over.
func (s *Server) fenced() {
	s.beginStop(ErrFenced)
	s.completeStop()
}

// recoverAfterOthers returns a check that recovers what a replica has left, whenever one of the living has ended.
func (s *Server) recoverAfterOthers(living []string) func(context.Context) error {
	return func(ctx context.Context) error {
		now, err := s.DB.Living(ctx)
		if err != nil {
			return err
		}
		hasEnded := func(id string) bool { return !slices.Contains(now, id) }
		if slices.ContainsFunc(living, hasEnded) {
			if err := s.recover(ctx); err != nil {
				return err
			}
		}
		living = now
		return nil
	}
}

// handOver lets the calls that are running finish, if there are other replicas to go on with their runs.
func (s *Server) handOver() {
	ctx, cancel := context.WithTimeout(s.stopped, handOverWait)
	defer cancel()
	if all, _ := s.DB.Replicas(ctx); len(all) < 2 { // without the database, nobody can take over
		return
	}
	s.Parts.Runs.HandOver(ctx)
	for s.Parts.Gate.Busy() || s.peers.Busy() {
		if !pause.For(ctx, 20*time.Millisecond) {
			return
		}
	}
}
