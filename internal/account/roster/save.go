package roster

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"remit/internal/account/grant"
	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/audit"
	"remit/internal/storage/feed"
	"remit/internal/storage/store"
)

// The limits of what describes an agent.
const (
	maxName         = 80
	maxPurpose      = 1000
	maxInstructions = 64 << 10
	maxAreas        = 100
)

// A Draft is an agent as a person describes it.
type Draft struct {
	Name, Purpose, Instructions string
	Model                       string   // empty for the default
	Tools                       []string // nil for the usual ones
	Areas                       []string // ids or names
	WarnCalls, MaxCalls         int      // 0 for the workspace's
}

// Save creates an agent or, given its id, replaces one of the person's own. Its next turn uses the change.
func (ro *Roster) Save(ctx context.Context, who org.Actor, id string, d Draft) (saved Listed, err error) {
	if err := who.MustBeHuman("save an agent"); err != nil {
		return Listed{}, err
	}
	if err := who.Role.Must(org.Work); err != nil {
		return Listed{}, err
	}
	if err := ro.providers.CheckChoice(ctx, strings.TrimSpace(d.Model)); err != nil {
		return Listed{}, err
	}
	err = ro.db.Write(ctx, func(tx *store.Tx) (err error) {
		a := Agent{ID: store.NewID("agent"), OwnerID: who.ID, CreatedAt: store.Now()}
		if id != "" {
			a, err = lockOwn(ctx, tx, who, id)
			if err != nil {
				return err
			}
		}
		before := a
		if err := a.describe(d); err != nil {
			return err
		}
		if err := ro.equip(ctx, tx, who, &a, d); err != nil {
			return err
		}
		if err := a.save(ctx, tx); err != nil {
			return err
		}
		if err := ro.triggers.AgentChanged(ctx, tx, who, before, a); err != nil {
			return err
		}
		audit.RecordWith(ctx, tx, who.Act("agent.saved", "", a.ID, "Saved the agent "+a.Name+"."), a.Tools)
		feed.Append(ctx, tx, feed.Event{Kind: feed.Settings})
		saved, err = listed(ctx, tx, who, a)
		return err
	})
	return saved, err
}

// lockOwn refuses an admin too, since an agent's instructions run with the rights of those who use it.
func lockOwn(ctx context.Context, tx *store.Tx, who org.Actor, id string) (Agent, error) {
	if err := on(tx).lockAgent(ctx, id); err != nil {
		return Agent{}, fmt.Errorf("locking the agent: %w", err)
	}
	a, err := For(ctx, tx, who, id)
	if err != nil {
		return Agent{}, err
	}
	if a.OwnerID != who.ID {
		return Agent{}, fault.Forbidden("not_owner", "only the agent's owner can edit it").WithHint("An admin can hand it over.")
	}
	return a, nil
}

// save stores an agent, unless its owner has another of that name.
func (a Agent) save(ctx context.Context, tx *store.Tx) error {
	if err := on(tx).lockPerson(ctx, a.OwnerID); err != nil {
		return fmt.Errorf("locking the agent's owner: %w", err)
	}
	usable, err := on(tx).agentsOf(ctx, a.OwnerID)
	if err != nil {
		return fmt.Errorf("listing the owner's agents: %w", err)
	}
	for _, other := range usable {
		if other.ID != a.ID && other.OwnerID == a.OwnerID && strings.EqualFold(other.Name, a.Name) {
			return fault.Conflict("name_taken", "its owner has an agent called %q already", a.Name)
		}
	}
	return on(tx).putAgent(ctx, putAgentParams(a))
}

// Name tidies the name of an agent or a trigger.
func Name(typed string) (string, error) {
	name := strings.Join(strings.Fields(text.Storable(typed)), " ")
	if name == "" || len([]rune(name)) > maxName {
		return "", fault.Invalid("a name holds from 1 to %d characters", maxName)
	}
	return name, nil
}

// Model checks the name of a model, which may be empty.
func Model(typed string) (string, error) {
	name := strings.TrimSpace(typed)
	if name == "" {
		return "", nil
	}
	if _, _, err := org.SplitModel(name); err != nil {
		return "", err
	}
	return name, nil
}

func (a *Agent) describe(d Draft) (err error) {
	tidy := func(s string) string { return strings.TrimSpace(text.Storable(strings.ReplaceAll(s, "\r\n", "\n"))) }
	a.Name, err = Name(d.Name)
	if err != nil {
		return err
	}
	a.Purpose, a.Instructions = tidy(d.Purpose), tidy(d.Instructions)
	a.WarnCalls, a.MaxCalls = int64(d.WarnCalls), int64(d.MaxCalls)
	switch {
	case a.Instructions == "":
		return fault.Invalid("an agent needs instructions")
	case len(a.Instructions) > maxInstructions:
		return fault.TooLarge("instructions hold at most %d KiB", maxInstructions>>10).WithHint("Put longer material in a knowledge area.")
	case len([]rune(a.Purpose)) > maxPurpose:
		return fault.TooLarge("a purpose holds at most %d characters", maxPurpose)
	case min(d.WarnCalls, d.MaxCalls) < 0 || max(d.WarnCalls, d.MaxCalls) > workspace.MostCalls:
		return fault.Invalid("the limits on calls must be from 1 to %d", workspace.MostCalls)
	case d.MaxCalls > 0 && d.WarnCalls >= d.MaxCalls:
		return fault.Invalid("the warning must come before the limit of %s", text.Count(d.MaxCalls, "call"))
	}
	a.Model, err = Model(d.Model)
	return err
}

// equip gives an agent the draft's tools and areas. One that it has already may stay, even while it is not to be had.
func (ro *Roster) equip(ctx context.Context, q store.Querier, who org.Actor, a *Agent, d Draft) (err error) {
	a.Tools, err = ChooseTools(ro.tools, d.Tools, a.Tools)
	if err != nil {
		return err
	}
	if len(d.Areas) > maxAreas {
		return fault.TooLarge("an agent has at most %d knowledge areas", maxAreas)
	}
	areas := slices.Clone(d.Areas)
	for i, word := range areas {
		if slices.Contains(a.Areas, word) {
			continue
		}
		areas[i], err = ro.areas.FindID(ctx, q, who, word)
		if err != nil {
			return err
		}
	}
	a.Areas = slices.Compact(slices.Sorted(slices.Values(areas)))
	return nil
}

// UsualTools returns the tools that an agent or a task gets unless others are chosen.
func (ro *Roster) UsualTools() []string {
	_, usual := ro.tools.Names()
	return usual
}

// ChooseTools checks a choice of tools, of which those that were chosen before need not exist now. Nil chooses the usual ones.
func ChooseTools(from Tools, chosen, before []string) ([]string, error) {
	all, usual := from.Names()
	if chosen == nil {
		chosen = usual
	}
	var terms grant.Terms
	terms.Tools = chosen
	terms, err := terms.Tidy(slices.Concat(all, before))
	if err != nil {
		return nil, err
	}
	return terms.Tools, nil
}
