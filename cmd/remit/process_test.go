//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"remit/internal/edge/wire"
	"remit/internal/lib/home"
	"remit/internal/lib/model/modeltest"
	"remit/internal/lib/money"
	"remit/internal/lib/testenv"
	"remit/internal/server/servertest"
	"remit/internal/storage/store/storetest"
)

// A user runs remit in a project in a made-up home folder.
type user struct {
	*testing.T
	model *modeltest.Server
	dir   string
	env   []string
}

func newUser(t *testing.T, env ...string) *user {
	top, err := filepath.EvalSymlinks(t.TempDir())
	servertest.Must(t, err)
	u := &user{T: t, model: modeltest.New(t), dir: filepath.Join(top, "project")}
	u.model.Handle(func(modeltest.Request) modeltest.Reply { return modeltest.Say("Done.") })
	u.env = append(variables(top, u.model), env...)
	servertest.Must(t, os.MkdirAll(filepath.Join(u.dir, "scratch"), 0o755))
	t.Cleanup(func() { stopServer(u.env) })
	return u
}

// A process is a command under way.
type process struct {
	*exec.Cmd
	user *user
	keys *os.File // of its terminal, if it has one

	mu     sync.Mutex
	output bytes.Buffer
	seen   int
}

func (p *process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(data)
}

func (u *user) command(args ...string) *process {
	p := &process{Cmd: exec.CommandContext(u.Context(), "remit", args...), user: u}
	p.Dir, p.Env = u.dir, u.env
	return p
}

func (u *user) start(args ...string) *process {
	p := u.command(args...)
	p.Stdout, p.Stderr = p, p
	servertest.Must(u.T, p.Start())
	return p
}

func (u *user) startOnTerminal(args ...string) *process { return u.command(args...).onTerminal() }

func (p *process) onTerminal() *process {
	u := p.user
	var err error
	p.keys, err = pty.Start(p.Cmd)
	servertest.Must(u.T, err)
	var reading sync.WaitGroup
	reading.Go(func() { _, _ = p.keys.WriteTo(p) }) // it ends with the terminal
	u.Cleanup(func() {
		p.keys.Close()
		reading.Wait()
	})
	return p
}

// says waits for words that come after those that were last waited for.
func (p *process) says(words string) *process {
	p.user.Helper()
	defer func() {
		if p.user.Failed() {
			p.user.Log(p.output.String())
		}
	}()
	servertest.Eventually(p.user.T, words, func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		at := strings.Index(p.output.String()[p.seen:], words)
		p.seen += at + 1
		return at >= 0
	})
	return p
}

func (p *process) types(line string) {
	_, err := p.keys.WriteString(line)
	servertest.Must(p.user.T, err)
}

func (p *process) exits(code int) {
	p.user.Helper()
	if err := p.Wait(); p.ProcessState.ExitCode() != code {
		p.user.Fatalf("%v ended with %v, want the code %d:\n%s", p.Args, err, code, &p.output)
	}
}

func (u *user) exists(name string) bool {
	_, err := os.Stat(filepath.Join(u.dir, name))
	return err == nil
}

func (u *user) cards() (cards []wire.Card) {
	out, err := u.command("approvals", "list", "--json").Output()
	servertest.Must(u.T, err)
	servertest.Must(u.T, json.Unmarshal(out, &cards))
	return cards
}

// killServer is kill -9 of the server that this test's commands started.
func (u *user) killServer() {
	h := home.Home{Dir: filepath.Join(u.dir, "..", ".remit")}
	s, running, err := h.Server()
	if !running {
		u.Fatal("no server runs:", err)
	}
	servertest.Must(u.T, syscall.Kill(s.PID, syscall.SIGKILL))
	servertest.Eventually(u.T, "the server's end", func() bool { owned, _ := h.Owned(); return !owned })
}

func TestRealWorkOnATerminal(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	testenv.Repository(t, u.dir)
	remove := modeltest.Use(modeltest.Shell("rm -r .github"))
	u.model.Add(modeltest.FixUUID...)
	u.model.Add(remove, remove, modeltest.Use(modeltest.Shell("rm -r ../project2")))
	servertest.Must(t, os.Mkdir(u.dir+"2", 0o755))

	p := u.startOnTerminal("run", "Rename BAD_VERSION")
	p.types("y\n") // typed ahead, so it answers nothing
	p.says("✓ Edit uuid.go").says("✓ Run go test").says("deletes .github").says("Allow?")
	if cards := u.cards(); len(cards) != 1 || !strings.Contains(u.model.Last().Result(), "--- PASS: TestUnknown") {
		t.Fatalf("the cards are %+v, after %q", cards, u.model.Last().Results)
	}
	p.types("n\n")
	p.says("why").types("The workflows stay\n")
	p.says("rejected").says("Allow?")
	if !u.exists(".github") || !strings.Contains(u.model.Last().Result(), "The workflows stay") {
		t.Fatalf("after the rejection, the model read %q", u.model.Last().Result())
	}
	p.types("y\n")
	p.says("Run for good?").types("y\n")
	p.says("Really run for good?")
	if u.exists(".github") || !u.exists("../project2") {
		t.Fatal("the wrong folder is there")
	}
	p.types("yes\n")
	p.says("Done.").exits(0)
	if u.exists("../project2") {
		t.Error("the folder is still there")
	}
}

