// Package roster keeps the saved agents: their instructions, tools and knowledge, and who may use them.
// roster.go reads them, save.go checks and stores them, and manage.go shares, hands over and deletes them.
package roster

import (
	"context"
	"database/sql/driver"
	"fmt"
	"slices"

	"remit/internal/account/org"
	"remit/internal/account/provider"
	"remit/internal/lib/fault"
	"remit/internal/storage/store"
)

// A Roster holds the operations on saved agents.
type Roster struct {
	db        *store.DB
	providers *provider.Providers
	tools     Tools
	areas     Areas
	triggers  Triggers
}

// Tools are what an agent can be given.
type Tools interface {
	// Names returns the names of all tools, and of those that are on unless others are chosen.
	Names() (all, usual []string)
}

// Areas are the knowledge areas that an agent can be given.
type Areas interface {
	// FindID returns the id of an area that the actor may read, from its id or name.
	FindID(ctx context.Context, q store.Querier, who org.Actor, word string) (string, error)
}

// Triggers start agents' turns. They follow a change to an agent in the transaction that makes it.
type Triggers interface {
	// AgentChanged gives an agent's triggers its new tools.
	AgentChanged(ctx context.Context, tx *store.Tx, by org.Actor, before, after Agent) error
	// AgentDeleted ends an agent's triggers and turns.
	AgentDeleted(ctx context.Context, tx *store.Tx, by org.Actor, agentID string) error
	// AgentUnshared pauses the triggers that a person had of an agent.
	AgentUnshared(ctx context.Context, tx *store.Tx, by org.Actor, agentID, personID string) error
}

// New returns the operations on saved agents.
func New(db *store.DB, providers *provider.Providers, tools Tools, areas Areas, triggers Triggers) *Roster {
	return &Roster{db: db, providers: providers, tools: tools, areas: areas, triggers: triggers}
}

// Names is a stored list.
type Names []string

// Value implements driver.Valuer.
func (n Names) Value() (driver.Value, error) { return store.JSONValue(append([]string{}, n...)) }

// Scan implements sql.Scanner.
func (n *Names) Scan(column any) error { return store.ScanJSON(column, n) }

// Any returns anyone's agent, also a deleted one.
func Any(ctx context.Context, q store.Querier, id string) (Agent, error) {
	a, err := on(q).getAgent(ctx, id)
	return a, store.Found(err, "agent", id)
}

// For returns an agent that the person may use: their own, one that is shared with them, or for an admin any.
func For(ctx context.Context, q store.Querier, who org.Actor, id string) (Agent, error) {
	a, err := Any(ctx, q, id)
	if err != nil {
		return Agent{}, err
	}
	shared, err := on(q).sharedWith(ctx, id)
	if err != nil {
		return Agent{}, fmt.Errorf("reading whom the agent is shared with: %w", err)
	}
	mayUse := a.ManagedBy(who) || slices.Contains(shared, who.ID)
	if !mayUse || !a.DeletedAt.IsZero() {
		return Agent{}, fault.NotFound("agent", id).WithHint("It may have been deleted, or is not shared with %s.", who.Name)
	}
	return a, nil
}

// Usable returns a person's own agents and those that are shared with them, by name.
func Usable(ctx context.Context, q store.Querier, personID string) ([]Agent, error) {
	return on(q).agentsOf(ctx, personID)
}

// ManagedBy reports whether the agent's triggers and runs are the person's to see.
func (a Agent) ManagedBy(who org.Actor) bool { return a.OwnerID == who.ID || who.IsAdmin() }

// Managed is For, for its owner or an admin in person. The act completes "… can …".
func Managed(ctx context.Context, q store.Querier, who org.Actor, id, act string) (Agent, error) {
	if err := who.MustBeHuman(act); err != nil {
		return Agent{}, err
	}
	a, err := For(ctx, q, who, id)
	if err != nil {
		return Agent{}, err
	}
	if !a.ManagedBy(who) {
		return Agent{}, fault.Forbidden("not_owner", "only the agent's owner or an admin can %s", act)
	}
	return a, nil
}

// A Listed agent comes with its people.
type Listed struct {
	Agent
	OwnerName string
	// SharedWith is empty for those who do not manage it.
	SharedWith []org.Person
}

// Get returns an agent that the person may use.
func (ro *Roster) Get(ctx context.Context, who org.Actor, id string) (Listed, error) {
	if err := who.MustBeHuman("read saved agents"); err != nil {
		return Listed{}, err
	}
	a, err := For(ctx, ro.db.Read, who, id)
	if err != nil {
		return Listed{}, err
	}
	return listed(ctx, ro.db.Read, who, a)
}

// List returns the agents that the person may use, by name.
func (ro *Roster) List(ctx context.Context, who org.Actor) ([]Listed, error) {
	if err := who.MustBeHuman("read saved agents"); err != nil {
		return nil, err
	}
	whose := who.ID
	if who.IsAdmin() {
		whose = ""
	}
	agents, err := on(ro.db.Read).agentsOf(ctx, whose)
	if err != nil {
		return nil, fmt.Errorf("listing the saved agents: %w", err)
	}
	var list []Listed
	for _, a := range agents {
		l, err := listed(ctx, ro.db.Read, who, a)
		if err != nil {
			return nil, err
		}
		list = append(list, l)
	}
	return list, nil
}

func listed(ctx context.Context, q store.Querier, who org.Actor, a Agent) (Listed, error) {
	owner, err := org.Name(ctx, q, a.OwnerID)
	if err != nil {
		return Listed{}, err
	}
	l := Listed{Agent: a, OwnerName: owner}
	if !a.ManagedBy(who) {
		return l, nil
	}
	shared, err := on(q).sharedWith(ctx, a.ID)
	if err != nil {
		return Listed{}, fmt.Errorf("reading whom the agent is shared with: %w", err)
	}
	if len(shared) == 0 {
		return l, nil
	}
	people, err := org.Colleagues(ctx, q)
	if err != nil {
		return Listed{}, err
	}
	l.SharedWith = slices.DeleteFunc(people, func(p org.Person) bool { return !slices.Contains(shared, p.ID) })
	return l, nil
}

// SearchTool searches knowledge. An agent has it if it has a knowledge area.
const SearchTool = "search_knowledge"

// AllTools returns the tools that the agent's turns may use. It is never nil.
func (a Agent) AllTools() []string {
	tools := append([]string{}, a.Tools...)
	if len(a.Areas) > 0 {
		tools = append(tools, SearchTool)
	}
	return tools
}
