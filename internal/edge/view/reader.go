package view

import (
	"context"
	"fmt"
	"slices"

	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/storage/store"
	"remit/internal/work/call"
	"remit/internal/work/card"
	"remit/internal/work/chat"
	"remit/internal/work/run"
)

// A reader reads for one person, from one moment of the database.
type reader struct {
	q          store.Querier
	who        org.Actor
	workspaces *workspace.Workspaces
}

// read returns what f makes of one moment of the database.
func read[T any](ctx context.Context, v *Views, who org.Actor, f func(reader) (T, error)) (T, error) {
	var result T
	err := v.db.View(ctx, func(q store.Querier) error {
		var err error
		result, err = f(reader{q: q, who: who, workspaces: v.workspaces})
		return err
	})
	return result, err
}

// found turns the error of a look-up into whether the actor may see the thing. Any other failure stays an error.
func found(err error) (bool, error) {
	if fault.Is(err, "not_found") {
		return false, nil
	}
	return err == nil, err
}

// ownRun returns one of the actor's runs. For another's, it says that the kind of thing that was asked for, with
// that id, does not exist.
func (r reader) ownRun(ctx context.Context, runID, kind, id string) (run.Run, error) {
	stored, err := run.Get(ctx, r.q, runID)
	if err != nil {
		return run.Run{}, err
	}
	if !chat.Owns(ctx, r.q, r.who, stored) {
		return run.Run{}, fault.NotFound(kind, id)
	}
	return stored, nil
}

// shownState returns the state that a person cares about: an open turn is waiting only if nothing goes on without
// their decision.
func (r reader) shownState(ctx context.Context, turn run.Run) (run.State, error) {
	if turn.State.Ended() {
		return turn.State, nil
	}
	if turn.Kind == run.External { // it has no worker, so only its calls tell
		open, err := call.Open(ctx, r.q, turn.ID)
		if err != nil {
			return "", fmt.Errorf("reading the open calls of the turn %s: %w", turn.ID, err)
		}
		if slices.ContainsFunc(open, func(c call.Call) bool { return c.State == call.Waiting }) {
			return run.Waiting, nil
		}
		return turn.State, nil
	}

	runs, err := run.OpenRuns(ctx, r.q, turn.ID)
	if err != nil {
		return "", fmt.Errorf("reading the open runs of the turn %s: %w", turn.ID, err)
	}
	subAgentWorks := slices.ContainsFunc(runs, func(open run.Run) bool { return open.State != run.Waiting })
	if turn.State == run.Waiting && subAgentWorks {
		return run.Running, nil
	}
	return turn.State, nil
}

// turns groups messages, which are in order, by their turns.
func (r reader) turns(ctx context.Context, messages []chat.Message) ([]Turn, error) {
	var turns []Turn
	for _, m := range messages {
		if len(turns) == 0 || turns[len(turns)-1].ID != m.TurnID {
			root, err := run.Get(ctx, r.q, m.TurnID)
			if err != nil {
				return nil, fmt.Errorf("reading the turn of the message %s: %w", m.ID, err)
			}
			root.State, err = r.shownState(ctx, root)
			if err != nil {
				return nil, err
			}
			turns = append(turns, Turn{Run: root})
		}
		e, err := r.entry(ctx, m)
		if err != nil {
			return nil, err
		}
		last := &turns[len(turns)-1]
		last.Entries = append(last.Entries, e)
	}
	return turns, nil
}

func (r reader) entry(ctx context.Context, m chat.Message) (Entry, error) {
	calls, err := call.Group(ctx, r.q, m.ID)
	if err != nil {
		return Entry{}, fmt.Errorf("reading the calls of the message %s: %w", m.ID, err)
	}
	e := Entry{Message: m, Calls: make([]Call, len(calls))}
	if m.Delegated() {
		child, err := run.Get(ctx, r.q, m.RunID)
		if err != nil {
			return Entry{}, fmt.Errorf("reading the sub-agent of the message %s: %w", m.ID, err)
		}
		e.Agent = child.Name
	}
	for i, c := range calls {
		e.Calls[i], err = r.call(ctx, c)
		if err != nil {
			return Entry{}, err
		}
	}
	return e, nil
}

func (r reader) call(ctx context.Context, c call.Call) (Call, error) {
	c = r.redactForAgent(c)
	if c.CardID == "" {
		return Call{Call: c}, nil
	}
	k, err := card.Get(ctx, r.q, c.CardID)
	if err != nil {
		return Call{}, fmt.Errorf("reading the card of the call %s: %w", c.ID, err)
	}
	shown, err := r.card(ctx, k)
	if err != nil {
		return Call{}, err
	}
	return Call{Call: c, Card: &shown}, nil
}

// redactForAgent keeps from an agent what only the person may see: the diff of a call that was not routine, and
// what was read from a secret. For a person it changes nothing.
func (r reader) redactForAgent(c call.Call) call.Call {
	if r.who.Human {
		return c
	}
	if c.Judgement.Verdict.Class != policy.Routine {
		c.Judgement.Preview.Diff = ""
	}
	if c.Judgement.Input.Has(policy.Secret, policy.System) && c.State == call.Done {
		c.Result = call.Result{Text: "[Only the person responsible sees this result.]", Failed: c.Result.Failed}
	}
	return c
}

// redactForColleague keeps from a colleague what only the person responsible may see: any result, and what would be
// written to, or read from, a secret or a file outside the workspace.
func redactForColleague(c call.Call) call.Call {
	c.Result = call.Result{}
	in := c.Judgement.Input
	sensitive := in.Has(policy.Secret, policy.System)
	if !sensitive && !slices.ContainsFunc(in.Findings, policy.Finding.Leaves) {
		return c
	}

	c.Args = []byte("{}")
	c.Judgement.Input.Findings = policy.Notable(in.Findings)
	preview := &c.Judgement.Preview
	preview.Diff, preview.Body = "", ""
	if preview.Command && sensitive { // its words may be the secret itself
		preview.Subject, preview.Command = "a command", false
	}
	preview.Notes = append(preview.Notes, "Only the person responsible sees all of this call.")
	return c
}
