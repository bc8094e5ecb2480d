package web_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"remit/internal/automation/deliver/delivertest"
	"remit/internal/edge/wire"
	"remit/internal/server/servertest"
)

func TestAFormThatWasLeftOpenUndoesNothing(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	other := b.Join("Ada", "admin")
	bo := b.Join("Bo", "editor")
	settings := func() wire.Settings { return servertest.Get[wire.Settings](b.World, "/settings") }

	b.open("/settings/organisation")
	servertest.Call[wire.Settings](other, "PATCH", "/settings", wire.SettingsChange{RequireGrants: new(true), ActiveTasks: new(3)})
	b.fill("[name=hosts]", "wiki.internal")
	b.fill("[name=active_tasks]", "7\r")
	b.until(`find(".error") || find(".saved")`)
	if s := settings(); !s.RequireGrants || s.ActiveTasks != 3 {
		t.Fatalf("the other admin's change is undone: %+v", s)
	}
	b.sees(".error", "“Require grants” is now on. “Active tasks for each person” is now “3”, and the field still holds yours.")
	b.until(`find("[name=require_grants]").checked && find("[name=active_tasks]").value === "7"`)
	b.look("form-conflict")
	b.click("button", "Save")
	b.sees(".saved", "Saved")
	if s := settings(); !s.RequireGrants || s.ActiveTasks != 7 || !slices.Equal(s.Hosts, []string{"wiki.internal"}) {
		t.Errorf("the settings are %+v", s)
	}

	b.open("/settings/people")
	servertest.Call[wire.Person](other, "PATCH", "/people/"+bo.Me(), wire.PersonChange{Role: new("viewer")})
	b.click("summary", "Bo")
	b.fill(".people [open] [name=name]", "Bo Berg\r")
	b.sees(".error", "“Role” is now “viewer")
	b.click(".people [open] button", "Save")
	b.sees(".saved", "Saved")
	if me := servertest.Get[wire.Actor](bo, "/me"); me.Role != "viewer" || me.Name != "Bo Berg" {
		t.Errorf("Bo is %+v", me)
	}

	// A share that has been ended is not made again.
	share := "/workspaces/" + b.Workspace + "/shares/" + other.Me()
	servertest.Call[servertest.None](b.World, "PUT", share, wire.NewShare{Access: "work"})
	b.open("/settings/workspaces/" + b.Workspace)
	servertest.Call[servertest.None, servertest.None](b.World, "DELETE", share, nil)
	b.text(`[...document.querySelectorAll("#shares details button")].find((b) => b.textContent === "Save").click(), ""`)
	b.until(`document.querySelector("#shares .error")?.textContent.includes("changed or removed") ||
		!document.querySelector("#shares details")`)
	servertest.Refused[servertest.None](other, "not_found", "GET", "/workspaces/"+b.Workspace, nil)
}

