package records

import (
	"slices"
	"strings"

	"github.com/a-h/templ"

	"remit/internal/decide/policy"
	"remit/internal/edge/web/ui"
	"remit/internal/lib/fault"
	"remit/internal/tools/record"
	"remit/internal/tools/record/sheet"
)

// readViewSettings reads the form of a board or a dashboard.
func readViewSettings(r ui.Request) record.View {
	v := record.View{Table: r.FormValue("table"), GroupBy: r.FormValue("group_by"), Show: r.PostForm["show"]}
	if title := r.FormValue("card_title"); title != "" { // the first column shown is a card's title
		others := slices.DeleteFunc(v.Show, func(name string) bool { return name == title })
		v.Show = slices.Insert(others, 0, title)
	}
	groups := r.PostForm["chart_by"]
	for i, what := range r.PostForm["chart"] {
		if sum, ok := strings.CutPrefix(what, "of:"); ok && i < len(groups) {
			v.Charts = append(v.Charts, record.Chart{GroupBy: groups[i], Sum: sum})
		}
	}
	return v
}

// viewForm is that of a view or, on a table, of a new view of it.
func (p pages) viewForm(r ui.Request) error {
	f, v, err := p.openRecord(r, policy.Dev, oneRow)
	if err != nil {
		return err
	}
	table, kind := v.Related, v.Kind
	if v.Kind == record.Table {
		table, kind = v.Shown, record.Kind(r.FormValue("kind"))
	}
	isView := kind == record.Board || kind == record.Dashboard
	if !isView || len(table.Content.Grid.Columns) == 0 {
		return fault.Invalid("a view is a board or a dashboard, of a table that is not in the bin")
	}
	return r.Render(f, viewPage(v, kind, table))
}

// viewFormStart returns the settings that a view's form starts with, and where it is sent. On a table's page,
// it makes a new view.
func viewFormStart(v recordView, columns []sheet.Column) (record.View, templ.SafeURL) {
	if v.Kind != record.Table {
		return v.Content.View, ui.Link("/records/%s/view", v.ID)
	}
	group := likelyGroup(columns)
	return record.View{
		GroupBy: group,
		Show:    []string{columns[0].Name},
		Charts:  []record.Chart{{}, {GroupBy: group}},
	}, "/records"
}

// likelyGroup returns the column that a new view would most likely group by.
func likelyGroup(columns []sheet.Column) string {
	for _, c := range columns {
		if c.Type == sheet.Choice || c.Type == sheet.YesNo {
			return c.Name
		}
	}
	return columns[0].Name
}

func (p pages) saveView(r ui.Request) error {
	saved, err := p.records.SetView(r.Context(), r.Who, r.ID(), readViewSettings(r))
	if err != nil {
		return err
	}
	return r.Redirect("/records/" + saved.ID)
}

// cardChoices returns what a card shows, in its order, and then the other columns.
func cardChoices(shown []string, columns []sheet.Column) []string {
	names := slices.Clone(shown)
	for _, c := range columns {
		if !slices.Contains(names, c.Name) {
			names = append(names, c.Name)
		}
	}
	return names
}
