package connector

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"remit/internal/decide/judge"
	"remit/internal/storage/peer"
	"remit/internal/storage/store"
	"remit/internal/work/tool"
)

// Refresh offers the tools as other replicas have changed them. The gate calls it before it judges anything.
func (cs *Connectors) Refresh(ctx context.Context) error {
	if !cs.config.DB.Shared() {
		return nil
	}
	stored, err := on(cs.config.DB.Read).getRevision(ctx)
	if err != nil || stored == cs.revision.Load() {
		return err
	}
	cs.changing.Lock()
	defer cs.changing.Unlock()
	return cs.loadAll(context.WithoutCancel(ctx))
}

func (cs *Connectors) loadAll(ctx context.Context) error {
	q := on(cs.config.DB.Read)
	revision, unread := q.getRevision(ctx) // first, so that what is read is at least as new
	names, err := q.listConnectors(ctx)
	if err = cmp.Or(unread, err); err != nil {
		return err
	}
	known := *cs.entries.Load()
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(names, maps.Keys(known))))) {
		if err := cs.load(ctx, name, cmp.Or(known[name], new(entry)).link); err != nil {
			return err
		}
	}
	cs.revision.Store(revision)
	return nil
}

var errOvertaken = errors.New("another replica has changed the connectors")

// revise commits a change that is made from the connectors as they are stored, and then loads the one that
// it concerns. The change returns the link to keep.
func (cs *Connectors) revise(ctx context.Context, name string, change func(*store.Tx) (*link, error)) error {
	cs.changing.Lock()
	defer cs.changing.Unlock()
	for {
		var keep *link
		var revision int64
		err := cs.config.DB.Write(ctx, func(tx *store.Tx) (err error) {
			revision, err = on(tx).nextRevision(ctx)
			if err != nil || revision != cs.revision.Load()+1 {
				return cmp.Or(err, errOvertaken)
			}
			keep, err = change(tx)
			return err
		})
		if errors.Is(err, errOvertaken) {
			if err = cs.loadAll(ctx); err == nil {
				continue
			}
		}
		if err == nil {
			err = cs.load(context.WithoutCancel(ctx), name, keep)
		}
		if err == nil {
			cs.revision.Store(revision)
		}
		return err
	}
}

// routes lead to a connector's host.
type routes struct {
	call         peer.Route[calling, tool.Result]
	check        peer.Route[checking, peer.None]
	health       peer.Route[about, health]
	signIn       peer.Route[about, string]
	finishSignIn peer.Route[comeback, string]
}

func (cs *Connectors) route(p *peer.Peers) {
	cs.routes = routes{
		peer.Handle(p, "connector.call", cs.callHere), peer.Handle(p, "connector.check", cs.checkHere), peer.Handle(p, "connector.health", cs.healthHere),
		peer.Handle(p, "connector.sign_in", cs.signInHere), peer.Handle(p, "connector.finish_sign_in", cs.finishSignInHere),
	}
}

// pinned reports whether a connector works from one replica only: a process has its own state, and a refresh token may work only once.
func (s Setup) pinned() bool { return s.URL == "" || s.OAuth }

// host returns the replica that connects to a connector. The first to need a pinned one keeps it, until it ends.
func (cs *Connectors) host(ctx context.Context, c Connector) (string, error) {
	if !c.Setup.pinned() {
		return cs.config.DB.Self(), nil
	}
	return cs.config.DB.Adopt(ctx, "connector "+c.Name)
}

func ask[In, Out any](ctx context.Context, cs *Connectors, r peer.Route[In, Out], c Connector, in In) (out Out, _ error) {
	host, err := cs.host(ctx, c)
	if err != nil {
		return out, err
	}
	return r.Ask(ctx, host, in)
}

// hosted returns a connector whose host this replica is, as it is now.
func (cs *Connectors) hosted(ctx context.Context, name string) (*entry, error) {
	if err := cs.Refresh(ctx); err != nil {
		return nil, err
	}
	e, err := cs.find(name)
	if err != nil {
		return nil, err
	}
	return e, e.link.oauth.adopt(ctx)
}

// A calling is a call that the gate has dispatched, on its way to the host.
type calling struct {
	Connector, Tool string
	Origin, Digest  string // of what was judged
	Folders         []string
	Args            []byte
}

func (o *offer) runOnHost(ctx context.Context, env tool.Env, args json.RawMessage) tool.Result {
	host, err := o.cs.host(ctx, Connector{Name: o.Connector, Setup: o.setup})
	if err != nil {
		return notSent(o.Connector, err)
	}
	result, err := o.cs.routes.call.Ask(ctx, host, calling{o.Connector, o.OwnName, o.origin, o.digest, env.Scope.Roots, args})
	if err != nil {
		return tool.Result{Failed: true, Text: fmt.Sprintf(noResult, o.Connector, err)}
	}
	return result
}

func (cs *Connectors) callHere(ctx context.Context, c calling) (tool.Result, error) {
	e, err := cs.hosted(ctx, c.Connector)
	if store.IsOutage(err) {
		return notSent(c.Connector, err), nil
	}
	if err != nil || e.link.origin != c.Origin {
		return notSent(c.Connector, errChanged), nil //nolint:nilerr // it is the call's result
	}
	i := slices.IndexFunc(e.tools, func(o *offer) bool { return o.OwnName == c.Tool && o.Latest != "" })
	switch {
	case i < 0:
		return notSent(c.Connector, errToolGone), nil
	case e.tools[i].digest != c.Digest:
		return notSent(c.Connector, errToolChanged), nil
	}
	return e.tools[i].run(ctx, tool.Env{Scope: judge.Scope{Roots: c.Folders}}, c.Args), nil
}

// An about names a connector, and the person who asks.
type about struct{ Connector, Person string }

type health struct {
	State              State
	Failure, SignInURL string
}

// healthWait keeps a silent host from holding up a page.
const healthWait = time.Second

// healthOf asks the connector's host, and makes none.
func (cs *Connectors) healthOf(ctx context.Context, e *entry, personID string) health {
	if host, _ := cs.config.DB.Holder(ctx, "connector "+e.Name); e.Setup.pinned() && host != "" {
		ctx, cancel := context.WithTimeout(ctx, healthWait)
		defer cancel()
		h, err := cs.routes.health.Ask(ctx, host, about{e.Name, personID})
		if err != nil {
			return health{State: Failing, Failure: "the replica that runs it does not answer"}
		}
		return h
	}
	return cs.health(e, personID)
}

func (cs *Connectors) healthHere(ctx context.Context, a about) (health, error) {
	e, err := cs.hosted(ctx, a.Connector)
	if err != nil {
		return health{}, err
	}
	return cs.health(e, a.Person), nil
}

func (cs *Connectors) health(e *entry, personID string) health {
	state, failure := e.link.state()
	return health{state, failure, cs.signIns.url(personID, e.link)}
}
