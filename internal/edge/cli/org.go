package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
)

func orgCommand() *cobra.Command {
	show := addJSON(&cobra.Command{
		Use:   "show",
		Short: "Show the organisation's settings",
		Args:  cobra.NoArgs,
		RunE: connected(func(s session, _ []string) error {
			settings, err := call(s, route.GetSettings, route.None{})
			if err != nil {
				return err
			}
			return printOrg(s, settings)
		}),
	})
	return group("org", "The organisation's switches, limits and single sign-on", show, configureOrg(), oidcCommand())
}

func printOrg(s session, o wire.Settings) error {
	var lines []string
	if o.LooserLevels != nil {
		lines = append(lines, fmt.Sprintf("looser-levels   %t", *o.LooserLevels))
	}
	return report(s.Command, o, strings.Join(append(lines,
		"default-level   "+o.DefaultLevel,
		fmt.Sprintf("require-grants  %t", o.RequireGrants),
		"features-off    "+cmp.Or(strings.Join(o.FeaturesOff, ","), "(none)"),
		fmt.Sprintf("active-tasks    %d", o.ActiveTasks),
		fmt.Sprintf("audit-days      %d", o.AuditDays),
	), "\n"))
}

func configureOrg() *cobra.Command {
	cmd := addJSON(&cobra.Command{Use: "set", Short: "Change the organisation's settings", Args: cobra.NoArgs})
	flags := cmd.Flags()
	looser := flags.Bool("looser-levels", false,
		"let members use levels looser than ask; =false lowers every workspace (only the owner)")
	level := flags.String("default-level", "", "the `level` of a new workspace")
	grants := flags.Bool("require-grants", false, "have every call confirmed in a conversation without a grant")
	off := flags.StringSlice("features-off", []string{},
		"all the `features` that are off, with commas between them, or '' for none")
	tasks := flags.Int("active-tasks", 0, "how many active tasks each person may have")
	days := flags.Int("audit-days", 0, "after how many days audit entries lose their details, or 0 for never")
	cmd.MarkFlagsOneRequired("looser-levels", "default-level", "require-grants", "features-off", "active-tasks", "audit-days")
	cmd.RunE = connected(func(s session, _ []string) error {
		change := wire.SettingsChange{
			LooserLevels: flagGiven(cmd, "looser-levels", *looser), DefaultLevel: flagGiven(cmd, "default-level", *level),
			RequireGrants: flagGiven(cmd, "require-grants", *grants), FeaturesOff: flagGiven(cmd, "features-off", *off),
			ActiveTasks: flagGiven(cmd, "active-tasks", *tasks),
			AuditDays:   flagGiven(cmd, "audit-days", *days),
		}
		settings, err := call(s, route.ChangeSettings, route.Body(change))
		if err != nil {
			return err
		}
		return printOrg(s, settings)
	})
	return cmd
}

func oidcCommand() *cobra.Command {
	show := addJSON(&cobra.Command{
		Use:   "show",
		Short: "Show the provider, and the redirect address to register with it",
		Args:  cobra.NoArgs,
		RunE: connected(func(s session, _ []string) error {
			provider, err := call(s, route.GetSignInProvider, route.None{})
			if err != nil {
				return err
			}
			return printOIDC(s, provider)
		}),
	})
	var setup wire.OIDCSetup
	set := addJSON(&cobra.Command{
		Use:   "set ISSUER",
		Short: "Set the provider. The client secret is read from standard input.",
		Args:  takes("ISSUER"),
		RunE: connected(func(s session, args []string) error {
			typed, err := readSecrets("Client secret (empty to keep it)")
			if err != nil {
				return err
			}
			setup.Issuer, setup.ClientSecret = args[0], typed[0]
			provider, err := call(s, route.SetSignInProvider, route.Body(setup))
			if err != nil {
				return err
			}
			return printOIDC(s, provider)
		}),
	})
	set.Flags().StringVar(&setup.ClientID, "client-id", "", "Remit's `id` at the provider")
	set.Flags().StringVar(&setup.Label, "label", "", "the `name` on the sign-in button")
	set.Flags().StringSliceVar(&setup.Domains, "domains", nil, "people at these `domains` may join without an invitation")
	set.Flags().StringVar(&setup.Role, "role", "member", "the role of those who do")
	cobra.CheckErr(set.MarkFlagRequired("client-id"))
	remove := &cobra.Command{
		Use:   "remove",
		Short: "End sign-in by OpenID Connect",
		Args:  cobra.NoArgs,
		RunE:  connected(func(s session, _ []string) error { return do(s, route.RemoveSignInProvider, route.None{}) }),
	}
	return group("oidc", "Sign-in by OpenID Connect, for the owner", show, set, remove)
}

func printOIDC(s session, p wire.OIDC) error {
	state := "No provider is set up."
	if p.Issuer != "" {
		state = fmt.Sprintf("People sign in with %s, at %s, through the client %s.", p.Label, p.Issuer, p.ClientID)
	}
	if len(p.Domains) > 0 {
		state += fmt.Sprintf(" Those at %s join as %s without an invitation.", strings.Join(p.Domains, ", "), p.Role)
	}
	return report(s.Command, p, state+"\nRedirect address: "+p.RedirectURL)
}
