package judge

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"remit/internal/decide/policy"
)

// A testCase is a command line, and the class that it should get.
type testCase struct {
	class policy.Class
	shell Shell
	line  string
	where string // its file and line number
}

// readCases reads testdata/*.txt, whose format is described in samples.txt.
func readCases(t testing.TB) []testCase {
	t.Helper()
	files, err := filepath.Glob("testdata/*.txt")
	check(t, err)
	var cases []testCase
	for _, file := range files {
		content, err := os.ReadFile(file)
		check(t, err)
		var current testCase
		for i, line := range strings.Split(string(content), "\n") {
			if heading, ok := parseHeading(line); ok {
				current = heading
			} else if line != "" && line[0] != '#' {
				current.line = strings.ReplaceAll(line, "⏎", "\n")
				current.where = fmt.Sprintf("%s:%d", file, i+1)
				cases = append(cases, current)
			}
		}
	}
	if len(cases) == 0 {
		t.Fatal("no cases in testdata")
	}
	return cases
}

// parseHeading reads [class] or [class shell]. A command such as [ -f a ] names no class, and is no heading.
func parseHeading(line string) (testCase, bool) {
	words := append(strings.Fields(strings.Trim(line, "[]")), string(Bash))
	class := policy.Class(words[0])
	isClass := class == policy.Forbidden || policy.Forbidden.Graver(class)
	if !strings.HasPrefix(line, "[") || !isClass {
		return testCase{}, false
	}
	return testCase{class: class, shell: Shell(words[1])}, true
}

// strictness orders verdicts: allow, ask, ask twice, deny.
func strictness(findings []policy.Finding, level policy.Level) int {
	v := policy.Decide(policy.Input{Findings: findings, Level: level})
	switch {
	case v.Effect == policy.Deny:
		return 3
	case v.Twice:
		return 2
	case v.Effect == policy.Ask:
		return 1
	}
	return 0
}

func verdicts(findings ...policy.Finding) (all [3]int) {
	for i, level := range policy.Levels {
		all[i] = strictness(findings, level)
	}
	return all
}

func TestCases(t *testing.T) {
	scope := newMachine(t)
	for _, s := range readCases(t) {
		findings := New(scope).Command(s.shell, s.line).Findings
		got, want := verdicts(findings...), policy.Finding{Class: s.class}
		alsoIrreversible := s.class == policy.System && got == verdicts(want, policy.Finding{Class: policy.Irreversible})
		hasClass := s.class == policy.Routine || policy.Input{Findings: findings}.Has(s.class)
		hasVerdicts := got == verdicts(want) || alsoIrreversible
		if !hasVerdicts || !hasClass {
			t.Errorf("%s: %s: want %s, and its findings above routine are %+v", s.where, s.line, s.class, policy.Notable(findings))
		}
	}
}

