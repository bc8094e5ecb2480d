package approvals

import (
	"cmp"
	"strings"

	"remit/internal/decide/policy"
	"remit/internal/edge/view"
	"remit/internal/edge/web/ui"
	"remit/internal/gate"
)

func (p pages) allow(r ui.Request) error { return p.answer(r, true) }

func (p pages) reject(r ui.Request) error { return p.answer(r, false) }

func (p pages) allowAll(r ui.Request) error { return p.answerAll(r, true) }

func (p pages) rejectAll(r ui.Request) error { return p.answerAll(r, false) }

// seenCard returns the card that the path names, with the digest of what the person was shown.
func seenCard(r ui.Request) gate.Seen { return gate.Seen{ID: r.ID(), Digest: r.FormValue("digest")} }

// SeenValue names a card, as it is shown, in a form that decides several.
func SeenValue(c view.Card) string { return c.ID + " " + c.Digest }

// SeenCards returns the cards of a form that decides several, each as the person was shown it.
func SeenCards(r ui.Request) []gate.Seen {
	var cards []gate.Seen
	for _, value := range r.Form["card"] {
		id, digest, _ := strings.Cut(value, " ")
		cards = append(cards, gate.Seen{ID: id, Digest: digest, Own: readParticulars(r, id)})
	}
	return cards
}

// readParticulars reads the reason and the "remember" choice that are set on a card. If another form decides the
// card, the script adds these fields to that form, with the card's id before their names.
func readParticulars(r ui.Request, cardID string) gate.CardOptions {
	field := func(name string) string { return cmp.Or(r.FormValue(cardID+"."+name), r.FormValue(name)) }
	own := gate.CardOptions{Reason: field("reason")}
	if field("remember") != "" {
		own.Remember, own.Reach = gate.Scope(field("scope")), policy.Reach(field("reach"))
	}
	return own
}

func (p pages) answer(r ui.Request, allow bool) error {
	own := readParticulars(r, r.ID())
	answer := gate.Answer{
		Allow:    allow,
		Confirm:  r.Ticked("confirm"),
		Raise:    policy.Level(r.FormValue("raise")),
		Reason:   own.Reason,
		Remember: own.Remember,
		Reach:    own.Reach,
	}
	if r.Form.Has("text") {
		answer.Text = new(r.FormValue("text"))
	}
	if err := p.gate.Answer(r.Context(), r.Who, seenCard(r), answer); err != nil {
		return err
	}
	return r.RedirectBack()
}

// answerAll does not report a card that was skipped: it stays on the page.
func (p pages) answerAll(r ui.Request, allow bool) error {
	if _, err := p.gate.AnswerAll(r.Context(), r.Who, SeenCards(r), allow, r.FormValue("reason")); err != nil {
		return err
	}
	return r.RedirectBack()
}
