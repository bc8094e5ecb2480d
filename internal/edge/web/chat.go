package web

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"remit/internal/account/org"
	"remit/internal/account/provider"
	"remit/internal/account/roster"
	"remit/internal/automation/trigger"
	"remit/internal/decide/policy"
	"remit/internal/edge/view"
	"remit/internal/gate"
	"remit/internal/lib/fault"
	"remit/internal/lib/model"
	"remit/internal/lib/sandbox"
	"remit/internal/storage/store"
	"remit/internal/tools/job"
	"remit/internal/tools/record"
	"remit/internal/undo"
	"remit/internal/work/chat"
)

// shownMessages is how many messages a chat opens with, and how many "earlier" adds.
const shownMessages = 60

type chatPages struct {
	frames
	gate      *gate.Gate
	providers *provider.Providers
	jobs      *job.Jobs
	versions  *undo.Keeper
	records   *record.Records
	roster    *roster.Roster
	triggers  *trigger.Triggers
}

func (p chatPages) register(route router) {
	route("GET /{$}", p.start)
	route("GET /chats", p.list)
	route("GET /chats/{id}", p.conversation)
	route("GET /calls/{id}", p.call)
}

// A chatView is a conversation, or a workspace in which one is about to start.
type chatView struct {
	gate.Shield
	Granted *view.Grant // nil if it has no grant
	// Idle says why the person cannot write here, if they cannot.
	Idle    string
	Sandbox sandbox.Report
	Model   string // empty if none is set up
	Models  modelChoices
	// Ollama holds the models of one that could be connected, and OllamaContext is that of the model, if it is one's.
	Ollama        []model.Listed
	OllamaContext int
	From          int64 // the first message shown
	Turns         []view.Turn
	Jobs          []job.Job
	Agents        []roster.Listed // that a new conversation can be with, or the one that this is with
	// Scheduled is set if the task, trigger or workflow that started it can still be opened.
	Scheduled bool

	Results  map[string]undo.Results // of the turns that have ended
	Redoable *undo.Undo
	Touched  int   // how many records its agent has changed
	Saving   int64 // the files that a snapshot under way has seen
}

func (p chatPages) view(r request, workspaceID, conversationID string) (v chatView, err error) {
	v.Shield, err = p.gate.Shield(r.ctx, r.who, workspaceID, conversationID)
	if err != nil {
		return v, err
	}
	if f, ok := errors.AsType[*fault.Error](v.Access.MustWork(r.who)); ok {
		v.Idle = f.Sentences()
	}
	if v.Grant.ID != "" && r.who.Human {
		granted, err := p.views.Grant(r.ctx, r.who, v.Grant.ID)
		v.Granted = &granted
		if err != nil {
			return v, err
		}
	}
	v.Saving, v.Sandbox, v.Model = p.versions.Progress(v.Workspace.ID), p.sandbox, v.Conversation.Model
	if v.Model == "" {
		v.Model, err = p.providers.Default(r.ctx)
	}
	return v, err
}

func (p chatPages) start(r request) error {
	f, err := p.open(r, "New chat", "new")
	if err != nil {
		return err
	}
	if len(f.Workspaces) == 0 {
		return f.render(r, firstWorkspacePage())
	}
	v, err := p.view(r, cmp.Or(r.FormValue("workspace"), f.Workspaces[0].ID), "")
	if err != nil {
		return err
	}
	v.Shield = v.InMode(policy.Mode(r.FormValue("mode")))
	if r.who.Human {
		v.Agents, err = p.roster.List(r.ctx, r.who)
		if err != nil {
			return err
		}
	}
	if v.Model == "" {
		v.Ollama = p.providers.RunningOllama(r.ctx, r.who)
	}
	v.OllamaContext = p.providers.OllamaContext(r.ctx, v.Model)
	f.Refresh = string(link("/?workspace=%s&mode=%s", v.Workspace.ID, string(v.Mode)))
	return f.render(r, startPage(v, f.Workspaces))
}

