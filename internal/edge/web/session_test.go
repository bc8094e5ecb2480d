package web_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"remit/internal/edge"
	"remit/internal/edge/wire"
	"remit/internal/server"
	"remit/internal/server/servertest"
)

// replay sends a request as a program on the same host can: with any headers, those of Remit's own pages included.
func (b *browser) replay(method, path string, headers ...string) (status int, body string) {
	b.Helper()
	ctx, cancel := context.WithCancel(b.Context())
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, b.Server.URL+path, strings.NewReader("name=Mine&kind=token"))
	servertest.Must(b.T, err)
	req.Header = http.Header{
		"Origin": {b.Server.URL}, "Referer": {b.Server.URL + "/"}, "Sec-Fetch-Site": {"same-origin"},
		"Accept": {"text/html"}, "Content-Type": {"application/x-www-form-urlencoded"},
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		req.Header.Set(name, value)
	}
	resp, err := http.DefaultTransport.RoundTrip(req)
	servertest.Must(b.T, err)
	defer resp.Body.Close()
	if resp.Header.Get("Content-Type") == "text/event-stream" { // it has no end
		return resp.StatusCode, ""
	}
	content, err := io.ReadAll(resp.Body)
	servertest.Must(b.T, err)
	return resp.StatusCode, string(content)
}

func TestTheCookieThatAnotherPortReceivesOpensNothing(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	received := make(chan string, 10)
	neighbour := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		received <- r.Header.Get("Cookie")
		fmt.Fprint(w, "<p>A server that an agent started")
	}))
	defer neighbour.Close()
	ticket := b.text(`localStorage.getItem("ticket") ?? ""`)
	b.goTo(neighbour.URL)
	cookie := <-received
	_, value, _ := strings.Cut(cookie, "=")
	if stored := b.text(`document.cookie + Object.keys(localStorage)`); value == "" || stored != "" {
		t.Fatalf("the other port received the cookie %q, and its page can read %q", cookie, stored)
	}
	cookie = "Cookie: " + cookie
	if status, _ := b.replay("POST", "/api/v1/links", cookie); status != http.StatusUnauthorized {
		t.Fatalf("the cookie alone asked for a sign-in link, and got %d", status)
	}

	_, blank := b.replay("GET", "/", cookie)
	b.Says(blank, "open.js")
	logged := b.logged("%")()
	for _, route := range b.Server.Routes {
		method, path, named := strings.Cut(route.Pattern, " ")
		if !named {
			method, path = "POST", route.Pattern
		}
		if route.Access != edge.SignedIn {
			continue
		}
		path = regexp.MustCompile(`\{\w+\}`).ReplaceAllString(strings.TrimSuffix(path, "{$}"), b.Conversation)
		refused := func(path string, headers ...string) {
			status, body := b.replay(method, path, headers...)
			if status != http.StatusUnauthorized && body != blank {
				t.Errorf("%s %s with %q: %d %.200s", method, path, headers, status, body)
			}
		}
		refused(path, cookie)
		refused(path, cookie, "Remit-Page: 1")
		refused(path, cookie, "Remit-Script: 1", "Remit-Key: "+value)
		refused(path+"?ticket=0", cookie)
		refused(path, "Authorization: Bearer "+value)
		// A picture's address may be passed on. It is worth nothing alone, and with the cookie it only loads files and events.
		refused(path + "?ticket=" + ticket)
		refused(path, cookie, "Remit-Key: "+ticket)
		if !route.Linked {
			refused(path+"?ticket="+ticket, cookie)
		} else if method != http.MethodGet {
			t.Errorf("%s takes a ticket", route.Pattern)
		}
	}
	if now := b.logged("%")(); now != logged {
		t.Errorf("the replays left %d entries in the audit log", now-logged)
	}
	b.open("/settings/account")
	b.sees("#profile", "owner")
}

func TestASignedInBrowserGetsEverythingOnPlainHTTP(t *testing.T) {
	t.Parallel()
	w := servertest.New(t, func(c *server.Config) {
		_, port, _ := net.SplitHostPort(c.Addr)
		c.PublicURL = "http://remit.example.test:" + port
	})
	site := w.Config.PublicURL
	b := browse(w, chromedp.Flag("host-resolver-rules", "MAP remit.example.test 127.0.0.1"), chromedp.Flag("no-proxy-server", true))
	b.until("!isSecureContext")
	b.Rest(b.SendTurn(wire.NewTurn{Text: "Look", Files: []wire.Upload{{Name: "dot.png", Data: servertest.Picture(t)}}}))
	table := b.Import("Stock", "Item\nnails\n")

	// A link from elsewhere, in a new tab
	tab, closeTab := chromedp.NewContext(b.ctx)
	defer closeTab()
	b = &browser{w, tab}
	b.goTo(site + "/chats/" + b.Conversation)
	b.until(`find(".said img")?.naturalWidth === 8 && document.activeElement.id === "text"`)
	picture := b.text(`find(".said a.file").pathname`)
	b.say("And now?")
	b.until(`document.querySelectorAll(".prose").length === 2`) // which only an event brings
	b.goTo(site + picture)
	b.until(`document.images[0].naturalWidth === 8`)

	b.goTo(site + "/help#sandbox")
	b.until(`document.querySelector(":target").getBoundingClientRect().top < innerHeight`)

	downloads := t.TempDir()
	b.do(func(ctx context.Context, _ *chromedp.Target) (chromedp.Void, error) {
		allow := cdpbrowser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: downloads}
		_, err := chromedp.Call(ctx, cdpbrowser.SetDownloadBehavior, allow)
		return chromedp.Void{}, err
	})
	b.goTo(site + "/records/" + table)
	b.click(".bar summary", "")
	b.click("a", "Download")
	servertest.Eventually(t, "the download", func() bool {
		content, _ := os.ReadFile(filepath.Join(downloads, "Stock.csv"))
		return strings.Contains(string(content), "nails")
	})

	// Without its key, the browser is asked to sign in.
	b.text(`localStorage.clear(), ""`)
	b.reload()
	b.sees("h1", "Sign in")
}

func TestWhatOnePersonTypedIsGoneForTheNext(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	bea := b.Join("Bea", "member").InOwnWorkspace("Hers")
	b.become(bea)
	b.fill("#text", "a private matter")
	tab, closeTab := chromedp.NewContext(b.ctx)
	defer closeTab()
	other := &browser{b.World, tab}
	other.open("/settings/account")
	other.become(b.World)
	b.until(`find("#text")?.value === "" && !document.body.innerText.includes("Hers")`)

	b.fill("#text", "another")
	other.open("/settings/account")
	other.click("button", "Sign out")
	b.sees("h1", "Sign in")
	b.become(bea)
	b.until(`find("#text")?.value === ""`)
}

func TestAFormOfAnEndedSessionOffersToSignIn(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	b.open("/agents/new")
	b.fill("[name=instructions]", "Half an hour's work")
	b.text(`localStorage.setItem("key", "another"), ""`)
	b.fill("[name=name]", "Clerk\r")
	b.sees(".error a[href='/signin']", "Sign in again")
	b.until(`find("[name=instructions]").value.includes("hour")`)
}
