package cli

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
)

func moveWorkspace() *cobra.Command {
	var move wire.Move
	cmd := addJSON(&cobra.Command{
		Use:   "move WORKSPACE FOLDER",
		Short: "Point a workspace at the new place of its folder",
		Args:  takes("WORKSPACE", "FOLDER"),
		Long: "Points a workspace, named by its name or id, at the new place of a folder that has gone. Its conversations,\n" +
			"versions and remembered decisions go along. Naming the old place makes the folder again, empty.",
		RunE: connected(func(s session, args []string) error {
			w, err := workspaceNamed(s, args[0])
			if err != nil {
				return err
			}
			move.To = args[1]
			if s.server.Local {
				move.To, err = filepath.Abs(args[1])
				if err != nil {
					return err
				}
			}
			w, err = call(s, route.MoveWorkspace, route.IDAndBody(w.ID, move))
			if err != nil {
				return err
			}
			return printWorkspace(s, w)
		}),
	})
	cmd.Flags().StringVar(&move.From, "from", "", "the `FOLDER` that is meant, if several have gone")
	return cmd
}

func removeWorkspace() *cobra.Command {
	var yes bool
	cmd := addJSON(&cobra.Command{
		Use:   "remove WORKSPACE",
		Short: "Give up a workspace whose folder has gone",
		Args:  takes("WORKSPACE"),
		RunE: connected(func(s session, args []string) error {
			w, err := workspaceNamed(s, args[0])
			if err != nil {
				return err
			}
			if !yes {
				if err := confirm(s, "Its turns can then no longer be undone. Remove it?", "nothing was removed"); err != nil {
					return err
				}
			}
			return doAndSay(s, route.RemoveWorkspace, route.ID(w.ID), "Removed "+w.Name+". Its conversations stay.")
		}),
	})
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask first")
	return cmd
}

// workspaceNamed finds a workspace by its name, its id or one of its folders, and never makes one. It prefers one whose
// folder has gone, since a command at the new place may have made another of that name.
func workspaceNamed(s session, name string) (wire.Workspace, error) {
	all, err := listAll(s, route.ListWorkspaces, route.Listing{})
	if err != nil {
		return wire.Workspace{}, err
	}
	named := slices.DeleteFunc(all, func(w wire.Workspace) bool {
		return w.ID != name && w.Name != name && !slices.Contains(w.Folders, filepath.Clean(name))
	})
	gone := slices.DeleteFunc(slices.Clone(named), func(w wire.Workspace) bool { return len(w.Gone) == 0 })
	if len(gone) == 1 {
		return gone[0], nil
	}
	return theOne(named, "workspace", name)
}

// movedFolderHints names the workspaces whose folder has gone, since this folder may be the new place of one.
func movedFolderHints(s session) string {
	all, _ := listAll(s, route.ListWorkspaces, route.Listing{}) // they are only a hint
	var hints strings.Builder
	for _, w := range all {
		if len(w.Gone) > 0 {
			fmt.Fprintf(&hints, "\nThe folder %s has gone. If this is its new place: remit workspace move %s .", w.Gone[0], w.ID)
		}
	}
	return hints.String()
}
