package cli

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"remit/internal/edge/wire"
	"remit/internal/lib/text"
)

func taskCommand() *cobra.Command {
	return group("task", "Prompts that are repeated on a schedule", triggerNoun("task").commands()...)
}

func triggerCommand() *cobra.Command {
	return group("trigger", "Schedules, webhooks and mailboxes that start saved agents", append(triggerNoun("trigger").commands(), rotateSecret())...)
}

// A triggerNoun is "task", or "trigger" for those of agents. Both have the same commands.
type triggerNoun string

func (n triggerNoun) commands() []*cobra.Command {
	return []*cobra.Command{n.list(), n.add(), n.set(), n.run(), n.runs(), n.pause("pause", "Pause"), n.pause("resume", "Resume"), n.remove(), n.handOver()}
}

func (n triggerNoun) all(s session, everyone bool) ([]wire.Trigger, error) {
	all, err := pages[wire.Trigger](s, 0, fmt.Sprintf("/triggers?everyone=%t", everyone))
	return slices.DeleteFunc(all, func(t wire.Trigger) bool { return t.Kind == "workflow" || (t.Agent == "") != (n == "task") }), err
}

// find takes the name of one of the person's own, or the id of any that they may see.
func (n triggerNoun) find(s session, word string) (wire.Trigger, error) {
	if t, err := get[wire.Trigger](s, "/triggers/%s", word); !hasCode(err, "not_found") {
		return t, err
	}
	all, err := n.all(s, false)
	if err != nil {
		return wire.Trigger{}, err
	}
	return theOne(slices.DeleteFunc(all, func(t wire.Trigger) bool { return !strings.EqualFold(t.Name, word) }), string(n), word)
}

func theOne[T any](found []T, noun, word string) (one T, _ error) {
	switch len(found) {
	case 0:
		return one, &wire.Problem{Detail: fmt.Sprintf("there is no %s %q", noun, word), Hint: "`remit " + noun + " list` lists them."}
	case 1:
		return found[0], nil
	}
	return one, &wire.Problem{Detail: fmt.Sprintf("%s are called %q", text.Count(len(found), noun), word), Hint: "Give an id from `remit " + noun + " list`."}
}

// about makes a command whose first argument names one of them.
func (n triggerNoun) about(use, short string, f func(s session, t wire.Trigger, args []string) error) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: takes(strings.Fields(use)[1:]...),
		ValidArgsFunction: completeFrom(func(s session) (names []string) {
			all, _ := n.all(s, false)
			for _, t := range all {
				names = append(names, text.Line(t.Name))
			}
			return names
		}),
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
		Use: "list", Short: "List your " + string(n) + "s", Args: cobra.NoArgs,
		RunE: connected(func(s session, _ []string) error {
			all, err := n.all(s, everyone)
			if err != nil {
				return err
			}
			return table[wire.Trigger]{"ID\tNAME\tOWNER\tWHEN\tNEXT\tLAST", "There is no " + string(n) + ". `remit " + string(n) + " add` makes one.", func(t wire.Trigger) []string {
				var next string
				if len(t.Next) > 0 {
					next = clock(t.Next[0])
				} else if t.Paused {
					next = "paused"
				}
				name := strings.TrimPrefix(t.AgentName+": "+t.Name, ": ")
				last := cmp.Or(t.Problem, cmp.Or(t.Last, new(wire.Firing)).Outcome)
				return []string{t.ID, name, t.OwnerName, strings.TrimSpace(cmp.Or(t.Schedule, t.Kind) + " " + t.Zone), next, last}
			}}.print(s.Command, all)
		}),
	}
	cmd.Flags().BoolVar(&everyone, "everyone", false, "list everyone's, for an admin")
	return addJSON(cmd)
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
		f, err := post[wire.Firing](s, "/triggers/%s/runs", t.ID)
		if err != nil {
			return err
		}
		if detach || f.Conversation == "" { // another's run is not theirs to follow
			return report(s.Command, f, "It has started. `remit "+string(n)+" runs "+t.ID+"` shows how it goes.")
		}
		turn, err := get[wire.Turn](s, "/turns/%s", f.Turn)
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
		return printFirings(s, limit, route("/triggers/%s/runs?", t.ID))
	})
	cmd.Flags().UintVarP(&limit, "limit", "n", 50, "how many, or 0 for all")
	return addJSON(cmd)
}

func printFirings(s session, limit uint, path string) error {
	all, err := pages[wire.Firing](s, limit, path)
	if err != nil {
		return err
	}
	return table[wire.Firing]{"WHEN\tNAME\tBY\tSTATE\tDELIVERY\tRESULT", "It has not run yet.", func(f wire.Firing) []string {
		result := cmp.Or(f.Result, f.Detail)
		if f.Outcome != f.State {
			result = f.Detail // which says why it has not arrived
		}
		return []string{clock(f.CreatedAt), f.Name, f.Source, f.Outcome, f.Delivery, text.Shorten(result, 100)}
	}}.print(s.Command, all)
}

func (n triggerNoun) pause(verb, short string) *cobra.Command {
	return addJSON(n.about(verb+" NAME", short+" it", func(s session, t wire.Trigger, _ []string) error {
		return pauseTrigger(s, t.ID, verb, short)
	}))
}

func pauseTrigger(s session, id, verb, short string) error {
	t, err := post[wire.Trigger](s, "/triggers/%s/%s", id, verb)
	if err != nil {
		return err
	}
	return report(s.Command, t, short+"d "+t.Name+".")
}

func (n triggerNoun) remove() *cobra.Command {
	return n.about("remove NAME", "Delete it, and stop its runs; its conversations stay", func(s session, t wire.Trigger, _ []string) error {
		if err := do(s, http.MethodDelete, "/triggers/%s", t.ID); err != nil {
			return err
		}
		return report(s.Command, t, "Deleted "+t.Name+".")
	})
}

func (n triggerNoun) handOver() *cobra.Command {
	return n.about("hand-over NAME PERSON", "Give it another owner, for an admin", func(s session, t wire.Trigger, args []string) error {
		if err := tell(s, http.MethodPut, wire.HandingOver{Person: args[0]}, "/triggers/%s/owner", t.ID); err != nil {
			return err
		}
		return report(s.Command, t, t.Name+" now runs as "+args[0]+".")
	})
}

func rotateSecret() *cobra.Command {
	return addJSON(triggerNoun("trigger").about("secret NAME", "Give a webhook a new secret; the old one stops working", func(s session, t wire.Trigger, _ []string) error {
		t, err := post[wire.Trigger](s, "/triggers/%s/secret", t.ID)
		if err != nil {
			return err
		}
		return report(s.Command, t, t.Secret)
	}))
}
