package undo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"remit/internal/account/org"
	"remit/internal/lib/text"
	"remit/internal/storage/audit"
	"remit/internal/storage/feed"
	"remit/internal/storage/store"
	"remit/internal/undo/snapshot"
	"remit/internal/work/chat"
	"remit/internal/work/run"
)

// apply journals the chosen plan, with a snapshot of what it takes away, and then carries it out.
func (t target) apply(ctx context.Context, who org.Actor, u Undo, files *filePlans) (Undo, error) {
	u.ID = store.NewID("undo")
	u.WorkspaceID = t.id
	u.ConversationID = t.conversation.ID
	u.ActorID = who.ID
	u.State, u.CreatedAt, u.VersionBefore = Applying, store.Now(), version(files.now)
	u.Report.Rows = rowsOf(files.place, files.chosen.Items, nil)
	changes, taken, err := files.prepare(ctx)
	if err != nil {
		return u, err
	}
	err = files.storing(ctx, func() error {
		stored, err := files.reader.PutChanges(changes)
		u.Journal = journal(stored)
		if err != nil || u.Kind == Redo {
			return err
		}
		return files.noteLeft(&u.Report, nil)
	})
	if err != nil {
		return u, err
	}
	err = t.db.Write(ctx, func(tx *store.Tx) error { return t.begin(ctx, tx, who, &u, taken, len(changes)) })
	if err != nil {
		return u, err
	}
	ctx = context.WithoutCancel(ctx)
	if err := t.db.ConfirmAlive(ctx); err != nil {
		return u, err
	}
	failed := files.reader.Restore(files.now, changes)
	if len(failed) > 0 {
		u.Report.Rows = rowsOf(files.place, files.chosen.Items, failed)
	}
	if report := u.Report; len(failed) > 0 && u.Kind != Redo {
		if files.storing(ctx, func() error { return files.noteLeft(&report, failed) }) == nil { // or they cannot be tried again
			u.Report = report
		}
	}
	return t.finish(ctx, u, len(failed) > 0 && len(failed) == len(changes))
}

// begin stores an undo that is about to change that many paths.
func (t target) begin(ctx context.Context, tx *store.Tx, who org.Actor, u *Undo, taken version, paths int) (err error) {
	u.LastTurnID, err = chat.LatestTurn(ctx, tx, u.ConversationID)
	if err != nil {
		return err
	}
	u.Number, err = on(tx).countUndos(ctx, u.ConversationID)
	if err != nil {
		return err
	}
	kept := Snapshot{WorkspaceID: u.WorkspaceID, ConversationID: u.ConversationID, Kind: ByUndo, Version: taken}
	if u.Kind == Redo {
		kept.Kind = ByRedo
	}
	u.Report.Snapshot, err = keepTaken(ctx, tx, kept)
	if err != nil {
		return err
	}
	what := u.Kind.Words()
	if t.owner != "" {
		what += " in a conversation of " + t.owner
	}
	audit.Record(ctx, tx, who.Act("undo.started", u.WorkspaceID, u.ID, fmt.Sprintf("Started %s: %s.", what, text.Count(paths, "path"))))
	return on(tx).insertUndo(ctx, insertUndoParams(*u))
}

// finishUndos goes through the journals of undos that were interrupted.
func (s *space) finishUndos(ctx context.Context) error {
	unfinished, err := on(s.db.Read).unfinishedUndos(ctx, s.id)
	for _, u := range unfinished {
		opened, err := s.open()
		if err != nil {
			return err
		}
		changes, lost := u.changesIn(opened, snapshot.Entry(u.Journal))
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
	u.VersionAfter = s.saveOwnWork(ctx) // without it, a redo starts from the files as they are then
	u.State = Succeeded
	if failed {
		u.State = Failed
	} else if slices.ContainsFunc(u.Report.List, func(row Row) bool { return row.Problem != "" }) {
		u.State = Partial
	}
	err := s.db.Write(ctx, func(tx *store.Tx) error {
		if err := u.moveRecords(ctx, tx, s.records); err != nil {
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
