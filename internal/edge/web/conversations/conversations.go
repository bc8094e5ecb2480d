// Package conversations serves the start page, a conversation with its timeline and message box, and the page of a
// single call. It shows parts of other areas in them: cards, levels, grants, and what a turn changed.
//
// Start reading at [RegisterPages], and at [RegisterActions] for what the forms do.
package conversations

import (
	"cmp"
	"errors"
	"fmt"

	"remit/internal/account/provider"
	"remit/internal/account/roster"
	"remit/internal/automation/trigger"
	"remit/internal/decide/policy"
	"remit/internal/edge"
	"remit/internal/edge/view"
	"remit/internal/edge/web/ui"
	"remit/internal/edge/web/workspaces"
	"remit/internal/gate"
	"remit/internal/lib/fault"
	"remit/internal/lib/sandbox"
	"remit/internal/storage/store"
	"remit/internal/tools/job"
	"remit/internal/tools/record"
	"remit/internal/undo"
	"remit/internal/work/chat"
)

// shownMessages is how many messages a chat opens with, and how many "earlier" adds.
const shownMessages = 60

type pages struct {
	chats     *chat.Chats
	views     *view.Views
	gate      *gate.Gate
	providers *provider.Providers
	jobs      *job.Jobs
	versions  *undo.Keeper
	records   *record.Records
	roster    *roster.Roster
	triggers  *trigger.Triggers
	sandbox   sandbox.Report
}

// RegisterPages adds the start page, and those of conversations and calls. The report is shown in the menu of levels.
func RegisterPages(
	site *ui.Site,
	chats *chat.Chats,
	views *view.Views,
	g *gate.Gate,
	providers *provider.Providers,
	jobs *job.Jobs,
	versions *undo.Keeper,
	records *record.Records,
	savedAgents *roster.Roster,
	triggers *trigger.Triggers,
	report sandbox.Report,
) {
	p := pages{
		chats:     chats,
		views:     views,
		gate:      g,
		providers: providers,
		jobs:      jobs,
		versions:  versions,
		records:   records,
		roster:    savedAgents,
		triggers:  triggers,
		sandbox:   report,
	}
	site.Handle("GET /{$}", p.start)
	site.Handle("GET /chats", p.list)
	site.Handle("GET /chats/{id}", p.conversation)
	site.Handle("GET /calls/{id}", p.call)
	site.HandleLinked("GET /files/{id}", edge.ServeFile(chats))
}

// view reads what the start page and a conversation both show: all that surrounds the message box.
func (p pages) view(r ui.Request, workspaceID, conversationID string) (chatView, error) {
	shield, err := p.gate.Shield(r.Context(), r.Who, workspaceID, conversationID)
	if err != nil {
		return chatView{}, err
	}
	v := chatView{
		Shield:  shield,
		Sandbox: p.sandbox,
		Model:   shield.Conversation.Model,
		Saving:  p.versions.Progress(shield.Workspace.ID),
	}
	if refusal, ok := errors.AsType[*fault.Error](v.Access.MustWork(r.Who)); ok {
		v.Idle = refusal.Sentences()
	}

	if v.Grant.ID != "" && r.Who.Human {
		granted, err := p.views.Grant(r.Context(), r.Who, v.Grant.ID)
		if err != nil {
			return chatView{}, err
		}
		v.Granted = &granted
	}
	if v.Model == "" {
		v.Model, err = p.providers.Default(r.Context())
		if err != nil {
			return chatView{}, err
		}
	}
	return v, nil
}

