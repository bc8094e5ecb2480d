package agent

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/storage/audit"
	"remit/internal/storage/store"
	"remit/internal/work/call"
	"remit/internal/work/chat"
	"remit/internal/work/run"
)

// The codes of the faults that a message meets when it comes at the wrong time.
const (
	CodeBusy = "turn_running"
	CodeIdle = "no_turn_running"
)

var errBusy = fault.Conflict(CodeBusy, "this conversation is in the middle of a turn")

// Send starts a turn, and returns at once. A conversation has one turn at a time.
func (a *Agent) Send(ctx context.Context, who org.Actor, conversationID string, m Message) (run.Run, error) {
	c, w, access, err := chat.Enter(ctx, a.db.Read, who, conversationID)
	if err != nil {
		return run.Run{}, err
	}
	if err := access.MustWork(who); err != nil {
		return run.Run{}, err
	}

	d, err := m.draft(who)
	if err != nil {
		return run.Run{}, err
	}
	if err := a.mustHaveFeatures(ctx, d); err != nil {
		return run.Run{}, err
	}
	if len(m.Variables) > 0 {
		d.sealedVariables, err = a.workspaces.SealVariables(who, w, c.SealedVariables, m.Variables)
		if err != nil {
			return run.Run{}, err
		}
	}
	if d.message.Kind == chat.Prompt {
		if err := a.chooseModel(ctx, &d, c, m); err != nil {
			return run.Run{}, err
		}
	}
	return a.start(ctx, who, conversationID, d)
}

func (a *Agent) mustHaveFeatures(ctx context.Context, d draft) error {
	switch {
	case len(d.files) > 0:
		return org.MustHave(ctx, a.db.Read, org.Attachments)
	case d.message.Kind == chat.Command:
		return org.MustHave(ctx, a.db.Read, org.Commands)
	}
	return nil
}

// chooseModel gives the draft the message's model, or else the conversation's, or else the default. It refuses a
// model that is not set up or cannot be paid for.
func (a *Agent) chooseModel(ctx context.Context, d *draft, c chat.Conversation, m Message) error {
	d.model = cmp.Or(m.Model, c.Model)
	if d.model == "" {
		name, picked, err := a.providers.Choose(ctx, m.PickFrom)
		if err != nil {
			return err
		}
		d.model, d.modelPicked = name, picked
	}
	// A model that Remit picks stays with the conversation, since the next pick may be a newer one.
	d.keepModel = m.Model != "" || d.modelPicked

	if _, err := a.providers.Resolve(ctx, d.model); err != nil {
		return err
	}
	return a.mustAfford(ctx, c.GrantID, d.model)
}

// AskAgain starts a turn with the calls that an expired card kept from running.
// They are new calls, judged afresh; the expired card stays expired. It works once for a turn.
func (a *Agent) AskAgain(ctx context.Context, who org.Actor, turnID string) (run.Run, error) {
	old, err := run.Get(ctx, a.db.Read, turnID)
	if err != nil {
		return run.Run{}, err
	}
	if old.ParentID != "" || !chat.Owns(ctx, a.db.Read, who, old) {
		return run.Run{}, fault.NotFound("turn", turnID)
	}
	calls, err := call.OfTurn(ctx, a.db.Read, turnID)
	if err != nil {
		return run.Run{}, fmt.Errorf("reading the turn's calls: %w", err)
	}
	requests := expiredRequests(calls)
	if len(requests) == 0 {
		return run.Run{}, fault.Conflict("nothing_expired", "no card of this turn has expired")
	}
	return a.start(ctx, who, old.ConversationID, draft{
		message: chat.Message{Kind: chat.Again, Text: "Ask again"},
		calls:   requests,
		model:   old.Model,
		onAsk:   run.Wait,
		againOf: turnID,
	})
}

// expiredRequests asks again for the calls whose cards have expired, and for those that were queued behind them.
func expiredRequests(calls []call.Call) []call.Request {
	var requests []call.Request
	for _, c := range calls {
		behindExpired := len(requests) > 0 && c.Refusal == call.TurnEnded && c.Tool != policy.DelegateTool
		if c.Refusal == call.Expired || behindExpired {
			requests = append(requests, call.Request{Tool: c.Tool, Args: c.Args})
		}
	}
	return requests
}

