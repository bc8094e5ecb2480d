package notice_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"remit/internal/automation/deliver/delivertest"
	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server"
	"remit/internal/server/servertest"
)

const (
	address = "anna@customer.test"
	iban    = "DE89370400440532013000"
	// content stands wherever a run has a text. No detector would find it.
	content = "Zanzibar"
)

// An audience is a world whose owner hears of everything in every way, with all that has arrived there.
type audience struct {
	*servertest.World
	box     *delivertest.Mailbox
	desktop string // the file that the stand-in for notify-send adds to

	mu    sync.Mutex
	posts map[string]string // by the way
}

var chatKinds = []string{"slack", "mattermost", "webhook"}

// newAudience sets the process's variables, so its test cannot be parallel.
func newAudience(t *testing.T) *audience {
	if runtime.GOOS != "linux" {
		t.Skip("the stand-in for the desktop is notify-send")
	}
	bin := t.TempDir()
	a := &audience{desktop: filepath.Join(bin, "shown"), posts: map[string]string{}}
	script := "#!/bin/sh\necho \"$@\" >> '" + a.desktop + "'\n"
	servertest.Must(t, os.WriteFile(filepath.Join(bin, "notify-send"), []byte(script), 0o700))
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	a.World = servertest.New(t, func(c *server.Config) {
		t.Setenv("HOME", c.UserHome)
		t.Setenv("XDG_CACHE_HOME", filepath.Join(c.UserHome, ".cache"))
		c.UserHome = "" // only then is the desktop the owner's
	})
	site := httptest.NewServer(a)
	t.Cleanup(site.Close)
	a.box = delivertest.NewMailbox(t)
	servertest.Call[wire.JSON](a.World, "PUT", "/mail", a.box.Server())
	servertest.Call[wire.JSON](a.World, "PATCH", "/me", wire.ProfileChange{Email: new("owner@example.test")})
	servertest.Call[wire.JSON](a.World, "PATCH", "/settings", wire.SettingsChange{Hosts: &[]string{site.Listener.Addr().String()}})
	for _, kind := range append(chatKinds, "refusing") {
		channel := wire.NewChannel{Name: kind, Kind: strings.Replace(kind, "refusing", "webhook", 1), Address: site.URL + "/" + kind}
		servertest.Call[wire.JSON](a.World, "POST", "/channels", channel)
	}
	everything := wire.NoticeChange{Desktop: new("all"), Mail: new("all"), NtfyURL: new(site.URL + "/ntfy")}
	servertest.Call[wire.JSON](a.World, "PATCH", "/notices", everything)
	return a
}

func (a *audience) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/refusing" {
		w.WriteHeader(http.StatusGone)
		return
	}
	body, _ := io.ReadAll(r.Body)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.posts[r.URL.Path[1:]] += fmt.Sprintln(r.Header, string(body))
}

// heard returns all that has arrived in one way.
func (a *audience) heard(way string) string {
	switch way {
	case "desktop":
		shown, _ := os.ReadFile(a.desktop) // it is missing until the first notice
		return string(shown)
	case "mail":
		return fmt.Sprint(a.box.Mails())
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.posts[way]
}

func (a *audience) runWorkflow(name, steps string) string {
	file := wire.WorkflowFile{YAML: "name: " + name + "\nsteps: " + steps, Workspace: a.Workspace}
	id := servertest.Call[wire.Workflow](a.World, "POST", "/workflows", file).ID
	servertest.Call[wire.JSON, servertest.None](a.World, "POST", "/workflows/"+id+"/versions", nil)
	input := wire.WorkflowInput{Input: content + " " + address + " " + iban}
	return servertest.Call[wire.WorkflowRun](a.World, "POST", "/workflows/"+id+"/runs", input).ID
}

// provoke brings about every kind of notice, for things with that word in their names, and returns the words that tell each.
func (a *audience) provoke(word string, protected bool) []string {
	const refund = `[{id: send, deliver: {channel: refusing, subject: "Refund for {{ input }}", text: "{{ input }}"}}]`
	a.runWorkflow("lost "+word, refund)
	a.runWorkflow("broken "+word, `[{id: send, deliver: {channel: refusing, text: "{{ input_json[input] }}"}}]`)
	waiting := a.runWorkflow("asking "+word, `[{id: review, approval: {approvers: owner, show: "{{ input }}"}}]`)
	card := a.Card(waiting)
	a.await("/approvals/"+card.ID, "desktop", "ntfy", "mail")
	a.Reject(card, wire.Reject{Reason: content})

	a.Model.Add(modeltest.Fail(400, content+" "+address))
	setup := wire.TriggerSetup{Name: "failing " + word, Prompt: content + " " + iban, Schedule: "every 1d", Workspace: a.Workspace}
	servertest.Call[wire.JSON](a.World, "POST", "/triggers", wire.NewTrigger{TriggerSetup: setup})
	servertest.Call[wire.JSON, servertest.None](a.World, "POST", "/notices/test", nil)

	lost := "could not be delivered"
	if protected {
		lost = "was not delivered"
	}
	return []string{lost, "one of its steps", "A card waits", "was rejected", "the model could not be used", "This is a test"}
}

func (a *audience) await(words string, ways ...string) {
	a.Helper()
	for _, way := range ways {
		servertest.Eventually(a.T, fmt.Sprintf("%q by %s", words, way), func() bool { return strings.Contains(a.heard(way), words) })
	}
}

func TestNoNoticeCarriesContentInAnyWay(t *testing.T) {
	for _, protected := range []bool{false, true} {
		for _, kind := range chatKinds {
			t.Run(fmt.Sprintf("%s, protected %t", kind, protected), func(t *testing.T) {
				a := newAudience(t)
				servertest.Call[wire.JSON](a.World, "PATCH", "/notices", wire.NoticeChange{Channel: &kind})
				word := "refunds"
				if protected { // even a name that holds such data stays here
					word = address
					servertest.Call[wire.JSON](a.World, "PUT", "/protection", wire.Protection{Kinds: []string{"email", "iban", "ip"}})
					servertest.Call[wire.JSON](a.World, "PATCH", "/workspaces/"+a.Workspace, wire.JSON(`{"name":"`+iban+`"}`))
				}
				ways := []string{kind, "mail", "ntfy", "desktop"}
				for _, words := range a.provoke(word, protected) {
					a.await(words, ways...)
				}
				for _, way := range ways {
					heard := a.heard(way)
					a.Says(heard, a.Server.URL+"/approvals")
					for _, leak := range []string{content, "customer.test", iban, "Refund for"} {
						if strings.Contains(heard, leak) {
							t.Errorf("%q has left by %s", leak, way)
						}
					}
					if protected {
						a.Says(heard, "its subject holds e-mail addresses and IBANs")
					}
				}
			})
		}
	}
}
