package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
)

var guestTable = table[wire.Guest]{
	heading: "ID\tNAME\tSTATE\tUNTIL\tRECORDS",
	empty:   "No guest has been invited.",
	row: func(g wire.Guest) []string {
		return []string{g.ID, g.Name, g.State, clock(g.ExpiresAt), fmt.Sprint(len(g.Records))}
	},
}

func guestCommand() *cobra.Command {
	list := addWorkspace(addJSON(&cobra.Command{
		Use:   "list",
		Short: "List this workspace's guests",
		Args:  cobra.NoArgs,
		RunE: inWorkspace(func(s session, id string, _ []string) error {
			return printAll(s, guestTable, route.ListGuests, route.ListingByID{ID: id})
		}),
	}))
	var days int
	invite := addEnvironment("live", addWorkspace(addJSON(&cobra.Command{
		Use:   "invite GUEST RECORD…",
		Short: "Print a link that lets a guest read published records",
		Args:  cobra.MinimumNArgs(2),
		RunE: inWorkspace(func(s session, id string, args []string) error {
			invitation := wire.NewGuest{Name: args[0], Records: args[1:], Environment: environmentOf(s), Days: days}
			g, err := call(s, route.InviteGuest, route.IDAndBody(id, invitation))
			if err != nil {
				return err
			}
			return report(s.Command, g, g.Link)
		}),
	})))
	invite.Flags().IntVar(&days, "days", 7, "how long the link works")
	revoke := &cobra.Command{
		Use:   "revoke ID",
		Short: "End an invitation at once",
		Args:  takes("ID"),
		RunE: connected(func(s session, args []string) error {
			return do(s, route.RevokeGuest, route.ID(args[0]))
		}),
	}
	return group("guest", "Let people without an account read records", list, invite, revoke)
}
