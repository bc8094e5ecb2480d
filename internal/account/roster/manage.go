package roster

import (
	"context"
	"fmt"

	"remit/internal/account/org"
	"remit/internal/lib/fault"
	"remit/internal/storage/audit"
	"remit/internal/storage/feed"
	"remit/internal/storage/store"
)

// manage runs an act of the agent's owner or an admin, under the agent's lock.
func (ro *Roster) manage(ctx context.Context, who org.Actor, id, act string, f func(*store.Tx, Agent) error) error {
	return ro.db.Write(ctx, func(tx *store.Tx) error {
		if err := on(tx).lockAgent(ctx, id); err != nil {
			return fmt.Errorf("locking the agent: %w", err)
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
		if err := on(tx).putAgent(ctx, putAgentParams(a)); err != nil {
			return fmt.Errorf("deleting the agent: %w", err)
		}
		audit.Record(ctx, tx, who.Act("agent.deleted", "", id, "Deleted the agent "+a.Name+"."))
		return ro.triggers.AgentDeleted(ctx, tx, who, id)
	})
}

// Share lets a colleague read and use an agent. They are named as for org.Find.
func (ro *Roster) Share(ctx context.Context, who org.Actor, id, person string) error {
	return ro.manage(ctx, who, id, "share it", func(tx *store.Tx, a Agent) error {
		if err := who.Role.Must(org.Work); err != nil {
			return err
		}
		if err := org.MustHave(ctx, tx, org.Sharing); err != nil {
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
		if err := on(tx).deleteShare(ctx, deleteShareParams{id, from.ID}); err != nil {
			return fmt.Errorf("removing the share: %w", err)
		}
		audit.Record(ctx, tx, who.Act("agent.unshared", "", id, "Stopped sharing the agent "+a.Name+" with "+from.Name+"."))
		return ro.triggers.AgentUnshared(ctx, tx, who, id, from.ID)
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
		if err := on(tx).putShare(ctx, putShareParams{id, a.OwnerID}); err != nil {
			return fmt.Errorf("sharing the agent with its last owner: %w", err)
		}
		if err := on(tx).deleteShare(ctx, deleteShareParams{id, to.ID}); err != nil {
			return fmt.Errorf("removing the new owner's share: %w", err)
		}
		a.OwnerID = to.ID
		audit.Record(ctx, tx, who.Act("agent.handed_over", "", id, "Handed the agent "+a.Name+" over to "+to.Name+"."))
		return a.save(ctx, tx)
	})
}

// colleague finds an active person other than the agent's owner.
func colleague(ctx context.Context, q store.Querier, a Agent, person string) (org.Person, error) {
	people, err := org.Colleagues(ctx, q)
	if err != nil {
		return org.Person{}, err
	}
	p, err := org.Find(people, person)
	if err != nil {
		return org.Person{}, err
	}
	if p.ID == a.OwnerID {
		return org.Person{}, fault.Invalid("%s owns this agent", p.Name)
	}
	return p, nil
}
