package undo

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"remit/internal/storage/feed"
	"remit/internal/storage/store"
	"remit/internal/undo/revert"
	"remit/internal/undo/snapshot"
	"remit/internal/work/chat"
	"remit/internal/work/run"
)

type stepState string

// The states of a step. Collecting versions makes it "collected".
const (
	stepOpen    stepState = "open" // it has no snapshot after it yet
	stepSaved   stepState = "saved"
	stepBetween stepState = "between" // saved, and no call ran in it
	stepAway    stepState = "away"    // saved only once the workspace's folder had been found at a new place
	stepUnsaved stepState = "unsaved" // a person allowed the call although there was no snapshot before it
)

// longCall is how long a call may take before the user might well have saved a file during it.
const longCall = 5 * time.Second

// A Guard holds a workspace's lease for one call, with the snapshot before it.
type Guard struct {
	// Unsaved says why there is no such snapshot, if there is none.
	Unsaved error
	// Uncovered are the files that it does not hold.
	Uncovered []string

	ws      *workspaceStore
	release func()
	step    step
	first   bool // the turn has no snapshot before it yet
}

// Begin waits for the lease, and saves the files before a call. Release the guard afterwards.
func (k *Keeper) Begin(ctx context.Context, r run.Run, callID string) (*Guard, error) {
	saved, err := hasSnapshotBefore(ctx, k.db.Read, r.TurnID)
	if err != nil {
		return nil, err
	}
	g := &Guard{ws: k.storeOf(r.WorkspaceID), first: !saved}
	g.step = step{WorkspaceID: r.WorkspaceID, ConversationID: r.ConversationID, TurnID: r.TurnID, CallID: callID, State: stepOpen}
	g.release, err = g.ws.lease(ctx)
	if err != nil {
		return nil, err
	}
	g.ws.guarded.Store(&r.TurnID)
	g.step.VersionBefore, g.Unsaved = g.ws.catchUp(ctx, g.first)
	switch {
	case store.IsOutage(g.Unsaved):
		g.Release()
		return nil, g.Unsaved
	case g.Unsaved != nil:
		g.step.State, g.step.VersionBefore = stepUnsaved, nil
	default:
		g.Uncovered = g.ws.uncovered()
	}
	return g, nil
}

// Claim records the snapshot in the transaction that dispatches the call, which that message asked for.
// A nil guard does nothing, here and below.
func (g *Guard) Claim(ctx context.Context, tx *store.Tx, messageID string) error {
	if g == nil {
		return nil
	}
	m, err := chat.GetMessage(ctx, tx, messageID)
	if err != nil {
		return err
	}
	if g.first && g.Unsaved == nil {
		before := Snapshot{
			WorkspaceID: g.step.WorkspaceID, ConversationID: g.step.ConversationID, TurnID: g.step.TurnID,
			Kind: BeforeTurn, Version: g.step.VersionBefore,
		}
		if _, err := insert(ctx, tx, before); err != nil {
			return err
		}
	}
	if err := g.ws.listInterim(ctx, tx, g.step, g.step.VersionBefore); err != nil {
		return err
	}
	g.step.Seq = m.Seq
	numbered, err := addStep(ctx, tx, g.step)
	if err != nil {
		return err
	}
	g.step = numbered
	g.ws.calling.Store(&numbered)
	g.ws.lookOut()
	return nil
}

// addStep stores a step under the workspace's next number.
func addStep(ctx context.Context, tx *store.Tx, s step) (step, error) {
	last, err := on(tx).lastStep(ctx, s.WorkspaceID)
	if err != nil {
		return step{}, fmt.Errorf("numbering a step: %w", err)
	}
	s.Number, s.CreatedAt = last+1, store.Now()
	if err := on(tx).insertStep(ctx, insertStepParams(s)); err != nil {
		return step{}, fmt.Errorf("storing a step: %w", err)
	}
	return s, nil
}

func stepsOf(ctx context.Context, q store.Querier, turnID string) ([]step, error) {
	steps, err := on(q).stepsOfTurn(ctx, turnID)
	if err != nil {
		return nil, fmt.Errorf("reading the turn's steps: %w", err)
	}
	return steps, nil
}

// End saves the files after the call, however it ended, and returns what records that with its result.
// If they cannot be saved, the step stays open until the next snapshot.
func (g *Guard) End(ctx context.Context) (record func(*store.Tx) error) {
	nothing := func(*store.Tx) error { return nil }
	if g == nil || g.Unsaved != nil {
		return nothing
	}
	// A job stays in the memory until a snapshot has accounted for it, so this also finds one that ended during the call.
	m, unknown := g.ws.recall(ctx)
	hadCompany := slices.ContainsFunc(m.Jobs, func(j job) bool { return j.Call.CallID != g.step.CallID })
	ended := time.Now()
	uncertain := ended.Sub(g.step.CreatedAt.Time) > longCall || hadCompany || unknown != nil
	after, err := g.ws.save(ctx, false, nil)
	if err != nil {
		slog.WarnContext(ctx, "the files were not saved after a call", "call", g.step.CallID, "error", err)
		return nothing
	}
	g.ws.remember(ctx, func(m *memory) { m.Known, m.LastCall, m.LastCallEnd = after, g.step, ended })
	return func(tx *store.Tx) error { return g.ws.closeStep(ctx, tx, g.step, stepSaved, after, uncertain) }
}

