package cli

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"remit/internal/edge/cli/client"
	"remit/internal/edge/wire"
	"remit/internal/lib/text"
)

func savedAgentCommand() *cobra.Command {
	return group("agent", "Saved agents: reusable instructions, tools and knowledge",
		listAgents(), addAgent(), setAgent(), runAgent(), agentRuns(),
		agentAct("share NAME PERSON", "Let a colleague read and use it", http.MethodPut, "/agents/%s/shares/%s", "It is shared."),
		agentAct("unshare NAME PERSON", "Stop sharing it with a colleague", http.MethodDelete, "/agents/%s/shares/%s", "It is no longer shared with them."),
		agentAct("remove NAME", "Delete it and its triggers, and stop its runs; its conversations stay",
			http.MethodDelete, "/agents/%s", "It is deleted."),
		aboutAgent("hand-over NAME PERSON", "Give it another owner, for an admin", func(s session, a wire.Agent, args []string) error {
			if err := tell(s, http.MethodPut, wire.HandingOver{Person: args[0]}, "/agents/%s/owner", a.ID); err != nil {
				return err
			}
			return report(s.Command, a, a.Name+" now belongs to "+args[0]+". Its triggers keep their owners.")
		}),
	)
}

// findAgent takes an id or a name. Of several with the name, it is the person's own.
func findAgent(s session, word string) (wire.Agent, error) {
	all, err := get[wire.List[wire.Agent]](s, "/agents")
	if err != nil {
		return wire.Agent{}, err
	}
	found := slices.DeleteFunc(all.Items, func(a wire.Agent) bool { return a.ID != word && !strings.EqualFold(a.Name, word) })
	if len(found) > 1 {
		me, err := get[wire.Actor](s, "/me")
		if i := slices.IndexFunc(found, func(a wire.Agent) bool { return a.Owner == me.ID }); i >= 0 {
			return found[i], err
		}
	}
	return theOne(found, "agent", word)
}

var agentNames = completeFrom(func(s session) (names []string) {
	all, _ := get[wire.List[wire.Agent]](s, "/agents")
	for _, a := range all.Items {
		names = append(names, text.Line(a.Name))
	}
	return names
})

func aboutAgent(use, short string, f func(s session, a wire.Agent, args []string) error) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: takes(strings.Fields(use)[1:]...), ValidArgsFunction: agentNames,
		RunE: connected(func(s session, args []string) error {
			a, err := findAgent(s, args[0])
			if err != nil {
				return err
			}
			return f(s, a, args[1:])
		}),
	}
}

func agentAct(use, short, method, path, done string) *cobra.Command {
	return aboutAgent(use, short, func(s session, a wire.Agent, args []string) error {
		if err := do(s, method, path, append([]string{a.ID}, args...)...); err != nil {
			return err
		}
		return report(s.Command, a, done)
	})
}

func listAgents() *cobra.Command {
	return addJSON(&cobra.Command{
		Use: "list", Short: "List the agents that you may use", Args: cobra.NoArgs,
		RunE: connected(func(s session, _ []string) error {
			return table[wire.Agent]{"ID\tNAME\tOWNER\tMODEL\tPURPOSE", "There is no saved agent. `remit agent add` makes one.", func(a wire.Agent) []string {
				return []string{a.ID, a.Name, a.OwnerName, cmp.Or(a.Model, "default"), text.Shorten(a.Purpose, 60)}
			}}.list(s, "/agents")
		}),
	})
}

func agentFlags(flags *pflag.FlagSet, a *wire.AgentSetup) {
	flags.StringVar(&a.Instructions, "instructions", a.Instructions, "how it is to work")
	flags.StringVar(&a.Purpose, "purpose", a.Purpose, "what it is for, in a line")
	flags.StringVarP(&a.Model, "model", "m", a.Model, "`PROVIDER/MODEL`, if not the default")
	flags.StringSliceVar(&a.Tools, "tools", a.Tools, "the `tools` that it may use (default: the built-in ones and web search)")
	flags.StringSliceVar(&a.Knowledge, "knowledge", a.Knowledge, "the knowledge `areas` that it searches")
	flags.IntVar(&a.WarnCalls, "warn-calls", a.WarnCalls, "warn at `N` calls in a turn (default: the workspace's number)")
	flags.IntVar(&a.MaxCalls, "max-calls", a.MaxCalls, "stop rather than pass `N` calls (default: the workspace's limit)")
}

func saveAgent(s session, a wire.AgentSetup, method, path string) error {
	if a.Tools != nil {
		a.Tools = append([]string{}, trimmed(a.Tools)...)
	}
	saved, err := client.Send[wire.Agent](s.ctx, s.server, method, path, a)
	if err != nil {
		return err
	}
	return report(s.Command, saved, "Saved "+saved.Name+" ("+saved.ID+"). `remit agent run` tries it, and `remit trigger add` has it start by itself.")
}

func addAgent() *cobra.Command {
	var a wire.AgentSetup
	cmd := &cobra.Command{
		Use: "add NAME --instructions TEXT", Short: "Save an agent", Args: takes("NAME"),
		Example: "  remit agent add reviewer --instructions 'Review changes for bugs. Be brief.' --tools read_file,search_files",
		RunE: connected(func(s session, args []string) error {
			a.Name = args[0]
			return saveAgent(s, a, http.MethodPost, "/agents")
		}),
	}
	agentFlags(cmd.Flags(), &a)
	cobra.CheckErr(errors.Join(cmd.MarkFlagRequired("instructions"), cmd.RegisterFlagCompletionFunc("tools", toolNames)))
	return addJSON(cmd)
}

func setAgent() *cobra.Command {
	define := func(flags *pflag.FlagSet, a *wire.AgentSetup) {
		flags.StringVar(&a.Name, "name", a.Name, "a new `name`")
		agentFlags(flags, a)
	}
	cmd := aboutAgent("set NAME", "Change what the flags name", func(s session, a wire.Agent, _ []string) error {
		if err := overlay(s, &a.AgentSetup, define); err != nil {
			return err
		}
		return saveAgent(s, a.AgentSetup, http.MethodPut, route("/agents/%s", a.ID))
	})
	define(cmd.Flags(), new(wire.AgentSetup))
	return addJSON(cmd)
}

// runAgent is `remit run` in a new conversation with the agent.
func runAgent() *cobra.Command {
	var o runOptions
	cmd := &cobra.Command{
		Use: "run NAME [PROMPT]", Short: "Run one turn of an agent in this folder", Args: cobra.MinimumNArgs(1), ValidArgsFunction: agentNames,
		PreRunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				args = append(args, "Follow your instructions.")
			}
			return o.complete(cmd, args[1:])
		},
		RunE: connected(func(s session, args []string) (err error) {
			o.agent, err = findAgent(s, args[0])
			if err != nil {
				return err
			}
			return o.run(s)
		}),
	}
	return o.addFlags(cmd)
}

func agentRuns() *cobra.Command {
	var limit uint
	cmd := aboutAgent("runs NAME", "List the runs of its triggers, the latest first", func(s session, a wire.Agent, _ []string) error {
		return printFirings(s, limit, route("/agents/%s/runs?", a.ID))
	})
	cmd.Flags().UintVarP(&limit, "limit", "n", 50, "how many, or 0 for all")
	return addJSON(cmd)
}
