// Package agent is Remit's own agent: it asks the model, hands the model's calls to the gate, and goes on until
// the model has answered.
//
// Start reading at Agent.Step. Send, in start.go, begins a turn. One reply is made like this:
//
//	reply.go     begin the reply, and commit it with its calls; summary.go makes room if it does not fit
//	request.go   gather the context, from history.go, instructions.go, notes.go, guide.go and tools.go
//	fallback.go  send less if the provider refuses; retry.go tries again if it is busy
//	send.go      the one place that calls a model, between mask.go (personal data) and bill.go (money)
//
// The agent keeps nothing in memory between two steps: a turn goes on from its stored messages and calls.
package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"remit/internal/account/provider"
	"remit/internal/account/workspace"
	"remit/internal/gate"
	"remit/internal/lib/fault"
	"remit/internal/lib/model"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
	"remit/internal/undo"
	"remit/internal/work/call"
	"remit/internal/work/chat"
	"remit/internal/work/run"
	"remit/internal/work/tool"
)

// Turn is the kind of a run that a message in a conversation starts.
const Turn run.Kind = "turn"

// Repositories describes the repository that an agent works in.
type Repositories interface {
	// GitState returns a few lines for the model, or "" if there is no repository.
	GitState(ctx context.Context, env tool.Env) string
}

// An Agent starts turns and works on them.
type Agent struct {
	db         *store.DB
	gate       *gate.Gate
	providers  *provider.Providers
	versions   *undo.Keeper
	workspaces *workspace.Workspaces
	git        Repositories
	backoff    time.Duration
}

// A Config holds what an Agent needs.
type Config struct {
	DB         *store.DB
	Gate       *gate.Gate
	Providers  *provider.Providers
	Versions   *undo.Keeper
	Workspaces *workspace.Workspaces
	Git        Repositories
	// Backoff is the wait before a failed request is first tried again, or 0 for a second. It doubles each time.
	Backoff time.Duration
}

// New returns the agent that works on every turn of Remit's own.
func New(c Config) *Agent {
	return &Agent{
		db: c.DB, gate: c.Gate, providers: c.Providers, versions: c.Versions, workspaces: c.Workspaces, git: c.Git,
		backoff: cmp.Or(c.Backoff, time.Second),
	}
}

// Step works on a turn until it ends or waits. In each round the gate gives every open call its result, and then
// the model replies. It finds its place from what is stored, so it is the same after a wake or a restart.
func (a *Agent) Step(ctx context.Context, r run.Run) (run.Outcome, error) {
	for {
		out, err := a.gate.Work(ctx, r)
		if err != nil {
			return run.Outcome{}, err
		}
		if out.State != run.Running {
			return out, nil
		}
		if r.Model == "" {
			return a.commandOutcome(ctx, r)
		}

		last, err := chat.Last(ctx, a.db.Read, r)
		if err != nil {
			return run.Outcome{}, fmt.Errorf("reading the turn's last message: %w", err)
		}
		if last.Kind == chat.Reply && len(callsIn(last.Content.Blocks)) == 0 {
			return replyOutcome(last), nil
		}
		if err := a.reply(ctx, r); err != nil {
			return failureOutcome(r, err)
		}
	}
}

// commandOutcome ends a turn that had a command and no model.
func (a *Agent) commandOutcome(ctx context.Context, r run.Run) (run.Outcome, error) {
	calls, err := call.OfTurn(ctx, a.db.Read, r.TurnID)
	if err != nil {
		return run.Outcome{}, fmt.Errorf("reading the turn's calls: %w", err)
	}
	for _, c := range calls {
		switch {
		case c.State == call.Denied:
			return run.Outcome{State: run.Failed, Cause: run.CommandDenied, Detail: "The command was not run."}, nil
		case c.Result.Failed:
			return run.Outcome{State: run.Failed, Cause: run.CommandFailed, Detail: "The command failed."}, nil
		}
	}
	return run.Outcome{State: run.Succeeded}, nil
}

// replyOutcome ends a turn whose last message is a reply without calls.
func replyOutcome(last chat.Message) run.Outcome {
	switch {
	case last.Content.Finish == model.TooLong:
		return modelFailed("The model's replies keep running past their limit on length. Ask for the work in smaller steps.")
	case last.Content.Finish == model.Refused:
		return modelFailed("The provider's filter ended the reply, and nothing in it was run. Put the request in other words.")
	case last.Text == "":
		return modelFailed("The model ended its turn without saying anything. Try again.")
	}
	return run.Outcome{State: run.Succeeded}
}

// cannotPay holds the codes of the faults with which the ledger refuses a request. Each is a run's cause too.
var cannotPay = []run.Cause{run.GrantEnded, run.UsedUp, run.NoQuota, run.Unpriced}

// failureOutcome turns a failure of the model, or of its set-up, into an outcome that the user can act on.
// It returns any other error as it is.
func failureOutcome(r run.Run, err error) (run.Outcome, error) {
	if failure, ok := errors.AsType[*model.Error](err); ok {
		what, hint := provider.Explain(r.Model, failure)
		out := modelFailed(text.Sentence(what) + " " + hint)
		if mayPass := maxAttempts[failure.Cause] > 0; mayPass && triggerRetries(r) {
			out.Cause = run.Unavailable
		}
		return out, nil
	}
	if f, ok := errors.AsType[*fault.Error](err); ok {
		if cause := run.Cause(f.Code); slices.Contains(cannotPay, cause) {
			return run.Outcome{State: run.Failed, Cause: cause, Detail: "The model was not asked. " + f.Sentences()}, nil
		}
		return modelFailed(f.Sentences()), nil
	}
	return run.Outcome{}, err
}

func modelFailed(detail string) run.Outcome {
	return run.Outcome{State: run.Failed, Cause: run.ModelFailed, Detail: detail}
}
