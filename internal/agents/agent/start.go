package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/decide/policy"
	"remit/internal/gate"
	"remit/internal/lib/fault"
	"remit/internal/lib/model"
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

// A Message starts a turn. If its text starts with "!", the rest is a command,
// which goes through the gate without a model.
type Message struct {
	Text    string
	Uploads []chat.Upload
	// Model, if set, becomes the conversation's.
	Model string
	// PickFrom, if set, is the provider whose model Remit picks where none is chosen.
	PickFrom string
	// Effort, if set, becomes the conversation's. With "default" it follows the settings again.
	Effort string
	// Variables join the conversation's, which its commands get over those of the workspace.
	Variables []workspace.Variable
	// Mode, if set, becomes the conversation's.
	Mode policy.Mode
	// MaxCalls, if not 0, replaces the workspace's limit for this turn.
	MaxCalls int
	OnAsk    run.OnAsk // Wait if empty
}

// A draft is a turn that is about to start.
type draft struct {
	message   chat.Message
	files     []chat.File
	calls     []call.Request
	model     string        // empty for a turn without one
	keep      bool          // the model becomes the conversation's
	picked    bool          // Remit chose the model, and says so
	effort    *model.Effort // nil for the conversation's
	variables string        // sealed; empty for the conversation's
	mode      policy.Mode   // empty for the conversation's
	maxCalls  int
	onAsk     run.OnAsk
	againOf   string
	launch    *Launch // nil unless a trigger starts it
}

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
		d.variables, err = a.workspaces.SealVariables(who, w, c.SealedVariables, m.Variables)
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

// chooseModel gives the draft the message's model, or else the conversation's, or else the default, if it can be asked and paid.
// One that Remit picks stays with the conversation, since the next pick may be a newer model.
func (a *Agent) chooseModel(ctx context.Context, d *draft, c chat.Conversation, m Message) (err error) {
	d.model = cmp.Or(m.Model, c.Model)
	if d.model == "" {
		d.model, d.picked, err = a.providers.Choose(ctx, m.PickFrom)
		if err != nil {
			return err
		}
	}
	d.keep = m.Model != "" || d.picked
	if _, err := a.providers.Resolve(ctx, d.model); err != nil {
		return err
	}
	return a.affordable(ctx, c.GrantID, d.model)
}

func (m Message) draft(who org.Actor) (d draft, err error) {
	d = draft{message: chat.Message{Kind: chat.Prompt}, mode: m.Mode, maxCalls: m.MaxCalls, onAsk: cmp.Or(m.OnAsk, run.Wait)}
	d.message.Text, err = typed(m.Text, len(m.Uploads) > 0)
	if err != nil {
		return d, err
	}
	if m.Effort != "" {
		effort, err := org.ParseEffort(m.Effort)
		if err != nil {
			return d, err
		}
		d.effort = &effort
	}
	command, isCommand := strings.CutPrefix(d.message.Text, "!")
	switch {
	case d.onAsk != run.Wait && d.onAsk != run.Fail:
		return d, fault.Invalid("%q does not say what to do when a call asks: use wait or fail", m.OnAsk)
	case m.MaxCalls < 0 || m.MaxCalls > workspace.MostCalls:
		return d, fault.Invalid("the limit on calls must be from 1 to %d", workspace.MostCalls)
	case m.MaxCalls > 0 && !who.Human:
		return d, who.MustBeHuman("change the limit on calls")
	case m.Mode != "" && !who.Human:
		return d, who.MustBeHuman("change the mode")
	case !isCommand:
		d.files, err = chat.Accept(m.Uploads)
		return d, err
	case len(m.Uploads) > 0:
		return d, fault.Invalid("a command cannot carry files")
	case strings.TrimSpace(command) == "":
		return d, fault.Invalid("there is no command after the !").WithHint("Try !ls")
	}
	args, err := json.Marshal(struct {
		Command string `json:"command"`
	}{strings.TrimSpace(command)})
	d.message.Kind = chat.Command
	d.calls = []call.Request{{Tool: "shell", Args: args}}
	return d, err
}

// typed checks what a person typed. Browsers send a line break as CRLF.
func typed(s string, mayBeEmpty bool) (string, error) {
	if len(s) > chat.MaxText {
		return "", fault.TooLarge("a message holds at most %d KiB", chat.MaxText>>10).WithHint("Save the text in the workspace, and name the file.")
	}
	s = strings.TrimSpace(strings.ReplaceAll(s, "\r\n", "\n"))
	if s == "" && !mayBeEmpty {
		return "", fault.Invalid("the message is empty")
	}
	return s, nil
}

func (a *Agent) start(ctx context.Context, who org.Actor, conversationID string, d draft) (r run.Run, err error) {
	err = a.db.Write(ctx, func(tx *store.Tx) error {
		r, err = a.startIn(ctx, tx, who, conversationID, d)
		return err
	})
	return r, err
}

