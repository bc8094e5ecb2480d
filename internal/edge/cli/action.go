package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"remit/internal/edge/cli/client"
	"remit/internal/edge/cli/exit"
	"remit/internal/edge/cli/relay"
	"remit/internal/edge/wire"
	"remit/internal/lib/text"
)

func actionCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "action", Short: "Use one tool through the gate, as an external agent", Args: cobra.NoArgs}
	cmd.AddCommand(prepareAction(), runAction(), actionStatus())
	return cmd
}

// asAgent makes a command's function of one that acts with the agents' credential, and so can decide no card.
func asAgent(f func(s session, query string, args []string) error) func(*cobra.Command, []string) error {
	return connected(func(s session, args []string) error {
		s.server = s.server.AsAgent()
		query := agentQuery(s.Command, s.server)
		query.Set("client", "remit action")
		return f(s, query.Encode(), args)
	})
}

// agentQuery says where the agent works, and how long it waits. This machine's folders mean nothing to a remote server.
func agentQuery(cmd *cobra.Command, server *client.Client) url.Values {
	query := url.Values{}
	if flag := cmd.Flags().Lookup("workspace"); flag != nil {
		place := flag.Value.String()
		if folder, err := filepath.Abs(place); err == nil && server.Local {
			if _, err := os.Stat(folder); err == nil {
				place = folder
			}
		}
		query.Set("workspace", place)
	}
	if flag := cmd.Flags().Lookup("wait"); flag != nil && flag.Changed {
		query.Set("wait", flag.Value.String())
	}
	return query
}

func addWait(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Duration("wait", 0, "how long a call waits for its card before it answers \"not run\" (default 25s)")
	return cmd
}

func mcpCommand() *cobra.Command {
	return addWait(addWorkspace(&cobra.Command{
		Use: "mcp", Short: "Serve the workspace's tools and the connectors' to an MCP client, over stdio", Args: cobra.NoArgs,
		Example: "  claude mcp add remit -- remit mcp",
		RunE: connected(func(s session, _ []string) error {
			r := relay.Relay{Out: s.OutOrStdout(), Query: agentQuery(s.Command, s.server), Connect: func(ctx context.Context) (*client.Client, error) {
				server, err := client.Connect(ctx)
				if err != nil {
					return nil, err
				}
				return server.AsAgent(), nil
			}}
			return r.Run(s.ctx, s.InOrStdin())
		}),
	}))
}

func bindCommand() *cobra.Command {
	return addJSON(addWorkspace(&cobra.Command{
		Use: "bind CODE", Short: "Attach a grant to the agents that work in this folder", Args: takes("CODE"),
		RunE: asAgent(func(s session, query string, args []string) error {
			bound, err := client.Send[wire.Binding](s.ctx, s.server, http.MethodPost, "/bindings?"+query, wire.BindCode{Code: args[0]})
			if err != nil {
				return err
			}
			return report(s.Command, bound, bound.Note)
		}),
	}))
}

// sendsAction makes a command that posts a call to the route.
func sendsAction(verb, short, path string) *cobra.Command {
	return addJSON(addWorkspace(&cobra.Command{
		Use: verb + " TOOL [JSON | - | NAME=TEXT...]", Short: short, Args: cobra.MinimumNArgs(1),
		Example: fmt.Sprintf("  remit action %s shell 'command=rm -r build'\n  remit action %[1]s crm_find '{\"id\": 7}'", verb),
		RunE: asAgent(func(s session, query string, args []string) error {
			arguments, err := toolArguments(args[1:])
			if err != nil {
				return exit.Usage(err)
			}
			a, err := client.Send[wire.Action](s.ctx, s.server, http.MethodPost, path+"?"+query, wire.NewAction{Tool: args[0], Arguments: arguments})
			if err != nil {
				return err
			}
			return reportAction(s, a)
		}),
	}))
}

func prepareAction() *cobra.Command {
	return sendsAction("prepare", "Judge a call, and run nothing", "/actions/prepare")
}

func runAction() *cobra.Command {
	return addWait(sendsAction("run", "Make a call. The same again joins its card, and runs it once after approval.", "/actions"))
}

func actionStatus() *cobra.Command {
	return addJSON(addWait(&cobra.Command{
		Use: "status ID", Short: "Wait for a call's card, and show where the call stands", Args: takes("ID"),
		RunE: asAgent(func(s session, query string, args []string) error {
			a, err := client.Get[wire.Action](s.ctx, s.server, route("/actions/%s?", args[0])+query)
			if err != nil {
				return err
			}
			return reportAction(s, a)
		}),
	}))
}

// toolArguments reads one JSON object, or - for one on standard input, or pairs whose values are text.
func toolArguments(words []string) (json.RawMessage, error) {
	if len(words) == 1 && (words[0] == "-" || strings.HasPrefix(strings.TrimSpace(words[0]), "{")) {
		typed, err := fromInput(words[0])
		if err != nil {
			return nil, err
		}
		var compact bytes.Buffer
		if err := json.Compact(&compact, []byte(typed)); err != nil {
			return nil, fmt.Errorf("the arguments are not JSON: %w", err)
		}
		return compact.Bytes(), nil
	}
	pairs := map[string]string{}
	for _, word := range words {
		name, value, ok := strings.Cut(word, "=")
		if _, twice := pairs[name]; !ok || twice {
			return nil, errors.New("give the arguments as one JSON object, or each once as NAME=TEXT")
		}
		pairs[name] = value
	}
	return json.Marshal(pairs)
}

// inTerminal has a note name the command instead of the tool.
var inTerminal = strings.NewReplacer("with action_status", "with `remit action status ID`")

// reportAction gives a pipe the tool's result alone.
func reportAction(s session, a wire.Action) (err error) {
	switch note := inTerminal.Replace(a.Note); {
	case wantsJSON(s.Command) || a.State != wire.ActionDone:
		err = report(s.Command, a, note)
	case isTerminal(os.Stdout):
		err = report(s.Command, a, strings.TrimSpace(a.Result+"\n"+note))
	default:
		if _, err = fmt.Fprintln(s.OutOrStdout(), strings.TrimSuffix(a.Result, "\n")); note != "" {
			s.PrintErrln(text.Visible(note))
		}
	}
	switch {
	case err != nil:
		return err
	case a.State == wire.ActionWaiting:
		return exit.NeedsApproval
	case a.State == wire.ActionDenied:
		return exit.Denied
	case a.Failed || a.State == wire.ActionUnknown || a.State == wire.ActionRunning:
		return exit.Failed
	}
	return nil
}
