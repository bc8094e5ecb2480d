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

// Launch starts such a turn in the caller's transaction.
// If it returns a fault, it has at most opened an empty conversation, so the caller may still commit.
func (a *Agent) Launch(ctx context.Context, tx *store.Tx, who org.Actor, l Launch) (run.Run, error) {
	d, err := l.Message.draft(who)
	if err != nil {
		return run.Run{}, err
	}
	d.launch = &l
	if d.message.Kind == chat.Prompt && l.Terms.Workflow == "" { // each of a workflow's steps brings its own model
		if l.Message.Model == "" {
			return run.Run{}, provider.ErrNoModel
		}
		d.model = l.Message.Model
	}

	if l.ConversationID == "" {
		c, err := chat.Open(ctx, tx, who, l.Opening)
		if err != nil {
			return run.Run{}, err
		}
		l.ConversationID = c.ID
	}
	return a.startIn(ctx, tx, who, l.ConversationID, d)
}

// narrowTo makes a run that of a saved agent. An agent with knowledge areas may search them under any trigger's terms.
func narrowTo(r *run.Run, saved roster.Agent) {
	r.Name = saved.Name
	r.Narrowing.Agent = saved.ID
	r.Narrowing.Tools = saved.AllTools()

	terms := r.Narrowing.Unattended
	if terms != nil && len(saved.Areas) > 0 && !slices.Contains(terms.Scope.Tools, roster.SearchTool) {
		terms.Scope.Tools = append(slices.Clip(terms.Scope.Tools), roster.SearchTool)
	}
}

// withLimitsOf returns a workspace's settings with a saved agent's limits on calls, where it has its own.
func withLimitsOf(saved roster.Agent, s workspace.Settings) workspace.Settings {
	s.WarnCalls = cmp.Or(int(saved.WarnCalls), s.WarnCalls)
	s.MaxCalls = cmp.Or(int(saved.MaxCalls), s.MaxCalls)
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

// Assign gives a workflow's locked run to the agent of its next step, and returns the run as it then is.
// Agent.Step then works on that step alone, with a limit on calls of its own.
func Assign(ctx context.Context, tx *store.Tx, r run.Run, to Assignment) (run.Run, error) {
	callsBefore, err := call.Count(ctx, tx, r.TurnID)
	if err != nil {
		return r, err
	}
	task, err := chat.Append(ctx, tx, r, chat.Message{Kind: chat.Task, Text: to.Prompt})
	if err != nil {
		return r, err
	}

	narrowTo(&r, to.Saved)
	r.Model = to.Model
	r.Narrowing.Part = run.Part{Step: to.Step, From: task.Seq}
	warn, most := withLimitsOf(to.Saved, to.Shield.Workspace.Settings).CallLimits(to.Shield.RunsCommands(r))
	r.WarnCalls = callsBefore + int64(warn)
	r.MaxCalls = callsBefore + int64(most)
	return r, r.SaveAgent(ctx, tx)
}