// closeStep gives a step the version after it, and lists that among the files' versions. A step that changed nothing is dropped.
func (s *workspaceStore) closeStep(ctx context.Context, tx *store.Tx, st step, state stepState, after version, uncertain bool) error {
	if err := s.listInterim(ctx, tx, st, after); err != nil {
		return err
	}
	if slices.Equal(st.VersionBefore, after) {
		return on(tx).deleteStep(ctx, deleteStepParams{st.WorkspaceID, st.Number})
	}
	return on(tx).closeStep(ctx, closeStepParams{st.WorkspaceID, st.Number, state, after, uncertain})
}

// Release gives the lease up.
func (g *Guard) Release() {
	if g != nil {
		g.ws.calling.Store(nil)
		g.ws.guarded.Store(nil)
		g.release()
	}
}

// account closes the steps whose calls were never heard of again, and gives
// what has changed since the last snapshot to the latest job that ran meanwhile.
// Both may hold the user's work too, unless only short calls of an external agent ran.
func (s *workspaceStore) account(ctx context.Context, since memory, now version) error {
	open, err := on(s.db.Read).openSteps(ctx, s.id)
	if err != nil {
		return fmt.Errorf("reading the open steps: %w", err)
	}
	jobsHaveChanged := len(since.Jobs) > 0 && since.Known != nil && !slices.Equal(since.Known, now)
	switch {
	case len(open) > 0:
		err = s.db.Write(ctx, func(tx *store.Tx) error { return s.closeAll(ctx, tx, open, now, !shortLoans(since.Jobs)) })
	case jobsHaveChanged:
		err = s.db.Write(ctx, func(tx *store.Tx) error { return s.addJobsStep(ctx, tx, since, now) })
	}
	if err != nil {
		return err
	}
	isAccountedFor := func(j job) bool {
		return slices.ContainsFunc(since.Jobs, func(then job) bool { return then.ID == j.ID && then.Ended })
	}
	s.remember(ctx, func(m *memory) {
		m.Known = now
		m.Jobs = slices.DeleteFunc(m.Jobs, isAccountedFor)
	})
	return nil
}

func (s *workspaceStore) closeAll(ctx context.Context, tx *store.Tx, open []step, now version, uncertain bool) error {
	for _, st := range open {
		if err := s.closeStep(ctx, tx, st, stepSaved, now, uncertain); err != nil {
			return err
		}
	}
	return nil
}

// addJobsStep gives what has changed since the last snapshot to the latest job.
func (s *workspaceStore) addJobsStep(ctx context.Context, tx *store.Tx, since memory, now version) error {
	last := since.Jobs[len(since.Jobs)-1]
	gap := last.Call
	gap.State, gap.Uncertain = stepBetween, !shortLoans(since.Jobs)
	if last.lent() {
		gap.State = stepSaved
	}
	if err := s.listInterim(ctx, tx, gap, now); err != nil {
		return err
	}
	return addGap(ctx, tx, gap, since.Known, now)
}

// addGap records changes that belong with a call, and were made after it.
func addGap(ctx context.Context, tx *store.Tx, call step, before, after version) error {
	call.VersionBefore, call.VersionAfter = before, after
	feed.Append(ctx, tx, feed.Event{
		Kind: feed.Snapshot, WorkspaceID: call.WorkspaceID, ConversationID: call.ConversationID, TurnID: call.TurnID,
	})
	_, err := addStep(ctx, tx, call)
	return err
}

// Why a change is marked, or starts unticked.
const (
	inCompany = "It changed during a long command, beside a background job or around a crash, " +
		"so it may be your own work or another agent's."
	byJobOrYou = "It changed while only a background job ran, so it may be your own work."
	whileAway  = "It changed while the workspace's folder was away, so it may be your own work."
	leftBefore = "An earlier undo left it."
)

// revertible reports whether the step has both of its snapshots.
func (s step) revertible() (revert.Step, bool) {
	r := revert.Step{Before: snapshot.Version(s.VersionBefore), After: snapshot.Version(s.VersionAfter)}
	switch {
	case s.State == stepBetween:
		r.Doubt, r.Optional, r.Background = byJobOrYou, true, true
	case s.State == stepAway:
		r.Doubt, r.Optional = whileAway, true
	case s.State != stepSaved:
		return r, false
	case s.Uncertain:
		r.Doubt = inCompany
	}
	return r, true
}

// revertible returns the steps that have both snapshots, and counts the others.
func revertible(steps []step) (saved []revert.Step, lost int) {
	for _, s := range steps {
		if r, ok := s.revertible(); ok {
			saved = append(saved, r)
		}
	}
	return saved, len(steps) - len(saved)
}

// Scratch returns those of the paths that the conversation's agent created, and nobody has changed since.
func (k *Keeper) Scratch(ctx context.Context, r run.Run, paths []string) (own []string, err error) {
	steps, err := on(k.db.Read).stepsFrom(ctx, stepsFromParams{r.ConversationID, 0})
	if err != nil {
		return nil, fmt.Errorf("reading the conversation's steps: %w", err)
	}
	saved, lost := revertible(steps)
	if lost > 0 || len(saved) == 0 {
		return nil, nil
	}
	s := k.storeOf(r.WorkspaceID)
	_, err = s.save(ctx, true, func(now version) error {
		reader, err := s.reader()
		if err != nil {
			return err
		}
		own, err = revert.Scratch(reader, saved, snapshot.Version(now), paths)
		return err
	})
	return own, err
}
