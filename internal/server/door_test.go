package server_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"remit/internal/edge"
	"remit/internal/edge/wire"
	"remit/internal/server"
	"remit/internal/server/servertest"
)

type response struct {
	status int
	header http.Header
	body   string
}

func bearer(w *world) string { return "Authorization: Bearer " + w.Token }

func splitRoute(route string) (method, path string) {
	if method, path, ok := strings.Cut(route, " "); ok {
		return method, path
	}
	return "POST", route
}

func open(w *world, method, path string, headers ...string) *http.Response {
	w.Helper()
	req, err := http.NewRequestWithContext(w.Context(), method, w.Server.URL+path, nil)
	servertest.Must(w.T, err)
	for header := range strings.Lines(strings.Join(headers, "\n")) {
		name, value, _ := strings.Cut(strings.TrimSuffix(header, "\n"), ": ")
		req.Header.Set(name, value)
		if name == "Host" {
			req.Host = value
		}
	}
	resp, err := http.DefaultTransport.RoundTrip(req)
	servertest.Must(w.T, err)
	return resp
}

// fetch makes a request with these headers alone, and follows no redirect.
func fetch(w *world, method, path string, headers ...string) response {
	w.Helper()
	resp := open(w, method, path, headers...)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	servertest.Must(w.T, err)
	return response{resp.StatusCode, resp.Header, string(body)}
}

// opening marks a request as that of the script which opens a page.
const opening = "Remit-Page: 1"

// sessionOf returns the headers with which a browser goes on after a sign-in: its cookie and its key.
func sessionOf(r response) string { return cookieOf(r) + "\nRemit-Key: " + r.header.Get("Remit-Key") }

func signIn(w *world, headers ...string) (session string, got response) {
	_, query, _ := strings.Cut(servertest.Call[wire.Link, none](w, "POST", "/links", nil).URL, "/signin")
	for _, method := range []string{"HEAD", "GET"} {
		if fetch(w, method, "/signin"+query).header.Get("Set-Cookie") != "" {
			w.Error("a look at a link signed in")
		}
	}
	got = fetch(w, "GET", "/signin"+query+"&next=//evil.test", append(headers, opening)...)
	again := fetch(w, "GET", "/signin"+query, opening)
	if again.status != http.StatusUnauthorized || got.header.Get("HX-Redirect") != "/" {
		w.Errorf("a link led to %q, and its second use gave %d", got.header.Get("HX-Redirect"), again.status)
	}
	return sessionOf(got), got
}

func TestEveryRouteIsGuarded(t *testing.T) {
	w := newWorld(t)
	cookie, _ := signIn(w)
	var unguarded []string
	for _, route := range append(w.Server.Routes, edge.Route{Pattern: "GET /no/such/page"}) {
		method, path := splitRoute(route.Pattern)
		path = regexp.MustCompile(`\{\w+\}`).ReplaceAllString(strings.TrimSuffix(path, "{$}"), "x")
		if route.Access != edge.SignedIn {
			unguarded = append(unguarded, route.Pattern)
		}
		refused := func(status int, headers ...string) {
			for _, accept := range []string{"Accept: text/html", "Accept: application/json"} {
				if got := fetch(w, method, path, append(headers, accept)...); got.status != status ||
					got.header.Get("Content-Security-Policy") == "" {
					t.Errorf("%s with %q: got %d, want %d", route.Pattern, headers, got.status, status)
				}
			}
		}
		if route.Access == edge.SignedIn {
			refused(http.StatusUnauthorized)
			refused(http.StatusUnauthorized, "Authorization: Bearer remit_wrong")
		}
		if route.Access == edge.Probe {
			continue
		}
		for _, credential := range []string{bearer(w), cookie} {
			refused(http.StatusForbidden, credential, "Host: evil.test")
			refused(http.StatusForbidden, credential, "Host: 127.0.0.1:1")
			for _, origin := range []string{"https://evil.test", "null", "http://127.0.0.1:1", w.Server.URL + ".evil.test"} {
				refused(http.StatusForbidden, credential, "Origin: "+origin)
			}
			if method != "GET" {
				refused(http.StatusForbidden, credential, "Sec-Fetch-Site: same-site")
			}
		}
	}
	want := []string{
		"GET /healthz", "POST /api/v1/sessions", "POST /api/v1/triggers/{id}/webhook", "GET /static/{version}/{name...}",
		"GET /signin", "POST /signin", "GET /signin/link", "POST /signin/link", "GET /signin/oidc", "GET /signin/oidc/callback",
		"GET /shared/{key}/pictures/{id}", "GET /shared/{key}", "GET /shared/{key}/{id}",
	}
	if !slices.Equal(unguarded, want) || len(w.Server.Routes) < 90 {
		t.Errorf("of %d routes, these need no credential:\n%q\nwant, in this order:\n%q", len(w.Server.Routes), unguarded, want)
	}
	for path, headers := range map[string][]string{
		"/healthz": nil, "/": {cookie}, "/metrics": {bearer(w)}, "/api/v1/me": {cookie, "Origin: " + w.Server.URL},
	} {
		if got := fetch(w, "GET", path, headers...); got.status != http.StatusOK {
			t.Errorf("%s: %+v", path, got)
		}
	}
	fetch(w, "POST", "/signout", cookie)
	if got := fetch(w, "GET", "/", cookie); got.status != http.StatusUnauthorized {
		t.Errorf("after signing out: %d", got.status)
	}
}

