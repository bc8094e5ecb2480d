// Package workspace keeps the folders that agents work in, with their level,
// settings, variables and remembered decisions.
//
// A workspace has one owner, who may share it (share.go). For anyone else it does not exist. open.go finds the
// workspace of a folder, and neighbour.go keeps workspaces out of each other.
package workspace

import (
	"context"
	"fmt"
	"slices"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/lib/vault"
	"remit/internal/storage/audit"
	"remit/internal/storage/feed"
	"remit/internal/storage/store"
)

// Workspaces holds the operations on workspaces.
type Workspaces struct {
	db      *store.DB
	vault   *vault.Vault
	machine Machine
	work    UnderWay

	shells shells
}

// UnderWay is the work that goes on in workspaces.
type UnderWay interface {
	// Opened is told that a person has opened a workspace, so that its first call can be prepared.
	Opened(workspaceID string)
	// Unshared ends a person's work in a workspace, in the transaction that takes it from them.
	Unshared(ctx context.Context, tx *store.Tx, by org.Actor, personID, workspaceID string) error
}

// New returns the operations on the workspaces of a machine. The vault seals their secret variables.
func New(db *store.DB, secrets *vault.Vault, machine Machine, work UnderWay) *Workspaces {
	return &Workspaces{db: db, vault: secrets, machine: machine, work: work}
}

// Machine returns the places on this machine that bear on every workspace.
func (ws *Workspaces) Machine() Machine { return ws.machine }

// Get returns a workspace that the actor may see. Any other does not exist for them.
func Get(ctx context.Context, q store.Querier, who org.Actor, id string) (Workspace, error) {
	w, _, err := Enter(ctx, q, who, id)
	return w, err
}

// Folders returns any workspace's folders.
func Folders(ctx context.Context, q store.Querier, id string) ([]string, error) {
	w, err := on(q).getWorkspace(ctx, id)
	return w.Settings.Folders, store.Found(err, "workspace", id)
}

// Get returns a workspace that the actor may see.
func (ws *Workspaces) Get(ctx context.Context, who org.Actor, id string) (Workspace, error) {
	return Get(ctx, ws.db.Read, who, id)
}

// List returns the actor's own workspaces, the last opened first, and then those shared with them.
func (ws *Workspaces) List(ctx context.Context, who org.Actor) ([]Workspace, error) {
	all, err := on(ws.db.Read).workspacesOf(ctx, who.ID)
	if err != nil {
		return nil, fmt.Errorf("listing the person's workspaces: %w", err)
	}
	return slices.DeleteFunc(all, Workspace.unlisted), nil
}

// unlisted reports whether the workspace has been removed, or is the one for agents that start in none.
func (w Workspace) unlisted() bool { return len(w.Settings.Folders) == 0 }

// SetLevel stores the workspace's level. The gate explains and confirms a raise first.
func SetLevel(ctx context.Context, tx *store.Tx, who org.Actor, id string, level policy.Level) error {
	w, err := lock(ctx, tx, who, id, "change a level")
	if err != nil {
		return err
	}
	if w.Level == level {
		return nil
	}
	announce(ctx, tx, who.Act("workspace.level", id, id, "Changed the level from "+string(w.Level)+" to "+string(level)+"."))
	w.Level = level
	return save(ctx, tx, w)
}

// ConfigureOrg changes the organisation's settings. Turning looser levels off lowers every workspace to ask, so that
// turning them on again raises nobody. A stricter default level lowers those whose owners cannot choose a level.
func (ws *Workspaces) ConfigureOrg(ctx context.Context, who org.Actor, c org.Change) error {
	return ws.db.Write(ctx, func(tx *store.Tx) error {
		if err := org.Configure(ctx, tx, who, c); err != nil {
			return err
		}
		if c.LooserLevels != nil && !*c.LooserLevels {
			return on(tx).lowerAll(ctx)
		}
		if c.DefaultLevel == nil {
			return nil
		}
		return trimAll(ctx, tx, who.ID)
	})
}

// lock returns a workspace that its owner, in person, is about to change.
func lock(ctx context.Context, tx *store.Tx, who org.Actor, id, act string) (Workspace, error) {
	if err := who.MustBeHuman(act); err != nil {
		return Workspace{}, err
	}
	w, err := Get(ctx, tx, who, id)
	if err != nil {
		return Workspace{}, err
	}
	if w.OwnerID != who.ID {
		return Workspace{}, fault.Forbidden("not_yours", "only the workspace's owner can %s", act)
	}
	if err := who.Role.Must(org.Chat); err != nil {
		return Workspace{}, err
	}
	return on(tx).lockWorkspace(ctx, id)
}

func save(ctx context.Context, tx *store.Tx, w Workspace) error {
	if err := on(tx).updateWorkspace(ctx, updateWorkspaceParams{w.ID, w.Level, w.Settings, w.Path, w.OpenedAt}); err != nil {
		return fmt.Errorf("saving the workspace %s: %w", w.Settings.Name, err)
	}
	return nil
}

func announce(ctx context.Context, tx *store.Tx, act audit.Act) {
	audit.Record(ctx, tx, act)
	feed.Append(ctx, tx, feed.Event{Kind: feed.Workspace, WorkspaceID: act.WorkspaceID, Subject: act.WorkspaceID})
}
