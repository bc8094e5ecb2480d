package gate

import (
	"bytes"
	"context"
	"encoding/json"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/storage/store"
	"remit/internal/work/call"
	"remit/internal/work/card"
	"remit/internal/work/run"
	"remit/internal/work/tool"
)

// Edit replaces the arguments of a waiting call, and judges it afresh. The card
// keeps waiting, with the new preview and without its earlier answers. An edit
// that would be invalid or denied is refused, and changes nothing.
func (g *Gate) Edit(ctx context.Context, who org.Actor, seen Seen, args []byte) error {
	k, err := card.Open(ctx, g.db.Read, who, seen.ID, seen.Digest)
	if err != nil {
		return err
	}
	if k.SubjectKind != card.Call {
		return g.correct(ctx, who, Seen{ID: k.ID, Digest: k.Digest}, args)
	}
	a, err := g.assessEdit(ctx, k, args)
	switch {
	case err != nil:
		return err
	case a.Foreign:
		return fault.Conflict("not_editable", "an external agent runs this call itself, so it cannot be edited").WithHint("Reject it, and say what you want instead.")
	case a.refusal == call.Invalid:
		return fault.Invalid("%s", a.Verdict.Reason).WithHint("The card is unchanged.")
	case a.refusal != "":
		return fault.Forbidden("denied", "%s", a.Verdict.Reason).WithHint("The card is unchanged.")
	}
	a.who = who
	return g.db.Write(ctx, func(tx *store.Tx) error {
		h, err := lockCard(ctx, tx, who, Seen{ID: k.ID, Digest: k.Digest})
		if err != nil || bytes.Equal(args, h.call.Args) {
			return err
		}
		next := h.call
		next.Args, next.Edited, next.Judgement = args, true, a.Judgement
		if _, err := call.Save(ctx, tx, h.run, h.call, next); err != nil {
			return err
		}
		a.record(ctx, tx, next, "call.edited", "Edited")
		if err := card.Revise(ctx, tx, h.card, a.Digest, a.Input.Has(policy.Irreversible)); err != nil {
			return err
		}
		return run.Wake(ctx, tx, h.run.ID) // the previews after it assumed the old call
	})
}

// A Correction is the arguments of a card that shows a text.
type Correction struct {
	Text string `json:"text"`
}

func (g *Gate) correct(ctx context.Context, who org.Actor, seen Seen, args []byte) error {
	var c Correction
	if err := json.Unmarshal(args, &c); err != nil {
		return fault.Invalid(`this card's arguments are {"text": "…"}`)
	}
	return g.db.Write(ctx, func(tx *store.Tx) error {
		h, err := lockCard(ctx, tx, who, seen)
		if err == nil {
			_, err = card.Correct(ctx, tx, who, h.card, c.Text)
		}
		return err
	})
}

// assessEdit assesses a card's call with other arguments, on top of the open calls before it.
func (g *Gate) assessEdit(ctx context.Context, k card.Card, args []byte) (assessment, error) {
	open, err := call.Open(ctx, g.db.Read, k.RunID)
	if err != nil {
		return assessment{}, err
	}
	var ahead map[string]tool.File
	for _, c := range open {
		if c.ID == k.SubjectID {
			c.Args = args
			return g.assessForCard(ctx, c, ahead)
		}
		a, err := g.assess(ctx, k.RunID, c, ahead)
		if err != nil {
			return a, err
		}
		ahead = a.leaves()
	}
	return assessment{}, fault.Conflict(card.CodeSettled, "this card has already been decided")
}

func (g *Gate) assessForCard(ctx context.Context, c call.Call, ahead map[string]tool.File) (assessment, error) {
	r, err := run.Get(ctx, g.db.Read, c.RunID)
	if err != nil {
		return assessment{}, err
	}
	a, err := g.assess(ctx, r.ID, c, ahead)
	if err == nil {
		err = g.findUncovered(ctx, r, c, &a)
	}
	return a, err
}
