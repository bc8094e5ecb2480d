package workflow

import (
	"context"
	"database/sql/driver"
	"sync"

	"remit/internal/automation/deliver"
	"remit/internal/automation/workflow/flow"
	"remit/internal/storage/store"
)

// A Program is a definition with the ids of what it names, so that a later renaming changes no version.
type Program struct {
	flow.Definition
	Agents  map[string]string         `json:"agents"`  // by the word for them
	People  map[string]string         `json:"people"`  // likewise
	Targets map[string]deliver.Target `json:"targets"` // by their step's id
}

// Value implements driver.Valuer.
func (p Program) Value() (driver.Value, error) { return store.JSONValue(p) }

// Scan implements sql.Scanner.
func (p *Program) Scan(column any) error { return store.ScanJSON(column, p) }

// A loaded program is ready for its runs, which share it and never change it.
type loaded struct {
	Program
	flow.Evaluator
	byRef map[string]*flow.Step
	loops map[*flow.Step][]*flow.Step // around each step
}

// keptPrograms bounds the versions that are kept in memory.
const keptPrograms = 32

type programs struct {
	mu   sync.Mutex
	kept map[getVersionParams]*loaded
}

func (ps *programs) load(ctx context.Context, q store.Querier, id string, number int64) (*loaded, error) {
	key := getVersionParams{id, number}
	ps.mu.Lock()
	l := ps.kept[key]
	ps.mu.Unlock()
	if l != nil {
		return l, nil
	}
	v, err := version(ctx, q, id, number)
	if err != nil {
		return nil, err
	}
	l = &loaded{Program: v.Program, byRef: map[string]*flow.Step{}, loops: map[*flow.Step][]*flow.Step{}}
	for s, loops := range flow.All(l.Steps) {
		l.byRef[s.Ref()], l.loops[s] = s, loops
	}
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if ps.kept == nil || len(ps.kept) >= keptPrograms {
		ps.kept = map[getVersionParams]*loaded{}
	}
	ps.kept[key] = l
	return l, nil
}
