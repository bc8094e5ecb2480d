package web

import (
	"strings"

	"remit/internal/account/org"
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

	Pass org.Pass // that has just been made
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
	route("GET "+peoplePath, p.list)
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

func (p peoplePages) makeLink(r request) (err error) {
	var pass org.Pass
	switch {
	case r.ticked("renew"):
		pass, err = p.org.RenewInvitation(r.ctx, r.who, r.FormValue("renew"))
	case r.ticked("reset"):
		pass, err = p.org.NewReset(r.ctx, r.who, r.FormValue("reset"))
	default:
		pass, err = p.org.Invite(r.ctx, r.who, r.FormValue("name"), r.FormValue("email"), org.Role(r.FormValue("role")))
	}
	if err != nil {
		return err
	}
	return doneWith(r, peoplePath, pass)
}

func (p peoplePages) list(r request) error {
	if err := r.who.MustAdminister("manage people"); err != nil {
		return err
	}
	f, err := p.open(r, "People", "settings")
	if err != nil {
		return err
	}
	v := peopleView{Me: r.who, URL: p.url}
	v.People, err = p.org.People(r.ctx, r.who)
	if err != nil {
		return err
	}
	if r.who.Role == org.Owner {
		v.Provider, err = p.org.Provider(r.ctx, r.who)
		if err != nil {
			return err
		}
	}
	v.Pass, err = takeNote[org.Pass](r)
	if err != nil {
		return err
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
