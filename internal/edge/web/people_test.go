package web_test

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/oauth2-proxy/mockoidc"

	"remit/internal/edge/wire"
	"remit/internal/server/servertest"
)

// choose picks a menu's option by its value.
func (b *browser) choose(selector, value string) {
	b.Helper()
	b.until("(find(%s).value = %s) === find(%s).value", selector, value, selector)
	b.until(`["input", "change"].every((kind) => find(%s).dispatchEvent(new Event(kind, {bubbles: true})))`, selector)
}

func (b *browser) signOut() {
	b.Helper()
	b.open("/settings/account")
	b.click("button", "Sign out")
	b.sees("h1", "Sign in")
}

func TestInviteSomeoneAndSignInAsThem(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	b.Join("Bo Berg", "admin")
	b.open("/settings/people")
	b.fill("#invite [name=name]", "Ada <b>Lind\tbo.berg@example.test\r")
	b.sees(".error", "already the address of Bo Berg")
	b.fill("#invite [name=email]", "ada@example.test\r")
	b.sees(".shown-once", "Send this link to Ada <b>Lind")
	b.sees(".person", "invited")
	b.look("people")
	link, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](`document.querySelector(".shown-once pre").innerText`))
	servertest.Must(t, err)

	b.open("/settings/people")
	b.click("summary", "Bo Berg")
	b.choose(".people [open] [name=role]", "editor")
	b.look("person")
	b.click(".people [open] button", "Save")
	b.sees(".person .tag", "editor")
	b.click("summary", "Bo Berg")
	b.click("button", "Deactivate…")
	b.click(".dialog button", "Deactivate")
	b.sees(".person", "deactivated")

	b.signOut()
	b.goTo(link)
	b.sees("h1", "Welcome to Remit, Ada")
	b.fill("[name=password]", "aaaaaaaaaaaaaa\r")
	b.sees(".error", "too easy")
	b.look("invitation")
	b.fill("[name=password]", "lamp river seven\r")
	b.sees(".sidebar", "Settings")
	servertest.Call[wire.Settings](b.World, "PATCH", "/settings", wire.SettingsChange{FeaturesOff: &[]string{"tokens"}})
	b.open("/settings/account")
	b.until(`find(".tabs").innerText.split("\n").join() === "Workspaces,Notices,Account"`)
	b.sees("#token", "turned off. Ask "+servertest.Get[wire.Actor](b.World, "/me").Name)
	b.fill("[name=current]", "lamp river seven\tlamp river eight\r")
	b.sees(".saved", "Saved")
	b.look("account-member")
	b.click(".sidebar a", "Audit")
	b.until(`find(".tabs").innerText === "What if"`)
	b.open("/settings/people")
	b.sees("h1", "Only an admin")

	b.signOut()
	b.goTo(link)
	b.sees(".error", "has been used")
	b.open("/approvals")
	b.fill("[name=email]", "ada@example.test\tlamp river seven\r")
	b.sees(".error", "password is wrong")
	b.fill("[name=password]", "lamp river eight\r")
	b.until(`location.pathname === "/approvals" && find(".sidebar")`)
}

func TestOnlyTheOwnerSeesTheSwitch(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	looser := func() bool { return *servertest.Get[wire.Settings](b.World, "/settings").LooserLevels }
	b.open("/settings/organisation")
	b.click("label", "Members may use looser levels")
	b.click("label", "Fetching from the web")
	b.click("button", "Save")
	b.sees(".saved", "Saved")
	if off := servertest.Get[wire.Settings](b.World, "/settings").FeaturesOff; !looser() || strings.Join(off, " ") != "web" {
		t.Errorf("the switch is %t, and these are off: %q", looser(), off)
	}

	b.become(b.Join("Ada", "admin"))
	b.open("/settings/organisation")
	b.until(`find("label", "Require grants") && !find("label", "looser levels")`)
	b.fill("[name=active_tasks]", "0\r")
	b.sees(".saved", "Saved")
	if tasks := servertest.Get[wire.Settings](b.World, "/settings").ActiveTasks; !looser() || tasks != 0 {
		t.Errorf("after an admin saved, the switch is %t and the limit %d", looser(), tasks)
	}
}

func TestSignInWithAProvider(t *testing.T) {
	t.Parallel()
	provider, err := mockoidc.Run()
	servertest.Must(t, err)
	defer provider.Server.Close()
	b := browse(servertest.New(t))
	b.Join("Bo", "member")
	b.open("/settings/people")
	b.click("summary", "OpenID Connect")
	b.fill("[name=issuer]", provider.Issuer()+"\tExample\t"+provider.ClientID+"\t"+provider.ClientSecret+"\t@Example.com\r")
	b.sees(".saved", "Saved")
	b.until(`find("#oidc").scrollIntoView(), !document.documentElement.outerHTML.includes(%s)`, provider.ClientSecret)
	b.look("single-sign-on")
	b.signOut()
	b.open("/settings/account")
	b.look("sign-in-team")
	b.click("a", "Continue with Example")
	b.until(`find("#profile [name=email]")?.value === "jane.doe@example.com"`)
}
