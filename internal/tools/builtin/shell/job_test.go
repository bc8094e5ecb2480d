//go:build linux

package shell

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"remit/internal/decide/judge"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/lib/sandbox"
	"remit/internal/lib/testenv"
	"remit/internal/work/tool"
)

// stubborn starts processes that ignore SIGTERM, one of them in a session of its
// own. All hold a pipe open, so its end shows that the last is gone.
const stubborn = `#!/bin/sh
exec 3>alive
trap '' TERM HUP
(setsid sh -c 'touch ready; exec sleep 100' &)
sleep 100 &
until [ -e ready ]; do sleep 0.01; done
echo started
sleep "$1"
`

// watchStubborn returns a function that waits until no process of ./stubborn is left.
func watchStubborn(w *world) (gone func()) {
	testenv.Program(w, "setsid")
	w.write("stubborn", stubborn)
	must(w, syscall.Mkfifo(w.path("alive"), 0o600))
	pipe, err := os.OpenFile(w.path("alive"), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	must(w, err)
	w.Cleanup(func() { pipe.Close() })
	return func() {
		w.Helper()
		must(w, os.Remove(w.path("ready")))
		must(w, pipe.SetReadDeadline(time.Now().Add(20*time.Second)))
		if _, err := io.ReadAll(pipe); err != nil {
			w.Errorf("a process is left: %v", err)
		}
	}
}

func (w *world) awaitStubborn() {
	eventually(w, "the script has started", func() bool { return exists(w.path("ready")) })
}

func TestNoProcessIsLeft(t *testing.T) {
	onTiers(t, allTiers, func(w *world) {
		gone := watchStubborn(w)
		w.run("./stubborn 0").succeeds("started")
		gone()
	})
}

func TestTimeLimitAndCancelling(t *testing.T) {
	onTiers(t, allTiers, func(w *world) {
		w.gate(policy.Allow, args{Command: "sleep 100", Timeout: 1}).fails("time limit of 1s")

		gone := watchStubborn(w)
		ctx, cancel := context.WithCancel(w.Context())
		defer cancel()
		plan, result := w.plan(args{Command: "./stubborn 100; true"}), make(chan tool.Result, 1)
		go func() { result <- plan.Run(ctx) }()
		w.awaitStubborn()
		cancel()
		outcome{w.T, "stubborn", <-result}.fails("Stopped before it ended.")
		gone()
	})
}

const serverTier = "SHELL_TEST_SERVER_TIER"

// serve is a server that runs a job in its working folder until it is killed.
func serve(tier sandbox.Tier) {
	dir, _ := os.Getwd()
	env := tool.Env{Level: policy.LevelAsk, Scope: judge.Scope{Roots: []string{dir}, Dir: dir, Home: os.Getenv("HOME")}}
	plan, err := New(Config{Tier: tier}).Tools()[0].
		Prepare(context.Background(), env, []byte(`{"command": "./stubborn 100", "background": true}`))
	if err != nil {
		panic(err)
	}
	fmt.Println(plan.Run(context.Background()))
	time.Sleep(time.Minute)
	os.Exit(1)
}

func TestJobsDieWithTheServer(t *testing.T) {
	onTiers(t, allTiers, func(w *world) {
		gone := watchStubborn(w)
		server := exec.Command("/proc/self/exe")
		server.Dir, server.Env = w.work, append(os.Environ(), serverTier+"="+string(w.tier), "HOME="+w.home, "TMPDIR="+w.outside)
		daemon(w, server)
		w.awaitStubborn()
		must(w, server.Process.Kill())
		gone()
		eventually(w, "the temp folder is gone", func() bool { return w.host("ls "+w.outside) == "old.txt\n" })
	})
}

// startJob starts a job that needs no card, and does not wait for it to fail or to open a port.
func (w *world) startJob(line string) outcome {
	w.Helper()
	plan := w.judged(policy.Allow, args{Command: line, Background: true})
	before := len(w.shell.Jobs(""))
	ctx, cancel := context.WithCancel(w.Context())
	defer cancel()
	result := make(chan tool.Result, 1)
	go func() { result <- plan.Run(ctx) }()
	eventually(w, "the job has started", func() bool { return len(w.shell.Jobs("")) > before || len(result) > 0 })
	cancel()
	return outcome{w.T, line, <-result}
}

func (w *world) use(name string, arguments any) outcome {
	w.Helper()
	plan, err := w.prepare(name, arguments)
	must(w, err)
	return outcome{w.T, name, plan.Run(w.Context())}
}

func TestDevServerIsReachableFromOutside(t *testing.T) {
	onTiers(t, allTiers, func(w *world) {
		testenv.Program(w, "python3")
		events := make(chan Job, 10)
		w.open(Config{Tier: w.tier, OnJob: func(j Job) { events <- j }})
		w.write("index.html", "my page")
		turn, endTurn := context.WithCancel(w.Context())
		w.plan(args{Command: "python3 -m http.server --bind 127.0.0.1 0", Background: true}).Run(turn)
		endTurn()
		eventually(w, "the job has a port", func() bool { return len(events) == 2 })
		if started := <-events; !started.Running || started.WorkspaceID != "w1" || started.Ports != nil {
			w.Errorf("the job started as %+v", started)
		}
		job := <-events
		response, err := http.Get(fmt.Sprintf("http://127.0.0.1:%d/", job.Ports[0]))
		must(w, err)
		defer response.Body.Close()
		if page, err := io.ReadAll(response.Body); string(page) != "my page" {
			w.Errorf("the page is %q, %v", page, err)
		}
		w.use("job_output", outputArgs{ID: job.ID, Wait: 1}).succeeds("is running", fmt.Sprint("http://localhost:", job.Ports[0]), "GET /")

		if err := w.shell.Stop("c2", job.ID); !fault.Is(err, "not_found") || w.shell.Jobs("c2") != nil {
			w.Errorf("another conversation can see or stop the job: %v", err)
		}
		w.use("job_stop", stopArgs{ID: job.ID}).succeeds("was stopped").without("GET /")
		for len(events) > 1 {
			<-events // the port may be seen to close before the job ends
		}
		if ended, listed := <-events, w.shell.Jobs("c1"); ended.Running || ended.Ports != nil || len(listed) != 1 || listed[0].Running {
			w.Errorf("the job ended as %+v, and is listed as %+v", ended, listed)
		}
	})
}

func TestJobThatFailsSaysWhy(t *testing.T) {
	onTiers(t, masking, func(w *world) {
		first := w.gate(policy.Allow, args{Command: w.python("read.py", ".env"), Background: true})
		last := w.use("job_output", outputArgs{ID: w.shell.Jobs("c1")[0].ID, Wait: 60}).fails("exit code 1", "The sandbox hid .env")
		if !strings.Contains(first.Text+last.Text, "PermissionError") {
			w.Errorf("the output is lost: %q, %q", first.Text, last.Text)
		}
	})
}

func TestCloseEndsJobs(t *testing.T) {
	onTiers(t, []sandbox.Tier{sandbox.None}, func(w *world) {
		gone := watchStubborn(w)
		w.startJob("./stubborn 100").succeeds("is running")
		w.awaitStubborn()
		w.shell.Close()
		if job := w.shell.Jobs("c1")[0]; job.Running {
			w.Errorf("the job is %+v", job)
		}
		gone()
		w.run("true").fails("shutting down")
	})
}

func TestOutputIsBounded(t *testing.T) {
	onTiers(t, []sandbox.Tier{sandbox.None}, func(w *world) {
		if got := w.run("seq 1000000").succeeds("1\n2\n3\n", "bytes cut", "\n999999\n1000000"); len(got.Text) > tool.MaxResult {
			w.Errorf("the result has %d bytes", len(got.Text))
		}
	})
}

func TestBadCalls(t *testing.T) {
	onTiers(t, []sandbox.Tier{sandbox.None}, func(w *world) {
		for want, a := range map[string]args{
			"command is empty": {Command: " "},
			"128 KiB":          {Command: strings.Repeat("x", 128<<10)},
			"NUL":              {Command: "echo \x00"},
			"timeout must be":  {Command: "true", Timeout: 3601},
			"64 paths":         {Command: "true", Paths: make([]string, 65)},
			"path is empty":    {Command: "true", WritePaths: []string{""}},
		} {
			if _, err := w.prepare("shell", a); err == nil || !strings.Contains(err.Error(), want) {
				w.Errorf("got %v, want an error with %q", err, want)
			}
		}
		if _, err := w.prepare("job_output", outputArgs{ID: "none"}); !fault.Is(err, "not_found") {
			w.Errorf("an unknown job gives %v", err)
		}
		w.run("echo " + strings.Repeat("x", maxCommand-5)).succeeds("xxx")
		plan := w.plan(args{Command: "true"})
		must(w, os.RemoveAll(w.work))
		outcome{w.T, "true", plan.Run(w.Context())}.fails(w.work, "no such file")
	})
}
