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

func excessOf(ctx context.Context, q store.Querier, w Workspace, owner org.Person, defaultLevel policy.Level) (e excess, _ error) {
	if !owner.Role.May(org.Loosen) && w.Level.Looser(defaultLevel) {
		e.level = defaultLevel
	}
	rules, err := on(q).rulesInForce(ctx, rulesInForceParams{w.ID, ""})
	for _, r := range rules {
		if r.Terms.Effect == policy.Allow && (r.AuthorID != owner.ID || !owner.Role.May(org.Chat)) {
			e.allows = append(e.allows, r)
		}
	}
	return e, err
}

// settle takes a workspace's excess away. The actor is as in the audit log.
func settle(ctx context.Context, tx *store.Tx, actor, id string, owner org.Person) error {
	w, err := on(tx).lockWorkspace(ctx, id)
	if err != nil || w.OwnerID != owner.ID {
		return err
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
			return err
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

// Settle brings a person's workspaces within their new role.
func Settle(ctx context.Context, tx *store.Tx, by org.Actor, p org.Person) error {
	all, err := on(tx).workspacesOf(ctx, p.ID)
	if err != nil {
		return err
	}
	for _, w := range all {
		if w.OwnerID != p.ID {
			continue
		}
		if err := settle(ctx, tx, by.ID, w.ID, p); err != nil {
			return err
		}
	}
	return nil
}

// SettleAll brings every workspace within its owner's role. It is for those that an earlier release
// let keep too much, and writes nothing if there is none.
func (ws *Workspaces) SettleAll(ctx context.Context) error {
	found, err := unsettled(ctx, ws.db.Read)
	if err != nil || len(found) == 0 {
		return err
	}
	return ws.db.Write(ctx, func(tx *store.Tx) error { return settleAll(ctx, tx, audit.System) })
}

func settleAll(ctx context.Context, tx *store.Tx, actor string) error {
	found, err := unsettled(ctx, tx)
	if err != nil {
		return err
	}
	for _, o := range found {
		if err := settle(ctx, tx, actor, o.workspaceID, o.owner); err != nil {
			return err
		}
	}
	return nil
}

type ownership struct {
	workspaceID string
	owner       org.Person
}

// unsettled returns the workspaces that have an excess.
func unsettled(ctx context.Context, q store.Querier) (found []ownership, _ error) {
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
		return nil, err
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
