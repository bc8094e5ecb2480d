package undo

import (
	"context"
	"fmt"
	"slices"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/work/call"
	"remit/internal/work/card"
	"remit/internal/work/chat"
)

// A Preview is what an undo would do.
type Preview struct {
	Conversation chat.Conversation
	Digest       string
	Messages     int // that would go
	Turns        []Recap
	Rows
	Records  []RecordRow
	Lasting  []string
	Replaced Replaced
	Missed   []string
	// Pushed holds the rows of repositories whose commits have been pushed. Skipping them restores files only.
	Pushed []Row
	Jobs   int // that would be stopped
}

// A Recap is a turn that would be undone.
type Recap struct {
	Goal, Result string
	Decisions    []string
}

// A draft is a preview, with what it takes to apply it.
type draft struct {
	Preview
	files   filePlans
	toSeq   int64
	turnIDs []string
	// skip and also are the request's names that are no record's.
	skip, also []string
}

// Preview works out an undo, and changes nothing.
func (k *Keeper) Preview(ctx context.Context, who org.Actor, req Request) (Preview, error) {
	t, err := k.target(ctx, who, req)
	if err != nil {
		return Preview{}, err
	}
	release, now, err := t.leaseAndScan(ctx)
	if err != nil {
		return Preview{}, err
	}
	defer release()
	d, err := t.draft(ctx, who, req, now)
	if err != nil {
		return Preview{}, err
	}
	d.addDiffs(d.files.reader)
	if req.RecordsOnly {
		return d.Preview, nil
	}
	d.Missed, err = k.missed(ctx, d.turnIDs, missesInPreview)
	if err != nil {
		return Preview{}, err
	}
	d.Replaced, err = t.replaced(ctx, d.turnIDs, deepSearch, unlikely)
	if err != nil {
		return Preview{}, err
	}
	return d.Preview, nil
}

// draft works out an undo from the files as they are now. The caller holds the lease.
func (t target) draft(ctx context.Context, who org.Actor, req Request, now version) (*draft, error) {
	d := &draft{Preview: Preview{Conversation: t.conversation}, toSeq: t.to, skip: slices.Clone(req.Skip), also: slices.Clone(req.Also)}
	var calls []call.Call
	var rows []step
	var err error
	if !t.isRest() {
		calls, err = d.planConversation(ctx, t, who, req)
		if err != nil {
			return nil, err
		}
	}
	if !req.RecordsOnly {
		rows, err = d.findSteps(ctx, t)
		if err != nil {
			return nil, err
		}
	}
	steps, err := t.remaining(ctx, rows)
	if err != nil {
		return nil, err
	}
	fresh := slices.DeleteFunc(rows, func(s step) bool { return s.UndoneBy != "" })
	if t.isRest() && len(steps) == 0 {
		return nil, errUndone()
	}
	if req.keepsMessages() && len(steps)+len(fresh)+len(d.Records) == 0 {
		return nil, errNothingLater()
	}
	d.Lasting = lasting(calls, fresh)

	// Jobs that are about to be stopped may have files open. If others do too, the undo finds its preview stale.
	d.files, err = t.planFiles(ctx, steps, now, d.Jobs == 0)
	if err != nil {
		return nil, err
	}
	d.Digest = d.files.digest() + d.recordsDigest(t.from)
	if d.wasSeen(req) {
		if err := d.files.choose(ctx, d.skip, d.also); err != nil {
			return nil, err
		}
	}
	d.Rows = d.files.rows()
	d.Pushed = d.pushedRows(slices.ContainsFunc(calls, pushes))
	return d, nil
}

// findSteps returns the steps of a target, and counts its jobs that still run.
func (d *draft) findSteps(ctx context.Context, t target) ([]step, error) {
	rows, err := on(t.db.Read).stepsBetween(ctx, stepsBetweenParams{t.conversation.ID, t.from, d.toSeq})
	if err != nil {
		return nil, fmt.Errorf("reading the steps to undo: %w", err)
	}
	jobs, err := t.running(ctx, func(j job) bool { return !j.lent() && t.covers(j.Call) })
	if err != nil {
		return nil, err
	}
	d.Jobs = len(jobs)
	return rows, nil
}

