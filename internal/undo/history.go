package undo

import (
	"context"
	"fmt"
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
	if err != nil {
		return store.List[Undo]{}, fmt.Errorf("listing the undos: %w", err)
	}
	return store.Paged(page, rows, func(u Undo) (int64, string) { return u.Number, "" }), nil
}

var kindWords = map[Kind]string{All: "an undo", ChangesOnly: "an undo of changes only", Redo: "a redo"}

// Words names the kind for people.
func (k Kind) Words() string { return kindWords[k] }

// Summary says in a sentence or two what an undo did.
func (u Undo) Summary() string {
	switch u.State {
	case Failed:
		return text.Sentence(u.Kind.Words() + " failed, and changed nothing")
	case Applying:
		return text.Sentence(u.Kind.Words() + " is under way")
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
	var parts []string
	if u.Report.Messages > 0 {
		parts = append(parts, text.Count(u.Report.Messages, "message"))
	}
	if changed+moved > 0 || len(parts) == 0 {
		parts = append(parts, "the changes to "+counts(changed, moved))
	}
	verb := "Undid "
	if u.Kind == Redo {
		verb = "Brought back "
	}
	summary := verb + strings.Join(parts, " and ") + "."
	switch {
	case problems+stuck == 0:
		return summary
	case u.Kind == Redo:
		return "Only partly redone. " + summary + " " + counts(problems, stuck) + " could not come back."
	}
	return summary + " " + counts(problems, stuck) + " could not go back."
}
