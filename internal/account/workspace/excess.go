package workspace

import (
	"context"
	"fmt"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/storage/audit"
	"remit/internal/storage/store"
)

// An excess is what a workspace lets run unasked beyond what its owner could have chosen, or has.
//
// Without the right to loosen a level, that is any level above the organisation's default. An allow that is remembered for
// the whole workspace is one owner's decision, so it neither passes to the next nor outlasts their right to make and remove
// one. Rejections stay, since they only make it stricter.
type excess struct {
	level  policy.Level // to lower it to, or empty
	allows []Remembered
}

func excessOf(ctx context.Context, q store.Querier, w Workspace, owner org.Person, defaultLevel policy.Level) (excess, error) {
	var e excess
	if !owner.Role.May(org.Loosen) && w.Level.Looser(defaultLevel) {
		e.level = defaultLevel
	}
	rules, err := on(q).rulesInForce(ctx, rulesInForceParams{w.ID, ""})
	if err != nil {
		return excess{}, fmt.Errorf("reading the remembered decisions: %w", err)
	}
	for _, r := range rules {
		ownersOwn := r.AuthorID == owner.ID && owner.Role.May(org.Chat)
		if r.Terms.Effect == policy.Allow && !ownersOwn {
			e.allows = append(e.allows, r)
		}
	}
	return e, nil
}

// trim takes a workspace's excess away. The actor is as in the audit log.
func trim(ctx context.Context, tx *store.Tx, actor, id string, owner org.Person) error {
	w, err := on(tx).lockWorkspace(ctx, id)
	if err != nil {
		return fmt.Errorf("locking the workspace: %w", err)
	}
	if w.OwnerID != owner.ID { // it was handed over meanwhile
		return nil
	}
	settings, err := org.ReadSettings(ctx, tx)
	if err != nil {
		return err
	}
	e, err := excessOf(ctx, tx, w, owner, settings.DefaultLevel)
	if err != nil {
		return err
	}
	since := fmt.Sprintf("since its owner is now %s, with the role %s", owner.Name, owner.Role)
	for _, r := range e.allows {
		summary := "Forgot, " + since + ": " + r.Sentence() + "."
		announce(ctx, tx, audit.Act{Actor: actor, Action: "rule.removed", WorkspaceID: id, Subject: r.ID, Summary: summary})
		if err := on(tx).deleteRule(ctx, r.ID); err != nil {
			return fmt.Errorf("forgetting a decision: %w", err)
		}
	}
	if e.level == "" {
		return nil
	}
	summary := fmt.Sprintf("Lowered the level from %s to the default, %s, %s.", w.Level, e.level, since)
	announce(ctx, tx, audit.Act{Actor: actor, Action: "workspace.level", WorkspaceID: id, Subject: id, Summary: summary})
	w.Level = e.level
	return save(ctx, tx, w)
}

// TrimToRole brings a person's workspaces within their new role.
func TrimToRole(ctx context.Context, tx *store.Tx, by org.Actor, p org.Person) error {
	all, err := on(tx).workspacesOf(ctx, p.ID)
	if err != nil {
		return fmt.Errorf("listing the person's workspaces: %w", err)
	}
	for _, w := range all {
		if w.OwnerID != p.ID {
			continue
		}
		if err := trim(ctx, tx, by.ID, w.ID, p); err != nil {
			return err
		}
	}
	return nil
}

// TrimAllToRoles brings every workspace within its owner's role. It is for those that an earlier release
// let keep too much, and writes nothing if there is none.
func (ws *Workspaces) TrimAllToRoles(ctx context.Context) error {
	found, err := withExcess(ctx, ws.db.Read)
	if err != nil {
		return err
	}
	if len(found) == 0 {
		return nil
	}
	return ws.db.Write(ctx, func(tx *store.Tx) error { return trimAll(ctx, tx, audit.System) })
}

func trimAll(ctx context.Context, tx *store.Tx, actor string) error {
	found, err := withExcess(ctx, tx)
	if err != nil {
		return err
	}
	for _, o := range found {
		if err := trim(ctx, tx, actor, o.workspaceID, o.owner); err != nil {
			return err
		}
	}
	return nil
}

type ownership struct {
	workspaceID string
	owner       org.Person
}

// withExcess returns the workspaces that have an excess.
func withExcess(ctx context.Context, q store.Querier) (found []ownership, _ error) {
	people, err := org.Everyone(ctx, q)
	if err != nil {
		return nil, err
	}
	owners := map[string]org.Person{}
	for _, p := range people {
		owners[p.ID] = p
	}
	settings, err := org.ReadSettings(ctx, q)
	if err != nil {
		return nil, err
	}
	all, err := on(q).allWorkspaces(ctx)
	if err != nil {
		return nil, fmt.Errorf("listing the workspaces: %w", err)
	}
	for _, w := range all {
		e, err := excessOf(ctx, q, w, owners[w.OwnerID], settings.DefaultLevel)
		if err != nil {
			return nil, err
		}
		if e.level != "" || len(e.allows) > 0 {
			found = append(found, ownership{w.ID, owners[w.OwnerID]})
		}
	}
	return found, nil
}
