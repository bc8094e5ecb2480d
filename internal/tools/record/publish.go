package record

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
	"remit/internal/tools/record/sheet"
	"remit/internal/work/chat"
)

// maxTogether bounds the records that are published or discarded in one step, or that a guest is invited to.
const maxTogether = 100

var errHowMany = fault.Invalid("choose 1 to %d records", maxTogether)

// publish plans copying drafts into preview or live. Each plan shows one page of the difference, and who has had a hand in it.
func (d desk) publish(ctx context.Context, names []string, to policy.Environment, page int) (changes []change, _ error) {
	if to != policy.Live && to != policy.Preview {
		return nil, fault.Invalid("records are published to preview or to live")
	}
	if len(names) == 0 || len(names) > maxTogether {
		return nil, errHowMany
	}
	for _, name := range names {
		draft, err := d.open(ctx, name, policy.Dev, "")
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(changes, func(c change) bool { return c.Record.ID == draft.Record.ID }) {
			continue
		}
		d.leaf = &leaf{number: min(max(page, 1), sheet.MaxRows)}
		c, err := d.publishing(ctx, draft, to)
		if err != nil {
			return nil, err
		}
		changes = append(changes, c)
	}
	for _, c := range changes {
		if err := d.warnOfBreakage(ctx, c.plan, c, changes...); err != nil {
			return nil, err
		}
		if !c.Record.Kind.isView() {
			continue
		}
		if err := d.explainView(ctx, c, changes); err != nil {
			return nil, err
		}
	}
	return changes, nil
}

func (d desk) publishing(ctx context.Context, draft state, to policy.Environment) (c change, err error) {
	r := draft.Record
	s, err := d.state(ctx, r, to)
	if err != nil {
		return c, err
	}
	c = change{state: s, after: draft.Content, summary: "Published", source: r.Dev}
	plan, err := d.difference(ctx, s, c.after, false)
	c.plan = &plan
	if err != nil || c.idle() {
		plan.Facts = []string{"It is the same there already."}
		return c, err
	}
	if err := c.after.Grid.check(ctx, d.q); err != nil { // a difference reads only some of the rows
		return c, err
	}
	c.pages = (d.leaf.rows + shownRows - 1) / shownRows
	there, err := d.version(ctx, r, r.Number(to))
	if err != nil {
		return c, err
	}
	c.reshapes, err = d.reshapes(ctx, c, there)
	if err != nil {
		return c, err
	}
	if err := d.credit(ctx, &plan, r, policy.Dev, there.Source, "%s in the draft by %s."); err != nil {
		return c, err
	}
	err = d.blame(ctx, &plan, r, there.Source)
	if store.IsDamage(err) { // it must not keep a draft that has been mended from being published
		plan.Warnings = append(plan.Warnings, "An earlier version is damaged, so some changes are shown without their author.")
	} else if err != nil {
		return c, err
	}
	if d.leaf.number > 1 { // only rows go on beyond the first page
		rows := 0
		for _, t := range d.leaf.trails {
			rows += t.fields
		}
		plan.Fields = plan.Fields[len(plan.Fields)-rows:]
	}
	if s.Content.Absent() && there.Number > 0 {
		plan.Warnings = append(plan.Warnings, "It was published before. Its earlier link and its guests' links work again, unless they were replaced or it has been in the bin.")
	}
	if source, err := d.uncheckedVersion(ctx, r, there.Source); err != nil {
		return c, err
	} else if !s.Content.Absent() && there.Digest != source.Digest {
		plan.Warnings = append(plan.Warnings, fmt.Sprintf("It was edited directly in %s. Publishing replaces those edits.", to))
	}
	return c, nil
}

// reshapes reports whether a publication changes the columns that visitors saw last. Unpublishing in between is no
// way round, since the same links work again afterwards.
func (d desk) reshapes(ctx context.Context, c change, there Version) (bool, error) {
	seen := there.Content
	if seen.Absent() {
		earlier, err := d.version(ctx, c.Record, there.Previous)
		if store.IsDamage(err) {
			return c.Record.Kind == Table, nil
		}
		if err != nil {
			return false, err
		}
		seen = earlier.Content
	}
	return !seen.Absent() && !sameColumns(seen.Grid, c.after.Grid), nil
}

