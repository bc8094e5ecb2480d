package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
	"remit/internal/lib/text"
)

func savedAgentCommand() *cobra.Command {
	return group("agent", "Saved agents: reusable instructions, tools and knowledge",
		listAgents(), addAgent(), setAgent(), runAgent(), agentRuns(),
		aboutAgent("share NAME PERSON", "Let a colleague read and use it", shareAgent),
		aboutAgent("unshare NAME PERSON", "Stop sharing it with a colleague", unshareAgent),
		aboutAgent("remove NAME", "Delete it and its triggers, and stop its runs; its conversations stay", deleteAgent),
		aboutAgent("hand-over NAME PERSON", "Give it another owner, for an admin", handOverAgent),
	)
}

func shareAgent(s session, a wire.Agent, args []string) error {
	return doAndSay(s, route.ShareAgent, route.ByShare{ID: a.ID, Person: args[0]}, "It is shared.")
}

func unshareAgent(s session, a wire.Agent, args []string) error {
	return doAndSay(s, route.UnshareAgent, route.ByShare{ID: a.ID, Person: args[0]}, "It is no longer shared with them.")
}

func deleteAgent(s session, a wire.Agent, _ []string) error {
	return doAndSay(s, route.DeleteAgent, route.ID(a.ID), "It is deleted.")
}

func handOverAgent(s session, a wire.Agent, args []string) error {
	done := a.Name + " now belongs to " + args[0] + ". Its triggers keep their owners."
	return doAndSay(s, route.HandOverAgent, route.IDAndBody(a.ID, wire.HandingOver{Person: args[0]}), done)
}

func savedAgents(s session) ([]wire.Agent, error) {
	return listAll(s, route.ListAgents, route.Listing{})
}

// findAgent takes an id or a name. Of several with the name, it is the person's own.
func findAgent(s session, word string) (wire.Agent, error) {
	all, err := savedAgents(s)
	if err != nil {
		return wire.Agent{}, err
	}
	found := slices.DeleteFunc(all, func(a wire.Agent) bool { return a.ID != word && !strings.EqualFold(a.Name, word) })
	if len(found) > 1 {
		me, err := call(s, route.GetMe, route.None{})
		if err != nil {
			return wire.Agent{}, err
		}
		if i := slices.IndexFunc(found, func(a wire.Agent) bool { return a.Owner == me.ID }); i >= 0 {
			return found[i], nil
		}
	}
	return theOne(found, "agent", word)
}

var agentNames = completeFrom(savedAgents, func(a wire.Agent) string { return text.Line(a.Name) })

// aboutAgent makes a command whose first argument names an agent. F gets the other arguments.
func aboutAgent(use, short string, f func(s session, a wire.Agent, args []string) error) *cobra.Command {
	return &cobra.Command{
		Use:               use,
		Short:             short,
		Args:              takes(argumentsIn(use)...),
		ValidArgsFunction: agentNames,
		RunE: connected(func(s session, args []string) error {
			a, err := findAgent(s, args[0])
			if err != nil {
				return err
			}
			return f(s, a, args[1:])
		}),
	}
}

var agentTable = table[wire.Agent]{
	heading: "ID\tNAME\tOWNER\tMODEL\tPURPOSE",
	empty:   "There is no saved agent. `remit agent add` makes one.",
	row: func(a wire.Agent) []string {
		return []string{a.ID, a.Name, a.OwnerName, cmp.Or(a.Model, "default"), text.Shorten(a.Purpose, 60)}
	},
}

func listAgents() *cobra.Command {
	return addJSON(&cobra.Command{
		Use:   "list",
		Short: "List the agents that you may use",
		Args:  cobra.NoArgs,
		RunE: connected(func(s session, _ []string) error {
			return printAll(s, agentTable, route.ListAgents, route.Listing{})
		}),
	})
}

func agentFlags(flags *pflag.FlagSet, a *wire.AgentSetup) {
	flags.StringVar(&a.Instructions, "instructions", a.Instructions, "how it is to work")
	flags.StringVar(&a.Purpose, "purpose", a.Purpose, "what it is for, in a line")
	flags.StringVarP(&a.Model, "model", "m", a.Model, "`PROVIDER/MODEL`, if not the default")
	flags.StringSliceVar(&a.Tools, "tools", a.Tools,
		"the `tools` that it may use (default: the built-in ones and web search)")
	flags.StringSliceVar(&a.Knowledge, "knowledge", a.Knowledge, "the knowledge `areas` that it searches")
	flags.IntVar(&a.WarnCalls, "warn-calls", a.WarnCalls, "warn at `N` calls in a turn (default: the workspace's number)")
	flags.IntVar(&a.MaxCalls, "max-calls", a.MaxCalls, "stop rather than pass `N` calls (default: the workspace's limit)")
}

func saveAgent[In any](s session, save route.Route[In, wire.Agent], in In) error {
	saved, err := call(s, save, in)
	if err != nil {
		return err
	}
	const next = "`remit agent run` tries it, and `remit trigger add` has it start by itself."
	return report(s.Command, saved, "Saved "+saved.Name+" ("+saved.ID+"). "+next)
}

func addAgent() *cobra.Command {
	var a wire.AgentSetup
	cmd := &cobra.Command{
		Use:     "add NAME --instructions TEXT",
		Short:   "Save an agent",
		Args:    takes("NAME"),
		Example: "  remit agent add reviewer --instructions 'Review changes for bugs. Be brief.' --tools read_file,search_files",
		RunE: connected(func(s session, args []string) error {
			a.Name = args[0]
			a.Tools = trimmed(a.Tools)
			return saveAgent(s, route.AddAgent, route.Body(a))
		}),
	}
	agentFlags(cmd.Flags(), &a)
	cobra.CheckErr(cmd.MarkFlagRequired("instructions"))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("tools", toolNames))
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
		a.Tools = trimmed(a.Tools)
		return saveAgent(s, route.ReplaceAgent, route.IDAndBody(a.ID, a.AgentSetup))
	})
	define(cmd.Flags(), new(wire.AgentSetup))
	return addJSON(cmd)
}

// runAgent is `remit run` in a new conversation with the agent.
func runAgent() *cobra.Command {
	var o runOptions
	cmd := &cobra.Command{
		Use:               "run NAME [PROMPT]",
		Short:             "Run one turn of an agent in this folder",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: agentNames,
		PreRunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				args = append(args, "Follow your instructions.")
			}
			return o.complete(cmd, args[1:])
		},
		RunE: connected(func(s session, args []string) error {
			agent, err := findAgent(s, args[0])
			if err != nil {
				return err
			}
			o.agent = agent
			return o.run(s)
		}),
	}
	return o.addFlags(cmd)
}

func agentRuns() *cobra.Command {
	var limit uint
	cmd := aboutAgent("runs NAME", "List the runs of its triggers, the latest first", func(s session, a wire.Agent, _ []string) error {
		return printPages(s, firingTable, route.ListAgentRuns, route.PagingByID{ID: a.ID}, limit)
	})
	cmd.Flags().UintVarP(&limit, "limit", "n", 50, "how many, or 0 for all")
	return addJSON(cmd)
}
