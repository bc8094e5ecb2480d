package conversations

import (
	"fmt"
	"slices"

	"github.com/a-h/templ"

	"remit/internal/account/org"
	"remit/internal/account/provider"
	"remit/internal/account/roster"
	"remit/internal/edge/view"
	"remit/internal/edge/web/approvals"
	"remit/internal/edge/web/ui"
	"remit/internal/gate"
	"remit/internal/lib/model"
	"remit/internal/lib/sandbox"
	"remit/internal/tools/job"
	"remit/internal/undo"
)

// A chatView is a conversation, or a workspace in which one is about to start.
type chatView struct {
	gate.Shield
	Granted *view.Grant // nil if it has no grant
	// Idle says why the person cannot write here, if they cannot.
	Idle    string
	Sandbox sandbox.Report
	Model   string // empty if none is set up
	Models  []provider.Choice
	// Ollama holds the models of a running Ollama that could be connected.
	Ollama []model.Listed
	// OllamaContext is the context of Model in tokens, if Ollama serves it.
	OllamaContext int
	From          int64 // the first message shown
	Turns         []view.Turn
	Jobs          []job.Job
	// Agents are those that a new conversation can be with, or the one that this conversation is with.
	Agents []roster.Listed
	// Scheduled is set if the task, trigger or workflow that started it can still be opened.
	Scheduled bool

	Results  map[string]undo.Results // of the turns that have ended
	Redoable *undo.Undo
	Touched  int   // how many records its agent has changed
	Saving   int64 // the files that a snapshot under way has seen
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
func (v chatView) waiting() []view.Card {
	var cards []view.Card
	t, _ := v.busy()
	for _, e := range t.Entries {
		cards = append(cards, approvals.WaitingIn(e)...)
	}
	return cards
}

func (v chatView) runningJobs() []job.Job {
	return slices.DeleteFunc(slices.Clone(v.Jobs), func(j job.Job) bool { return !j.Running })
}

// earlierLink leads to more messages, and stays at the one that is first now.
func (v chatView) earlierLink() string {
	firstID := ""
	if len(v.Turns) > 0 {
		firstID = v.Turns[0].Entries[0].ID
	}
	return fmt.Sprintf("/chats/%s?from=%d#%s", v.Conversation.ID, max(v.From-shownMessages, 1), firstID)
}

// newGrantLink leads to the form that issues a grant for this conversation.
func (v chatView) newGrantLink() templ.SafeURL {
	return ui.Link("/access/new?workspace=%s&conversation=%s&mode=%s", v.Workspace.ID, v.Conversation.ID, string(v.Mode))
}

func (v chatView) placeholder() string {
	if v.Model == "" {
		return "Type ! and a command"
	}
	return "Give a task, or ! and a command"
}

// levelWords names the level in force, and what narrows it.
func (v chatView) levelWords() string {
	words := v.InForce.Label()
	switch {
	case v.Grant.Ended() != nil:
		return words + " · grant ended"
	case v.ConfirmsAll() != "":
		return words + " · confirms every call"
	case v.Grant.ID != "":
		return words + " · under a grant"
	default:
		return words
	}
}
