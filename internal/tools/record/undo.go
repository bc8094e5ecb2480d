package record

import (
	"context"
	"errors"
	"fmt"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/storage/store"
	"remit/internal/work/tool"
)

// A reversal is a move as people are shown it, with the change that would make it.
type reversal struct {
	tool.Reversal
	change change
}

// runs splits versions, which are in order, by record and environment.
func runs(versions []Version) (all [][]Version) {
	for i, v := range versions {
		if i == 0 || v.RecordID != versions[i-1].RecordID || v.Environment != versions[i-1].Environment {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], v)
	}
	return all
}

func deskFor(ctx context.Context, q store.Querier, who org.Actor, recordID string) (desk, Record, error) {
	r, err := on(q).getRecord(ctx, recordID)
	if err != nil {
		return desk{}, r, store.Found(err, "record", recordID)
	}
	d, err := openDesk(ctx, q, who, r.WorkspaceID)
	return d, r, err
}

func (d desk) moving(ctx context.Context, r Record, m tool.Move) (change, error) {
	from, errFrom := d.version(ctx, r, m.From)
	to, errTo := d.version(ctx, r, m.To)
	return change{state: state{r, m.Environment, from.Content}, after: to.Content, source: to.Source}, errors.Join(errFrom, errTo)
}

func (d desk) reversal(ctx context.Context, r Record, m tool.Move) (back reversal, err error) {
	back.change, err = d.moving(ctx, r, m)
	if err != nil || back.change.idle() {
		return back, err
	}
	back.Move, back.Comes, back.Goes = m, back.change.Content.Absent(), back.change.after.Absent()
	back.Difference, err = d.difference(ctx, back.change.state, back.change.after, true)
	return back, err
}

// DoneBy returns what a turn has done to records.
func (rs *Records) DoneBy(ctx context.Context, who org.Actor, turnID string) (done []tool.Reversal, _ error) {
	q := rs.db.Read
	versions, err := on(q).versionsOfTurn(ctx, turnID)
	for _, own := range runs(versions) {
		first, last := own[0], own[len(own)-1]
		d, r, err := deskFor(ctx, q, who, first.RecordID)
		if err != nil {
			return nil, err
		}
		did, err := d.reversal(ctx, r, tool.Move{RecordID: r.ID, Environment: first.Environment, From: first.Previous, To: last.Number})
		if err != nil {
			return nil, err
		}
		did.Undone = first.UndoneBy != ""
		if !did.change.idle() {
			done = append(done, did.Reversal)
		}
	}
	return done, err
}

// PlanUndo plans taking back what a conversation's agent has done to records, from that message on.
func (rs *Records) PlanUndo(ctx context.Context, who org.Actor, conversationID string, fromSeq int64) ([]tool.Reversal, error) {
	plan, err := undoing(ctx, rs.db.Read, who, conversationID, fromSeq)
	if err != nil {
		return nil, err
	}
	shown := make([]tool.Reversal, len(plan))
	for i, back := range plan {
		shown[i] = back.Reversal
	}
	return shown, nil
}

func undoing(ctx context.Context, q store.Querier, who org.Actor, conversationID string, fromSeq int64) ([]reversal, error) {
	var plan []reversal
	versions, err := on(q).versionsFrom(ctx, versionsFromParams{conversationID, fromSeq})
	for _, own := range runs(versions) {
		first := own[0]
		d, r, err := deskFor(ctx, q, who, first.RecordID)
		if err != nil {
			return nil, err
		}
		back, err := d.reversal(ctx, r, tool.Move{RecordID: r.ID, Environment: first.Environment, From: r.Number(first.Environment), To: first.Previous})
		if err == nil {
			back.Conflict, err = d.interloper(ctx, r, own)
		}
		if err != nil {
			return nil, err
		}
		if refusal, ok := errors.AsType[*fault.Error](d.mayWrite(first.Environment)); ok {
			back.Barred = refusal.Message
		}
		if !back.change.idle() {
			plan = append(plan, back)
		}
	}
	if err != nil {
		return nil, err
	}
	if err := warnOfReversals(ctx, q, plan); err != nil {
		return nil, err
	}
	return plan, nil
}

// warnOfReversals names the views that each reversal breaks, but for those that go back with it.
func warnOfReversals(ctx context.Context, q store.Querier, plan []reversal) error {
	together := map[policy.Environment][]change{}
	for _, back := range plan {
		together[back.Environment] = append(together[back.Environment], back.change)
	}
	for i, back := range plan {
		d := desk{q: q, workspaceID: back.change.Record.WorkspaceID}
		if err := d.warnOfBreakage(ctx, &plan[i].Difference, back.change, together[back.Environment]...); err != nil {
			return err
		}
	}
	return nil
}

// interloper says who has changed a record between or after an agent's versions. A change that was taken back again does not count.
func (d desk) interloper(ctx context.Context, r Record, own []Version) (string, error) {
	for i, v := range own {
		next := r.Number(v.Environment)
		if i+1 < len(own) {
			next = own[i+1].Previous
		}
		found, err := d.version(ctx, r, next)
		if err != nil {
			return "", err
		}
		if found.Digest != v.Digest {
			name, err := org.Name(ctx, d.q, found.AuthorID)
			if found.ByAgent() {
				name = "An agent of " + name
			}
			return fmt.Sprintf("%s has changed it since.", name), err
		}
	}
	return "", nil
}

// ApplyMove makes a move as a new version. If it cannot be made any more, problem says why.
func (*Records) ApplyMove(ctx context.Context, tx *store.Tx, m tool.Move, personID, summary string) (problem string, _ error) {
	err := applyMove(ctx, tx, m, personID, summary)
	if fault.Is(err, CodeStale) {
		return "it has been changed since", nil
	}
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		return refusal.Message, nil
	}
	return "", err
}

func applyMove(ctx context.Context, tx *store.Tx, m tool.Move, personID, summary string) error {
	who, err := org.AgentOf(ctx, tx, personID)
	if err != nil {
		return err
	}
	who.Human = true // only a person undoes
	d, r, err := deskFor(ctx, tx, who, m.RecordID)
	if err == nil {
		err = d.mayWrite(m.Environment)
	}
	if err != nil {
		return err
	}
	c, err := d.moving(ctx, r, m)
	c.summary = summary
	if err == nil {
		_, err = c.write(ctx, tx, author{Actor: who})
	}
	return err
}

// MarkUndone notes the undo that has dealt with a conversation's versions from that message on: those of one move, or with the zero move all.
func (*Records) MarkUndone(ctx context.Context, tx *store.Tx, undoID, conversationID string, fromSeq int64, m tool.Move) error {
	return on(tx).undoVersions(ctx, undoVersionsParams{undoID, conversationID, fromSeq, m.RecordID, m.Environment})
}

// MarkRedone takes that note back.
func (*Records) MarkRedone(ctx context.Context, tx *store.Tx, undoID, conversationID string) error {
	return on(tx).redoVersions(ctx, redoVersionsParams{conversationID, undoID})
}
