package web_test

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server/servertest"
)

func priceModel(w *servertest.World) {
	servertest.Call[wire.Price](w, "PUT", "/prices", wire.NewPrice{Model: "anthropic/scripted", Input: "3", Output: "15"})
}

func TestIssuingAndRevokingAGrant(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	priceModel(b.World)
	b.Write("notes.txt", "Notes")
	// ticked holds if the summary counts all of its tools but so many.
	const ticked = `(n => !!find("[data-ticks] summary", (n - %s) + " of " + n + " ticked"))(
		document.querySelector("[value=fetch_url]").closest("[data-ticks]").querySelectorAll("[type=checkbox]").length)`
	for _, width := range []int64{1280, 390} {
		b.do(chromedp.EmulateViewport(width, 800))
		b.NewConversation()
		b.Ends(b.Send("Tidy my notes"), "")
		b.open("/chats/" + b.Conversation)
		b.click("#shield-menu summary", "")
		b.click("#shield-menu a", "Issue a grant")
		b.sees("form", "Ask first")
		b.until(`document.querySelector("[name=duration]").value == "8h" &&
			!document.querySelector("[value=shell], [name=outside]").checked`)
		b.until(ticked, "0")
		b.click("[data-ticks] summary", "ticked")
		b.click("[value=fetch_url]", "")
		b.until(ticked, "1")
		b.click("[data-ticks] summary", "ticked")
		b.click("[value=shell]", "")
		b.fill("[name=limit]", "1,000\r")
		b.sees(".error", "two ways")
		b.fill("[name=limit]", "2,50")
		if width > 400 {
			b.look("grant-form")
		}
		b.click("button", "Issue the grant")

		b.Model.Add(modeltest.Use(modeltest.Tool("fetch_url", "url", "https://example.test/"), modeltest.Shell("rm notes.txt")))
		b.say("Go on")
		b.sees(".call", "denied")
		b.sees(".card", "rm notes.txt")
		b.click("#shield-menu summary", "")
		b.sees("#shield-menu", "of 2.50 USD")
		b.until(`!!find("#shield-menu button", "Connect an external agent") == (innerWidth > 400)`)
		if width > 400 {
			b.look("grant-menu")
			b.click("#shield-menu button", "Connect an external agent")
			b.sees("pre", "grant_bind")
			b.look("grant-connect")
		}
		b.open("/access")
		b.sees(".grant.active", "7 h 5")
		if width > 400 {
			b.look("access")
		}
		b.click(".grant.active button", "Revoke")
		b.until(`!find(".grant.active")`)
		b.open("/chats/" + b.Conversation)
		b.sees(".call", "grant ended")
		b.sees("#grant-notes", "was revoked")
		if width > 400 {
			b.look("grant-ended")
		}
		b.Holds("notes.txt", "Notes")
	}
	b.click("#grant-notes a", "Go on with a new grant")
	b.click("button", "Issue the grant")
	b.until(`find(".said", "Tidy my notes") && !find("#grant-notes", "revoked") && !location.href.includes(%s)`, b.Conversation)
}

func TestAShieldThatCannotBeLoadedSaysSoInside(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	b.open("/chats/" + b.Conversation)
	b.until(`window.working = fetch, window.fetch = async () => new Response("", {status: 503}), true`)
	b.click("#shield-menu summary", "")
	b.sees("#shield-menu .error", "could not be loaded")
	b.until(`window.fetch = working, dispatchEvent(new Event("focus")), true`)
	b.until(`!find(".error")`)
}

func TestPlanningAndThenCoordinating(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	b.SetLevel("auto")
	b.Write("api.old", "1", "docs.old", "2")
	b.Model.Add(modeltest.Say("1. Replace the old API.\n2. Update the docs."), modeltest.Say("The plan is carried out."))
	b.open("/")
	b.fill("#text", "Plan the move")
	b.click("#mode-menu summary", "Execute")
	b.look("mode-menu")
	b.click("#mode-menu a", "Plan")
	b.sees("#mode-menu summary", "Plan")
	b.click("[aria-label=Send]", "")
	b.sees(".ending", "Nothing has been changed")
	b.look("plan")
	b.click("button", "Start the plan")
	b.sees(".prose", "carried out")
	b.click("#mode-menu summary", "Execute")
	b.click("#mode-menu button", "Coordinate")
	b.click("#shield-menu summary", "Ask first")
	b.sees("#shield-menu button:disabled", "Coordinate mode is pinned to ask")
	b.click("h1", "")

	const agents = `{"agents":[{"name":"api","task":"Remove the old api"},{"name":"docs","task":"Remove the old docs"}]}`
	b.Model.Add(modeltest.Use(modeltest.Call{Name: "delegate", Args: agents}))
	b.Model.Handle(func(r modeltest.Request) modeltest.Reply {
		if name, ok := strings.CutPrefix(r.Said[0], "Remove the old "); ok && len(r.Results) == 0 {
			return modeltest.Use(modeltest.Shell("rm " + name + ".old"))
		}
		return modeltest.Say("Removed.")
	})
	b.say("Split the rest")
	b.sees(".card .agent", "api")
	b.sees(".card .agent", "docs")
	b.look("sub-agents")
	b.click(".card button", "Allow once")
	b.until(`document.querySelectorAll(".card").length == 1`)
	b.click(".card button", "Allow once")
	b.sees(".results", "docs.old")
	b.Holds("api.old", servertest.Gone, "docs.old", servertest.Gone)
}

func TestDisabledLevelsSayWhy(t *testing.T) {
	t.Parallel()
	owner := servertest.New(t)
	owner.Write("a", "A")
	member := owner.Join("Member", "member").NewWorkspace("Reports")
	b := browse(member)
	barred := func(workspaceID, why string) {
		t.Helper()
		b.open("/?workspace=" + workspaceID)
		b.click("#shield-menu summary", "")
		b.sees("[data-level=auto]:disabled", why)
	}
	barred(member.Workspace, "Not enabled by the organisation")
	owner.SetLevel("auto")
	barred(member.Workspace, "Needs the editor role")
	servertest.Call[servertest.None](owner, "PUT", "/workspaces/"+owner.Workspace+"/shares/"+member.Me(), wire.NewShare{Access: "work"})
	barred(owner.Workspace, "Someone else's workspace")
	b.look("barred-levels")

	owner.Card(owner.Send("!rm a"))
	b.open("/approvals")
	b.click(".tabs a", "Colleagues")
	b.sees(".card", "alone can decide it")
	b.until(`!find(".card button")`)
	b.look("colleague-card")
}

func TestAnAdminRevokesAColleaguesGrant(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	b.Join("Ada", "member").NewWorkspace("Private").Grant(servertest.Tools("shell"))
	b.open("/access")
	b.click(".tabs a", "Everyone's")
	b.sees(".grant", "A conversation of Ada")
	b.look("grants-of-everyone")
	b.click(".grant button", "Revoke")
	b.sees(".empty", "No grant is active")
}
