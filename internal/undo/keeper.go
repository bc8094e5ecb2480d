// Package undo saves a workspace's files around every call that may change
// them, and takes whole turns back while keeping what the user did meanwhile.
//
// What changes between a call's two snapshots is the agent's. To keep that
// true, writing calls and undos in one workspace take turns under a lease (lease.go).
//
// Saving: the gate calls Begin, Claim and End (step.go), and each such pair of snapshots is a step. While a program
// runs, a lookout also keeps what the user saves (lookout.go). collect.go drops what is old.
//
// Undoing: target.go finds what a request names, preview.go and plan.go work out what would change, and journal.go
// does it so that a crash cannot leave it half done. Package revert holds the rules, and package snapshot the files.
package undo

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"

	"remit/internal/lib/fault"
	"remit/internal/storage/store"
	"remit/internal/undo/snapshot"
)

// A Keeper keeps the workspaces' versions.
type Keeper struct {
	db       *store.DB
	dir      string
	home     string
	exclude  []string
	underWay Running
	records  Records

	life context.Context
	end  context.CancelFunc
	work sync.WaitGroup

	mu         sync.Mutex
	workspaces map[string]*workspaceStore
}

// Running is the work that an undo must end before it takes files back.
type Running interface {
	// StopJob ends a background job and waits for it.
	StopJob(ctx context.Context, replica, conversationID, jobID string) error
	// FinishTurn ends an external agent's turn, which would otherwise stay open while its agent is idle.
	FinishTurn(ctx context.Context, tx *store.Tx, turnID string) error
}

// A Config holds what a Keeper needs.
type Config struct {
	DB *store.DB
	// Dir holds a store of snapshots for each workspace.
	Dir      string
	UserHome string
	// Exclude lists the paths that are never saved, even if a workspace holds them.
	Exclude []string
	Running Running
	Records Records
}

// NewKeeper returns a keeper. Close it afterwards.
func NewKeeper(c Config) *Keeper {
	k := &Keeper{
		db: c.DB, dir: c.Dir, home: c.UserHome, exclude: c.Exclude, underWay: c.Running, records: c.Records,
		workspaces: map[string]*workspaceStore{},
	}
	k.life, k.end = context.WithCancel(context.Background())
	return k
}

// Close ends the work in the background, and waits for it.
func (k *Keeper) Close() error {
	k.mu.Lock()
	k.end()
	k.mu.Unlock()
	k.work.Wait()
	var errs []error
	for _, s := range k.workspaces {
		errs = append(errs, s.close())
	}
	return errors.Join(errs...)
}

// Recover finishes the undos that ended replicas have left, and saves what their last calls and jobs changed.
// Whoever takes a workspace's lease does the same. So it passes over a workspace that is in use,
// and one in which it fails is tried again.
func (k *Keeper) Recover(ctx context.Context) error {
	ids, err := on(k.db.Read).interruptedWorkspaces(ctx)
	if err != nil {
		return fmt.Errorf("looking for interrupted work on files: %w", err)
	}
	for _, id := range ids {
		s := k.storeOf(id)
		err := s.ifFree(ctx, func() error {
			lent := s.resumeLoans(ctx)
			_, err := s.catchUp(ctx, false)
			return errors.Join(lent, err)
		})
		if err != nil {
			slog.WarnContext(ctx, "interrupted work on a workspace's files is not finished", "workspace", id, "error", err)
		}
	}
	return nil
}

func (k *Keeper) storeOf(workspaceID string) *workspaceStore {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.workspaces[workspaceID] == nil {
		k.workspaces[workspaceID] = &workspaceStore{Keeper: k, id: workspaceID}
	}
	return k.workspaces[workspaceID]
}

// inBackground does something in the background, unless the keeper is closed.
func (s *workspaceStore) inBackground(what string, do func(context.Context) error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() != nil {
		return
	}
	s.work.Go(func() {
		if err := do(s.life); err != nil && s.life.Err() == nil {
			slog.WarnContext(s.life, what+" failed", "workspace", s.id, "error", err)
		}
	})
}

// unsaved explains why a version could not be saved or read.
func unsaved(err error) error {
	if _, known := errors.AsType[*fault.Error](err); known || err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	f := fault.New(http.StatusInsufficientStorage, "snapshot_failed", "the workspace's versions cannot be used: %v", err)
	if errors.Is(err, snapshot.ErrFull) {
		return f.WithHint("Raise the budget, or lower the size of the largest saved file, under Settings, Organisation.")
	}
	return f.WithHint("Check that the disk has room, and that Remit's data folder can be written.")
}

type version snapshot.Version

func (v version) Value() (driver.Value, error) { return store.JSONValue(v) }
func (v *version) Scan(column any) error       { return store.ScanJSON(column, v) }

type journal snapshot.Entry

func (j journal) Value() (driver.Value, error) { return store.JSONValue(j) }
func (j *journal) Scan(column any) error       { return store.ScanJSON(column, j) }

func mib(n int) int64 { return int64(n) << 20 }
