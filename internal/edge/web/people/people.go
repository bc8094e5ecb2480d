// Package people serves the page on which admins invite and manage people, and each person's own account
// (account.go). Start reading at [Register].
package people

import (
	"strings"

	"remit/internal/account/org"
	"remit/internal/edge/web/ui"
)

const peoplePath = "/settings/people"

type peoplePages struct {
	org *org.Org
	url string
}

type peopleView struct {
	Me       org.Actor
	People   []org.Listed
	Provider org.Provider // for the owner
	URL      string

	Link org.OneTimeLink // the invitation or reset link that has just been made
}

var roleSummaries = map[org.Role]string{
	org.Admin:   "manages people, models and settings",
	org.Editor:  "a member who also loosens levels and publishes",
	org.Member:  "works with agents, and decides their own cards",
	org.Viewer:  "only reads",
	org.Demo:    "only asks questions",
	org.Finance: "sees spending, and tops up the balance",
}

// Register adds the page on which admins manage people. The URL is the server's, as people reach it.
func Register(site *ui.Site, o *org.Org, url string) {
	p := peoplePages{org: o, url: url}
	site.Handle("GET "+peoplePath, p.list)
	site.Handle("POST "+peoplePath, p.makeLink)
	site.Handle("POST "+peoplePath+"/{id}", p.change)
	site.Handle("POST "+peoplePath+"/{id}/active", p.setActive)
	site.Handle("POST "+peoplePath+"/{id}/uninvite", p.uninvite)
	site.Handle("POST "+peoplePath+"/{id}/owner", p.handOver)
	site.Handle("POST /settings/oidc", p.setProvider)
	site.Handle("POST /settings/oidc/remove", p.removeProvider)
}

func (p peoplePages) change(r ui.Request) error {
	change := org.PersonChange{
		Profile: org.Profile{Name: new(r.FormValue("name")), Email: new(r.FormValue("email"))},
		Role:    new(org.Role(r.FormValue("role"))),
	}
	if _, err := p.org.ChangePerson(r.Context(), r.Who, r.ID(), change); err != nil {
		return err
	}
	return r.RedirectBack()
}

func (p peoplePages) setActive(r ui.Request) error {
	_, err := p.org.ChangePerson(r.Context(), r.Who, r.ID(), org.PersonChange{Active: new(r.Ticked("active"))})
	if err != nil {
		return err
	}
	return r.RedirectBack()
}

func (p peoplePages) uninvite(r ui.Request) error {
	if err := p.org.RevokeInvitation(r.Context(), r.Who, r.ID()); err != nil {
		return err
	}
	return r.RedirectBack()
}

func (p peoplePages) handOver(r ui.Request) error {
	if err := p.org.HandOver(r.Context(), r.Who, r.ID(), r.Ticked("confirm")); err != nil {
		return err
	}
	return r.RedirectBack()
}

func (p peoplePages) setProvider(r ui.Request) error {
	provider := org.Provider{
		Label:    r.FormValue("label"),
		Issuer:   r.FormValue("issuer"),
		ClientID: r.FormValue("client_id"),
		Secret:   r.FormValue("client_secret"),
		Domains:  strings.Fields(strings.ReplaceAll(r.FormValue("domains"), ",", " ")),
		Role:     org.Role(r.FormValue("role")),
	}
	if err := p.org.SetProvider(r.Context(), r.Who, provider); err != nil {
		return err
	}
	return r.RedirectBack()
}

func (p peoplePages) removeProvider(r ui.Request) error {
	if err := p.org.RemoveProvider(r.Context(), r.Who); err != nil {
		return err
	}
	return r.RedirectBack()
}

// makeLink leaves a new link for the next page to show, once.
func (p peoplePages) makeLink(r ui.Request) error {
	pass, err := p.requestedLink(r)
	if err != nil {
		return err
	}
	return ui.RedirectWithNote(r, peoplePath, pass)
}

// requestedLink makes what the pressed button asks for: a renewed invitation, a reset link or a new invitation.
func (p peoplePages) requestedLink(r ui.Request) (org.OneTimeLink, error) {
	if personID := r.FormValue("renew"); personID != "" {
		return p.org.RenewInvitation(r.Context(), r.Who, personID)
	}
	if personID := r.FormValue("reset"); personID != "" {
		return p.org.NewReset(r.Context(), r.Who, personID)
	}
	return p.org.Invite(r.Context(), r.Who, r.FormValue("name"), r.FormValue("email"), org.Role(r.FormValue("role")))
}

func (p peoplePages) list(r ui.Request) error {
	if err := r.Who.MustAdminister("manage people"); err != nil {
		return err
	}
	f, err := r.OpenFrame("People", "settings")
	if err != nil {
		return err
	}
	v := peopleView{Me: r.Who, URL: p.url}
	v.People, err = p.org.People(r.Context(), r.Who)
	if err != nil {
		return err
	}
	if r.Who.Role == org.Owner {
		v.Provider, err = p.org.Provider(r.Context(), r.Who)
		if err != nil {
			return err
		}
	}
	v.Link, err = ui.TakeNote[org.OneTimeLink](r)
	if err != nil {
		return err
	}
	return r.Render(f, peoplePage(v))
}

func linkHeading(p org.OneTimeLink) string {
	if p.Mailed {
		return "This link is being mailed to " + p.Person.Name
	}
	return "Send this link to " + p.Person.Name
}
