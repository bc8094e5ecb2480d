package cli

import (
	"github.com/spf13/cobra"

	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
)

func accountCommand() *cobra.Command {
	show := addJSON(&cobra.Command{Use: "show", Short: "Show who you are", Args: cobra.NoArgs, RunE: connected(showAccount)})
	set := addJSON(&cobra.Command{Use: "set", Short: "Change your name or address", Args: cobra.NoArgs})
	profile := profileFlags(set)
	set.MarkFlagsOneRequired("name", "email")
	set.RunE = connected(func(s session, _ []string) error {
		if _, err := call(s, route.ChangeProfile, route.Body(profile())); err != nil {
			return err
		}
		return showAccount(s, nil)
	})
	password := &cobra.Command{
		Use:   "password",
		Short: "Set your password, and sign your browsers out",
		Args:  cobra.NoArgs,
		Long: "Set your password, and sign your browsers out. " +
			"Without a terminal, it reads two lines: the present password, empty if there is none, and the new one.",
		RunE: connected(func(s session, _ []string) error {
			typed, err := readSecrets("Present password (empty if you have none)", "New password")
			if err != nil {
				return err
			}
			return do(s, route.SetPassword, route.Body(wire.PasswordChange{Current: typed[0], Password: typed[1]}))
		}),
	}
	return group("account", "Your name, address and password", show, set, password)
}

func showAccount(s session, _ []string) error {
	me, err := call(s, route.GetMe, route.None{})
	if err != nil {
		return err
	}
	return report(s.Command, me, addressed(me.Name, me.Email)+": "+me.Role)
}