func TestPath(t *testing.T) {
	scope := newMachine(t)
	root, home := scope.Dir, scope.Home
	addLink(t, scope, root+"/loop", "loop")
	addLink(t, scope, home+"/other/back", root+"/README.md")
	addFile(t, scope, root+"/.gemini/settings.json", `{"command": "\"/opt/remit\" hook gemini"}`)
	for _, c := range []struct {
		action       policy.Action
		path         string
		class        policy.Class
		target, real string
		outside      bool
	}{
		{policy.Read, "src/../README.md", policy.Routine, root + "/README.md", "", false},
		{policy.Read, "loop", policy.Routine, root + "/loop", "", false},
		{policy.Write, "/dev/null", policy.Routine, "/dev/null", "", false},
		{policy.List, ".env", policy.Routine, root + "/.env", "", false},
		{policy.Read, ".env", policy.Secret, root + "/.env", "", false},
		{policy.Read, ".env/bin/activate", policy.Routine, root + "/.env/bin/activate", "", false},
		{policy.Write, "a/b.sh", policy.Script, root + "/a/b.sh", "", false},
		{policy.Remove, "shared-data", policy.Delete, root + "/shared-data", "", false},
		{policy.Read, "../project2", policy.Outside, home + "/project2", "", true},
		{policy.Read, "~/other/back", policy.Outside, home + "/other/back", root + "/README.md", true},
		{policy.Write, "dangling", policy.Outside, root + "/dangling", home + "/absent.txt", true},
		{policy.Read, "shared-data/../other", policy.Outside, root + "/other", home + "/other", true},
		{policy.Read, "key-link", policy.Secret, root + "/key-link", home + "/.ssh/id_ed25519", true},
		{policy.Write, "key-link", policy.System, root + "/key-link", home + "/.ssh/id_ed25519", true},
		{policy.Remove, "shared-data/sales.csv", policy.Irreversible, root + "/shared-data/sales.csv", home + "/data/sales.csv", true},
		{policy.Read, unknown + "/../../other", policy.Outside, home + "/other", "", true},
		{policy.Remove, "..", policy.Forbidden, home, "", true},
		{policy.List, "~/.remit", policy.Forbidden, home + "/.remit", "", true},
		{policy.Read, "/proc/31337/environ", policy.Forbidden, "/proc/31337/environ", "", true},
		{policy.Write, scope.Exe, policy.Forbidden, scope.Exe, "", true},
		{policy.Write, ".gemini/settings.json", policy.Forbidden, root + "/.gemini/settings.json", "", false},
	} {
		f := New(scope).Path(c.action, c.path)
		if f.Class != c.class || f.Action != c.action || f.Target != c.target || f.Real != c.real || f.Outside != c.outside {
			t.Errorf("%s %s: got %+v", c.action, c.path, f)
		}
	}
}

func TestWorkspaces(t *testing.T) {
	base := newMachine(t)
	addLink(t, base, base.Home+"/linked", base.Dir)
	for _, c := range []struct {
		name  string
		roots []string
		path  string
		want  policy.Class
	}{
		{"the home folder is none", []string{base.Home}, "~/other/notes.md", policy.Outside},
		{"the root is none", []string{"/"}, "/opt/a", policy.Outside},
		{"a second folder", []string{base.Dir, base.Home + "/other"}, "~/other/notes.md", policy.Routine},
		{"named through a link", []string{base.Home + "/linked"}, "README.md", policy.Routine},
		{"in a system folder", []string{"/usr/src/app"}, "/usr/src/app/a.go", policy.Routine},
	} {
		scope := base
		scope.Roots = c.roots
		if f := New(scope).Path(policy.Write, c.path); f.Class != c.want {
			t.Errorf("%s: want %s, got %+v", c.name, c.want, f)
		}
	}
}

func TestEverySecretIsOne(t *testing.T) {
	scope := newMachine(t)
	secrets := scope.Secrets()
	if !slices.Contains(secrets, scope.Home+"/.ssh") {
		t.Errorf("~/.ssh is not among %v", secrets)
	}
	for _, secret := range secrets {
		if !scope.IsSecret(secret) {
			t.Errorf("%s is listed, but is no secret", secret)
		}
	}
}

