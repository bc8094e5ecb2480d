package web

import (
	"slices"

	"remit/internal/account/org"
	"remit/internal/account/workspace"
)

var accessSummaries = map[workspace.Access]string{
	workspace.Read:    "only looks",
	workspace.Work:    "has their own conversations and cards",
	workspace.Publish: "works, and publishes if their role may",
}

func (p workspacePages) registerShares(route router) {
	ws := p.workspaces
	route("POST "+workspacesPath+"/{id}/shares", func(r request) error {
		return r.back(ws.Share(r.ctx, r.who, r.id(), r.FormValue("person"), workspace.Access(r.FormValue("access"))))
	})
	route("POST "+workspacesPath+"/{id}/shares/{person}/remove", func(r request) error {
		err := ws.Unshare(r.ctx, r.who, r.id(), r.PathValue("person"))
		if err == nil && r.PathValue("person") == r.who.ID {
			return r.done(workspacesPath)
		}
		return r.back(err)
	})
	route("POST "+workspacesPath+"/{id}/shares/{person}/owner", func(r request) error {
		return r.back(ws.HandOver(r.ctx, r.who, r.id(), r.PathValue("person"), r.ticked("confirm")))
	})
	route("POST "+workspacesPath+"/{id}/take-over", func(r request) error { return r.back(ws.TakeOver(r.ctx, r.who, r.id())) })
}

// strangers returns the active people who have no share yet.
func (v workspaceView) strangers() []org.Listed {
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
