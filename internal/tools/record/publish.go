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
func (rd reader) publish(ctx context.Context, names []string, to policy.Environment, page int) ([]change, error) {
	if to != policy.Live && to != policy.Preview {
		return nil, fault.Invalid("records are published to preview or to live")
	}
	if len(names) == 0 || len(names) > maxTogether {
		return nil, errHowMany
	}
	var changes []change
	for _, name := range names {
		draft, err := rd.open(ctx, name, policy.Dev, "")
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(changes, func(c change) bool { return c.Record.ID == draft.Record.ID }) {
			continue
		}
		rd.reviewPage = &reviewPage{number: min(max(page, 1), sheet.MaxRows)}
		c, err := rd.publishing(ctx, draft, to)
		if err != nil {
			return nil, err
		}
		changes = append(changes, c)
	}
	for _, c := range changes {
		if err := rd.warnOfBreakage(ctx, c.plan, c, changes...); err != nil {
			return nil, err
		}
		if !c.Record.Kind.isView() {
			continue
		}
		if err := rd.explainView(ctx, c, changes); err != nil {
			return nil, err
		}
	}
	return changes, nil
}

// publishing plans copying one draft.
func (rd reader) publishing(ctx context.Context, draft state, to policy.Environment) (change, error) {
	r := draft.Record
	s, err := rd.state(ctx, r, to)
	if err != nil {
		return change{}, err
	}
	plan, err := rd.difference(ctx, s, draft.Content, false)
	if err != nil {
		return change{}, err
	}
	c := change{state: s, after: draft.Content, summary: "Published", source: r.Dev, plan: &plan}
	if c.changesNothing() {
		plan.Facts = []string{"It is the same there already."}
		return c, nil
	}
	if err := c.after.Grid.check(ctx, rd.q); err != nil { // a difference reads only some of the rows
		return change{}, err
	}

	there, err := rd.version(ctx, r, r.Number(to))
	if err != nil {
		return change{}, err
	}
	c.reshapes, err = rd.reshapes(ctx, c, there)
	if err != nil {
		return change{}, err
	}
	if err := rd.nameAuthors(ctx, &plan, r, there.Source); err != nil {
		return change{}, err
	}
	if err := rd.warnOfEarlierPublication(ctx, c, there); err != nil {
		return change{}, err
	}

	c.pages = (rd.reviewPage.rows + shownRows - 1) / shownRows
	if rd.reviewPage.number > 1 { // only rows go on beyond the first page
		rowFields := 0
		for _, t := range rd.reviewPage.trails {
			rowFields += t.fields
		}
		plan.Fields = plan.Fields[len(plan.Fields)-rowFields:]
	}
	return c, nil
}

// warnOfEarlierPublication warns if old links will work again, or if edits made directly in that environment will be lost.
func (rd reader) warnOfEarlierPublication(ctx context.Context, c change, there Version) error {
	source, err := rd.uncheckedVersion(ctx, c.Record, there.Source)
	if err != nil {
		return err
	}
	switch {
	case c.Content.Absent() && there.Number > 0:
		c.plan.Warnings = append(c.plan.Warnings, "It was published before. Its earlier link and its guests' links work again, "+
			"unless they were replaced or it has been in the bin.")
	case !c.Content.Absent() && there.Digest != source.Digest:
		warning := fmt.Sprintf("It was edited directly in %s. Publishing replaces those edits.", c.Environment)
		c.plan.Warnings = append(c.plan.Warnings, warning)
	}
	return nil
}

