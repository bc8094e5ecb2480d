// Package connector offers the tools of other MCP servers.
//
// What a connector lists is stored, and its definitions are pinned, so its tools are offered and calls are
// planned without it running. Only running a call starts or reaches the connector. Start reading at
// offeredTool.prepare (plan.go), and then at offeredTool.run (run.go).
//
//	admin.go, setup.go, info.go         adding, changing and describing connectors
//	listing.go, definition.go, pin.go   reading a connector's tools, and noticing when they change
//	offer.go, plan.go, rule.go          a call's class and price; presets.go knows some servers by name
//	run.go, result.go, redact.go        sending a call at most once, and reading its result
//	pool.go, session.go                 the connections; the MCP SDK speaks the protocol on them
//	process.go, stdio.go, http.go       a connector that is a command, or an address
//	signin.go, token.go                 OAuth
//	replica.go                          which replica runs a connector, and how the others ask it
//
// Errors that reach a person or a model follow the connector's name, so they say "it".
package connector

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"remit/internal/lib/fault"
	"remit/internal/lib/vault"
	"remit/internal/storage/peer"
	"remit/internal/storage/store"
	"remit/internal/work/tool"
)

// A Config is what connectors need of the server.
type Config struct {
	DB      *store.DB
	Vault   *vault.Vault
	Box     *tool.Box
	Peers   *peer.Peers
	Dir     string // holds a working folder for each connector that names none
	Home    string // the user's home folder
	Version string
	// SiteURL is the server's address, to which a browser comes back after OAuth.
	SiteURL string
	// Reserved holds the names of tools that are not in the box, which no connector's tool may take.
	Reserved []string
	// Withdraw ends the cards that wait for a tool, in the transaction that takes it away. The reason is a sentence.
	Withdraw func(ctx context.Context, tx *store.Tx, tool, reason string) error
}

// Connectors are the operations on connectors.
type Connectors struct {
	config Config
	life   context.Context
	end    context.CancelFunc

	starting sync.RWMutex // held to add work, and by Close to forbid that
	work     sync.WaitGroup

	changing sync.Mutex   // held from a change's transaction until the box shows it
	revision atomic.Int64 // of the stored connectors that the entries show
	routes   routes
	entries  atomic.Pointer[map[string]*entry]
	signIns  signIns
}

// An entry is a connector as it is stored at one moment. It never changes: a change loads a new one.
type entry struct {
	Connector
	pool  *pool
	tools []*offeredTool // by name
}

// Open offers the tools of the stored connectors, and starts none of them. Close it afterwards.
func Open(ctx context.Context, c Config) (*Connectors, error) {
	c.Reserved = slices.Clone(c.Reserved)
	for _, spec := range c.Box.Specs() {
		c.Reserved = append(c.Reserved, spec.Name)
	}
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	cs := &Connectors{config: c, life: life, end: end}
	cs.entries.Store(&map[string]*entry{})
	cs.routes = newRoutes(c.Peers, cs)
	if err := cs.loadAll(ctx); err != nil {
		return nil, errors.Join(err, cs.Close())
	}
	return cs, nil
}

// Close ends every connection and process, and waits for them.
func (cs *Connectors) Close() error {
	cs.starting.Lock()
	cs.end()
	cs.starting.Unlock()
	cs.work.Wait()
	return nil
}

// spawn runs f in the background, unless the connectors are closed.
func (cs *Connectors) spawn(f func()) error {
	cs.starting.RLock()
	defer cs.starting.RUnlock()
	if cs.life.Err() != nil {
		return errClosing
	}
	cs.work.Go(f)
	return nil
}

func (cs *Connectors) find(name string) (*entry, error) {
	if e := (*cs.entries.Load())[name]; e != nil {
		return e, nil
	}
	return nil, fault.NotFound("connector", name).WithHint("`remit connector list` shows those that there are.")
}

func (cs *Connectors) all() []*entry {
	return slices.SortedFunc(maps.Values(*cs.entries.Load()), func(a, b *entry) int { return strings.Compare(a.Name, b.Name) })
}

// tool finds a tool by the name under which it is offered, or else by the connector's own.
func (e *entry) tool(name string) (*offeredTool, error) {
	i := slices.IndexFunc(e.tools, func(o *offeredTool) bool { return o.Name == name })
	if i < 0 {
		i = slices.IndexFunc(e.tools, func(o *offeredTool) bool { return o.OwnName == name })
	}
	if i < 0 {
		return nil, fault.NotFound("tool", name).WithHint("`remit connector tools %s` lists them.", e.Name)
	}
	return e.tools[i], nil
}

// change commits a change to one connector, and then offers its tools as they have become.
func (cs *Connectors) change(ctx context.Context, name string, f func(*store.Tx, *entry) error) error {
	return cs.revise(ctx, name, func(tx *store.Tx) (*pool, error) {
		e, err := cs.find(name)
		if err != nil {
			return nil, err
		}
		if err := f(tx, e); err != nil {
			return nil, err
		}
		return e.pool, nil
	})
}

// load reads one connector afresh, and keeps the pool if it still leads to the
// same server. A connector that is gone, or cannot be read, is no longer offered.
func (cs *Connectors) load(ctx context.Context, name string, old *pool) error {
	e, err := cs.read(ctx, name, old)
	if err != nil {
		cs.publish(name, nil, old)
		if store.Missing(err) {
			return nil
		}
		return err
	}
	cs.publish(name, e, old)
	return nil
}

// publish replaces a connector's entry, or for nil removes it, and gives the box the tools of all connectors.
// It then closes the old pool, unless the new entry keeps that.
func (cs *Connectors) publish(name string, next *entry, old *pool) {
	entries := maps.Clone(*cs.entries.Load())
	if next == nil {
		delete(entries, name)
	} else {
		entries[name] = next
	}
	cs.entries.Store(&entries)

	var tools []tool.Ready
	for _, e := range cs.all() {
		for _, o := range e.tools {
			if o.Latest != "" && o.problem == "" {
				tools = append(tools, o.ready)
			}
		}
	}
	cs.config.Box.Offer(tools)

	kept := next != nil && next.pool == old
	if old != nil && !kept {
		old.close()
	}
}

func (cs *Connectors) read(ctx context.Context, name string, old *pool) (*entry, error) {
	q := on(cs.config.DB.Read)
	c, err := q.getConnector(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("reading the connector %s: %w", name, err)
	}
	rows, err := q.listTools(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("reading the tools of the connector %s: %w", name, err)
	}
	e := &entry{Connector: c, pool: old}
	if old == nil || old.origin != c.origin() || old.SealedSecrets != c.SealedSecrets {
		e.pool = cs.newPool(c)
	}
	for _, row := range rows {
		e.tools = append(e.tools, cs.newOffer(c, row))
	}
	slices.SortFunc(e.tools, func(a, b *offeredTool) int { return strings.Compare(a.Name, b.Name) })
	return e, nil
}
