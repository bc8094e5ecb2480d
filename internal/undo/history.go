package undo

import (
	"context"
	"strings"

	"remit/internal/account/org"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
)

// History lists a conversation's undos and redos, the latest first.
func (k *Keeper) History(ctx context.Context, who org.Actor, conversationID string, page store.Page) (store.List[Undo], error) {
	if _, err := k.admit(ctx, who, "", conversationID); err != nil {
		return store.List[Undo]{}, err
	}
	before, _, err := page.Before()
	if err != nil {
		return store.List[Undo]{}, err
	}
	rows, err := on(k.db.Read).undosBefore(ctx, undosBeforeParams{conversationID, before, page.Rows()})
	return store.Paged(page, rows, func(u Undo) (int64, string) { return u.Number, "" }), err
}

// Words names the kind for people.
func (k Kind) Words() string {
	return map[Kind]string{All: "an undo", ChangesOnly: "an undo of changes only", Redo: "a redo"}[k]
}

// Summary says in a sentence or two what an undo did.
func (u Undo) Summary() string {
	if u.State == Failed || u.State == Applying {
		return text.Sentence(u.Kind.Words() + map[State]string{Failed: " failed, and changed nothing", Applying: " is under way"}[u.State])
	}
	changed, problems := u.Report.More, 0
	for _, row := range u.Report.List {
		if row.Action != Keep {
			changed += max(row.Files, 1)
		}
		if row.Problem != "" {
			problems++
		}
	}
	moved, stuck := u.Report.countRecords()
	parts := []string{"the changes to " + counts(changed, moved)}
	if u.Report.Messages > 0 {
		parts = append([]string{text.Count(u.Report.Messages, "message")}, parts[:min(changed+moved, 1)]...)
	}
	summary := map[bool]string{false: "Undid ", true: "Brought back "}[u.Kind == Redo] + strings.Join(parts, " and ") + "."
	switch {
	case problems+stuck == 0:
		return summary
	case u.Kind == Redo:
		return "Only partly redone. " + summary + " " + counts(problems, stuck) + " could not come back."
	}
	return summary + " " + counts(problems, stuck) + " could not go back."
}