func (p pages) start(r ui.Request) error {
	f, err := r.OpenFrame("New chat", "new")
	if err != nil {
		return err
	}
	if len(f.Workspaces) == 0 {
		return r.Render(f, workspaces.WelcomePage())
	}
	v, err := p.view(r, cmp.Or(r.FormValue("workspace"), f.Workspaces[0].ID), "")
	if err != nil {
		return err
	}
	v.Shield = v.InMode(policy.Mode(r.FormValue("mode")))
	if r.Who.Human {
		v.Agents, err = p.roster.List(r.Context(), r.Who)
		if err != nil {
			return err
		}
	}
	if v.Model == "" {
		v.Ollama = p.providers.RunningOllama(r.Context(), r.Who)
	}
	v.OllamaContext = p.providers.OllamaContext(r.Context(), v.Model)
	f.Refresh = string(ui.Link("/?workspace=%s&mode=%s", v.Workspace.ID, string(v.Mode)))
	return r.Render(f, startPage(v, f.Workspaces))
}

func (p pages) conversation(r ui.Request) error {
	f, err := r.OpenFrame("", r.ID())
	if err != nil {
		return err
	}
	v, err := p.view(r, "", r.ID())
	if err != nil {
		return err
	}
	if err := p.readTurns(r, &v); err != nil {
		return err
	}
	if err := p.readVersions(r, &v); err != nil {
		return err
	}
	v.Models, err = p.providers.Choices(r.Context())
	if err != nil {
		return err
	}
	v.Jobs, err = p.jobs.List(r.Context(), r.Who, r.ID())
	if err != nil {
		return err
	}

	// It may have no saved agent or trigger, or one that has gone. The page then lacks a link.
	if a, err := p.roster.Get(r.Context(), r.Who, v.Conversation.AgentID); err == nil {
		v.Agents = []roster.Listed{a}
	}
	if id := v.Conversation.TriggerID; id != "" {
		_, err := p.triggers.Get(r.Context(), r.Who, id)
		v.Scheduled = err == nil
	}

	f.Title = cmp.Or(v.Conversation.Title, "New chat")
	f.Refresh = fmt.Sprintf("/chats/%s?from=%d", v.Conversation.ID, v.unsettled())
	return r.Render(f, chatPage(f.Title, v))
}

// readTurns reads from the message that the request names, or else the latest ones.
func (p pages) readTurns(r ui.Request, v *chatView) error {
	from, err := r.Number("from")
	if err != nil {
		return err
	}
	if from > 0 {
		turns, err := p.views.Since(r.Context(), r.Who, r.ID(), int64(from))
		if err != nil {
			return err
		}
		v.Turns, v.From = turns, int64(from)
		return nil
	}

	latest, err := p.views.Timeline(r.Context(), r.Who, r.ID(), store.Page{Limit: shownMessages})
	if err != nil {
		return err
	}
	v.Turns, v.From = latest.Turns, 1
	if latest.Earlier != "" {
		v.From = latest.Turns[0].Entries[0].Seq
	}
	return nil
}

// readVersions reads what the turns have changed, and the undo that can be redone. An agent is shown neither.
func (p pages) readVersions(r ui.Request, v *chatView) error {
	v.Results = map[string]undo.Results{}
	if !r.Who.Human {
		return nil
	}
	for _, t := range v.Turns {
		if !t.State.Ended() {
			continue
		}
		results, err := p.versions.Results(r.Context(), r.Who, t.ID)
		if err != nil {
			return err
		}
		v.Results[t.ID] = results
	}

	touched, err := p.records.Touched(r.Context(), r.Who, r.ID())
	if err != nil {
		return err
	}
	v.Touched = len(touched)

	lastUndo, redoable, err := p.versions.Redoable(r.Context(), r.Who, "", r.ID())
	if err != nil {
		return err
	}
	if redoable {
		v.Redoable = &lastUndo
	}
	return nil
}

func (p pages) list(r ui.Request) error {
	f, err := r.OpenFrame("Conversations", "chats")
	if err != nil {
		return err
	}
	archived := r.Ticked("archived")
	page, err := p.chats.List(r.Context(), r.Who, chat.Filter{Archived: archived}, r.Page())
	if err != nil {
		return err
	}
	return r.Render(f, chatListPage(f, page, archived))
}

func (p pages) call(r ui.Request) error {
	c, err := p.views.Call(r.Context(), r.Who, r.ID())
	if err != nil {
		return err
	}
	return r.Show("Call", "", callPage(c))
}
