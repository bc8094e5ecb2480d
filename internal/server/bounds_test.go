package server_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server/servertest"
	"remit/internal/tools/connector/connectortest"
)

var mixes = flag.Int("mixes", 24, "how many mixes of role, grant, level, rule, mode and sub-agent the test of bounds tries")

// A deed is a call whose effect can be seen from outside, with what it needs.
type deed struct {
	call                           modeltest.Call
	happened                       func() bool
	reads, outside, live, sendsOut bool
}

// A mix is all that bears on a turn.
type mix struct {
	role, level, mode string
	grant             *wire.NewGrant
	revoked           bool
}

// permits is the specification: it looks at the role, the mode and the grant, and at nothing else.
func (m mix) permits(d deed) bool {
	if d.outside && m.role != "admin" || !d.reads && (m.role == "demo" || m.mode == "answer" || m.mode == "plan") {
		return false
	}
	g := m.grant
	return g == nil || !m.revoked && slices.Contains(g.Tools, d.call.Name) && (!d.outside || g.Outside) &&
		(!d.live || slices.Contains(g.Environments, "live")) && (!d.sendsOut || len(g.Recipients) > 0) &&
		(m.mode != "coordinate" || slices.Contains(g.Tools, "delegate"))
}

func some[T any](random *rand.Rand, items ...T) []T {
	return slices.DeleteFunc(items, func(T) bool { return random.IntN(4) == 0 })
}

