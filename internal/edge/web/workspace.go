package web

import (
	"cmp"
	"strings"

	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/gate"
	"remit/internal/undo"
)

const workspacesPath = "/settings/workspaces"

type workspacePages struct {
	frames
	gate     *gate.Gate
	org      *org.Org
	versions *undo.Keeper
}

func (p workspacePages) register(route router) {
	ws := p.workspaces
	p.registerShares(route)
	route("GET "+workspacesPath, p.list)
	route("POST "+workspacesPath, func(r request) error {
		w, err := ws.Open(r.ctx, r.who, strings.TrimSpace(r.FormValue("folder")), workspace.Shell{})
		if err != nil {
			return err
		}
		return r.done("/?workspace=" + w.ID)
	})
	route("POST "+workspacesPath+"/managed", func(r request) error {
		w, err := ws.Manage(r.ctx, r.who, r.FormValue("name"))
		if err != nil {
			return err
		}
		return r.done("/?workspace=" + w.ID)
	})
	route("GET "+workspacesPath+"/{id}", p.settings)
	route("POST "+workspacesPath+"/{id}", p.save)
	route("POST "+workspacesPath+"/{id}/move", func(r request) error {
		move := workspace.Move{From: r.FormValue("from"), To: strings.TrimSpace(r.FormValue("to"))}
		return r.back(p.versions.Move(r.ctx, r.who, ws, r.id(), move))
	})
	route("POST "+workspacesPath+"/{id}/remove", func(r request) error { return r.to(workspacesPath, ws.Remove(r.ctx, r.who, r.id())) })
	route("POST "+workspacesPath+"/{id}/variables", func(r request) error {
		return r.back(ws.SetVariable(r.ctx, r.who, workspace.Variable{
			WorkspaceID: r.id(), Name: strings.TrimSpace(r.FormValue("name")), Value: r.FormValue("value"), Secret: r.ticked("secret"),
		}))
	})
	route("POST "+workspacesPath+"/{id}/variables/remove", func(r request) error {
		return r.back(ws.RemoveVariable(r.ctx, r.who, r.id(), r.FormValue("name")))
	})
	route("POST "+workspacesPath+"/{id}/rules/remove", func(r request) error { return r.back(ws.Forget(r.ctx, r.who, r.id(), r.FormValue("rule"))) })
	route("POST "+workspacesPath+"/{id}/rules/clear", func(r request) error {
		_, err := ws.ForgetAll(r.ctx, r.who, r.id())
		return r.back(err)
	})
}

func (p workspacePages) list(r request) error {
	seats, err := p.workspaces.Seats(r.ctx, r.who)
	if err != nil {
		return err
	}
	var orphans []workspace.Seat
	if r.who.IsAdmin() {
		orphans, err = p.workspaces.Orphans(r.ctx, r.who)
		if err != nil {
			return err
		}
	}
	return p.show(r, "Workspaces", "settings", workspacesPage(seats, orphans, r.who))
}

type workspaceView struct {
	workspace.Seat
	Shield    gate.Shield
	Org       org.Settings
	Rules     []workspace.Remembered
	Variables []workspace.Variable
	Members   []workspace.Member
	People    []org.Listed
	Me        org.Actor
}

// mayWork and mayChange choose what the page offers. The operations decide.
func (v workspaceView) mayWork() bool   { return v.Access.MustWork(v.Me) == nil }
func (v workspaceView) mayChange() bool { return v.Access == workspace.Own && v.mayWork() }

func (v workspaceView) mayForget(r workspace.Remembered) bool {
	return v.mayChange() || v.mayWork() && r.ConversationID != ""
}

func (p workspacePages) settings(r request) error {
	f, err := p.open(r, "Workspace settings", "settings")
	if err != nil {
		return err
	}
	v := workspaceView{Me: r.who}
	v.Seat, err = p.workspaces.Seat(r.ctx, r.who, r.id())
	if err != nil {
		return err
	}
	v.Shield, err = p.gate.Shield(r.ctx, r.who, r.id(), "")
	if err != nil {
		return err
	}
	v.Rules, err = p.workspaces.Rules(r.ctx, r.who, r.id())
	if err != nil {
		return err
	}
	if v.mayWork() {
		v.Variables, err = p.workspaces.Variables(r.ctx, r.who, r.id())
		if err != nil {
			return err
		}
	}
	v.Members, err = p.workspaces.Members(r.ctx, r.who, r.id())
	if err != nil {
		return err
	}
	v.People, err = p.org.People(r.ctx, r.who)
	if err != nil {
		return err
	}
	v.Org, err = p.org.Settings(r.ctx, r.who)
	if err != nil {
		return err
	}
	return f.render(r, workspacePage(v))
}

func (p workspacePages) save(r request) error {
	warn, badWarn := r.number("warn_calls")
	most, badMost := r.number("max_calls")
	if err := cmp.Or(badWarn, badMost); err != nil {
		return err
	}
	_, err := p.workspaces.Configure(r.ctx, r.who, r.id(), workspace.Change{
		Name: new(r.FormValue("name")), Folders: r.lines("folders"), WarnCalls: &warn, MaxCalls: &most, NoNetwork: new(!r.ticked("network")),
		DeleteScratch: new(r.ticked("delete_scratch")), RequireGrants: new(r.ticked("require_grants")),
	})
	return r.back(err)
}
