package record

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/tools/record/sheet"
)

// A stored view knows its columns by their keys, which a rename leaves alone. So renaming changes no view, and a view
// fits its table in each environment, and whichever version an undo or a restore brings back. People and models see names.

// giveKeys hands each old column's key on to what it becomes, and finds every new column one that no other has.
func giveKeys(old, now []sheet.Column, m mapping) {
	for i, c := range now {
		if m[i] >= 0 && i == heirOf(m[i], old, now, m) {
			now[i].SetKey(old[m[i]].Key())
			continue
		}
		key := c.Name
		for n := 2; sheet.IndexOfKey(old, key) >= 0 || sheet.IndexOfKey(now[:i], key) >= 0; n++ {
			key = fmt.Sprintf("%s (%d)", c.Name, n)
		}
		now[i].SetKey(key)
	}
}

// heirOf returns the place of what an old column becomes. If it is copied, that is the one which keeps its name, or else the first.
func heirOf(place int, old, now []sheet.Column, m mapping) int {
	namesake := sheet.Index(now, old[place].Name)
	if namesake >= 0 && m[namesake] == place {
		return namesake
	}
	return slices.Index(m, place)
}

// respelt returns the view with another word for each column.
func (v View) respelt(respell func(string) string) View {
	word := func(column string) string {
		if column == "" {
			return ""
		}
		return respell(column)
	}
	out := View{Table: v.Table, GroupBy: word(v.GroupBy)}
	for _, column := range v.Show {
		out.Show = append(out.Show, word(column))
	}
	for _, c := range v.Charts {
		out.Charts = append(out.Charts, Chart{word(c.GroupBy), word(c.Sum)})
	}
	return out
}

// keyed turns a view that has been checked into one to store.
func (v View) keyed(g Grid) View {
	return v.respelt(func(name string) string { return g.Columns[sheet.Index(g.Columns, name)].Key() })
}

// named turns a stored view into one to show. A column that has gone keeps its key, which was its first name.
func (v View) named(g Grid) View {
	return v.respelt(func(key string) string {
		i := sheet.IndexOfKey(g.Columns, key)
		if i < 0 {
			return key
		}
		return g.Columns[i].Name
	})
}

