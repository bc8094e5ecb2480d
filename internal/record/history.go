package record

import (
	"cmp"
	"context"
	"fmt"

	"remit/internal/fault"
	"remit/internal/org"
	"remit/internal/policy"
	"remit/internal/store"
)

// An Entry is a version in a record's history.
type Entry struct {
	Version
	Author string
}

func (d desk) history(ctx context.Context, r Record, env policy.Environment, page store.Page) (list store.List[Entry], err error) {
	before, _, err := page.Before()
	if err != nil {
		return list, err
	}
	versions, err := on(d.q).versionsBefore(ctx, versionsBeforeParams{r.ID, before, env, page.Rows()})
	entries := make([]Entry, len(versions))
	for i, v := range versions {
		name, failure := org.Name(ctx, d.q, v.AuthorID)
		entries[i], err = Entry{v, name}, cmp.Or(err, failure)
	}
	return store.Paged(page, entries, func(e Entry) (int64, string) { return e.Number, "" }), err
}

// History lists a record's versions in all environments, the latest first.
func (rs *Records) History(ctx context.Context, who org.Actor, id string, page store.Page) (store.List[Entry], error) {
	d, r, err := rs.deskOf(ctx, who, id)
	if err != nil {
		return store.List[Entry]{}, err
	}
	return d.history(ctx, r, "", page)
}

// Version returns a version, and how it differs from the one that it replaced.
func (rs *Records) Version(ctx context.Context, who org.Actor, id string, number int64) (e Entry, diff Difference, err error) {
	d, r, err := rs.deskOf(ctx, who, id)
	if err == nil && number < 1 {
		err = fault.NotFound("version", fmt.Sprint(number))
	}
	if err == nil {
		e.Version, err = d.version(ctx, r, number)
	}
	if err != nil {
		return e, diff, err
	}
	previous, err := d.version(ctx, r, e.Previous)
	if err == nil {
		e.Author, err = org.Name(ctx, d.q, e.AuthorID)
	}
	if err == nil {
		diff, err = d.difference(ctx, state{r, e.Environment, previous.Content}, e.Content, false)
	}
	return e, diff, err
}

// restore makes a version the draft. The number 0 stands for the draft that went to the bin.
func (d desk) restore(ctx context.Context, r Record, number int64) (c change, from Version, err error) {
	s, err := d.state(ctx, r, policy.Dev)
	if err != nil {
		return c, from, err
	}
	if c = s.change(fmt.Sprint("Restored version ", number)); number == 0 {
		if from, err = d.version(ctx, r, r.Dev); err != nil || !r.Binned() {
			return c, from, cmp.Or[error](err, fault.Invalid("%s is not in the bin, so name a version", quote(r.Name)))
		}
		number, c.summary = from.Previous, "Taken out of the bin"
	}
	if from, err = d.version(ctx, r, number); err == nil && from.Content.Absent() {
		err = fault.Invalid("version %d holds nothing", number)
	}
	c.after = from.Content
	return c, from, err
}

// Restore makes any version the draft, as a new version. With the number 0, it takes the record out of the bin.
func (rs *Records) Restore(ctx context.Context, who org.Actor, id string, number int64) (Record, error) {
	d, r, err := rs.deskOf(ctx, who, id)
	if err != nil {
		return r, err
	}
	c, _, err := d.restore(ctx, r, number)
	if err != nil {
		return r, err
	}
	return rs.save(ctx, d, c)
}
