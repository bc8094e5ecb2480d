package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
	"remit/internal/lib/text"
)

var assignableRoles = []string{"admin", "editor", "member", "viewer", "demo", "finance"}

func peopleCommand() *cobra.Command {
	cmd := group("people", "Invite people, and manage their roles", listPeople(), invitePerson(), changePerson(),
		personLink("renew", "Print a new invitation link, and end the old one", route.RenewInvitation),
		personLink("reset", "Print a link with which someone chooses a new password", route.MakeResetLink),
		uninvitePerson(), setPersonActive("deactivate", "End someone's sign-ins, tokens and turns", false),
		setPersonActive("reactivate", "Let someone sign in again", true), handOver())
	cmd.Long = cmd.Short + ". A PERSON is an e-mail address, a name or an id."
	return cmd
}

func personState(p wire.Person) string {
	switch {
	case !p.Active:
		return "deactivated"
	case !p.JoinedAt.IsZero():
		return "active"
	case !p.InvitedUntil.IsZero():
		return "invited until " + clock(p.InvitedUntil)
	}
	return "not joined"
}

var personTable = table[wire.Person]{
	heading: "ID\tNAME\tE-MAIL\tROLE\tSTATE",
	row:     func(p wire.Person) []string { return []string{p.ID, p.Name, p.Email, p.Role, personState(p)} },
}

func listPeople() *cobra.Command {
	return addJSON(&cobra.Command{
		Use:   "list",
		Short: "List the organisation's people",
		Args:  cobra.NoArgs,
		RunE: connected(func(s session, _ []string) error {
			return printAll(s, personTable, route.ListPeople, route.Listing{})
		}),
	})
}

func invitePerson() *cobra.Command {
	var p wire.NewPerson
	cmd := addJSON(&cobra.Command{
		Use:   "invite EMAIL",
		Short: "Invite someone, and print the link to send them",
		Args:  takes("EMAIL"),
		RunE: connected(func(s session, args []string) error {
			p.Email = args[0]
			link, err := call(s, route.InvitePerson, route.Body(p))
			if err != nil {
				return err
			}
			return printPersonLink(s, link)
		}),
	})
	cmd.Flags().StringVar(&p.Name, "name", "", "what they are called")
	cmd.Flags().StringVar(&p.Role, "role", "member", strings.Join(assignableRoles, ", "))
	cobra.CheckErr(cmd.MarkFlagRequired("name"))
	oneOf(cmd, "role", assignableRoles...)
	return cmd
}

func personLink(verb, short string, makeLink route.Route[route.ByPerson, wire.PersonLink]) *cobra.Command {
	return addJSON(&cobra.Command{
		Use:               verb + " PERSON",
		Short:             short,
		Args:              takes("PERSON"),
		ValidArgsFunction: completePeople,
		RunE: connected(func(s session, args []string) error {
			link, err := call(s, makeLink, route.ByPerson{Person: args[0]})
			if err != nil {
				return err
			}
			return printPersonLink(s, link)
		}),
	})
}

func printPersonLink(s session, link wire.PersonLink) error {
	how := "Send this link to"
	if link.Mailed {
		how = "This link is being mailed to"
	}
	s.PrintErrf("%s %s. It works once, until %s.\n", how, text.Line(link.Person.Name), clock(link.ExpiresAt))
	if onlyLocal(link.URL) {
		s.PrintErrln("It opens only on this machine. For others to reach the server, start it with --public-url.")
	}
	return report(s.Command, link, link.URL)
}

// profileFlags adds --name and --email, and returns what reads them.
func profileFlags(cmd *cobra.Command) func() wire.ProfileChange {
	name := cmd.Flags().String("name", "", "a new name")
	email := cmd.Flags().String("email", "", "a new e-mail `address`")
	return func() wire.ProfileChange {
		return wire.ProfileChange{Name: flagGiven(cmd, "name", *name), Email: flagGiven(cmd, "email", *email)}
	}
}

func changePerson() *cobra.Command {
	cmd := addJSON(&cobra.Command{
		Use:               "set PERSON",
		Short:             "Change someone's role, name or address",
		Args:              takes("PERSON"),
		ValidArgsFunction: completePeople,
	})
	profile := profileFlags(cmd)
	role := cmd.Flags().String("role", "", strings.Join(assignableRoles, ", "))
	cmd.MarkFlagsOneRequired("role", "name", "email")
	oneOf(cmd, "role", assignableRoles...)
	cmd.RunE = connected(func(s session, args []string) error {
		return patchPerson(s, args[0], wire.PersonChange{ProfileChange: profile(), Role: flagGiven(cmd, "role", *role)})
	})
	return cmd
}

func setPersonActive(verb, short string, active bool) *cobra.Command {
	return addJSON(&cobra.Command{
		Use:               verb + " PERSON",
		Short:             short,
		Args:              takes("PERSON"),
		ValidArgsFunction: completePeople,
		RunE: connected(func(s session, args []string) error {
			return patchPerson(s, args[0], wire.PersonChange{Active: &active})
		}),
	})
}

func patchPerson(s session, person string, c wire.PersonChange) error {
	p, err := call(s, route.ChangePerson, route.PersonToChange{Person: person, Body: c})
	if err != nil {
		return err
	}
	return report(s.Command, p, fmt.Sprintf("%s: %s, %s.", addressed(p.Name, p.Email), p.Role, personState(p)))
}

func addressed(name, email string) string {
	if email == "" {
		return name
	}
	return name + " <" + email + ">"
}

func uninvitePerson() *cobra.Command {
	return &cobra.Command{
		Use:               "uninvite PERSON",
		Short:             "Revoke an invitation",
		Args:              takes("PERSON"),
		ValidArgsFunction: completePeople,
		RunE: connected(func(s session, args []string) error {
			return do(s, route.RevokeInvitation, route.ByPerson{Person: args[0]})
		}),
	}
}

func handOver() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:               "hand-over PERSON",
		Short:             "Make someone else the owner, and become an admin",
		Args:              takes("PERSON"),
		ValidArgsFunction: completePeople,
		RunE: connected(func(s session, args []string) error {
			if err := do(s, route.HandOverOrg, route.Body(wire.HandOver{Person: args[0], Confirm: yes})); err != nil {
				return err
			}
			return report(s.Command, yes, args[0]+" is the owner now. The command line on the server's machine acts as them.")
		}),
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "confirm it")
	return cmd
}

var completePeople = completeFrom(
	func(s session) ([]wire.Person, error) { return listAll(s, route.ListPeople, route.Listing{}) },
	func(p wire.Person) string { return cobra.CompletionWithDesc(cmp.Or(p.Email, p.ID), text.Line(p.Name)) },
)
