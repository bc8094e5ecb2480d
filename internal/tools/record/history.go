package record

import (
	"cmp"
	"context"
	"fmt"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/storage/store"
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

// Version returns a version, and how it differs from the one that it replaced. If either is damaged, the difference says only that.
func (rs *Records) Version(ctx context.Context, who org.Actor, id string, number int64) (Entry, Difference, error) {
	d, r, err := rs.deskOf(ctx, who, id)
	if err != nil {
		return Entry{}, Difference{}, err
	}
	if number < 1 {
		return Entry{}, Difference{}, fault.NotFound("version", fmt.Sprint(number))
	}
	v, err := d.uncheckedVersion(ctx, r, number)
	if err != nil {
		return Entry{}, Difference{}, err
	}
	author, err := org.Name(ctx, d.q, v.AuthorID)
	if err != nil {
		return Entry{}, Difference{}, err
	}
	diff, err := d.sincePrevious(ctx, r, v)
	if v.check(r) != nil {
		v.Content = Content{}
	}
	if store.IsDamage(err) { // the history is where a damaged record is mended, so it must open
		diff = state{Record: r, Environment: v.Environment}.heading(Content{})
		diff.Warnings = []string{fmt.Sprintf("The difference cannot be shown: %v.", err)}
		err = nil
	}
	return Entry{v, author}, diff, err
}

func (d desk) sincePrevious(ctx context.Context, r Record, v Version) (Difference, error) {
	if err := v.check(r); err != nil {
		return Difference{}, err
	}
	previous, err := d.version(ctx, r, v.Previous)
	if err != nil {
		return Difference{}, err
	}
	return d.difference(ctx, state{r, v.Environment, previous.Content}, v.Content, false)
}

// restore makes a version the draft. The number 0 stands for the draft that went to the bin.
func (d desk) restore(ctx context.Context, r Record, number int64) (c change, from Version, err error) {
	s, err := d.stateToReplace(ctx, r, policy.Dev)
	if err != nil {
		return c, from, err
	}
	c = s.change(fmt.Sprint("Restored version ", number))
	if number == 0 {
		from, err = d.version(ctx, r, r.Dev)
		if err != nil || !r.Binned() {
			return c, from, cmp.Or[error](err, fault.Invalid("%s is not in the bin, so name a version", quote(r.Name)))
		}
		number, c.summary = from.Previous, "Taken out of the bin"
	}
	from, err = d.version(ctx, r, number)
	if err == nil && from.Content.Absent() {
		err = fault.Invalid("version %d holds nothing", number)
	}
	if err != nil {
		return c, from, err
	}
	c.after = from.Content
	return c, from, c.after.Grid.check(ctx, d.q)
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