// credit says who has made an environment's versions after that one.
func (d desk) credit(ctx context.Context, diff *Difference, r Record, env policy.Environment, after int64, format string) error {
	authors, err := on(d.q).authorsSince(ctx, authorsSinceParams{r.ID, env, after})
	for _, a := range authors {
		name, failure := d.authorName(ctx, a.AuthorID, a.ByAgent == 1)
		line := fmt.Sprintf(format, text.Count(int(a.Edits), "change"), name)
		if err = cmp.Or(err, failure); a.AuthorID == d.who.ID {
			diff.Facts = append(diff.Facts, line)
		} else {
			diff.Warnings = append(diff.Warnings, line)
		}
	}
	return err
}

// A Review shows changes to several records. Its digest confirms them together.
type Review struct {
	Differences []Difference
	Digest      string
	Done        bool
	// Pages is how many a publication's difference has.
	Pages int
}

func digestOf(changes []change) string {
	var all []string
	for _, c := range changes {
		all = append(all, c.Record.ID, c.digest())
	}
	return hash(all)
}

func (rs *Records) review(ctx context.Context, d desk, changes []change, digest string) (v Review, err error) {
	v.Digest = digestOf(changes)
	for _, c := range changes {
		v.Differences, v.Pages = append(v.Differences, *c.plan), max(v.Pages, c.pages, 1)
	}
	switch digest {
	case "":
	case v.Digest:
		_, err = rs.save(ctx, d, changes...)
		v.Done = err == nil
	default:
		err = fault.Conflict(CodeStale, "something has changed since it was shown, so nothing was done").WithHint("Look at it again.")
	}
	return v, err
}

// Publish shows one page of how drafts differ from preview or live. With the digest of that review, it publishes them, all or none.
func (rs *Records) Publish(ctx context.Context, who org.Actor, workspaceID string, ids []string, to policy.Environment, page int, digest string) (Review, error) {
	d, err := rs.deskToWrite(ctx, who, workspaceID, policy.Live)
	if err != nil {
		return Review{}, err
	}
	changes, err := d.publish(ctx, ids, cmp.Or(to, policy.Live), page)
	if err != nil {
		return Review{}, err
	}
	return rs.review(ctx, d, changes, digest)
}

// NewLinks gives a record other links, so that the old ones stop working.
func (rs *Records) NewLinks(ctx context.Context, who org.Actor, id string) (Record, error) {
	d, r, err := rs.deskOf(ctx, who, id)
	if err == nil {
		err = d.mayWrite(policy.Live)
	}
	if err != nil {
		return r, err
	}
	err = rs.db.Write(ctx, func(tx *store.Tx) (err error) {
		r, err = on(tx).lockRecord(ctx, id)
		if err != nil {
			return store.Found(err, "record", id)
		}
		r.newLinks()
		announce(ctx, tx, who.Act("record.relinked", r.WorkspaceID, id, "Replaced the links of "+quote(r.Name)+"."))
		return on(tx).putRecord(ctx, putRecordParams(r))
	})
	return r, err
}

func (rs *Records) deskIn(ctx context.Context, who org.Actor, conversationID string) (desk, error) {
	c, err := chat.Get(ctx, rs.db.Read, who, conversationID)
	if err != nil {
		return desk{}, err
	}
	return rs.desk(ctx, who, c.WorkspaceID)
}

// Touched lists the records that a conversation's agent has changed.
func (rs *Records) Touched(ctx context.Context, who org.Actor, conversationID string) ([]Record, error) {
	d, err := rs.deskIn(ctx, who, conversationID)
	if err != nil {
		return nil, err
	}
	return on(d.q).touchedRecords(ctx, conversationID)
}

// Discard shows how drafts would go back to what they were before a conversation. With the digest of that review, they do.
func (rs *Records) Discard(ctx context.Context, who org.Actor, conversationID string, ids []string, digest string) (Review, error) {
	d, err := rs.deskIn(ctx, who, conversationID)
	if err == nil {
		err = d.mayWrite(policy.Dev)
	}
	if err != nil {
		return Review{}, err
	}
	reversals, err := undoing(ctx, d.q, who, conversationID, 0)
	if err != nil {
		return Review{}, err
	}
	var changes []change
	for _, back := range reversals {
		if back.Environment == policy.Dev && slices.Contains(ids, back.RecordID) {
			back.change.summary, back.change.plan = "Discarded a conversation's changes", &back.Difference
			if back.Conflict != "" {
				back.Difference.Warnings = append(back.Difference.Warnings, back.Conflict+" Discarding reverts that too.")
			}
			changes = append(changes, back.change)
		}
	}
	if len(changes) == 0 {
		return Review{}, fault.Conflict("nothing_to_discard", "the chosen drafts hold no change from this conversation")
	}
	return rs.review(ctx, d, changes, digest)
}
