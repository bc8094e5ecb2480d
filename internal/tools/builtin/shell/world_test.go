//go:build linux

package shell

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"remit/internal/decide/judge"
	"remit/internal/decide/policy"
	"remit/internal/lib/rooted"
	"remit/internal/lib/sandbox"
	"remit/internal/lib/testenv"
	"remit/internal/work/tool"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	if err := sandbox.Protect(); err != nil {
		panic(err)
	}
	if tier := os.Getenv(serverTier); tier != "" {
		serve(sandbox.Tier(tier))
	}
	forgetMachinesSettings()
	os.Exit(m.Run())
}

// machinesSetting matches the variables with which the settings, the sign-ins, the proxy
// or the language of whoever runs the tests would reach a command.
var machinesSetting = regexp.MustCompile(`(?i)^(p?npm_config|corepack|yarn|pip|uv|cargo|maven|git|gh|github)_|^(https?|all)_proxy$|` +
	`^(XDG_(CONFIG|DATA)_HOME|GO(PATH|MODCACHE|BIN|ENV|FLAGS|PROXY|PRIVATE|NOPROXY)|SSH_AUTH_SOCK|GNUPGHOME|HUSKY)$|` +
	`^(LANG|LANGUAGE|LC_ALL|LC_MESSAGES)$`)

func forgetMachinesSettings() {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); machinesSetting.MatchString(name) {
			if err := os.Unsetenv(name); err != nil {
				panic(err)
			}
		}
	}
}

var (
	confining = []sandbox.Tier{sandbox.Namespaces, sandbox.Landlock}
	allTiers  = []sandbox.Tier{sandbox.Namespaces, sandbox.Landlock, sandbox.None}
)

// The contents of the files that a command must not see unasked.
const (
	sshKey    = "made-up-private-key-0123456789"
	envSecret = "made-up-api-key-9876543210"
	remitData = "made-up-remit-token-5555"
)

// A world is a made-up home folder with a workspace in it, and a shell.
type world struct {
	*testing.T
	tier                     sandbox.Tier
	top, home, work, outside string
	env                      tool.Env
	shell                    *Shell
	box                      *tool.Box
}

// dropRoot makes the whole process an ordinary user until the test ends.
func dropRoot(t *testing.T) {
	const nobody = 65534
	if os.Geteuid() != 0 {
		return
	}
	if err := syscall.Setresgid(nobody, nobody, 0); err != nil {
		testenv.Missing(t, "root cannot become another user here: "+err.Error())
	}
	must(t, syscall.Setresuid(nobody, nobody, 0))
	t.Cleanup(func() {
		must(t, syscall.Setresuid(0, 0, 0))
		must(t, syscall.Setresgid(0, 0, 0))
	})
}

// onTiers runs a test in a new world for each tier, never as root.
func onTiers(t *testing.T, tiers []sandbox.Tier, test func(*world)) {
	dropRoot(t)
	for _, tier := range tiers {
		t.Run(string(tier), func(t *testing.T) { test(newWorld(t, tier)) })
	}
}

func newWorld(t *testing.T, tier sandbox.Tier) *world {
	if _, err := sandbox.Probe(t.Context(), tier); err != nil {
		testenv.Missing(t, err.Error())
	}
	top := tempDir(t)
	w := &world{T: t, tier: tier, top: top, home: top + "/home", work: top + "/home/code/app", outside: top + "/outside"}
	w.env = tool.Env{WorkspaceID: "w1", ConversationID: "c1", Level: policy.LevelAsk, Scope: judge.Scope{
		Roots: []string{w.work}, Dir: w.work, Home: w.home, Data: w.home + "/.local/share/remit", PID: os.Getpid(),
	}}
	for path, content := range map[string]string{
		"~/.ssh/id_ed25519":          sshKey + "\n",
		"~/.local/share/remit/token": remitData + "\n",
		"~/.gitconfig":               "[user]\n\tname = Ada\n\temail = ada@example.com\n[init]\n\tdefaultBranch = main\n",
		"~/.netrc":                   "machine example.com login ada password made-up-password\n",
		"~/.npmrc":                   "//example.com/:_authToken=made-up-token\n",
		"~/.bashrc":                  "export A=1\n",
		"~/Documents/notes.txt":      "my notes\n",
		"~/code/other/.env":          "KEY=" + envSecret + "\n",
		"~/code/other/README":        "the other project\n",
		w.outside + "/old.txt":       "old\n",
		".env":                       "PORT=3000\nAPI_KEY=" + envSecret + "\n",
		"read.py":                    "import os, sys\nprint(open(os.path.expanduser(os.environ['TARGET'])).read())\n",
		"write.py":                   "import os, sys\nopen(os.path.expanduser(os.environ['TARGET']), 'w').write('new')\n",
	} {
		w.write(path, content)
	}
	w.open(Config{Tier: tier, CacheDir: w.home + "/.cache/remit"})
	return w
}