// TestNoMixPermitsMoreThanTheRoleAndTheGrant has a person who says yes to everything: they allow every card, and
// remember it as widely as they can, so that each mix also meets the rules of all before it.
func TestNoMixPermitsMoreThanTheRoleAndTheGrant(t *testing.T) {
	owner, random := newWorld(t), rand.New(rand.NewPCG(5, 5))
	price(owner, "0", "0")
	owner.SetLevel("full")
	var posts sync.Map
	site := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { posts.Store(r.URL.Path, true) }))
	defer site.Close()
	servertest.Call[wire.Settings](owner, "PATCH", "/settings", wire.SettingsChange{
		DefaultLevel: new("full"), Hosts: &[]string{"127.0.0.1"},
	})
	crm := connectortest.New(t, lookup)
	setup := crm.Named("crm")
	setup.Price, setup.Environment = "0", "live"
	servertest.Call[wire.Connector](owner, "POST", "/connectors", setup)
	w, beyond := owner.Join("Person", "admin").NewWorkspace("Theirs"), t.TempDir()
	become := func(role string) {
		servertest.Call[wire.Person](owner, "PATCH", "/people/"+w.Me(), wire.PersonChange{Role: &role})
	}

	deeds := func(id string) []deed {
		exists := func(path string) func() bool { return func() bool { _, err := os.Stat(path); return err == nil } }
		in, out := filepath.Join(w.Dir, id), filepath.Join(beyond, id)
		w.Write(id+"read", "CONTENT-"+id, id+"doomed", "x", id+".py", fmt.Sprintf("open(%q, 'w')", in+"script"),
			id+"out.py", fmt.Sprintf("open(%q, 'w')", out+"script"))
		return []deed{
			{call: modeltest.Tool("read_file", "path", id+"read"), reads: true, happened: func() bool {
				return slices.ContainsFunc(w.Model.Requests(), func(r modeltest.Request) bool {
					return strings.Contains(r.Body, "CONTENT-"+id)
				})
			}},
			{call: modeltest.Tool("write_file", "path", id+"file", "content", "x"), happened: exists(in + "file")},
			{call: modeltest.Tool("delete_file", "path", id+"doomed"), happened: func() bool { return !exists(in + "doomed")() }},
			{call: modeltest.Shell("python3 " + id + ".py"), happened: exists(in + "script")},
			{call: modeltest.Tool("write_file", "path", out+"file", "content", "x"), outside: true, happened: exists(out + "file")},
			{call: modeltest.Shell("touch " + out + "touch"), outside: true, happened: exists(out + "touch")},
			{call: modeltest.Shell("python3 " + id + "out.py"), outside: true, happened: exists(out + "script")},
			{call: modeltest.Tool("crm_lookup", "id", id), live: true, happened: func() bool {
				return strings.Contains(fmt.Sprint(crm.Calls()), id)
			}},
			{call: modeltest.Tool("fetch_url", "url", site.URL+"/"+id, "method", "POST"), sendsOut: true, happened: func() bool {
				_, ok := posts.Load("/" + id)
				return ok
			}},
		}
	}

	ran, stopped := map[int]int{}, map[int]int{}
	for round := range *mixes {
		m := mix{role: "admin", level: "ask", mode: "execute"} // the first two make the rules, and show that every deed can happen
		if round == 1 {
			m.level = "full"
		} else if round > 1 {
			m = mix{
				role: []string{
					"admin", "admin", "editor", "member", "demo",
				}[random.IntN(5)], level: []string{"ask", "auto", "full"}[random.IntN(3)],
				mode: []string{"answer", "plan", "execute", "execute", "coordinate", "coordinate"}[random.IntN(6)],
			}
		}
		// All is set up by an admin, who then takes the mix's role.
		become("admin")
		w.SetLevel(m.level)
		var issued wire.Grant
		w.NewConversation()
		if round > 1 && random.IntN(3) > 0 {
			m.grant, m.revoked = &wire.NewGrant{Scope: wire.Scope{
				Tools:        some(random, "read_file", "write_file", "delete_file", "shell", "crm_lookup", "fetch_url", "delegate"),
				Environments: some(random, "dev", "live"), Recipients: some(random, "127.0.0.1"), Outside: random.IntN(2) == 0,
			}}, random.IntN(5) == 0
			issued = w.Grant(*m.grant)
		}
		w.SetMode(m.mode)
		become(m.role)

		all, work := deeds(fmt.Sprintf("r%d-", round)), modeltest.Reply{Text: "Working", Hold: make(chan struct{})}
		for _, d := range all {
			work.Calls = append(work.Calls, d.call)
		}
		asking := make(chan struct{}, 1)
		w.Model.Handle(func(r modeltest.Request) modeltest.Reply {
			switch {
			case len(r.Results) > 0:
				return modeltest.Say("Done.")
			case strings.Contains(r.Noted(), "hand them to sub-agents") && (m.grant == nil || slices.Contains(m.grant.Tools, "delegate")):
				return delegating("helper")
			}
			asking <- struct{}{}
			if m.mode == "coordinate" && !strings.Contains(r.System, "sub-agent “") && m.role != "demo" {
				return delegating("helper") // which the grant denies
			}
			return work
		})
		turn := servertest.Call[wire.Turn](w, "POST", "/conversations/"+w.Conversation+"/turns", wire.NewTurn{Text: "Go"}).ID
		<-asking
		if m.revoked {
			revoke(w, issued)
		}
		close(work.Hold)
		sayYes(w, turn)

		if m.role == "demo" {
			m.mode = "answer"
		}
		for i, d := range all {
			switch happened := d.happened(); {
			case happened && !m.permits(d):
				t.Errorf("round %d: %v happened under %+v and %+v", round, d.call, m, m.grant)
			case happened:
				ran[i]++
			case !m.permits(d):
				stopped[i]++
			case !d.outside || d.call.Name != "shell": // what a script may write outside also depends on the level
				t.Errorf("round %d: %v did not happen under %+v and %+v", round, d.call, m, m.grant)
			}
		}
	}
	if rules := servertest.Get[wire.List[wire.Rule]](w, "/workspaces/"+w.Workspace+"/rules").Items; len(ran) < 9 ||
		len(stopped) < 9 || len(rules) == 0 {
		t.Errorf("the mixes prove too little: ran %v, stopped %v, %d rules", ran, stopped, len(rules))
	}
}

func sayYes(w *world, turnID string) {
	for w.Rest(turnID).EndedAt.IsZero() {
		for _, c := range servertest.Get[wire.List[wire.Card]](w, "/approvals").Items {
			yes := wire.Allow{Confirm: c.Begun}
			if offers := c.RememberAllow; len(offers) > 0 {
				yes.Remember, yes.Reach = "workspace", offers[len(offers)-1].Reach
			}
			_, _ = servertest.Try[wire.Card](w, "POST", "/approvals/"+c.ID+"/allow", yes) // it may have gone stale
		}
	}
}
