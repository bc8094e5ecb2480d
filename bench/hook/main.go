// Hook times the whole process of `remit hook claude` beside that of `cc-safety-net hook -cc`, in turns
// and on the same events. Remit runs as it ships, on SQLite. Run it from the project's folder:
//
//	REMIT_TEST_NPM=$(scripts/install-npm /some/folder) go run ./bench/hook
package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"remit/bench/rig"
)

var rounds = flag.Int("rounds", 51, "calls of each kind")

func main() { rig.Main(measure) }

// A bench is a made-up home folder with a project in it. After its first error it does nothing more.
type bench struct {
	rig.User
	rival string
	times map[string][]time.Duration
	err   error
}

func measure(scratch string) error {
	program, err := rig.Program(scratch)
	if err != nil {
		return err
	}
	b := &bench{
		User: rig.User{Program: program, Home: filepath.Join(scratch, "home")}, times: map[string][]time.Duration{},
		rival: filepath.Join(os.Getenv("REMIT_TEST_NPM"), "clients", "node_modules", ".bin", "cc-safety-net"),
	}
	if _, err := os.Stat(b.rival); err != nil {
		return fmt.Errorf("%w; set REMIT_TEST_NPM to what scripts/install-npm prints", err)
	}
	if err := os.CopyFS(b.Project(), os.DirFS("internal")); err != nil {
		return err
	}
	defer b.Run("stop") //nolint:errcheck // it may not have started

	b.run("", event{Name: "UserPromptSubmit", Prompt: "Work"}, b.Program, "hook", "claude")
	b.run("", event{}, b.Program, "snapshot") // waits for the first one
	for i := range *rounds {
		b.call("read", i, "grep -rn TODO gate | head -20")
		b.call("write", i, fmt.Sprint("echo ", i, " > notes.txt"))
	}
	audit := b.run("", event{}, b.Program, "audit", "list", "--json", "--limit", "0")
	if b.err != nil {
		return b.err
	}
	if got, want := strings.Count(audit, `"call.dispatched"`), 2*(*rounds); got != want {
		return fmt.Errorf("the audit log has %d of %d calls", got, want)
	}
	b.print()
	return nil
}

type event struct {
	Name    string `json:"hook_event_name"`
	Session string `json:"session_id"`
	Dir     string `json:"cwd"`
	Prompt  string `json:"prompt,omitempty"`
	Ref     string `json:"tool_use_id,omitempty"`
	Tool    string `json:"tool_name,omitempty"`
	Input   struct {
		Command string `json:"command"`
	} `json:"tool_input,omitzero"`
}

// call does what Claude Code does: it asks, runs the command, and reports.
func (b *bench) call(kind string, i int, line string) {
	e := event{Name: "PreToolUse", Tool: "Bash", Ref: fmt.Sprint(kind, i)}
	e.Input.Command = line
	theirs := b.run(kind+" rival", e, b.rival, "hook", "-cc")
	ours := b.run(kind+" before", e, b.Program, "hook", "claude")
	if b.err == nil && (theirs != "" || !strings.Contains(ours, `"permissionDecision":"allow"`)) {
		b.err = fmt.Errorf("%s is not allowed by both: %s%s", line, theirs, ours)
	}
	b.run("", event{}, "sh", "-c", line)
	e.Name = "PostToolUse"
	b.run(kind+" after", e, b.Program, "hook", "claude")
}

// run returns a program's output, and keeps its time under that name.
func (b *bench) run(name string, e event, args ...string) string {
	if b.err != nil {
		return ""
	}
	e.Session, e.Dir = "bench", b.Project()
	input, _ := json.Marshal(e) // strings always have a JSON form
	cmd := b.Command(args[0], args[1:]...)
	cmd.Stdin = bytes.NewReader(input)
	start := time.Now()
	out, err := cmd.CombinedOutput()
	b.times[name] = append(b.times[name], time.Since(start))
	if err != nil {
		b.err = fmt.Errorf("%v: %w\n%s", args, err, out)
	}
	return string(out)
}

func (b *bench) print() {
	rig.Table("A command that", "`cc-safety-net hook -cc`", "`remit hook claude`", "Ratio", "Target", "Remit's second hook, after the call")
	for _, kind := range []string{"read", "write"} {
		rival := rig.Median(b.times[kind+" rival"])
		before := rig.Median(b.times[kind+" before"])
		after := rig.Median(b.times[kind+" after"])
		ratio := float64(rival) / float64(before)
		rig.Row("%ss | %s | %s | %.1f | %s | %s",
			kind, rig.Millis(rival), rig.Millis(before), ratio, rig.Target("At least 5", ratio >= 5), rig.Millis(after))
	}
}
