package web

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"

	"remit/internal/decide/policy"
	"remit/internal/edge/submission"
	"remit/internal/lib/fault"
	"remit/internal/storage/store"
	"remit/internal/tools/record"
	"remit/internal/tools/record/sheet"
)

func (p recordPages) registerTables(s *site, route router) {
	route("GET /records/{id}/row", p.row)
	route("POST /records/{id}/rows", p.saveRow)
	route("GET /records/{id}/columns", p.columns)
	route("POST /records/{id}/columns", p.saveColumns)
	route("GET /records/{id}/view", p.viewForm)
	route("POST /records/{id}/view", func(r request) error { return r.showRecord(p.records.SetView(r.ctx, r.who, r.id(), r.viewSettings())) })
	route("GET /records/import", p.importing)
	route("POST /records/import", p.importing)
	s.routeUpload("POST /records/upload", sheet.MaxBytes+64<<10, p.upload)
}

func (p recordPages) row(r request) error {
	id := r.serial("row")
	f, v, err := p.openRecord(r, policy.Dev, record.Query{Page: store.Page{Cursor: fmt.Sprint(max(id-1, 0)), Limit: 1}})
	row := record.Row{Cells: make([]string, len(v.Content.Grid.Columns))}
	switch {
	case err != nil:
		return err
	case len(row.Cells) == 0 || id != 0 && (len(v.Rows.Items) == 0 || v.Rows.Items[0].ID != id):
		return fault.NotFound("row", fmt.Sprint(id))
	case id != 0:
		row = v.Rows.Items[0]
	}
	targets := map[string][]record.Row{}
	for _, c := range v.Content.Grid.Columns {
		if c.Table != "" {
			if linked, err := p.records.Get(r.ctx, r.who, c.Table, policy.Dev, record.Query{Page: store.Page{Limit: store.MaxPage}}); err == nil {
				targets[c.Table] = linked.Rows.Items
			}
		}
	}
	return f.render(r, rowPage(v, row, targets, local(cmp.Or(r.FormValue("back"), "/records/"+v.ID))))
}

func (p recordPages) saveRow(r request) error {
	edit := record.RowEdit{ID: r.serial("row"), Cells: map[string]string{}, Delete: r.ticked("delete")}
	for name, values := range r.PostForm {
		if column, ok := strings.CutPrefix(name, "cell."); ok {
			edit.Cells[column] = strings.ReplaceAll(values[0], "\r\n", "\n")
		}
	}
	saved, err := p.records.EditRows(r.ctx, r.who, r.id(), r.serial("base"), []record.RowEdit{edit})
	r.w.Header().Set("Remit-Version", fmt.Sprint(saved.Dev))
	switch {
	case err != nil || !r.ticked("back"):
		return r.changed(saved, err)
	case r.ticked("another"):
		return r.done("/records/" + saved.ID + "/row")
	}
	return r.done(local(r.FormValue("back")))
}

// A columnsView is the form of a table's columns, with the plan of what it holds, or why there is none.
type columnsView struct {
	recordView
	Edits  []record.ColumnEdit
	Tables []record.Record
	Plan   *record.Plan
	Fault  string
}

func (r request) columnEdits() (edits []record.ColumnEdit) {
	at := func(name string, i int) string { return slices.Concat(r.PostForm[name], make([]string, i+1))[i] }
	for i, name := range r.PostForm["name"] {
		if strings.TrimSpace(name) == "" && at("was", i) == "" || slices.Contains(r.PostForm["remove"], fmt.Sprint(i)) {
			continue
		}
		e := record.ColumnEdit{Column: sheet.Column{Name: name, Type: sheet.Type(at("type", i)), Table: at("table", i)}, Was: at("was", i)}
		for choice := range strings.Lines(at("choices", i)) {
			choice = strings.TrimSpace(choice)
			if choice != "" {
				e.Choices = append(e.Choices, choice)
			}
		}
		edits = append(edits, e)
	}
	return edits
}

// columns shows the form: with the table's columns or, if the address names some edits, with those and their plan.
func (p recordPages) columns(r request) error {
	f, rv, err := p.openRecord(r, policy.Dev, oneRow)
	if err != nil {
		return err
	}
	if len(rv.Content.Grid.Columns) == 0 {
		return fault.NotFound("table", r.id())
	}
	v := columnsView{recordView: rv}
	v.Tables, err = p.records.List(r.ctx, r.who, v.WorkspaceID, record.Filter{})
	if err != nil {
		return err
	}
	v.Tables = slices.DeleteFunc(v.Tables, func(t record.Record) bool { return t.Kind != record.Table || t.Binned() })
	v.Edits, err = submission.Read[[]record.ColumnEdit](r.ctx, r.sent, r.page(r.URL.RequestURI()))
	if err != nil {
		return err
	}
	switch {
	case v.Edits == nil:
		for _, c := range v.Content.Grid.Columns {
			v.Edits = append(v.Edits, record.ColumnEdit{Column: c, Was: c.Name})
		}
	case !scripted(r.Request): // a plan never changes under the reader
		plan, err := p.records.SetColumns(r.ctx, r.who, v.ID, v.Edits, "")
		refusal, refused := errors.AsType[*fault.Error](err)
		switch {
		case refused:
			v.Fault = refusal.Sentences()
		case err != nil:
			return err
		default:
			v.Plan = &plan
		}
	}
	return f.render(r, columnsPage(v))
}

