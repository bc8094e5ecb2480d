package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"remit/internal/lib/model/modeltest"
	"remit/internal/lib/sandbox"
)

// TestMain puts this binary on the PATH as remit.
func TestMain(m *testing.M) {
	sandbox.Main()
	testscript.Main(m, map[string]func(){"remit": main})
}

// variables returns the environment of a user with that home folder, whose model is scripted.
func variables(home string, model *modeltest.Server) []string {
	return []string{
		"HOME=" + home, "REMIT_HOME=" + filepath.Join(home, ".remit"), "PATH=" + os.Getenv("PATH"),
		"REMIT_MODEL=openai/scripted", "OPENAI_BASE_URL=" + model.URL + "/v1", "OPENAI_API_KEY=test-key",
		"GORACE=atexit_sleep_ms=0",
	}
}

func stopServer(env []string) {
	stop := exec.Command("remit", "stop")
	stop.Env = env
	_ = stop.Run() // a test may have ended it already
}

type modelKey struct{}

// TestScripts runs the command line's specification. Besides the usual commands, a script has:
//
//	reply TEXT          the model's next reply is this text
//	reply -shell LINE   or a call of the shell tool
//	heard REGEXP        the model's last request matches
//	card                wait for a card, and put its id in $CARD
//	keep NAME REGEXP    put the last command's output that matches in a variable
//	exits N COMMAND…    run remit, which must end with that code
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			model := modeltest.New(t)
			model.Handle(func(modeltest.Request) modeltest.Reply { return modeltest.Say("Done.") })
			vars := variables(env.WorkDir, model)
			env.Values[modelKey{}] = model
			env.Vars = append(env.Vars, vars...)
			env.Cd = filepath.Join(env.WorkDir, "project")
			env.Defer(func() { stopServer(vars) })
			return os.MkdirAll(env.Cd, 0o755)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"reply": reply, "heard": heard, "card": card, "keep": keep, "exits": exits,
		},
	})
}

func reply(ts *testscript.TestScript, _ bool, args []string) {
	next := modeltest.Say(args[0])
	if args[0] == "-shell" {
		next = modeltest.Use(modeltest.Shell(args[1]))
	}
	ts.Value(modelKey{}).(*modeltest.Server).Add(next)
}

func heard(ts *testscript.TestScript, not bool, args []string) {
	if body := ts.Value(modelKey{}).(*modeltest.Server).Last().Body; regexp.MustCompile(args[0]).MatchString(body) == not {
		ts.Fatalf("the model's last request is %s", body)
	}
}

func card(ts *testscript.TestScript, _ bool, _ []string) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		ts.Check(ts.Exec("remit", "approvals", "list"))
		if strings.Contains(ts.ReadFile("stdout"), "card_") {
			break
		}
	}
	keep(ts, false, []string{"CARD", `card_\w+`})
}

func keep(ts *testscript.TestScript, _ bool, args []string) {
	found := regexp.MustCompile(args[1]).FindString(ts.ReadFile("stdout") + ts.ReadFile("stderr"))
	if found == "" {
		ts.Fatalf("nothing matches %s", args[1])
	}
	ts.Setenv(args[0], found)
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	if err := ts.Exec("remit", args[1:]...); fmt.Sprint(err) != "exit status "+args[0] {
		ts.Fatalf("got %v, want the exit code %s", err, args[0])
	}
}
