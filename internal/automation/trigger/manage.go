package trigger

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"remit/internal/account/org"
	"remit/internal/account/roster"
	"remit/internal/automation/deliver"
	"remit/internal/decide/policy"
	"remit/internal/gate"
	"remit/internal/lib/fault"
	"remit/internal/storage/audit"
	"remit/internal/storage/store"
)

// get returns a trigger that the person may see: as its owner, a deputy or an admin.
func get(ctx context.Context, q store.Querier, who org.Actor, id string) (Trigger, error) {
	if err := who.MustBeHuman("see tasks and triggers"); err != nil {
		return Trigger{}, err
	}
	t, err := read(ctx, q, id)
	if store.Missing(err) {
		return Trigger{}, errNoSuch(id)
	}
	if err != nil {
		return Trigger{}, err
	}
	maySee := t.ManagedBy(who) || slices.Contains(t.Setup.Deputies, who.ID)
	if !maySee || !t.DeletedAt.IsZero() {
		return Trigger{}, errNoSuch(id)
	}
	return t, nil
}

func errNoSuch(id string) error { return fault.NotFound("task or trigger", id) }

// lock locks a trigger that has not been deleted.
func lock(ctx context.Context, tx *store.Tx, id string) (Trigger, error) {
	t, err := lockAny(ctx, tx, id)
	if store.Missing(err) {
		return Trigger{}, errNoSuch(id)
	}
	if err != nil {
		return Trigger{}, err
	}
	if !t.DeletedAt.IsZero() {
		return Trigger{}, errNoSuch(id)
	}
	return t, nil
}

// ManagedBy reports whether the person may run, pause and delete the trigger.
func (t Trigger) ManagedBy(who org.Actor) bool { return t.OwnerID == who.ID || who.IsAdmin() }

// managed returns a trigger on which the person may act: as its owner or an admin.
func managed(ctx context.Context, q store.Querier, who org.Actor, id, act string) (Trigger, error) {
	t, err := get(ctx, q, who, id)
	if err != nil {
		return Trigger{}, err
	}
	if !t.ManagedBy(who) {
		return Trigger{}, fault.Forbidden("not_owner", "only its owner or an admin can %s this %s", act, t.Noun())
	}
	return t, nil
}

// manage runs such an act under the trigger's lock, and stores what f has changed.
func (ts *Triggers) manage(ctx context.Context, who org.Actor, id, act string, f func(*store.Tx, *Trigger) error) error {
	return ts.db.Write(ctx, func(tx *store.Tx) error { return manageIn(ctx, tx, who, id, act, f) })
}

func manageIn(ctx context.Context, tx *store.Tx, who org.Actor, id, act string, f func(*store.Tx, *Trigger) error) error {
	if _, err := lock(ctx, tx, id); err != nil {
		return err
	}
	t, err := managed(ctx, tx, who, id, act)
	if err != nil {
		return err
	}
	if err := f(tx, &t); err != nil {
		return err
	}
	t.announce(ctx, tx)
	if err := t.lead(ctx, tx); err != nil {
		return err
	}
	return t.save(ctx, tx)
}

// record writes to the audit log. The summary is the verb, the trigger's noun and name, and more.
func (t Trigger) record(ctx context.Context, tx *store.Tx, who org.Actor, action, verb, more string) {
	audit.Record(ctx, tx, who.Act("trigger."+action, t.Setup.WorkspaceID, t.ID, verb+" the "+t.Noun()+" "+t.Setup.Name+more+"."))
}

// Pause pauses or resumes a trigger. A run under way goes on, and no due time from the pause is made up for.
func (ts *Triggers) Pause(ctx context.Context, who org.Actor, id string, paused bool) error {
	return ts.manage(ctx, who, id, "pause or resume", func(tx *store.Tx, t *Trigger) error {
		if t.Paused == paused {
			return nil
		}
		t.Paused = paused
		if paused {
			t.record(ctx, tx, who, "paused", "Paused", "")
			return t.arm(ts.now())
		}
		if err := t.mustBeAccepted(who); err != nil {
			return err
		}
		if err := t.mayRun(ctx, tx, t.OwnerID); err != nil {
			return err
		}
		t.Offered = false
		if t.Kind == Mail && t.Secret == "" {
			return fault.Conflict("no_password", "the mailbox's password is needed").WithHint("Edit the trigger, and give it.")
		}
		if err := t.mustFitLimit(ctx, tx); err != nil {
			return err
		}
		t.record(ctx, tx, who, "resumed", "Resumed", "")
		return t.arm(ts.now())
	})
}

// mustBeAccepted keeps others from using the rights of an owner who has not agreed to the trigger.
func (t Trigger) mustBeAccepted(who org.Actor) error {
	if t.Offered && t.OwnerID != who.ID {
		return fault.Forbidden("not_accepted", "this %s was handed over, and only its new owner can run or resume it", t.Noun()).
			WithHint("They accept it by resuming it.")
	}
	return nil
}