func (a *Agent) startIn(ctx context.Context, tx *store.Tx, who org.Actor, conversationID string, d draft) (r run.Run, _ error) {
	c, err := prepare(ctx, tx, who, conversationID, d)
	if err != nil {
		return r, err
	}
	shield, err := gate.ReadShield(ctx, tx, who, c.WorkspaceID, c.ID)
	if err = cmp.Or(err, shield.Access.MustWork(who), shield.Grant.Ended()); err != nil {
		return r, err
	}
	r = run.Run{
		Kind: Turn, ActorID: who.ID, WorkspaceID: c.WorkspaceID, ConversationID: c.ID, GrantID: c.GrantID,
		Level: shield.InForce, Mode: shield.Mode, OnAsk: d.onAsk, Model: d.model, AgainOf: d.againOf,
	}
	if err := d.outfit(ctx, tx, who, c, shield, &r); err != nil {
		return r, err
	}
	r, err = run.Start(ctx, tx, r)
	if err != nil {
		return r, err
	}
	m, err := chat.Append(ctx, tx, r, d.message, d.files...)
	if err != nil {
		return r, err
	}
	if err := call.Queue(ctx, tx, r, m.ID, d.calls); err != nil {
		return r, err
	}
	if d.picked {
		notice := "The model is " + d.model + ", since none is chosen. `remit model use` or the page Settings sets another."
		if _, err := chat.Append(ctx, tx, r, chat.Message{Kind: chat.Notice, Text: notice}); err != nil {
			return r, err
		}
	}
	tx.After(func() { a.versions.StartTurn(r) })
	audit.Record(ctx, tx, who.Act("turn.started", c.WorkspaceID, r.ID, "Started a turn at the level "+string(r.Level)+"."))
	return r, chat.Save(ctx, tx, d.leaves(c, m))
}

// leaves returns the conversation as it is once the draft has become that message.
func (d draft) leaves(c chat.Conversation, m chat.Message) chat.Conversation {
	c.Title = cmp.Or(c.Title, titleOf(m))
	c.Archived = c.Archived && d.launch != nil && d.launch.Opening.Unlisted
	c.SealedVariables = cmp.Or(d.variables, c.SealedVariables)
	if d.keep {
		c.Model = d.model
	}
	if d.effort != nil {
		c.Effort = *d.effort
	}
	return c
}

// prepare locks a conversation that is free for the draft, and gives it the draft's mode.
func prepare(ctx context.Context, tx *store.Tx, who org.Actor, conversationID string, d draft) (c chat.Conversation, err error) {
	c, err = chat.Lock(ctx, tx, who, conversationID)
	if err != nil {
		return c, err
	}
	if c.Hooked() {
		return c, fault.Conflict("external_conversation", "this conversation is an external agent's").WithHint("Write to the agent in its own program, or start a new chat.")
	}
	if _, busy, err := run.OpenTurn(ctx, tx, c.ID); err != nil || busy {
		return c, cmp.Or(err, error(fault.Conflict(CodeBusy, "this conversation is in the middle of a turn").
			WithHint("Wait for it, stop it, or add an instruction to it.")))
	}
	if asked, err := run.AskedAgain(ctx, tx, d.againOf); err != nil || asked {
		return c, cmp.Or(err, error(fault.Conflict("asked_again", "these calls have been asked for again already").WithHint("Look further down in their conversation.")))
	}
	if d.mode == "" {
		return c, nil
	}
	c.Mode, err = chat.ChooseMode(ctx, tx, who, d.mode)
	if err != nil {
		return c, err
	}
	return c, chat.Save(ctx, tx, c)
}

func titleOf(m chat.Message) string {
	if m.Text == "" {
		return chat.Title(m.Content.Files[0].Name)
	}
	return chat.Title(m.Text)
}

// Instruct adds to the turn under way, without deciding any card. The model
// reads it before its next step.
func (a *Agent) Instruct(ctx context.Context, who org.Actor, conversationID, instruction string) error {
	instruction, err := typed(instruction, false)
	if err != nil {
		return err
	}
	return a.db.Write(ctx, func(tx *store.Tx) error {
		if _, err := chat.Get(ctx, tx, who, conversationID); err != nil {
			return err
		}
		r, open, err := run.OpenTurn(ctx, tx, conversationID)
		if open {
			r, err = run.Lock(ctx, tx, r.ID)
		}
		switch {
		case err != nil:
			return err
		case !open || r.State.Ended():
			return fault.Conflict(CodeIdle, "the turn has ended").WithHint("Send it as a new message.")
		case r.Model == "" || strings.HasPrefix(instruction, "!"):
			return fault.Conflict(CodeBusy, "this conversation is in the middle of a turn").WithHint("Decide its card, wait for it, or stop it.")
		}
		if _, err := chat.Append(ctx, tx, r, chat.Message{Kind: chat.Instruction, Text: instruction}); err != nil {
			return err
		}
		return run.Wake(ctx, tx, r.ID)
	})
}

// AskAgain starts a turn with the calls that an expired card kept from running.
// They are new calls, judged afresh; the expired card stays expired. It works once for a turn.
func (a *Agent) AskAgain(ctx context.Context, who org.Actor, turnID string) (run.Run, error) {
	old, err := run.Get(ctx, a.db.Read, turnID)
	if err != nil {
		return old, err
	}
	if old.ParentID != "" || !chat.Owns(ctx, a.db.Read, who, old) {
		return run.Run{}, fault.NotFound("turn", turnID)
	}
	calls, err := call.OfTurn(ctx, a.db.Read, turnID)
	if err != nil {
		return old, err
	}
	d := draft{message: chat.Message{Kind: chat.Again, Text: "Ask again"}, model: old.Model, onAsk: run.Wait, againOf: turnID}
	for _, c := range calls {
		if c.Refusal == call.Expired || c.Refusal == call.TurnEnded && len(d.calls) > 0 && c.Tool != policy.DelegateTool {
			d.calls = append(d.calls, call.Request{Tool: c.Tool, Args: c.Args})
		}
	}
	if len(d.calls) == 0 {
		return run.Run{}, fault.Conflict("nothing_expired", "no card of this turn has expired")
	}
	return a.start(ctx, who, old.ConversationID, d)
}
