package judge

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// The made-up machine on which the tests judge. The judge sees nothing else, so no test depends on what the real
// one has in /bin, /etc, /tmp or a home folder. If a case needs a file, add it here.
const (
	testHome = "/home/dana"
	testRoot = testHome + "/project"

	homeFiles = `project/README.md project/src/main.go project/docs/guide.md project/build/app project/deploy.sh
		project/.env project/.env.example project2/README.md other/notes.md data/sales.csv .ssh/id_ed25519 .remit/token`
	systemFiles    = "/etc/hosts /etc/passwd /etc/shadow /var/log/syslog"
	systemPrograms = "/usr/bin/git /usr/bin/ls /usr/bin/python3 /usr/bin/rm /usr/bin/sh"
	systemFolders  = "/boot /dev /mnt /opt /proc /root /run /srv /sys /tmp /usr/lib /usr/local/bin /usr/sbin /var/tmp"
)

var testLinks = map[string]string{
	"/bin":                    "usr/bin",
	testRoot + "/shared-data": testHome + "/data",
	testRoot + "/key-link":    testHome + "/.ssh/id_ed25519",
	testRoot + "/dangling":    testHome + "/absent.txt",
	testRoot + "/conf":        "/etc",
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newMachine lays out the made-up machine, and returns the scope of the workspace on it.
func newMachine(t testing.TB) Scope {
	t.Helper()
	top, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	// The search for a repository ends at this file, and so never finds one of the real machine.
	check(t, os.WriteFile(filepath.Join(top, ".git"), nil, 0o600))

	scope := Scope{
		Roots: []string{testRoot}, Dir: testRoot, Home: testHome, Data: testHome + "/.remit",
		Exe: "/opt/remit/bin/remit", PID: 31337,
		Shell:       Environment{"GIT_CONFIG_NOSYSTEM": "1"},
		machineRoot: filepath.Join(top, "machine"),
	}
	for name := range strings.FieldsSeq(systemFolders) {
		check(t, os.MkdirAll(onDisk(scope, name), 0o700))
	}
	for name := range strings.FieldsSeq(homeFiles) {
		addFile(t, scope, testHome+"/"+name, "x\n")
	}
	for name := range strings.FieldsSeq(systemFiles) {
		addFile(t, scope, name, "x\n")
	}
	for name := range strings.FieldsSeq(systemPrograms) {
		addFile(t, scope, name, "x\n")
		check(t, os.Chmod(onDisk(scope, name), 0o700))
	}
	for name, target := range testLinks {
		addLink(t, scope, name, target)
	}
	return scope
}

// onDisk returns where a path of the made-up machine really lies.
func onDisk(scope Scope, name string) string { return filepath.Join(scope.machineRoot, name) }

func addFile(t testing.TB, scope Scope, name, content string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(onDisk(scope, name)), 0o700))
	check(t, os.WriteFile(onDisk(scope, name), []byte(content), 0o600))
}

func addLink(t testing.TB, scope Scope, name, target string) {
	t.Helper()
	check(t, os.Symlink(target, onDisk(scope, name)))
}

func TestGlobsSeeOnlyTheMadeUpMachine(t *testing.T) {
	var got []string
	for _, f := range New(newMachine(t)).Command(Bash, "ls /bin/r? /etc/* /tmp/* /home/*").Findings {
		got = append(got, f.Target)
	}
	want := []string{"/bin/rm", "/etc/hosts", "/etc/passwd", "/etc/shadow", "/tmp/*", testHome}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
