package agent

import (
	"cmp"
	"context"
	"slices"

	"remit/internal/account/org"
	"remit/internal/account/provider"
	"remit/internal/account/roster"
	"remit/internal/account/workspace"
	"remit/internal/decide/policy"
	"remit/internal/gate"
	"remit/internal/storage/store"
	"remit/internal/work/call"
	"remit/internal/work/chat"
	"remit/internal/work/run"
)

// Triggered is the kind of a turn that a trigger starts.
const Triggered run.Kind = "triggered"

// A Launch is a turn that nobody attends.
type Launch struct {
	// ConversationID names where it goes. If it is empty, one is opened, as Opening says.
	ConversationID string
	Opening        chat.Opening
	Message        Message
	Name           string // for its cards and its spending, unless it is a saved agent's
	Level          policy.Level
	Terms          run.Unattended
}

// Launch starts such a turn in the caller's transaction. If it returns a fault, it has at most opened an empty conversation.
func (a *Agent) Launch(ctx context.Context, tx *store.Tx, who org.Actor, l Launch) (run.Run, error) {
	d, err := l.Message.draft(who)
	if err != nil {
		return run.Run{}, err
	}
	d.launch = &l
	if d.message.Kind == chat.Prompt && l.Terms.Workflow == "" { // each of a workflow's steps brings its own
		d.model = l.Message.Model
		if d.model == "" {
			return run.Run{}, provider.ErrNoModel
		}
	}
	if l.ConversationID == "" {
		c, err := chat.Open(ctx, tx, who, l.Opening)
		l.ConversationID = c.ID
		if err != nil {
			return run.Run{}, err
		}
	}
	return a.startIn(ctx, tx, who, l.ConversationID, d)
}

// outfit narrows a turn to its conversation's saved agent and to its trigger's terms, and gives it its limits on calls.
func (d draft) outfit(ctx context.Context, q store.Querier, who org.Actor, c chat.Conversation, shield gate.Shield, r *run.Run) error {
	s := shield.Workspace.Settings
	if l := d.launch; l != nil {
		r.Kind, r.Name, r.Level, r.Narrowing.Unattended = Triggered, l.Name, policy.Lowest(r.Level, l.Level), &l.Terms
	}
	if c.AgentID != "" {
		saved, err := roster.For(ctx, q, who, c.AgentID)
		if err != nil {
			return err
		}
		s = equip(r, saved, s)
	}
	s.MaxCalls = cmp.Or(d.maxCalls, s.MaxCalls)
	warn, most := s.CallLimits(shield.RunsCommands(*r))
	r.WarnCalls, r.MaxCalls = int64(warn), int64(most)
	return nil
}

// equip makes a run that of a saved agent, and returns the settings with the agent's limits on calls.
func equip(r *run.Run, saved roster.Agent, s workspace.Settings) workspace.Settings {
	r.Name, r.Narrowing.Agent, r.Narrowing.Tools = saved.Name, saved.ID, saved.AllTools()
	s.WarnCalls, s.MaxCalls = cmp.Or(int(saved.WarnCalls), s.WarnCalls), cmp.Or(int(saved.MaxCalls), s.MaxCalls)
	if u := r.Narrowing.Unattended; u != nil && len(saved.Areas) > 0 && !slices.Contains(u.Scope.Tools, roster.SearchTool) {
		u.Scope.Tools = append(slices.Clip(u.Scope.Tools), roster.SearchTool)
	}
	return s
}

// An Assignment is one step of a workflow, for a saved agent.
type Assignment struct {
	Step   int64
	Saved  roster.Agent
	Model  string
	Prompt string
	Shield gate.Shield // of its workspace
}

// Assign has a workflow's locked run take on an agent. Step then works on that alone, with a limit on calls of its own.
func Assign(ctx context.Context, tx *store.Tx, r run.Run, to Assignment) (run.Run, error) {
	before, err := call.Count(ctx, tx, r.TurnID)
	if err != nil {
		return r, err
	}
	m, err := chat.Append(ctx, tx, r, chat.Message{Kind: chat.Task, Text: to.Prompt})
	if err != nil {
		return r, err
	}
	settings := equip(&r, to.Saved, to.Shield.Workspace.Settings)
	warn, most := settings.CallLimits(to.Shield.RunsCommands(r))
	r.WarnCalls, r.MaxCalls = before+int64(warn), before+int64(most)
	r.Model = to.Model
	r.Narrowing.Part = run.Part{Step: to.Step, From: m.Seq}
	return r, r.Assume(ctx, tx)
}
