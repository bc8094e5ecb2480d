package web

import (
	"cmp"
	"slices"
	"strings"

	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/edge"
	"remit/internal/lib/fault"
	"remit/internal/tools/knowledge"
	"remit/internal/tools/record"
)

type knowledgePages struct {
	frames
	areas   *knowledge.Areas
	org     *org.Org
	spaces  *workspace.Workspaces
	records *record.Records
}

// A searchView is a question and what came of it.
type searchView struct {
	Query, Problem string
	Hits           []knowledge.Hit
}

type areaView struct {
	knowledge.Detail
	Search    searchView
	MayChange bool
	Strangers []org.Listed // who have no share yet
	Documents []documentChoice
}

// A documentChoice is a document that can be added to an area.
type documentChoice struct{ ID, Name, Workspace string }

func (p knowledgePages) register(route router) {
	k := p.areas
	route("GET /knowledge", func(r request) error {
		all, err := k.List(r.ctx, r.who)
		if err != nil {
			return err
		}
		return p.show(r, "Knowledge", "knowledge", areasPage(all, p.search(r), r.who.Role.May(org.Work)))
	})
	route("POST /knowledge", func(r request) error {
		a, err := k.Create(r.ctx, r.who, r.FormValue("name"))
		return r.to("/knowledge/"+a.ID, err)
	})
	route("GET /knowledge/{id}", p.area)
	route("POST /knowledge/{id}", func(r request) error {
		return r.back(k.Configure(r.ctx, r.who, r.id(), new(r.FormValue("name")), new(r.ticked("everyone"))))
	})
	route("POST /knowledge/{id}/delete", func(r request) error { return r.to("/knowledge", k.Delete(r.ctx, r.who, r.id())) })
	route("POST /knowledge/{id}/sources", p.upload)
	route("POST /knowledge/{id}/documents", func(r request) error {
		_, err := k.Link(r.ctx, r.who, r.id(), r.FormValue("record"))
		return r.back(err)
	})
	route("POST /knowledge/{id}/sources/{source}/remove", func(r request) error { return r.back(k.Remove(r.ctx, r.who, r.id(), r.PathValue("source"))) })
	route("POST /knowledge/{id}/shares", func(r request) error {
		return r.back(k.Share(r.ctx, r.who, r.id(), r.FormValue("person"), knowledge.Access(r.FormValue("access"))))
	})
}

func (p knowledgePages) search(r request) (v searchView) {
	v.Query = strings.TrimSpace(r.FormValue("query"))
	if v.Query != "" {
		var err error
		v.Hits, err = p.areas.Search(r.ctx, r.who, r.id(), v.Query)
		if err != nil {
			v.Problem = edge.Fault(r.ctx, err).Sentences()
		}
	}
	return v
}

func (p knowledgePages) area(r request) error {
	d, err := p.areas.Get(r.ctx, r.who, r.id())
	if err != nil {
		return err
	}
	people, err := p.org.People(r.ctx, r.who)
	if err != nil {
		return err
	}
	people = slices.DeleteFunc(people, func(p org.Listed) bool {
		return !p.Active || p.ID == d.OwnerID || slices.ContainsFunc(d.Shares, func(s knowledge.Share) bool { return s.PersonID == p.ID })
	})
	documents, err := p.documents(r, d.Items)
	if err != nil {
		return err
	}
	return p.show(r, d.Name, "knowledge", areaPage(areaView{d, p.search(r), d.Access != knowledge.Read && r.who.Role.May(org.Work), people, documents}))
}

// documents returns those that the person may read, and that are not among the sources.
func (p knowledgePages) documents(r request, sources []knowledge.Source) (choices []documentChoice, err error) {
	spaces, err := p.spaces.List(r.ctx, r.who)
	for _, w := range spaces {
		all, err := p.records.List(r.ctx, r.who, w.ID, record.Filter{})
		if err != nil {
			return nil, err
		}
		for _, d := range all {
			if d.Kind == record.Document && !slices.ContainsFunc(sources, func(s knowledge.Source) bool { return s.RecordID.String == d.ID }) {
				choices = append(choices, documentChoice{d.ID, d.Name, w.Settings.Name})
			}
		}
	}
	return choices, err
}

// upload goes on after a file that is refused.
func (p knowledgePages) upload(r request) error {
	files, err := uploads(r)
	if err != nil || len(files) == 0 {
		return cmp.Or[error](err, fault.Invalid("choose a file first"))
	}
	var refusals []string
	for _, f := range files {
		_, err := p.areas.Upload(r.ctx, r.who, r.id(), f.Name, f.Data)
		if fault.Is(err, "invalid") || fault.Is(err, "too_large") {
			refusals = append(refusals, strings.TrimSuffix(err.Error(), ".")+".")
		} else if err != nil {
			return err
		}
	}
	if len(refusals) > 0 {
		return fault.Invalid("added %d of %d. %s", len(files)-len(refusals), len(files), strings.Join(refusals, " "))
	}
	return r.back(nil)
}
