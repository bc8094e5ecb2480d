package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"remit/internal/account/org"
	"remit/internal/account/roster"
	"remit/internal/account/workspace"
	"remit/internal/decide/policy"
	"remit/internal/gate"
	"remit/internal/lib/fault"
	"remit/internal/lib/model"
	"remit/internal/storage/store"
	"remit/internal/work/call"
	"remit/internal/work/chat"
	"remit/internal/work/run"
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

// A draft is a turn that has been checked, and is about to start.
type draft struct {
	message chat.Message
	files   []chat.File
	calls   []call.Request // those that the user makes themselves

	model       string // empty for a turn without one
	keepModel   bool   // the model becomes the conversation's
	modelPicked bool   // Remit chose the model, and says so

	effort          *model.Effort // nil for the conversation's
	sealedVariables string        // empty for the conversation's
	mode            policy.Mode   // empty for the conversation's
	maxCalls        int           // 0 for the workspace's or the saved agent's limit
	onAsk           run.OnAsk

	againOf string  // the turn whose expired calls it asks for again, if it does
	launch  *Launch // nil unless a trigger starts it
}

var errEmpty = fault.Invalid("the message is empty")

// draft checks what can be checked of a message without the database.
func (m Message) draft(who org.Actor) (draft, error) {
	typed, err := cleanText(m.Text)
	if err != nil {
		return draft{}, err
	}
	if typed == "" && len(m.Uploads) == 0 {
		return draft{}, errEmpty
	}
	d := draft{
		message:  chat.Message{Kind: chat.Prompt, Text: typed},
		mode:     m.Mode,
		maxCalls: m.MaxCalls,
		onAsk:    cmp.Or(m.OnAsk, run.Wait),
	}
	if m.Effort != "" {
		effort, err := org.ParseEffort(m.Effort)
		if err != nil {
			return draft{}, err
		}
		d.effort = &effort
	}
	if err := d.checkLimits(who); err != nil {
		return draft{}, err
	}

	command, isCommand := strings.CutPrefix(typed, "!")
	if !isCommand {
		d.files, err = chat.Accept(m.Uploads)
		if err != nil {
			return draft{}, err
		}
		return d, nil
	}
	if len(m.Uploads) > 0 {
		return draft{}, fault.Invalid("a command cannot carry files")
	}
	request, err := shellRequest(strings.TrimSpace(command))
	if err != nil {
		return draft{}, err
	}
	d.message.Kind = chat.Command
	d.calls = []call.Request{request}
	return d, nil
}

// checkLimits refuses limits that make no sense, and an agent that would set its own.
func (d draft) checkLimits(who org.Actor) error {
	if d.onAsk != run.Wait && d.onAsk != run.Fail {
		return fault.Invalid("%q does not say what to do when a call asks: use wait or fail", d.onAsk)
	}
	if d.maxCalls < 0 || d.maxCalls > workspace.MostCalls {
		return fault.Invalid("the limit on calls must be from 1 to %d", workspace.MostCalls)
	}
	if d.maxCalls > 0 {
		if err := who.MustBeHuman("change the limit on calls"); err != nil {
			return err
		}
	}
	if d.mode != "" {
		return who.MustBeHuman("change the mode")
	}
	return nil
}

// cleanText trims what a person typed, and checks its size. Browsers send a line break as CRLF.
func cleanText(s string) (string, error) {
	if len(s) > chat.MaxText {
		return "", fault.TooLarge("a message holds at most %d KiB", chat.MaxText>>10).
			WithHint("Save the text in the workspace, and name the file.")
	}
	return strings.TrimSpace(strings.ReplaceAll(s, "\r\n", "\n")), nil
}

func shellRequest(command string) (call.Request, error) {
	if command == "" {
		return call.Request{}, fault.Invalid("there is no command after the !").WithHint("Try !ls")
	}
	args, err := json.Marshal(map[string]string{"command": command})
	if err != nil {
		return call.Request{}, fmt.Errorf("encoding the command: %w", err)
	}
	return call.Request{Tool: "shell", Args: args}, nil
}

// newRun checks the actor's rights in a locked conversation, and returns the draft's run. That is narrowed to the
// conversation's saved agent and to the trigger's terms, if there are any.
func (d draft) newRun(ctx context.Context, q store.Querier, who org.Actor, c chat.Conversation) (run.Run, error) {
	shield, err := gate.ReadShield(ctx, q, who, c.WorkspaceID, c.ID)
	if err != nil {
		return run.Run{}, err
	}
	if err := shield.Access.MustWork(who); err != nil {
		return run.Run{}, err
	}
	if err := shield.Grant.Ended(); err != nil {
		return run.Run{}, err
	}

	r := run.Run{
		Kind: Turn, ActorID: who.ID, WorkspaceID: c.WorkspaceID, ConversationID: c.ID, GrantID: c.GrantID,
		Level: shield.InForce, Mode: shield.Mode, OnAsk: d.onAsk, Model: d.model, AgainOf: d.againOf,
	}
	if l := d.launch; l != nil {
		r.Kind = Triggered
		r.Name = l.Name
		r.Level = policy.Lowest(r.Level, l.Level)
		r.Narrowing.Unattended = &l.Terms
	}

	settings := shield.Workspace.Settings
	if c.AgentID != "" {
		saved, err := roster.For(ctx, q, who, c.AgentID)
		if err != nil {
			return run.Run{}, err
		}
		narrowTo(&r, saved)
		settings = withLimitsOf(saved, settings)
	}
	settings.MaxCalls = cmp.Or(d.maxCalls, settings.MaxCalls)
	warn, most := settings.CallLimits(shield.RunsCommands(r))
	r.WarnCalls, r.MaxCalls = int64(warn), int64(most)
	return r, nil
}

// appendMessages stores what a new turn begins with, and returns its first message.
func (d draft) appendMessages(ctx context.Context, tx *store.Tx, r run.Run) (chat.Message, error) {
	first, err := chat.Append(ctx, tx, r, d.message, d.files...)
	if err != nil {
		return chat.Message{}, err
	}
	if err := call.Queue(ctx, tx, r, first.ID, d.calls); err != nil {
		return chat.Message{}, err
	}
	if d.modelPicked {
		notice := "The model is " + d.model + ", since none is chosen. `remit model use` or the page Settings sets another."
		if err := appendNotice(ctx, tx, r, notice); err != nil {
			return chat.Message{}, err
		}
	}
	return first, nil
}

// applyTo returns the conversation as it is once the draft's turn has started with that message.
func (d draft) applyTo(c chat.Conversation, first chat.Message) chat.Conversation {
	staysUnlisted := d.launch != nil && d.launch.Opening.Unlisted
	c.Archived = c.Archived && staysUnlisted
	c.Title = cmp.Or(c.Title, titleOf(first))
	c.SealedVariables = cmp.Or(d.sealedVariables, c.SealedVariables)
	if d.keepModel {
		c.Model = d.model
	}
	if d.effort != nil {
		c.Effort = *d.effort
	}
	return c
}

func titleOf(m chat.Message) string {
	if m.Text == "" {
		return chat.Title(m.Content.Files[0].Name)
	}
	return chat.Title(m.Text)
}
