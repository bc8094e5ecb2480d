package workspace

import (
	"context"
	"fmt"
	"slices"

	"remit/internal/account/org"
	"remit/internal/lib/fault"
	"remit/internal/storage/store"
)

// HandOver makes someone else the workspace's owner. The one before keeps Publish.
func (ws *Workspaces) HandOver(ctx context.Context, who org.Actor, id, person string, confirmed bool) error {
	return ws.offer(ctx, who, id, person, "hand it over", func(tx *store.Tx, w Workspace, to org.Person) error {
		switch {
		case !to.Role.May(org.Work):
			return fault.Invalid("with the role %s, %s cannot own this workspace", to.Role, to.Name)
		case !to.Joined():
			return fault.Conflict("not_joined", "%s has not joined yet, so they cannot own this workspace", to.Name)
		case !confirmed:
			return fault.Conflict("confirmation_required", "%s would own %s, and only they could reverse that", to.Name, w.Settings.Name).
				WithHint("%s Confirm it, with --yes on the command line.", HandOverEffects(to))
		}
		if err := passOn(ctx, tx, who, w, to); err != nil {
			return err
		}
		return on(tx).putShare(ctx, putShareParams{id, who.ID, Publish})
	})
}

// HandOverEffects says what a workspace loses when that person becomes its owner.
func HandOverEffects(to org.Person) string {
	const forgets = "What it remembers to allow is forgotten."
	if to.Role.May(org.Loosen) {
		return forgets
	}
	return forgets + " A level looser than the default is lowered to that, since a " + string(to.Role) + " cannot choose one."
}

// Orphans lists, for an admin, the workspaces whose owners have been deactivated. The list gives no access.
func (ws *Workspaces) Orphans(ctx context.Context, who org.Actor) ([]Membership, error) {
	if err := who.MustAdminister("list the workspaces of deactivated people"); err != nil {
		return nil, err
	}
	all, err := orphansIn(ctx, ws.db.Read)
	if err != nil {
		return nil, err
	}
	var memberships []Membership
	for _, w := range all {
		owner, err := org.Name(ctx, ws.db.Read, w.OwnerID)
		if err != nil {
			return nil, err
		}
		memberships = append(memberships, Membership{Workspace: w, OwnerName: owner})
	}
	return memberships, nil
}

func orphansIn(ctx context.Context, q store.Querier) ([]Workspace, error) {
	all, err := on(q).orphans(ctx)
	if err != nil {
		return nil, fmt.Errorf("listing the workspaces of deactivated people: %w", err)
	}
	return slices.DeleteFunc(all, Workspace.unlisted), nil
}

// TakeOver makes an admin the owner of a workspace whose owner has been deactivated.
func (ws *Workspaces) TakeOver(ctx context.Context, who org.Actor, id string) error {
	if err := who.MustAdminister("take a workspace over"); err != nil {
		return err
	}
	return ws.db.Write(ctx, func(tx *store.Tx) error {
		// Locked first, so that of two admins the second finds it taken.
		if _, err := on(tx).lockWorkspace(ctx, id); err != nil && !store.Missing(err) {
			return fmt.Errorf("locking the workspace: %w", err)
		}
		all, err := orphansIn(ctx, tx)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(all, func(w Workspace) bool { return w.ID == id })
		if i < 0 {
			return fault.NotFound("workspace of a deactivated person", id).WithHint("`remit workspace orphans` lists them.")
		}
		return passOn(ctx, tx, who, all[i], who.Person)
	})
}

func passOn(ctx context.Context, tx *store.Tx, who org.Actor, w Workspace, to org.Person) error {
	announce(ctx, tx, who.Act("workspace.handed_over", w.ID, to.ID, fmt.Sprintf("Made %s the owner of %s.", to.Name, w.Settings.Name)))
	if _, err := on(tx).deleteShare(ctx, deleteShareParams{w.ID, to.ID}); err != nil {
		return fmt.Errorf("removing the new owner's share: %w", err)
	}
	if err := on(tx).setOwner(ctx, setOwnerParams{w.ID, to.ID}); err != nil {
		return fmt.Errorf("setting the workspace's owner: %w", err)
	}
	return trim(ctx, tx, who.ID, w.ID, to)
}
