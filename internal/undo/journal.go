package undo

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"remit/internal/audit"
	"remit/internal/chat"
	"remit/internal/feed"
	"remit/internal/org"
	"remit/internal/run"
	"remit/internal/snapshot"
	"remit/internal/store"
	"remit/internal/text"
)

func (s *space) journalled(u Undo) ([]snapshot.Change, error) {
	opened, err := s.open()
	if err != nil {
		return nil, err
	}
	changes, err := opened.Changes(snapshot.Entry(u.Journal))
	return changes, unsaved(err)
}

func (t target) apply(ctx context.Context, who org.Actor, u Undo, d draft, skip []string) (Undo, error) {
	plan, err := d.plan(ctx, t.space, skip)
	if err != nil {
		return u, err
	}
	var changes []snapshot.Change
	var stored snapshot.Entry
	err = t.writing(ctx, func() (err error) {
		if changes, err = plan.Changes(d.reader, snapshot.Version(d.now)); err == nil {
			stored, err = d.reader.PutChanges(changes)
		}
		return cmp.Or(err, d.reader.Commit())
	})
	if err != nil {
		return u, unsaved(err)
	}
	u.ID, u.WorkspaceID, u.ConversationID, u.ActorID, u.State, u.CreatedAt = store.NewID("undo"), t.id, t.conversation.ID, who.ID, Applying, store.Now()
	u.VersionBefore, u.Journal, u.Report.Rows = d.now, journal(stored), rowsOf(d.place, plan.Items, nil)
	err = t.db.Write(ctx, func(tx *store.Tx) (err error) {
		if u.LastTurnID, err = chat.LatestTurn(ctx, tx, u.ConversationID); err != nil {
			return err
		}
		if u.Number, err = on(tx).countUndos(ctx, u.ConversationID); err != nil {
			return err
		}
		what := u.Kind.Words()
		if t.owner != "" {
			what += " in a conversation of " + t.owner
		}
		audit.Record(ctx, tx, who.Act("undo.started", u.WorkspaceID, u.ID, fmt.Sprintf("Started %s: %s.", what, text.Count(len(changes), "path"))))
		return on(tx).insertUndo(ctx, insertUndoParams(u))
	})
	if err = cmp.Or(err, t.db.Vouch(context.WithoutCancel(ctx))); err != nil {
		return u, err
	}
	failed := d.reader.Restore(snapshot.Version(d.now), changes)
	u.Report.Rows = rowsOf(d.place, plan.Items, failed)
	return t.finish(context.WithoutCancel(ctx), u, len(failed) > 0 && len(failed) == len(changes))
}

// finishUndos goes through the journals of undos that were interrupted.
func (s *space) finishUndos(ctx context.Context) error {
	unfinished, err := on(s.db.Read).unfinishedUndos(ctx, s.id)
	for _, u := range unfinished {
		opened, err := s.open()
		if err != nil {
			return err
		}
		changes, lost := opened.Changes(snapshot.Entry(u.Journal))
		failed := opened.Restore(snapshot.Version(u.VersionBefore), changes)
		if lost != nil {
			failed[u.VersionBefore[0].Path] = fmt.Errorf("the undo was interrupted, and its journal cannot be read: %w", lost)
		}
		place, err := s.place(ctx)
		if err != nil {
			return err
		}
		for path, why := range failed {
			u.Report.List = slices.DeleteFunc(u.Report.List, func(row Row) bool { return row.ID == pathID(path) })
			u.Report.List = slices.Insert(u.Report.List, 0, Row{ID: pathID(path), Name: nameOf(place, path), Action: Keep, Problem: why.Error(), Failed: true})
		}
		if _, err := s.finish(ctx, u, lost != nil); err != nil {
			return err
		}
	}
	return err
}

// finish commits all of an undo but its files. One that could restore nothing leaves the messages too.
func (s *space) finish(ctx context.Context, u Undo, failed bool) (Undo, error) {
	u.VersionAfter, _ = s.save(ctx, false, nil) // without it, a redo starts from the files as they are then
	s.remember(ctx, func(m *memory) { m.Known = u.VersionAfter })
	if u.State = Succeeded; failed {
		u.State = Failed
	} else if slices.ContainsFunc(u.Report.List, func(row Row) bool { return row.Problem != "" }) {
		u.State = Partial
	}
	err := s.db.Write(ctx, func(tx *store.Tx) error {
		if err := u.moveRecords(ctx, tx); err != nil {
			return err
		}
		audit.Record(ctx, tx, audit.Act{Actor: u.ActorID, Action: "undo." + string(u.State), WorkspaceID: u.WorkspaceID, Subject: u.ID, Summary: u.Summary()})
		feed.Append(ctx, tx, feed.Event{Kind: feed.Undo, WorkspaceID: u.WorkspaceID, ConversationID: u.ConversationID, Subject: u.ID, State: string(u.State)})
		if err := on(tx).endUndo(ctx, endUndoParams{u.ID, u.State, u.VersionAfter, u.Report}); err != nil || failed {
			return err
		}
		return u.commit(ctx, tx)
	})
	return u, err
}

func (u Undo) commit(ctx context.Context, tx *store.Tx) error {
	if u.Kind == Redo {
		if err := on(tx).pairUndo(ctx, pairUndoParams{u.PairID, u.ID}); err != nil {
			return err
		}
		if err := on(tx).redoSteps(ctx, redoStepsParams{u.ConversationID, u.PairID}); err != nil {
			return err
		}
		if err := chat.Unhide(ctx, tx, u.ConversationID, u.PairID); err != nil || u.Report.Messages > 0 {
			return err
		}
		return u.tell(ctx, tx, "The user brought back the changes to "+u.Report.what()+" that they had undone.")
	}
	if u.Report.RecordsOnly {
		return u.tell(ctx, tx, u.Report.note())
	}
	if err := on(tx).undoSteps(ctx, undoStepsParams{u.ID, u.ConversationID, u.FromSeq, u.ToSeq}); err != nil {
		return err
	}
	if u.Kind == ChangesOnly {
		return u.tell(ctx, tx, u.Report.note())
	}
	return chat.Hide(ctx, tx, u.ConversationID, u.FromSeq, u.ToSeq, u.ID)
}

// tell adds a note for the user and the model to the last turn that is left.
func (u Undo) tell(ctx context.Context, tx *store.Tx, note string) error {
	latest, err := chat.Latest(ctx, tx, u.ConversationID, store.Page{Limit: 1})
	if err != nil || len(latest.Items) == 0 {
		return err
	}
	r, err := run.Get(ctx, tx, latest.Items[0].TurnID)
	if err == nil {
		_, err = chat.Append(ctx, tx, r, chat.Message{Kind: chat.Nudge, Text: note})
	}
	return err
}

func (r Report) note() string {
	return "The user undid changes to " + r.what() + ". They are as they were before: " + r.names() + "."
}

func (r Report) names() string {
	var names []string
	for _, row := range r.Records {
		if row.Action != Keep {
			names = append(names, row.Label())
		}
	}
	for _, row := range r.List {
		if row.Action != Keep {
			names = append(names, row.Name)
		}
	}
	if len(names) == 0 {
		return "none"
	}
	return text.Shorten(strings.Join(names, ", "), 1000)
}
