package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"remit/internal/edge/cli/exit"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
	"remit/internal/lib/text"
)

func approvalsCommand() *cobra.Command {
	return group("approvals", "The cards that wait for you", listCards(), showCard(), allowCard(), rejectCard(), editCard())
}

var cardIDs = completeFrom(
	func(s session) ([]wire.Card, error) {
		return listPages(s, route.ListCards, route.CardFilter{}, maxCompletions)
	},
	func(c wire.Card) string { return cobra.CompletionWithDesc(c.ID, text.Line(c.Summary)) },
)

var cardTable = table[wire.Card]{
	heading: "ID\tSTATE\tCLASS\tWORKSPACE\tCALL",
	empty:   "There are no such cards.",
	row: func(c wire.Card) []string {
		return []string{c.ID, c.State, cmp.Or(c.Class, c.Kind), c.WorkspaceName, joinGiven(": ", asker(c), c.Summary)}
	},
}

// latestEnded is how many of the cards that have ended are listed. Those that wait are all listed.
const latestEnded = 50

func listCards() *cobra.Command {
	var filter route.CardFilter
	cmd := addJSON(&cobra.Command{
		Use:   "list",
		Short: "List the waiting cards",
		Args:  cobra.NoArgs,
		RunE: connected(func(s session, _ []string) error {
			var limit uint = noLimit
			if filter.Ended {
				limit = latestEnded
			}
			return printPages(s, cardTable, route.ListCards, filter, limit)
		}),
	})
	cmd.Flags().BoolVar(&filter.Ended, "ended", false, "list the latest cards that have ended instead")
	cmd.Flags().BoolVar(&filter.Others, "others", false,
		"list the cards that wait for colleagues in your workspaces instead")
	cmd.MarkFlagsMutuallyExclusive("ended", "others")
	return cmd
}

// asker names the colleague, sub-agent or external agent that a card comes from, if it comes from one.
func asker(c wire.Card) string { return cmp.Or(c.Whose, c.Agent) }

func showCard() *cobra.Command {
	return addJSON(&cobra.Command{
		Use:               "show ID",
		Short:             "Show what a card's call would do",
		Args:              takes("ID"),
		ValidArgsFunction: cardIDs,
		RunE: connected(func(s session, args []string) error {
			c, err := call(s, route.GetCard, route.ID(args[0]))
			if err != nil {
				return err
			}
			return reportCard(s, c)
		}),
	})
}

func reportCard(s session, c wire.Card) error {
	if wantsJSON(s.Command) {
		return printJSON(s.OutOrStdout(), c)
	}
	printCard(os.Stdout, c)
	return nil
}

func addDecision(cmd *cobra.Command, d *wire.Decision) *cobra.Command {
	cmd.Flags().StringVar(&d.Remember, "remember", "", "remember the decision for this `SCOPE`: conversation or workspace")
	cmd.Flags().StringVar(&d.Reach, "reach", "", "how much it covers: exact (default), wider or tool; `show` words each")
	cmd.Flags().StringVar(&d.Digest, "digest", "", "decide only if the card still has this digest")
	oneOf(cmd, "remember", "conversation", "workspace")
	oneOf(cmd, "reach", "exact", "wider", "tool")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if *d == (wire.Decision{Digest: d.Digest}) { // nothing is to be remembered
			return nil
		}
		if d.Remember != "conversation" && d.Remember != "workspace" {
			return exit.Usage(errors.New("--remember must be conversation or workspace"))
		}
		return nil
	}
	return addJSON(cmd)
}

func allowCard() *cobra.Command {
	var a wire.Allow
	var corrected string
	cmd := &cobra.Command{
		Use:               "allow ID",
		Short:             "Allow a card's call, once",
		Args:              takes("ID"),
		ValidArgsFunction: cardIDs,
		Long: "Allows a card's call, once. What cannot be undone takes two steps: " +
			"the first exits with 3, and the second is the same command with --confirm.",
		RunE: connected(func(s session, args []string) error {
			a.Text = flagGiven(s.Command, "text", corrected)
			return allow(s, args[0], a)
		}),
	}
	cmd.Flags().BoolVar(&a.Confirm, "confirm", false, "the second of two steps")
	cmd.Flags().StringVar(&corrected, "text", "", "approve a workflow's step with this corrected `TEXT`")
	return addDecision(cmd, &a.Decision)
}

func allow(s session, id string, a wire.Allow) error {
	before, err := call(s, route.GetCard, route.ID(id))
	if err != nil {
		return err
	}
	c, err := call(s, route.AllowCard, route.IDAndBody(id, &a))
	if hasCode(err, "confirm_first") {
		return exit.With(exit.NeedsApproval, err)
	}
	if err != nil {
		return err
	}

	if c.State != "waiting" {
		return reportAllowed(s, c, remembered(a.Decision, before.RememberAllow))
	}
	if c.Quorum > 1 {
		return report(s.Command, c, fmt.Sprintf("You have agreed. It goes on once %d have: %s", c.Quorum, c.Summary))
	}
	question := fmt.Sprintf("This cannot be undone: %s\nReally run it for good? Then: remit approvals allow %s --confirm", c.Summary, c.ID)
	return reportWith(s.Command, exit.NeedsApproval, c, question)
}

