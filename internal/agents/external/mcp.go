package external

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
	"time"

	"remit/internal/account/grant"
	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/lib/fault"
	"remit/internal/lib/rooted"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
	"remit/internal/work/call"
	"remit/internal/work/card"
	"remit/internal/work/chat"
	"remit/internal/work/run"
	"remit/internal/work/tool"
)

// A Place says who calls Remit's tools, and where.
type Place struct {
	// Workspace is an id, a name or a folder. If it is empty, that is the bound grant's, or else the person's latest.
	// A credential that is bound everywhere works in its grant's, whatever it names.
	Workspace string
	// Client is what the agent calls itself. It labels the cards.
	Client string
}

// A Call is one use of one of Remit's tools.
type Call struct {
	Tool string
	Args []byte
}

func (a *Agents) seatAt(ctx context.Context, who org.Actor, p Place) (s seat, err error) {
	s = seat{who: asAgent(who), client: chat.MCP, name: cmp.Or(text.Shorten(text.Storable(p.Client), 40), "An MCP agent")}
	if err := who.Role.Must(org.Chat); err != nil {
		return s, err
	}
	s.workspaceID, err = a.locate(ctx, s.who, p.Workspace)
	if err != nil {
		return s, err
	}
	s.binding, err = grant.BindingOf(ctx, a.db.Read, who, s.workspaceID)
	if err != nil {
		return s, err
	}
	s.workspaceID = cmp.Or(s.binding.WorkspaceID, s.workspaceID)
	if s.workspaceID == "" {
		all, err := a.workspaces.List(ctx, s.who)
		if err != nil || len(all) == 0 {
			return s, cmp.Or[error](err, fault.Conflict("no_workspace", "the user has no workspace yet").WithHint("They can run `remit` in a project's folder."))
		}
		s.workspaceID = all[0].ID
	}
	s.key = s.workspaceID
	row, err := s.session(ctx, a.db.Read)
	s.take(row)
	return s, err
}

// locate returns the id of the workspace that a place names, or "" if it names none. The gate checks the access.
func (a *Agents) locate(ctx context.Context, who org.Actor, name string) (string, error) {
	if name == "" || strings.HasPrefix(name, "ws_") {
		return name, nil
	}
	if filepath.IsAbs(name) && a.homeless(name) {
		return "", nil
	}
	w, err := a.workspaces.Adopt(ctx, who, name)
	return w.ID, err
}

// homeless reports whether a folder is the home folder, or lies above it.
func (a *Agents) homeless(dir string) bool {
	folder, err := workspace.RealFolder(dir)
	return err == nil && (folder == filepath.Dir(folder) || rooted.Within(a.workspaces.Machine().Home, folder))
}

// next returns the turn that the place's next call would be in, without starting it.
func (a *Agents) next(ctx context.Context, who org.Actor, p Place) (run.Run, error) {
	s, err := a.seatAt(ctx, who, p)
	if err == nil && s.conversationID == "" {
		err = a.db.Write(ctx, func(tx *store.Tx) error { return a.seatIn(ctx, tx, &s) })
	}
	return s.draft(), err
}

// Tools lists the tools that the agent may call.
func (a *Agents) Tools(ctx context.Context, who org.Actor, p Place) ([]tool.Spec, error) {
	r, err := a.next(ctx, who, p)
	if err != nil {
		return nil, err
	}
	return a.gate.Tools(ctx, r)
}

// Prepare judges a call, and neither stores nor runs it. Its verdict is in Judgement.
func (a *Agents) Prepare(ctx context.Context, who org.Actor, p Place, c Call) (Status, error) {
	r, err := a.next(ctx, who, p)
	if err != nil {
		return Status{}, err
	}
	judged, err := a.gate.Prepare(ctx, r, request("", c.Tool, c.Args))
	judged.ID = ""
	return statusOf(r, judged), err
}

