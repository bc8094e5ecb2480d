package web

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"remit/internal/account/workspace"
	"remit/internal/decide/policy"
	"remit/internal/edge"
	"remit/internal/edge/web/markdown"
	"remit/internal/lib/fault"
	"remit/internal/storage/store"
	"remit/internal/tools/record"
	"remit/internal/tools/record/sheet"
)

type recordPages struct {
	frames
	records *record.Records
}

func registerRecords(s *site, route router, f frames, rs *record.Records) {
	p := recordPages{f, rs}
	route("GET /records", p.shelf)
	route("POST /records", p.create)
	route("GET /records/bin", p.shelf)
	route("POST /records/bin", func(r request) error {
		return r.back(rs.EmptyBin(r.ctx, r.who, r.FormValue("workspace"), r.Form["record"]))
	})
	route("GET /records/{id}", p.record)
	route("POST /records/{id}/text", p.save)
	route("POST /records/{id}/rendered", func(r request) error {
		if _, err := rs.Get(r.ctx, r.who, r.id(), policy.Dev, record.Query{}); err != nil {
			return err
		}
		return templ.Raw(markdown.Document(strings.ReplaceAll(r.FormValue("text"), "\r\n", "\n"), ownImages(r))).Render(r.ctx, r.w)
	})
	route("POST /records/{id}/name", func(r request) error { return r.changed(rs.Rename(r.ctx, r.who, r.id(), r.FormValue("name"))) })
	route("POST /records/{id}/delete", func(r request) error {
		deleted, err := rs.Delete(r.ctx, r.who, r.id())
		if err != nil {
			return err
		}
		return r.done("/records?workspace=" + deleted.WorkspaceID)
	})
	route("GET /records/{id}/history", p.history)
	route("POST /records/{id}/restore", func(r request) error {
		return r.showRecord(rs.Restore(r.ctx, r.who, r.id(), r.serial("version")))
	})
	p.registerTables(s, route)
	p.registerPublishing(route)
	p.registerShared(s)
}

// ownImages is where people who are signed in get a document's pictures.
func ownImages(r request) string { return edge.Ticketed(r.ctx, "/api/v1") }

// serial returns a field's version or row number. One that is none is 0.
func (r request) serial(name string) int64 {
	n, _ := strconv.ParseInt(r.FormValue(name), 10, 64)
	return n
}

func (r request) changed(_ record.Record, err error) error { return r.back(err) }

func (r request) showRecord(rec record.Record, err error) error {
	if err != nil {
		return err
	}
	return r.done("/records/" + rec.ID)
}

func (r request) rowQuery() record.Query {
	return record.Query{Search: r.FormValue("q"), Sort: r.FormValue("sort"), Descending: r.ticked("down"), Page: store.Page{Cursor: r.FormValue("cursor"), Limit: 100}}
}

// A shelf is a workspace's records.
type shelf struct {
	Workspace workspace.Workspace
	All       []workspace.Workspace
	Section   string
	Search    string
	Records   []record.Record
	Statuses  map[string]record.Status // by the record's id
	Rights    record.Rights
}

func (p recordPages) statuses(r request, all []record.Record) (map[string]record.Status, error) {
	statuses := map[string]record.Status{}
	for _, one := range all {
		status, err := p.records.Status(r.ctx, one)
		if err != nil {
			return nil, err
		}
		statuses[one.ID] = status
	}
	return statuses, nil
}

func (p recordPages) openShelf(r request, f frame, section string) (s shelf, err error) {
	s = shelf{All: f.Workspaces, Section: section, Search: r.FormValue("q")}
	if len(s.All) == 0 {
		return s, fault.New(http.StatusNotFound, "not_found", "records belong to a workspace, and you have none yet").WithHint("Start a new chat to make one.")
	}
	s.Workspace, err = p.workspaces.Get(r.ctx, r.who, cmp.Or(r.FormValue("workspace"), s.All[0].ID))
	if err != nil {
		return s, err
	}
	s.Rights, err = p.records.Rights(r.ctx, r.who, s.Workspace.ID)
	if err != nil {
		return s, err
	}
	s.Records, err = p.records.List(r.ctx, r.who, s.Workspace.ID, record.Filter{Binned: section == "bin", Search: s.Search})
	if err != nil {
		return s, err
	}
	s.Statuses, err = p.statuses(r, s.Records)
	return s, err
}

