package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/lib/rooted"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
)

// Open returns the actor's workspace with that id or name, or the one that a folder belongs to.
// If there is none, an admin gets one made of the folder's git root, or else of the folder.
// An admin's shell gives their workspace's commands its PATH, and their own agents the variables to inherit from.
func (ws *Workspaces) Open(ctx context.Context, who org.Actor, folder string, from Shell) (Workspace, error) {
	w, err := ws.find(ctx, who, ws.machine.Expand(folder), ws.attach)
	if err != nil {
		return Workspace{}, err
	}
	if ownsIt := who.Human && w.OwnerID == who.ID && who.Role.May(org.Chat); !ownsIt { // then opening it changes nothing
		return w, nil
	}
	err = ws.db.Write(ctx, func(tx *store.Tx) (err error) {
		w, err = lock(ctx, tx, who, w.ID, "open a workspace")
		if err != nil {
			return err
		}
		w.OpenedAt = store.Now()
		if from.Path != "" && who.IsAdmin() {
			w.Path = text.Storable(from.Path)
		}
		return save(ctx, tx, w)
	})
	if err != nil {
		return Workspace{}, err
	}
	if len(from.Variables) > 0 && who.IsAdmin() {
		ws.shells.keep(shellKey{w.ID, who.ID}, from.Variables)
	}
	ws.work.Opened(w.ID)
	return w, nil
}

// A maker makes a workspace of a folder.
type maker func(ctx context.Context, who org.Actor, root string) (Workspace, error)

// find returns the workspace that a name or a folder stands for. For an admin's folder that belongs to none, it calls orMake.
func (ws *Workspaces) find(ctx context.Context, who org.Actor, folder string, orMake maker) (Workspace, error) {
	if !filepath.IsAbs(folder) || !who.IsAdmin() {
		return ws.among(ctx, who, folder)
	}
	folder, err := RealFolder(folder)
	if err != nil {
		return Workspace{}, err
	}
	w, found, err := nearest(ctx, ws.db.Read, folder)
	if err != nil {
		return Workspace{}, err
	}
	if !found {
		return orMake(ctx, who, ws.machine.rootOf(folder))
	}
	w, err = ws.Get(ctx, who, w.ID)
	if fault.Is(err, "not_found") {
		return Workspace{}, errPrivate(folder)
	}
	return w, err
}

// among looks only at the actor's workspaces, so it tells nothing of the server's folders.
func (ws *Workspaces) among(ctx context.Context, who org.Actor, name string) (Workspace, error) {
	all, err := ws.List(ctx, who)
	if err != nil {
		return Workspace{}, err
	}
	folder := filepath.Clean(name)
	all = slices.DeleteFunc(all, func(w Workspace) bool {
		return w.ID != name && w.Settings.Name != name && !rooted.Within(folder, w.Root) && !w.Holds(folder)
	})
	switch {
	case len(all) == 0 && filepath.IsAbs(name):
		return Workspace{}, fault.Forbidden("admin_required", "only an admin can make a folder of the server a workspace").
			WithHint("`remit workspace add NAME` makes one with a folder of its own, and --workspace NAME chooses it.")
	case len(all) == 0:
		return Workspace{}, fault.Invalid("%q is neither a full path nor one of your workspaces", name)
	case len(all) > 1 && !filepath.IsAbs(name):
		return Workspace{}, fault.Invalid("%d of your workspaces are named %q", len(all), name).
			WithHint("Use its id, from `remit workspace list`.")
	}
	return slices.MaxFunc(all, func(a, b Workspace) int { return a.closeness(folder) - b.closeness(folder) }), nil
}

// closeness ranks the workspaces that hold a folder, from 1 up. The one with the nearest folder above it comes
// first, and of two with the same, the one that was made of it.
func (w Workspace) closeness(folder string) (rank int) {
	for _, own := range w.Settings.Folders {
		switch {
		case !rooted.Within(folder, own):
		case own == w.Root:
			rank = max(rank, 2*len(own)+1)
		default:
			rank = max(rank, 2*len(own))
		}
	}
	return rank
}

// nearest returns the workspace that a real folder belongs to, whoever's it is.
func nearest(ctx context.Context, q store.Querier, folder string) (w Workspace, found bool, err error) {
	all, err := on(q).allWorkspaces(ctx)
	if err != nil {
		return Workspace{}, false, fmt.Errorf("listing the workspaces: %w", err)
	}
	for _, other := range all {
		if other.closeness(folder) > w.closeness(folder) {
			w, found = other, true
		}
	}
	return w, found, nil
}

