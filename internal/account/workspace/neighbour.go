package workspace

import (
	"context"
	"fmt"
	"slices"

	"remit/internal/account/org"
	"remit/internal/lib/fault"
	"remit/internal/lib/rooted"
	"remit/internal/storage/store"
)

// Neighbours are the other workspaces, as one person's agent finds them.
type Neighbours struct {
	// Open holds the folders of those that it may work in too, each with its workspace's id.
	Open map[string]string
	// Hidden holds the folders of all others. The nearest folder above a path decides.
	Hidden []string
}

// Neighbours returns the workspaces besides w. Of those that the person may work in, only the named ones are open.
func (ws *Workspaces) Neighbours(
	ctx context.Context, q store.Querier, who org.Actor, w Workspace, named func(id string) bool,
) (Neighbours, error) {
	rows, err := on(q).neighbours(ctx, neighboursParams{who.ID, w.ID})
	if err != nil {
		return Neighbours{}, fmt.Errorf("listing the other workspaces: %w", err)
	}
	// Hiding the folder of all managed workspaces also covers those that are made while a job runs.
	n := Neighbours{Open: map[string]string{}, Hidden: []string{ws.machine.Managed}}
	for _, row := range rows {
		open := (row.OwnerID == who.ID || Access(row.Shared).Includes(Work)) && named(row.ID)
		for _, folder := range row.Settings.Folders {
			switch {
			case w.Holds(folder):
			case open:
				n.Open[folder] = row.ID
			case !rooted.Within(folder, ws.machine.Managed):
				n.Hidden = append(n.Hidden, folder)
			}
		}
	}
	return n, nil
}

// Of returns the id of the open workspace that a real path lies in, or "".
func (n Neighbours) Of(path string) string {
	for folder, id := range n.Open {
		if rooted.Within(path, folder) {
			return id
		}
	}
	return ""
}

// Holds reports whether a real path lies in one of the workspace's folders.
func (w Workspace) Holds(path string) bool {
	return slices.ContainsFunc(w.Settings.Folders, func(folder string) bool { return rooted.Within(path, folder) })
}

// admit refuses a folder that cannot be attached to a workspace. One that others work in overlaps
// no other workspace: they would reach into it, or could swap its folder for a link to anywhere.
func (ws *Workspaces) admit(ctx context.Context, q store.Querier, who org.Actor, id, folder string) error {
	if err := ws.machine.Admit(folder); err != nil {
		return err
	}
	rows, err := ws.overlapping(ctx, q, id, folder)
	if err != nil {
		return err
	}
	for _, row := range rows {
		if row.OwnerID != who.ID {
			return errPrivate(folder)
		}
		for _, either := range []string{row.ID, id} {
			shares, err := on(q).listShares(ctx, either)
			if err != nil {
				return fmt.Errorf("listing a workspace's shares: %w", err)
			}
			if len(shares) > 0 {
				return errOverlaps(folder, row.Settings.Name)
			}
		}
	}
	return nil
}

// mustStandAlone refuses to open a workspace to another person if it overlaps any other.
func (ws *Workspaces) mustStandAlone(ctx context.Context, q store.Querier, w Workspace) error {
	for _, folder := range w.Settings.Folders {
		if rooted.Within(ws.machine.Managed, folder) {
			return fault.Conflict("workspaces_overlap", "%s holds the folders of the managed workspaces, so it cannot be shared", folder)
		}
		rows, err := ws.overlapping(ctx, q, w.ID, folder)
		if err != nil {
			return err
		}
		if len(rows) > 0 {
			return errOverlaps(folder, rows[0].Settings.Name)
		}
	}
	return nil
}

// overlapping returns the workspaces, besides the one with that id, that have a folder above or below this one.
// Managed ones below it do not count, since they are always hidden.
func (ws *Workspaces) overlapping(ctx context.Context, q store.Querier, id, folder string) ([]neighboursRow, error) {
	rows, err := on(q).neighbours(ctx, neighboursParams{ID: id})
	if err != nil {
		return nil, fmt.Errorf("listing the other workspaces: %w", err)
	}
	overlaps := func(theirs string) bool {
		isBelow := rooted.Within(theirs, folder) && !rooted.Within(theirs, ws.machine.Managed)
		return isBelow || rooted.Within(folder, theirs)
	}
	return slices.DeleteFunc(rows, func(row neighboursRow) bool { return !slices.ContainsFunc(row.Settings.Folders, overlaps) }), nil
}

func errOverlaps(folder, other string) error {
	return fault.Conflict("workspaces_overlap", "%s overlaps the workspace %s, and a shared workspace may overlap no other", folder, other).
		WithHint("Change the folders of one of them in its settings.")
}

func errPrivate(folder string) error {
	return fault.Forbidden("not_yours", "%s overlaps another person's workspace", folder).WithHint("Ask them to share it.")
}
