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
	s, a := e.session(r.Project), e.Client.goOn()
	switch use := e.call(s); {
	case e.Probe:
		a = e.Client.deny(reached)
	case e.step == prompt:
		err = h.Agents.Prompt(ctx, who, s, e.Prompt)
	case e.step == before:
		return h.decide(ctx, who, e, r)
	case e.step == permission:
		var admitted bool
		admitted, err = h.Agents.Admitted(ctx, who, s, use)
		if admitted && !r.KeepPrompts {
			a = permit()
		}
	case e.step == after || e.step == failure:
		if e.Parent != "" {
			use.Ref = "" // Remit may know the call under its parent's id
		}
		err = h.Agents.After(ctx, who, s, use, e.result())
	case e.step == end:
		err = h.Agents.End(ctx, who, s, e.ending())
	default:
		err = fault.Invalid("%q is not an event that Remit follows in %s", e.Event, e.Client.Title)
	}
	return done(a), err
}

func (r Request) read() (e Event, err error) {
	c, err := Named(r.Client)
	if err == nil {
		e, err = c.Read(r.Event)
	}
	switch {
	case err != nil:
		return e, fault.Invalid("%v", err)
	case e.Client != c: // only the hook's process can tell whether it comes twice
		return e, fault.Invalid("the event comes from %s, and not from %s", e.Client.Title, c.Title)
	}
	return e, nil
}

func done(a answer) wire.HookReply { return wire.HookReply{State: wire.HookDone, Print: a.printed()} }

func (h Handler) decide(ctx context.Context, who org.Actor, e Event, r Request) (wire.HookReply, error) {
	s := e.session(r.Project)
	use := e.call(s)
	if e.Parent != "" && use.Tool == "apply_patch" { // it may have been allowed as a command line a moment ago
		if admitted, err := h.Agents.Admitted(ctx, who, s, use); admitted || err != nil {
			return done(e.Client.allow(false)), err
		}
	}
	status, err := h.Agents.Before(ctx, who, s, use, r.Wait)
	switch {
	case err != nil:
		return wire.HookReply{}, err
	case status.State.Ended():
		return done(e.Client.deny("Remit: " + status.Result.Text)), nil
	case status.State != call.Dispatched:
		return wire.HookReply{State: wire.HookWaiting, Link: h.URL + "/approvals/" + status.CardID}, nil
	}
	// A question to the user and the approval of a plan are prompts too, and a plan's limits are the client's to keep.
	own := foreign.Builtin(e.Client.Name+":"+use.Tool) == foreign.Bookkeeping && !strings.HasPrefix(use.Tool, "mcp__") || e.Mode == "plan"
	return done(e.Client.allow(!r.KeepPrompts && !own)), nil
}
