package web_test

import (
	"slices"
	"testing"

	"github.com/chromedp/chromedp"

	"remit/internal/edge/wire"
	"remit/internal/server/servertest"
	"remit/internal/storage/store/storetest"
)

func TestSettings(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	b.Write("../notes/a", "1")
	b.open("/settings/workspaces/" + b.Workspace)
	b.fill("[name=max_calls]", "30")
	b.fill("[name=folders]", "/")
	b.click("button", "Save")
	b.sees(".error", "cannot be a workspace")
	b.fill("[name=folders]", "~/project\r\r ~/notes ")
	b.click("button", "Save")
	b.sees(".saved", "Saved")
	if w := servertest.Get[wire.Workspace](b.World, "/workspaces/"+b.Workspace); w.MaxCalls != 30 || len(w.Folders) != 2 || w.NoNetwork {
		t.Errorf("the workspace is %+v", w)
	}
	b.fill(".end [name=name]", "TOKEN\thunter22\r")
	b.sees(".rows", "TOKEN=••")
	b.click("#level button", "Allow everything")
	b.sees(".dialog", "cannot be undone")
	b.click(".dialog button", "Raise the level")
	b.sees("#level [aria-pressed=true]", "Allow everything")

	b.click(".tabs a", "Organisation")
	b.fill("[name=hosts]", "wiki.internal")
	b.look("organisation")
	b.click("label", "looser levels")
	b.click("button", "Save")
	b.sees(".saved", "Saved")
	if s := servertest.Get[wire.Settings](b.World, "/settings"); *s.LooserLevels || !slices.Equal(s.Hosts, []string{"wiki.internal"}) {
		t.Errorf("the settings are %+v", s)
	}
	b.click(".tabs a", "Workspaces")
	b.sees(".rows", "Ask first")
	b.look("workspaces")

	b.Ends(b.Send("Look around", shell("ls")), "", "done")
	b.click(".sidebar a", "All and archived")
	b.sees(".rows", "Look around")
	b.look("conversations")
	b.click(".sidebar a", "Audit")
	b.click("a", "Verify")
	b.sees(".good", "entries are intact")
	b.look("audit")
	b.click(".sidebar a", "Help")
	b.sees("table", "asks twice")
	b.look("help")

	b.open("/settings/account")
	b.fill("#token [name=name]", "Nightly script\r")
	b.sees(".command", "REMIT_TOKEN=remit_")
	b.look("account")
	b.do(chromedp.EmulateViewport(390, 800))
	b.until(`find("#token p", "on a computer") && !find("#token button")`)
	b.do(chromedp.EmulateViewport(1280, 800))
	b.click("button", "Sign out")
	b.sees("h1", "Sign in")
	b.open("/approvals")
	b.sees("pre", "remit login")
	b.look("sign-in")
}

func TestWithNoWorkspaceTheFirstPageAsksForAFolder(t *testing.T) {
	t.Parallel()
	w := servertest.New(t)
	storetest.Exec(t, w.Server.DB, "DELETE FROM conversations; DELETE FROM workspaces")
	b := browse(w)
	b.sees("h2", "Choose a folder")
	b.look("no-workspace")
	b.fill("[name=folder]", "~/project\r")
	b.sees("h2", "What should be done in project?")
}
