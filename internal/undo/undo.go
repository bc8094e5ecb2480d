package undo

import (
	"context"
	"database/sql/driver"
	"fmt"

	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/lib/fault"
	"remit/internal/storage/store"
	"remit/internal/undo/revert"
	"remit/internal/undo/snapshot"
	"remit/internal/work/chat"
)

// A Kind is a kind of undo.
type Kind string

// The kinds.
const (
	All         Kind = "all" // files and messages
	ChangesOnly Kind = "changes"
	Redo        Kind = "redo"
)

// A State is how an undo went.
type State string

// The states.
const (
	Applying  State = "applying" // it is journalled, and will be finished even after a crash
	Succeeded State = "succeeded"
	Partial   State = "partial" // something stayed, by a conflict or a failure
	Failed    State = "failed"  // nothing changed
)

// CodeStale is the code of the fault for a preview that no longer holds.
const CodeStale = "preview_stale"

// A Report is what an undo did.
type Report struct {
	Messages int `json:"messages"`
	Rows
	Records     []RecordRow `json:"records,omitempty"`
	RecordsOnly bool        `json:"records_only,omitempty"`
	// Snapshot is the id of the one that holds what it removed or overwrote.
	Snapshot string `json:"snapshot,omitempty"`
	// Left counts the files that a later undo can still take back. LeftPaths lists them in the store.
	Left      int            `json:"left,omitempty"`
	LeftPaths snapshot.Entry `json:"left_paths,omitzero"`
	// Moves lead from the paths in its lists to where their folder is now.
	Moves []workspace.Move `json:"moves,omitempty"`
}

// Value implements driver.Valuer.
func (r Report) Value() (driver.Value, error) { return store.JSONValue(r) }

// Scan implements sql.Scanner.
func (r *Report) Scan(column any) error { return store.ScanJSON(column, r) }

// Undo stops the jobs of what it takes back, journals its plan, restores the
// files, and then commits the messages and the audit entry together.
func (k *Keeper) Undo(ctx context.Context, who org.Actor, req Request) (Undo, error) {
	t, err := k.target(ctx, who, req)
	if err != nil {
		return Undo{}, err
	}
	if err := t.endWork(ctx, req); err != nil {
		return Undo{}, err
	}
	release, now, err := t.leaseAndScan(ctx)
	if err != nil {
		return Undo{}, err
	}
	defer release()
	t, err = k.target(ctx, who, req) // it may have changed during the wait
	if err != nil {
		return Undo{}, err
	}
	d, err := t.draft(ctx, who, req, now)
	if err != nil {
		return Undo{}, err
	}
	if !d.wasSeen(req) {
		return Undo{}, fault.Conflict(CodeStale, "something has changed since the preview, so nothing was undone").
			WithHint("Look at the preview again.")
	}
	report := Report{Messages: d.Messages, Records: ticked(d.Records), RecordsOnly: req.RecordsOnly}
	u := Undo{Kind: All, FromSeq: t.from, ToSeq: d.toSeq, Report: report}
	if req.keepsMessages() || t.isRest() {
		u.Kind = ChangesOnly
	}
	return t.apply(ctx, who, u, &d.files)
}

// endWork stops the jobs of what is about to be undone, and ends an external agent's turn among it.
func (t target) endWork(ctx context.Context, req Request) error {
	if !req.RecordsOnly {
		if err := t.stop(ctx, t.covers); err != nil {
			return err
		}
	}
	if t.open == "" || t.isRest() {
		return nil
	}
	return t.db.Write(ctx, func(tx *store.Tx) error { return t.underWay.FinishTurn(ctx, tx, t.open) })
}

// Redoable returns the latest undo in a conversation, or the person's latest in a workspace, if it can still be taken back.
func (k *Keeper) Redoable(ctx context.Context, who org.Actor, workspaceID, conversationID string) (u Undo, ok bool, err error) {
	workspaceID, err = k.admit(ctx, who, workspaceID, conversationID)
	if err != nil {
		return Undo{}, false, err
	}
	u, err = on(k.db.Read).lastStandingUndo(ctx, lastStandingUndoParams{workspaceID, conversationID, who.ID})
	if store.Missing(err) {
		return Undo{}, false, nil
	}
	if err != nil {
		return Undo{}, false, fmt.Errorf("finding the latest undo: %w", err)
	}
	latest, err := chat.LatestTurn(ctx, k.db.Read, u.ConversationID)
	if err != nil {
		return Undo{}, false, err
	}
	return u, latest == u.LastTurnID && u.VersionBefore != nil, nil
}

// Redo takes the latest undo back, in the way that an undo takes a turn back: what the user has changed since stays.
func (k *Keeper) Redo(ctx context.Context, who org.Actor, workspaceID, conversationID string) (Undo, error) {
	workspaceID, err := k.admit(ctx, who, workspaceID, conversationID)
	if err != nil {
		return Undo{}, err
	}
	if err := k.mustChange(ctx, who, workspaceID); err != nil {
		return Undo{}, err
	}
	release, now, err := k.storeOf(workspaceID).leaseAndScan(ctx)
	if err != nil {
		return Undo{}, err
	}
	defer release()
	undone, ok, err := k.Redoable(ctx, who, workspaceID, conversationID)
	if err != nil {
		return Undo{}, err
	}
	if !ok {
		return Undo{}, fault.Conflict("nothing_to_redo", "there is nothing to redo").
			WithHint("An undo can be redone until the next message in its conversation.")
	}
	t, err := k.targetIn(ctx, who, undone.ConversationID)
	if err != nil {
		return Undo{}, err
	}
	back := revert.Step{Before: snapshot.Version(undone.VersionBefore), After: snapshot.Version(undone.VersionAfter)}
	if back.After == nil { // it could not be saved then
		back.After = snapshot.Version(now)
	}
	back.Only, err = t.pathsIn(undone, snapshot.Entry(undone.Journal))
	if err != nil {
		return Undo{}, err
	}
	files, err := t.planFiles(ctx, []revert.Step{back}, now, true)
	if err != nil {
		return Undo{}, err
	}
	report := Report{Messages: undone.Report.Messages, Records: inverse(undone.Report.Records)}
	return t.apply(ctx, who, Undo{Kind: Redo, PairID: undone.ID, FromSeq: undone.FromSeq, ToSeq: undone.ToSeq, Report: report}, &files)
}
