package record

import (
	"context"
	"errors"
	"slices"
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
	d, err := rs.desk(ctx, who, workspaceID)
	if err != nil {
		return nil, err
	}
	env, err := environment(f.Environment)
	if err != nil {
		return nil, err
	}
	var all []Record
	if env == policy.Dev {
		all, err = on(d.q).listRecords(ctx, workspaceID)
	} else {
		all, err = d.held(ctx, env)
	}
	part := keyOf(f.Search)
	all = slices.DeleteFunc(all, func(r Record) bool {
		listed := r.Binned() == f.Binned || r.Binned() && r.published()
		if !listed || strings.Contains(r.NameKey, part) {
			return !listed
		}
		s, failure := d.state(ctx, r, env)
		err = errors.Join(err, failure)
		return !strings.Contains(keyOf(s.Content.Text), part)
	})
	return all, err
}

// Rights are what a person may do with a workspace's records.
type Rights struct{ Write, Publish bool }

func (d desk) rights() Rights {
	return Rights{d.mayWrite(policy.Dev) == nil, d.mayWrite(policy.Live) == nil}
}

// Rights returns what the person may do in a workspace.
func (rs *Records) Rights(ctx context.Context, who org.Actor, workspaceID string) (Rights, error) {
	d, err := rs.desk(ctx, who, workspaceID)
	return d.rights(), err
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
	d, r, err := rs.deskOf(ctx, who, id)
	if err == nil {
		env, err = environment(env)
	}
	if err != nil {
		return Shown{}, err
	}
	bare := Shown{Record: r, Environment: env, Rights: d.rights()}
	s, err := d.state(ctx, r, env)
	if err != nil {
		return bare, err
	}
	shown, err := d.shown(ctx, s, q)
	if err != nil {
		return bare, err
	}
	return shown, nil
}

func (d desk) shown(ctx context.Context, s state, q Query) (shown Shown, err error) {
	shown = Shown{Record: s.Record, Environment: s.Environment, Content: s.Content, Rights: d.rights()}
	switch {
	case s.Content.Absent() || s.Record.Kind == Document:
	case s.Record.Kind == Table:
		shown.Rows, err = s.Content.Grid.query(ctx, d.q, q)
	default:
		shown.Content.View, shown.Drawing, err = d.draw(ctx, s)
	}
	return shown, err
}

func (rs *Records) opened(ctx context.Context, who org.Actor, id string, env policy.Environment, kind Kind) (d desk, s state, err error) {
	d, _, err = rs.deskOf(ctx, who, id)
	if err == nil {
		env, err = environment(env)
	}
	if err == nil {
		s, err = d.open(ctx, id, env, kind)
	}
	return d, s, err
}

// New describes a record to create. Its kind says which of the other fields count.
type New struct {
	Kind    Kind
	Name    string
	Text    string
	Columns []ColumnEdit
	View    View
}

func (d desk) create(ctx context.Context, n New) (c change, err error) {
	switch n.Kind {
	case Table:
		return d.newTable(ctx, n.Name, n.Columns)
	case Document:
		c, err = d.fresh(ctx, n.Kind, n.Name)
		if err == nil {
			c.after.Text, err = cleanText(n.Text)
		}
		return c, err
	case Board, Dashboard:
		c, err = d.fresh(ctx, n.Kind, n.Name)
		if err != nil {
			return c, err
		}
		return d.setView(ctx, c, n.View)
	}
	return c, fault.Invalid("%q is not a kind of record: use document, table, board or dashboard", n.Kind)
}

// Create makes a record in the draft.
func (rs *Records) Create(ctx context.Context, who org.Actor, workspaceID string, n New) (Record, error) {
	d, err := rs.deskToWrite(ctx, who, workspaceID, policy.Dev)
	if err != nil {
		return Record{}, err
	}
	c, err := d.create(ctx, n)
	if err != nil {
		return Record{}, err
	}
	return rs.save(ctx, d, c)
}

func (d desk) rename(ctx context.Context, s state, name string) (c change, err error) {
	c = s.change("Renamed")
	c.after.Name, err = d.freeName(ctx, s.Record.ID, name)
	return c, err
}

// Rename gives a draft another name. Visitors see it once it is published.
func (rs *Records) Rename(ctx context.Context, who org.Actor, id, name string) (Record, error) {
	return rs.edit(ctx, who, id, "", func(d desk, s state) (change, error) { return d.rename(ctx, s, name) })
}
