package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
)

var deliveryTable = table[wire.Delivery]{
	heading: "QUEUED\tSTATE\tTO\tSUBJECT\tDETAIL",
	empty:   "Nothing has been sent.",
	row: func(d wire.Delivery) []string {
		return []string{clock(d.CreatedAt), d.State, d.Recipient, d.Subject, d.Detail}
	},
}

func deliveriesCommand() *cobra.Command {
	var limit uint
	list := addJSON(&cobra.Command{
		Use:   "list",
		Short: "List what was sent, the latest first",
		Args:  cobra.NoArgs,
		RunE: connected(func(s session, _ []string) error {
			return printPages(s, deliveryTable, route.ListDeliveries, route.Paging{}, limit)
		}),
	})
	list.Flags().UintVar(&limit, "limit", 50, "list at most this `number`")
	return group("deliveries", "Results, notices and links in the outbox", list)
}

func mailCommand() *cobra.Command {
	show := addJSON(&cobra.Command{
		Use:   "show",
		Short: "Show the mail server",
		Args:  cobra.NoArgs,
		RunE:  connected(showMail),
	})
	test := &cobra.Command{
		Use:   "test ADDRESS",
		Short: "Send a test mail",
		Args:  takes("ADDRESS"),
		RunE: connected(func(s session, args []string) error {
			return doAndSay(s, route.SendTestMail, route.Body(wire.MailTest{To: args[0]}), "The mail server took the test.")
		}),
	}
	remove := &cobra.Command{
		Use:   "remove",
		Short: "Remove the mail server",
		Args:  cobra.NoArgs,
		RunE: connected(func(s session, _ []string) error {
			return doAndSay(s, route.RemoveMailServer, route.None{}, "Removed the mail server.")
		}),
	}
	return group("mail", "The server through which Remit sends e-mail", show, setMail(), test, remove)
}

func setMail() *cobra.Command {
	var server wire.MailServer
	var ask bool
	set := &cobra.Command{
		Use:   "set",
		Short: "Set the mail server",
		Args:  cobra.NoArgs,
		RunE: connected(func(s session, _ []string) error {
			if ask {
				password, err := readPassword(s.Command, "Password")
				if err != nil {
					return err
				}
				server.Password = password
			}
			if err := do(s, route.SetMailServer, route.Body(server)); err != nil {
				return err
			}
			return showMail(s, nil)
		}),
	}
	set.Flags().StringVar(&server.Host, "host", "", "the `name` of the SMTP server")
	set.Flags().Int64Var(&server.Port, "port", 0, "its `port`, if not the usual one")
	set.Flags().StringVar(&server.Security, "security", "starttls", "starttls, tls or none")
	set.Flags().StringVar(&server.Username, "user", "", "the `name` to sign in with")
	set.Flags().BoolVar(&ask, "ask-password", false, "read the password from the input")
	set.Flags().StringVar(&server.Sender, "from", "", "the sender's `address`")
	cobra.CheckErr(set.MarkFlagRequired("host"))
	cobra.CheckErr(set.MarkFlagRequired("from"))
	oneOf(set, "security", "starttls", "tls", "none")
	return set
}

func showMail(s session, _ []string) error {
	m, err := call(s, route.GetMailServer, route.None{})
	if err != nil {
		return err
	}
	if m.Host == "" {
		return report(s.Command, m, "No mail server is set up. `remit mail set` adds one.")
	}
	return report(s.Command, m, fmt.Sprintf("Mail goes through %s, port %d (security: %s), from %s.", m.Host, m.Port, m.Security, m.Sender))
}
