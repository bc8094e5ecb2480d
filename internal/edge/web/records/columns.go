package records

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"remit/internal/decide/policy"
	"remit/internal/edge/web/ui"
	"remit/internal/lib/fault"
	"remit/internal/storage/store"
	"remit/internal/tools/record"
	"remit/internal/tools/record/sheet"
)

// A columnsView is the form of a table's columns, with the plan of what it holds, or why there is none.
type columnsView struct {
	recordView
	Edits  []record.ColumnEdit
	Tables []record.Record // that a column can link to
	Plan   *record.Plan
	Fault  string
}

// submitLabel says what sending the form does. A table without rows has nothing to lose, and needs no plan.
func (v columnsView) submitLabel() string {
	if v.Content.Grid.Rows == 0 {
		return "Save"
	}
	return "Show the plan"
}

// readColumnEdits reads the form's rows, in which each field's name repeats once for each column.
func readColumnEdits(r ui.Request) []record.ColumnEdit {
	var edits []record.ColumnEdit
	for i, name := range r.PostForm["name"] {
		field := func(key string) string {
			if values := r.PostForm[key]; i < len(values) {
				return values[i]
			}
			return ""
		}
		unused := strings.TrimSpace(name) == "" && field("was") == ""
		if unused || slices.Contains(r.PostForm["remove"], strconv.Itoa(i)) {
			continue
		}

		column := sheet.Column{Name: name, Type: sheet.Type(field("type")), Table: field("table")}
		for choice := range strings.Lines(field("choices")) {
			choice = strings.TrimSpace(choice)
			if choice != "" {
				column.Choices = append(column.Choices, choice)
			}
		}
		edits = append(edits, record.ColumnEdit{Column: column, Was: field("was")})
	}
	return edits
}

// columns shows the form: with the table's columns or, if the address names some edits, with those and their plan.
func (p pages) columns(r ui.Request) error {
	f, table, err := p.openRecord(r, policy.Dev, oneRow)
	if err != nil {
		return err
	}
	if len(table.Content.Grid.Columns) == 0 {
		return fault.NotFound("table", r.ID())
	}

	v := columnsView{recordView: table}
	all, err := p.records.List(r.Context(), r.Who, v.WorkspaceID, record.Filter{})
	if err != nil {
		return err
	}
	v.Tables = slices.DeleteFunc(all, func(t record.Record) bool { return t.Kind != record.Table || t.Binned() })

	v.Edits, err = ui.ReadNote[[]record.ColumnEdit](r)
	if err != nil {
		return err
	}
	if v.Edits == nil {
		for _, c := range v.Content.Grid.Columns {
			v.Edits = append(v.Edits, record.ColumnEdit{Column: c, Was: c.Name})
		}
	} else if !r.IsLiveUpdate() { // a plan never changes under the reader
		if err := p.planColumns(r, &v); err != nil {
			return err
		}
	}
	return r.Render(f, columnsPage(v))
}

// planColumns gives the view the plan of its edits, or the reason why they are refused.
func (p pages) planColumns(r ui.Request, v *columnsView) error {
	plan, err := p.records.SetColumns(r.Context(), r.Who, v.ID, v.Edits, "")
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		v.Fault = refusal.Sentences()
		return nil
	}
	if err != nil {
		return err
	}
	v.Plan = &plan
	return nil
}

// saveColumns leads to the plan of what was sent, and applies that plan when it is sent again with its digest.
func (p pages) saveColumns(r ui.Request) error {
	table, err := p.records.Get(r.Context(), r.Who, r.ID(), policy.Dev, oneRow)
	if err != nil {
		return err
	}
	edits := readColumnEdits(r)
	plan, err := p.records.SetColumns(r.Context(), r.Who, table.ID, edits, r.FormValue("digest"))
	if err != nil {
		return err
	}

	applied := plan.Record.ID != ""
	nothingToLose := table.Content.Grid.Rows == 0 && len(plan.Warnings) == 0
	if !applied && nothingToLose {
		plan, err = p.records.SetColumns(r.Context(), r.Who, table.ID, edits, plan.Digest)
		if err != nil {
			return err
		}
		applied = plan.Record.ID != ""
	}
	if applied {
		return r.Redirect("/records/" + plan.Record.ID)
	}
	planPage := ui.Link("/records/%s/columns?edits=%s", table.ID, store.NewID("edits"))
	return ui.RedirectWithNote(r, string(planPage), edits)
}
