package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
)

func priceModel() *cobra.Command {
	var p wire.NewPrice
	var remove bool
	cmd := addJSON(&cobra.Command{
		Use:               "price PROVIDER/MODEL",
		Short:             "Set what a million of a model's tokens cost",
		Args:              takes("PROVIDER/MODEL"),
		ValidArgsFunction: modelNames,
		Example: "  remit model price mistral/mistral-medium-latest --input 1.5 --output 7.5\n" +
			"  remit model price local/qwen3 --input 0 --output 0",
	})
	flags := cmd.Flags()
	flags.StringVar(&p.Input, "input", "", "the `amount` for a million tokens of input")
	flags.StringVar(&p.Output, "output", "", "the `amount` for a million tokens of output")
	flags.StringVar(&p.CacheRead, "cache-read", "",
		"the `amount` for input that is read from the provider's cache, if it differs")
	flags.StringVar(&p.CacheWrite, "cache-write", "", "the `amount` for input that is written to it, if it differs")
	flags.BoolVar(&remove, "remove", false, "remove the price that an admin has set")
	cmd.MarkFlagsRequiredTogether("input", "output")
	cmd.MarkFlagsOneRequired("input", "remove")
	cmd.MarkFlagsMutuallyExclusive("input", "remove")
	cmd.RunE = connected(func(s session, args []string) error {
		p.Model = args[0]
		if remove {
			return do(s, route.RemovePrice, route.ByModel{Model: p.Model})
		}
		set, err := call(s, route.SetPrice, route.Body(p))
		if err != nil {
			return err
		}
		const format = "%s costs %s %s for a million tokens of input, and %s for output."
		return report(cmd, set, fmt.Sprintf(format, set.Model, set.Input, set.Currency, set.Output))
	})
	return cmd
}

var priceTable = table[wire.Price]{
	heading: "MODEL\tINPUT\tOUTPUT\tCACHE READ\tCACHE WRITE\tCURRENCY\tFROM",
	empty:   "No model has a price in this currency. Set one with `remit model price`.",
	row: func(p wire.Price) []string {
		from := "an admin"
		if p.ListedOn != "" {
			from = "the list of " + p.ListedOn
		}
		return []string{p.Model, p.Input, p.Output, p.CacheRead, p.CacheWrite, p.Currency, from}
	},
}

func listPrices() *cobra.Command {
	return addJSON(&cobra.Command{
		Use:   "prices",
		Short: "List the prices in force, for a million tokens",
		Args:  cobra.NoArgs,
		RunE: connected(func(s session, _ []string) error {
			return printAll(s, priceTable, route.ListPrices, route.Listing{})
		}),
	})
}
