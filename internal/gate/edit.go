package gate

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/storage/store"
	"remit/internal/work/call"
	"remit/internal/work/card"
	"remit/internal/work/run"
	"remit/internal/work/tool"
)

// Edit replaces the arguments of a waiting call, and judges it afresh. The card keeps waiting, with the new
// preview and without its earlier answers. An edit that would be invalid or denied is refused, and changes nothing.
//
// For a card that shows a text, the arguments are a Correction.
func (g *Gate) Edit(ctx context.Context, who org.Actor, seen Seen, args []byte) error {
	k, err := card.Open(ctx, g.db.Read, who, seen.ID, seen.Digest)
	if err != nil {
		return err
	}
	// The edit is judged outside the transaction, so it must apply to this very version of the card.
	seen.Digest = k.Digest
	if k.SubjectKind != card.Call {
		return g.correctText(ctx, who, seen, args)
	}

	a, err := g.assessEdit(ctx, k, args)
	if err != nil {
		return err
	}
	if err := checkEdit(a); err != nil {
		return err
	}
	a.who = who // the audit log names the person who edits, and not the agent
	return g.db.Write(ctx, func(tx *store.Tx) error {
		locked, err := lockCard(ctx, tx, who, seen)
		if err != nil {
			return err
		}
		return saveEdit(ctx, tx, locked, args, a)
	})
}

// assessEdit assesses a card's call with other arguments, on top of the open calls before it.
func (g *Gate) assessEdit(ctx context.Context, k card.Card, args []byte) (assessment, error) {
	open, err := call.Open(ctx, g.db.Read, k.RunID)
	if err != nil {
		return assessment{}, err
	}
	position := slices.IndexFunc(open, func(c call.Call) bool { return c.ID == k.SubjectID })
	if position < 0 {
		return assessment{}, fault.Conflict(card.CodeSettled, "this card has already been decided")
	}

	var ahead map[string]tool.File
	for _, c := range open[:position] {
		before, err := g.assess(ctx, k.RunID, c, ahead)
		if err != nil {
			return assessment{}, err
		}
		ahead = before.filesAfter()
	}

	edited := open[position]
	edited.Args = args
	a, err := g.assess(ctx, k.RunID, edited, ahead)
	if err != nil {
		return assessment{}, err
	}
	if err := g.addUndoWarnings(ctx, &a, edited); err != nil {
		return assessment{}, err
	}
	return a, nil
}

func checkEdit(a assessment) error {
	switch {
	case a.Foreign:
		return fault.Conflict("not_editable", "an external agent runs this call itself, so it cannot be edited").
			WithHint("Reject it, and say what you want instead.")
	case a.refusal == call.Invalid:
		return fault.Invalid("%s", a.Verdict.Reason).WithHint("The card is unchanged.")
	case a.refused():
		return fault.Forbidden("denied", "%s", a.Verdict.Reason).WithHint("The card is unchanged.")
	}
	return nil
}

func saveEdit(ctx context.Context, tx *store.Tx, locked lockedCard, args []byte, a assessment) error {
	if bytes.Equal(args, locked.call.Args) {
		return nil
	}
	next := locked.call
	next.Args = args
	next.Edited = true
	next.Judgement = a.Judgement
	if _, err := call.Save(ctx, tx, locked.run, locked.call, next); err != nil {
		return err
	}
	a.auditVerdict(ctx, tx, next, "call.edited", "Edited")

	if err := card.Revise(ctx, tx, locked.card, a.Digest, a.Input.Has(policy.Irreversible)); err != nil {
		return err
	}
	return run.Wake(ctx, tx, locked.run.ID) // the previews of the calls behind it assumed the old arguments
}

// A Correction is the arguments of a card that shows a text.
type Correction struct {
	Text string `json:"text"`
}

func (g *Gate) correctText(ctx context.Context, who org.Actor, seen Seen, args []byte) error {
	var correction Correction
	if err := json.Unmarshal(args, &correction); err != nil {
		return fault.Invalid(`this card's arguments are {"text": "…"}`)
	}
	return g.db.Write(ctx, func(tx *store.Tx) error {
		locked, err := lockCard(ctx, tx, who, seen)
		if err != nil {
			return err
		}
		_, err = card.Correct(ctx, tx, who, locked.card, correction.Text)
		return err
	})
}
