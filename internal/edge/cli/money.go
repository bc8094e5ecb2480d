package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
	"remit/internal/lib/text"
)

var usageGroups = []string{"day", "person", "agent", "model"}

func usageCommand() *cobra.Command {
	cmd := addJSON(&cobra.Command{Use: "usage", Short: "Sum your spending or, for admins and finance, everyone's"})
	days := cmd.Flags().Int("days", 30, "how many days, in UTC, up to today")
	by := cmd.Flags().String("by", "model", strings.Join(usageGroups, ", "))
	oneOf(cmd, "by", usageGroups...)
	cmd.Args = cobra.MatchAll(cobra.NoArgs, func(*cobra.Command, []string) error {
		switch {
		case !slices.Contains(usageGroups, *by):
			return fmt.Errorf("%q is not something to sum by: use day, person, agent or model", *by)
		case *days < 1:
			return fmt.Errorf("--days is at least 1, and not %d", *days)
		}
		return nil
	})
	cmd.RunE = connected(func(s session, _ []string) error {
		u, err := call(s, route.GetUsage, route.UsagePeriod{Days: *days})
		if err != nil {
			return err
		}
		return printUsage(cmd, u, *by, *days)
	})
	return cmd
}

// printUsage prints the sums of one of the usageGroups, and for people also their total.
func printUsage(cmd *cobra.Command, u wire.Usage, by string, days int) error {
	groups := map[string][]wire.Spending{"day": u.ByDay, "person": u.ByPerson, "agent": u.ByAgent, "model": u.ByModel}
	sums := table[wire.Spending]{
		heading: strings.ToUpper(by) + "\tSPENT (" + u.Currency + ")\tHELD\tCALLS\tTOKENS",
		row: func(r wire.Spending) []string {
			return []string{r.Name, r.Spent, r.Held, strconv.FormatInt(r.Calls, 10), strconv.FormatInt(r.Tokens, 10)}
		},
	}
	if wantsJSON(cmd) {
		return sums.print(cmd, groups[by])
	}
	if len(u.ByModel) == 0 {
		return report(cmd, u, "Nothing spent in the last "+text.Count(days, "day")+".")
	}

	u.Total.Name = "Total"
	if err := sums.print(cmd, append(groups[by], u.Total)); err != nil {
		return err
	}
	if u.Total.Unpriced > 0 {
		calls := text.Count(int(u.Total.Unpriced), "call")
		cmd.PrintErrf("The price of %s was unknown, and counts as 0. An admin sets one with `remit model price`.\n", calls)
	}
	return nil
}

func balanceCommand() *cobra.Command {
	show := addJSON(&cobra.Command{
		Use:   "show",
		Short: "Show the balance",
		Args:  cobra.NoArgs,
		RunE: connected(func(s session, _ []string) error {
			b, err := call(s, route.GetBalance, route.None{})
			if err != nil {
				return err
			}
			return printBalance(s, b)
		}),
	})
	topUp := addJSON(&cobra.Command{
		Use:     "top-up AMOUNT",
		Short:   "Add to the balance, which then limits spending",
		Args:    takes("AMOUNT"),
		Example: "  remit balance top-up 50\n  remit balance top-up -- -45     # it should have been 5",
		RunE: connected(func(s session, args []string) error {
			b, err := call(s, route.TopUpBalance, route.Body(wire.TopUp{Amount: args[0]}))
			if err != nil {
				return err
			}
			return printBalance(s, b)
		}),
	})
	set := addJSON(&cobra.Command{
		Use:   "set",
		Short: "Change the currency, or whether the balance limits spending",
		Args:  cobra.NoArgs,
	})
	currency := set.Flags().String("currency", "", "a `code` such as EUR; no amount is converted")
	prepaid := set.Flags().Bool("prepaid", false, "limit spending to the balance; =false only counts it")
	set.MarkFlagsOneRequired("currency", "prepaid")
	set.RunE = connected(func(s session, _ []string) error {
		return changeBalance(s, wire.BalanceChange{
			Currency: flagGiven(set, "currency", *currency),
			Prepaid:  flagGiven(set, "prepaid", *prepaid),
		})
	})
	return group("balance", "The organisation's prepaid balance and currency", show, topUp, set,
		lockBalance("lock", "Stop all spending", true), lockBalance("unlock", "Let spending go on", false))
}

func lockBalance(verb, short string, locked bool) *cobra.Command {
	return addJSON(&cobra.Command{
		Use:   verb,
		Short: short,
		Args:  cobra.NoArgs,
		RunE:  connected(func(s session, _ []string) error { return changeBalance(s, wire.BalanceChange{Locked: &locked}) }),
	})
}

func changeBalance(s session, c wire.BalanceChange) error {
	b, err := call(s, route.ConfigureBalance, route.Body(c))
	if err != nil {
		return err
	}
	return printBalance(s, b)
}

func printBalance(s session, b wire.Balance) error {
	state := "No balance limits spending. It is only counted, in " + b.Currency + "."
	if b.Prepaid {
		state = fmt.Sprintf("%s %s is left: %s topped up, %s spent, %s held.", b.Left, b.Currency, b.ToppedUp, b.Spent, b.Held)
	}
	if b.Locked {
		state += "\nSpending is locked. An admin can run `remit balance unlock`."
	}
	return report(s.Command, b, state)
}
