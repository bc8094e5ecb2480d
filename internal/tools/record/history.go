package record

import (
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

func (rd reader) history(ctx context.Context, r Record, env policy.Environment, page store.Page) (store.List[Entry], error) {
	before, _, err := page.Before()
	if err != nil {
		return store.List[Entry]{}, err
	}
	versions, err := on(rd.q).versionsBefore(ctx, versionsBeforeParams{r.ID, before, env, page.Rows()})
	if err != nil {
		return store.List[Entry]{}, fmt.Errorf("listing the versions: %w", err)
	}
	entries := make([]Entry, len(versions))
	for i, v := range versions {
		name, err := org.Name(ctx, rd.q, v.AuthorID)
		if err != nil {
			return store.List[Entry]{}, err
		}
		entries[i] = Entry{Version: v, Author: name}
	}
	return store.Paged(page, entries, func(e Entry) (int64, string) { return e.Number, "" }), nil
}

// History lists a record's versions in all environments, the latest first.
func (rs *Records) History(ctx context.Context, who org.Actor, id string, page store.Page) (store.List[Entry], error) {
	rd, r, err := rs.readerOf(ctx, who, id)
	if err != nil {
		return store.List[Entry]{}, err
	}
	return rd.history(ctx, r, "", page)
}

// Version returns a version, and how it differs from the one that it replaced. If either is damaged, the
// difference says only that.
func (rs *Records) Version(ctx context.Context, who org.Actor, id string, number int64) (Entry, Difference, error) {
	rd, r, err := rs.readerOf(ctx, who, id)
	if err != nil {
		return Entry{}, Difference{}, err
	}
	if number < 1 {
		return Entry{}, Difference{}, fault.NotFound("version", fmt.Sprint(number))
	}
	v, err := rd.uncheckedVersion(ctx, r, number)
	if err != nil {
		return Entry{}, Difference{}, err
	}
	author, err := org.Name(ctx, rd.q, v.AuthorID)
	if err != nil {
		return Entry{}, Difference{}, err
	}
	diff, err := rd.sincePrevious(ctx, r, v)
	if store.IsDamage(err) { // the history is where a damaged record is mended, so it must open
		diff = state{Record: r, Environment: v.Environment}.heading(Content{})
		diff.Warnings = []string{fmt.Sprintf("The difference cannot be shown: %v.", err)}
	} else if err != nil {
		return Entry{}, Difference{}, err
	}
	if v.check(r) != nil {
		v.Content = Content{}
	}
	return Entry{Version: v, Author: author}, diff, nil
}

func (rd reader) sincePrevious(ctx context.Context, r Record, v Version) (Difference, error) {
	if err := v.check(r); err != nil {
		return Difference{}, err
	}
	previous, err := rd.version(ctx, r, v.Previous)
	if err != nil {
		return Difference{}, err
	}
	return rd.difference(ctx, state{r, v.Environment, previous.Content}, v.Content, false)
}

// versionToRestore returns the version with that number. The number 0 stands for the draft that went to the bin.
func (rd reader) versionToRestore(ctx context.Context, r Record, number int64) (Version, error) {
	if number != 0 {
		return rd.version(ctx, r, number)
	}
	binned, err := rd.version(ctx, r, r.Dev)
	if err != nil {
		return Version{}, err
	}
	if !r.Binned() {
		return Version{}, fault.Invalid("%s is not in the bin, so name a version", quote(r.Name))
	}
	return rd.version(ctx, r, binned.Previous)
}

// restore returns the change that makes a version the draft. The number is the one that was asked for.
func (rd reader) restore(ctx context.Context, r Record, from Version, number int64) (change, error) {
	if from.Content.Absent() {
		return change{}, fault.Invalid("version %d holds nothing", from.Number)
	}
	if err := from.Content.Grid.check(ctx, rd.q); err != nil {
		return change{}, err
	}
	s, err := rd.stateToReplace(ctx, r, policy.Dev)
	if err != nil {
		return change{}, err
	}
	c := s.change(fmt.Sprint("Restored version ", number))
	if number == 0 {
		c.summary = "Taken out of the bin"
	}
	c.after = from.Content
	return c, nil
}

// Restore makes any version the draft, as a new version. With the number 0, it takes the record out of the bin.
func (rs *Records) Restore(ctx context.Context, who org.Actor, id string, number int64) (Record, error) {
	rd, r, err := rs.readerOf(ctx, who, id)
	if err != nil {
		return Record{}, err
	}
	from, err := rd.versionToRestore(ctx, r, number)
	if err != nil {
		return Record{}, err
	}
	c, err := rd.restore(ctx, r, from, number)
	if err != nil {
		return Record{}, err
	}
	return rs.save(ctx, rd, c)
}
