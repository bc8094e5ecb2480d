// Package records serves the pages of documents, tables and views: their list, their editors, imports, history,
// publishing and guests.
//
// Start reading at [Register]. What a visitor sees without signing in is all in shared.go.
package records

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"remit/internal/account/workspace"
	"remit/internal/decide/policy"
	"remit/internal/edge"
	"remit/internal/edge/web/markdown"
	"remit/internal/edge/web/ui"
	"remit/internal/storage/store"
	"remit/internal/tools/record"
	"remit/internal/tools/record/sheet"
	"remit/internal/work/chat"
)

type pages struct {
	chats      *chat.Chats
	workspaces *workspace.Workspaces
	records    *record.Records
}

// Register adds the pages of records for people who are signed in.
func Register(site *ui.Site, chats *chat.Chats, workspaces *workspace.Workspaces, records *record.Records) {
	p := pages{chats: chats, workspaces: workspaces, records: records}
	site.Handle("GET /records", p.list)
	site.Handle("POST /records", p.create)
	site.Handle("GET /records/bin", p.list)
	site.Handle("POST /records/bin", p.emptyBin)
	site.Handle("GET /records/{id}", p.record)
	site.Handle("POST /records/{id}/text", p.save)
	site.Handle("POST /records/{id}/rendered", p.renderPreview)
	site.Handle("POST /records/{id}/name", p.rename)
	site.Handle("POST /records/{id}/delete", p.delete)
	site.Handle("GET /records/{id}/history", p.history)
	site.Handle("POST /records/{id}/restore", p.restore)
	p.registerTables(site)
	p.registerPublishing(site)
}

func (p pages) emptyBin(r ui.Request) error {
	if err := p.records.EmptyBin(r.Context(), r.Who, r.FormValue("workspace"), r.Form["record"]); err != nil {
		return err
	}
	return r.RedirectBack()
}

// renderPreview answers the editor's script with the HTML of the typed text, for someone who may read the record.
func (p pages) renderPreview(r ui.Request) error {
	if _, err := p.records.Get(r.Context(), r.Who, r.ID(), policy.Dev, record.Query{}); err != nil {
		return err
	}
	source := strings.ReplaceAll(r.FormValue("text"), "\r\n", "\n")
	if _, err := io.WriteString(r.Writer, markdown.Document(source, ownImages(r))); err != nil {
		return fmt.Errorf("sending the preview: %w", err)
	}
	return nil
}

func (p pages) rename(r ui.Request) error {
	if _, err := p.records.Rename(r.Context(), r.Who, r.ID(), r.FormValue("name")); err != nil {
		return err
	}
	return r.RedirectBack()
}

func (p pages) delete(r ui.Request) error {
	deleted, err := p.records.Delete(r.Context(), r.Who, r.ID())
	if err != nil {
		return err
	}
	return r.Redirect("/records?workspace=" + deleted.WorkspaceID)
}

func (p pages) restore(r ui.Request) error {
	restored, err := p.records.Restore(r.Context(), r.Who, r.ID(), formInt(r, "version"))
	if err != nil {
		return err
	}
	return r.Redirect("/records/" + restored.ID)
}

// ownImages is where people who are signed in get a document's pictures.
func ownImages(r ui.Request) string { return edge.Ticketed(r.Context(), "/api/v1") }

// formInt returns a number that the page itself has put into a field, such as a version or a row, or else 0.
func formInt(r ui.Request, name string) int64 {
	n, _ := strconv.ParseInt(r.FormValue(name), 10, 64)
	return n
}

// rowsShown is how many rows a page of a table has.
const rowsShown = 100

// rowQuery reads the search, the sorting and the cursor of a table's page.
func rowQuery(r ui.Request) record.Query {
	return record.Query{
		Search:     r.FormValue("q"),
		Sort:       r.FormValue("sort"),
		Descending: r.Ticked("down"),
		Page:       store.Page{Cursor: r.FormValue("cursor"), Limit: rowsShown},
	}
}

// create leads to where the new record is filled in.
func (p pages) create(r ui.Request) error {
	n := record.New{Kind: record.Kind(r.FormValue("kind")), Name: r.FormValue("name"), View: readViewSettings(r)}
	if n.Kind == record.Table {
		n.Columns = []record.ColumnEdit{{Column: sheet.Column{Name: "Name"}}}
	}
	made, err := p.records.Create(r.Context(), r.Who, r.FormValue("workspace"), n)
	if err != nil {
		return err
	}
	switch n.Kind {
	case record.Document:
		return r.Redirect("/records/" + made.ID + "?edit=1")
	case record.Table:
		return r.Redirect("/records/" + made.ID + "/columns")
	}
	return r.Redirect("/records/" + made.ID)
}
