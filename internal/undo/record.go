package undo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
	"remit/internal/work/tool"
)

// Records is what undo needs of documents and tables. It knows their moves, and nothing of their content.
type Records interface {
	// DoneBy returns what a turn has done to records.
	DoneBy(ctx context.Context, who org.Actor, turnID string) ([]tool.Reversal, error)
	// PlanUndo plans taking back what a conversation's agent has done to records, from that message on.
	PlanUndo(ctx context.Context, who org.Actor, conversationID string, fromSeq int64) ([]tool.Reversal, error)
	// ApplyMove makes a move as a new version. If it cannot be made any more, problem says why.
	ApplyMove(ctx context.Context, tx *store.Tx, m tool.Move, personID, summary string) (problem string, err error)
	// MarkUndone notes the undo that has dealt with the versions of one move or, with the zero move, with all.
	MarkUndone(ctx context.Context, tx *store.Tx, undoID, conversationID string, fromSeq int64, m tool.Move) error
	// MarkRedone takes that note back.
	MarkRedone(ctx context.Context, tx *store.Tx, undoID, conversationID string) error
}

// A RecordRow is one environment of a record, as people are shown it.
type RecordRow struct {
	tool.Move
	Name   string `json:"name"`
	Action Action `json:"action"`
	// Optional is set if an undo leaves it unless asked: it is published, or has a conflict.
	Optional bool `json:"optional,omitempty"`
	Ticked   bool `json:"-"`
	// Conflict says who has changed it since. Taking it back reverts their edit too.
	Conflict string `json:"conflict,omitempty"`
	// Problem says why it stays.
	Problem    string      `json:"problem,omitempty"`
	Difference tool.Change `json:"-"`
}

// ID is for ticking and unticking it.
func (row RecordRow) ID() string { return row.RecordID + ":" + string(row.Environment) }

// Label names the record, and its environment unless that is the draft.
func (row RecordRow) Label() string {
	if row.Environment == policy.Dev {
		return row.Name
	}
	return row.Name + " (" + string(row.Environment) + ")"
}

func (row RecordRow) named(name string) bool {
	return name == row.ID() || strings.EqualFold(name, row.Label())
}

func recordRow(r tool.Reversal) RecordRow {
	row := RecordRow{
		Move: r.Move, Name: r.Difference.Record, Action: Change, Optional: r.Conflict != "" || r.Environment != policy.Dev,
		Conflict: r.Conflict, Problem: r.Barred, Difference: r.Difference,
	}
	switch {
	case r.Barred != "":
		row.Action = Keep
	case r.Comes:
		row.Action = Create
	case r.Goes:
		row.Action = Delete
	}
	return row
}

// planRecords ticks the records that the request takes back, and leaves its other names for the files.
func (d *draft) planRecords(ctx context.Context, t target, who org.Actor, req Request) error {
	plan, err := t.records.PlanUndo(ctx, who, t.conversation.ID, t.from)
	if err != nil {
		return err
	}
	for _, r := range plan {
		row := recordRow(r)
		isWanted := !row.Optional || slices.ContainsFunc(req.Also, row.named)
		row.Ticked = row.Action != Keep && isWanted && !slices.ContainsFunc(req.Skip, row.named)
		d.Records = append(d.Records, row)
		d.skip, d.also = slices.DeleteFunc(d.skip, row.named), slices.DeleteFunc(d.also, row.named)
	}
	if req.RecordsOnly {
		d.skip = nil
		if req.Digest != "" { // the page sends the ticked paths along
			d.also = nil
		}
	}
	return nil
}

// recordsDigest ends a preview's digest. It covers the messages too.
func (d *draft) recordsDigest(fromSeq int64) string {
	var moves []tool.Move
	for _, row := range d.Records {
		moves = append(moves, row.Move)
	}
	return pathID(fmt.Sprint(fromSeq, d.toSeq, moves))
}

func ticked(rows []RecordRow) []RecordRow {
	return slices.DeleteFunc(slices.Clone(rows), func(row RecordRow) bool { return !row.Ticked })
}

// inverse returns the rows that take an undo's back.
func inverse(rows []RecordRow) []RecordRow {
	var back []RecordRow
	for _, row := range rows {
		if row.Action != Keep {
			back = append(back, RecordRow{Move: row.Inverse(), Name: row.Name, Action: opposites[row.Action]})
		}
	}
	return back
}

var opposites = map[Action]Action{Create: Delete, Delete: Create, Change: Change}

// moveRecords makes the journalled moves, each only if its record is still as the plan saw it.
func (u *Undo) moveRecords(ctx context.Context, tx *store.Tx, records Records) error {
	if u.State == Failed {
		u.Report.Records = nil
		return nil
	}
	summary := "Undid an agent's changes"
	if u.Kind == Redo {
		summary = "Redid an agent's changes"
	}
	for i := range u.Report.Records {
		row := &u.Report.Records[i]
		problem, err := records.ApplyMove(ctx, tx, row.Move, u.ActorID, summary)
		if err != nil {
			return err
		}
		row.Problem = problem
		if problem != "" {
			row.Action, u.State = Keep, Partial
			continue
		}
		if u.Kind == ChangesOnly {
			if err := records.MarkUndone(ctx, tx, u.ID, u.ConversationID, u.FromSeq, row.Move); err != nil {
				return err
			}
		}
	}
	switch u.Kind {
	case Redo:
		return records.MarkRedone(ctx, tx, u.PairID, u.ConversationID)
	case All:
		return records.MarkUndone(ctx, tx, u.ID, u.ConversationID, u.FromSeq, tool.Move{})
	}
	return nil
}

// recordsOf returns what a turn did to records, and whether that and its steps have all been taken back.
func (k *Keeper) recordsOf(ctx context.Context, who org.Actor, turnID string, steps []step) (rows []RecordRow, undone bool, _ error) {
	done, err := k.records.DoneBy(ctx, who, turnID)
	if err != nil {
		return nil, false, err
	}
	undone = allUndone(steps) || (len(steps) == 0 && len(done) > 0)
	for _, r := range done {
		rows = append(rows, recordRow(r))
		undone = undone && r.Undone
	}
	return rows, undone, nil
}

func (r Report) countRecords() (moved, stuck int) {
	for _, row := range r.Records {
		if row.Action == Keep {
			stuck++
		}
	}
	return len(r.Records) - stuck, stuck
}

func counts(paths, records int) string {
	switch {
	case records == 0:
		return text.Count(paths, "path")
	case paths == 0:
		return text.Count(records, "record")
	}
	return text.Count(paths, "path") + " and " + text.Count(records, "record")
}

func (r Report) what() string {
	switch {
	case len(r.Records) == 0 && !r.RecordsOnly:
		return "files"
	case len(r.List) == 0:
		return "records"
	}
	return "files and records"
}
