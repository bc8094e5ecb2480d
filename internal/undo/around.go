package undo

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"remit/internal/storage/store"
	"remit/internal/undo/snapshot"
	"remit/internal/work/run"
)

// maxShared bounds the turns that share one snapshot, and so one commit.
const maxShared = 200

// A line holds the turns that wait for a snapshot. Those that gather during one share the next,
// so a burst of turns builds no backlog.
type line struct {
	mu     sync.Mutex
	turns  []run.Run
	served bool
}

func (s *workspaceStore) queue(l *line, r run.Run, what string, save func(context.Context, []run.Run) error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.turns = append(l.turns, r)
	if !l.served {
		l.served = true
		s.serve(l, what, save)
	}
}

func (s *workspaceStore) serve(l *line, what string, save func(context.Context, []run.Run) error) {
	s.inBackground(what, func(ctx context.Context) error {
		l.mu.Lock()
		count := min(len(l.turns), maxShared)
		turns := l.turns[:count]
		l.turns = slices.Clone(l.turns[count:])
		l.mu.Unlock()

		err := save(ctx, turns)
		l.mu.Lock()
		defer l.mu.Unlock()
		l.served = len(l.turns) > 0
		if l.served {
			s.serve(l, what, save)
		}
		return err
	})
}

// keepFor takes one snapshot, and lists it for each of the turns.
func (s *workspaceStore) keepFor(ctx context.Context, turns []run.Run, kind Occasion) (version, error) {
	late := func() (bool, error) {
		if kind != BeforeTurn {
			return false, nil
		}
		return s.allBegun(ctx, turns)
	}
	return s.keep(ctx, late, func(tx *store.Tx, v version) error {
		for _, r := range turns {
			row := Snapshot{WorkspaceID: s.id, ConversationID: r.ConversationID, TurnID: r.TurnID, Kind: kind, Version: v}
			if _, err := insert(ctx, tx, row); err != nil {
				return err
			}
		}
		return nil
	})
}

// allBegun reports whether each turn's first call has saved the files already.
// A snapshot for them would now only fill the store with half-written files.
func (s *workspaceStore) allBegun(ctx context.Context, turns []run.Run) (bool, error) {
	for _, r := range turns {
		if turn := s.guarded.Load(); turn != nil && *turn == r.TurnID {
			continue
		}
		saved, err := hasSnapshotBefore(ctx, s.db.Read, r.TurnID)
		if err != nil {
			return false, err
		}
		if !saved {
			return false, nil
		}
	}
	return true, nil
}

func hasSnapshotBefore(ctx context.Context, q store.Querier, turnID string) (bool, error) {
	count, err := on(q).countSnapshots(ctx, countSnapshotsParams{turnID, BeforeTurn})
	if err != nil {
		return false, fmt.Errorf("looking for the snapshot before a turn: %w", err)
	}
	return count > 0, nil
}

// StartTurn saves the version before a turn, while the model thinks. A call that comes sooner saves it itself.
func (k *Keeper) StartTurn(r run.Run) {
	s := k.storeOf(r.WorkspaceID)
	s.queue(&s.starting, r, "the snapshot before a turn", func(ctx context.Context, turns []run.Run) error {
		_, err := s.keepFor(ctx, turns, BeforeTurn)
		return err
	})
}

// EndRun saves the version after a turn, once its end is committed. A stopped turn's jobs end with it.
func (k *Keeper) EndRun(ctx context.Context, tx *store.Tx, r run.Run) error {
	if r.ParentID != "" {
		return nil
	}
	s := k.storeOf(r.WorkspaceID)
	tx.After(func() {
		if r.Kind == run.External {
			s.endJobs(ctx, func(j job) bool { return j.lent() && j.Call.TurnID == r.TurnID })
		}
		if r.State == run.Stopped {
			s.inBackground("stopping a turn's jobs", func(ctx context.Context) error {
				return s.stop(ctx, func(call step) bool { return call.TurnID == r.TurnID })
			})
		}
		s.queue(&s.ending, r, "the snapshot after a turn", s.endTurns)
	})
	return nil
}

// endTurns looks at every file. What that finds and the watcher did not, such as a
// write through a hard link, may be the last call's work, if it dates from that call's turn.
func (s *workspaceStore) endTurns(ctx context.Context, turns []run.Run) error {
	release, err := s.lease(ctx)
	if err != nil {
		return err
	}
	defer release()
	watched, err := s.catchUp(ctx, false)
	if err != nil {
		return err
	}
	after, err := s.keepFor(ctx, turns, AfterTurn)
	if err != nil {
		return err
	}
	m, err := s.recall(ctx)
	if err != nil {
		return err
	}
	last := slices.IndexFunc(turns, func(r run.Run) bool { return r.TurnID == m.LastCall.TurnID })
	if last < 0 {
		return nil
	}
	reader, err := s.reader()
	if err != nil {
		return err
	}
	missed, err := reader.Diff(snapshot.Version(watched), snapshot.Version(after))
	if err != nil {
		return fmt.Errorf("finding what the watcher has missed: %w", err)
	}
	if len(missed) == 0 || !allEditedBetween(missed, turns[last].CreatedAt.Add(-time.Second), m.LastCallEnd) {
		return nil
	}
	gap := m.LastCall
	gap.State, gap.Uncertain = stepSaved, true
	s.remember(ctx, func(m *memory) { m.Known = after })
	return s.db.Write(ctx, func(tx *store.Tx) error { return addGap(ctx, tx, gap, watched, after) })
}

// allEditedBetween reports whether each change is to a file that was there before, and was last written in that time.
func allEditedBetween(changes []snapshot.Change, from, until time.Time) bool {
	for _, c := range changes {
		info, err := os.Lstat(c.Path)
		if err != nil || c.From.Kind != snapshot.File {
			return false
		}
		if info.ModTime().Before(from) || !info.ModTime().Before(until) {
			return false
		}
	}
	return true
}