// Adopt is Open for an agent that was started in a folder. That of an admin may make the folder a workspace, which starts at ask.
func (ws *Workspaces) Adopt(ctx context.Context, who org.Actor, folder string) (Workspace, error) {
	return ws.find(ctx, who, folder, ws.create)
}

// Nowhere returns the person's workspace without folders, for their external agents that start in the home folder or /.
// Every path lies outside it, and it is in no list.
func (ws *Workspaces) Nowhere(ctx context.Context, who org.Actor) (w Workspace, err error) {
	err = ws.db.Write(ctx, func(tx *store.Tx) error {
		w = Workspace{
			ID: store.NewID("ws"), OwnerID: who.ID, Root: "none:" + who.ID, CreatedAt: store.Now(),
			Level: policy.LevelAsk, Settings: Settings{Name: "No workspace"},
		}
		if _, err := on(tx).insertWorkspace(ctx, insertWorkspaceParams(w)); err != nil {
			return fmt.Errorf("making the workspace without folders: %w", err)
		}
		w, err = on(tx).workspaceAt(ctx, w.Root)
		return err
	})
	return w, err
}

func (ws *Workspaces) attach(ctx context.Context, who org.Actor, root string) (Workspace, error) {
	if err := who.MustAdminister("make a folder a workspace"); err != nil {
		return Workspace{}, err
	}
	return ws.create(ctx, who, root)
}

func (ws *Workspaces) create(ctx context.Context, who org.Actor, root string) (w Workspace, err error) {
	err = ws.db.Write(ctx, func(tx *store.Tx) error {
		if err := ws.admit(ctx, tx, who, "", root); err != nil {
			return err
		}
		w, err = insert(ctx, tx, who, store.NewID("ws"), filepath.Base(root), root)
		return err
	})
	return w, err
}

// Manage makes a workspace with an empty folder of its own, for anyone who may chat.
func (ws *Workspaces) Manage(ctx context.Context, who org.Actor, name string) (Workspace, error) {
	if err := who.MustBeHuman("make a workspace"); err != nil {
		return Workspace{}, err
	}
	if err := who.Role.Must(org.Chat); err != nil {
		return Workspace{}, err
	}
	name = tidyName(name)
	if name == "" {
		return Workspace{}, fault.Invalid("a workspace needs a name")
	}
	id := store.NewID("ws")
	root := filepath.Join(ws.machine.Managed, id)
	if err := os.MkdirAll(root, 0o700); err != nil {
		return Workspace{}, fault.Conflict("no_managed_folder", "cannot make the workspace's folder: %v", err).
			WithHint("An admin can start the server with REMIT_WORKSPACES set to a folder that it may write.")
	}
	var w Workspace
	err := ws.db.Write(ctx, func(tx *store.Tx) (err error) {
		w, err = insert(ctx, tx, who, id, name, root)
		return err
	})
	if err != nil {
		_ = os.Remove(root) // it is empty, and nothing names it
		return Workspace{}, err
	}
	return w, nil
}

// insert makes a workspace, or returns the one that another request has just made of the same folder.
func insert(ctx context.Context, tx *store.Tx, who org.Actor, id, name, root string) (Workspace, error) {
	settings, err := org.ReadSettings(ctx, tx)
	if err != nil {
		return Workspace{}, err
	}
	w := Workspace{
		ID: id, OwnerID: who.ID, Root: root, CreatedAt: store.Now(), OpenedAt: store.Now(),
		Level: policy.Lowest(settings.DefaultLevel, settings.Ceiling()), Settings: Settings{Name: name, Folders: []string{root}},
	}
	if !who.Human { // or an agent could leave a strict workspace for a looser one
		w.Level = policy.LevelAsk
	}
	created, err := on(tx).insertWorkspace(ctx, insertWorkspaceParams(w))
	if err != nil {
		return Workspace{}, fmt.Errorf("storing the workspace: %w", err)
	}
	if created > 0 {
		announce(ctx, tx, who.Act("workspace.created", w.ID, w.ID, "Made "+root+" a workspace."))
	}
	w, err = on(tx).workspaceAt(ctx, root)
	if err != nil {
		return Workspace{}, fmt.Errorf("reading the workspace at %s: %w", root, err)
	}
	return Get(ctx, tx, who, w.ID)
}