// saveColumns leads to the plan of what was sent, and applies that plan when it is sent again with its digest.
func (p recordPages) saveColumns(r request) error {
	table, err := p.records.Get(r.ctx, r.who, r.id(), policy.Dev, oneRow)
	if err != nil {
		return err
	}
	edits := r.columnEdits()
	plan, err := p.records.SetColumns(r.ctx, r.who, table.ID, edits, r.FormValue("digest"))
	if err == nil && table.Content.Grid.Rows == 0 && len(plan.Warnings) == 0 && plan.Record.ID == "" { // there is nothing to lose
		plan, err = p.records.SetColumns(r.ctx, r.who, table.ID, edits, plan.Digest)
	}
	if err != nil || plan.Record.ID != "" {
		return r.showRecord(plan.Record, err)
	}
	return doneWith(r, string(link("/records/%s/columns?edits=%s", table.ID, store.NewID("edits"))), edits)
}

func (r request) viewSettings() record.View {
	v := record.View{Table: r.FormValue("table"), GroupBy: r.FormValue("group_by"), Show: r.PostForm["show"]}
	if title := r.FormValue("card_title"); title != "" {
		v.Show = slices.Insert(slices.DeleteFunc(v.Show, func(name string) bool { return name == title }), 0, title)
	}
	for i, what := range r.PostForm["chart"] {
		if sum, ok := strings.CutPrefix(what, "of:"); ok && i < len(r.PostForm["chart_by"]) {
			v.Charts = append(v.Charts, record.Chart{GroupBy: r.PostForm["chart_by"][i], Sum: sum})
		}
	}
	return v
}

// viewForm is that of a view or, on a table, of a new view of it.
func (p recordPages) viewForm(r request) error {
	f, v, err := p.openRecord(r, policy.Dev, oneRow)
	table, kind := v.Related, v.Kind
	if v.Kind == record.Table {
		table, kind = v.Shown, record.Kind(r.FormValue("kind"))
	}
	if err != nil || len(table.Content.Grid.Columns) == 0 || kind != record.Board && kind != record.Dashboard {
		return cmp.Or[error](err, fault.Invalid("a view is a board or a dashboard, of a table that is not in the bin"))
	}
	return f.render(r, viewPage(v, kind, table))
}

// upload streams the file to disk, since it may be far larger than any other form.
func (p recordPages) upload(r request) error {
	parts, err := r.MultipartReader()
	for err == nil {
		part, failure := parts.NextPart()
		if err = failure; err != nil || part.FileName() == "" {
			continue
		}
		query := r.URL.Query()
		id, err := p.records.Upload(r.ctx, r.who, query.Get("workspace"), part)
		if err != nil {
			return err
		}
		name := cmp.Or(query.Get("name"), strings.TrimSuffix(part.FileName(), path.Ext(part.FileName())))
		return r.done(string(link("/records/import?workspace=%s&upload=%s&name=%s", query.Get("workspace"), id, name)))
	}
	if errors.Is(err, io.EOF) {
		return fault.Invalid("choose a file first")
	}
	return fault.Invalid("the form cannot be read: %v", err)
}

// An importView is an uploaded file with its options, and its plan or why there is none.
type importView struct {
	Workspace, Upload string
	record.Import
	Plan  record.Plan
	Fault *fault.Error
}

func (p recordPages) importing(r request) error {
	if scripted(r.Request) && r.Method == http.MethodGet { // it only wants the sidebar: a plan never changes under the reader
		return p.show(r, "Import", "records", importPage(importView{}))
	}
	v := importView{Workspace: r.FormValue("workspace"), Upload: r.FormValue("upload"), Import: record.Import{Name: r.FormValue("name"), Append: r.ticked("append")}}
	v.Options = sheet.Options{
		Separator: r.FormValue("separator"), Encoding: r.FormValue("encoding"), Decimal: r.FormValue("decimal"), Dates: r.FormValue("dates"),
		Header: strings.TrimSpace(r.FormValue("header")), Sheet: r.FormValue("sheet"), Text: *r.lines("text"),
	}
	var err error
	if v.Upload != "" {
		v.Plan, err = p.records.Import(r.ctx, r.who, v.Workspace, v.Upload, v.Import, r.PostFormValue("digest"))
	}
	v.Fault, _ = errors.AsType[*fault.Error](err)
	if r.Method == http.MethodPost || err != nil && v.Fault == nil {
		return r.showRecord(v.Plan.Record, err)
	}
	return p.show(r, "Import", "records", importPage(v))
}
