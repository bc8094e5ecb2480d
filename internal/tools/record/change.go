package record

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/storage/audit"
	"remit/internal/storage/feed"
	"remit/internal/storage/store"
	"remit/internal/work/tool"
)

// A change replaces what one environment holds of a record.
type change struct {
	state   // as it was seen
	after   Content
	summary string // for the history
	// source is the draft that goes into preview or live. Without it, they keep the one they have.
	source int64
	// rows, if set, replace all of a table's, and plan tells how they differ.
	rows source
	plan *tool.Change
	// pages is how many the plan has, of which it holds one.
	pages int
	// reshapes is set if it publishes other columns than visitors saw last.
	reshapes bool
}

func (s state) change(summary string) change {
	return change{state: s, after: s.Content, summary: summary}
}

func (c change) changesNothing() bool { return c.Content.digest() == c.after.digest() }

// digest identifies the change, and what it starts from.
func (c change) digest() string {
	return hash([]string{string(c.Environment), c.Content.digest(), c.after.digest()})
}

// An author is a person, or their agent in one call.
type author struct {
	org.Actor
	conversationID, turnID, callID string
	seq                            int64
}

// save commits a person's changes, if they may make them, and returns the last one's record.
func (rs *Records) save(ctx context.Context, rd reader, changes ...change) (Record, error) {
	for _, c := range changes {
		if err := rd.mayWrite(c.Environment); err != nil {
			return Record{}, err
		}
	}
	return rs.commit(ctx, author{Actor: rd.who}, changes...)
}

// commit stores all of the changes or none. New rows are staged first, so that the last transaction only moves pointers.
func (rs *Records) commit(ctx context.Context, by author, changes ...change) (Record, error) {
	var staged []string
	fail := func(err error) (Record, error) {
		return Record{}, errors.Join(err, rs.dropBatches(context.WithoutCancel(ctx), staged...))
	}
	for i, c := range changes {
		if c.rows == nil || c.changesNothing() {
			continue
		}
		grid := &changes[i].after.Grid
		grid.Batch = store.NewID("rows")
		grid.Step = 0
		grid.Pending = nil
		staged = append(staged, grid.Batch)
		if err := rs.stage(ctx, grid, c.rows); err != nil {
			return fail(err)
		}
	}

	var last Record
	err := rs.db.Write(ctx, func(tx *store.Tx) error {
		for _, c := range changes {
			r, err := c.write(ctx, tx, by)
			if err != nil {
				return err
			}
			last = r
		}
		return nil
	})
	if err != nil {
		return fail(err)
	}
	return last, nil
}

// write adds the version, if the environment still holds what the change started from.
func (c change) write(ctx context.Context, tx *store.Tx, by author) (Record, error) {
	r, err := c.lockUnchanged(ctx, tx)
	if err != nil {
		return Record{}, err
	}
	if c.changesNothing() {
		return r, nil
	}
	if err := c.takeName(ctx, tx, &r); err != nil {
		return Record{}, err
	}
	if err := c.keepSource(ctx, tx, r); err != nil {
		return Record{}, err
	}
	if err := c.storeRows(ctx, tx); err != nil {
		return Record{}, err
	}

	v := Version{
		RecordID:       r.ID,
		Number:         r.latest() + 1,
		Environment:    c.Environment,
		Previous:       r.Number(c.Environment),
		Source:         c.source,
		Digest:         c.after.digest(),
		Content:        c.after,
		Summary:        c.summary,
		AuthorID:       by.ID,
		ConversationID: by.conversationID,
		TurnID:         by.turnID,
		CallID:         by.callID,
		Seq:            by.seq,
		CreatedAt:      store.Now(),
	}
	r.advanceTo(v)
	if err := r.endLinks(ctx, tx); err != nil {
		return Record{}, fmt.Errorf("ending the links of record %s: %w", r.ID, err)
	}
	if err := on(tx).putRecord(ctx, putRecordParams(r)); err != nil {
		return Record{}, fmt.Errorf("saving record %s: %w", r.ID, err)
	}
	if err := on(tx).insertVersion(ctx, insertVersionParams(v)); err != nil {
		return Record{}, fmt.Errorf("saving a version of record %s: %w", r.ID, err)
	}
	summary := fmt.Sprintf("%s %s, in %s: %s.", title(string(r.Kind)), quote(r.Name), c.Environment, c.summary)
	announce(ctx, tx, by.Act("record.changed", r.WorkspaceID, r.ID, summary))
	return r, nil
}