// pushedRows returns the repositories that would go back behind what a remote has. After a call that pushed, any may.
func (d *draft) pushedRows(aCallPushed bool) []Row {
	var pushed []Row
	for _, row := range d.List {
		isPushed := slices.Contains(d.files.chosen.Pushed, row.Path) || (row.Repository && aCallPushed)
		if isPushed && row.Action != Keep && !row.Optional {
			pushed = append(pushed, row)
		}
	}
	return pushed
}

func errNothingLater() error {
	return fault.Conflict("nothing_to_undo", "there is nothing to undo from there on")
}

// planConversation adds the messages and the records, and returns the calls that would be taken back.
func (d *draft) planConversation(ctx context.Context, t target, who org.Actor, req Request) ([]call.Call, error) {
	messages, err := chat.After(ctx, t.db.Read, t.conversation.ID, t.from-1)
	if err != nil {
		return nil, err
	}
	if len(messages) == 0 {
		return nil, errNothingLater()
	}
	d.toSeq = messages[len(messages)-1].Seq
	if err := d.planRecords(ctx, t, who, req); err != nil {
		return nil, err
	}
	calls, err := d.recap(ctx, t, messages)
	if err != nil {
		return nil, err
	}
	if req.keepsMessages() {
		d.Messages = 0
	}
	return calls, nil
}

// wasSeen reports whether the request's digest, if it has one, still holds for what it takes back.
// A job that goes on writing spoils it only for someone who ticks what starts unticked.
func (d *draft) wasSeen(req Request) bool {
	if req.Digest == "" {
		return true
	}
	if len(req.Digest) != len(d.Digest) {
		return false
	}
	holds := func(part int) bool {
		return req.Digest[part*digestSize:][:digestSize] == d.Digest[part*digestSize:][:digestSize]
	}
	const ticked, unticked, records = 0, 1, 2 // the parts of a digest
	switch {
	case req.RecordsOnly:
		return holds(records)
	case len(d.also) == 0:
		return holds(records) && holds(ticked)
	}
	return holds(records) && holds(ticked) && holds(unticked)
}

// pushes reports whether a call has run `git push`.
func pushes(c call.Call) bool {
	isPush := func(f policy.Finding) bool { return f.Is("git push") }
	return !c.StartedAt.IsZero() && slices.ContainsFunc(c.Judgement.Input.Findings, isPush)
}

// recap describes the turns that the messages belong to, and returns their calls.
func (d *draft) recap(ctx context.Context, t target, messages []chat.Message) (calls []call.Call, _ error) {
	for i, m := range messages {
		if i == 0 || m.TurnID != messages[i-1].TurnID {
			first, err := chat.First(ctx, t.db.Read, m.TurnID)
			if err != nil {
				return nil, err
			}
			d.Turns = append(d.Turns, Recap{Goal: text.Shorten(first.Text, 200)})
			d.turnIDs = append(d.turnIDs, m.TurnID)
		}
		group, err := call.Group(ctx, t.db.Read, m.ID)
		if err != nil {
			return nil, err
		}
		turn := &d.Turns[len(d.Turns)-1]
		calls = append(calls, group...)
		if m.Text != "" || len(group) > 0 || len(m.Content.Files) > 0 {
			d.Messages++
		}
		if m.Kind == chat.Reply && m.Text != "" && !m.Delegated() {
			turn.Result = text.Shorten(m.Text, 300)
		}
		for _, c := range slices.DeleteFunc(group, func(c call.Call) bool { return c.CardID == "" }) {
			k, err := card.Get(ctx, t.db.Read, c.CardID)
			if err != nil {
				return nil, err
			}
			turn.Decisions = append(turn.Decisions, text.Sentence(string(k.State)+": "+c.Line()))
		}
	}
	return calls, nil
}
