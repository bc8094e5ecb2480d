//go:build unix

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/server/servertest"
)

// put makes files, named from the project's folder. Names and contents come in turn.
func (u *user) put(namesAndContents ...string) {
	u.Helper()
	(&servertest.World{T: u.T, Dir: u.dir}).Write(namesAndContents...)
}

func (u *user) content(name string) string { return (&servertest.World{Dir: u.dir}).Content(name) }

func (u *user) holds(namesAndContents ...string) {
	u.Helper()
	(&servertest.World{T: u.T, Dir: u.dir}).Holds(namesAndContents...)
}

// card waits until the process is held by a card about that subject.
func (p *process) card(subject string) wire.Card {
	u := p.user
	u.Helper()
	defer func() {
		p.mu.Lock()
		if u.Failed() {
			u.Log(p.output.String(), u.model.Last().Results)
		}
		p.mu.Unlock()
	}()
	var cards []wire.Card
	servertest.Eventually(u.T, "a card for "+subject, func() bool {
		if u.exists("../.remit/token") { // asking would start the server
			cards = u.cards()
		}
		return len(cards) > 0
	})
	if len(cards) != 1 || !strings.Contains(cards[0].Summary, subject) {
		u.Fatalf("want a card for %s, got %+v", subject, cards)
	}
	return cards[0]
}

// ends checks the process's exit code and that it has said each of the parts, and returns all that it has said.
func (p *process) ends(code int, parts ...string) string {
	p.user.Helper()
	p.exits(code)
	for _, part := range parts {
		if !strings.Contains(p.output.String(), part) {
			p.user.Fatalf("%v does not say %q:\n%s", p.Args, part, &p.output)
		}
	}
	return p.output.String()
}

// hook starts Claude Code's hook on a command.
func (u *user) hook(line string) *process {
	p := u.command("hook", "claude")
	const event = `{"hook_event_name":"PreToolUse","session_id":"s","cwd":%q,` +
		`"tool_use_id":%q,"tool_name":"Bash","tool_input":{"command":%[2]q}}`
	p.Stdin = strings.NewReader(fmt.Sprintf(event, u.dir, line))
	p.Stdout, p.Stderr = p, p
	servertest.Must(u.T, p.Start())
	return p
}

const allows, denies = `"permissionDecision":"allow"`, `"permissionDecision":"deny"`

// withDesktop returns a user whose notices land in the file ../notices, an argument to a line.
func withDesktop(t *testing.T) *user {
	bin := t.TempDir()
	for _, name := range []string{"notify-send", "osascript"} {
		servertest.Must(t, os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\nprintf '%s\\n' \"$@\" >> ~/notices\n"), 0o755))
	}
	return newUser(t, "PATH="+bin+":"+os.Getenv("PATH"))
}

func TestWithAServerRunningTheHookEndsBeforeTheProgramInitialises(t *testing.T) {
	t.Parallel()
	u := newUser(t, "GODEBUG=inittrace=1")
	u.env = append(u.env, "CLAUDE_PROJECT_DIR="+filepath.Join(u.dir, "a b&c=é"))
	u.put("a b&c=é/a", "1")
	u.hook("echo").ends(0, allows, "init unicode @") // it starts the server
	for line, answer := range map[string]string{"cat 'a b&c=é/a'": allows, "cat ../.remit/note": denies} {
		if trace := u.hook(line).ends(0, answer, "init os @"); strings.Contains(trace, "init unicode @") {
			t.Errorf("the hook took the long way:\n%s", trace)
		}
	}
}

func TestAHookWaitsThroughACrashAndItsCardIsAnnouncedOnce(t *testing.T) {
	t.Parallel()
	u := withDesktop(t)
	u.put("payroll", "1", "more", "2")
	serve := u.start("serve", "--addr", "127.0.0.1:0", "--public-url", "https://remit.example.test").says("Remit is running")
	notices := func(card wire.Card) string {
		servertest.Eventually(t, "a notice", func() bool {
			return strings.Contains(u.content("../notices"), "https://remit.example.test/approvals/"+card.ID)
		})
		return u.content("../notices")
	}

	p := u.hook("rm payroll").says("Waiting for an answer in Remit: https://remit.example.test/approvals/")
	card := p.card("rm payroll")
	notices(card)
	u.killServer()
	serve.exits(-1)
	u.start("approvals", "allow", card.ID).exits(0)
	p.ends(0, allows)

	// The server that a command has started keeps the public URL. A hook that is told to end denies its call.
	p = u.hook("rm more").says("Waiting")
	if all := notices(p.card("rm more")); strings.Count(all, "A card waits for you in project.") != 2 || strings.Contains(all, "payroll") {
		t.Errorf("the notices are %q", all)
	}
	servertest.Must(t, p.Process.Signal(syscall.SIGTERM))
	p.ends(0, denies)
}

func TestAServerThatIsNotRemitAllowsNothing(t *testing.T) {
	t.Parallel()
	for _, answer := range []http.HandlerFunc{
		func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) },
		func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) },
		func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Sign in</html>") },
		func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") },
	} {
		other := httptest.NewServer(answer)
		t.Cleanup(other.Close)
		newUser(t, "REMIT_URL="+other.URL, "REMIT_TOKEN=any").hook("ls").ends(0, denies, "Remit could not decide")
	}
}
