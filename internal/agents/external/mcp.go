package external

import (
	"cmp"
	"context"
	"fmt"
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

// Call takes a call through the gate, and waits that long for its card. The wait does not bound a tool that this
// request runs.
//
// An identical call joins that card, runs once after approval, and then gets the stored result for a minute.
// A call that needs no card is never joined or replayed.
func (a *Agents) Call(ctx context.Context, who org.Actor, p Place, c Call, wait time.Duration) (Status, error) {
	from, err := a.mcpCaller(ctx, who, p)
	if err != nil {
		return Status{}, err
	}
	req := newRequest("", c.Tool, c.Args)
	req.Agent = from.name

	began := store.Now()
	endedBefore := func(c call.Call) bool { return c.State.Ended() && c.EndedAt.Before(began.Time) }
	joins := func(earlier call.Call) bool { return !endedBefore(earlier) || a.mayReplay(ctx, from, earlier) }

	return a.inTurn(ctx, from, func(r run.Run) (Status, error) {
		return a.await(ctx, who, wait, func() (Status, bool, error) {
			submitted, fresh, err := a.gate.Submit(ctx, r, req, joins)
			if err != nil {
				return Status{}, false, err
			}
			status := statusOf(r, submitted)
			status.Replay = !fresh && (submitted.State == call.Done || endedBefore(submitted))
			return status, !submitted.State.Ended(), nil
		})
	})
}

// mayReplay reports whether the result of a call that has ended still answers an identical one.
// A grant that has ended denies a replay too.
func (a *Agents) mayReplay(ctx context.Context, from caller, ended call.Call) bool {
	if time.Since(ended.EndedAt.Time) >= replayFor || ended.Refusal == call.Expired {
		return false
	}
	granted, err := grant.Get(ctx, a.db.Read, from.binding.GrantID)
	return err == nil && granted.Ended() == nil
}

// Status returns one of the credential's calls, by its own id or its card's, and waits that long while it
// is waiting or running. It runs nothing: an Approved call runs when the agent makes it again.
func (a *Agents) Status(ctx context.Context, who org.Actor, id string, wait time.Duration) (Status, error) {
	r, callID, err := a.findOwnCall(ctx, asAgent(who), id)
	if fault.Is(err, "not_found") {
		return Status{}, fault.NotFound("call or card", id)
	}
	if err != nil {
		return Status{}, err
	}
	return a.await(ctx, who, wait, func() (Status, bool, error) {
		c, err := call.Get(ctx, a.db.Read, callID)
		if err != nil {
			return Status{}, false, err
		}
		c, err = a.expireIfDue(ctx, r, c)
		if err != nil {
			return Status{}, false, err
		}
		return statusOf(r, c), c.State == call.Waiting || c.State == call.Dispatched, nil
	})
}

// findOwnCall returns the run and the id of one of the agent's calls, given that id or its card's.
func (a *Agents) findOwnCall(ctx context.Context, who org.Actor, id string) (r run.Run, callID string, err error) {
	if k, err := card.Get(ctx, a.db.Read, id); err == nil {
		id = k.SubjectID
	}
	c, err := call.Get(ctx, a.db.Read, id)
	if err != nil {
		return run.Run{}, "", err
	}
	r, err = run.Get(ctx, a.db.Read, c.RunID)
	if err != nil {
		return run.Run{}, "", err
	}
	if r.Kind != run.External || !chat.Owns(ctx, a.db.Read, who, r) {
		return run.Run{}, "", fault.NotFound("call", id)
	}
	return r, c.ID, nil
}

// Tools lists the tools that the agent may call.
func (a *Agents) Tools(ctx context.Context, who org.Actor, p Place) ([]tool.Spec, error) {
	r, err := a.nextTurn(ctx, who, p)
	if err != nil {
		return nil, err
	}
	return a.gate.Tools(ctx, r)
}

// Prepare judges a call, and neither stores nor runs it. Its verdict is in Judgement.
func (a *Agents) Prepare(ctx context.Context, who org.Actor, p Place, c Call) (Status, error) {
	r, err := a.nextTurn(ctx, who, p)
	if err != nil {
		return Status{}, err
	}
	judged, err := a.gate.Prepare(ctx, r, newRequest("", c.Tool, c.Args))
	if err != nil {
		return Status{}, err
	}
	judged.ID = "" // nothing is stored under it
	return statusOf(r, judged), nil
}

// nextTurn returns the turn that the place's next call would be in, without starting it.
// It opens that turn's conversation, if there is none yet.
func (a *Agents) nextTurn(ctx context.Context, who org.Actor, p Place) (run.Run, error) {
	from, err := a.mcpCaller(ctx, who, p)
	if err != nil {
		return run.Run{}, err
	}
	if from.conversationID == "" {
		err := a.db.Write(ctx, func(tx *store.Tx) (err error) {
			from.conversationID, err = a.ensureConversation(ctx, tx, from)
			return err
		})
		if err != nil {
			return run.Run{}, err
		}
	}
	return from.draftTurn(), nil
}

// maxClientName bounds the name that an agent gives itself.
const maxClientName = 40

// mcpCaller returns who calls from a place. Over MCP, a credential has one session in each workspace.
func (a *Agents) mcpCaller(ctx context.Context, who org.Actor, p Place) (caller, error) {
	if err := who.Role.Must(org.Chat); err != nil {
		return caller{}, err
	}
	name := cmp.Or(text.Shorten(text.Storable(p.Client), maxClientName), "An MCP agent")
	from := caller{who: asAgent(who), client: chat.MCP, name: name}

	named, err := a.workspaceNamed(ctx, from.who, p.Workspace)
	if err != nil {
		return caller{}, err
	}
	from.binding, err = grant.BindingOf(ctx, a.db.Read, who, named)
	if err != nil {
		return caller{}, fmt.Errorf("reading the agent's grant: %w", err)
	}
	from.workspaceID = cmp.Or(from.binding.WorkspaceID, named)
	if from.workspaceID == "" {
		from.workspaceID, err = a.latestWorkspace(ctx, from.who)
		if err != nil {
			return caller{}, err
		}
	}

	from.key = from.workspaceID
	session, err := from.readSession(ctx, a.db.Read)
	if err != nil {
		return caller{}, err
	}
	from.conversationID = from.conversationIn(session)
	return from, nil
}

// workspaceNamed returns the id of the workspace that a place names, or "" if it names none. The gate checks the access.
func (a *Agents) workspaceNamed(ctx context.Context, who org.Actor, name string) (string, error) {
	if name == "" || strings.HasPrefix(name, "ws_") {
		return name, nil
	}
	if filepath.IsAbs(name) && a.isHomeOrAbove(name) {
		return "", nil
	}
	w, err := a.workspaces.Adopt(ctx, who, name)
	if err != nil {
		return "", err
	}
	return w.ID, nil
}

func (a *Agents) latestWorkspace(ctx context.Context, who org.Actor) (string, error) {
	all, err := a.workspaces.List(ctx, who)
	if err != nil {
		return "", err
	}
	if len(all) == 0 {
		return "", fault.Conflict("no_workspace", "the user has no workspace yet").
			WithHint("They can run `remit` in a project's folder.")
	}
	return all[0].ID, nil
}

// isHomeOrAbove reports whether a folder is the home folder, or lies above it. No workspace is made of such a one.
func (a *Agents) isHomeOrAbove(dir string) bool {
	folder, err := workspace.RealFolder(dir)
	if err != nil {
		return false
	}
	isRoot := folder == filepath.Dir(folder)
	return isRoot || rooted.Within(a.workspaces.Machine().Home, folder)
}