// lockUnchanged returns the record as it is stored, or a new one. It fails if someone has changed it since it was seen.
func (c change) lockUnchanged(ctx context.Context, tx *store.Tx) (Record, error) {
	r, err := on(tx).lockRecord(ctx, c.Record.ID)
	isNew := c.Record.Dev == 0
	switch {
	case store.Missing(err) && isNew:
		r = c.Record
		r.newLinks()
	case store.Missing(err):
		return Record{}, errStale(c.Record.Name)
	case err != nil:
		return Record{}, fmt.Errorf("locking record %s: %w", c.Record.ID, err)
	}
	if _, digest := r.slot(c.Environment); *digest != c.Content.digest() {
		return Record{}, errStale(c.Record.Name)
	}
	return r, nil
}

// advanceTo makes a new version the one that its environment holds.
func (r *Record) advanceTo(v Version) {
	number, digest := r.slot(v.Environment)
	*number = v.Number
	*digest = v.Digest
	r.UpdatedAt = v.CreatedAt
}

func title(s string) string { return strings.ToUpper(s[:1]) + s[1:] }

func (r *Record) newLinks() {
	r.PreviewLink = secret()
	r.LiveLink = secret()
}

func secret() string { return strings.ToLower(rand.Text()) }

// takeName gives the record its draft's name. One that comes back to find its name taken gets a number.
func (c *change) takeName(ctx context.Context, tx *store.Tx, r *Record) error {
	if c.Environment != policy.Dev || c.after.Absent() {
		return nil
	}
	wanted := c.after.Name
	for n := 2; ; n++ {
		named, err := on(tx).recordsNamed(ctx, recordsNamedParams{r.WorkspaceID, keyOf(c.after.Name)})
		if err != nil {
			return fmt.Errorf("looking for records of the same name: %w", err)
		}
		i := slices.IndexFunc(named, func(other Record) bool { return other.ID != r.ID && !other.Binned() })
		if i < 0 {
			r.Name = c.after.Name
			r.NameKey = keyOf(c.after.Name)
			return nil
		}
		if r.Dev == 0 {
			return errTaken(named[i])
		}
		c.after.Name = fmt.Sprintf("%s (%d)", wanted, n)
	}
}

// keepSource lets a direct edit of preview or live go on naming the draft that was published there.
func (c *change) keepSource(ctx context.Context, tx *store.Tx, r Record) error {
	if c.Environment == policy.Dev || c.after.Absent() {
		c.source = 0
		return nil
	}
	v, err := reader{q: tx}.uncheckedVersion(ctx, r, r.Number(c.Environment))
	if err != nil {
		return err
	}
	c.source = cmp.Or(c.source, v.Source)
	return nil
}

func (c *change) storeRows(ctx context.Context, tx *store.Tx) error {
	if c.rows != nil {
		return on(tx).claimBatch(ctx, claimBatchParams{c.after.Grid.Batch, c.Record.ID})
	}
	return c.after.Grid.storePending(ctx, tx)
}

func announce(ctx context.Context, tx *store.Tx, act audit.Act) {
	audit.Record(ctx, tx, act)
	feed.Append(ctx, tx, feed.Event{Kind: feed.Record, WorkspaceID: act.WorkspaceID, Subject: act.Subject})
}
