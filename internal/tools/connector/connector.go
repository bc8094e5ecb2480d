// Package connector offers the tools of other MCP servers.
//
// What a connector lists is stored and pinned (pin.go), so its tools are offered
// without it running. A call is planned from that (plan.go, rule.go), and only
// running one starts the connector (link.go, session.go).
package connector

import (
	"context"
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

// An entry is a connector as it is stored at one moment. It never changes.
type entry struct {
	Connector
	link  *link
	tools []*offer // by name
}

// Open offers the tools of the stored connectors, and starts none of them. Close it afterwards.
func Open(ctx context.Context, c Config) (*Connectors, error) {
	cs := &Connectors{config: c}
	cs.life, cs.end = context.WithCancel(context.WithoutCancel(ctx))
	cs.entries.Store(&map[string]*entry{})
	cs.config.Reserved = slices.Clone(c.Reserved)
	for _, spec := range c.Box.Specs() {
		cs.config.Reserved = append(cs.config.Reserved, spec.Name)
	}
	cs.route(c.Peers)
	c.Box.Refresh = cs.Refresh
	return cs, cs.loadAll(ctx)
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
func (e *entry) tool(name string) (*offer, error) {
	i := slices.IndexFunc(e.tools, func(o *offer) bool { return o.Name == name })
	if i < 0 {
		i = slices.IndexFunc(e.tools, func(o *offer) bool { return o.OwnName == name })
	}
	if i < 0 {
		return nil, fault.NotFound("tool", name).WithHint("`remit connector tools %s` lists them.", e.Name)
	}
	return e.tools[i], nil
}

// change commits a change to one connector, and then offers its tools as they have become.
func (cs *Connectors) change(ctx context.Context, name string, f func(*store.Tx, *entry) error) error {
	return cs.revise(ctx, name, func(tx *store.Tx) (*link, error) {
		e, err := cs.find(name)
		if err != nil {
			return nil, err
		}
		return e.link, f(tx, e)
	})
}

// load reads one connector afresh, and keeps the link if it still leads to the
// same server. A connector that cannot be read is no longer offered.
func (cs *Connectors) load(ctx context.Context, name string, old *link) error {
	e, err := cs.read(ctx, name, old)
	entries := maps.Clone(*cs.entries.Load())
	delete(entries, name)
	if err == nil {
		entries[name] = e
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
	if old != nil && (err != nil || e.link != old) {
		old.close()
	}
	if store.Missing(err) {
		return nil
	}
	return err
}

func (cs *Connectors) read(ctx context.Context, name string, old *link) (*entry, error) {
	q := on(cs.config.DB.Read)
	c, err := q.getConnector(ctx, name)
	if err != nil {
		return nil, err
	}
	rows, err := q.listTools(ctx, name)
	if err != nil {
		return nil, err
	}
	e := &entry{Connector: c, link: old}
	if old == nil || old.origin != c.origin() || old.SealedSecrets != c.SealedSecrets {
		e.link = cs.newLink(c)
	}
	for _, row := range rows {
		e.tools = append(e.tools, cs.newOffer(c, row))
	}
	slices.SortFunc(e.tools, func(a, b *offer) int { return strings.Compare(a.Name, b.Name) })
	return e, nil
}
