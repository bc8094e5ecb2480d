// Package roster keeps the saved agents: their instructions, tools and knowledge, and who may use them.
package roster

import (
	"cmp"
	"context"
	"database/sql/driver"
	"slices"
	"strings"

	"remit/internal/account/org"
	"remit/internal/account/provider"
	"remit/internal/lib/fault"
	"remit/internal/storage/audit"
	"remit/internal/storage/feed"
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
		return a, err
	}
	shared, err := on(q).sharedWith(ctx, id)
	if err == nil && (!a.DeletedAt.IsZero() || !a.ManagedBy(who) && !slices.Contains(shared, who.ID)) {
		return Agent{}, fault.NotFound("agent", id).WithHint("It may have been deleted, or is not shared with %s.", who.Name)
	}
	return a, err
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
	if err == nil && !a.ManagedBy(who) {
		return Agent{}, fault.Forbidden("not_owner", "only the agent's owner or an admin can %s", act)
	}
	return a, err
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
func (ro *Roster) List(ctx context.Context, who org.Actor) (list []Listed, _ error) {
	if err := who.MustBeHuman("read saved agents"); err != nil {
		return nil, err
	}
	whose := who.ID
	if who.IsAdmin() {
		whose = ""
	}
	agents, err := on(ro.db.Read).agentsOf(ctx, whose)
	for _, a := range agents {
		l, err := listed(ctx, ro.db.Read, who, a)
		if err != nil {
			return nil, err
		}
		list = append(list, l)
	}
	return list, err
}

func listed(ctx context.Context, q store.Querier, who org.Actor, a Agent) (l Listed, err error) {
	l.Agent = a
	l.OwnerName, err = org.Name(ctx, q, a.OwnerID)
	if err != nil || !a.ManagedBy(who) {
		return l, err
	}
	shared, err := on(q).sharedWith(ctx, a.ID)
	if err != nil || len(shared) == 0 {
		return l, err
	}
	people, err := org.Colleagues(ctx, q)
	l.SharedWith = slices.DeleteFunc(people, func(p org.Person) bool { return !slices.Contains(shared, p.ID) })
	return l, err
}

// manage runs an act of the agent's owner or an admin, under the agent's lock.
func (ro *Roster) manage(ctx context.Context, who org.Actor, id, act string, f func(*store.Tx, Agent) error) error {
	return ro.db.Write(ctx, func(tx *store.Tx) error {
		if err := on(tx).lockAgent(ctx, id); err != nil {
			return err
		}
		a, err := Managed(ctx, tx, who, id, act)
		if err != nil {
			return err
		}
		feed.Append(ctx, tx, feed.Event{Kind: feed.Settings})
		return f(tx, a)
	})
}

// Delete removes an agent and its triggers, and stops its turns. Its conversations stay readable.
func (ro *Roster) Delete(ctx context.Context, who org.Actor, id string) error {
	return ro.manage(ctx, who, id, "delete it", func(tx *store.Tx, a Agent) error {
		a.DeletedAt = store.Now()
		audit.Record(ctx, tx, who.Act("agent.deleted", "", id, "Deleted the agent "+a.Name+"."))
		if err := on(tx).putAgent(ctx, putAgentParams(a)); err != nil {
			return err
		}
		return ro.triggers.AgentDeleted(ctx, tx, who, id)
	})
}

// Share lets a colleague read and use an agent. They are named as for org.Find.
func (ro *Roster) Share(ctx context.Context, who org.Actor, id, person string) error {
	return ro.manage(ctx, who, id, "share it", func(tx *store.Tx, a Agent) error {
		if err := cmp.Or(who.Role.Must(org.Work), org.MustHave(ctx, tx, org.Sharing)); err != nil {
			return err
		}
		to, err := colleague(ctx, tx, a, person)
		if err != nil {
			return err
		}
		audit.Record(ctx, tx, who.Act("agent.shared", "", id, "Shared the agent "+a.Name+" with "+to.Name+"."))
		return on(tx).putShare(ctx, putShareParams{id, to.ID})
	})
}

// Unshare takes that back. Turns under way go on, and no new one starts.
func (ro *Roster) Unshare(ctx context.Context, who org.Actor, id, person string) error {
	return ro.manage(ctx, who, id, "stop sharing it", func(tx *store.Tx, a Agent) error {
		from, err := colleague(ctx, tx, a, person)
		if err != nil {
			return err
		}
		audit.Record(ctx, tx, who.Act("agent.unshared", "", id, "Stopped sharing the agent "+a.Name+" with "+from.Name+"."))
		return cmp.Or(on(tx).deleteShare(ctx, deleteShareParams{id, from.ID}), ro.triggers.AgentUnshared(ctx, tx, who, id, from.ID))
	})
}

// HandOver gives an agent another owner, for an admin. The old one may still use it, and its triggers keep their owners.
func (ro *Roster) HandOver(ctx context.Context, who org.Actor, id, person string) error {
	if err := who.MustAdminister("hand an agent over"); err != nil {
		return err
	}
	return ro.manage(ctx, who, id, "hand it over", func(tx *store.Tx, a Agent) error {
		to, err := colleague(ctx, tx, a, person)
		if err != nil {
			return err
		}
		if !to.Role.May(org.Work) {
			return fault.Invalid("with the role %s, %s cannot own an agent", to.Role, to.Name)
		}
		if err := cmp.Or(on(tx).putShare(ctx, putShareParams{id, a.OwnerID}), on(tx).deleteShare(ctx, deleteShareParams{id, to.ID})); err != nil {
			return err
		}
		a.OwnerID = to.ID
		audit.Record(ctx, tx, who.Act("agent.handed_over", "", id, "Handed the agent "+a.Name+" over to "+to.Name+"."))
		return a.save(ctx, tx)
	})
}

func colleague(ctx context.Context, q store.Querier, a Agent, person string) (org.Person, error) {
	people, err := org.Colleagues(ctx, q)
	if err != nil {
		return org.Person{}, err
	}
	p, err := org.Find(people, person)
	if err == nil && p.ID == a.OwnerID {
		err = fault.Invalid("%s owns this agent", p.Name)
	}
	return p, err
}

// save stores an agent, unless its owner has another of that name.
func (a Agent) save(ctx context.Context, tx *store.Tx) error {
	if err := on(tx).lockPerson(ctx, a.OwnerID); err != nil {
		return err
	}
	others, err := on(tx).agentsOf(ctx, a.OwnerID)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(others, func(o Agent) bool { return o.ID != a.ID && o.OwnerID == a.OwnerID && strings.EqualFold(o.Name, a.Name) }) {
		return fault.Conflict("name_taken", "its owner has an agent called %q already", a.Name)
	}
	return on(tx).putAgent(ctx, putAgentParams(a))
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
