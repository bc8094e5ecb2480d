package view

import (
	"context"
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

func (v *Views) read(ctx context.Context, who org.Actor, f func(reader) error) error {
	return v.DB.View(ctx, func(q store.Querier) error { return f(reader{q, who, v.Workspaces}) })
}

// run returns one of the person's runs. For another's, the thing that was asked for does not exist.
func (r reader) run(ctx context.Context, runID, kind, id string) (run.Run, error) {
	found, err := run.Get(ctx, r.q, runID)
	if err == nil && !chat.Owns(ctx, r.q, r.who, found) {
		return run.Run{}, fault.NotFound(kind, id)
	}
	return found, err
}

// shown gives an open turn the state that a person cares about: it is waiting only if nothing goes on without their decision.
func (r reader) shown(ctx context.Context, turn run.Run) (run.Run, error) {
	if turn.State.Ended() {
		return turn, nil
	}
	if turn.Kind == run.External {
		open, err := call.Open(ctx, r.q, turn.ID)
		if slices.ContainsFunc(open, func(c call.Call) bool { return c.State == call.Waiting }) {
			turn.State = run.Waiting
		}
		return turn, err
	}
	runs, err := run.OpenRuns(ctx, r.q, turn.ID)
	if turn.State == run.Waiting && slices.ContainsFunc(runs, func(r run.Run) bool { return r.State != run.Waiting }) {
		turn.State = run.Running
	}
	return turn, err
}

func (r reader) turns(ctx context.Context, messages []chat.Message) ([]Turn, error) {
	var turns []Turn
	for _, m := range messages {
		if len(turns) == 0 || turns[len(turns)-1].ID != m.TurnID {
			root, err := run.Get(ctx, r.q, m.TurnID)
			if err == nil {
				root, err = r.shown(ctx, root)
			}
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
	e := Entry{Message: m, Calls: make([]Call, len(calls))}
	if err == nil && m.Delegated() {
		var child run.Run
		child, err = run.Get(ctx, r.q, m.RunID)
		e.Agent = child.Name
	}
	for i, c := range calls {
		e.Calls[i], err = r.call(ctx, c)
		if err != nil {
			return e, err
		}
	}
	return e, err
}

func (r reader) call(ctx context.Context, c call.Call) (Call, error) {
	c = r.screened(c)
	if c.CardID == "" {
		return Call{Call: c}, nil
	}
	k, err := card.Get(ctx, r.q, c.CardID)
	if err != nil {
		return Call{}, err
	}
	shown, err := r.card(ctx, k)
	return Call{c, &shown}, err
}

// screened keeps from an agent what only the person may see: the diff of a call
// that was not routine, and what was read from a secret.
func (r reader) screened(c call.Call) call.Call {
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

// discreet keeps from a colleague what only the person responsible may see: what would be written to, or read from, a secret or a file outside the workspace.
func discreet(c call.Call) call.Call {
	c.Result = call.Result{}
	if in := c.Judgement.Input; in.Has(policy.Secret, policy.System) || slices.ContainsFunc(in.Findings, policy.Finding.Leaves) {
		p := &c.Judgement.Preview
		c.Args, p.Diff, p.Body = []byte("{}"), "", ""
		if p.Command && in.Has(policy.Secret, policy.System) { // its words may be the secret itself
			p.Subject, p.Command = "a command", false
		}
		p.Notes = append(p.Notes, "Only the person responsible sees all of this call.")
		c.Judgement.Input.Findings = policy.Notable(in.Findings)
	}
	return c
}
