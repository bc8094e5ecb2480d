package cli

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"remit/internal/edge/wire"
	"remit/internal/lib/text"
)

// toolsOf returns a connector's tools: as it lists them now if an admin asks, and else as they are stored.
func toolsOf(s session, name string) ([]wire.ConnectorTool, error) {
	if c, err := post[wire.Connector](s, "/connectors/%s/check", name); err == nil {
		warnOf(s, c)
	}
	all, err := get[wire.List[wire.ConnectorTool]](s, "/connectors/%s/tools", name)
	return all.Items, err
}

func warnOf(s session, c wire.Connector) {
	if err := trouble(c); err != nil {
		s.PrintErrln("remit:", text.Visible(err.Error()))
	}
}

func connectorTools() *cobra.Command {
	return addJSON(onConnector("tools", "List a connector's tools, with their classes and prices", func(s session, name string) error {
		tools, err := toolsOf(s, name)
		if err != nil {
			return err
		}
		return table[wire.ConnectorTool]{"NAME\tCLASS\tPRICE\t", "It has no tools.", func(t wire.ConnectorTool) []string {
			return []string{t.Name, t.Class, cmp.Or(t.Price, "unknown"), toolRemarks(t)}
		}}.print(s.Command, tools)
	}))
}

func toolRemarks(t wire.ConnectorTool) string {
	var remarks []string
	if t.Status != "pinned" {
		remarks = append(remarks, strings.TrimSuffix(t.Status+": "+t.Problem, ": "))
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
		Use: "rule NAME TOOL", Short: "Set a tool's class or price, for all its calls or for some", Args: takes("NAME", "TOOL"), ValidArgsFunction: connectorNames,
		Example: `  remit connector rule crm update_connection --class change --price 0
  remit connector rule crm update_connection --class irreversible --when 'has(args.enabled) && !args.enabled'`,
		RunE: connected(func(s session, args []string) error {
			if remove {
				return do(s, http.MethodDelete, "/connectors/%s/tools/%s/rules?when=%s", args[0], args[1], rule.When)
			}
			return tell(s, http.MethodPost, rule, "/connectors/%s/tools/%s/rules", args[0], args[1])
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
	for _, wanted := range only {
		if err == nil && !slices.ContainsFunc(tools, func(t wire.ConnectorTool) bool { return t.Name == wanted || t.OwnName == wanted }) {
			err = fmt.Errorf("%s has no tool %q", name, wanted)
		}
	}
	return slices.DeleteFunc(tools, func(t wire.ConnectorTool) bool {
		return t.Diff == "" || len(only) > 0 && !slices.Contains(only, t.Name) && !slices.Contains(only, t.OwnName)
	}), err
}

func reportDiffs(s session, tools []wire.ConnectorTool) error {
	var parts []string
	for _, t := range tools {
		parts = append(parts, fmt.Sprintf("%s is %s:\n%s", t.Name, t.Status, strings.TrimSuffix(t.Diff, "\n")))
	}
	return report(s.Command, append([]wire.ConnectorTool{}, tools...), cmp.Or(strings.Join(parts, "\n\n"), "Nothing has changed since it was accepted."))
}

func connectorDiff() *cobra.Command {
	return addJSON(&cobra.Command{
		Use: "diff NAME [TOOL...]", Short: "Show how tools differ from their pinned definitions", Args: cobra.MinimumNArgs(1), ValidArgsFunction: connectorNames,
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
		Use: "accept NAME [TOOL...]", Short: "Show that difference, and pin the new definitions", Args: cobra.MinimumNArgs(1), ValidArgsFunction: connectorNames,
		RunE: connected(func(s session, args []string) error {
			tools, err := unseenTools(s, args[0], args[1:])
			if err == nil {
				err = reportDiffs(s, tools)
			}
			if err == nil && len(tools) > 0 && !yes {
				err = confirm(s, "Accept "+text.Count(len(tools), "definition")+"?", "nothing was accepted")
			}
			if err != nil || len(tools) == 0 {
				return err
			}
			seen := wire.Definitions{Digests: map[string]string{}}
			for _, t := range tools {
				seen.Digests[t.Name] = t.Digest
			}
			return tell(s, http.MethodPost, seen, "/connectors/%s/accept", args[0])
		}),
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "accept without asking")
	return cmd
}