func (p recordPages) shelf(r request) error {
	f, err := p.open(r, "Records", "records")
	if err != nil {
		return err
	}
	if len(f.Workspaces) == 0 {
		return f.render(r, noShelfPage())
	}
	s, err := p.openShelf(r, f, strings.TrimPrefix(strings.TrimPrefix(r.URL.Path, "/records"), "/"))
	if err != nil {
		return err
	}
	if s.Section == "bin" {
		return f.render(r, binPage(s))
	}
	return f.render(r, shelfPage(s))
}

func (p recordPages) create(r request) error {
	n := record.New{Kind: record.Kind(r.FormValue("kind")), Name: r.FormValue("name"), View: r.viewSettings()}
	if n.Kind == record.Table {
		n.Columns = []record.ColumnEdit{{Column: sheet.Column{Name: "Name"}}}
	}
	made, err := p.records.Create(r.ctx, r.who, r.FormValue("workspace"), n)
	if err != nil {
		return err
	}
	return r.done("/records/" + made.ID + map[record.Kind]string{record.Document: "?edit=1", record.Table: "/columns"}[n.Kind])
}

// A recordView is a record on its page, or on a visitor's.
type recordView struct {
	record.Shown
	Status record.Status
	// Damage says why the content cannot be read.
	Damage string
	Query  record.Query
	// Address is the page's own, up to its next parameter.
	Address string
	Images  string
	Visitor bool
	// Links are those of preview and live, and Related is a view's table, or a translation's original.
	Links   map[policy.Environment]string
	Related record.Shown
	Editing bool
	Merged  bool
}

func (v recordView) writable() bool {
	return v.Rights.Write && v.Environment == policy.Dev && !v.Content.Absent()
}

func (v recordView) title() string { return cmp.Or(v.Content.Name, v.Name) }

// with returns the page's address with another sorting or cursor.
func (v recordView) with(sort string, down bool, cursor string) templ.SafeURL {
	return templ.SafeURL(v.Address) + link("q=%s&sort=%s&down=%s&cursor=%s", v.Query.Search, sort, flag(down), cursor)
}

// download returns the address of the file that holds what the page shows, with the rows of all its pages.
func (v recordView) download() templ.SafeURL {
	address := link("/api/v1/records/%s/export?environment=%s", v.ID, string(v.Environment))
	if v.Kind != record.Table {
		return address
	}
	return address + link("&search=%s&sort=%s&descending=%s&bom=1", v.Query.Search, v.Query.Sort, strconv.FormatBool(v.Query.Descending))
}

// review returns the address at which the draft is published. A view brings along a table that is missing or outdated there.
func (v recordView) review(to policy.Environment) templ.SafeURL {
	address := link("/records/review?workspace=%s&record=%s&to=%s", v.WorkspaceID, v.ID, string(to))
	if v.Related.Kind == record.Table && (v.Related.Behind(to) || !v.Related.In(to) && !v.Related.Binned()) {
		address += link("&record=%s", v.Related.ID)
	}
	return address
}

// openRecord starts a page about the record that the path names. A view with Damage comes with an error, and can still be shown.
func (p recordPages) openRecord(r request, env policy.Environment, q record.Query) (f frame, v recordView, err error) {
	f, err = p.open(r, "", "records")
	if err != nil {
		return f, v, err
	}
	shown, unread := p.records.Get(r.ctx, r.who, r.id(), env, q)
	if unread != nil && (shown.ID == "" || !store.IsDamage(unread)) {
		return f, v, unread
	}
	v = recordView{Shown: shown, Query: q, Images: ownImages(r)}
	v.Status, err = p.records.Status(r.ctx, v.Record)
	if err != nil {
		return f, v, err
	}
	f.Title, v.Address = v.title(), fmt.Sprintf("/records/%s?in=%s&", v.ID, v.Environment)
	v.Links = map[policy.Environment]string{policy.Preview: p.records.Link(v.Record, policy.Preview), policy.Live: p.records.Link(v.Record, policy.Live)}
	if unread != nil {
		v.Damage = edge.Fault(r.ctx, unread).Sentences()
		return f, v, unread
	}
	if related := cmp.Or(v.Content.View.Table, v.Content.Original); related != "" {
		v.Related, err = p.records.Get(r.ctx, r.who, related, policy.Dev, oneRow)
		if fault.Is(err, "not_found") || store.IsDamage(err) { // its own page says so
			err = nil
		}
	}
	return f, v, err
}

