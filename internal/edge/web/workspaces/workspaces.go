// Package workspaces serves the list of workspaces, and each one's settings: level, shares (share.go), remembered
// decisions, folders and variables. Start reading at [Register].
package workspaces

import (
	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/edge/web/ui"
	"remit/internal/gate"
	"remit/internal/undo"
)

const workspacesPath = "/settings/workspaces"

type pages struct {
	workspaces *workspace.Workspaces
	gate       *gate.Gate
	org        *org.Org
	versions   *undo.Keeper
}

// Register adds the pages of workspaces.
func Register(site *ui.Site, workspaces *workspace.Workspaces, g *gate.Gate, o *org.Org, versions *undo.Keeper) {
	p := pages{workspaces: workspaces, gate: g, org: o, versions: versions}
	p.registerShares(site)
	site.Handle("GET "+workspacesPath, p.list)
	site.Handle("POST "+workspacesPath, p.attach)
	site.Handle("POST "+workspacesPath+"/managed", p.create)
	site.Handle("GET "+workspacesPath+"/{id}", p.settings)
	site.Handle("POST "+workspacesPath+"/{id}", p.save)
	site.Handle("POST "+workspacesPath+"/{id}/move", p.move)
	site.Handle("POST "+workspacesPath+"/{id}/remove", p.remove)
	site.Handle("POST "+workspacesPath+"/{id}/variables", p.setVariable)
	site.Handle("POST "+workspacesPath+"/{id}/variables/remove", p.removeVariable)
	site.Handle("POST "+workspacesPath+"/{id}/rules/remove", p.forgetRule)
	site.Handle("POST "+workspacesPath+"/{id}/rules/clear", p.forgetAllRules)
}

func (p pages) attach(r ui.Request) error {
	w, err := p.workspaces.Open(r.Context(), r.Who, r.Trimmed("folder"), workspace.Shell{})
	if err != nil {
		return err
	}
	return r.Redirect("/?workspace=" + w.ID)
}

func (p pages) create(r ui.Request) error {
	w, err := p.workspaces.Manage(r.Context(), r.Who, r.FormValue("name"))
	if err != nil {
		return err
	}
	return r.Redirect("/?workspace=" + w.ID)
}

func (p pages) move(r ui.Request) error {
	move := workspace.Move{From: r.FormValue("from"), To: r.Trimmed("to")}
	if err := p.versions.Move(r.Context(), r.Who, p.workspaces, r.ID(), move); err != nil {
		return err
	}
	return r.RedirectBack()
}

func (p pages) remove(r ui.Request) error {
	if err := p.workspaces.Remove(r.Context(), r.Who, r.ID()); err != nil {
		return err
	}
	return r.Redirect(workspacesPath)
}

func (p pages) setVariable(r ui.Request) error {
	variable := workspace.Variable{
		WorkspaceID: r.ID(),
		Name:        r.Trimmed("name"),
		Value:       r.FormValue("value"),
		Secret:      r.Ticked("secret"),
	}
	if err := p.workspaces.SetVariable(r.Context(), r.Who, variable); err != nil {
		return err
	}
	return r.RedirectBack()
}

func (p pages) removeVariable(r ui.Request) error {
	if err := p.workspaces.RemoveVariable(r.Context(), r.Who, r.ID(), r.FormValue("name")); err != nil {
		return err
	}
	return r.RedirectBack()
}

func (p pages) forgetRule(r ui.Request) error {
	if err := p.workspaces.Forget(r.Context(), r.Who, r.ID(), r.FormValue("rule")); err != nil {
		return err
	}
	return r.RedirectBack()
}

func (p pages) forgetAllRules(r ui.Request) error {
	if _, err := p.workspaces.ForgetAll(r.Context(), r.Who, r.ID()); err != nil {
		return err
	}
	return r.RedirectBack()
}

func (p pages) list(r ui.Request) error {
	all, err := p.workspaces.Memberships(r.Context(), r.Who)
	if err != nil {
		return err
	}
	var orphans []workspace.Membership
	if r.Who.IsAdmin() {
		orphans, err = p.workspaces.Orphans(r.Context(), r.Who)
		if err != nil {
			return err
		}
	}
	return r.Show("Workspaces", "settings", workspacesPage(all, orphans, r.Who))
}

type workspaceView struct {
	workspace.Membership
	Shield    gate.Shield
	Org       org.Settings
	Rules     []workspace.Remembered
	Variables []workspace.Variable
	Members   []workspace.Member
	People    []org.Listed
	Me        org.Actor
}

// mayWork and mayChange choose what the page offers. The operations decide.
func (v workspaceView) mayWork() bool { return v.Access.MustWork(v.Me) == nil }

func (v workspaceView) mayChange() bool { return v.Access == workspace.Own && v.mayWork() }

func (v workspaceView) mayForget(r workspace.Remembered) bool {
	if r.ConversationID != "" { // it was remembered for one of the person's own conversations
		return v.mayWork()
	}
	return v.mayChange()
}

func (p pages) settings(r ui.Request) error {
	f, err := r.OpenFrame("Workspace settings", "settings")
	if err != nil {
		return err
	}
	v := workspaceView{Me: r.Who}
	v.Membership, err = p.workspaces.GetMembership(r.Context(), r.Who, r.ID())
	if err != nil {
		return err
	}
	v.Shield, err = p.gate.Shield(r.Context(), r.Who, r.ID(), "")
	if err != nil {
		return err
	}
	v.Rules, err = p.workspaces.Rules(r.Context(), r.Who, r.ID())
	if err != nil {
		return err
	}
	if v.mayWork() {
		v.Variables, err = p.workspaces.Variables(r.Context(), r.Who, r.ID())
		if err != nil {
			return err
		}
	}
	v.Members, err = p.workspaces.Members(r.Context(), r.Who, r.ID())
	if err != nil {
		return err
	}
	v.People, err = p.org.People(r.Context(), r.Who)
	if err != nil {
		return err
	}
	v.Org, err = p.org.Settings(r.Context(), r.Who)
	if err != nil {
		return err
	}
	return r.Render(f, workspacePage(v))
}

func (p pages) save(r ui.Request) error {
	warnCalls, err := r.Number("warn_calls")
	if err != nil {
		return err
	}
	maxCalls, err := r.Number("max_calls")
	if err != nil {
		return err
	}
	_, err = p.workspaces.Configure(r.Context(), r.Who, r.ID(), workspace.Change{
		Name:          new(r.FormValue("name")),
		Folders:       new(r.Lines("folders")),
		WarnCalls:     &warnCalls,
		MaxCalls:      &maxCalls,
		NoNetwork:     new(!r.Ticked("network")),
		DeleteScratch: new(r.Ticked("delete_scratch")),
		RequireGrants: new(r.Ticked("require_grants")),
	})
	if err != nil {
		return err
	}
	return r.RedirectBack()
}
