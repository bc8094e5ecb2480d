package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
)

func protectionCommand() *cobra.Command {
	show := addJSON(&cobra.Command{
		Use:   "show",
		Short: "Show what is kept from models",
		Args:  cobra.NoArgs,
		RunE:  connected(showProtection),
	})
	off := &cobra.Command{
		Use:   "off",
		Short: "Turn it off, and forget the patterns",
		Args:  cobra.NoArgs,
		RunE: connected(func(s session, _ []string) error {
			return protect(s, wire.Protection{Kinds: []string{}})
		}),
	}
	try := addJSON(&cobra.Command{
		Use:   "try TEXT",
		Short: "Show a text as a model would see it",
		Args:  takes("TEXT"),
		RunE: connected(func(s session, args []string) error {
			masked, err := call(s, route.TryProtection, route.Body(wire.Sample{Text: args[0]}))
			if err != nil {
				return err
			}
			return report(s.Command, masked, masked.Text)
		}),
	})
	return group("protection", "Keep personal data from models", show, setProtection(), off, try)
}

// setProtection changes only what its flags name. The API replaces the whole setting, so it reads that first.
func setProtection() *cobra.Command {
	var wanted wire.Protection
	set := &cobra.Command{
		Use:   "set",
		Short: "Choose what is kept from models",
		Args:  cobra.NoArgs,
		RunE: connected(func(s session, _ []string) error {
			p, err := call(s, route.GetProtection, route.None{})
			if err != nil {
				return err
			}
			if s.Flag("kinds").Changed {
				p.Kinds = append([]string{}, wanted.Kinds...)
			}
			if s.Flag("pattern").Changed {
				p.Patterns = slices.DeleteFunc(wanted.Patterns, func(pattern string) bool { return pattern == "" })
			}
			if s.Flag("no-mail").Changed {
				p.NoMail = wanted.NoMail
			}
			return protect(s, p)
		}),
	}
	set.Flags().StringSliceVar(&wanted.Kinds, "kinds", nil, "a `list` of email, phone, iban, card and ip")
	set.Flags().StringArrayVar(&wanted.Patterns, "pattern", nil,
		"a regular `expression`; repeat it for more. They replace the stored ones.")
	set.Flags().BoolVar(&wanted.NoMail, "no-mail", false, "keep such a run's result even from the organisation's own people")
	set.MarkFlagsOneRequired("kinds", "pattern", "no-mail")
	return set
}

func protect(s session, p wire.Protection) error {
	if err := do(s, route.SetProtection, route.Body(p)); err != nil {
		return err
	}
	return showProtection(s, nil)
}

func showProtection(s session, _ []string) error {
	p, err := call(s, route.GetProtection, route.None{})
	if err != nil {
		return err
	}
	said := "The protection of personal data is off."
	if kept := slices.Concat(p.Kinds, p.Patterns); len(kept) > 0 {
		said = "Kept from models: " + strings.Join(kept, ", ")
	}
	if p.NoMail {
		said += "\nThe result of a run that met such data is delivered to nobody."
	}
	return report(s.Command, p, said)
}
