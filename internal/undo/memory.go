package undo

import (
	"context"
	"database/sql/driver"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"time"

	"remit/internal/storage/store"
)

// A memory is what one holder of a workspace's lease leaves for the next, and the jobs that run between them.
// It is stored only where the next may be another replica.
type memory struct {
	Known       version // at the last snapshot under the lease
	LastCall    step
	LastCallEnd time.Time
	Jobs        []job // from the oldest
}

func (m memory) Value() (driver.Value, error) { return store.JSONValue(m) }
func (m *memory) Scan(column any) error       { return store.ScanJSON(column, m) }

func (m memory) clone() memory {
	m.Jobs = slices.Clone(m.Jobs)
	return m
}

// recall returns a copy of the memory.
func (s *workspaceStore) recall(ctx context.Context) (memory, error) {
	if !s.db.Shared() {
		s.remembering.Lock()
		defer s.remembering.Unlock()
		return s.memory.clone(), nil
	}
	m, err := on(s.db.Read).getMemory(ctx, s.id)
	if store.Missing(err) {
		return memory{}, nil
	}
	if err != nil {
		return memory{}, fmt.Errorf("reading the workspace's jobs: %w", err)
	}
	if len(m.Jobs) == 0 {
		return m, nil
	}
	living, err := s.db.Living(ctx)
	if err != nil {
		return memory{}, err
	}
	for i, j := range m.Jobs {
		if !j.lent() && !slices.Contains(living, j.Replica) { // a command ends with its replica
			m.Jobs[i].Ended = true
		}
	}
	return m, nil
}

// remember changes the memory. Change may run more than once.
func (s *workspaceStore) remember(ctx context.Context, change func(*memory)) {
	if !s.db.Shared() {
		s.remembering.Lock()
		defer s.remembering.Unlock()
		change(&s.memory)
		return
	}
	ctx = context.WithoutCancel(ctx)
	if old, err := on(s.db.Read).getMemory(ctx, s.id); err == nil {
		next := old.clone()
		change(&next)
		if reflect.DeepEqual(old, next) {
			return
		}
	}
	err := s.db.WriteUntilDone(ctx, func(tx *store.Tx) error {
		m, err := on(tx).lockMemory(ctx, s.id)
		if err != nil {
			return err
		}
		change(&m)
		return on(tx).setMemory(ctx, setMemoryParams{s.id, m, int64(len(m.Jobs))})
	})
	if err != nil {
		slog.WarnContext(ctx, "what a job changes next may be taken for the user's work", "workspace", s.id, "error", err)
	}
}