// Call takes a call through the gate, and waits that long for its card. An identical call joins that
// card, runs once after approval, and then gets the stored result for as long as Replay says.
// A call that needs no card is never joined or replayed. The wait does not bound a tool that this request runs.
func (a *Agents) Call(ctx context.Context, who org.Actor, p Place, c Call, wait time.Duration) (Status, error) {
	s, err := a.seatAt(ctx, who, p)
	if err != nil {
		return Status{}, err
	}
	req, began := request("", c.Tool, c.Args), store.Now()
	req.Agent = s.name
	joins := func(twin call.Call) bool {
		if !twin.EndedAt.Before(began.Time) || !twin.State.Ended() {
			return true
		}
		g, err := grant.Get(ctx, a.db.Read, s.binding.GrantID) // one that has ended denies a replay too
		return time.Since(twin.EndedAt.Time) < Replay && twin.Refusal != call.Expired && err == nil && g.Ended() == nil
	}
	return a.inTurn(ctx, s, func(r run.Run) (Status, error) {
		return a.await(ctx, who, wait, func() (Status, bool, error) {
			c, fresh, err := a.gate.Submit(ctx, r, req, joins)
			status := statusOf(r, c)
			status.Replay = !fresh && (c.State == call.Done || c.State.Ended() && c.EndedAt.Before(began.Time))
			return status, !c.State.Ended(), err
		})
	})
}

// Status returns one of the credential's calls, by its own id or its card's, and waits that long while it
// is waiting or running. It runs nothing: an Approved call runs when the agent makes it again.
func (a *Agents) Status(ctx context.Context, who org.Actor, id string, wait time.Duration) (Status, error) {
	r, callID, err := a.find(ctx, asAgent(who), id)
	if fault.Is(err, "not_found") {
		err = fault.NotFound("call or card", id)
	}
	if err != nil {
		return Status{}, err
	}
	return a.await(ctx, who, wait, func() (Status, bool, error) {
		c, err := call.Get(ctx, a.db.Read, callID)
		if err == nil {
			c, err = a.lapse(ctx, r, c)
		}
		return statusOf(r, c), c.State == call.Waiting || c.State == call.Dispatched, err
	})
}

func (a *Agents) find(ctx context.Context, who org.Actor, id string) (r run.Run, callID string, err error) {
	if k, err := card.Get(ctx, a.db.Read, id); err == nil {
		id = k.SubjectID
	}
	c, err := call.Get(ctx, a.db.Read, id)
	if err == nil {
		r, err = run.Get(ctx, a.db.Read, c.RunID)
	}
	if err == nil && (r.Kind != run.External || !chat.Owns(ctx, a.db.Read, who, r)) {
		err = fault.NotFound("call", id)
	}
	return r, c.ID, err
}

// A Bound agent has this grant, for one of its environments or, if that is empty, for all.
type Bound struct {
	grant.Grant
	Binding       grant.Binding
	WorkspaceName string
}

// Bind uses up a code, and attaches its grant to the credential. It adds no rights and renews nothing,
// and the cards that the agent has waiting are withdrawn.
func (a *Agents) Bind(ctx context.Context, who org.Actor, p Place, code string) (b Bound, err error) {
	s := seat{who: asAgent(who), client: chat.MCP}
	here, err := a.locate(ctx, s.who, p.Workspace)
	if err != nil {
		return b, err
	}
	err = a.db.Write(ctx, func(tx *store.Tx) (err error) {
		b.Grant, b.Binding, err = grant.Bind(ctx, tx, s.who, code)
		if err != nil {
			return err
		}
		w, err := workspace.ForWork(ctx, tx, s.who, b.WorkspaceID)
		if err = cmp.Or(err, org.MustHave(ctx, tx, org.ExternalAgents)); err != nil {
			return err
		}
		b.WorkspaceName = w.Settings.Name
		if who.Via == org.LocalAgent && here != "" && here != w.ID {
			return fault.Conflict("other_workspace", "this code is for the workspace %s, and the agent works in another", w.Settings.Name).
				WithHint("Start it in %s. The code is still good.", w.Root)
		}
		return a.leaveTurns(ctx, tx, who, b.Grant)
	})
	return b, err
}

// leaveTurns ends the credential's turns, over MCP and through hooks, that a new binding replaces.
func (a *Agents) leaveTurns(ctx context.Context, tx *store.Tx, who org.Actor, bound grant.Grant) error {
	turns, err := run.OpenExternal(ctx, tx)
	for _, r := range turns {
		if r.GrantID != bound.ID && (who.Via != org.LocalAgent || r.WorkspaceID == bound.WorkspaceID) && chat.Owns(ctx, tx, asAgent(who), r) {
			err = cmp.Or(err, a.runs.Finish(ctx, tx, r.ID))
		}
	}
	return err
}