// reshapes reports whether a publication changes the columns that visitors saw last. Unpublishing in between is no
// way round, since the same links work again afterwards.
func (rd reader) reshapes(ctx context.Context, c change, there Version) (bool, error) {
	seen := there.Content
	if seen.Absent() {
		earlier, err := rd.version(ctx, c.Record, there.Previous)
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

// nameAuthors says who has changed the draft after that version: in all, and beside each field. Changes by
// others than the person who publishes are a warning.
func (rd reader) nameAuthors(ctx context.Context, diff *Difference, r Record, after int64) error {
	authors, err := on(rd.q).authorsSince(ctx, authorsSinceParams{r.ID, policy.Dev, after})
	if err != nil {
		return fmt.Errorf("listing the draft's authors: %w", err)
	}
	for _, a := range authors {
		name, err := rd.authorName(ctx, a.AuthorID, a.ByAgent == 1)
		if err != nil {
			return err
		}
		line := fmt.Sprintf("%s in the draft by %s.", text.Count(int(a.Edits), "change"), name)
		if a.AuthorID == rd.who.ID {
			diff.Facts = append(diff.Facts, line)
		} else {
			diff.Warnings = append(diff.Warnings, line)
		}
	}

	err = rd.blame(ctx, diff, r, after)
	if store.IsDamage(err) { // it must not keep a draft that has been mended from being published
		diff.Warnings = append(diff.Warnings, "An earlier version is damaged, so some changes are shown without their author.")
		return nil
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

// review shows planned changes, and saves them if the person has sent that review's digest. Beside an error it
// returns the review as it is now.
func (rs *Records) review(ctx context.Context, rd reader, changes []change, digest string) (Review, error) {
	v := Review{Digest: digestOf(changes), Pages: 1}
	for _, c := range changes {
		v.Differences = append(v.Differences, *c.plan)
		v.Pages = max(v.Pages, c.pages)
	}
	if digest == "" {
		return v, nil
	}
	if digest != v.Digest {
		return v, fault.Conflict(CodeStale, "something has changed since it was shown, so nothing was done").
			WithHint("Look at it again.")
	}
	if _, err := rs.save(ctx, rd, changes...); err != nil {
		return v, err
	}
	v.Done = true
	return v, nil
}

// Publish shows one page of how drafts differ from preview or live. With the digest of that review, it publishes
// them, all or none.
func (rs *Records) Publish(
	ctx context.Context, who org.Actor, workspaceID string, ids []string, to policy.Environment, page int, digest string,
) (Review, error) {
	rd, err := rs.readerToWrite(ctx, who, workspaceID, policy.Live)
	if err != nil {
		return Review{}, err
	}
	changes, err := rd.publish(ctx, ids, cmp.Or(to, policy.Live), page)
	if err != nil {
		return Review{}, err
	}
	return rs.review(ctx, rd, changes, digest)
}

// NewLinks gives a record other links, so that the old ones stop working.
func (rs *Records) NewLinks(ctx context.Context, who org.Actor, id string) (Record, error) {
	if _, _, err := rs.readerToChange(ctx, who, id, policy.Live); err != nil {
		return Record{}, err
	}
	var relinked Record
	err := rs.db.Write(ctx, func(tx *store.Tx) error {
		r, err := on(tx).lockRecord(ctx, id)
		if err != nil {
			return store.Found(err, "record", id)
		}
		r.newLinks()
		if err := on(tx).putRecord(ctx, putRecordParams(r)); err != nil {
			return fmt.Errorf("saving the new links: %w", err)
		}
		announce(ctx, tx, who.Act("record.relinked", r.WorkspaceID, id, "Replaced the links of "+quote(r.Name)+"."))
		relinked = r
		return nil
	})
	if err != nil {
		return Record{}, err
	}
	return relinked, nil
}

// readerIn returns the reader of a conversation's workspace.
func (rs *Records) readerIn(ctx context.Context, who org.Actor, conversationID string) (reader, error) {
	c, err := chat.Get(ctx, rs.db.Read, who, conversationID)
	if err != nil {
		return reader{}, err
	}
	return rs.readerForPerson(ctx, who, c.WorkspaceID)
}

// Touched lists the records that a conversation's agent has changed.
func (rs *Records) Touched(ctx context.Context, who org.Actor, conversationID string) ([]Record, error) {
	rd, err := rs.readerIn(ctx, who, conversationID)
	if err != nil {
		return nil, err
	}
	return on(rd.q).touchedRecords(ctx, conversationID)
}

// Discard shows how drafts would go back to what they were before a conversation. With the digest of that review, they do.
func (rs *Records) Discard(ctx context.Context, who org.Actor, conversationID string, ids []string, digest string) (Review, error) {
	rd, err := rs.readerIn(ctx, who, conversationID)
	if err != nil {
		return Review{}, err
	}
	if err := rd.mayWrite(policy.Dev); err != nil {
		return Review{}, err
	}
	reversals, err := undoing(ctx, rd.q, who, conversationID, 0)
	if err != nil {
		return Review{}, err
	}
	var changes []change
	for _, back := range reversals {
		if back.Environment != policy.Dev || !slices.Contains(ids, back.RecordID) {
			continue
		}
		if back.Conflict != "" {
			back.Difference.Warnings = append(back.Difference.Warnings, back.Conflict+" Discarding reverts that too.")
		}
		back.change.summary = "Discarded a conversation's changes"
		back.change.plan = &back.Difference
		changes = append(changes, back.change)
	}
	if len(changes) == 0 {
		return Review{}, fault.Conflict("nothing_to_discard", "the chosen drafts hold no change from this conversation")
	}
	return rs.review(ctx, rd, changes, digest)
}
