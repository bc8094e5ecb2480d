package records

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"

	"github.com/a-h/templ"

	"remit/internal/decide/policy"
	"remit/internal/edge"
	"remit/internal/edge/web/ui"
	"remit/internal/lib/fault"
	"remit/internal/storage/store"
	"remit/internal/tools/record"
)

// A recordView is a record on its page, or on a visitor's.
type recordView struct {
	record.Shown
	Status record.Status
	// damage says why the content cannot be read, if it cannot.
	damage *fault.Error
	Query  record.Query
	// Address is the page's own, up to its next parameter.
	Address string
	Images  string // the path under which its pictures are served
	Visitor bool   // it is shown to someone who has only a link
	// Links are the addresses of preview and live.
	Links map[policy.Environment]string
	// Related is a view's table, or a translation's original.
	Related record.Shown
	Editing bool
	Merged  bool // the last save was merged with someone else's
}

func (v recordView) writable() bool {
	return v.Rights.Write && v.Environment == policy.Dev && !v.Content.Absent()
}

func (v recordView) title() string { return cmp.Or(v.Content.Name, v.Name) }

// with returns the page's address with another sorting or cursor.
func (v recordView) with(sort string, down bool, cursor string) templ.SafeURL {
	return templ.SafeURL(v.Address) + ui.Link("q=%s&sort=%s&down=%s&cursor=%s", v.Query.Search, sort, ui.Flag(down), cursor)
}

// download returns the address of the file that holds what the page shows, with the rows of all its pages.
func (v recordView) download() templ.SafeURL {
	address := ui.Link("/api/v1/records/%s/export?environment=%s", v.ID, string(v.Environment))
	if v.Kind != record.Table {
		return address
	}
	descending := strconv.FormatBool(v.Query.Descending)
	return address + ui.Link("&search=%s&sort=%s&descending=%s&bom=1", v.Query.Search, v.Query.Sort, descending)
}

// review returns the address at which the draft is published. A view brings along a table that is missing or
// outdated there.
func (v recordView) review(to policy.Environment) templ.SafeURL {
	address := ui.Link("/records/review?workspace=%s&record=%s&to=%s", v.WorkspaceID, v.ID, string(to))
	if v.Related.Kind != record.Table {
		return address
	}
	missing := !v.Related.In(to) && !v.Related.Binned()
	if missing || v.Related.Behind(to) {
		address += ui.Link("&record=%s", v.Related.ID)
	}
	return address
}

// rowLink leads to a row's own page, which leads back to this page with its sorting and cursor.
func (v recordView) rowLink(row record.Row) templ.SafeURL {
	back := v.with(v.Query.Sort, v.Query.Descending, v.Query.Cursor)
	return ui.Link("/records/%s/row?row=%s&back=%s", v.ID, fmt.Sprint(row.ID), string(back))
}

// openRecord starts a page that needs the content of the record that the path names.
func (p pages) openRecord(r ui.Request, env policy.Environment, q record.Query) (ui.Frame, recordView, error) {
	f, v, err := p.openEvenIfDamaged(r, env, q)
	if err != nil {
		return ui.Frame{}, recordView{}, err
	}
	if v.damage != nil {
		return ui.Frame{}, recordView{}, v.damage
	}
	return f, v, nil
}

// openEvenIfDamaged is openRecord for a page that can be shown without the content. If that cannot be read, the
// view says why.
func (p pages) openEvenIfDamaged(r ui.Request, env policy.Environment, q record.Query) (ui.Frame, recordView, error) {
	f, err := r.OpenFrame("", "records")
	if err != nil {
		return ui.Frame{}, recordView{}, err
	}
	shown, err := p.records.Get(r.Context(), r.Who, r.ID(), env, q)
	v := recordView{Shown: shown, Query: q, Images: ownImages(r)}
	if store.IsDamage(err) && shown.ID != "" {
		v.damage = edge.Fault(r.Context(), err)
	} else if err != nil {
		return ui.Frame{}, recordView{}, err
	}

	v.Status, err = p.records.Status(r.Context(), v.Record)
	if err != nil {
		return ui.Frame{}, recordView{}, err
	}
	f.Title = v.title()
	v.Address = fmt.Sprintf("/records/%s?in=%s&", v.ID, v.Environment)
	v.Links = map[policy.Environment]string{
		policy.Preview: p.records.Link(v.Record, policy.Preview),
		policy.Live:    p.records.Link(v.Record, policy.Live),
	}
	if v.damage == nil {
		v.Related, err = p.related(r, shown)
		if err != nil {
			return ui.Frame{}, recordView{}, err
		}
	}
	return f, v, nil
}

// related returns a view's table, or a translation's original. One that has gone or is damaged is no error
// here: its own page says so.
func (p pages) related(r ui.Request, shown record.Shown) (record.Shown, error) {
	id := cmp.Or(shown.Content.View.Table, shown.Content.Original)
	if id == "" {
		return record.Shown{}, nil
	}
	related, err := p.records.Get(r.Context(), r.Who, id, policy.Dev, oneRow)
	if fault.Is(err, "not_found") || store.IsDamage(err) {
		return related, nil
	}
	if err != nil {
		return record.Shown{}, err
	}
	return related, nil
}

// oneRow is the query of a page that needs a table's columns, and not its rows.
var oneRow = record.Query{Page: store.Page{Limit: 1}}

func (p pages) record(r ui.Request) error {
	f, v, err := p.openEvenIfDamaged(r, policy.Environment(r.FormValue("in")), rowQuery(r))
	if err != nil {
		return err
	}
	if v.damage != nil {
		r.Writer.Header().Set("Content-Type", "text/html; charset=utf-8")
		r.Writer.WriteHeader(http.StatusInternalServerError)
	}
	v.Editing = r.Ticked("edit") && v.writable() && v.Kind == record.Document
	v.Merged = r.Ticked("merged")
	return r.Render(f, recordPage(v))
}

func (p pages) save(r ui.Request) error {
	edit := record.Edit{Text: r.FormValue("text"), Base: formInt(r, "base"), Overwrite: r.Ticked("overwrite")}
	saved, merged, err := p.records.Save(r.Context(), r.Who, r.ID(), edit)
	if err != nil {
		return err
	}
	if merged {
		return r.Redirect("/records/" + saved.ID + "?merged=1")
	}
	return r.Redirect("/records/" + saved.ID)
}

// history also opens for a damaged record, since an earlier version is restored from there.
func (p pages) history(r ui.Request) error {
	f, v, err := p.openEvenIfDamaged(r, policy.Dev, oneRow)
	if err != nil {
		return err
	}
	entries, err := p.records.History(r.Context(), r.Who, v.ID, r.Page())
	if err != nil {
		return err
	}
	if len(entries.Items) == 0 {
		return fault.NotFound("version before", r.FormValue("cursor"))
	}
	number := cmp.Or(formInt(r, "version"), entries.Items[0].Number)
	chosen, diff, err := p.records.Version(r.Context(), r.Who, v.ID, number)
	if err != nil {
		return err
	}
	return r.Render(f, historyPage(v, entries, r.FormValue("cursor"), chosen, diff))
}

// publishingHints say what each environment is for, on the tab of one that the record is not in.
var publishingHints = map[policy.Environment]string{
	policy.Preview: "A preview has a link of its own, for reviewers.",
	policy.Live:    "Once it is, anyone with its link can read it.",
}
