package external

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"remit/internal/account/grant"
	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/tools/builtin/foreign"
	"remit/internal/work/call"
	"remit/internal/work/chat"
	"remit/internal/work/run"
	"remit/internal/work/tool"
)

// A Session is one conversation of a client that runs its own tools.
type Session struct {
	Client string
	Key    string // the client's own id of it
	Dir    string // where it started; only the first that is given counts
}

// A HookCall is one use of a client's tool.
type HookCall struct {
	Ref  string // the client's own id of it, if it has one
	Tool string // as the client names it
	Args []byte // the JSON of foreign.Args
}

// request makes the fingerprint from only those arguments that say what the call does.
func (c HookCall) request(s Session) call.Request {
	name := s.Client + ":" + c.Tool
	req := newRequest(c.Ref, name, foreign.WithoutDescription(name, c.Args))
	req.Args = c.Args
	return req
}

func (c HookCall) check() error {
	if err := checkName("the tool's name", c.Tool); err != nil {
		return err
	}
	if c.Ref == "" {
		return nil
	}
	return checkName("the call's id", c.Ref)
}

// maxName bounds a client's ids, and the names of its tools.
const maxName = 400

func checkName(what, name string) error {
	if name == "" || len(name) > maxName || name != text.Line(name) {
		return fault.Invalid("%s must be one line of 1 to %d bytes", what, maxName)
	}
	return nil
}

// Prompt ends the session's turn, and starts the next.
func (a *Agents) Prompt(ctx context.Context, who org.Actor, in Session, prompt string) error {
	from, err := a.hookCaller(ctx, who, in)
	if err != nil {
		return err
	}
	first := chat.Message{Kind: chat.Prompt, Text: cmp.Or(text.Cut(prompt, chat.MaxText), "(no text)")}
	r, err := a.startTurn(ctx, from, first)
	if err != nil {
		return err
	}
	a.versions.StartTurn(r)
	return nil
}

// Before takes a call through the gate, and waits that long for its card. The client may run it if it is
// Dispatched. While it is Waiting, the same call joins its card, and passes once after approval.
func (a *Agents) Before(ctx context.Context, who org.Actor, in Session, c HookCall, wait time.Duration) (Status, error) {
	if err := c.check(); err != nil {
		return Status{}, err
	}
	from, err := a.hookCaller(ctx, who, in)
	if err != nil {
		return Status{}, err
	}
	stopped, err := a.stoppedByUser(ctx, from)
	if err != nil {
		return Status{}, err
	}
	if stopped {
		const why = "Not run. The user has stopped this turn. End your reply, and wait for their next message."
		result := call.Result{Text: why, Failed: true}
		return Status{Call: call.Call{State: call.Denied, Refusal: call.TurnEnded, Result: result}}, nil
	}

	req := c.request(in)
	return a.inTurn(ctx, from, func(r run.Run) (Status, error) {
		return a.await(ctx, who, wait, func() (Status, bool, error) {
			submitted, _, err := a.gate.Submit(ctx, r, req, justDenied)
			if err != nil {
				return Status{}, false, err
			}
			pending := submitted.State != call.Dispatched && !submitted.State.Ended()
			return statusOf(r, submitted), pending, nil
		})
	})
}

// justDenied has a request join an equal call that was just denied: its rejection may have come between two requests.
func justDenied(earlier call.Call) bool {
	return earlier.State == call.Denied && time.Since(earlier.EndedAt.Time) < replayFor
}

// stoppedByUser reports whether a person has stopped the caller's last turn. It may then make no call until its next prompt.
func (a *Agents) stoppedByUser(ctx context.Context, from caller) (bool, error) {
	id, err := chat.LatestTurn(ctx, a.db.Read, from.conversationID)
	if err != nil || id == "" {
		return false, err
	}
	r, err := run.Get(ctx, a.db.Read, id)
	if err != nil {
		return false, fmt.Errorf("reading the session's last turn: %w", err)
	}
	return r.Cause == run.ByPerson, nil
}

