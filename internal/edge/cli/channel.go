package cli

import (
	"github.com/spf13/cobra"

	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
)

var channelTable = table[wire.Channel]{
	heading: "NAME\tKIND\tTO",
	empty:   "There are no channels.",
	row:     func(c wire.Channel) []string { return []string{c.Name, c.Kind, c.Place} },
}

func channelCommand() *cobra.Command {
	list := addJSON(&cobra.Command{
		Use:   "list",
		Short: "List the channels",
		Args:  cobra.NoArgs,
		RunE: connected(func(s session, _ []string) error {
			return printAll(s, channelTable, route.ListChannels, route.Listing{})
		}),
	})
	add := addJSON(&cobra.Command{
		Use:   "add NAME KIND ADDRESS",
		Short: "Add a channel of the kind mattermost, slack, webhook or email",
		Args:  takes("NAME", "KIND", "ADDRESS"),
		RunE: connected(func(s session, args []string) error {
			return saveChannel(s, route.AddChannel, route.Body(wire.NewChannel{
				Name:    args[0],
				Kind:    args[1],
				Address: args[2],
			}))
		}),
	})
	var change wire.ChannelChange
	set := addJSON(&cobra.Command{
		Use:   "set NAME",
		Short: "Change a channel",
		Args:  takes("NAME"),
		RunE: connected(func(s session, args []string) error {
			return saveChannel(s, route.ChangeChannel, route.IDAndBody(args[0], change))
		}),
	})
	set.Flags().StringVar(&change.Address, "address", "", "its new `address`")
	set.Flags().BoolVar(&change.NewSecret, "new-secret", false, "replace a webhook's signing secret")
	set.MarkFlagsOneRequired("address", "new-secret")
	test := &cobra.Command{
		Use:   "test NAME",
		Short: "Send a test",
		Args:  takes("NAME"),
		RunE: connected(func(s session, args []string) error {
			return doAndSay(s, route.TestChannel, route.ID(args[0]), "The test was sent.")
		}),
	}
	remove := &cobra.Command{
		Use:   "remove NAME",
		Short: "Delete a channel",
		Args:  takes("NAME"),
		RunE: connected(func(s session, args []string) error {
			return doAndSay(s, route.DeleteChannel, route.ID(args[0]), "Deleted the channel.")
		}),
	}
	return group("channel", "Named places that results and notices go to", list, add, set, test, remove)
}

func saveChannel[In any](s session, save route.Route[In, wire.Channel], in In) error {
	c, err := call(s, save, in)
	if err != nil {
		return err
	}
	said := "The channel " + c.Name + " leads to " + c.Place + "."
	if c.Secret != "" {
		said += " Its signing secret is not shown again:\n" + c.Secret
	}
	return report(s.Command, c, said)
}