// checkWait is how long a call gets to be judged again after its approval. One that is behind another card stays approved.
const checkWait = time.Second

// awaitJudgement returns an approved call once it has been judged again, or as it is after checkWait. For a
// deputy, who cannot read the call, it returns the zero value.
func awaitJudgement(s session, id string) wire.Call {
	deadline := time.Now().Add(checkWait)
	for {
		c, err := call(s, route.GetCall, route.ID(id))
		if err != nil {
			return wire.Call{}
		}
		if c.State != "approved" || time.Now().After(deadline) {
			return c
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// reportAllowed says that a card was allowed, unless its call turns out to have changed since it was shown.
func reportAllowed(s session, c wire.Card, remembered string) error {
	var judged wire.Call
	if c.Kind == "call" {
		judged = awaitJudgement(s, c.Call)
	}
	now, err := call(s, route.GetCard, route.ID(c.ID))
	if err != nil || now.State != "stale" { // the answer is stored, whatever became of this look
		return report(s.Command, c, "Allowed: "+c.Summary+remembered)
	}

	notRun := "Not run, since it has changed since it was shown: " + c.Summary + remembered + "\n"
	if judged.State == "waiting" {
		return reportWith(s.Command, exit.NeedsApproval, now, notRun+"It asks again: remit approvals show "+judged.Card)
	}
	return reportWith(s.Command, exit.Denied, now, notRun+judged.Reason)
}

func rejectCard() *cobra.Command {
	var r wire.Reject
	cmd := &cobra.Command{
		Use:               "reject ID",
		Short:             "Reject a card's call",
		Args:              takes("ID"),
		ValidArgsFunction: cardIDs,
		RunE: connected(func(s session, args []string) error {
			before, err := call(s, route.GetCard, route.ID(args[0]))
			if err != nil {
				return err
			}
			c, err := call(s, route.RejectCard, route.IDAndBody(args[0], &r))
			if err != nil {
				return err
			}
			return report(s.Command, c, "Rejected: "+c.Summary+remembered(r.Decision, before.RememberReject))
		}),
	}
	cmd.Flags().StringVar(&r.Reason, "reason", "", "why; the model receives this `TEXT`")
	return addDecision(cmd, &r.Decision)
}

// remembered words the offer that a decision has taken, as a line to append. Without --reach, that is the first.
func remembered(d wire.Decision, offers []wire.Offer) string {
	for _, offer := range offers {
		if d.Remember != "" && (offer.Reach == d.Reach || d.Reach == "") {
			return "\nRemembered in this " + d.Remember + ": " + offer.Words
		}
	}
	return ""
}

func editCard() *cobra.Command {
	return addJSON(&cobra.Command{
		Use:               "edit ID JSON",
		Short:             "Replace the arguments of a card's call, and have it judged again",
		Args:              takes("ID", "JSON"),
		ValidArgsFunction: cardIDs,
		Example:           `  remit approvals edit card_abc '{"command": "rm -r build/tmp"}'`,
		RunE: connected(func(s session, args []string) error {
			if !strings.HasPrefix(strings.TrimSpace(args[1]), "{") {
				return exit.Usage(errors.New("the arguments must be a JSON object"))
			}
			c, err := call(s, route.EditCard, route.IDAndBody(args[0], wire.Edit{Arguments: wire.JSON(args[1])}))
			if err != nil {
				return err
			}
			return reportCard(s, c)
		}),
	})
}

// diffStyles colours a line of a diff by its first character.
var diffStyles = map[byte]style{'+': green, '-': red}

// printCard shows a card's effect. Every line of it starts with the card's edge, so no text in it can pose as Remit's.
func printCard(f *os.File, c wire.Card) {
	say := func(st style, s string) {
		for line := range strings.Lines(text.Visible(s)) {
			fmt.Fprintln(f, yellow.on(f, "│"), st.on(f, strings.TrimSuffix(line, "\n")))
		}
	}
	say(dim, strings.Join(append([]string{c.ID, c.State}, c.Marks...), " · "))
	if asker(c) != "" {
		say(dim, "From "+asker(c))
	}
	say(bold, c.Preview.Verb+" "+c.Preview.Subject)
	for _, finding := range c.Findings {
		if finding.Class != "routine" {
			say(yellow, "  "+finding.Class+": "+finding.Text)
		}
	}
	for line := range strings.Lines(c.Preview.Diff) {
		say(diffStyles[line[0]], line)
	}
	for _, change := range c.Preview.Changes {
		say("", describeDifference(change))
	}
	say("", c.Preview.Body)
	say("", strings.Join(c.Preview.Notes, "\n"))
	if c.Price != "" {
		say(yellow, "It costs "+c.Price+".")
	}
	say(dim, c.Undo)
	for _, offer := range c.RememberAllow {
		say(dim, "Can be remembered ("+offer.Reach+"): "+offer.Words)
	}
}
