package check

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remit/internal/decide/policy"
	"remit/internal/edge/cli/exit"
)

// enter moves into project/src of a new home folder, and returns the project, which is a git repository.
func enter(t *testing.T) string {
	home := t.TempDir()
	project := filepath.Join(home, "project")
	for _, folder := range []string{".git", "src"} {
		if err := os.MkdirAll(filepath.Join(project, folder), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("HOME", home)
	t.Setenv("REMIT_HOME", filepath.Join(home, ".remit"))
	t.Chdir(filepath.Join(project, "src"))
	return project
}

func execute(in io.Reader, out io.Writer, args ...string) exit.Status {
	cmd := Command()
	cmd.SilenceUsage, cmd.SilenceErrors = true, true
	cmd.SetArgs(args)
	cmd.SetIn(in)
	cmd.SetOut(out)
	status, _ := exit.Of(cmd.Execute())
	return status
}

func TestExitCodes(t *testing.T) {
	project := enter(t)
	for _, c := range []struct {
		want exit.Status
		args []string
	}{
		{exit.Done, []string{"cat ../README.md"}},
		{exit.NeedsApproval, []string{"--workspace", ".", "cat ../README.md"}},
		{exit.NeedsApproval, []string{"--json", "rm a"}},
		{exit.Done, []string{"--level", "full", "rm a"}},
		{exit.Denied, []string{"--level", "full", "cat ~/.remit/token"}},
		{exit.Denied, []string{"--shell", "powershell", "iex $x"}},
		{exit.WrongUse, []string{"rm", "a"}},
		{exit.WrongUse, []string{"--jsonl", "ls"}},
		{exit.WrongUse, []string{"--level", "most", "ls"}},
		{exit.WrongUse, []string{"--shell", "fish", "ls"}},
		{exit.WrongUse, []string{"--workspace", "absent", "ls"}},
		{exit.WrongUse, []string{"--workspace", filepath.Dir(project), "ls"}},
	} {
		if got := execute(nil, io.Discard, c.args...); got != c.want {
			t.Errorf("%q: want %d, got %d", c.args, c.want, got)
		}
	}
	if _, err := os.Stat(os.Getenv("REMIT_HOME")); err == nil {
		t.Error("checking made the data folder")
	}
}

func TestExplains(t *testing.T) {
	enter(t)
	var out strings.Builder
	if status := execute(nil, &out, "true\necho '漢\x1b' > a.txt && rm -r old"); status != exit.NeedsApproval {
		t.Errorf("exit code %d", status)
	}
	want := `ask: Deletes src/old. The level ask asks about deleting or discarding work.

  delete: deletes src/old
    echo '漢\u{1B}' > a.txt && rm -r old
                                     ^^^

  routine: writes src/a.txt
    echo '漢\u{1B}' > a.txt && rm -r old
                      ^^^^^
`
	if out.String() != want {
		t.Errorf("got:\n%s\nwant:\n%s", out.String(), want)
	}
}

func TestOneAnswerForEachLine(t *testing.T) {
	enter(t)
	lines := []struct {
		in     string
		want   policy.Effect
		reason string
	}{
		{"\uFEFF" + `{"command": "ls", "task": 7}` + "\r", policy.Allow, "Ordinary"},
		{"\n \r\n" + `{"command": "del a", "shell": "cmd"}`, policy.Ask, "Deletes"},
		{`{"command": "ls"`, policy.Deny, "not JSON"},
		{`["ls"]`, policy.Deny, "not a JSON object"},
		{`{"command": 1}`, policy.Deny, `"command" is not a string`},
		{`{}`, policy.Deny, `no "command"`},
		{`{"command": "ls", "shell": "fish"}`, policy.Deny, "not a shell"},
		{"{\"command\": \"\xff\"}", policy.Deny, "not UTF-8"},
		{`{"command": "` + strings.Repeat("a", 300<<10) + `"}`, policy.Deny, "256 KiB"},
		{`{"command": "` + strings.Repeat("a", 2*maxLine) + `"}`, policy.Deny, "256 KiB"},
		{`{"command": ""}`, policy.Allow, "Ordinary"},
	}
	var in []string
	for _, line := range lines {
		in = append(in, line.in)
	}
	var out strings.Builder
	if status := execute(strings.NewReader(strings.Join(in, "\n")), &out, "--jsonl"); status != exit.Done {
		t.Fatalf("exit code %d", status)
	}
	answers := strings.Split(strings.TrimSuffix(out.String(), "\n"), "\n")
	if len(answers) != len(lines) {
		t.Fatalf("%d lines got %d answers", len(lines), len(answers))
	}
	for i, line := range lines {
		var a answer
		err := json.Unmarshal([]byte(answers[i]), &a)
		if err != nil || a.Verdict != line.want || !strings.Contains(a.Reason, line.reason) || a.Findings == nil {
			t.Errorf("%.40q: got %s (%v)", line.in, answers[i], err)
		}
	}
}

func TestAnswersBeforeWaitingAndSeesNewFiles(t *testing.T) {
	enter(t)
	in, requests := io.Pipe()
	replies, out := io.Pipe()
	done := make(chan exit.Status)
	go func() { done <- execute(in, out, "--jsonl") }()
	reader := bufio.NewReader(replies)
	ask := func(want string) {
		t.Helper()
		if _, err := io.WriteString(requests, `{"command": "cat notes"}`+"\n"); err != nil {
			t.Fatal(err)
		}
		if reply, err := reader.ReadString('\n'); err != nil || !strings.Contains(reply, `"verdict":"`+want) {
			t.Errorf("want %s, got %s (%v)", want, reply, err)
		}
	}
	ask("allow")
	if err := os.Symlink(".env", "notes"); err != nil {
		t.Fatal(err)
	}
	ask("ask")
	requests.Close()
	if status := <-done; status != exit.Done {
		t.Errorf("exit code %d", status)
	}
}
