package workspaces

import (
	"slices"

	"github.com/a-h/templ"

	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/edge/web/ui"
)

var accessSummaries = map[workspace.Access]string{
	workspace.Read:    "only looks",
	workspace.Work:    "has their own conversations and cards",
	workspace.Publish: "works, and publishes if their role may",
}

func (p pages) registerShares(site *ui.Site) {
	site.Handle("POST "+workspacesPath+"/{id}/shares", p.share)
	site.Handle("POST "+workspacesPath+"/{id}/shares/{person}/remove", p.unshare)
	site.Handle("POST "+workspacesPath+"/{id}/shares/{person}/owner", p.handOver)
	site.Handle("POST "+workspacesPath+"/{id}/take-over", p.takeOver)
}

func (p pages) share(r ui.Request) error {
	access := workspace.Access(r.FormValue("access"))
	if err := p.workspaces.Share(r.Context(), r.Who, r.ID(), r.FormValue("person"), access); err != nil {
		return err
	}
	return r.RedirectBack()
}

func (p pages) unshare(r ui.Request) error {
	personID := r.PathValue("person")
	if err := p.workspaces.Unshare(r.Context(), r.Who, r.ID(), personID); err != nil {
		return err
	}
	if personID == r.Who.ID { // they have left, and can no longer open its page
		return r.Redirect(workspacesPath)
	}
	return r.RedirectBack()
}

func (p pages) handOver(r ui.Request) error {
	if err := p.workspaces.HandOver(r.Context(), r.Who, r.ID(), r.PathValue("person"), r.Ticked("confirm")); err != nil {
		return err
	}
	return r.RedirectBack()
}

func (p pages) takeOver(r ui.Request) error {
	if err := p.workspaces.TakeOver(r.Context(), r.Who, r.ID()); err != nil {
		return err
	}
	return r.RedirectBack()
}

// shareCandidates returns the active people who have no share yet.
func (v workspaceView) shareCandidates() []org.Listed {
	return slices.DeleteFunc(slices.Clone(v.People), func(p org.Listed) bool {
		return !p.Active || slices.ContainsFunc(v.Members, func(m workspace.Member) bool { return m.PersonID == p.ID })
	})
}

// person returns a member's account. That of someone deactivated is known only to admins.
func (v workspaceView) person(m workspace.Member) org.Person {
	if i := slices.IndexFunc(v.People, func(p org.Listed) bool { return p.ID == m.PersonID }); i >= 0 {
		return v.People[i].Person
	}
	return org.Person{}
}

// shareLink is the address of an action on one person's share.
func (v workspaceView) shareLink(personID, action string) templ.SafeURL {
	return ui.Link(workspacesPath+"/%s/shares/%s/%s", v.ID, personID, action)
}