// Each form is open in the browser while a field that is left alone there changes elsewhere.
func TestEveryKindOfEditShowsAConflict(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	call := func(method, path, body string) { servertest.Call[wire.JSON](b.World, method, path, wire.JSON(body)) }
	made := func(path, body string) string {
		return servertest.Call[struct{ ID string }](b.World, "POST", path, wire.JSON(body)).ID
	}
	task := func(prompt string) string {
		return fmt.Sprintf(`{"name": "Digest", "prompt": %q, "schedule": "daily 08:00", "workspace": %q}`, prompt, b.Workspace)
	}
	agent, area := made("/agents", `{"name": "Clerk", "instructions": "File."}`), made("/knowledge", `{"name": "Staff"}`)
	trigger, table := made("/triggers", task("Mine")), b.Import("Stock", "Item,Place\nnails,shed\n")
	space, clerk := "/workspaces/"+b.Workspace, "/agents/"+agent
	for _, c := range []struct{ page, field, method, path, change, says, kept string }{
		{"/settings/account", "#profile [name=name]", "PATCH", "/me", `{"email": "theirs@example.test"}`, "theirs@", "theirs@"},
		{"/settings" + space, "#limits [name=name]", "PATCH", space, `{"no_network": true}`, "is now off", `"no_network":true`},
		{"/settings/protection", "[name=patterns]", "PUT", "/protection", `{"kinds": ["email"]}`, "is now on", `["email"]`},
		{clerk + "/edit", "[name=name]", "PUT", clerk, `{"name": "A", "instructions": "Theirs"}`, "Theirs", "Theirs"},
		{"/scheduled/" + trigger + "/edit", "[name=name]", "PUT", "/triggers/" + trigger, task("Theirs"), "Theirs", "Theirs"},
		{"/knowledge/" + area, "[name=name]", "PATCH", "/knowledge/" + area, `{"everyone": true}`, "is now on", `"everyone":true`},
	} {
		b.open(c.page)
		call(c.method, c.path, c.change)
		b.fill(c.field, "Typed")
		b.text(`find(%s).form.requestSubmit(), ""`, c.field)
		b.sees(".error", c.says)
		b.until(`find(%s).value === "Typed"`, c.field)
		b.leave(`document.querySelector(".error").parentElement.requestSubmit()`)
		b.Says(string(servertest.Get[wire.JSON](b.World, c.path)), "Typed", c.kept)
	}

	// A row's form names its version, and saves only the cells that were changed in it.
	b.open("/records/" + table + "/row?row=1")
	call("PATCH", "/records/"+table+"/rows", `{"rows": [{"id": 1, "cells": {"Place": "attic"}}]}`)
	b.fill("[name='cell.Item']", "screws")
	b.click("button", "Save")
	b.sees(".grid", "screws")
	b.Reads(table, "dev", "Item,Place\nscrews,attic\n")

	// What was typed into a row of the columns' form stays in that row.
	empty := b.Create(wire.NewRecord{Kind: "table", Name: "Empty", Columns: []wire.Column{{Name: "First", Type: "text"}}}).ID
	b.open("/records/" + empty + "/columns")
	theirs := wire.JSON(`{"columns": [{"name": "First", "was": "First", "type": "text"}, {"name": "Theirs", "type": "text"}]}`)
	digest := servertest.Call[wire.Review](b.World, "PUT", "/records/"+empty+"/columns", theirs).Digest
	call("PUT", "/records/"+empty+"/columns", fmt.Sprintf(`{"digest": %q, %s`, digest, theirs[1:]))
	b.fill(".column-edit:last-child [name=name]", "Mine\r")
	b.sees(".error", "changed after you opened the page")
	b.until(`document.querySelectorAll("[name=name]:not(#rename *)")[1].value === "Mine"`)
	b.Reads(empty, "dev", "First,Theirs\n")
}

func TestOnesOwnSaveBeforeAFailedTestIsNoConflict(t *testing.T) {
	t.Parallel()
	b, box := browse(servertest.New(t)), delivertest.NewMailbox(t)
	box.Refuse(550)
	b.open("/settings/delivery")
	b.fill("[name=host]", fmt.Sprintf("127.0.0.1\t%d\tN\t\t\twrong@example.test\tme@example.test", box.Port))
	b.click("#mail button", "Send a test")
	b.sees(".error", "550")
	b.fill("[name=sender]", "remit@example.test")
	b.click("#mail button", "Send a test")
	b.sees("#mail [role=status]", "took the test")
}

func TestAStepIsSavedBesideAChangeToAnother(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	servertest.Call[wire.JSON](b.World, "PUT", "/mail", delivertest.NewMailbox(t).Server())
	draft := func(steps ...string) string { return "{name: Tell, steps: [" + strings.Join(steps, ", ") + "]}" }
	step := func(id, text string) string {
		return "{id: " + id + ", deliver: {email: a@example.test, text: " + text + "}}"
	}
	file := wire.WorkflowFile{Workspace: b.Workspace, YAML: draft(step("one", "first"), step("two", "second"))}
	path := "/workflows/" + servertest.Call[wire.Workflow](b.World, "POST", "/workflows", file).ID
	meanwhile := func(steps ...string) {
		servertest.Call[wire.Workflow](b.World, "PUT", path+"/draft", wire.WorkflowDraft{YAML: draft(steps...)})
	}
	stored := func() string { return servertest.Get[wire.Workflow](b.World, path).YAML }

	b.open(path + "?step=2")
	meanwhile(step("one", "theirs"), step("two", "changed"))
	b.fill("[name=subject]", "mine\r")
	b.sees(".error", "is now “changed”")
	b.click("button", "Save the step")
	b.sees(".saved", "Saved")
	b.Says(stored(), "theirs", "changed", "mine")

	// Another step that has come to its place is not overwritten.
	meanwhile(step("one", "first"), step("new", "inserted"), step("two", "second"))
	b.fill("[name=subject]", "astray\r")
	b.sees(".error", "changed or removed")
	if strings.Contains(stored(), "astray") {
		t.Errorf("the draft is %s", stored())
	}
}
