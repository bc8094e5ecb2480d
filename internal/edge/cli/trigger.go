package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
	"remit/internal/lib/text"
)

func taskCommand() *cobra.Command {
	return group("task", "Prompts that are repeated on a schedule", triggerNoun("task").commands()...)
}

func triggerCommand() *cobra.Command {
	commands := append(triggerNoun("trigger").commands(), rotateSecret())
	return group("trigger", "Schedules, webhooks and mailboxes that start saved agents", commands...)
}

// A triggerNoun is "task", or "trigger" for those of agents. Both have the same commands.
type triggerNoun string

func (n triggerNoun) commands() []*cobra.Command {
	return []*cobra.Command{
		n.list(), n.add(), n.set(), n.run(), n.runs(),
		addJSON(n.about("pause NAME", "Pause it", func(s session, t wire.Trigger, _ []string) error {
			return pauseTrigger(s, t.ID)
		})),
		addJSON(n.about("resume NAME", "Resume it", func(s session, t wire.Trigger, _ []string) error {
			return resumeTrigger(s, t.ID)
		})),
		n.remove(), n.handOver(),
	}
}

// covers tells the noun's own from the rest of what the API calls triggers.
func (n triggerNoun) covers(t wire.Trigger) bool {
	switch {
	case t.Kind == "workflow":
		return false
	case t.Agent == "":
		return n == "task"
	}
	return n == "trigger"
}

func (n triggerNoun) all(s session, everyone bool) ([]wire.Trigger, error) {
	all, err := listPages(s, route.ListTriggers, route.TriggerFilter{Everyone: everyone}, noLimit)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(all, func(t wire.Trigger) bool { return !n.covers(t) }), nil
}

// find takes the name of one of the person's own, or the id of any that they may see.
func (n triggerNoun) find(s session, word string) (wire.Trigger, error) {
	t, err := call(s, route.GetTrigger, route.ID(word))
	if !hasCode(err, "not_found") {
		return t, err
	}
	all, err := n.all(s, false)
	if err != nil {
		return wire.Trigger{}, err
	}
	return theOne(slices.DeleteFunc(all, func(t wire.Trigger) bool {
		return !strings.EqualFold(t.Name, word)
	}), string(n), word)
}

// about makes a command whose first argument names one of them.
func (n triggerNoun) about(use, short string, f func(s session, t wire.Trigger, args []string) error) *cobra.Command {
	return &cobra.Command{
		Use:   use,
		Short: short,
		Args:  takes(argumentsIn(use)...),
		ValidArgsFunction: completeFrom(
			func(s session) ([]wire.Trigger, error) { return n.all(s, false) },
			func(t wire.Trigger) string { return text.Line(t.Name) },
		),
		RunE: connected(func(s session, args []string) error {
			t, err := n.find(s, args[0])
			if err != nil {
				return err
			}
			return f(s, t, args[1:])
		}),
	}
}

func (n triggerNoun) list() *cobra.Command {
	var everyone bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List your " + string(n) + "s",
		Args:  cobra.NoArgs,
		RunE: connected(func(s session, _ []string) error {
			all, err := n.all(s, everyone)
			if err != nil {
				return err
			}
			triggers := table[wire.Trigger]{
				heading: "ID\tNAME\tOWNER\tWHEN\tNEXT\tLAST",
				empty:   fmt.Sprintf("There is no %s. `remit %[1]s add` makes one.", n),
				row:     triggerRow,
			}
			return triggers.print(s.Command, all)
		}),
	}
	cmd.Flags().BoolVar(&everyone, "everyone", false, "list everyone's, for an admin")
	return addJSON(cmd)
}

func triggerRow(t wire.Trigger) []string {
	var next string
	if len(t.Next) > 0 {
		next = clock(t.Next[0])
	} else if t.Paused {
		next = "paused"
	}
	last := t.Problem
	if last == "" && t.Last != nil {
		last = t.Last.Outcome
	}
	when := joinGiven(" ", cmp.Or(t.Schedule, t.Kind), t.Zone)
	return []string{t.ID, joinGiven(": ", t.AgentName, t.Name), t.OwnerName, when, next, last}
}