func TestThePublicURLSetsTheHostAndEveryLink(t *testing.T) {
	t.Parallel()
	w := servertest.New(t, func(c *server.Config) { c.PublicURL = "https://Remit.example.test/" })
	w.Says(servertest.Call[wire.Link, none](w, "POST", "/links", nil).URL, "https://remit.example.test/signin?code=")
	cookie, got := signIn(w, "Host: remit.example.test")
	w.Says(got.header.Get("Set-Cookie"), "HttpOnly", "Secure", "SameSite=Lax")
	for origin, want := range map[string]int{
		"https://remit.example.test": http.StatusOK, "http://remit.example.test": http.StatusForbidden,
	} {
		if got := fetch(w, "POST", "/api/v1/links", cookie, "Host: remit.example.test", "Origin: "+origin); got.status != want {
			t.Errorf("from %s: %d", origin, got.status)
		}
	}
}

func TestTheOpenAPIDocumentNamesEveryRoute(t *testing.T) {
	w := newWorld(t)
	document := servertest.Get[struct {
		Paths map[string]map[string]wire.JSON
	}](w, "/openapi.json")
	for _, route := range w.Server.Routes {
		method, path := splitRoute(route.Pattern)
		if strings.HasPrefix(path, "/api/v1/") && !strings.Contains(path, "openapi") &&
			document.Paths[path][strings.ToLower(method)] == nil {
			t.Errorf("%s is missing", route.Pattern)
		}
	}
}

func TestABadRequestGetsAProblemThatRepeatsNoSecret(t *testing.T) {
	w := newWorld(t)
	problem := servertest.Refused(w, "invalid", "PUT", "/providers/a", wire.JSON(`{"format":"openai","key":["sk-secret"]}`))
	w.Says(problem.Detail, "body.key")
	if strings.Contains(problem.Detail, "sk-secret") {
		t.Errorf("the error repeats the key: %s", problem.Detail)
	}
	problem = servertest.Refused(w, "too_large", "PATCH", "/settings", wire.SettingsChange{DefaultModel: new(strings.Repeat("a", 6<<20))})
	w.Says(problem.Detail, "at most 5 MiB")
	w.Says(fetch(w, "GET", "/api/v1/none", bearer(w)).header.Get("Content-Type"), "application/problem+json")
}

// events reads the feed until an event is the last one wanted.
func events(w *world, header string, last func(wire.Event) bool) (all []wire.Event) {
	resp := open(w, "GET", "/api/v1/events", bearer(w), header)
	defer resp.Body.Close()
	for lines := bufio.NewScanner(resp.Body); lines.Scan(); {
		if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok {
			var e wire.Event
			servertest.Must(w.T, json.Unmarshal([]byte(data), &e))
			all = append(all, e)
			if last(e) {
				break
			}
		}
	}
	return all
}

func TestEventsResume(t *testing.T) {
	servertest.Each(t, func(w *world) {
		w.Send("Go", use("list_files"))
		ended := func(e wire.Event) bool { return e.State == "succeeded" }
		all := events(w, "Last-Event-ID: 0", ended)
		var text strings.Builder
		for i, e := range all {
			text.WriteString(e.Text)
			if e.Seq != int64(i+1) {
				w.Fatalf("event %d has the seq %d", i+1, e.Seq)
			}
		}
		if rest := events(w, fmt.Sprint("Last-Event-ID: ", all[4].Seq), ended); text.String() != "Done." || !slices.Equal(rest, all[5:]) {
			w.Errorf("the text is %q, and resuming gave %+v", &text, rest)
		}
		if lost := events(w, "Last-Event-ID: 99999", func(wire.Event) bool { return true }); lost[0].Kind != "reset" {
			w.Errorf("a cursor from another database gave %+v", lost)
		}
		w.Says(fetch(w, "GET", "/metrics", bearer(w)).body, `remit_calls_total{class="routine",state="done"}`, "remit_model_tokens_total")
	})
}