var oneRow = record.Query{Page: store.Page{Limit: 1}}

func (p recordPages) record(r request) error {
	f, v, err := p.openRecord(r, policy.Environment(r.FormValue("in")), r.rowQuery())
	if v.Damage != "" {
		r.w.Header().Set("Content-Type", "text/html; charset=utf-8")
		r.w.WriteHeader(http.StatusInternalServerError)
	} else if err != nil {
		return err
	}
	v.Editing, v.Merged = r.ticked("edit") && v.writable() && v.Kind == record.Document, r.ticked("merged")
	return f.render(r, recordPage(v))
}

func (p recordPages) save(r request) error {
	saved, merged, err := p.records.Save(r.ctx, r.who, r.id(), record.Edit{Text: r.FormValue("text"), Base: r.serial("base"), Overwrite: r.ticked("overwrite")})
	if merged && err == nil {
		return r.done("/records/" + saved.ID + "?merged=1")
	}
	return r.showRecord(saved, err)
}

func (p recordPages) history(r request) error {
	f, v, err := p.openRecord(r, policy.Dev, oneRow)
	if err != nil && v.Damage == "" {
		return err
	}
	entries, err := p.records.History(r.ctx, r.who, v.ID, store.Page{Cursor: r.FormValue("cursor")})
	if err != nil || len(entries.Items) == 0 {
		return cmp.Or[error](err, fault.NotFound("version before", r.FormValue("cursor")))
	}
	chosen, diff, err := p.records.Version(r.ctx, r.who, v.ID, cmp.Or(r.serial("version"), entries.Items[0].Number))
	if err != nil {
		return err
	}
	return f.render(r, historyPage(v, entries, r.FormValue("cursor"), chosen, diff))
}

var (
	// shortStatuses are for a list, where a status has little room.
	shortStatuses = map[record.Status]string{
		record.Changed: "Live · edited", record.Outdated: "Live · table edited", record.Broken: "Live · broken",
	}
	environmentWords = map[policy.Environment]string{policy.Dev: "Draft", policy.Preview: "Preview", policy.Live: "Live"}
)

var wordsAndGaps = regexp.MustCompile(`[\pL\pM\pN]+|(?s:.)`)

// marked splits two texts into their words that they share at both ends, and the ones between.
func marked(old, now string) (before, oldMiddle, nowMiddle, after string) {
	a := wordsAndGaps.FindAllString(old, -1)
	b := wordsAndGaps.FindAllString(now, -1)
	start, end := 0, 0
	for start < min(len(a), len(b)) && a[start] == b[start] {
		start++
	}
	for end < min(len(a), len(b))-start && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	return strings.Join(a[:start], ""), strings.Join(a[start:len(a)-end], ""), strings.Join(b[start:len(b)-end], ""), strings.Join(a[len(a)-end:], "")
}

// spaced writes a number with thin spaces between its thousands.
func spaced(number string) string {
	whole, fraction, hasFraction := strings.Cut(number, ".")
	for i := len(whole) - 3; i > 0 && whole[i-1] != '-' && len(strings.TrimPrefix(whole, "-")) > 4; i -= 3 {
		whole = whole[:i] + "\u202f" + whole[i:]
	}
	if hasFraction {
		return whole + "." + fraction
	}
	return whole
}

// barLength returns a bar's length, in per cent of the longest.
func barLength(g record.Group, all []record.Group) string {
	size := func(g record.Group) float64 { return g.Value.Abs().InexactFloat64() }
	longest := size(slices.MaxFunc(all, func(a, b record.Group) int { return cmp.Compare(size(a), size(b)) }))
	return fmt.Sprintf("%.1f%%", 100*size(g)/cmp.Or(longest, 1))
}
