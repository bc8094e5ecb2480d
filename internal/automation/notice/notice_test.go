package notice_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/lib/sandbox"
	"remit/internal/server"
	"remit/internal/server/servertest"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	m.Run()
}

type push struct {
	path, body string
	header     http.Header
	at         time.Time
}

// A phone is a world whose owner has subscribed to a topic on a listener of the test's own.
type phone struct {
	*servertest.World
	url string

	mu      sync.Mutex
	pushes  []push
	answers []http.HandlerFunc // for the next pushes
}

func subscribe(w *servertest.World, answers ...http.HandlerFunc) *phone {
	p := &phone{World: w, answers: answers}
	ntfy := httptest.NewServer(p)
	w.Cleanup(ntfy.Close)
	p.url = ntfy.URL
	p.permit(ntfy.Listener.Addr().String())
	p.set(wire.NoticeChange{NtfyURL: new(p.url + "/topic"), Token: new("tk_secret")})
	return p
}

func (p *phone) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pushes = append(p.pushes, push{r.URL.Path, string(body), r.Header, time.Now()})
	if len(p.answers) > 0 {
		answer := p.answers[0]
		p.answers = p.answers[1:]
		answer(w, r)
	}
}

func status(code int, header, value string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set(header, value)
		w.WriteHeader(code)
	}
}

func (p *phone) permit(hosts ...string) {
	servertest.Call[wire.JSON](p.World, "PATCH", "/settings", wire.SettingsChange{Hosts: new(append([]string{}, hosts...))})
}

func (p *phone) set(c wire.NoticeChange) {
	p.Helper()
	servertest.Call[servertest.None](p.World, "PATCH", "/notices", c)
}

// receives waits for that many pushes in all, and returns the last.
func (p *phone) receives(count int) push {
	p.Helper()
	var all []push
	servertest.Eventually(p.T, fmt.Sprint("push ", count), func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		all = p.pushes
		return len(all) >= count
	})
	if len(all) != count {
		p.Fatalf("want %d pushes, got %+v", count, all)
	}
	return all[count-1]
}

// hold starts a turn that waits for one card for each file.
func hold(w *servertest.World, files ...string) []wire.Card {
	w.Helper()
	var reply modeltest.Reply
	for _, name := range files {
		w.Write(name, "its content")
		reply.Calls = append(reply.Calls, modeltest.Shell("rm "+name))
	}
	w.NewConversation()
	return w.Cards(w.Send("Tidy up", reply), len(files))
}

func (p *phone) failure() (failure string) {
	servertest.Eventually(p.T, "a failure", func() bool {
		for _, o := range servertest.Get[wire.NoticeSettings](p.World, "/notices").Failed {
			failure = o.Failure
		}
		return failure != ""
	})
	return failure
}

func TestAPushNamesTheWorkspaceAndLinksToTheCard(t *testing.T) {
	servertest.Each(t, func(w *servertest.World) {
		p := subscribe(w)
		c := hold(w, "payroll.txt")[0]
		got := p.receives(1)
		if got.path != "/topic" || got.body != "A card waits for you in project." ||
			got.header.Get("Authorization") != "Bearer tk_secret" ||
			got.header.Get("Click") != "https://remit.example.test/approvals/"+c.ID || strings.Contains(fmt.Sprint(got), "payroll") {
			w.Errorf("the push is %+v", got)
		}

		// Each notice follows those before it, so a repeated one would be counted here.
		servertest.Must(w.T, w.Server.Close())
		w.Start()
		hold(w, "a", "b", "c")
		w.Says(p.receives(2).body, "3 cards wait for you")
	}, func(c *server.Config) { c.PublicURL = "https://remit.example.test" })
}

func newWorld(t *testing.T) *servertest.World {
	t.Parallel()
	return servertest.New(t)
}

func TestOnlyTheCardsOwnPersonIsTold(t *testing.T) {
	w := newWorld(t)
	owner, colleague := subscribe(w), w.Join("Mia", "member")
	servertest.Call[servertest.None](colleague, "PATCH", "/notices", wire.NoticeChange{NtfyURL: new(owner.url + "/mia")})
	hold(w, "a")
	owner.receives(1)
	hold(w, "b")
	if got := owner.receives(2); got.path != "/topic" {
		t.Errorf("the push went to %s", got.path)
	}
	servertest.Refused(colleague, "invalid", "PATCH", "/notices", wire.NoticeChange{Desktop: new("all")})
}

