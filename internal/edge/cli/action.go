package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"remit/internal/edge/cli/client"
	"remit/internal/edge/cli/exit"
	"remit/internal/edge/cli/relay"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
	"remit/internal/lib/text"
)

func actionCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "action", Short: "Use one tool through the gate, as an external agent", Args: cobra.NoArgs}
	cmd.AddCommand(prepareAction(), runAction(), actionStatus())
	return cmd
}

// asAgent makes a command's function of one that acts with the agents' credential, and so can decide no card.
func asAgent(f func(s session, args []string) error) runFunc {
	return connected(func(s session, args []string) error {
		s.server = s.server.AsAgent()
		return f(s, args)
	})
}

// agentPlace says where the agent works. A folder is given in full, but only to a server on this machine, since
// it means nothing to another.
func agentPlace(s session) route.Place {
	place := route.Place{Workspace: s.Flag("workspace").Value.String(), Client: "remit action"}
	folder, err := filepath.Abs(place.Workspace)
	if err != nil || !s.server.Local {
		return place
	}
	if _, err := os.Stat(folder); err == nil {
		place.Workspace = folder
	}
	return place
}

// waitGiven returns the value of --wait, or nothing for the server's default.
func waitGiven(s session) string {
	if !s.Flags().Changed("wait") {
		return ""
	}
	return s.Flag("wait").Value.String()
}

func addWait(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Duration("wait", 0, "how long a call waits for its card before it answers \"not run\" (default 25s)")
	return cmd
}

func mcpCommand() *cobra.Command {
	return addWait(addWorkspace(&cobra.Command{
		Use:     "mcp",
		Short:   "Serve the workspace's tools and the connectors' to an MCP client, over stdio",
		Args:    cobra.NoArgs,
		Example: "  claude mcp add remit -- remit mcp",
		RunE: connected(func(s session, _ []string) error {
			query := url.Values{"workspace": {agentPlace(s).Workspace}}
			if wait := waitGiven(s); wait != "" {
				query.Set("wait", wait)
			}
			return relay.New(connectAsAgent, query, s.OutOrStdout()).Run(s.ctx, s.InOrStdin())
		}),
	}))
}

func connectAsAgent(ctx context.Context) (*client.Client, error) {
	server, err := client.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return server.AsAgent(), nil
}

func bindCommand() *cobra.Command {
	return addJSON(addWorkspace(&cobra.Command{
		Use:   "bind CODE",
		Short: "Attach a grant to the agents that work in this folder",
		Args:  takes("CODE"),
		RunE: asAgent(func(s session, args []string) error {
			in := route.PlaceWithBody[wire.BindCode]{Place: agentPlace(s), Body: wire.BindCode{Code: args[0]}}
			bound, err := call(s, route.BindGrant, in)
			if err != nil {
				return err
			}
			return report(s.Command, bound, bound.Note)
		}),
	}))
}

// sendsAction makes a command that reads a call from its arguments, and sends it.
func sendsAction(verb, short string, send func(session, wire.NewAction) (wire.Action, error)) *cobra.Command {
	return addJSON(addWorkspace(&cobra.Command{
		Use:     verb + " TOOL [JSON | - | NAME=TEXT...]",
		Short:   short,
		Args:    cobra.MinimumNArgs(1),
		Example: fmt.Sprintf("  remit action %s shell 'command=rm -r build'\n  remit action %[1]s crm_find '{\"id\": 7}'", verb),
		RunE: asAgent(func(s session, args []string) error {
			arguments, err := toolArguments(args[1:])
			if err != nil {
				return exit.Usage(err)
			}
			a, err := send(s, wire.NewAction{Tool: args[0], Arguments: arguments})
			if err != nil {
				return err
			}
			return reportAction(s, a)
		}),
	}))
}

func prepareAction() *cobra.Command {
	return sendsAction("prepare", "Judge a call, and run nothing", func(s session, a wire.NewAction) (wire.Action, error) {
		return call(s, route.PrepareAction, route.PlaceWithBody[wire.NewAction]{Place: agentPlace(s), Body: a})
	})
}

func runAction() *cobra.Command {
	const short = "Make a call. The same again joins its card, and runs it once after approval."
	return addWait(sendsAction("run", short, func(s session, a wire.NewAction) (wire.Action, error) {
		return call(s, route.RunAction, route.ActionToRun{Place: agentPlace(s), Wait: waitGiven(s), Body: a})
	}))
}

func actionStatus() *cobra.Command {
	return addJSON(addWait(&cobra.Command{
		Use:   "status ID",
		Short: "Wait for a call's card, and show where the call stands",
		Args:  takes("ID"),
		RunE: asAgent(func(s session, args []string) error {
			a, err := call(s, route.GetAction, route.ActionQuery{ID: args[0], Wait: waitGiven(s)})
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

// printAction gives a pipe the tool's result alone.
func printAction(s session, a wire.Action) error {
	note := inTerminal.Replace(a.Note)
	if wantsJSON(s.Command) || a.State != wire.ActionDone {
		return report(s.Command, a, note)
	}
	if isTerminal(os.Stdout) {
		return report(s.Command, a, strings.TrimSpace(a.Result+"\n"+note))
	}
	if _, err := fmt.Fprintln(s.OutOrStdout(), strings.TrimSuffix(a.Result, "\n")); err != nil {
		return fmt.Errorf("printing the result: %w", err)
	}
	if note != "" {
		s.PrintErrln(text.Visible(note))
	}
	return nil
}

// reportAction prints where a call stands, and gives the exit code for that.
func reportAction(s session, a wire.Action) error {
	if err := printAction(s, a); err != nil {
		return err
	}
	switch {
	case a.State == wire.ActionWaiting:
		return exit.NeedsApproval
	case a.State == wire.ActionDenied:
		return exit.Denied
	case a.Failed || a.State == wire.ActionUnknown || a.State == wire.ActionRunning:
		return exit.Failed
	}
	return nil
}
