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

// byRecord splits versions, which are in order, by record and environment.
func byRecord(versions []Version) (all [][]Version) {
	for i, v := range versions {
		if i == 0 || v.RecordID != versions[i-1].RecordID || v.Environment != versions[i-1].Environment {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], v)
	}
	return all
}

// moving returns the change that leads from one version's content to another's.
func (rd reader) moving(ctx context.Context, r Record, m tool.Move) (change, error) {
	from, err := rd.version(ctx, r, m.From)
	if err != nil {
		return change{}, err
	}
	to, err := rd.version(ctx, r, m.To)
	if err != nil {
		return change{}, err
	}
	return change{state: state{r, m.Environment, from.Content}, after: to.Content, source: to.Source}, nil
}

func (rd reader) reversal(ctx context.Context, r Record, m tool.Move) (reversal, error) {
	c, err := rd.moving(ctx, r, m)
	if err != nil {
		return reversal{}, err
	}
	if c.changesNothing() {
		return reversal{change: c}, nil
	}
	diff, err := rd.difference(ctx, c.state, c.after, true)
	if err != nil {
		return reversal{}, err
	}
	shown := tool.Reversal{Move: m, Difference: diff, Comes: c.Content.Absent(), Goes: c.after.Absent()}
	return reversal{Reversal: shown, change: c}, nil
}

// DoneBy returns what a turn has done to records.
func (rs *Records) DoneBy(ctx context.Context, who org.Actor, turnID string) ([]tool.Reversal, error) {
	versions, err := on(rs.db.Read).versionsOfTurn(ctx, turnID)
	if err != nil {
		return nil, fmt.Errorf("listing the turn's versions of records: %w", err)
	}
	var done []tool.Reversal
	for _, own := range byRecord(versions) {
		first, last := own[0], own[len(own)-1]
		rd, r, err := newReaderOf(ctx, rs.db.Read, who, first.RecordID)
		if err != nil {
			return nil, err
		}
		move := tool.Move{RecordID: r.ID, Environment: first.Environment, From: first.Previous, To: last.Number}
		did, err := rd.reversal(ctx, r, move)
		if err != nil {
			return nil, err
		}
		did.Undone = first.UndoneBy != ""
		if !did.change.changesNothing() {
			done = append(done, did.Reversal)
		}
	}
	return done, nil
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
	versions, err := on(q).versionsFrom(ctx, versionsFromParams{conversationID, fromSeq})
	if err != nil {
		return nil, fmt.Errorf("listing the conversation's versions of records: %w", err)
	}
	var plan []reversal
	for _, own := range byRecord(versions) {
		back, err := takingBack(ctx, q, who, own)
		if err != nil {
			return nil, err
		}
		if !back.change.changesNothing() {
			plan = append(plan, back)
		}
	}
	if err := warnOfReversals(ctx, q, plan); err != nil {
		return nil, err
	}
	return plan, nil
}

// takingBack plans how one record in one environment goes back to what it was before an agent's versions.
func takingBack(ctx context.Context, q store.Querier, who org.Actor, own []Version) (reversal, error) {
	first := own[0]
	rd, r, err := newReaderOf(ctx, q, who, first.RecordID)
	if err != nil {
		return reversal{}, err
	}
	move := tool.Move{RecordID: r.ID, Environment: first.Environment, From: r.Number(first.Environment), To: first.Previous}
	back, err := rd.reversal(ctx, r, move)
	if err != nil {
		return reversal{}, err
	}
	back.Conflict, err = rd.whoElseChanged(ctx, r, own)
	if err != nil {
		return reversal{}, err
	}
	if refusal, ok := errors.AsType[*fault.Error](rd.mayWrite(first.Environment)); ok {
		back.Barred = refusal.Message
	}
	return back, nil
}

// warnOfReversals names the views that each reversal breaks, but for those that go back with it.
func warnOfReversals(ctx context.Context, q store.Querier, plan []reversal) error {
	together := map[policy.Environment][]change{}
	for _, back := range plan {
		together[back.Environment] = append(together[back.Environment], back.change)
	}
	for i, back := range plan {
		rd := reader{q: q, workspaceID: back.change.Record.WorkspaceID}
		if err := rd.warnOfBreakage(ctx, &plan[i].Difference, back.change, together[back.Environment]...); err != nil {
			return err
		}
	}
	return nil
}

// whoElseChanged says who has changed a record between or after an agent's versions. A change that was taken
// back again does not count.
func (rd reader) whoElseChanged(ctx context.Context, r Record, own []Version) (string, error) {
	for i, v := range own {
		next := r.Number(v.Environment)
		if i+1 < len(own) {
			next = own[i+1].Previous
		}
		found, err := rd.version(ctx, r, next)
		if err != nil {
			return "", err
		}
		if found.Digest == v.Digest {
			continue
		}
		name, err := org.Name(ctx, rd.q, found.AuthorID)
		if err != nil {
			return "", err
		}
		if found.ByAgent() {
			name = "An agent of " + name
		}
		return name + " has changed it since.", nil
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
	rd, r, err := newReaderOf(ctx, tx, who, m.RecordID)
	if err != nil {
		return err
	}
	if err := rd.mayWrite(m.Environment); err != nil {
		return err
	}
	c, err := rd.moving(ctx, r, m)
	if err != nil {
		return err
	}
	c.summary = summary
	_, err = c.write(ctx, tx, author{Actor: who})
	return err
}

// MarkUndone notes the undo that has dealt with a conversation's versions from that message on: those of one move,
// or all of them if the move is zero.
func (*Records) MarkUndone(ctx context.Context, tx *store.Tx, undoID, conversationID string, fromSeq int64, m tool.Move) error {
	return on(tx).undoVersions(ctx, undoVersionsParams{undoID, conversationID, fromSeq, m.RecordID, m.Environment})
}

// MarkRedone takes that note back.
func (*Records) MarkRedone(ctx context.Context, tx *store.Tx, undoID, conversationID string) error {
	return on(tx).redoVersions(ctx, redoVersionsParams{conversationID, undoID})
}
