package connector

import (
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
	if err != nil {
		return fmt.Errorf("reading the connectors' revision: %w", err)
	}
	if stored == cs.revision.Load() {
		return nil
	}
	cs.changing.Lock()
	defer cs.changing.Unlock()
	return cs.loadAll(context.WithoutCancel(ctx))
}

// loadAll reads every connector afresh, and drops those that are gone.
func (cs *Connectors) loadAll(ctx context.Context) error {
	q := on(cs.config.DB.Read)
	revision, err := q.getRevision(ctx) // first, so that what is read is at least as new
	if err != nil {
		return fmt.Errorf("reading the connectors' revision: %w", err)
	}
	names, err := q.listConnectors(ctx)
	if err != nil {
		return fmt.Errorf("listing the connectors: %w", err)
	}

	known := *cs.entries.Load()
	names = slices.AppendSeq(names, maps.Keys(known))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		var old *pool
		if e := known[name]; e != nil {
			old = e.pool
		}
		if err := cs.load(ctx, name, old); err != nil {
			return err
		}
	}
	cs.revision.Store(revision)
	return nil
}

var errOvertaken = errors.New("another replica has changed the connectors")

// revise commits a change to one connector, and then loads that connector. The change returns the pool to keep.
//
// A change is worked out from the loaded entries, so it may commit only if those are current. Each commit
// raises the stored revision by one. If another replica has raised it, revise loads everything and tries again.
func (cs *Connectors) revise(ctx context.Context, name string, change func(*store.Tx) (*pool, error)) error {
	cs.changing.Lock()
	defer cs.changing.Unlock()
	for {
		err := cs.tryRevise(ctx, name, change)
		if !errors.Is(err, errOvertaken) {
			return err
		}
		if err := cs.loadAll(ctx); err != nil {
			return err
		}
	}
}

func (cs *Connectors) tryRevise(ctx context.Context, name string, change func(*store.Tx) (*pool, error)) error {
	next := cs.revision.Load() + 1
	var keep *pool
	err := cs.config.DB.Write(ctx, func(tx *store.Tx) error {
		revision, err := on(tx).nextRevision(ctx)
		if err != nil {
			return fmt.Errorf("raising the connectors' revision: %w", err)
		}
		if revision != next {
			return errOvertaken
		}
		keep, err = change(tx)
		return err
	})
	if err != nil {
		return err
	}
	if err := cs.load(context.WithoutCancel(ctx), name, keep); err != nil {
		return err
	}
	cs.revision.Store(next)
	return nil
}

// routes lead to a connector's host, which is the replica that connects to it.
// On the host, the methods whose names end in Here answer them.
type routes struct {
	call         peer.Route[callRequest, tool.Result]
	check        peer.Route[checkRequest, peer.None]
	health       peer.Route[personRequest, health]
	signIn       peer.Route[personRequest, string]
	finishSignIn peer.Route[finishRequest, string]
}

func newRoutes(peers *peer.Peers, cs *Connectors) routes {
	return routes{
		call:         peer.Handle(peers, "connector.call", cs.callHere),
		check:        peer.Handle(peers, "connector.check", cs.checkHere),
		health:       peer.Handle(peers, "connector.health", cs.healthHere),
		signIn:       peer.Handle(peers, "connector.sign_in", cs.signInHere),
		finishSignIn: peer.Handle(peers, "connector.finish_sign_in", cs.finishSignInHere),
	}
}

// needsOneHost reports whether a connector works from one replica only:
// a process has its own state, and a refresh token may work only once.
func (s Setup) needsOneHost() bool { return s.URL == "" || s.OAuth }

// host returns the replica that connects to a connector. If only one may, the first to need it keeps it until that replica ends.
func (cs *Connectors) host(ctx context.Context, c Connector) (string, error) {
	if !c.Setup.needsOneHost() {
		return cs.config.DB.Self(), nil
	}
	return cs.config.DB.Adopt(ctx, "connector "+c.Name)
}

// ask sends a request to a connector's host.
func ask[In, Out any](ctx context.Context, cs *Connectors, r peer.Route[In, Out], c Connector, in In) (Out, error) {
	host, err := cs.host(ctx, c)
	if err != nil {
		var none Out
		return none, err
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
	if err := e.pool.oauth.adopt(ctx); err != nil {
		return nil, err
	}
	return e, nil
}

// A callRequest is a call that the gate has dispatched, on its way to the host.
type callRequest struct {
	Connector, Tool string
	Origin, Digest  string // of what was judged
	Folders         []string
	Args            []byte
}

func (o *offeredTool) runOnHost(ctx context.Context, env tool.Env, args json.RawMessage) tool.Result {
	host, err := o.cs.host(ctx, Connector{Name: o.Connector, Setup: o.setup})
	if err != nil {
		return notSent(o.Connector, err)
	}
	result, err := o.cs.routes.call.Ask(ctx, host, callRequest{
		Connector: o.Connector, Tool: o.OwnName, Origin: o.origin, Digest: o.digest, Folders: env.Scope.Roots, Args: args,
	})
	if err != nil {
		return tool.Result{Failed: true, Text: fmt.Sprintf(noResult, o.Connector, err)}
	}
	return result
}

// callHere runs a call, unless its connector or its tool is no longer the one that was judged.
func (cs *Connectors) callHere(ctx context.Context, c callRequest) (tool.Result, error) {
	e, err := cs.hosted(ctx, c.Connector)
	if store.IsOutage(err) {
		return notSent(c.Connector, err), nil
	}
	if err != nil || e.pool.origin != c.Origin {
		return notSent(c.Connector, errChanged), nil //nolint:nilerr // it is the call's result
	}
	i := slices.IndexFunc(e.tools, func(o *offeredTool) bool { return o.OwnName == c.Tool && o.Latest != "" })
	switch {
	case i < 0:
		return notSent(c.Connector, errToolGone), nil
	case e.tools[i].digest != c.Digest:
		return notSent(c.Connector, errToolChanged), nil
	}
	return e.tools[i].run(ctx, tool.Env{Scope: judge.Scope{Roots: c.Folders}}, c.Args), nil
}

// A personRequest names a connector, and the person who asks about it.
type personRequest struct{ Connector, Person string }

type health struct {
	State              State
	Failure, SignInURL string
}

// healthWait keeps a silent host from holding up a page.
const healthWait = time.Second

// healthOf asks the connector's host. If there is none yet, asking does not make one.
func (cs *Connectors) healthOf(ctx context.Context, e *entry, personID string) health {
	if host, _ := cs.config.DB.Holder(ctx, "connector "+e.Name); e.Setup.needsOneHost() && host != "" {
		ctx, cancel := context.WithTimeout(ctx, healthWait)
		defer cancel()
		h, err := cs.routes.health.Ask(ctx, host, personRequest{e.Name, personID})
		if err != nil {
			return health{State: Failing, Failure: "the replica that runs it does not answer"}
		}
		return h
	}
	return cs.health(e, personID)
}

func (cs *Connectors) healthHere(ctx context.Context, a personRequest) (health, error) {
	e, err := cs.hosted(ctx, a.Connector)
	if err != nil {
		return health{}, err
	}
	return cs.health(e, a.Person), nil
}

func (cs *Connectors) health(e *entry, personID string) health {
	state, failure := e.pool.state()
	return health{state, failure, cs.signIns.url(personID, e.pool)}
}
