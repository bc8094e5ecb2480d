package cli

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"remit/internal/edge/wire"
	"remit/internal/lib/text"
)

func workspaceCommand() *cobra.Command {
	const none = "You have no workspace. `remit workspace add NAME` makes one."
	add := addJSON(&cobra.Command{
		Use: "add NAME", Short: "Make a workspace with an empty folder of its own", Args: takes("NAME"),
		RunE: connected(func(s session, args []string) error {
			w, err := send[wire.Workspace](s, http.MethodPost, wire.NewWorkspace{Name: args[0]}, "/workspaces/managed")
			if err != nil {
				return err
			}
			return report(s.Command, w, fmt.Sprintf("Made %s, in %s. Choose it with --workspace %q.", w.ID, w.Folders[0], w.Name))
		}),
	})
	takeOver := &cobra.Command{
		Use: "take-over ID", Short: "Become the owner of a deactivated person's workspace", Args: takes("ID"),
		RunE: connected(func(s session, args []string) error {
			return do(s, http.MethodPost, "/workspaces/%s/take-over", args[0])
		}),
	}
	return group("workspace", "Your workspaces, and their settings",
		listWorkspaces("list", "List your workspaces, and those that are shared with you", "/workspaces", none), add,
		addWorkspace(addJSON(&cobra.Command{Use: "show", Short: "Show this workspace's settings", Args: cobra.NoArgs, RunE: connected(func(s session, _ []string) error {
			w, err := s.workspace()
			return printWorkspace(s, w, err)
		})})), configureWorkspace(), handWorkspaceOver(), moveWorkspace(), removeWorkspace(),
		listWorkspaces("orphans", "List the workspaces of deactivated people", "/workspaces/orphans", "Every workspace has an active owner."), takeOver)
}

func listWorkspaces(verb, short, path, empty string) *cobra.Command {
	return addJSON(&cobra.Command{
		Use: verb, Short: short, Args: cobra.NoArgs,
		RunE: connected(func(s session, _ []string) error {
			return table[wire.Workspace]{"ID\tNAME\tOWNER\tACCESS\tLEVEL\tFOLDER", empty, func(w wire.Workspace) []string {
				folder := w.Folders[0]
				if slices.Contains(w.Gone, folder) {
					folder += " (gone)"
				}
				return []string{w.ID, w.Name, w.OwnerName, w.Access, w.Level, folder}
			}}.list(s, path)
		}),
	})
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
		w, err := send[wire.Workspace](s, http.MethodPatch, wire.WorkspaceChange{
			Name: flagGiven(cmd, "name", *name), RequireGrants: flagGiven(cmd, "require-grants", *grants), NoNetwork: flagGiven(cmd, "no-network", *offline),
			DeleteScratch: flagGiven(cmd, "delete-scratch", *scratch), WarnCalls: flagGiven(cmd, "warn-calls", *warn), MaxCalls: flagGiven(cmd, "max-calls", *most),
		}, "/workspaces/%s", id)
		return printWorkspace(s, w, err)
	})
	return cmd
}

func changeVariables(s session, id string, flags variableFlags, unset []string) error {
	variables, err := flags.read()
	if err != nil {
		return err
	}
	for _, name := range unset {
		if err := do(s, http.MethodDelete, "/workspaces/%s/variables/%s", id, name); err != nil {
			return err
		}
	}
	for _, v := range variables {
		if err := tell(s, http.MethodPut, v.Value, "/workspaces/%s/variables/%s", id, v.Name); err != nil {
			return err
		}
	}
	return nil
}

func printWorkspace(s session, w wire.Workspace, err error) error {
	if err != nil {
		return err
	}
	var b strings.Builder
	fmt.Fprintf(&b, "id              %s\nname            %s\nowner           %s\nfolders         %s\nlevel           %s\n"+
		"require-grants  %t\nno-network      %t\ndelete-scratch  %t\nwarn-calls      %d\nmax-calls       %d",
		w.ID, w.Name, w.OwnerName, strings.Join(w.Folders, ", "), w.Level, w.RequireGrants, w.NoNetwork, w.DeleteScratch, w.WarnCalls, w.MaxCalls)
	variables, _ := get[wire.List[wire.Variable]](s, "/workspaces/%s/variables", w.ID) // someone who may only read here is shown none
	for _, v := range variables.Items {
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
		Use: "hand-over PERSON", Short: "Make someone else the owner of this workspace, and keep a share", Args: takes("PERSON"), ValidArgsFunction: completePeople,
		RunE: inWorkspace(func(s session, id string, args []string) error {
			if err := tell(s, http.MethodPut, wire.HandOver{Person: args[0], Confirm: yes}, "/workspaces/%s/owner", id); err != nil {
				return err
			}
			return printShares(s, id)
		}),
	})
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "confirm it")
	return cmd
}

func shareCommand() *cobra.Command {
	list := addWorkspace(addJSON(&cobra.Command{
		Use: "list", Short: "List the people in this workspace", Args: cobra.NoArgs,
		RunE: inWorkspace(func(s session, id string, _ []string) error { return printShares(s, id) }),
	}))
	var share wire.NewShare
	add := addWorkspace(addJSON(&cobra.Command{
		Use: "add PERSON", Short: "Share this workspace with someone, or change what they may do", Args: takes("PERSON"), ValidArgsFunction: completePeople,
		RunE: inWorkspace(func(s session, id string, args []string) error {
			if err := tell(s, http.MethodPut, share, "/workspaces/%s/shares/%s", id, args[0]); err != nil {
				return err
			}
			return printShares(s, id)
		}),
	}))
	add.Flags().StringVar(&share.Access, "to", "read", "what they may do: read, work or publish")
	oneOf(add, "to", "read", "work", "publish")
	remove := addWorkspace(&cobra.Command{
		Use: "remove PERSON", Short: "End someone's share and their turns here, or leave yourself", Args: takes("PERSON"), ValidArgsFunction: completePeople,
		RunE: inWorkspace(func(s session, id string, args []string) error {
			return do(s, http.MethodDelete, "/workspaces/%s/shares/%s", id, args[0])
		}),
	})
	cmd := group("share", "Whom this workspace is shared with", list, add, remove)
	cmd.Long = cmd.Short + ". A PERSON is an e-mail address, a name or an id."
	return cmd
}

func printShares(s session, id string) error {
	return table[wire.Share]{heading: "PERSON\tNAME\tACCESS", row: func(m wire.Share) []string { return []string{m.Person, m.Name, m.Access} }}.list(s, "/workspaces/%s/shares", id)
}