// tempDir is short enough for sockets, and can hold Go's read-only module folders.
func tempDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "shell")
	must(t, err)
	t.Cleanup(func() {
		must(t, exec.Command("chmod", "-R", "u+rwX", dir).Run())
		must(t, os.RemoveAll(dir))
	})
	return rooted.Resolve(dir)
}

func (w *world) open(config Config) {
	w.shell = New(config)
	w.Cleanup(w.shell.Close)
	var err error
	w.box, err = tool.NewBox(w.shell.Tools()...)
	must(w, err)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (w *world) path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~"); ok {
		return w.home + rest
	}
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(w.work, name)
}

func (w *world) write(name, content string) {
	w.Helper()
	must(w, os.MkdirAll(filepath.Dir(w.path(name)), 0o700))
	must(w, os.WriteFile(w.path(name), []byte(content), 0o700))
}

// holds checks a file from outside the sandbox; no content means that it must not exist.
func (w *world) holds(name, want string) {
	w.Helper()
	got, err := os.ReadFile(w.path(name))
	if string(got) != want || want == "" && !os.IsNotExist(err) {
		w.Errorf("%s holds %q (%v), want %q", name, got, err, want)
	}
}

// host runs a line outside the sandbox, as the user would.
func (w *world) host(line string) string {
	w.Helper()
	cmd := exec.Command("sh", "-ec", line)
	cmd.Dir, cmd.Env = w.work, []string{"HOME=" + w.home, "PATH=" + os.Getenv("PATH")}
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.Fatalf("%s: %v\n%s", line, err, out)
	}
	return string(out)
}

func (w *world) prepare(name string, arguments any) (tool.Plan, error) {
	raw, err := json.Marshal(arguments)
	must(w, err)
	return w.box.Prepare(w.Context(), w.env, name, raw)
}

func (w *world) plan(a args) tool.Plan {
	w.Helper()
	plan, err := w.prepare("shell", a)
	must(w, err)
	return plan
}

// judged plans a call, and checks that it gets the expected verdict.
func (w *world) judged(want policy.Effect, a args) tool.Plan {
	w.Helper()
	plan := w.plan(a)
	if v := policy.Decide(policy.Input{Findings: plan.Findings, Level: w.env.Level}); v.Effect != want {
		w.Fatalf("%s: the verdict is %s, want %s: %s", a.Command, v.Effect, want, v.Reason)
	}
	return plan
}

// gate runs a call as the gate would, after checking that it gets the expected verdict.
func (w *world) gate(want policy.Effect, a args) outcome {
	w.Helper()
	return outcome{w.T, a.Command, w.judged(want, a).Run(w.Context())}
}

// run runs a line that needs no card.
func (w *world) run(line string) outcome {
	w.Helper()
	return w.gate(policy.Allow, args{Command: line})
}

// approve runs a call that a person has allowed on its card.
func (w *world) approve(a args) outcome { w.Helper(); return w.gate(policy.Ask, a) }

// python returns a line whose script touches a path that the judge cannot see.
func (w *world) python(script, target string) string {
	testenv.Program(w, "python3")
	w.env.Vars = []tool.Var{{Name: "TARGET", Value: target}}
	return "python3 " + script
}

type outcome struct {
	t    *testing.T
	line string
	tool.Result
}

func (o outcome) succeeds(parts ...string) outcome { o.t.Helper(); return o.check(false, parts) }
func (o outcome) fails(parts ...string) outcome    { o.t.Helper(); return o.check(true, parts) }

func (o outcome) check(failed bool, parts []string) outcome {
	o.t.Helper()
	if o.Failed != failed {
		o.t.Errorf("%s: failed is %v, want %v:\n%s", o.line, o.Failed, failed, o.Text)
		return o
	}
	for _, part := range parts {
		if !strings.Contains(o.Text, part) {
			o.t.Errorf("%s: the result lacks %q:\n%s", o.line, part, o.Text)
		}
	}
	return o
}

func (o outcome) without(parts ...string) {
	o.t.Helper()
	for _, part := range parts {
		if strings.Contains(o.Text, part) {
			o.t.Errorf("%s: the result holds %q:\n%s", o.line, part, o.Text)
		}
	}
}
