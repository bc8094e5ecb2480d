package web

import (
	"strings"

	"remit/internal/edge"
	"remit/internal/org"
)

const peoplePath = "/settings/people"

type peoplePages struct {
	frames
	org *org.Org
	url string
}

type peopleView struct {
	Me       org.Actor
	People   []org.Listed
	Provider org.Provider // for the owner
	URL      string

	Pass    org.Pass   // that has just been made
	Typed   org.Person // in an invitation that was refused
	Problem string
}

var roleSummaries = map[org.Role]string{
	org.Admin:   "manages people, models and settings",
	org.Editor:  "a member who also loosens levels and publishes",
	org.Member:  "works with agents, and decides their own cards",
	org.Viewer:  "only reads",
	org.Demo:    "only asks questions",
	org.Finance: "sees spending, and tops up the balance",
}

func (p peoplePages) register(route router) {
	route("GET "+peoplePath, func(r request) error { return p.list(r, peopleView{}, nil) })
	route("POST "+peoplePath, p.makeLink)
	route("POST "+peoplePath+"/{id}", func(r request) error {
		c := org.PersonChange{Profile: org.Profile{Name: new(r.FormValue("name")), Email: new(r.FormValue("email"))}, Role: new(org.Role(r.FormValue("role")))}
		_, err := p.org.ChangePerson(r.ctx, r.who, r.id(), c)
		return r.back(err)
	})
	route("POST "+peoplePath+"/{id}/active", func(r request) error {
		_, err := p.org.ChangePerson(r.ctx, r.who, r.id(), org.PersonChange{Active: new(r.ticked("active"))})
		return r.back(err)
	})
	route("POST "+peoplePath+"/{id}/uninvite", func(r request) error { return r.back(p.org.RevokeInvitation(r.ctx, r.who, r.id())) })
	route("POST "+peoplePath+"/{id}/owner", func(r request) error { return r.back(p.org.HandOver(r.ctx, r.who, r.id(), r.ticked("confirm"))) })
	route("POST /settings/oidc", func(r request) error {
		return r.back(p.org.SetProvider(r.ctx, r.who, org.Provider{
			Label: r.FormValue("label"), Issuer: r.FormValue("issuer"), ClientID: r.FormValue("client_id"), Secret: r.FormValue("client_secret"),
			Domains: strings.Fields(strings.ReplaceAll(r.FormValue("domains"), ",", " ")), Role: org.Role(r.FormValue("role")),
		}))
	})
	route("POST /settings/oidc/remove", func(r request) error { return r.back(p.org.RemoveProvider(r.ctx, r.who)) })
}

// makeLink answers with the page itself, since a link is shown once and kept nowhere.
func (p peoplePages) makeLink(r request) (err error) {
	var v peopleView
	switch {
	case r.ticked("renew"):
		v.Pass, err = p.org.RenewInvitation(r.ctx, r.who, r.FormValue("renew"))
	case r.ticked("reset"):
		v.Pass, err = p.org.NewReset(r.ctx, r.who, r.FormValue("reset"))
	default:
		typed := org.Person{Name: r.FormValue("name"), Email: r.FormValue("email"), Role: org.Role(r.FormValue("role"))}
		if v.Pass, err = p.org.Invite(r.ctx, r.who, typed.Name, typed.Email, typed.Role); err != nil {
			v.Typed = typed
		}
	}
	return p.list(r, v, err)
}

func (p peoplePages) list(r request, v peopleView, refusal error) (err error) {
	if err := r.who.MustAdminister("manage people"); err != nil {
		return err
	}
	f, err := p.open(r, "People", "settings")
	if err != nil {
		return err
	}
	v.Me, v.URL = r.who, p.url
	if v.People, err = p.org.People(r.ctx, r.who); err != nil {
		return err
	}
	if r.who.Role == org.Owner {
		if v.Provider, err = p.org.Provider(r.ctx, r.who); err != nil {
			return err
		}
	}
	if refusal != nil {
		v.Pass, v.Problem = org.Pass{}, edge.Fault(r.ctx, refusal).Sentences()
	}
	return f.render(r, peoplePage(v))
}

// onlyLocal reports whether links lead nowhere from another machine.
func (v peopleView) onlyLocal() bool {
	return strings.HasPrefix(v.URL, "http://127.") || strings.HasPrefix(v.URL, "http://[::1]")
}

func passHeading(p org.Pass) string {
	if p.Mailed {
		return "This link is being mailed to " + p.Person.Name
	}
	return "Send this link to " + p.Person.Name
}
