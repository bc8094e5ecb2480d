package cli

import (
	"github.com/spf13/cobra"

	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
)

func shareCommand() *cobra.Command {
	list := addWorkspace(addJSON(&cobra.Command{
		Use:   "list",
		Short: "List the people in this workspace",
		Args:  cobra.NoArgs,
		RunE:  inWorkspace(func(s session, id string, _ []string) error { return printShares(s, id) }),
	}))
	var share wire.NewShare
	add := addWorkspace(addJSON(&cobra.Command{
		Use:               "add PERSON",
		Short:             "Share this workspace with someone, or change what they may do",
		Args:              takes("PERSON"),
		ValidArgsFunction: completePeople,
		RunE: inWorkspace(func(s session, id string, args []string) error {
			if err := do(s, route.ShareWorkspace, route.ShareToSet{ID: id, Person: args[0], Body: share}); err != nil {
				return err
			}
			return printShares(s, id)
		}),
	}))
	add.Flags().StringVar(&share.Access, "to", "read", "what they may do: read, work or publish")
	oneOf(add, "to", "read", "work", "publish")
	remove := addWorkspace(&cobra.Command{
		Use:               "remove PERSON",
		Short:             "End someone's share and their turns here, or leave yourself",
		Args:              takes("PERSON"),
		ValidArgsFunction: completePeople,
		RunE: inWorkspace(func(s session, id string, args []string) error {
			return do(s, route.UnshareWorkspace, route.ByShare{ID: id, Person: args[0]})
		}),
	})
	cmd := group("share", "Whom this workspace is shared with", list, add, remove)
	cmd.Long = cmd.Short + ". A PERSON is an e-mail address, a name or an id."
	return cmd
}

var shareTable = table[wire.Share]{
	heading: "PERSON\tNAME\tACCESS",
	row:     func(m wire.Share) []string { return []string{m.Person, m.Name, m.Access} },
}

func printShares(s session, id string) error {
	return printAll(s, shareTable, route.ListShares, route.ListingByID{ID: id})
}
