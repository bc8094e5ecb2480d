package record

import (
	"context"
	"strings"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/storage/store"
)

// A Filter chooses among a workspace's records.
type Filter struct {
	Binned bool
	// Environment, if it is preview or live, chooses what that holds, under the names there.
	Environment policy.Environment
	Search      string // in names, and in the drafts of documents
}

// List returns a workspace's records by name. One in the bin that is still published is listed outside it too.
func (rs *Records) List(ctx context.Context, who org.Actor, workspaceID string, f Filter) ([]Record, error) {
	rd, err := rs.readerForPerson(ctx, who, workspaceID)
	if err != nil {
		return nil, err
	}
	env, err := environment(f.Environment)
	if err != nil {
		return nil, err
	}
	var all []Record
	if env == policy.Dev {
		all, err = rd.all(ctx)
	} else {
		all, err = rd.held(ctx, env)
	}
	if err != nil {
		return nil, err
	}

	listed := all[:0]
	for _, r := range all {
		isStillPublished := r.Binned() && r.published()
		if r.Binned() != f.Binned && !isStillPublished {
			continue
		}
		matches, err := rd.mentions(ctx, r, env, keyOf(f.Search))
		if err != nil {
			return nil, err
		}
		if matches {
			listed = append(listed, r)
		}
	}
	return listed, nil
}

// mentions reports whether some words are in a record's name or text.
func (rd reader) mentions(ctx context.Context, r Record, env policy.Environment, words string) (bool, error) {
	if strings.Contains(r.NameKey, words) {
		return true, nil
	}
	s, err := rd.state(ctx, r, env)
	if err != nil {
		return false, err
	}
	return strings.Contains(keyOf(s.Content.Text), words), nil
}

// Rights are what a person may do with a workspace's records.
type Rights struct{ Write, Publish bool }

func (rd reader) rights() Rights {
	return Rights{Write: rd.mayWrite(policy.Dev) == nil, Publish: rd.mayWrite(policy.Live) == nil}
}

// Rights returns what the person may do in a workspace.
func (rs *Records) Rights(ctx context.Context, who org.Actor, workspaceID string) (Rights, error) {
	rd, err := rs.readerForPerson(ctx, who, workspaceID)
	if err != nil {
		return Rights{}, err
	}
	return rd.rights(), nil
}

// Shown is a record as one environment holds it, which may be not at all.
type Shown struct {
	Record
	Environment policy.Environment
	Content     Content
	Rights      Rights
	Rows        store.List[Row] // of a table
	Drawing     Drawing         // of a view
}

// Get returns a record with one page of its rows, or with its drawing.
// Beside an error of damage it returns the record without its content, for a page from which to restore or delete it.
func (rs *Records) Get(ctx context.Context, who org.Actor, id string, env policy.Environment, q Query) (Shown, error) {
	rd, r, err := rs.readerOf(ctx, who, id)
	if err != nil {
		return Shown{}, err
	}
	env, err = environment(env)
	if err != nil {
		return Shown{}, err
	}
	bare := Shown{Record: r, Environment: env, Rights: rd.rights()}
	s, err := rd.state(ctx, r, env)
	if err != nil {
		return bare, err
	}
	shown, err := rd.shown(ctx, s, q)
	if err != nil {
		return bare, err
	}
	return shown, nil
}

func (rd reader) shown(ctx context.Context, s state, q Query) (Shown, error) {
	shown := Shown{Record: s.Record, Environment: s.Environment, Content: s.Content, Rights: rd.rights()}
	var err error
	switch {
	case s.Content.Absent() || s.Record.Kind == Document:
	case s.Record.Kind == Table:
		shown.Rows, err = s.Content.Grid.query(ctx, rd.q, q)
	default:
		shown.Content.View, shown.Drawing, err = rd.draw(ctx, s)
	}
	return shown, err
}

// New describes a record to create. Its kind says which of the other fields count.
type New struct {
	Kind    Kind
	Name    string
	Text    string
	Columns []ColumnEdit
	View    View
}

func (rd reader) create(ctx context.Context, n New) (change, error) {
	if n.Kind == Table {
		return rd.newTable(ctx, n.Name, n.Columns)
	}
	if n.Kind != Document && !n.Kind.isView() {
		return change{}, fault.Invalid("%q is not a kind of record: use document, table, board or dashboard", n.Kind)
	}
	c, err := rd.fresh(ctx, n.Kind, n.Name)
	if err != nil {
		return change{}, err
	}
	if n.Kind == Document {
		return c.withText(n.Text)
	}
	return rd.setView(ctx, c, n.View)
}

// Create makes a record in the draft.
func (rs *Records) Create(ctx context.Context, who org.Actor, workspaceID string, n New) (Record, error) {
	rd, err := rs.readerToWrite(ctx, who, workspaceID, policy.Dev)
	if err != nil {
		return Record{}, err
	}
	c, err := rd.create(ctx, n)
	if err != nil {
		return Record{}, err
	}
	return rs.save(ctx, rd, c)
}

func (rd reader) rename(ctx context.Context, s state, typed string) (change, error) {
	name, err := rd.freeName(ctx, s.Record.ID, typed)
	if err != nil {
		return change{}, err
	}
	c := s.change("Renamed")
	c.after.Name = name
	return c, nil
}

// Rename gives a draft another name. Visitors see it once it is published.
func (rs *Records) Rename(ctx context.Context, who org.Actor, id, name string) (Record, error) {
	return rs.edit(ctx, who, id, "", func(rd reader, s state) (change, error) { return rd.rename(ctx, s, name) })
}
