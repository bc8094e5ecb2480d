package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
	"remit/internal/lib/text"
)

// toolsOf returns a connector's tools: as it lists them now if an admin asks, and else as they are stored.
func toolsOf(s session, name string) ([]wire.ConnectorTool, error) {
	if c, err := call(s, route.CheckConnector, route.ID(name)); err == nil {
		warnOf(s, c)
	}
	return listAll(s, route.ListConnectorTools, route.ListingByID{ID: name})
}

func warnOf(s session, c wire.Connector) {
	if err := whyNotWorking(c); err != nil {
		s.PrintErrln("remit:", text.Visible(err.Error()))
	}
}

var connectorToolTable = table[wire.ConnectorTool]{
	heading: "NAME\tCLASS\tPRICE\t",
	empty:   "It has no tools.",
	row: func(t wire.ConnectorTool) []string {
		return []string{t.Name, t.Class, cmp.Or(t.Price, "unknown"), toolRemarks(t)}
	},
}

func connectorTools() *cobra.Command {
	return addJSON(onConnector("tools", "List a connector's tools, with their classes and prices", func(s session, name string) error {
		tools, err := toolsOf(s, name)
		if err != nil {
			return err
		}
		return connectorToolTable.print(s.Command, tools)
	}))
}

func toolRemarks(t wire.ConnectorTool) string {
	var remarks []string
	if t.Status != "pinned" {
		remarks = append(remarks, joinGiven(": ", t.Status, t.Problem))
	}
	for _, r := range slices.Concat(t.Rules, t.PresetRules) {
		if r.When != "" {
			remarks = append(remarks, strings.TrimSpace(r.Class+" "+r.Price)+" when "+text.Shorten(r.When, 60))
		}
	}
	return strings.Join(remarks, "; ")
}

func connectorRule() *cobra.Command {
	var rule wire.ToolRule
	var remove bool
	cmd := &cobra.Command{
		Use:               "rule NAME TOOL",
		Short:             "Set a tool's class or price, for all its calls or for some",
		Args:              takes("NAME", "TOOL"),
		ValidArgsFunction: connectorNames,
		Example: `  remit connector rule crm update_connection --class change --price 0
  remit connector rule crm update_connection --class irreversible --when 'has(args.enabled) && !args.enabled'`,
		RunE: connected(func(s session, args []string) error {
			if remove {
				return do(s, route.RemoveToolRule, route.ToolRuleToRemove{ID: args[0], Tool: args[1], When: rule.When})
			}
			return do(s, route.SetToolRule, route.ToolRuleToSet{ID: args[0], Tool: args[1], Body: rule})
		}),
	}
	cmd.Flags().StringVar(&rule.Class, "class", "", "the `class` of such a call")
	cmd.Flags().StringVar(&rule.Price, "price", "", "the `amount` that such a call costs; 0 is a price")
	cmd.Flags().StringVar(&rule.When, "when", "", "only calls that meet this `condition`, in CEL over args")
	cmd.Flags().BoolVar(&remove, "remove", false, "remove the rule with that condition")
	cmd.MarkFlagsOneRequired("class", "price", "remove")
	cmd.MarkFlagsMutuallyExclusive("class", "remove")
	cmd.MarkFlagsMutuallyExclusive("price", "remove")
	oneOf(cmd, "class", "routine", "change", "unlabelled", "publish", "irreversible", "forbidden")
	return cmd
}

// unseenTools returns those of the named tools, or of all, that are new or changed.
func unseenTools(s session, name string, only []string) ([]wire.ConnectorTool, error) {
	tools, err := toolsOf(s, name)
	if err != nil {
		return nil, err
	}
	for _, wanted := range only {
		if !slices.ContainsFunc(tools, func(t wire.ConnectorTool) bool { return t.Name == wanted || t.OwnName == wanted }) {
			return nil, fmt.Errorf("%s has no tool %q", name, wanted)
		}
	}
	return slices.DeleteFunc(tools, func(t wire.ConnectorTool) bool {
		wanted := len(only) == 0 || slices.Contains(only, t.Name) || slices.Contains(only, t.OwnName)
		return t.Diff == "" || !wanted
	}), nil
}

func reportDiffs(s session, tools []wire.ConnectorTool) error {
	var parts []string
	for _, t := range tools {
		parts = append(parts, fmt.Sprintf("%s is %s:\n%s", t.Name, t.Status, strings.TrimSuffix(t.Diff, "\n")))
	}
	said := cmp.Or(strings.Join(parts, "\n\n"), "Nothing has changed since it was accepted.")
	return report(s.Command, append([]wire.ConnectorTool{}, tools...), said)
}

func connectorDiff() *cobra.Command {
	return addJSON(&cobra.Command{
		Use:               "diff NAME [TOOL...]",
		Short:             "Show how tools differ from their pinned definitions",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: connectorNames,
		RunE: connected(func(s session, args []string) error {
			tools, err := unseenTools(s, args[0], args[1:])
			if err != nil {
				return err
			}
			return reportDiffs(s, tools)
		}),
	})
}

func acceptTools() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:               "accept NAME [TOOL...]",
		Short:             "Show that difference, and pin the new definitions",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: connectorNames,
		RunE: connected(func(s session, args []string) error {
			tools, err := unseenTools(s, args[0], args[1:])
			if err != nil {
				return err
			}
			if err := reportDiffs(s, tools); err != nil {
				return err
			}
			if len(tools) == 0 {
				return nil
			}
			if !yes {
				if err := confirm(s, "Accept "+text.Count(len(tools), "definition")+"?", "nothing was accepted"); err != nil {
					return err
				}
			}
			seen := wire.Definitions{Digests: map[string]string{}}
			for _, t := range tools {
				seen.Digests[t.Name] = t.Digest
			}
			return do(s, route.AcceptChangedTools, route.IDAndBody(args[0], seen))
		}),
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "accept without asking")
	return cmd
}