func (p chatPages) conversation(r request) error {
	f, err := p.open(r, "", r.id())
	if err != nil {
		return err
	}
	v, err := p.view(r, "", r.id())
	if err != nil {
		return err
	}
	if err := p.readTurns(r, &v); err != nil {
		return err
	}
	if err := p.readVersions(r, &v); err != nil {
		return err
	}
	v.Models, err = p.providers.Choices(r.ctx)
	if err != nil {
		return err
	}
	v.Jobs, err = p.jobs.List(r.ctx, r.who, r.id())
	if err != nil {
		return err
	}
	if a, err := p.roster.Get(r.ctx, r.who, v.Conversation.AgentID); err == nil { // it may have none, or one that has gone
		v.Agents = []roster.Listed{a}
	}
	if id := v.Conversation.TriggerID; id != "" {
		_, err := p.triggers.Get(r.ctx, r.who, id)
		v.Scheduled = err == nil
	}
	f.Title, f.Refresh = cmp.Or(v.Conversation.Title, "New chat"), fmt.Sprintf("/chats/%s?from=%d", v.Conversation.ID, v.unsettled())
	return f.render(r, chatPage(f.Title, v))
}

// readTurns reads from the message that the request names, or else the latest ones.
func (p chatPages) readTurns(r request, v *chatView) error {
	from, err := r.number("from")
	v.From = int64(from)
	if err != nil || from > 0 {
		if err == nil {
			v.Turns, err = p.views.Since(r.ctx, r.who, r.id(), v.From)
		}
		return err
	}
	latest, err := p.views.Timeline(r.ctx, r.who, r.id(), store.Page{Limit: shownMessages})
	v.Turns, v.From = latest.Turns, 1
	if latest.Earlier != "" {
		v.From = latest.Turns[0].Entries[0].Seq
	}
	return err
}

func (p chatPages) readVersions(r request, v *chatView) (err error) {
	v.Results = map[string]undo.Results{}
	if !r.who.Human {
		return nil
	}
	for _, t := range v.Turns {
		if t.State.Ended() {
			v.Results[t.ID], err = p.versions.Results(r.ctx, r.who, t.ID)
			if err != nil {
				return err
			}
		}
	}
	touched, err := p.records.Touched(r.ctx, r.who, r.id())
	v.Touched = len(touched)
	if err != nil {
		return err
	}
	u, ok, err := p.versions.Redoable(r.ctx, r.who, "", r.id())
	if ok {
		v.Redoable = &u
	}
	return err
}

// unsettled returns the first message that may still change, or else the last. The script reads on from there.
func (v chatView) unsettled() int64 {
	seq := v.From
	for _, t := range v.Turns {
		for _, e := range t.Entries {
			seq = e.Seq
			if !e.Settled() {
				return seq
			}
		}
	}
	return seq
}

func (v chatView) writable() bool { return v.Idle == "" && !v.Conversation.Hooked() }

// explanation says what the level means for the person.
func (v chatView) explanation(who org.Actor) string {
	if who.IsAdmin() {
		return v.InForce.Explain()
	}
	return v.InForce.Explain() + " With your role, the agent stays inside the workspace at every level."
}

// ownLevel reports whether the conversation is stricter than its workspace by its own choice.
func (v chatView) ownLevel() bool {
	return v.Conversation.Level == v.InForce && v.Workspace.Level.Looser(v.InForce)
}

// busy returns the turn under way, if there is one.
func (v chatView) busy() (view.Turn, bool) {
	if len(v.Turns) == 0 {
		return view.Turn{}, false
	}
	last := v.Turns[len(v.Turns)-1]
	return last, !last.State.Ended()
}

// waiting returns the cards that wait in the conversation.
func (v chatView) waiting() (cards []view.Card) {
	t, _ := v.busy()
	for _, e := range t.Entries {
		cards = append(cards, waitingIn(e)...)
	}
	return cards
}

func (v chatView) runningJobs() []job.Job {
	return slices.DeleteFunc(slices.Clone(v.Jobs), func(j job.Job) bool { return !j.Running })
}

func (p chatPages) list(r request) error {
	f, err := p.open(r, "Conversations", "chats")
	if err != nil {
		return err
	}
	archived := r.ticked("archived")
	page, err := p.chats.List(r.ctx, r.who, chat.Filter{Archived: archived}, store.Page{Cursor: r.FormValue("cursor")})
	if err != nil {
		return err
	}
	return f.render(r, chatListPage(f, page, archived))
}

func (p chatPages) call(r request) error {
	c, err := p.views.Call(r.ctx, r.who, r.id())
	if err != nil {
		return err
	}
	return p.show(r, "Call", "", callPage(c))
}
