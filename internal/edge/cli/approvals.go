package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"remit/internal/edge/cli/exit"
	"remit/internal/edge/wire"
	"remit/internal/lib/text"
)

func approvalsCommand() *cobra.Command {
	return group("approvals", "The cards that wait for you", listCards(), showCard(), allowCard(), rejectCard(), editCard())
}

var cardIDs = completeFrom(func(s session) (ids []string) {
	cards, _ := get[wire.List[wire.Card]](s, "/approvals")
	for _, c := range cards.Items {
		ids = append(ids, cobra.CompletionWithDesc(c.ID, text.Line(c.Summary)))
	}
	return ids
})

func listCards() *cobra.Command {
	var ended, others bool
	cmd := addJSON(&cobra.Command{
		Use: "list", Short: "List the waiting cards", Args: cobra.NoArgs,
		RunE: connected(func(s session, _ []string) error {
			limit := map[bool]uint{true: 50}[ended] // all that wait
			cards, err := pages[wire.Card](s, limit, fmt.Sprintf("/approvals?ended=%t&others=%t", ended, others))
			if err != nil {
				return err
			}
			return table[wire.Card]{"ID\tSTATE\tCLASS\tWORKSPACE\tCALL", "There are no such cards.", func(c wire.Card) []string {
				return []string{c.ID, c.State, cmp.Or(c.Class, c.Kind), c.WorkspaceName, strings.TrimPrefix(asker(c)+": ", ": ") + c.Summary}
			}}.print(s.Command, cards)
		}),
	})
	cmd.Flags().BoolVar(&ended, "ended", false, "list the latest cards that have ended instead")
	cmd.Flags().BoolVar(&others, "others", false, "list the cards that wait for colleagues in your workspaces instead")
	cmd.MarkFlagsMutuallyExclusive("ended", "others")
	return cmd
}

// asker names the colleague, sub-agent or external agent that a card comes from, if it comes from one.
func asker(c wire.Card) string { return cmp.Or(c.Whose, c.Agent) }

func showCard() *cobra.Command {
	return addJSON(&cobra.Command{
		Use: "show ID", Short: "Show what a card's call would do", Args: takes("ID"), ValidArgsFunction: cardIDs,
		RunE: connected(func(s session, args []string) error {
			c, err := get[wire.Card](s, "/approvals/%s", args[0])
			return printed(s, c, err)
		}),
	})
}

func printed(s session, c wire.Card, err error) error {
	switch {
	case err != nil:
		return err
	case wantsJSON(s.Command):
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
		if d.Remember != "conversation" && d.Remember != "workspace" && (d.Remember != "" || d.Reach != "") {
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
		Use: "allow ID", Short: "Allow a card's call, once", Args: takes("ID"), ValidArgsFunction: cardIDs,
		Long: "Allows a card's call, once. What cannot be undone takes two steps: the first exits with 3, and the second is the same command with --confirm.",
		RunE: connected(func(s session, args []string) error {
			before, err := get[wire.Card](s, "/approvals/%s", args[0])
			if err != nil {
				return err
			}
			if s.Flags().Changed("text") {
				a.Text = &corrected
			}
			c, err := send[wire.Card](s, http.MethodPost, a, "/approvals/%s/allow", args[0])
			switch {
			case hasCode(err, "confirm_first"):
				return exit.With(exit.NeedsApproval, err)
			case err != nil:
				return err
			case c.State != "waiting":
				return reportAllowed(s, c, remembered(a.Decision, before.RememberAllow))
			case c.Quorum > 1:
				return report(s.Command, c, fmt.Sprintf("You have agreed. It goes on once %d have: %s", c.Quorum, c.Summary))
			}
			question := fmt.Sprintf("This cannot be undone: %s\nReally run it for good? Then: remit approvals allow %s --confirm", c.Summary, c.ID)
			return errors.Join(report(s.Command, c, question), exit.NeedsApproval)
		}),
	}
	cmd.Flags().BoolVar(&a.Confirm, "confirm", false, "the second of two steps")
	cmd.Flags().StringVar(&corrected, "text", "", "approve a workflow's step with this corrected `TEXT`")
	return addDecision(cmd, &a.Decision)
}

// checkWait is how long a call gets to be judged again after its approval. One that is behind another card stays approved.
const checkWait = time.Second

// reportAllowed says that a card was allowed, unless its call turns out to have changed since it was shown.
func reportAllowed(s session, c wire.Card, remembered string) error {
	var call wire.Call
	for deadline := time.Now().Add(checkWait); c.Kind == "call" && time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		call, _ = get[wire.Call](s, "/calls/%s", c.Call)
		if call.State != "approved" { // a deputy cannot read it
			break
		}
	}
	now, err := get[wire.Card](s, "/approvals/%s", c.ID)
	if err != nil || now.State != "stale" { // the answer is stored, whatever became of this look
		return report(s.Command, c, "Allowed: "+c.Summary+remembered)
	}
	next, status := call.Reason, exit.Denied
	if call.State == "waiting" {
		next = "It asks again: remit approvals show " + call.Card
		status = exit.NeedsApproval
	}
	return errors.Join(report(s.Command, now, "Not run, since it has changed since it was shown: "+c.Summary+remembered+"\n"+next), status)
}

func rejectCard() *cobra.Command {
	var r wire.Reject
	cmd := &cobra.Command{
		Use: "reject ID", Short: "Reject a card's call", Args: takes("ID"), ValidArgsFunction: cardIDs,
		RunE: connected(func(s session, args []string) error {
			before, err := get[wire.Card](s, "/approvals/%s", args[0])
			if err != nil {
				return err
			}
			c, err := send[wire.Card](s, http.MethodPost, r, "/approvals/%s/reject", args[0])
			if err != nil {
				return err
			}
			return report(s.Command, c, "Rejected: "+c.Summary+remembered(r.Decision, before.RememberReject))
		}),
	}
	cmd.Flags().StringVar(&r.Reason, "reason", "", "why; the model receives this `TEXT`")
	return addDecision(cmd, &r.Decision)
}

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
		Use: "edit ID JSON", Short: "Replace the arguments of a card's call, and have it judged again", Args: takes("ID", "JSON"), ValidArgsFunction: cardIDs,
		Example: `  remit approvals edit card_abc '{"command": "rm -r build/tmp"}'`,
		RunE: connected(func(s session, args []string) error {
			if !strings.HasPrefix(strings.TrimSpace(args[1]), "{") {
				return exit.Usage(errors.New("the arguments must be a JSON object"))
			}
			c, err := send[wire.Card](s, http.MethodPost, wire.Edit{Arguments: wire.JSON(args[1])}, "/approvals/%s/edit", args[0])
			return printed(s, c, err)
		}),
	})
}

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
		say(map[byte]style{'+': green, '-': red}[line[0]], line)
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