// lacks returns the keys of the columns that a stored view needs, and that are gone or can no longer be summed.
func (v View) lacks(g Grid) (keys []string) {
	need := func(key string, numbers bool) {
		i := sheet.IndexOfKey(g.Columns, key)
		serves := i >= 0 && (!numbers || g.Columns[i].Type == sheet.Number)
		if key != "" && !serves && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	need(v.GroupBy, false)
	for _, key := range v.Show {
		need(key, false)
	}
	for _, c := range v.Charts {
		need(c.GroupBy, false)
		need(c.Sum, true)
	}
	return keys
}

func (v View) fits(table Content) bool { return !table.Absent() && len(v.lacks(table.Grid)) == 0 }

// tableOf returns what an environment holds of a view's table. That is nothing if the table has been destroyed.
func (rd reader) tableOf(ctx context.Context, v View, env policy.Environment) (state, error) {
	r, err := rd.find(ctx, v.Table)
	if fault.Is(err, "not_found") {
		return state{}, nil
	}
	if err != nil {
		return state{}, err
	}
	return rd.state(ctx, r, env)
}

// viewsOf returns the views of a table that an environment holds.
func (rd reader) viewsOf(ctx context.Context, tableID string, env policy.Environment) ([]state, error) {
	all, err := rd.all(ctx)
	if err != nil {
		return nil, err
	}
	var views []state
	for _, r := range all {
		if !r.Kind.isView() {
			continue
		}
		s, err := rd.stateToReplace(ctx, r, env) // a damaged view must not hold up its table
		if err != nil {
			return nil, err
		}
		if s.Content.View.Table == tableID {
			views = append(views, s)
		}
	}
	return views, nil
}

// breakage returns a warning for each view that a change to its table breaks: at once or, for a draft, once it is published.
// It passes over the views that are among the changes made together with it.
func (rd reader) breakage(ctx context.Context, c change, together []change) ([]string, error) {
	keepsColumns := !c.after.Absent() && sameColumns(c.Content.Grid, c.after.Grid)
	if c.Record.Kind != Table || c.Content.Absent() || keepsColumns {
		return nil, nil
	}
	environments := []policy.Environment{c.Environment}
	if c.Environment == policy.Dev && !c.after.Absent() {
		environments = append(environments, policy.Live, policy.Preview)
	}
	var warnings []string
	passed := map[string]bool{}
	for _, other := range together {
		passed[other.Record.ID] = true
	}
	for _, env := range environments {
		if slices.Contains(rd.closed, env) {
			continue
		}
		views, err := rd.viewsOf(ctx, c.Record.ID, env)
		if err != nil {
			return nil, err
		}
		for _, s := range views {
			if !passed[s.Record.ID] && c.breaks(s.Content.View) {
				passed[s.Record.ID] = true
				warnings = append(warnings, c.warnOf(s))
			}
		}
	}
	return warnings, nil
}

func sameColumns(a, b Grid) bool { return hash(a.Columns) == hash(b.Columns) }

// breaks reports whether a change to a table takes something from a view that it has now.
func (c change) breaks(v View) bool { return c.after.Absent() || len(c.takesFrom(v)) > 0 }

// takesFrom returns the present names of the columns that a change takes from a view.
func (c change) takesFrom(v View) (names []string) {
	old := c.Content.Grid
	lacked := v.lacks(old)
	for _, key := range v.lacks(c.after.Grid) {
		if !slices.Contains(lacked, key) {
			names = append(names, quote(old.Columns[sheet.IndexOfKey(old.Columns, key)].Name))
		}
	}
	return names
}

func (c change) warnOf(view state) string {
	start, needs := "It", "this table"
	if view.Environment != c.Environment {
		start = fmt.Sprintf("Once it is published to %s, it", view.Environment)
	}
	if !c.after.Absent() {
		needs = strings.Join(c.takesFrom(view.Content.View), ", ")
	}
	return fmt.Sprintf("%s breaks the %s %s, which needs %s.", start, view.Record.Kind, quote(view.Content.Name), needs)
}

// warnOfBreakage adds to a change's difference the views that it breaks.
func (rd reader) warnOfBreakage(ctx context.Context, diff *Difference, c change, together ...change) error {
	warnings, err := rd.breakage(ctx, c, together)
	if err != nil {
		return err
	}
	diff.Warnings = slices.Concat(diff.Warnings, warnings)
	return nil
}

// explainView says what a view will show once it is published, since that depends on its table as much as on itself.
func (rd reader) explainView(ctx context.Context, c change, together []change) error {
	v, to := c.after.View, c.Environment
	table, err := rd.tableOf(ctx, v, to)
	if err != nil {
		return err
	}
	behind := table.Record.Behind(to)
	i := slices.IndexFunc(together, func(other change) bool { return other.Record.ID == v.Table })
	if i >= 0 {
		table.Content = together[i].after
	}
	name := quote(table.Record.Name)
	warn := func(format string, args ...any) {
		c.plan.Warnings = append(c.plan.Warnings, fmt.Sprintf(format, args...))
	}
	switch {
	case table.Content.Absent():
		warn("Its table is not published to %s, so it shows nothing until that is.", to)
	case !v.fits(table.Content):
		warn("Its table %s lacks a column that it needs in %s, so it shows nothing there.", name, to)
	case behind && i < 0:
		warn("Its table %s has changes that are not published to %s. "+
			"It shows the older rows until you publish that table too.", name, to)
	case i >= 0 && !together[i].changesNothing():
		c.plan.Facts = append(c.plan.Facts, fmt.Sprintf("It will show the rows of %s that are published with it.", name))
	default:
		return nil
	}
	if c.changesNothing() {
		c.plan.Facts[0] = "Its own settings have not changed."
	}
	return nil
}
