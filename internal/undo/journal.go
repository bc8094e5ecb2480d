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
	u.State = Applying
	u.CreatedAt = store.Now()
	u.VersionBefore = version(files.now)
	u.Report.Rows = rowsOf(files.place, files.chosen.Items, nil)
	changes, taken, err := files.prepare(ctx)
	if err != nil {
		return Undo{}, err
	}
	if err := files.storing(ctx, func() error { return files.putJournal(&u, changes) }); err != nil {
		return Undo{}, err
	}
	if err := t.db.Write(ctx, func(tx *store.Tx) error { return t.begin(ctx, tx, who, &u, taken, len(changes)) }); err != nil {
		return Undo{}, err
	}

	// From here on the undo is finished, whatever becomes of the request or of this server.
	ctx = context.WithoutCancel(ctx)
	if err := t.db.ConfirmAlive(ctx); err != nil {
		return Undo{}, err
	}
	failed := files.reader.Restore(files.now, changes)
	if len(failed) > 0 {
		files.reportFailures(ctx, &u, failed)
	}
	return t.finish(ctx, u, len(failed) > 0 && len(failed) == len(changes))
}

// putJournal stores the changes that an undo is about to make, and the paths that it leaves.
func (f *filePlans) putJournal(u *Undo, changes []snapshot.Change) error {
	stored, err := f.reader.PutChanges(changes)
	if err != nil {
		return fmt.Errorf("storing the journal: %w", err)
	}
	u.Journal = journal(stored)
	if u.Kind == Redo {
		return nil
	}
	return f.noteLeft(&u.Report, nil)
}

// reportFailures shows the paths that could not be restored, and lets a later undo try them again if that can be stored.
func (f *filePlans) reportFailures(ctx context.Context, u *Undo, failed map[string]error) {
	u.Report.Rows = rowsOf(f.place, f.chosen.Items, failed)
	if u.Kind == Redo {
		return
	}
	report := u.Report
	if err := f.storing(ctx, func() error { return f.noteLeft(&report, failed) }); err == nil {
		u.Report = report
	}
}

