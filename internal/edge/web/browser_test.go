package web_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"remit/internal/edge/wire"
	"remit/internal/lib/sandbox"
	"remit/internal/lib/testenv"
	"remit/internal/server/servertest"
	"remit/internal/tools/connector/connectortest"
)

func TestMain(m *testing.M) {
	connectortest.Main()
	sandbox.Main()
	if code := m.Run(); code == 0 && !examined.all() {
		os.Exit(1)
	}
}

// A browser is a real Chromium, signed in to a world. Any error in its console fails the test.
type browser struct {
	*servertest.World
	ctx context.Context
}

func browse(w *servertest.World, more ...chromedp.ExecAllocatorOption) *browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Program(w.T, "chromium", "chromium-browser", "google-chrome")), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.WindowSize(1280, 800))
	// Beside chromedp's own two, these are parts of the browser's window that would each run a page of their own.
	options = append(options, chromedp.Flag("disable-features",
		"Translate,BlinkGenPropertyTrees,WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,WebUIReloadButton"))
	options = append(options, more...)
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, closeBrowser := chromedp.NewExecAllocator(context.WithoutCancel(w.Context()), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	b := &browser{w, ctx}
	b.do(chromedp.EmulateViewport(1280, 800), stopReports)
	var listening sync.WaitGroup
	console := chromedp.Console(ctx)
	listening.Go(func() {
		for m, err := range console {
			if err == nil && strings.Contains(m.Text, "Cross-Origin-Opener-Policy header has been ignored") { // as it is on plain http
				continue
			}
			if err == nil && m.Source != "network" && (m.Exception != nil || m.Type == "error") {
				w.Errorf("the browser's console says: %s", m.Text)
			}
		}
	})
	w.Cleanup(func() {
		closeTab()
		closeBrowser()
		listening.Wait()
	})
	b.become(w)
	return b
}

// stopReports turns off what chromedp has the browser report of every request, element and style sheet. No test reads
// that, and it is a good part of a page's cost. The console is still reported.
func stopReports(ctx context.Context, tab *chromedp.Target) (chromedp.Void, error) {
	for _, method := range []string{"CSS.disable", "DOM.disable", "Network.disable"} {
		if err := tab.Call(ctx, method, struct{}{}, nil); err != nil {
			return chromedp.Void{}, fmt.Errorf("%s: %w", method, err)
		}
	}
	return chromedp.Void{}, nil
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	servertest.Must(b.T, chromedp.Do(b.ctx, steps...))
}

func (b *browser) open(path string) { b.goTo(b.Server.URL + path) }

// goTo loads another page. It returns once the page itself is there, and not just the script that opens it.
func (b *browser) goTo(address string) {
	b.Helper()
	_, _ = chromedp.Run(b.ctx, chromedp.Evaluate[bool]("window.old = true")) // it fails if that page is leaving already
	b.do(func(ctx context.Context, _ *chromedp.Target) (chromedp.Void, error) {
		// chromedp.Navigate would wait for the network's reports.
		went, err := chromedp.Call(ctx, page.Navigate, page.NavigateParams{URL: address})
		if err != nil {
			return chromedp.Void{}, err
		}
		if went.ErrorText != "" {
			return chromedp.Void{}, fmt.Errorf("opening %s: %s", address, went.ErrorText)
		}
		return chromedp.Void{}, nil
	})
	b.until("!window.old")
}

// become signs in with a link.
func (b *browser) become(person *servertest.World) {
	b.Helper()
	b.goTo(servertest.Call[wire.Link, servertest.None](person, "POST", "/links", nil).URL)
}

// helpers let an expression find what a person would: the first visible match that holds some words.
const helpers = `var find = (selector, words = "") => [...document.querySelectorAll(selector)].find(
	(e) => e.checkVisibility({visibilityProperty: true}) && e.innerText.includes(words));`

func expression(format string, values []string) string {
	quoted := make([]any, len(values))
	for i, v := range values {
		quoted[i], _ = json.Marshal(v)
	}
	return helpers + fmt.Sprintf(format, quoted...)
}

// loaded holds once the page itself is there, and its script, if it has one, has run.
const loaded = `document.readyState === "complete" && document.querySelector("html[data-ready], html:not(:has(script))")`

// holds reports whether a JavaScript expression is true. Each %s takes a value as a string.
func (b *browser) holds(format string, values ...string) bool {
	ok, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](expression(loaded+` && !!(`+format+`)`, values)))
	return ok && err == nil // the page may be changing just then
}

