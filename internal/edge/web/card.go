package web

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"remit/internal/decide/policy"
	"remit/internal/edge/view"
	"remit/internal/gate"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
)

type cardActions struct {
	gate  *gate.Gate
	views *view.Views
}

func (a cardActions) register(route router) {
	route("POST /approvals/{id}/allow", func(r request) error { return a.answer(r, true) })
	route("POST /approvals/{id}/reject", func(r request) error { return a.answer(r, false) })
	route("POST /approvals/{id}/edit", a.edit)
	route("POST /approvals/allow", func(r request) error { return a.answerAll(r, true) })
	route("POST /approvals/reject", func(r request) error { return a.answerAll(r, false) })
}

func (r request) seen() gate.Seen { return gate.Seen{ID: r.id(), Digest: r.FormValue("digest")} }

// seenValue names a card, as it is shown, in a form that decides several.
func seenValue(c view.Card) string { return c.ID + " " + c.Digest }

func (r request) allSeen() (cards []gate.Seen) {
	for _, value := range r.Form["card"] {
		id, digest, _ := strings.Cut(value, " ")
		cards = append(cards, gate.Seen{ID: id, Digest: digest, Own: r.particulars(id)})
	}
	return cards
}

// particulars reads what is set on a card. The script adds the fields of its own form to any other that decides it, under its id.
func (r request) particulars(cardID string) gate.Particulars {
	field := func(name string) string { return cmp.Or(r.FormValue(cardID+"."+name), r.FormValue(name)) }
	own := gate.Particulars{Reason: field("reason")}
	if field("remember") != "" {
		own.Remember, own.Reach = gate.Scope(field("scope")), policy.Reach(field("reach"))
	}
	return own
}

func (a cardActions) answer(r request, allow bool) error {
	own := r.particulars(r.id())
	answer := gate.Answer{
		Allow: allow, Confirm: r.ticked("confirm"), Raise: policy.Level(r.FormValue("raise")),
		Reason: own.Reason, Remember: own.Remember, Reach: own.Reach,
	}
	if r.Form.Has("text") {
		answer.Text = new(r.FormValue("text"))
	}
	return r.back(a.gate.Answer(r.ctx, r.who, r.seen(), answer))
}

func (a cardActions) answerAll(r request, allow bool) error {
	_, err := a.gate.AnswerAll(r.ctx, r.who, r.allSeen(), allow, r.FormValue("reason"))
	return r.back(err) // a card that was skipped stays on the page
}

// An argument is one field of a call, as the form for editing shows it.
type argument struct {
	Name, Value string
	IsText      bool // else Value is JSON
}

func arguments(args []byte) []argument {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(args, &fields) // a call has a card only if its arguments are an object
	var all []argument
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		a := argument{Name: name, Value: string(fields[name])}
		a.IsText = a.Value != "null" && json.Unmarshal(fields[name], &a.Value) == nil
		all = append(all, a)
	}
	slices.SortStableFunc(all, func(a, b argument) int {
		return cmp.Compare(slices.Index(firstArguments, b.Name), slices.Index(firstArguments, a.Name))
	})
	return all
}

// firstArguments lead the form, the last of them at its top.
var firstArguments = []string{"old", "url", "path", "command"}

// edit changes only the fields that the person changed.
func (a cardActions) edit(r request) error {
	c, err := a.views.Card(r.ctx, r.who, r.id())
	if err != nil {
		return err
	}
	args, fields := c.Call.Args, map[string]json.RawMessage{}
	if err := json.Unmarshal(args, &fields); err != nil {
		return err
	}
	for _, old := range arguments(c.Call.Args) {
		typed := text.LineEnds(r.FormValue("arg." + old.Name))
		if !r.Form.Has("arg."+old.Name) || typed == text.LineEnds(old.Value) {
			continue
		}
		fields[old.Name] = json.RawMessage(typed)
		if old.IsText {
			fields[old.Name], _ = json.Marshal(typed) // a string always has a JSON form
		}
		args, err = json.Marshal(fields)
		if err != nil {
			return fault.Invalid("%s is not valid JSON", old.Name)
		}
	}
	return r.back(a.gate.Edit(r.ctx, r.who, r.seen(), args))
}