func describeTrigger(s session, t wire.Trigger) error {
	lines := []string{fmt.Sprintf("Saved %s (%s), at the level %s.", t.Name, t.ID, t.Level)}
	if t.Paused {
		lines = append(lines, "It is paused.")
	}
	if len(t.WithheldTools) > 0 {
		lines = append(lines, "It leaves out these tools of its agent: "+strings.Join(t.WithheldTools, ", ")+".")
	}
	for _, at := range t.Next {
		lines = append(lines, "next    "+at.Format(time.RFC3339))
	}
	if t.URL != "" {
		lines = append(lines, "url     "+t.URL)
	}
	if t.Secret != "" {
		lines = append(lines, "secret  "+t.Secret, "The secret is not shown again.")
	}
	return report(s.Command, t, strings.TrimSpace(strings.Join(append(lines, t.Warning), "\n")))
}

func (n triggerNoun) run() *cobra.Command {
	var detach bool
	cmd := n.about("run NAME", "Run it now, and show the run", func(s session, t wire.Trigger, _ []string) error {
		if err := s.offerProviders(); err != nil {
			return err
		}
		f, err := call(s, route.RunTrigger, route.ID(t.ID))
		if err != nil {
			return err
		}
		if detach || f.Conversation == "" { // another's run is not theirs to follow
			return report(s.Command, f, "It has started. `remit "+string(n)+" runs "+t.ID+"` shows how it goes.")
		}
		turn, err := call(s, route.GetTurn, route.TurnQuery{ID: f.Turn})
		if err != nil {
			return err
		}
		return followToEnd(s, turn, t.OnAsk == "hold")
	})
	cmd.Flags().BoolVarP(&detach, "detach", "d", false, "return at once")
	return addJSON(cmd)
}

func (n triggerNoun) runs() *cobra.Command {
	var limit uint
	cmd := n.about("runs NAME", "List its runs and skips, the latest first", func(s session, t wire.Trigger, _ []string) error {
		return printPages(s, firingTable, route.ListTriggerRuns, route.PagingByID{ID: t.ID}, limit)
	})
	cmd.Flags().UintVarP(&limit, "limit", "n", 50, "how many, or 0 for all")
	return addJSON(cmd)
}

var firingTable = table[wire.Firing]{
	heading: "WHEN\tNAME\tBY\tSTATE\tDELIVERY\tRESULT",
	empty:   "It has not run yet.",
	row: func(f wire.Firing) []string {
		result := cmp.Or(f.Result, f.Detail)
		if f.Outcome != f.State {
			result = f.Detail // which says why it has not arrived
		}
		return []string{clock(f.CreatedAt), f.Name, f.Source, f.Outcome, f.Delivery, text.Shorten(result, 100)}
	},
}

func pauseTrigger(s session, id string) error {
	t, err := call(s, route.PauseTrigger, route.ID(id))
	if err != nil {
		return err
	}
	return report(s.Command, t, "Paused "+t.Name+".")
}

func resumeTrigger(s session, id string) error {
	t, err := call(s, route.ResumeTrigger, route.ID(id))
	if err != nil {
		return err
	}
	return report(s.Command, t, "Resumed "+t.Name+".")
}

func (n triggerNoun) remove() *cobra.Command {
	const short = "Delete it, and stop its runs; its conversations stay"
	return n.about("remove NAME", short, func(s session, t wire.Trigger, _ []string) error {
		if err := do(s, route.DeleteTrigger, route.ID(t.ID)); err != nil {
			return err
		}
		return report(s.Command, t, "Deleted "+t.Name+".")
	})
}

func (n triggerNoun) handOver() *cobra.Command {
	return n.about("hand-over NAME PERSON", "Give it another owner, for an admin", func(s session, t wire.Trigger, args []string) error {
		if err := do(s, route.HandOverTrigger, route.IDAndBody(t.ID, wire.HandingOver{Person: args[0]})); err != nil {
			return err
		}
		return report(s.Command, t, t.Name+" now runs as "+args[0]+".")
	})
}

func rotateSecret() *cobra.Command {
	const short = "Give a webhook a new secret; the old one stops working"
	return addJSON(triggerNoun("trigger").about("secret NAME", short, func(s session, t wire.Trigger, _ []string) error {
		t, err := call(s, route.RotateWebhookSecret, route.ID(t.ID))
		if err != nil {
			return err
		}
		return report(s.Command, t, t.Secret)
	}))
}
