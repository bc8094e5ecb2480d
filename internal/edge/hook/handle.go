package hook

import (
	"context"
	"strings"
	"time"

	"remit/internal/account/org"
	"remit/internal/agents/external"
	"remit/internal/edge/wire"
	"remit/internal/lib/fault"
	"remit/internal/tools/builtin/foreign"
	"remit/internal/work/call"
)

// A Request is one event, as the hook's process hands it to the server.
type Request struct {
	Client      string
	Event       []byte
	Project     string // Claude Code's CLAUDE_PROJECT_DIR
	KeepPrompts bool
	Wait        time.Duration // for the answer to a card
}

// A Handler answers events.
type Handler struct {
	Agents *external.Agents
	URL    string // of the server, as people reach it
}

// Handle calls the operation that an event stands for, and words its outcome for the client.
func (h Handler) Handle(ctx context.Context, who org.Actor, r Request) (wire.HookReply, error) {
	e, err := r.read()
	if err != nil {
		return wire.HookReply{}, err
	}
	if e.Probe {
		return done(e.Client.deny(reached)), nil
	}
	switch e.step {
	case before:
		return h.decide(ctx, who, e, r)
	case permission:
		return h.spareQuestion(ctx, who, e, r)
	}
	if err := h.record(ctx, who, e, e.session(r.Project)); err != nil {
		return wire.HookReply{}, err
	}
	return done(e.Client.goOn()), nil
}

func (r Request) read() (Event, error) {
	c, err := Named(r.Client)
	if err != nil {
		return Event{}, fault.Invalid("%v", err)
	}
	e, err := c.Read(r.Event)
	if err != nil {
		return Event{}, fault.Invalid("%v", err)
	}
	if e.Client != c { // only the hook's process can tell whether it comes twice
		return Event{}, fault.Invalid("the event comes from %s, and not from %s", e.Client.Title, c.Title)
	}
	return e, nil
}

func done(a answer) wire.HookReply { return wire.HookReply{State: wire.HookDone, Print: a.printed()} }

// record takes an event that asks for no decision.
func (h Handler) record(ctx context.Context, who org.Actor, e Event, s external.Session) error {
	switch e.step {
	case prompt:
		return h.Agents.Prompt(ctx, who, s, e.Prompt)
	case after, failure:
		use := e.call(s)
		if e.Parent != "" {
			use.Ref = "" // Remit may know the call under its parent's id
		}
		return h.Agents.After(ctx, who, s, use, e.result())
	case end:
		return h.Agents.End(ctx, who, s, e.ending())
	}
	return fault.Invalid("%q is not an event that Remit follows in %s", e.Event, e.Client.Title)
}

// spareQuestion answers the client's own question for its user, but only about a call that Remit has let through.
func (h Handler) spareQuestion(ctx context.Context, who org.Actor, e Event, r Request) (wire.HookReply, error) {
	s := e.session(r.Project)
	admitted, err := h.Agents.Admitted(ctx, who, s, e.call(s))
	if err != nil {
		return wire.HookReply{}, err
	}
	if admitted && !r.KeepPrompts {
		return done(permit()), nil
	}
	return done(e.Client.goOn()), nil
}

// decide takes a call through the gate. The reply allows it, denies it, or says that its card still waits.
func (h Handler) decide(ctx context.Context, who org.Actor, e Event, r Request) (wire.HookReply, error) {
	s := e.session(r.Project)
	use := e.call(s)
	if e.Parent != "" && use.Tool == "apply_patch" { // it may have been allowed as a command line a moment ago
		admitted, err := h.Agents.Admitted(ctx, who, s, use)
		if err != nil {
			return wire.HookReply{}, err
		}
		if admitted {
			return done(e.Client.allow(false)), nil
		}
	}

	status, err := h.Agents.Before(ctx, who, s, use, r.Wait)
	if err != nil {
		return wire.HookReply{}, err
	}
	if status.State.Ended() {
		return done(e.Client.deny("Remit: " + status.Result.Text)), nil
	}
	if status.State != call.Dispatched {
		return wire.HookReply{State: wire.HookWaiting, Link: h.URL + "/approvals/" + status.CardID}, nil
	}
	skipPrompt := !r.KeepPrompts && !e.needsOwnPrompt(use.Tool)
	return done(e.Client.allow(skipPrompt)), nil
}

// needsOwnPrompt reports whether the client must still ask its user. A question to the user and the approval of a
// plan are prompts too, and in plan mode the limits are the client's to keep.
func (e Event) needsOwnPrompt(tool string) bool {
	isBookkeeping := foreign.Builtin(e.Client.Name+":"+tool) == foreign.Bookkeeping && !strings.HasPrefix(tool, "mcp__")
	return isBookkeeping || e.Mode == "plan"
}