func (b *browser) until(format string, values ...string) {
	b.Helper()
	done := false
	defer func() {
		if !done {
			shown, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.body.innerText"))
			b.Log("The page shows:\n" + shown)
		}
	}()
	// Each look takes processor time from the page that is being waited for, so the looks get rarer.
	var pause time.Duration
	servertest.Eventually(b.T, fmt.Sprint(format, values), func() bool {
		time.Sleep(pause)
		pause = min(pause+10*time.Millisecond, 40*time.Millisecond)
		return b.holds(format, values...)
	})
	done = true
}

func (b *browser) sees(selector, words string) {
	b.Helper()
	b.until("find(%s, %s)", selector, words)
}

// click moves the mouse to an element, and clicks it.
func (b *browser) click(selector, words string) {
	b.Helper()
	b.sees(selector, words)
	servertest.Eventually(b.T, "a click on "+selector+" "+words, func() bool {
		// The page may still be moving. A click that misses does nothing, and is made again.
		at, err := chromedp.Run(b.ctx, chromedp.Evaluate[[2]float64](expression(`{
			const e = find(%s, %s);
			e.scrollIntoView({block: "nearest"});
			window.aiming?.abort();
			window.aiming = new AbortController();
			const onClick = (click) => e.contains(click.target) && !click.defaultPrevented ? aiming.abort() : click.preventDefault();
			addEventListener("click", onClick, {capture: true, signal: aiming.signal});
			const box = e.getBoundingClientRect();
			[box.x + box.width / 2, box.y + box.height / 2];
		}`, []string{selector, words})))
		if err != nil {
			return false
		}
		x, y := at[0], at[1]
		b.do(chromedp.MouseEvent("mouseMoved", x-2, y), chromedp.MouseEvent("mouseMoved", x, y), chromedp.MouseClickXY(x, y))
		return !b.holds("window.aiming && !aiming.signal.aborted")
	})
}

// fill replaces a field's text by typing.
func (b *browser) fill(selector, keys string) {
	b.Helper()
	b.click(selector, "")
	b.until("!document.activeElement.select()")
	b.do(chromedp.KeyEvent(keys))
}

// attach chooses files in a file field.
func (b *browser) attach(selector string, files ...string) {
	b.Helper()
	b.until("document.querySelector(%s)", selector)
	b.do(func(ctx context.Context, _ *chromedp.Target) (chromedp.Void, error) {
		field, err := chromedp.Call(ctx, runtime.Evaluate, runtime.EvaluateParams{
			Expression: expression("document.querySelector(%s)", []string{selector}),
		})
		if err != nil {
			return chromedp.Void{}, err
		}
		_, err = chromedp.Call(ctx, dom.SetFileInputFiles, dom.SetFileInputFilesParams{Files: files, ObjectID: field.Result.ObjectID})
		return chromedp.Void{}, err
	})
}

func (b *browser) say(message string) { b.fill("#text", message+"\r") }

// look checks that the page fits a wide and a phone's screen, and that axe-core finds no serious fault
// in it. If REMIT_SCREENSHOTS names a folder, it saves pictures of both there, light and dark.
func (b *browser) look(name string) {
	b.Helper()
	dir := os.Getenv("REMIT_SCREENSHOTS")
	for _, screen := range []struct {
		name, scheme  string // each scheme is examined on one screen
		width, height int64
	}{{"phone", "dark", 390, 800}, {"wide", "light", 1280, 800}} {
		b.do(chromedp.EmulateViewport(screen.width, screen.height))
		b.until("innerWidth == %s", fmt.Sprint(screen.width))
		b.until(`[document.documentElement, ...document.querySelectorAll(".scroll, .bar, .dock")]
			.every((e) => e.scrollWidth <= e.clientWidth)`)
		b.prefer(screen.scheme)
		b.examine(name + ", " + screen.name + " and " + screen.scheme)
		if dir == "" {
			continue
		}
		b.until(`document.querySelector("[data-follow]")?.scrollTo(0, 1e9), true`)
		for _, scheme := range []string{"dark", "light"} {
			b.prefer(scheme)
			picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
			servertest.Must(b.T, err)
			servertest.Must(b.T, os.WriteFile(filepath.Join(dir, name+"-"+screen.name+"-"+scheme+".png"), picture, 0o644))
		}
	}
}

func (b *browser) prefer(scheme string) {
	b.Helper()
	b.do(func(ctx context.Context, _ *chromedp.Target) (chromedp.Void, error) {
		_, err := chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		return chromedp.Void{}, err
	})
}