// begin stores an undo that is about to change that many paths.
func (t target) begin(ctx context.Context, tx *store.Tx, who org.Actor, u *Undo, taken version, paths int) (err error) {
	u.LastTurnID, err = chat.LatestTurn(ctx, tx, u.ConversationID)
	if err != nil {
		return err
	}
	u.Number, err = on(tx).countUndos(ctx, u.ConversationID)
	if err != nil {
		return fmt.Errorf("numbering the undo: %w", err)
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
	summary := fmt.Sprintf("Started %s: %s.", what, text.Count(paths, "path"))
	audit.Record(ctx, tx, who.Act("undo.started", u.WorkspaceID, u.ID, summary))
	return on(tx).insertUndo(ctx, insertUndoParams(*u))
}

// finishUndos goes through the journals of undos that were interrupted.
func (s *workspaceStore) finishUndos(ctx context.Context) error {
	unfinished, err := on(s.db.Read).unfinishedUndos(ctx, s.id)
	if err != nil {
		return fmt.Errorf("looking for interrupted undos: %w", err)
	}
	for _, u := range unfinished {
		if err := s.resume(ctx, u); err != nil {
			return err
		}
	}
	return nil
}

// resume makes all of a journal's changes. Those that were made before the interruption do nothing.
func (s *workspaceStore) resume(ctx context.Context, u Undo) error {
	opened, err := s.open()
	if err != nil {
		return err
	}
	changes, unreadable := u.changesIn(opened, snapshot.Entry(u.Journal))
	failed := opened.Restore(snapshot.Version(u.VersionBefore), changes)
	if unreadable != nil {
		failed[u.VersionBefore[0].Path] = fmt.Errorf("the undo was interrupted, and its journal cannot be read: %w", unreadable)
	}
	place, err := s.place(ctx)
	if err != nil {
		return err
	}
	for path, why := range failed {
		row := Row{ID: pathID(path), Name: nameOf(place, path), Action: Keep, Problem: why.Error(), Failed: true}
		others := slices.DeleteFunc(u.Report.List, func(other Row) bool { return other.ID == row.ID })
		u.Report.List = slices.Insert(others, 0, row)
	}
	_, err = s.finish(ctx, u, unreadable != nil)
	return err
}

// finish commits all of an undo but its files. One that could restore nothing leaves the messages too.
func (s *workspaceStore) finish(ctx context.Context, u Undo, failed bool) (Undo, error) {
	u.VersionAfter = s.saveOwnWork(ctx) // without it, a redo starts from the files as they are then
	switch {
	case failed:
		u.State = Failed
	case slices.ContainsFunc(u.Report.List, func(row Row) bool { return row.Problem != "" }):
		u.State = Partial
	default:
		u.State = Succeeded
	}
	err := s.db.Write(ctx, func(tx *store.Tx) error {
		if err := u.moveRecords(ctx, tx, s.records); err != nil {
			return err
		}
		u.announce(ctx, tx)
		if err := on(tx).endUndo(ctx, endUndoParams{u.ID, u.State, u.VersionAfter, u.Report}); err != nil {
			return fmt.Errorf("storing how the undo went: %w", err)
		}
		switch {
		case failed:
			return nil
		case u.Kind == Redo:
			return u.commitRedo(ctx, tx)
		}
		return u.commitUndo(ctx, tx)
	})
	if err != nil {
		return Undo{}, err
	}
	return u, nil
}

func (u Undo) announce(ctx context.Context, tx *store.Tx) {
	audit.Record(ctx, tx, audit.Act{
		Actor: u.ActorID, Action: "undo." + string(u.State), WorkspaceID: u.WorkspaceID, Subject: u.ID, Summary: u.Summary(),
	})
	feed.Append(ctx, tx, feed.Event{
		Kind: feed.Undo, WorkspaceID: u.WorkspaceID, ConversationID: u.ConversationID, Subject: u.ID, State: string(u.State),
	})
}

// commitUndo marks the steps as undone, and hides the messages or, if they stay, tells the model.
func (u Undo) commitUndo(ctx context.Context, tx *store.Tx) error {
	if u.Report.RecordsOnly {
		return u.tell(ctx, tx, u.Report.note())
	}
	if err := on(tx).undoSteps(ctx, undoStepsParams{u.ID, u.ConversationID, u.FromSeq, u.ToSeq}); err != nil {
		return fmt.Errorf("marking the steps as undone: %w", err)
	}
	if u.Kind == ChangesOnly {
		return u.tell(ctx, tx, u.Report.note())
	}
	return chat.Hide(ctx, tx, u.ConversationID, u.FromSeq, u.ToSeq, u.ID)
}

// commitRedo takes back what commitUndo did for the undo that it is paired with.
func (u Undo) commitRedo(ctx context.Context, tx *store.Tx) error {
	if err := on(tx).pairUndo(ctx, pairUndoParams{u.PairID, u.ID}); err != nil {
		return fmt.Errorf("marking the undo as redone: %w", err)
	}
	if err := on(tx).redoSteps(ctx, redoStepsParams{u.ConversationID, u.PairID}); err != nil {
		return fmt.Errorf("marking the steps as redone: %w", err)
	}
	if err := chat.Unhide(ctx, tx, u.ConversationID, u.PairID); err != nil {
		return err
	}
	if u.Report.Messages > 0 { // the model sees them again, and needs no note
		return nil
	}
	return u.tell(ctx, tx, "The user brought back the changes to "+u.Report.what()+" that they had undone.")
}

// tell adds a note for the user and the model to the last turn that is left.
func (u Undo) tell(ctx context.Context, tx *store.Tx, note string) error {
	latest, err := chat.Latest(ctx, tx, u.ConversationID, store.Page{Limit: 1})
	if err != nil {
		return err
	}
	if len(latest.Items) == 0 {
		return nil
	}
	r, err := run.Get(ctx, tx, latest.Items[0].TurnID)
	if err != nil {
		return err
	}
	_, err = chat.Append(ctx, tx, r, chat.Message{Kind: chat.Nudge, Text: note})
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
