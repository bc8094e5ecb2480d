package external

import (
	"cmp"
	"context"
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

func (c HookCall) request(s Session) call.Request {
	name := s.Client + ":" + c.Tool
	req := request(c.Ref, name, foreign.Essence(name, c.Args))
	req.Args = c.Args
	return req
}

var clientNames = map[string]string{"claude": "Claude Code", "codex": "Codex", "gemini": "Gemini CLI", "cursor": "Cursor", "opencode": "OpenCode"}

func hookSeat(who org.Actor, in Session) (seat, error) {
	if clientNames[in.Client] == "" {
		return seat{}, fault.Invalid("%q is not a client that Remit has hooks for", in.Client)
	}
	return seat{who: asAgent(who), client: in.Client, key: in.Key, name: clientNames[in.Client]}, checkName("the session's id", in.Key)
}

// maxName bounds a client's ids, and the names of its tools.
const maxName = 400

func checkName(what, name string) error {
	if name == "" || len(name) > maxName || name != text.Line(name) {
		return fault.Invalid("%s must be one line of 1 to %d bytes", what, maxName)
	}
	return nil
}

// seatOf keeps a session in the workspace that it started in.
func (a *Agents) seatOf(ctx context.Context, who org.Actor, in Session) (seat, error) {
	s, err := hookSeat(who, in)
	if err != nil {
		return s, err
	}
	row, err := s.session(ctx, a.db.Read)
	s.workspaceID, s.dir = row.WorkspaceID, cmp.Or(row.Dir, in.Dir)
	if err == nil && s.workspaceID == "" {
		var w workspace.Workspace
		if who.IsAdmin() && a.homeless(in.Dir) {
			w, err = a.workspaces.Nowhere(ctx, s.who)
		} else {
			w, err = a.workspaces.Adopt(ctx, s.who, in.Dir)
		}
		s.workspaceID = w.ID
	}
	if err != nil {
		return s, err
	}
	s.binding, err = grant.BindingOf(ctx, a.db.Read, who, s.workspaceID)
	s.take(row)
	return s, err
}

// Prompt ends the session's turn, and starts the next.
func (a *Agents) Prompt(ctx context.Context, who org.Actor, in Session, prompt string) error {
	s, err := a.seatOf(ctx, who, in)
	if err != nil {
		return err
	}
	r, err := a.start(ctx, s, chat.Message{Kind: chat.Prompt, Text: cmp.Or(text.Cut(prompt, chat.MaxText), "(no text)")})
	if err == nil {
		a.versions.StartTurn(r)
	}
	return err
}

// Before takes a call through the gate, and waits that long for its card. The client may run it if it is
// Dispatched. While it is Waiting, the same call joins its card, and passes once after approval.
func (a *Agents) Before(ctx context.Context, who org.Actor, in Session, c HookCall, wait time.Duration) (Status, error) {
	if err := cmp.Or(checkName("the tool's name", c.Tool), checkName("the call's id", cmp.Or(c.Ref, "none"))); err != nil {
		return Status{}, err
	}
	s, err := a.seatOf(ctx, who, in)
	if err != nil {
		return Status{}, err
	}
	req := c.request(in)
	if why, err := a.halted(ctx, s); err != nil || why != "" {
		return Status{Call: call.Call{State: call.Denied, Refusal: call.TurnEnded, Result: call.Result{Text: why, Failed: true}}}, err
	}
	joins := func(twin call.Call) bool { // a rejection may have come between two requests
		return twin.State == call.Denied && time.Since(twin.EndedAt.Time) < Replay
	}
	return a.inTurn(ctx, s, func(r run.Run) (Status, error) {
		return a.await(ctx, who, wait, func() (Status, bool, error) {
			c, _, err := a.gate.Submit(ctx, r, req, joins)
			return statusOf(r, c), c.State != call.Dispatched && !c.State.Ended(), err
		})
	})
}

// halted says why a session may make no call until its next prompt, or is empty.
func (a *Agents) halted(ctx context.Context, s seat) (string, error) {
	id, err := chat.LatestTurn(ctx, a.db.Read, s.conversationID)
	if err != nil || id == "" {
		return "", err
	}
	r, err := run.Get(ctx, a.db.Read, id)
	if err != nil || r.Cause != run.ByPerson {
		return "", err
	}
	return "Not run. The user has stopped this turn. End your reply, and wait for their next message.", nil
}

// openTurn returns the session's open turn, if it has one. It makes nothing.
func (a *Agents) openTurn(ctx context.Context, who org.Actor, in Session) (r run.Run, ok bool, err error) {
	s, err := hookSeat(who, in)
	if err != nil {
		return r, false, err
	}
	row, err := s.session(ctx, a.db.Read)
	if err != nil {
		return r, false, err
	}
	return run.OpenTurn(ctx, a.db.Read, row.ConversationID)
}

// dispatched returns the session's call that was allowed and has no result yet, if there is one that fits.
func (a *Agents) dispatched(ctx context.Context, who org.Actor, in Session, fits func(call.Call) bool) (r run.Run, c call.Call, ok bool, err error) {
	r, ok, err = a.openTurn(ctx, who, in)
	if !ok {
		return r, c, false, err
	}
	open, err := call.Open(ctx, a.db.Read, r.ID)
	if i := slices.IndexFunc(open, func(c call.Call) bool { return c.State == call.Dispatched && fits(c) }); i >= 0 {
		return r, open[i], true, err
	}
	return r, c, false, err
}

// Admitted reports whether this very call has been allowed, and has no result yet.
func (a *Agents) Admitted(ctx context.Context, who org.Actor, in Session, c HookCall) (bool, error) {
	req := c.request(in)
	_, _, ok, err := a.dispatched(ctx, who, in, func(c call.Call) bool { return c.Fingerprint == req.Fingerprint })
	return ok, err
}

// After records the result of a call that Before allowed. For any other it does nothing.
func (a *Agents) After(ctx context.Context, who org.Actor, in Session, c HookCall, result tool.Result) error {
	req := c.request(in)
	r, found, ok, err := a.dispatched(ctx, who, in, func(c call.Call) bool {
		return req.Ref != "" && c.Ref == req.Ref || req.Ref == "" && c.Fingerprint == req.Fingerprint
	})
	if !ok || err != nil {
		return err
	}
	return a.gate.Report(ctx, r, found, result)
}