func (a *Agent) start(ctx context.Context, who org.Actor, conversationID string, d draft) (run.Run, error) {
	var r run.Run
	err := a.db.Write(ctx, func(tx *store.Tx) (err error) {
		r, err = a.startIn(ctx, tx, who, conversationID, d)
		return err
	})
	if err != nil {
		return run.Run{}, err
	}
	return r, nil
}

// startIn stores the draft as a run, its first message and its calls. The engine takes the run up after the commit.
func (a *Agent) startIn(ctx context.Context, tx *store.Tx, who org.Actor, conversationID string, d draft) (run.Run, error) {
	c, err := chat.Lock(ctx, tx, who, conversationID)
	if err != nil {
		return run.Run{}, err
	}
	if err := mustBeFree(ctx, tx, c, d); err != nil {
		return run.Run{}, err
	}
	if d.mode != "" { // saved first, since the run's level and mode are read from the conversation
		if err := chat.CheckMode(ctx, tx, who, d.mode); err != nil {
			return run.Run{}, err
		}
		c.Mode = d.mode
		if err := chat.Save(ctx, tx, c); err != nil {
			return run.Run{}, err
		}
	}

	r, err := d.newRun(ctx, tx, who, c)
	if err != nil {
		return run.Run{}, err
	}
	r, err = run.Start(ctx, tx, r)
	if err != nil {
		return run.Run{}, err
	}
	first, err := d.appendMessages(ctx, tx, r)
	if err != nil {
		return run.Run{}, err
	}
	if err := chat.Save(ctx, tx, d.applyTo(c, first)); err != nil {
		return run.Run{}, err
	}

	audit.Record(ctx, tx, who.Act("turn.started", c.WorkspaceID, r.ID, "Started a turn at the level "+string(r.Level)+"."))
	tx.After(func() { a.versions.StartTurn(r) })
	return r, nil
}

// mustBeFree checks that a locked conversation can take the draft as its next turn.
func mustBeFree(ctx context.Context, tx *store.Tx, c chat.Conversation, d draft) error {
	if c.Hooked() {
		return fault.Conflict("external_conversation", "this conversation is an external agent's").
			WithHint("Write to the agent in its own program, or start a new chat.")
	}

	_, busy, err := run.OpenTurn(ctx, tx, c.ID)
	if err != nil {
		return err
	}
	if busy {
		return errBusy.WithHint("Wait for it, stop it, or add an instruction to it.")
	}

	asked, err := run.AskedAgain(ctx, tx, d.againOf)
	if err != nil {
		return err
	}
	if asked {
		return fault.Conflict("asked_again", "these calls have been asked for again already").
			WithHint("Look further down in their conversation.")
	}
	return nil
}

// Instruct adds a message to the turn under way, without deciding any card. The model reads it before its next reply.
func (a *Agent) Instruct(ctx context.Context, who org.Actor, conversationID, instruction string) error {
	instruction, err := cleanText(instruction)
	if err != nil {
		return err
	}
	if instruction == "" {
		return errEmpty
	}
	return a.db.Write(ctx, func(tx *store.Tx) error {
		if _, err := chat.Get(ctx, tx, who, conversationID); err != nil {
			return err
		}
		r, err := lockOpenTurn(ctx, tx, conversationID)
		if err != nil {
			return err
		}
		if r.Model == "" || strings.HasPrefix(instruction, "!") { // no model would read it, or it is a command
			return errBusy.WithHint("Decide its card, wait for it, or stop it.")
		}
		if _, err := chat.Append(ctx, tx, r, chat.Message{Kind: chat.Instruction, Text: instruction}); err != nil {
			return err
		}
		return run.Wake(ctx, tx, r.ID)
	})
}

func lockOpenTurn(ctx context.Context, tx *store.Tx, conversationID string) (run.Run, error) {
	errIdle := fault.Conflict(CodeIdle, "the turn has ended").WithHint("Send it as a new message.")
	r, open, err := run.OpenTurn(ctx, tx, conversationID)
	if err != nil {
		return run.Run{}, err
	}
	if !open {
		return run.Run{}, errIdle
	}
	r, err = run.Lock(ctx, tx, r.ID)
	if err != nil {
		return run.Run{}, err
	}
	if r.State.Ended() { // while this waited for the lock
		return run.Run{}, errIdle
	}
	return r, nil
}
