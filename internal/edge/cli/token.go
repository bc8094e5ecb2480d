package cli

import (
	"github.com/spf13/cobra"

	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
)

func loginCommand() *cobra.Command {
	return addJSON(&cobra.Command{
		Use:   "login",
		Short: "Print a link that signs one browser in",
		Args:  cobra.NoArgs,
		RunE: connected(func(s session, _ []string) error {
			link, err := call(s, route.MakeSignInLink, route.None{})
			if err != nil {
				return err
			}
			return report(s.Command, link, link.URL)
		}),
	})
}

var credentialTable = table[wire.Credential]{
	heading: "ID\tKIND\tMADE\tNAME",
	row:     func(c wire.Credential) []string { return []string{c.ID, c.Kind, clock(c.CreatedAt), c.Name} },
}

func tokenCommand() *cobra.Command {
	list := addJSON(&cobra.Command{
		Use:   "list",
		Short: "List your sessions and tokens",
		Args:  cobra.NoArgs,
		RunE: connected(func(s session, _ []string) error {
			return printAll(s, credentialTable, route.ListCredentials, route.Listing{})
		}),
	})
	var forAgent bool
	add := addJSON(&cobra.Command{
		Use:   "add NAME",
		Short: "Make a token, and print it once",
		Args:  takes("NAME"),
		RunE: connected(func(s session, args []string) error {
			token := wire.NewToken{Name: args[0], Kind: "token"}
			if forAgent {
				token.Kind = "agent"
			}
			made, err := call(s, route.MakeToken, route.Body(token))
			if err != nil {
				return err
			}
			return report(s.Command, made, made.Secret)
		}),
	})
	add.Flags().BoolVar(&forAgent, "agent", false, "for an agent: it can never decide a card or change a limit")
	revoke := &cobra.Command{
		Use:   "revoke ID",
		Short: "End a session or a token",
		Args:  takes("ID"),
		RunE:  connected(func(s session, args []string) error { return do(s, route.RevokeCredential, route.ID(args[0])) }),
	}
	return group("token", "Sessions and tokens for the API", list, add, revoke)
}
