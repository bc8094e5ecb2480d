package approvals

import (
	"slices"
	"strings"

	"remit/internal/decide/policy"
	"remit/internal/edge/view"
	"remit/internal/work/card"
)

// WaitingIn returns the cards of a message that still wait.
func WaitingIn(e view.Entry) []view.Card {
	var cards []view.Card
	for _, c := range e.Calls {
		if c.Card != nil && c.Card.State == card.Waiting {
			cards = append(cards, *c.Card)
		}
	}
	return cards
}

// Together returns the cards that need not be decided alone.
func Together(cards []view.Card) []view.Card {
	return slices.DeleteFunc(slices.Clone(cards), func(c view.Card) bool { return c.Call.Judgement.Input.NeedsOwnCard() })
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
	judgement := c.Call.Judgement
	if judgement.Verdict.Class == policy.Publish && len(judgement.Preview.Changes) > 0 {
		return "Change what others can see?"
	}
	if notable := policy.Notable(judgement.Input.Findings); len(notable) == 1 && notable[0].OnlyEndangers() {
		return "Run this beside a file that undo does not cover?"
	}
	if q, ok := questions[judgement.Verdict.Class]; ok {
		return q
	}
	return "Allow this call?"
}

// stepWords returns the heading of a card about a workflow's step, and the label of its button.
func stepWords(c view.Card) (heading, allow string) {
	if c.SubjectKind == card.Approval {
		return "Approve this?", "Approve"
	}
	return "Go on after an interruption?", "Go on"
}

// stepOutcome is outcome for a workflow's step, which is approved, and runs nothing.
func stepOutcome(c view.Card) string {
	return strings.NewReplacer("Allowed", "Approved", ", and not run", "").Replace(outcome(c))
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