func TestABusyServerIsTriedAgainWhenItSays(t *testing.T) {
	p := subscribe(newWorld(t), status(http.StatusTooManyRequests, "Retry-After", "1"))
	hold(p.World, "a")
	if second := p.receives(2); second.at.Sub(p.pushes[0].at) < time.Second {
		t.Errorf("it was tried again after %v", second.at.Sub(p.pushes[0].at))
	}
	servertest.Eventually(t, "the failure to go", func() bool {
		return len(servertest.Get[wire.NoticeSettings](p.World, "/notices").Failed) == 0
	})
}

func TestANoticeThatWaitsToBeTriedAgainSurvivesARestart(t *testing.T) {
	p := subscribe(newWorld(t), status(http.StatusServiceUnavailable, "Retry-After", "600"))
	hold(p.World, "a")
	p.Says(p.failure(), "503")
	servertest.Must(t, p.Server.Close())
	p.Start()
	p.receives(2)
}

func TestNoRedirectIsFollowed(t *testing.T) {
	p := subscribe(newWorld(t), status(http.StatusTemporaryRedirect, "Location", "/elsewhere"))
	hold(p.World, "a")
	p.Says(p.failure(), "no redirect is followed")
	p.receives(1)
}

func TestAPrivateAddressMustBeListed(t *testing.T) {
	p := subscribe(newWorld(t))
	test := func() string {
		return servertest.Call[wire.List[wire.NoticeOutcome], servertest.None](p.World, "POST", "/notices/test", nil).Items[0].Failure
	}
	if failure := test(); failure != "" {
		t.Error(failure)
	}
	p.permit()
	p.Says(test(), "private network", "An admin can list it")
	p.Says(p.receives(1).body, "This is a test")
}

func TestSettings(t *testing.T) {
	p := subscribe(newWorld(t))
	for _, address := range []string{"topic", "ftp://ntfy.test/a", "https://me:pw@ntfy.test/a",
		"https://ntfy.test/a?email=x", "https://ntfy.test/a\nb", "ntfy.test/" + strings.Repeat("a", 1000)} {
		p.Says(servertest.Refused(p.World, "invalid", "PATCH", "/notices", wire.NoticeChange{NtfyURL: &address}).Detail,
			"must name an ntfy server and a topic")
	}
	servertest.Refused(p.World, "invalid", "PATCH", "/notices", wire.NoticeChange{Token: new("a\r\nEmail: b")})
	servertest.Refused(p.World, "invalid", "PATCH", "/notices", wire.NoticeChange{Desktop: new("loud")})
	p.Says(servertest.Refused(p.World, "invalid", "PATCH", "/notices", wire.NoticeChange{NtfyURL: new("ntfy.test/a")}).Detail,
		"never sent to another server")

	p.set(wire.NoticeChange{NtfyURL: new(" ntfy.test/Hard-To-Guess/ "), Token: new("")})
	if s := servertest.Get[wire.NoticeSettings](p.World, "/notices"); s.NtfyURL != "https://ntfy.test/Hard-To-Guess" || s.HasToken {
		t.Errorf("the settings are %+v", s)
	}
	log := string(servertest.Get[wire.JSON](p.World, "/audit"))
	p.Says(log, "pushes to ntfy.test")
	if strings.Contains(log, "Hard-To-Guess") || strings.Contains(log, "tk_secret") {
		t.Errorf("the audit log holds a secret: %s", log)
	}
	p.set(wire.NoticeChange{NtfyURL: new("")})
	servertest.Refused[servertest.None](p.World, "invalid", "POST", "/notices/test", nil)
}

func TestAnAgentNeitherSeesNorMovesNotices(t *testing.T) {
	p := subscribe(newWorld(t))
	p.Token = p.Server.AgentToken
	for _, method := range []string{"GET", "PATCH"} {
		if _, problem := servertest.Try[wire.JSON](p.World, method, "/notices",
			wire.NoticeChange{NtfyURL: new("")}); problem.Status != http.StatusForbidden {
			t.Errorf("%s: %+v", method, problem)
		}
	}
}
