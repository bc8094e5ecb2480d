package web_test

import (
	"flag"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"remit/internal/edge"
	"remit/internal/lib/testenv"
	"remit/internal/server/servertest"
)

// runAxe leaves out the rules whose faults are all minor or moderate, and words each fault that is worse.
const runAxe = `axe.run({resultTypes: ["violations"], preload: false, iframes: false, rules: Object.fromEntries(axe._audit.rules
	.filter((r) => r.impact == "minor" || r.impact == "moderate").map((r) => [r.id, {enabled: false}]))})
	.then((found) => found.violations.filter((v) => v.impact == "serious" || v.impact == "critical")
	.flatMap((v) => v.nodes.map((n) => v.id + ": " + n.html.slice(0, 200) + "\n" + n.failureSummary)))`

// faults returns what axe-core finds serious or critical in the page.
func (b *browser) faults() []string {
	b.Helper()
	if !b.holds("window.axe") {
		source, err := os.ReadFile(filepath.Join(testenv.Packages(b.T, "axe"), "node_modules", "axe-core", "axe.min.js"))
		servertest.Must(b.T, err)
		_, err = chromedp.Run(b.ctx, chromedp.Evaluate[bool](string(source)+";true"))
		servertest.Must(b.T, err)
	}
	faults, err := chromedp.Run(b.ctx, chromedp.Evaluate[[]string](runAxe, chromedp.EvalAwaitPromise))
	servertest.Must(b.T, err)
	return faults
}

func (b *browser) examine(name string) {
	b.Helper()
	if os.Getenv("REMIT_TEST_NPM") == "" && os.Getenv("CI") != "true" {
		return // TestAxeFindsAFault says so, and the rest of this test is still worth running
	}
	for _, fault := range b.faults() {
		b.Errorf("%s: %s", name, fault)
	}
	address, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("location.pathname"))
	servertest.Must(b.T, err)
	examined.add(b.Server.Routes, address)
}

// notPages matches the routes that answer with something else: data, a file, a part of a page, or another address.
var notPages = regexp.MustCompile(`^GET /(api/|mcp|healthz|metrics|static/|files/|shared/{key}/pictures/|signin$|signin/oidc|` +
	`settings$|settings/connectors/oauth/|scheduled/outlook|turns/|chats/{id}/records)`)

// A coverage knows which pages axe-core has been run on.
type coverage struct {
	sync.Mutex
	routes *http.ServeMux
	left   map[string]bool
}

var examined coverage

func (c *coverage) add(routes []edge.Route, address string) {
	c.Lock()
	defer c.Unlock()
	if c.routes == nil {
		c.routes, c.left = http.NewServeMux(), map[string]bool{}
		for _, r := range routes {
			if strings.HasPrefix(r.Pattern, "GET ") && !notPages.MatchString(r.Pattern) {
				c.routes.Handle(r.Pattern, http.NotFoundHandler())
				c.left[r.Pattern] = true
			}
		}
	}
	_, pattern := c.routes.Handler(httptest.NewRequest(http.MethodGet, address, nil))
	delete(c.left, pattern)
}

// all reports whether a run of all the tests has left out no page.
func (c *coverage) all() bool {
	if len(c.left) == 0 || flag.Lookup("test.run").Value.String()+flag.Lookup("test.skip").Value.String() != "" {
		return true
	}
	fmt.Printf("FAIL: no test calls look on these pages: %q\n", slices.Sorted(maps.Keys(c.left)))
	return false
}

func TestAxeFindsAFault(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	b.until(`document.querySelector("main").append(document.createElement("button")), true`)
	if faults := b.faults(); len(faults) != 1 || !strings.HasPrefix(faults[0], "button-name") {
		t.Errorf("a button without a name gave %q", faults)
	}
}
