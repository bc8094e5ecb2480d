package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"remit/internal/edge/wire"
	"remit/internal/lib/text"
)

func connectorCommand() *cobra.Command {
	list := addJSON(&cobra.Command{
		Use: "list", Short: "List the connectors", Args: cobra.NoArgs,
		RunE: connected(func(s session, _ []string) error {
			const none = "There is no connector yet. Add one with `remit connector add NAME -- COMMAND`, or see `remit connector presets`."
			return table[wire.Connector]{"NAME\tSTATE\tENVIRONMENT\tTRUSTED\tTOOLS\tWHERE", none, connectorRow}.list(s, "/connectors")
		}),
	})
	presets := addJSON(&cobra.Command{
		Use: "presets", Short: "List the connectors that Remit knows", Args: cobra.NoArgs,
		RunE: connected(func(s session, _ []string) error {
			return table[wire.ConnectorPreset]{"PRESET\tRUNS\t", "", func(p wire.ConnectorPreset) []string {
				return []string{p.Name, strings.Join(p.Command, " "), p.Summary}
			}}.list(s, "/connector-presets")
		}),
	})
	restart := onConnector("restart", "Start a connector afresh, and list its tools", func(s session, name string) error {
		c, err := post[wire.Connector](s, "/connectors/%s/restart", name)
		if err = cmp.Or(err, trouble(c)); err != nil {
			return err
		}
		return reportConnector(s, "Restarted", c)
	})
	remove := onConnector("remove", "Remove a connector, with its secrets and rules", func(s session, name string) error {
		return do(s, http.MethodDelete, "/connectors/%s", name)
	})
	signIn := onConnector("sign-in", "Sign in to a connector that uses OAuth", signInToConnector)
	return group("connector", "Other MCP servers, whose tools agents use through the gate",
		list, addConnector(), connectorTools(), connectorRule(), connectorDiff(), acceptTools(), setConnector(), signIn, addJSON(restart), remove, presets)
}

func onConnector(verb, short string, f func(s session, name string) error) *cobra.Command {
	return &cobra.Command{
		Use: verb + " NAME", Short: short, Args: takes("NAME"), ValidArgsFunction: connectorNames,
		RunE: connected(func(s session, args []string) error { return f(s, args[0]) }),
	}
}

// connectorNames completes a connector's name, and after it those of its tools.
func connectorNames(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	return completeFrom(func(s session) (names []string) {
		if len(args) == 0 {
			all, _ := get[wire.List[wire.Connector]](s, "/connectors")
			for _, c := range all.Items {
				names = append(names, c.Name)
			}
		} else if strings.Contains(cmd.Use, "TOOL") {
			all, _ := get[wire.List[wire.ConnectorTool]](s, "/connectors/%s/tools", args[0])
			for _, t := range all.Items {
				names = append(names, t.Name)
			}
		}
		return names
	})(cmd, args, typed)
}

func connectorRow(c wire.Connector) []string {
	tools := fmt.Sprint(c.Tools)
	if c.Unseen > 0 {
		tools += fmt.Sprintf(" (%d to review)", c.Unseen)
	}
	address, _, _ := strings.Cut(c.URL, "?")
	return []string{
		c.Name, strings.ReplaceAll(c.State, "_", " "), c.Environment, map[bool]string{true: "yes", false: "no"}[c.Trusted], tools,
		text.Shorten(address+strings.Join(c.Command, " "), 70),
	}
}

// trouble says why a connector does not work, if it does not.
func trouble(c wire.Connector) error {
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
		words += fmt.Sprintf("\nUnder a grant, a call without a price is denied. If it is free, run `remit connector set %s --price 0`.", c.Name)
	}
	if c.Suggested != "" {
		words += fmt.Sprintf("\nIt is classed by its own hints. Added with --preset %s, it would look unasked and ask before it touches.", c.Suggested)
	}
	return report(s.Command, c, words)
}

func signInToConnector(s session, name string) error {
	begun, err := post[wire.ConnectorSignIn](s, "/connectors/%s/sign-in", name)
	if err != nil {
		return err
	}
	s.PrintErrf("To sign in to %s, open this within 10 minutes, in a browser where you are signed in to Remit:\n", name)
	return report(s.Command, begun, begun.URL)
}
