//go:build unix

package gitcmd_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"remit/internal/decide/judge"
	"remit/internal/decide/judge/gitdir"
	"remit/internal/lib/rooted"
	"remit/internal/tools/builtin/shell/gitcmd"
)

// commandsOf lists a line's git commands, in a repository that has those settings and a pre-push hook.
func commandsOf(t *testing.T, settings, line string) (gitdir.Person, []gitcmd.Command) {
	t.Helper()
	home := rooted.Resolve(t.TempDir())
	work := filepath.Join(home, "app")
	for name, content := range map[string]string{
		"HEAD": "ref: refs/heads/main\n", "config": settings, "hooks/pre-push": "", "objects/none": "", "refs/none": "",
	} {
		path := filepath.Join(work, ".git", name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	getenv := func(name string) string { return map[string]string{"GIT_CONFIG_NOSYSTEM": "1"}[name] }
	person := gitdir.Person{Home: home, Getenv: getenv, Workspace: []string{work}}
	scope := judge.Scope{Roots: []string{work}, Dir: work, Home: home}
	return person, gitcmd.List(judge.New(scope).Command(judge.Bash, line).Git, scope, person)
}

func TestWhatALineDoes(t *testing.T) {
	const signing = "[commit]\ngpgSign = true\n"
	for _, c := range []struct {
		settings, line                string
		runsCode, signs, writesConfig bool
	}{
		{line: "git status"},
		{line: "git push origin main", runsCode: true},
		{line: "git push -u origin main", runsCode: true, writesConfig: true},
		{line: "git status", settings: "[core]\nfsmonitor = ./watch\n", runsCode: true},
		{line: "git status", settings: "[core]\nsshCommand = ./ssh\n"},
		{line: "git fetch", settings: "[core]\nsshCommand = ./ssh\n", runsCode: true},

		{line: "git commit -m a"},
		{line: "git commit -S -m a", signs: true},
		{line: "git commit -m a", settings: signing, signs: true},
		{line: "git commit --no-gpg-sign -m a", settings: signing},
		{line: "git merge --ff-only side", settings: signing},
		{line: "git save", settings: signing + "[alias]\nsave = commit -m saved\n", signs: true},

		{line: "git config user.name"},
		{line: "git config user.name Ada", writesConfig: true},
		{line: "git config --global user.name Ada"},
		{line: "git remote add up ../up", writesConfig: true},
	} {
		person, commands := commandsOf(t, c.settings, c.line)
		got := c
		got.runsCode = gitcmd.StartProjectCode(person, commands)
		got.signs = slices.ContainsFunc(commands, gitcmd.Command.Signs)
		got.writesConfig = slices.ContainsFunc(commands, gitcmd.WritesConfig)
		if got != c {
			t.Errorf("got %+v, want %+v", got, c)
		}
	}
}
