package records

import (
	"cmp"
	"errors"
	"io"
	"mime/multipart"
	"path"
	"strings"

	"github.com/a-h/templ"

	"remit/internal/edge/web/ui"
	"remit/internal/lib/fault"
	"remit/internal/tools/record"
	"remit/internal/tools/record/sheet"
)

// maxUpload is the largest file to import, with room for the form around it.
const maxUpload = sheet.MaxBytes + 64<<10

// upload streams the file to disk, since it may be far larger than any other form.
func (p pages) upload(r ui.Request) error {
	file, err := firstFile(r)
	if err != nil {
		return err
	}
	query := r.URL.Query()
	id, err := p.records.Upload(r.Context(), r.Who, query.Get("workspace"), file)
	if err != nil {
		return err
	}
	name := cmp.Or(query.Get("name"), strings.TrimSuffix(file.FileName(), path.Ext(file.FileName())))
	return r.Redirect(string(ui.Link("/records/import?workspace=%s&upload=%s&name=%s", query.Get("workspace"), id, name)))
}

// firstFile reads a form up to the start of its first file.
func firstFile(r ui.Request) (*multipart.Part, error) {
	parts, err := r.MultipartReader()
	if err != nil {
		return nil, fault.Invalid("the form cannot be read: %v", err)
	}
	for {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			return nil, fault.Invalid("choose a file first")
		}
		if err != nil {
			return nil, fault.Invalid("the form cannot be read: %v", err)
		}
		if part.FileName() != "" {
			return part, nil
		}
	}
}

// An importView is an uploaded file with its options, and its plan or why there is none.
type importView struct {
	Workspace, Upload string
	record.Import
	Plan  record.Plan
	Fault *fault.Error
}

// What the menus of an import's options offer.
var (
	separators = []ui.Option{
		{Value: "comma", Label: "comma"},
		{Value: "semicolon", Label: "semicolon"},
		{Value: "tab", Label: "tab"},
		{Value: "bar", Label: "bar"},
		{Value: "none", Label: "none: one column"},
	}
	decimalMarks = []ui.Option{
		{Value: "point", Label: "point: 1,234.5"},
		{Value: "comma", Label: "comma: 1.234,5"},
	}
	dateOrders = []ui.Option{
		{Value: "dmy", Label: "dmy: the day first"},
		{Value: "mdy", Label: "mdy: the month first"},
		{Value: "ymd", Label: "ymd: the year first"},
	}
)

func readImport(r ui.Request) importView {
	v := importView{Workspace: r.FormValue("workspace"), Upload: r.FormValue("upload")}
	v.Import = record.Import{Name: r.FormValue("name"), Append: r.Ticked("append")}
	v.Options = sheet.Options{
		Separator: r.FormValue("separator"),
		Encoding:  r.FormValue("encoding"),
		Decimal:   r.FormValue("decimal"),
		Dates:     r.FormValue("dates"),
		Header:    r.Trimmed("header"),
		Sheet:     r.FormValue("sheet"),
		Text:      r.Lines("text"),
	}
	return v
}

// address is where the plan is sent. It holds all that readImport reads.
func (v importView) address() templ.SafeURL {
	return ui.Link("/records/import?workspace=%s&upload=%s", v.Workspace, v.Upload) +
		ui.Link("&name=%s&append=%s", v.Name, ui.Flag(v.Append)) +
		ui.Link("&separator=%s&encoding=%s&decimal=%s&dates=%s", v.Separator, v.Encoding, v.Decimal, v.Dates) +
		ui.Link("&header=%s&sheet=%s&text=%s", v.Header, v.Sheet, strings.Join(v.Text, "\n"))
}

// planImport asks for a file or, once one is uploaded, shows what importing it would change.
func (p pages) planImport(r ui.Request) error {
	if r.IsLiveUpdate() { // it only wants the sidebar: a plan never changes under the reader
		return r.Show("Import", "records", importPage(importView{}))
	}
	v := readImport(r)
	if v.Upload != "" {
		plan, err := p.records.Import(r.Context(), r.Who, v.Workspace, v.Upload, v.Import, "")
		if refusal, ok := errors.AsType[*fault.Error](err); ok {
			v.Fault = refusal // it is shown above the options, which may mend it
		} else if err != nil {
			return err
		}
		v.Plan = plan
	}
	return r.Show("Import", "records", importPage(v))
}

// applyImport carries out the plan whose digest was sent.
func (p pages) applyImport(r ui.Request) error {
	v := readImport(r)
	if v.Upload == "" {
		return fault.Invalid("choose a file first")
	}
	plan, err := p.records.Import(r.Context(), r.Who, v.Workspace, v.Upload, v.Import, r.PostFormValue("digest"))
	if err != nil {
		return err
	}
	return r.Redirect("/records/" + plan.Record.ID)
}
