package records

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"remit/internal/decide/policy"
	"remit/internal/edge/web/ui"
	"remit/internal/lib/fault"
	"remit/internal/storage/store"
	"remit/internal/tools/record"
	"remit/internal/tools/record/sheet"
)

func (p pages) registerTables(site *ui.Site) {
	site.Handle("GET /records/{id}/row", p.row)
	site.Handle("POST /records/{id}/rows", p.saveRow)
	site.Handle("GET /records/{id}/columns", p.columns)
	site.Handle("POST /records/{id}/columns", p.saveColumns)
	site.Handle("GET /records/{id}/view", p.viewForm)
	site.Handle("POST /records/{id}/view", p.saveView)
	site.Handle("GET /records/import", p.planImport)
	site.Handle("POST /records/import", p.applyImport)
	site.HandleUpload("POST /records/upload", maxUpload, p.upload)
}

// row shows the form of one row or, without a number, of a new one.
func (p pages) row(r ui.Request) error {
	id := formInt(r, "row")
	fromThatRow := record.Query{Page: store.Page{Cursor: fmt.Sprint(max(id-1, 0)), Limit: 1}}
	f, v, err := p.openRecord(r, policy.Dev, fromThatRow)
	if err != nil {
		return err
	}
	columns := v.Content.Grid.Columns
	if len(columns) == 0 {
		return fault.NotFound("row", fmt.Sprint(id))
	}

	row := record.Row{Cells: make([]string, len(columns))}
	if id != 0 {
		if len(v.Rows.Items) == 0 || v.Rows.Items[0].ID != id {
			return fault.NotFound("row", fmt.Sprint(id))
		}
		row = v.Rows.Items[0]
	}
	back := ui.LocalPath(cmp.Or(r.FormValue("back"), "/records/"+v.ID))
	return r.Render(f, rowPage(v, row, p.linkTargets(r, columns), back))
}

// linkTargets returns the rows that the form suggests for its link columns, by their table's id. A table that
// cannot be read gives no suggestions.
func (p pages) linkTargets(r ui.Request, columns []sheet.Column) map[string][]record.Row {
	query := record.Query{Page: store.Page{Limit: store.MaxPage}}
	targets := map[string][]record.Row{}
	for _, c := range columns {
		if c.Table == "" {
			continue
		}
		if linked, err := p.records.Get(r.Context(), r.Who, c.Table, policy.Dev, query); err == nil {
			targets[c.Table] = linked.Rows.Items
		}
	}
	return targets
}

// saveRow takes a row's form, and also a single cell from the grid's script.
func (p pages) saveRow(r ui.Request) error {
	edit := record.RowEdit{ID: formInt(r, "row"), Cells: map[string]string{}, Delete: r.Ticked("delete")}
	for name, values := range r.PostForm {
		if column, ok := strings.CutPrefix(name, "cell."); ok {
			edit.Cells[column] = strings.ReplaceAll(values[0], "\r\n", "\n")
		}
	}
	saved, err := p.records.EditRows(r.Context(), r.Who, r.ID(), formInt(r, "base"), []record.RowEdit{edit})
	r.Writer.Header().Set("Remit-Version", fmt.Sprint(saved.Dev)) // the grid's script bases its next edit on it
	if err != nil {
		return err
	}

	back := r.FormValue("back")
	switch {
	case back == "":
		return r.RedirectBack()
	case r.Ticked("another"):
		return r.Redirect("/records/" + saved.ID + "/row")
	}
	return r.Redirect(ui.LocalPath(back))
}

// cellChoices returns what the menu of a choice or a yes-or-no column offers.
func cellChoices(c sheet.Column) []string {
	if c.Type == sheet.YesNo {
		return slices.Concat(c.Choices, []string{"yes", "no"})
	}
	return c.Choices
}

func rowHeading(row record.Row) string {
	if row.ID == 0 {
		return "A new row"
	}
	return "This row"
}
