package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
	"remit/internal/lib/text"
)

func workspaceCommand() *cobra.Command {
	list := listWorkspaces("list", "List your workspaces, and those that are shared with you",
		route.ListWorkspaces, "You have no workspace. `remit workspace add NAME` makes one.")
	orphans := listWorkspaces("orphans", "List the workspaces of deactivated people",
		route.ListOrphanedWorkspaces, "Every workspace has an active owner.")
	add := addJSON(&cobra.Command{
		Use:   "add NAME",
		Short: "Make a workspace with an empty folder of its own",
		Args:  takes("NAME"),
		RunE: connected(func(s session, args []string) error {
			w, err := call(s, route.MakeManagedWorkspace, route.Body(wire.NewWorkspace{Name: args[0]}))
			if err != nil {
				return err
			}
			return report(s.Command, w, fmt.Sprintf("Made %s, in %s. Choose it with --workspace %q.", w.ID, w.Folders[0], w.Name))
		}),
	})
	takeOver := &cobra.Command{
		Use:   "take-over ID",
		Short: "Become the owner of a deactivated person's workspace",
		Args:  takes("ID"),
		RunE: connected(func(s session, args []string) error {
			return do(s, route.TakeOverWorkspace, route.ID(args[0]))
		}),
	}
	show := addWorkspace(addJSON(&cobra.Command{
		Use:   "show",
		Short: "Show this workspace's settings",
		Args:  cobra.NoArgs,
		RunE: connected(func(s session, _ []string) error {
			w, err := s.workspace()
			if err != nil {
				return err
			}
			return printWorkspace(s, w)
		}),
	}))
	return group("workspace", "Your workspaces, and their settings",
		list, add, show, configureWorkspace(), handWorkspaceOver(), moveWorkspace(), removeWorkspace(), orphans, takeOver)
}

func listWorkspaces(verb, short string, list route.Route[route.Listing, wire.List[wire.Workspace]], empty string) *cobra.Command {
	workspaces := table[wire.Workspace]{heading: "ID\tNAME\tOWNER\tACCESS\tLEVEL\tFOLDER", empty: empty, row: workspaceRow}
	return addJSON(&cobra.Command{
		Use:   verb,
		Short: short,
		Args:  cobra.NoArgs,
		RunE:  connected(func(s session, _ []string) error { return printAll(s, workspaces, list, route.Listing{}) }),
	})
}

func workspaceRow(w wire.Workspace) []string {
	folder := w.Folders[0]
	if slices.Contains(w.Gone, folder) {
		folder += " (gone)"
	}
	return []string{w.ID, w.Name, w.OwnerName, w.Access, w.Level, folder}
}

func configureWorkspace() *cobra.Command {
	cmd := addWorkspace(addJSON(&cobra.Command{Use: "set", Short: "Change this workspace's settings", Args: cobra.NoArgs}))
	flags := cmd.Flags()
	name := flags.String("name", "", "a new name")
	grants := flags.Bool("require-grants", false, "have every call confirmed in a conversation without a grant")
	offline := flags.Bool("no-network", false, "keep commands and fetch_url from the network")
	scratch := flags.Bool("delete-scratch", false, "let an agent delete its own scratch files unasked")
	warn := flags.Int("warn-calls", 0, "after how many calls a turn warns, or 0 for the default")
	most := flags.Int("max-calls", 0, "at how many it stops, or 0 for the default")
	var variables variableFlags
	variables.addTo(flags, "var", "its")
	unset := flags.StringArray("unset", nil, "remove the variable or secret with this `NAME`")
	cmd.MarkFlagsOneRequired("name", "require-grants", "no-network", "delete-scratch", "warn-calls", "max-calls", "var", "secret", "unset")
	cmd.RunE = inWorkspace(func(s session, id string, _ []string) error {
		if err := changeVariables(s, id, variables, *unset); err != nil {
			return err
		}
		change := wire.WorkspaceChange{
			Name:          flagGiven(cmd, "name", *name),
			RequireGrants: flagGiven(cmd, "require-grants", *grants),
			NoNetwork:     flagGiven(cmd, "no-network", *offline),
			DeleteScratch: flagGiven(cmd, "delete-scratch", *scratch),
			WarnCalls:     flagGiven(cmd, "warn-calls", *warn),
			MaxCalls:      flagGiven(cmd, "max-calls", *most),
		}
		w, err := call(s, route.ChangeWorkspace, route.IDAndBody(id, change))
		if err != nil {
			return err
		}
		return printWorkspace(s, w)
	})
	return cmd
}

func changeVariables(s session, id string, flags variableFlags, unset []string) error {
	variables, err := flags.read()
	if err != nil {
		return err
	}
	for _, name := range unset {
		if err := do(s, route.RemoveVariable, route.ByName{ID: id, Name: name}); err != nil {
			return err
		}
	}
	for _, v := range variables {
		if err := do(s, route.SetVariable, route.ByNameWithBody[wire.Value]{ID: id, Name: v.Name, Body: v.Value}); err != nil {
			return err
		}
	}
	return nil
}

func printWorkspace(s session, w wire.Workspace) error {
	var b strings.Builder
	fmt.Fprintf(&b, "id              %s\nname            %s\nowner           %s\n", w.ID, w.Name, w.OwnerName)
	fmt.Fprintf(&b, "folders         %s\nlevel           %s\n", strings.Join(w.Folders, ", "), w.Level)
	fmt.Fprintf(&b, "require-grants  %t\nno-network      %t\ndelete-scratch  %t\n", w.RequireGrants, w.NoNetwork, w.DeleteScratch)
	fmt.Fprintf(&b, "warn-calls      %d\nmax-calls       %d", w.WarnCalls, w.MaxCalls)
	variables, _ := listAll(s, route.ListVariables, route.ListingByID{ID: w.ID}) // someone who may only read here is shown none
	for _, v := range variables {
		if v.Secret {
			fmt.Fprintf(&b, "\nsecret          %s", v.Name)
		} else {
			fmt.Fprintf(&b, "\nvar             %s=%s", v.Name, text.Line(v.Value.Value))
		}
	}
	return report(s.Command, w, b.String())
}

func handWorkspaceOver() *cobra.Command {
	var yes bool
	cmd := addWorkspace(&cobra.Command{
		Use:               "hand-over PERSON",
		Short:             "Make someone else the owner of this workspace, and keep a share",
		Args:              takes("PERSON"),
		ValidArgsFunction: completePeople,
		RunE: inWorkspace(func(s session, id string, args []string) error {
			if err := do(s, route.HandOverWorkspace, route.IDAndBody(id, wire.HandOver{Person: args[0], Confirm: yes})); err != nil {
				return err
			}
			return printShares(s, id)
		}),
	})
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "confirm it")
	return cmd
}