// mayRun refuses a person who lacks the trigger's workspace or its agent.
func (t Trigger) mayRun(ctx context.Context, q store.Querier, personID string) error {
	if err := mayWork(ctx, q, personID, t.Setup.WorkspaceID); err != nil {
		return err
	}
	if t.AgentID == "" {
		return nil
	}
	who, err := org.AgentOf(ctx, q, personID)
	if err != nil {
		return err
	}
	_, err = roster.For(ctx, q, who, t.AgentID)
	return err
}

// HandOver gives a trigger another owner, for an admin. It loses its secret, and is paused until they resume it.
// It keeps no looser level than they could choose for it now. A task goes on in a conversation of theirs.
func (ts *Triggers) HandOver(ctx context.Context, who org.Actor, id, person string) error {
	if err := who.MustAdminister("hand a task or a trigger over"); err != nil {
		return err
	}
	return ts.manage(ctx, who, id, "hand over", func(tx *store.Tx, t *Trigger) error {
		people, err := org.Colleagues(ctx, tx)
		if err != nil {
			return err
		}
		p, err := org.Find(people, person)
		if err != nil {
			return err
		}
		if p.ID == t.OwnerID {
			return nil
		}
		if err := t.giveTo(ctx, tx, p); err != nil {
			return err
		}
		if err := t.arm(ts.now()); err != nil {
			return err
		}
		t.record(ctx, tx, who, "handed_over", "Handed", " over to "+p.Name)
		return deliver.Notify(ctx, tx, []string{p.ID}, t.source().HandedOver(who.Name, t.Path()))
	})
}

// giveTo makes a person the owner of a locked trigger, and takes from it all that was the last owner's.
func (t *Trigger) giveTo(ctx context.Context, tx *store.Tx, p org.Person) error {
	err := t.mayRun(ctx, tx, p.ID)
	if _, refused := errors.AsType[*fault.Error](err); refused {
		return fault.Conflict("cannot_own", "%s cannot run this %s", p.Name, t.Noun()).
			WithHint("They need a role that may work, and a share in its workspace and in its agent, if it has one.")
	}
	if err != nil {
		return err
	}
	owner := org.Actor{Person: p}
	shield, err := gate.ReadShield(ctx, tx, owner, t.Setup.WorkspaceID, "")
	if err != nil {
		return err
	}
	t.OwnerID = p.ID
	t.Paused, t.Offered = true, true
	t.Secret = ""
	t.Failures = 0
	t.FailureToldAt, t.SkipToldAt = store.Time{}, store.Time{}
	t.Setup.Level = policy.Lowest(t.Setup.Level, shield.InForce)
	t.Setup.Deputies = slices.DeleteFunc(t.Setup.Deputies, func(id string) bool { return id == p.ID })
	if err := t.dismissDeputies(ctx, tx); err != nil {
		return err
	}
	return t.openConversation(ctx, tx, owner)
}

// PauseAll pauses a person's triggers in a workspace or, if its id is empty, everywhere.
// It is for when they lose the right to them.
func PauseAll(ctx context.Context, tx *store.Tx, by org.Actor, personID, workspaceID string) error {
	ids, err := on(tx).triggersOwnedBy(ctx, personID)
	if err != nil {
		return fmt.Errorf("finding the person's triggers: %w", err)
	}
	return changeAll(ctx, tx, ids, func(t *Trigger) error {
		if workspaceID == "" || t.Setup.WorkspaceID == workspaceID {
			t.suspend(ctx, tx, by)
		}
		return nil
	})
}

// AgentUnshared pauses a person's triggers of an agent that is no longer shared with them, unless they can still run them.
func (*Triggers) AgentUnshared(ctx context.Context, tx *store.Tx, by org.Actor, agentID, personID string) error {
	ids, err := on(tx).triggersOfAgent(ctx, agentID)
	if err != nil {
		return fmt.Errorf("finding the agent's triggers: %w", err)
	}
	return changeAll(ctx, tx, ids, func(t *Trigger) error {
		if t.OwnerID == personID && t.mayRun(ctx, tx, personID) != nil {
			t.suspend(ctx, tx, by)
		}
		return nil
	})
}

func (t *Trigger) suspend(ctx context.Context, tx *store.Tx, by org.Actor) {
	if t.Paused {
		return
	}
	t.Paused = true
	t.DueAt, t.NextAt = store.Time{}, store.Time{}
	t.record(ctx, tx, by, "paused", "Paused", ", since its owner may no longer run it")
}

// changeAll locks, changes and saves each of the triggers. It checks nobody's rights.
func changeAll(ctx context.Context, tx *store.Tx, ids []string, change func(*Trigger) error) error {
	for _, id := range ids {
		t, err := lockAny(ctx, tx, id)
		if err != nil {
			return err
		}
		if err := change(&t); err != nil {
			return err
		}
		if err := t.save(ctx, tx); err != nil {
			return err
		}
	}
	return nil
}
