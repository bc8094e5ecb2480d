package fetch_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"remit/internal/decide/policy"
	"remit/internal/lib/netguard"
	"remit/internal/tools/builtin/fetch"
	"remit/internal/work/tool"
)

func serve(t *testing.T, handler http.HandlerFunc) (url string, listed tool.Env) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL, tool.Env{Hosts: []string{server.Listener.Addr().String()}}
}

func prepare(t *testing.T, env tool.Env, format string, args ...any) (tool.Plan, error) {
	return fetch.Tool(netguard.System).Prepare(t.Context(), env, fmt.Appendf(nil, format, args...))
}

func run(t *testing.T, env tool.Env, format string, args ...any) (policy.Class, tool.Result) {
	t.Helper()
	p, err := prepare(t, env, format, args...)
	if err != nil {
		t.Fatal(err)
	}
	return p.Findings[0].Class, p.Run(t.Context())
}

func TestAPageComesAsText(t *testing.T) {
	url, env := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/page":
			w.Header().Set("Content-Type", "text/html; charset=iso-8859-1")
			fmt.Fprint(w, "<title>Menu</title><script>track()</script>"+
				"<article><p>Our caf\xe9 opens at nine. See <a href='/more'>more</a>.</p></article>")
		case "/long":
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, strings.Repeat("a", 50_000)+"é the end")
		case "/image":
			fmt.Fprint(w, "\x89PNG\r\n\x1a\n")
		default:
			http.NotFound(w, r)
		}
	})
	for _, c := range []struct {
		path, more, want string
		failed           bool
	}{
		{"/page", "", "Our café opens at nine. See more <" + url + "/more>.", false},
		{"/page", `,"raw":true`, "<script>", false},
		{"/long", "", "Ask for offset 45056", false},
		{"/long", `,"offset":45056`, "aé the end", false},
		{"/image", "", "not text but image/png", true},
		{"/absent", "", "404 Not Found", true},
	} {
		class, got := run(t, env, `{"url":"%s%s"%s}`, url, c.path, c.more)
		if class != policy.Routine || !strings.Contains(got.Text, c.want) || got.Failed != c.failed {
			t.Errorf("%s%s: %s, %.200q", c.path, c.more, class, got.Text)
		}
	}
}

func TestAPrivateAddressIsRefusedAlsoAfterARedirect(t *testing.T) {
	var reached atomic.Int32
	private, both := serve(t, func(http.ResponseWriter, *http.Request) { reached.Add(1) })
	front, env := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, private, http.StatusTemporaryRedirect)
	})
	for _, url := range []string{private, front} {
		if _, got := run(t, env, `{"url":%q}`, url); !got.Failed || !strings.Contains(got.Text, "An admin can list it") {
			t.Errorf("%s: %+v", url, got)
		}
	}
	both.Hosts = append(both.Hosts, env.Hosts...)
	class, got := run(t, both, `{"url":%q,"method":"post","body":"x"}`, front)
	if class != policy.Publish || !strings.Contains(got.Text, "307") {
		t.Errorf("a POST is %s: %+v", class, got)
	}
	if reached.Load() != 0 {
		t.Fatal("the private server was reached")
	}
	run(t, both, `{"url":%q}`, front)
	if reached.Load() != 1 {
		t.Error("a listed server was not reached")
	}
}

func TestBadRequestsAreInvalid(t *testing.T) {
	for args, want := range map[string]string{
		`{"url":"file:///etc/hosts"}`:                                      "must start with http",
		`{"url":"http://a.test","body":"x"}`:                               "has no body",
		`{"url":"http://a.test","method":"CONNECT"}`:                       "must be one of",
		`{"url":"http://a.test","headers":{"A":"b\r\nC: d"}}`:              "a header cannot",
		`{"url":"http://a.test","headers":{"X-HTTP-Method-Override":"a"}}`: "would change the method",
		`{"url":"http://a.test"}`:                                          "network turned off",
	} {
		if _, err := prepare(t, tool.Env{NoNetwork: true}, "%s", args); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}
