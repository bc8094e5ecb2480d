package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/lib/rooted"
	"remit/internal/storage/store"
)

// Gone is the fault for a workspace's folder that is no longer at its path.
func Gone(folder string) *fault.Error {
	return fault.Conflict("folder_gone", "the workspace's folder %s has gone", folder).WithHint(
		"If it was moved, name its new place in the workspace's settings, or with `remit workspace move`. " +
			"If it was deleted, make it again, and undo can bring its files back; or give it up with `remit workspace remove`.")
}

// GoneFolders returns the workspace's folders that are no longer at their paths. One that lies in another is the agent's to delete.
func (w Workspace) GoneFolders() []string { return GoneOf(w.Settings.Folders) }

// GoneOf is GoneFolders for a workspace's list of folders.
func GoneOf(folders []string) (gone []string) {
	for _, folder := range Outermost(folders) {
		if _, err := os.Lstat(folder); errors.Is(err, fs.ErrNotExist) {
			gone = append(gone, folder)
		}
	}
	return gone
}

// A Move is a folder's change of place.
type Move struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// Apply returns where a path is afterwards.
func (m Move) Apply(path string) string {
	if !rooted.Within(path, m.From) {
		return path
	}
	return m.To + path[len(m.From):]
}

// Move points a workspace and its remembered decisions at the new place of a folder that has gone, and returns
// the real paths. Naming the old place makes the folder again, empty. People call undo's Move, which takes the versions along.
func (ws *Workspaces) Move(ctx context.Context, tx *store.Tx, who org.Actor, id string, m Move) (Move, error) {
	w, err := lockGone(ctx, tx, who, id, "move it")
	if err != nil {
		return Move{}, err
	}
	gone := w.GoneFolders()
	if m.From == "" && len(gone) == 1 {
		m.From = gone[0]
	}
	if !slices.Contains(gone, m.From) {
		return m, fault.Invalid("say which of the folders that have gone is meant: %q", gone)
	}
	if m.To == m.From {
		announce(ctx, tx, who.Act("workspace.moved", id, id, "Made "+m.From+" again, empty."))
		if err := os.MkdirAll(m.From, 0o700); err != nil {
			return m, fault.Conflict("no_folder", "cannot make the folder: %v", err)
		}
		return m, nil
	}
	admitted, err := ws.admitAll(ctx, tx, who, w, []string{m.To})
	if err != nil {
		return m, err
	}
	m.To = admitted[0]
	if err := makeWay(ctx, tx, who, w, m.To); err != nil {
		return m, err
	}
	for i, folder := range w.Settings.Folders {
		w.Settings.Folders[i] = m.Apply(folder)
	}
	summary := fmt.Sprintf("Pointed %s at %s, in place of %s.", w.Settings.Name, m.To, m.From)
	announce(ctx, tx, who.Act("workspace.moved", id, id, summary))
	if err := on(tx).placeWorkspace(ctx, placeWorkspaceParams{id, m.Apply(w.Root), w.Level, w.Settings}); err != nil {
		return m, fmt.Errorf("storing the new place: %w", err)
	}
	if err := moveGivenSecrets(ctx, tx, id, m); err != nil {
		return m, err
	}
	return m, moveRules(ctx, tx, id, m)
}

// makeWay removes the workspace that the first command at the new place has made of it, unless that has been used.
func makeWay(ctx context.Context, tx *store.Tx, who org.Actor, w Workspace, folder string) error {
	other, err := on(tx).workspaceAt(ctx, folder)
	if store.Missing(err) || other.ID == w.ID {
		return nil
	}
	if err != nil {
		return fmt.Errorf("looking for a workspace at %s: %w", folder, err)
	}
	use, err := on(tx).countUse(ctx, other.ID)
	if err != nil {
		return fmt.Errorf("checking whether %s has been used: %w", other.Settings.Name, err)
	}
	if use.Turns+use.Records > 0 {
		return fault.Conflict("workspace_exists", "%s is the workspace %s by now, which has been used", folder, other.Settings.Name).
			WithHint("Go on in that one, and remove this one.")
	}
	return retire(ctx, tx, who, other)
}

func moveRules(ctx context.Context, tx *store.Tx, id string, m Move) error {
	rules, err := on(tx).allRules(ctx, id)
	if err != nil {
		return fmt.Errorf("reading the remembered decisions: %w", err)
	}
	for _, r := range rules {
		r.Terms.Target = m.Apply(r.Terms.Target)
		if err := on(tx).updateRule(ctx, updateRuleParams{r.ID, r.Terms}); err != nil {
			return fmt.Errorf("moving a remembered decision: %w", err)
		}
	}
	return nil
}

// Remove gives up a workspace whose folder has gone. Everyone's work in it ends, and its conversations stay.
func (ws *Workspaces) Remove(ctx context.Context, who org.Actor, id string) error {
	return ws.db.Write(ctx, func(tx *store.Tx) error {
		w, err := lockGone(ctx, tx, who, id, "remove it")
		if err != nil {
			return err
		}
		use, err := on(tx).countUse(ctx, id)
		if err != nil {
			return fmt.Errorf("counting the workspace's records: %w", err)
		}
		if use.Records > 0 {
			return fault.Conflict("holds_records", "%s still holds documents or tables, which would be out of reach", w.Settings.Name).
				WithHint("Make its folder again to go on with them, or unpublish and delete them first.")
		}
		shares, err := on(tx).listShares(ctx, id)
		if err != nil {
			return fmt.Errorf("listing the workspace's shares: %w", err)
		}
		for _, share := range append(shares, listSharesRow{PersonID: who.ID}) {
			if err := ws.work.Unshared(ctx, tx, who, share.PersonID, id); err != nil {
				return err
			}
		}
		return retire(ctx, tx, who, w)
	})
}

// retire leaves a workspace without folders, and so in no list.
func retire(ctx context.Context, tx *store.Tx, who org.Actor, w Workspace) error {
	announce(ctx, tx, who.Act("workspace.removed", w.ID, w.ID, fmt.Sprintf("Removed %s, which was at %s.", w.Settings.Name, w.Root)))
	w.Settings.Folders = nil
	return on(tx).placeWorkspace(ctx, placeWorkspaceParams{w.ID, "removed:" + w.ID, policy.LevelAsk, w.Settings})
}

func lockGone(ctx context.Context, tx *store.Tx, who org.Actor, id, act string) (Workspace, error) {
	w, err := lock(ctx, tx, who, id, act)
	if err != nil {
		return Workspace{}, err
	}
	if len(w.GoneFolders()) == 0 {
		return Workspace{}, fault.Conflict("folder_in_place", "no folder of %s has gone", w.Settings.Name).
			WithHint("Its settings change which folders it has.")
	}
	return w, nil
}
