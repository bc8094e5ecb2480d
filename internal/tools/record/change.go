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

func (c change) idle() bool { return c.Content.digest() == c.after.digest() }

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
func (rs *Records) save(ctx context.Context, d desk, changes ...change) (Record, error) {
	for _, c := range changes {
		if err := d.mayWrite(c.Environment); err != nil {
			return Record{}, err
		}
	}
	return rs.commit(ctx, author{Actor: d.who}, changes...)
}

// commit stores all of the changes or none. New rows are staged first, so that the last transaction only moves pointers.
func (rs *Records) commit(ctx context.Context, by author, changes ...change) (r Record, err error) {
	var staged []string
	defer func() {
		if err != nil {
			err = errors.Join(err, rs.dropBatches(context.WithoutCancel(ctx), staged...))
		}
	}()
	for i, c := range changes {
		if c.rows != nil && !c.idle() {
			grid := &changes[i].after.Grid
			grid.Batch, grid.Step, grid.Pending = store.NewID("rows"), 0, nil
			staged = append(staged, grid.Batch)
			if err := rs.stage(ctx, grid, c.rows); err != nil {
				return r, err
			}
		}
	}
	err = rs.db.Write(ctx, func(tx *store.Tx) (err error) {
		for _, c := range changes {
			r, err = c.write(ctx, tx, by)
			if err != nil {
				return err
			}
		}
		return nil
	})
	return r, err
}

// write adds the version, if the environment still holds what the change started from.
func (c change) write(ctx context.Context, tx *store.Tx, by author) (Record, error) {
	r, err := on(tx).lockRecord(ctx, c.Record.ID)
	if isNew := c.Record.Dev == 0; store.Missing(err) && isNew {
		r, err = c.Record, nil
		r.newLinks()
	}
	number, digest := r.slot(c.Environment)
	switch {
	case store.Missing(err), err == nil && *digest != c.Content.digest():
		return r, errStale(c.Record.Name)
	case err != nil || c.idle():
		return r, err
	}
	if err := errors.Join(c.takeName(ctx, tx, &r), c.keepSource(ctx, tx, r), c.storeRows(ctx, tx)); err != nil {
		return r, err
	}
	v := Version{
		RecordID: r.ID, Number: r.latest() + 1, Environment: c.Environment, Previous: *number, Source: c.source,
		Digest: c.after.digest(), Content: c.after, Summary: c.summary, AuthorID: by.ID,
		ConversationID: by.conversationID, TurnID: by.turnID, CallID: by.callID, Seq: by.seq, CreatedAt: store.Now(),
	}
	*number, *digest, r.UpdatedAt = v.Number, v.Digest, v.CreatedAt
	if err := r.endLinks(ctx, tx); err != nil {
		return r, err
	}
	if err := on(tx).putRecord(ctx, putRecordParams(r)); err != nil {
		return r, err
	}
	announce(ctx, tx, by.Act("record.changed", r.WorkspaceID, r.ID, fmt.Sprintf("%s %s, in %s: %s.", title(string(r.Kind)), quote(r.Name), c.Environment, c.summary)))
	return r, on(tx).insertVersion(ctx, insertVersionParams(v))
}

func title(s string) string { return strings.ToUpper(s[:1]) + s[1:] }

func (r *Record) newLinks() { r.PreviewLink, r.LiveLink = secret(), secret() }

func secret() string { return strings.ToLower(rand.Text()) }

// takeName gives the record its draft's name. One that comes back to find its name taken gets a number.
func (c *change) takeName(ctx context.Context, tx *store.Tx, r *Record) error {
	if c.Environment != policy.Dev || c.after.Absent() {
		return nil
	}
	for base, n := c.after.Name, 2; ; n++ {
		named, err := on(tx).recordsNamed(ctx, recordsNamedParams{r.WorkspaceID, keyOf(c.after.Name)})
		i := slices.IndexFunc(named, func(other Record) bool { return other.ID != r.ID && !other.Binned() })
		if err != nil || i < 0 {
			r.Name, r.NameKey = c.after.Name, keyOf(c.after.Name)
			return err
		}
		if r.Dev == 0 {
			return errTaken(named[i])
		}
		c.after.Name = fmt.Sprintf("%s (%d)", base, n)
	}
}

func (c *change) keepSource(ctx context.Context, tx *store.Tx, r Record) error {
	if c.Environment == policy.Dev || c.after.Absent() {
		c.source = 0
		return nil
	}
	v, err := desk{q: tx}.uncheckedVersion(ctx, r, r.Number(c.Environment))
	c.source = cmp.Or(c.source, v.Source)
	return err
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