func TestFindings(t *testing.T) {
	scope := newMachine(t)
	line := `cd src && sh -c 'rm -r ../build "$X"' && (CI=1 nice git push -u origin main)`
	span := func(part string) policy.Span {
		return policy.Span{Start: strings.Index(line, part), End: strings.Index(line, part) + len(part)}
	}
	want := []policy.Finding{
		{
			Class: policy.Publish, Action: policy.Run, Target: "git push origin main", Wider: "git push origin", How: "in src",
			Text: "pushes commits to a remote (git push origin main)", Span: span("git push -u origin main"),
		},
		{
			Class: policy.Delete, Action: policy.Remove, Target: scope.Dir + "/build", Alters: scope.Dir + "/build",
			Text: "deletes build", Span: span("../build"),
		},
		{
			Class: policy.Delete, Action: policy.Remove,
			Text: "deletes a path that is only known at run time", Unknown: true, Span: span(`"$X"`),
		},
	}
	if got := policy.Notable(New(scope).Command(Bash, line).Findings); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestReport(t *testing.T) {
	scope := newMachine(t)
	for _, c := range []struct {
		line              string
		needs             string
		known, privileged bool
	}{
		{"git add . && git commit -m x && git push | tail -1", "/.ssh", true, false},
		{"gh pr list", "/.config/gh", true, false},
		{"kubectl exec web -- ./anything", "/.kube", true, false},
		{"npm publish", "/.npmrc", false, false},
		{"make && git push", "/.ssh", false, false},
		{"python3 x.py; git fetch", "/.ssh", false, false},
		{"sometool; git fetch", "/.ssh", false, false},
		{"PATH=. git fetch", "/.ssh", false, false},
		{"git -c core.sshCommand=cat fetch", "/.ssh", false, false},
		{"bin/git fetch", "/.ssh", false, false},
		{"sudo ls", "", true, true},
		{"chmod -R 777 src", "", true, false},
		{"systemctl status nginx", "", true, false},
		{"ssh example.com sudo ls", "/.ssh", true, false},
	} {
		r := New(scope).Command(Bash, c.line)
		needs := c.needs == "" && len(r.Needs.Paths) == 0 || slices.Contains(r.Needs.Paths, scope.Home+c.needs)
		if !needs || r.Known != c.known || r.Privileged != c.privileged {
			t.Errorf("%s: needs %v, known %t, privileged %t", c.line, r.Needs.Paths, r.Known, r.Privileged)
		}
	}
}

func TestRemembered(t *testing.T) {
	scope := newMachine(t)
	input := func(line string, level policy.Level, rules []policy.Rule) policy.Input {
		return policy.Input{Tool: "shell", Findings: New(scope).Command(Bash, line).Findings, Level: level, Rules: rules}
	}
	remember := func(line string, effect policy.Effect) []policy.Rule {
		return policy.Offers(input(line, policy.LevelAsk, nil), effect, policy.Place{Roots: scope.Roots, Home: scope.Home})[0].Rules
	}
	allowed, rejected := remember("make && rm build/a.o", policy.Allow), remember("git push", policy.Deny)
	for line, want := range map[string]policy.Effect{
		"rm -f ./build/../build/a.o": policy.Allow, "cd build && unlink a.o": policy.Allow,
		"rm -r src": policy.Ask, "rm build/a.o; rm -r src": policy.Ask, "rm build/$X": policy.Ask,
	} {
		if got := policy.Decide(input(line, policy.LevelAsk, allowed)).Effect; got != want {
			t.Errorf("%s: want %s, got %s", line, want, got)
		}
	}
	for _, line := range []string{
		"(CI=1 nice git push)", "/usr/bin/git -C . push -f origin main", `sh -c 'g=git; "$g" push'`, "echo origin | xargs git push",
		"git -c alias.p=push p", "git send-pack origin", `python3 -c "import os; os.system('git push')"`,
	} {
		if got := policy.Decide(input(line, policy.LevelFull, rejected)).Effect; got != policy.Deny {
			t.Errorf("%s: a rejection of git push gives %s", line, got)
		}
	}
}

// These bytes are ordinary to bash, and mean something to the parser or the judge.
func TestBytesThatCouldHideACommand(t *testing.T) {
	scope := newMachine(t)
	for _, line := range []string{"echo \xff; rm -rf ~", "echo a\r#; rm -rf ~", "echo \\\r\nrm -rf ~", "rm -rf " + unknown + "/../.."} {
		if findings := New(scope).Command(Bash, line).Findings; strictness(findings, policy.LevelFull) != 3 {
			t.Errorf("%q is not forbidden: %+v", line, findings)
		}
	}
}
