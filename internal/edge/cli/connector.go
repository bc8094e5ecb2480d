package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
	"remit/internal/lib/text"
)

func connectorCommand() *cobra.Command {
	list := addJSON(&cobra.Command{
		Use:   "list",
		Short: "List the connectors",
		Args:  cobra.NoArgs,
		RunE: connected(func(s session, _ []string) error {
			return printAll(s, connectorTable, route.ListConnectors, route.Listing{})
		}),
	})
	presets := addJSON(&cobra.Command{
		Use:   "presets",
		Short: "List the connectors that Remit knows",
		Args:  cobra.NoArgs,
		RunE: connected(func(s session, _ []string) error {
			return printAll(s, presetTable, route.ListConnectorPresets, route.Listing{})
		}),
	})
	restart := onConnector("restart", "Start a connector afresh, and list its tools", func(s session, name string) error {
		c, err := call(s, route.RestartConnector, route.ID(name))
		if err != nil {
			return err
		}
		if err := whyNotWorking(c); err != nil {
			return err
		}
		return reportConnector(s, "Restarted", c)
	})
	remove := onConnector("remove", "Remove a connector, with its secrets and rules", func(s session, name string) error {
		return do(s, route.RemoveConnector, route.ID(name))
	})
	signIn := onConnector("sign-in", "Sign in to a connector that uses OAuth", signInToConnector)
	return group("connector", "Other MCP servers, whose tools agents use through the gate",
		list, addConnector(), connectorTools(), connectorRule(), connectorDiff(), acceptTools(), setConnector(),
		signIn, addJSON(restart), remove, presets)
}

func onConnector(verb, short string, f func(s session, name string) error) *cobra.Command {
	return &cobra.Command{
		Use:               verb + " NAME",
		Short:             short,
		Args:              takes("NAME"),
		ValidArgsFunction: connectorNames,
		RunE:              connected(func(s session, args []string) error { return f(s, args[0]) }),
	}
}

// connectorNames completes a connector's name, and after it those of its tools.
func connectorNames(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) == 0 {
		list := func(s session) ([]wire.Connector, error) { return listAll(s, route.ListConnectors, route.Listing{}) }
		return completeFrom(list, func(c wire.Connector) string { return c.Name })(cmd, args, typed)
	}
	if !strings.Contains(cmd.Use, "TOOL") {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	list := func(s session) ([]wire.ConnectorTool, error) {
		return listAll(s, route.ListConnectorTools, route.ListingByID{ID: args[0]})
	}
	return completeFrom(list, func(t wire.ConnectorTool) string { return t.Name })(cmd, args, typed)
}

var presetTable = table[wire.ConnectorPreset]{
	heading: "PRESET\tRUNS\t",
	row: func(p wire.ConnectorPreset) []string {
		return []string{p.Name, strings.Join(p.Command, " "), p.Summary}
	},
}

var connectorTable = table[wire.Connector]{
	heading: "NAME\tSTATE\tENVIRONMENT\tTRUSTED\tTOOLS\tWHERE",
	empty:   "There is no connector yet. Add one with `remit connector add NAME -- COMMAND`, or see `remit connector presets`.",
	row:     connectorRow,
}

func connectorRow(c wire.Connector) []string {
	tools := fmt.Sprint(c.Tools)
	if c.Unseen > 0 {
		tools += fmt.Sprintf(" (%d to review)", c.Unseen)
	}
	trusted := "no"
	if c.Trusted {
		trusted = "yes"
	}
	address, _, _ := strings.Cut(c.URL, "?")
	where := text.Shorten(address+strings.Join(c.Command, " "), 70)
	return []string{c.Name, strings.ReplaceAll(c.State, "_", " "), c.Environment, trusted, tools, where}
}

// whyNotWorking returns nil for a connector that works.
func whyNotWorking(c wire.Connector) error {
	switch c.State {
	case "needs_sign_in":
		return fmt.Errorf("nobody has signed in to %s: run `remit connector sign-in %[1]s`", c.Name)
	case "failing":
		return errors.New("the connector " + c.Name + " does not work: " + c.Failure)
	}
	return nil
}

func reportConnector(s session, did string, c wire.Connector) error {
	words := fmt.Sprintf("%s %s, with %s. `remit connector tools %[2]s` lists their classes.", did, c.Name, text.Count(c.Tools, "tool"))
	if c.Unseen > 0 {
		words += fmt.Sprintf("\n%d of them are new or changed: see `remit connector diff %s`.", c.Unseen, c.Name)
	}
	if c.Price == "" && c.Preset == "" {
		words += "\nUnder a grant, a call without a price is denied. " +
			fmt.Sprintf("If it is free, run `remit connector set %s --price 0`.", c.Name)
	}
	if c.Suggested != "" {
		words += "\nIt is classed by its own hints. " +
			fmt.Sprintf("Added with --preset %s, it would look unasked and ask before it touches.", c.Suggested)
	}
	return report(s.Command, c, words)
}

func signInToConnector(s session, name string) error {
	begun, err := call(s, route.SignInToConnector, route.ID(name))
	if err != nil {
		return err
	}
	s.PrintErrf("To sign in to %s, open this within 10 minutes, in a browser where you are signed in to Remit:\n", name)
	return report(s.Command, begun, begun.URL)
}