// Admitted reports whether this very call has been allowed, and has no result yet.
func (a *Agents) Admitted(ctx context.Context, who org.Actor, in Session, c HookCall) (bool, error) {
	_, dispatched, err := a.dispatchedCalls(ctx, who, in)
	if err != nil {
		return false, err
	}
	req := c.request(in)
	return slices.ContainsFunc(dispatched, func(d call.Call) bool { return d.Fingerprint == req.Fingerprint }), nil
}

// After records the result of a call that Before allowed. For any other it does nothing.
func (a *Agents) After(ctx context.Context, who org.Actor, in Session, c HookCall, result tool.Result) error {
	r, dispatched, err := a.dispatchedCalls(ctx, who, in)
	if err != nil {
		return err
	}
	req := c.request(in)
	i := slices.IndexFunc(dispatched, func(d call.Call) bool {
		if req.Ref != "" {
			return d.Ref == req.Ref
		}
		return d.Fingerprint == req.Fingerprint
	})
	if i < 0 {
		return nil
	}
	return a.gate.Report(ctx, r, dispatched[i], result)
}

// dispatchedCalls returns the session's open turn, and its calls that were allowed and have no result yet.
// Without an open turn there are none.
func (a *Agents) dispatchedCalls(ctx context.Context, who org.Actor, in Session) (run.Run, []call.Call, error) {
	r, open, err := a.openTurn(ctx, who, in)
	if err != nil || !open {
		return run.Run{}, nil, err
	}
	calls, err := call.Open(ctx, a.db.Read, r.ID)
	if err != nil {
		return run.Run{}, nil, err
	}
	return r, slices.DeleteFunc(calls, func(c call.Call) bool { return c.State != call.Dispatched }), nil
}

// openTurn returns the session's open turn, if it has one. It makes nothing.
func (a *Agents) openTurn(ctx context.Context, who org.Actor, in Session) (r run.Run, open bool, err error) {
	from, err := in.caller(who)
	if err != nil {
		return run.Run{}, false, err
	}
	session, err := from.readSession(ctx, a.db.Read)
	if err != nil {
		return run.Run{}, false, err
	}
	return run.OpenTurn(ctx, a.db.Read, session.ConversationID)
}

var clientNames = map[string]string{
	"claude":   "Claude Code",
	"codex":    "Codex",
	"gemini":   "Gemini CLI",
	"cursor":   "Cursor",
	"opencode": "OpenCode",
}

// caller returns who calls from the session, but not yet where.
func (s Session) caller(who org.Actor) (caller, error) {
	name, known := clientNames[s.Client]
	if !known {
		return caller{}, fault.Invalid("%q is not a client that Remit has hooks for", s.Client)
	}
	if err := checkName("the session's id", s.Key); err != nil {
		return caller{}, err
	}
	return caller{who: asAgent(who), client: s.Client, key: s.Key, name: name}, nil
}

// hookCaller returns who calls from a session, and where. A session stays in the workspace that it started in.
func (a *Agents) hookCaller(ctx context.Context, who org.Actor, in Session) (caller, error) {
	from, err := in.caller(who)
	if err != nil {
		return caller{}, err
	}
	session, err := from.readSession(ctx, a.db.Read)
	if err != nil {
		return caller{}, err
	}
	from.dir = cmp.Or(session.Dir, in.Dir)
	from.workspaceID = session.WorkspaceID
	if from.workspaceID == "" {
		w, err := a.workspaceToStartIn(ctx, who, in.Dir)
		if err != nil {
			return caller{}, err
		}
		from.workspaceID = w.ID
	}

	from.binding, err = grant.BindingOf(ctx, a.db.Read, who, from.workspaceID)
	if err != nil {
		return caller{}, fmt.Errorf("reading the agent's grant: %w", err)
	}
	from.conversationID = from.conversationIn(session)
	return from, nil
}

func (a *Agents) workspaceToStartIn(ctx context.Context, who org.Actor, dir string) (workspace.Workspace, error) {
	if who.IsAdmin() && a.isHomeOrAbove(dir) {
		return a.workspaces.Nowhere(ctx, asAgent(who))
	}
	return a.workspaces.Adopt(ctx, asAgent(who), dir)
}
