package web_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"remit/internal/server/servertest"
)

// TestEveryFormHasOneEffect sends each form twice at the same instant, loses both answers, and sends it once more.
// Then it reloads and goes back. The tours are in forms_tour_test.go.
func TestEveryFormHasOneEffect(t *testing.T) {
	left := formRoutes(servertest.New(t))
	var ran sync.Map
	t.Run("tours", func(t *testing.T) {
		for name, tour := range tours {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				w := tour.world(t)
				w.Model.Handle(sayDone)
				// Drawing is most of a page's cost, so the window is small and has no toolbar.
				f := formTester{browse(w, chromedp.WindowSize(500, 200), chromedp.Flag("kiosk", true)), left}
				ran.Store(name, true) // without a browser, it has been skipped by now
				f.do(chromedp.EmulateViewport(500, 200))
				for _, part := range tour.parts {
					part(f)
				}
			})
		}
	})
	for name := range tours {
		if _, ok := ran.Load(name); !ok || t.Failed() {
			return
		}
	}
	if len(left.patterns) > 0 {
		t.Errorf("no tour in forms_tour_test.go sends a form to %q", slices.Sorted(maps.Keys(left.patterns)))
	}
}

// unsent holds the pages' POST routes that no form has been sent to yet.
type unsent struct {
	sync.Mutex
	routes   *http.ServeMux
	patterns map[string]bool
}

func formRoutes(w *servertest.World) *unsent {
	u := &unsent{routes: http.NewServeMux(), patterns: map[string]bool{}}
	for _, r := range w.Server.Routes {
		path, posts := strings.CutPrefix(r.Pattern, "POST ")
		if posts && !strings.HasPrefix(path, "/api/") && path != "/mcp" {
			u.routes.Handle(r.Pattern, http.NotFoundHandler())
			u.patterns[r.Pattern] = true
		}
	}
	delete(u.patterns, "POST /records/{id}/rendered") // the editor's preview, which is no form and stores nothing
	return u
}

func (u *unsent) tick(address string) {
	u.Lock()
	defer u.Unlock()
	_, pattern := u.routes.Handler(httptest.NewRequest(http.MethodPost, address, nil))
	delete(u.patterns, pattern)
}

// A formTester goes from form to form in one browser.
type formTester struct {
	*browser
	left *unsent
}

// at opens a page, unless the browser is there.
func (f formTester) at(path string) {
	f.Helper()
	if f.address() != path {
		f.open(path)
	}
}

// sendTwiceAndLoseAnswers finds a form by the end of its address and its button's words, fills it in, and presses the button.
// The request reaches the server twice at the same instant, and the page gets neither answer, nor any live update.
const sendTwiceAndLoseAnswers = `((action, words, fields) => {
	const addressOf = (button) => new URL(button.getAttribute("formaction") ?? button.form.getAttribute("action"), location).pathname;
	const button = [...document.querySelectorAll("button")].find((b) => b.type === "submit" && b.form?.matches("[method=post]") &&
		!b.disabled && addressOf(b).endsWith(action) && (b.textContent + b.ariaLabel).includes(words));
	if (!button) return false;
	for (const [name, value] of Object.entries(JSON.parse(fields))) {
		const field = [...button.form.elements].findLast((e) => e.name === name);
		if (field.type === "checkbox") field.checked = !!value;
		else field.value = value;
	}
	const real = fetch, line = (window.line = {button});
	const mended = new Promise((resolve) => (line.mend = () => ((window.fetch = real), resolve())));
	window.fetch = async (address, options) => {
		if (!options?.headers?.["Idempotency-Key"]) return mended.then(() => real(address, options));
		const answers = await Promise.all([real(address, options), real(address, options)]);
		const said = await Promise.all(answers.map(async (a) => [a.status, a.headers.get("HX-Redirect"), await a.text()].join(" ")));
		line.first = JSON.stringify({address, said});
		throw new DOMException("The line is down.", "AbortError");
	};
	button.form.addEventListener("htmx:finally:request", () => (line.free = true));
	button.form.addEventListener("sent", ({detail}) => (line.stays = !detail.leaving));
	button.click();
	return true;
})(%s, %s, %s)`

// send checks that a form on the present page has one effect, and returns the address that it leads to.
// Its fields' names and values come in turn.
func (f formTester) send(action, words string, count effect, namesAndValues ...string) (next string) {
	f.Helper()
	fields := map[string]string{}
	for pair := range slices.Chunk(namesAndValues, 2) {
		fields[pair[0]] = pair[1]
	}
	encoded, err := json.Marshal(fields)
	servertest.Must(f.T, err)
	start, before, logged := f.address(), count(), f.number("SELECT max(seq) FROM audit_entries")
	once := func(when string) {
		f.Helper()
		if got := count() - before; got != 1 {
			f.Fatalf("%s, “%s”: %d effects %s. The audit log has gained %q", action, words, got, when, f.actionsAfter(logged))
		}
	}

	f.until(sendTwiceAndLoseAnswers, action, words, string(encoded))
	f.until("line.first && line.free")
	var first struct {
		Address string
		Said    [2]string
	}
	servertest.Must(f.T, json.Unmarshal([]byte(f.text("line.first")), &first))
	f.left.tick(first.Address)
	slices.Sort(first.Said[:])
	signsOut := first.Address == "/signout" // after which the same request is nobody's
	if !strings.HasPrefix(first.Said[0], "204 /") || first.Said[0] != first.Said[1] && !signsOut {
		f.Fatalf("%s, “%s”: the answers are %q, and not the same redirect", action, words, first.Said)
	}
	once("after two at the same instant")

	f.text(`line.mend(), line.button.click(), ""`)
	f.until(`!window.line || line.stays || find("form > .error")`)
	if refusal := f.text(`window.line && find("form > .error")?.innerText || ""`); refusal != "" && !signsOut {
		f.Fatalf("%s, “%s”: sent again, it says %q", action, words, refusal)
	}
	next = f.address()
	f.reload()
	if next == start { // so that there is a way back to it
		f.leave(`location.assign("/healthz")`)
	}
	f.leave("history.back()")
	once("after sending it again, reloading and going back")
	return next
}

func (b *browser) actionsAfter(seq int) (actions []string) {
	b.Helper()
	rows, err := b.Server.DB.Read.QueryContext(b.Context(), fmt.Sprint("SELECT action FROM audit_entries WHERE seq > ", seq))
	servertest.Must(b.T, err)
	defer rows.Close()
	for rows.Next() {
		var action string
		servertest.Must(b.T, rows.Scan(&action))
		actions = append(actions, action)
	}
	servertest.Must(b.T, rows.Err())
	return actions
}
