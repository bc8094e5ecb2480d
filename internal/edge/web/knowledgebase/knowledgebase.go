// Package knowledgebase serves the pages of knowledge areas: their sources, their shares, and searching them.
// Start reading at [Register].
package knowledgebase

import (
	"slices"
	"strings"

	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/edge"
	"remit/internal/edge/web/ui"
	"remit/internal/lib/fault"
	"remit/internal/tools/knowledge"
	"remit/internal/tools/record"
)

type pages struct {
	areas      *knowledge.Areas
	org        *org.Org
	workspaces *workspace.Workspaces
	records    *record.Records
}

// A searchView is a question and what came of it.
type searchView struct {
	Query, Problem string
	Hits           []knowledge.Hit
}

type areaView struct {
	knowledge.Detail
	Search          searchView
	MayChange       bool
	ShareCandidates []org.Listed // who have no share yet
	Documents       []documentChoice
}

// A documentChoice is a document that can be added to an area.
type documentChoice struct{ ID, Name, Workspace string }

// Register adds the pages of knowledge areas.
func Register(
	site *ui.Site,
	areas *knowledge.Areas,
	o *org.Org,
	workspaces *workspace.Workspaces,
	records *record.Records,
) {
	p := pages{areas: areas, org: o, workspaces: workspaces, records: records}
	site.Handle("GET /knowledge", p.list)
	site.Handle("POST /knowledge", p.create)
	site.Handle("GET /knowledge/{id}", p.area)
	site.Handle("POST /knowledge/{id}", p.configure)
	site.Handle("POST /knowledge/{id}/delete", p.delete)
	site.Handle("POST /knowledge/{id}/sources", p.upload)
	site.Handle("POST /knowledge/{id}/documents", p.addDocument)
	site.Handle("POST /knowledge/{id}/sources/{source}/remove", p.removeSource)
	site.Handle("POST /knowledge/{id}/shares", p.share)
}

func (p pages) list(r ui.Request) error {
	all, err := p.areas.List(r.Context(), r.Who)
	if err != nil {
		return err
	}
	return r.Show("Knowledge", "knowledge", areasPage(all, p.search(r), r.Who.Role.May(org.Work)))
}

func (p pages) create(r ui.Request) error {
	a, err := p.areas.Create(r.Context(), r.Who, r.FormValue("name"))
	if err != nil {
		return err
	}
	return r.Redirect("/knowledge/" + a.ID)
}

func (p pages) configure(r ui.Request) error {
	if err := p.areas.Configure(r.Context(), r.Who, r.ID(), new(r.FormValue("name")), new(r.Ticked("everyone"))); err != nil {
		return err
	}
	return r.RedirectBack()
}

func (p pages) delete(r ui.Request) error {
	if err := p.areas.Delete(r.Context(), r.Who, r.ID()); err != nil {
		return err
	}
	return r.Redirect("/knowledge")
}

func (p pages) addDocument(r ui.Request) error {
	if _, err := p.areas.Link(r.Context(), r.Who, r.ID(), r.FormValue("record")); err != nil {
		return err
	}
	return r.RedirectBack()
}

func (p pages) removeSource(r ui.Request) error {
	if err := p.areas.Remove(r.Context(), r.Who, r.ID(), r.PathValue("source")); err != nil {
		return err
	}
	return r.RedirectBack()
}

func (p pages) share(r ui.Request) error {
	access := knowledge.Access(r.FormValue("access"))
	if err := p.areas.Share(r.Context(), r.Who, r.ID(), r.FormValue("person"), access); err != nil {
		return err
	}
	return r.RedirectBack()
}

// search runs the page's query, if it has one: in the area that the path names, or else in all.
func (p pages) search(r ui.Request) searchView {
	query := r.Trimmed("query")
	if query == "" {
		return searchView{}
	}
	hits, err := p.areas.Search(r.Context(), r.Who, r.ID(), query)
	if err != nil {
		return searchView{Query: query, Problem: edge.Fault(r.Context(), err).Sentences()}
	}
	return searchView{Query: query, Hits: hits}
}

func (p pages) area(r ui.Request) error {
	d, err := p.areas.Get(r.Context(), r.Who, r.ID())
	if err != nil {
		return err
	}
	people, err := p.org.People(r.Context(), r.Who)
	if err != nil {
		return err
	}
	people = slices.DeleteFunc(people, func(person org.Listed) bool {
		hasShare := slices.ContainsFunc(d.Shares, func(s knowledge.Share) bool { return s.PersonID == person.ID })
		return !person.Active || person.ID == d.OwnerID || hasShare
	})
	documents, err := p.documents(r, d.Items)
	if err != nil {
		return err
	}

	v := areaView{
		Detail:          d,
		Search:          p.search(r),
		MayChange:       d.Access != knowledge.Read && r.Who.Role.May(org.Work),
		ShareCandidates: people,
		Documents:       documents,
	}
	return r.Show(d.Name, "knowledge", areaPage(v))
}

// documents returns those that the person may read, and that are not among the sources.
func (p pages) documents(r ui.Request, sources []knowledge.Source) ([]documentChoice, error) {
	workspaces, err := p.workspaces.List(r.Context(), r.Who)
	if err != nil {
		return nil, err
	}
	var choices []documentChoice
	for _, w := range workspaces {
		all, err := p.records.List(r.Context(), r.Who, w.ID, record.Filter{})
		if err != nil {
			return nil, err
		}
		for _, d := range all {
			isSource := slices.ContainsFunc(sources, func(s knowledge.Source) bool { return s.RecordID.String == d.ID })
			if d.Kind == record.Document && !isSource {
				choices = append(choices, documentChoice{ID: d.ID, Name: d.Name, Workspace: w.Settings.Name})
			}
		}
	}
	return choices, nil
}

// upload goes on after a file that is refused, and names all such files at the end.
func (p pages) upload(r ui.Request) error {
	files, err := r.Uploads()
	if err != nil {
		return err
	}
	if len(files) == 0 {
		return fault.Invalid("choose a file first")
	}

	var refusals []string
	for _, f := range files {
		_, err := p.areas.Upload(r.Context(), r.Who, r.ID(), f.Name, f.Data)
		if fault.Is(err, "invalid") || fault.Is(err, "too_large") {
			refusals = append(refusals, strings.TrimSuffix(err.Error(), ".")+".")
		} else if err != nil {
			return err
		}
	}
	if len(refusals) > 0 {
		return fault.Invalid("added %d of %d. %s", len(files)-len(refusals), len(files), strings.Join(refusals, " "))
	}
	return r.RedirectBack()
}