func TestCtrlCStopsTheTurn(t *testing.T) {
	t.Parallel()
	u := newUser(t, "NO_COLOR=1")
	p := u.startOnTerminal("run", "!rm -r scratch")
	p.says("Allow?").types("\x03")
	p.says("Stopped").exits(1)
	if len(u.cards()) > 0 || !u.exists("scratch") || strings.Contains(p.output.String(), "\x1b") {
		t.Errorf("the cards are %+v after %q", u.cards(), &p.output)
	}
}

func TestKillingTheServerLosesNoCardAndRepeatsNoCall(t *testing.T) {
	t.Parallel()
	storetest.Locations(t, func(t *testing.T, location string) {
		u := newUser(t, "REMIT_DATABASE="+location)
		u.model.Add(modeltest.Use(modeltest.Shell("echo ran >> log; rm -r scratch; sleep 300")))
		p := u.start("run", "--on-ask", "wait", "Tidy up").says("Waiting for an answer")
		before := u.cards()

		u.killServer()
		p.says("connection to the server is lost")
		if after := u.cards(); len(after) != 1 || after[0].ID != before[0].ID || after[0].Digest != before[0].Digest {
			t.Fatalf("the cards were %+v, and are %+v", before, after)
		}
		u.start("approvals", "allow", before[0].ID).exits(0)
		servertest.Eventually(t, "the command", func() bool { return !u.exists("scratch") })

		u.killServer()
		u.start("audit", "verify").exits(0)
		p.says("outcome unknown").says("It will not be repeated").exits(1)
		if log, err := os.ReadFile(filepath.Join(u.dir, "log")); string(log) != "ran\n" || len(u.model.Requests()) != 1 {
			t.Errorf("the log holds %q (%v), after %d requests", log, err, len(u.model.Requests()))
		}
	})
}

func TestKillingTheServerLeavesNoMoneyHeld(t *testing.T) {
	t.Parallel()
	storetest.Locations(t, func(t *testing.T, location string) {
		u := newUser(t, "REMIT_DATABASE="+location)
		u.must("model", "price", "openai/scripted", "--input", "3", "--output", "15")
		u.must("balance", "top-up", "10")
		var issued wire.Grant
		servertest.Must(t, json.Unmarshal(u.must("grant", "issue", "--tools", "read_file", "--limit", "1", "--json"), &issued))
		grant := func() wire.Grant {
			var all []wire.Grant
			servertest.Must(t, json.Unmarshal(u.must("grant", "list", "--json"), &all))
			return all[0]
		}
		u.model.Add(modeltest.Reply{Text: "Half of a reply", Hold: make(chan struct{})})
		p := u.start("run", "--conversation", issued.Conversation, "Go").says("Half of a reply")
		if g := grant(); g.Held == "0.00" || g.Spent != "0.00" {
			t.Fatalf("during the request: %+v", g)
		}

		u.killServer()
		u.must("audit", "verify")
		p.says("Done.").exits(0)
		var balance wire.Balance
		var usage []wire.Spending
		servertest.Must(t, json.Unmarshal(u.must("balance", "--json"), &balance))
		servertest.Must(t, json.Unmarshal(u.must("usage", "--by", "model", "--json"), &usage))
		g := grant()
		spent, err := money.Parse(g.Spent)
		nothingHeld := g.Held == "0.00" && balance.Held == "0.00"
		addsUp := usage[0].Calls == 2 && usage[0].Spent == g.Spent && balance.Funds == (10*money.Unit-spent).String()
		if !nothingHeld || !addsUp {
			t.Errorf("the grant is %+v (%v), the balance %+v and the usage %+v", g, err, balance, usage[0])
		}
	})
}

func TestCommandsThatStartAtOnceLeaveNoSecondServerBehind(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for _, p := range []*process{u.start("turns"), u.start("turns"), u.start("turns")} {
		p.exits(0)
	}
	u.start("stop").says("has ended").exits(0)
	time.Sleep(100 * time.Millisecond) // in which one that was waiting for the folder would take it
	u.start("stop").says("No server is running").exits(0)
}
