package web

import (
	"slices"

	"remit/internal/decide/policy"
	"remit/internal/edge/view"
	"remit/internal/work/card"
)

// A piece is part of a command line. A marked one caused a finding.
type piece struct {
	Text   string
	Marked bool
}

func pieces(command string, findings []policy.Finding) (all []piece) {
	findings = policy.Notable(findings)
	slices.SortFunc(findings, func(a, b policy.Finding) int { return a.Span.Start - b.Span.Start })
	at := 0
	for _, f := range findings {
		if start, end := max(f.Span.Start, at), min(f.Span.End, len(command)); start < end {
			all = append(all, piece{command[at:start], false}, piece{command[start:end], true})
			at = end
		}
	}
	return append(all, piece{command[at:], false})
}

func diffClass(line string) string {
	return map[byte]string{'+': "added", '-': "removed", '@': "hunk", '\\': "hunk"}[line[0]]
}

func waitingIn(e view.Entry) (cards []view.Card) {
	for _, c := range e.Calls {
		if c.Card != nil && c.Card.State == card.Waiting {
			cards = append(cards, *c.Card)
		}
	}
	return cards
}

// together returns the cards that need not be decided alone.
func together(cards []view.Card) []view.Card {
	return slices.DeleteFunc(slices.Clone(cards), func(c view.Card) bool { return c.Call.Judgement.Input.Alone() })
}

var questions = map[policy.Class]string{
	policy.Outside:      "Reach outside the workspace?",
	policy.Change:       "Make this change?",
	policy.Unlabelled:   "Use this tool?",
	policy.Delete:       "Delete or discard this?",
	policy.Secret:       "Touch a secret?",
	policy.Script:       "Write something that is run later?",
	policy.Publish:      "Let this leave the machine?",
	policy.Opaque:       "Run code that cannot be checked?",
	policy.Irreversible: "Destroy this for good?",
	policy.Bulk:         "Change a whole table?",
	policy.System:       "Change the system?",
}

// question is a card's heading.
func question(c view.Card) string {
	if j := c.Call.Judgement; j.Verdict.Class == policy.Publish && len(j.Preview.Changes) > 0 {
		return "Change what others can see?"
	}
	if notable := policy.Notable(c.Call.Judgement.Input.Findings); len(notable) == 1 && notable[0].OnlyEndangers() {
		return "Run this beside a file that undo does not cover?"
	}
	if q, ok := questions[c.Call.Judgement.Verdict.Class]; ok {
		return q
	}
	return "Allow this call?"
}

// outcome says what became of a card.
func outcome(c view.Card) string {
	switch c.State {
	case card.Allowed:
		return "Allowed by " + c.DecidedByName
	case card.Rejected:
		return "Rejected by " + c.DecidedByName
	case card.Expired:
		return "Expired, and not run"
	case card.Revoked:
		return "Its grant was revoked, so it was not run"
	case card.Covered:
		return "Settled by a remembered decision"
	case card.Stale:
		return "What it showed has changed, so it was not run"
	}
	return "Withdrawn, and not run"
}
