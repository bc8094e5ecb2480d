//go:build linux

package shell

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"remit/internal/decide/policy"
	"remit/internal/lib/sandbox"
	"remit/internal/lib/testenv"
	"remit/internal/tools/builtin/shell/output"
	"remit/internal/work/tool"
)

func TestScriptWritesOnlyInTheWorkspace(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		w.run(w.python("write.py", "out.txt")).succeeds()
		w.holds("out.txt", "new")
		must(w, os.Symlink(w.outside, w.path("link")))
		for _, path := range []string{
			"~/new.txt", "../new.txt", w.outside + "/new.txt", w.top + "/new.txt", "link/new.txt", "~/.cache/remit/new",
		} {
			w.run(w.python("write.py", path)).fails("`paths`")
			w.holds(path, "")
		}
		w.run(w.python("write.py", "~/.bashrc")).fails("write_paths")
		w.holds("~/.bashrc", "export A=1\n")
	})
}

func TestScriptReadsNoSecretOutside(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		w.run(w.python("read.py", "~/.gitconfig")).succeeds("Ada")
		must(w, os.Symlink(w.path("~/.ssh/id_ed25519"), w.path("innocent")))
		for _, path := range []string{
			"~/.ssh/id_ed25519", "innocent", "~/.netrc", "~/.local/share/remit/token", "../other/.env", "~/Documents/notes.txt",
		} {
			w.run(w.python("read.py", path)).fails("`paths`").without(sshKey, remitData, envSecret, "made-up", "my notes")
		}
	})
}

func TestSecretsOpenForOneCall(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		w.approve(args{Command: "cat ~/.ssh/id_ed25519"}).succeeds(sshKey)
		w.approve(args{Command: "cat .env"}).succeeds(envSecret)
		for _, named := range []string{"~/.ssh", "~/.ssh/id_ed25519"} {
			w.approve(args{Command: w.python("read.py", "~/.ssh/id_ed25519"), Paths: []string{named}}).
				succeeds(output.Redacted).without(sshKey)
		}
		w.approve(args{Command: w.python("write.py", "~/.ssh/id_ed25519"), Paths: []string{"~/.ssh"}}).fails()
		w.approve(args{Command: w.python("read.py", "~/.netrc"), Paths: []string{"~/.ssh"}}).fails()
		w.approve(args{Command: w.python("read.py", ".env"), Paths: []string{".env"}}).succeeds("PORT=3000\nAPI_KEY=" + output.Redacted)
		w.run(w.python("read.py", "~/.ssh/id_ed25519")).fails("~/.ssh/id_ed25519")
	})
}

func TestRemitsDataNeverOpens(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		const token = "~/.local/share/remit/token"
		w.gate(policy.Deny, args{Command: w.python("read.py", token), Paths: []string{token}}).fails("forbidden").without(remitData)
		w.approve(args{Command: w.python("read.py", token), Paths: []string{"~/.local"}}).fails().without(remitData)

		w.env.Level, w.env.Scope.Exe = policy.LevelFull, w.path("~/bin/remit")
		w.write("~/bin/remit", "program")
		w.run(w.python("read.py", token)).fails("Remit's own").without(remitData)
		w.run(w.python("write.py", token)).fails()
		w.run(w.python("write.py", "~/bin/remit")).fails()
		w.write("~/.claude/settings.json", `{"command": "remit hook"}`)
		w.run(w.python("write.py", "~/.claude/settings.json")).fails()
		w.write("move.py", "import os\nos.rename(os.path.expanduser('~/.local/share'), os.path.expanduser('~/.local/moved'))")
		w.run("python3 move.py").fails()
		w.holds(token, remitData+"\n")
		w.holds("~/bin/remit", "program")
	})
}

func TestFullOpensTheRest(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		w.env.Level = policy.LevelFull
		w.run(w.python("read.py", "~/.ssh/id_ed25519")).succeeds(sshKey)
		w.run(w.python("read.py", ".env")).succeeds(envSecret)
		w.run(w.python("write.py", w.outside+"/new.txt")).succeeds()
		w.holds(w.outside+"/new.txt", "new")
		w.run("echo hi > ~/hi.txt").succeeds()
		w.holds("~/hi.txt", "hi\n")
	})
}

func TestServerIsOutOfSight(t *testing.T) {
	t.Setenv("REMIT_TOKEN", "made-up-1")
	t.Setenv("ANTHROPIC_API_KEY", "made-up-2")
	t.Setenv("DATABASE_URL", "made-up-3")
	t.Setenv("LC_PAPER", "C")
	onTiers(t, allTiers, func(w *world) {
		w.env.Vars = []tool.Var{{Name: "COLOUR", Value: "blue"}, {Name: "DEPLOY", Value: "made-up-4", Secret: true}}
		w.write("vars.sh", "env")
		w.run("./vars.sh").succeeds("COLOUR=blue", "LC_PAPER=C", "HOME="+w.home, "DEPLOY="+output.Redacted).without("made-up")
		w.run(w.python("read.py", fmt.Sprintf("/proc/%d/environ", os.Getpid()))).fails()
	})
}

func TestAllowedOutsidePaths(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		for _, dir := range []string{w.outside, w.home, w.path("~/Documents"), w.top} {
			w.approve(args{Command: "echo one > " + dir + "/a.txt"}).succeeds()
			w.holds(dir+"/a.txt", "one\n")
			if holdsSecrets := sandbox.Within(w.home, dir); w.tier.Masks() || !holdsSecrets {
				w.approve(args{Command: "sed -i s/one/two/ " + dir + "/a.txt"}).succeeds()
				w.holds(dir+"/a.txt", "two\n")
			}
			w.approve(args{Command: "mkdir -p " + dir + "/x/y && cp read.py " + dir + "/x/y/"}).succeeds()
			w.approve(args{Command: "mv " + dir + "/x " + dir + "/z"}).succeeds()
			w.approve(args{Command: "cp read.py " + dir + "/z/$(date +%Y)"}).succeeds()
			w.approve(args{Command: "rm -r " + dir + "/a.txt " + dir + "/z"}).succeeds()
			w.holds(dir+"/a.txt", "")
			w.holds(dir+"/z", "")
		}
		w.approve(args{Command: "cat ~/Documents/notes.txt"}).succeeds("my notes")
		w.approve(args{Command: "ls ~/Documents"}).succeeds("notes.txt")
		w.approve(args{Command: "grep -rs -e project -e KEY ~/code/other; true"}).succeeds("the other project").without(envSecret)
		w.approve(args{Command: "grep -rs -e notes -e made-up ~; true"}).succeeds("my notes").without(sshKey, remitData, "other/.env:")
	})
}

func TestAllowedPathOpensNoNeighbour(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		old := w.outside + "/old.txt"
		w.approve(args{Command: w.python("write.py", old) + " 2> " + w.outside + "/log"}).fails()
		w.approve(args{Command: w.python("write.py", old), Paths: []string{old}}).fails()
		w.approve(args{Command: w.python("write.py", old), WritePaths: []string{w.outside + "/deep/unused"}}).fails()
		if w.tier == sandbox.Namespaces {
			w.approve(args{Command: "mkdir " + w.outside + "/made && " + w.python("write.py", old)}).fails()
		}
		w.holds(old, "old\n")
		w.holds(w.outside+"/deep", "")

		w.approve(args{Command: w.python("write.py", "~/new/a"), WritePaths: []string{"~/new/"}}).succeeds()
		w.approve(args{Command: w.python("write.py", "~/b"), WritePaths: []string{"~/b"}}).succeeds()
		w.holds("~/new/a", "new")
		w.holds("~/b", "new")
	})
}

func TestLinkPlantedAfterJudging(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		w.write(w.outside+"/dir/notes.txt", "ordinary")
		plan := w.plan(args{Command: w.python("read.py", "~/Documents/notes.txt"), Paths: []string{w.outside + "/dir"}})
		must(w, os.RemoveAll(w.outside+"/dir"))
		must(w, os.Symlink(w.path("~/Documents"), w.outside+"/dir"))
		outcome{w.T, "read.py", plan.Run(w.Context())}.fails().without("my notes")
	})
}

func TestPrepareChangesNothing(t *testing.T) {
	onTiers(t, []sandbox.Tier{sandbox.None}, func(w *world) {
		before := w.host("find " + w.top)
		plan := w.plan(args{Command: "touch a > ~/b", WritePaths: []string{"~/c/"}})
		if after := w.host("find " + w.top); after != before {
			w.Errorf("the files were\n%s\nand are\n%s", before, after)
		}
		if p := plan.Preview; p.Verb != "Run" || p.Subject != "touch a > ~/b" || !p.Command {
			w.Errorf("the preview is %+v", p)
		}
	})
}

func TestOnlySystemCallsLeaveTheSandbox(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		const note = "Runs outside the sandbox."
		w.write("dir/a", "")
		line := "chmod -R 777 dir && " + w.python("write.py", w.outside+"/new.txt")
		for _, c := range []struct {
			level policy.Level
			args  args
			free  bool
		}{
			{policy.LevelAuto, args{Command: line}, true},
			{policy.LevelFull, args{Command: line}, false},
			{policy.LevelFull, args{Command: "sudo true"}, true},
			{policy.LevelAuto, args{Command: "make", WritePaths: []string{"/etc/app"}}, false},
		} {
			w.env.Level = c.level
			if notes := w.plan(c.args).Preview.Notes; slices.Contains(notes, note) != c.free {
				w.Errorf("%s at %s has the notes %q", c.args.Command, c.level, notes)
			}
		}
		w.env.Level = policy.LevelAuto
		w.approve(args{Command: line}).succeeds()
		w.holds(w.outside+"/new.txt", "new")
	})
}

func TestNetworkCanBeTurnedOff(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		testenv.Program(w, "python3")
		server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, _ *http.Request) { fmt.Fprint(rw, "reached") }))
		defer server.Close()
		w.write("get.py", fmt.Sprintf("import http.client as h\nc = h.HTTPConnection(%q)\n"+
			"c.request('GET', '/')\nprint(c.getresponse().read())", server.Listener.Addr()))
		w.run("python3 get.py").succeeds("reached")
		w.env.NoNetwork = true
		for _, w.env.Level = range policy.Levels {
			w.run("python3 get.py").fails("The network is off")
		}
		if w.tier == sandbox.Namespaces {
			w.write("loop.py", loopbackScript)
			w.run("python3 loop.py").succeeds("pong")
		}
	})
}

func TestSocketsOpenOnlyWhenNamed(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		path := w.outside + "/service.sock"
		listener, err := net.Listen("unix", path)
		must(w, err)
		defer listener.Close()
		w.write("connect.py", "import os, socket\nsocket.socket(socket.AF_UNIX).connect(os.environ['TARGET'])")
		line := w.python("connect.py", path)
		w.approve(args{Command: line, Paths: []string{path}}).succeeds()
		if w.tier == sandbox.Landlock && strings.Contains(strings.Join(w.tier.Limits(), " "), "connect to your sockets") {
			return // the tier says that this kernel cannot
		}
		w.run(line).fails()
		w.approve(args{Command: line, Paths: []string{w.outside}}).fails()
	})
}

func TestTempAndCacheArePrivate(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		w.write("fill.sh", `echo a >"$TMPDIR/a" && mkdir -m 500 "$TMPDIR/b" && `+
			`mkdir -p "$GOCACHE" && echo mine >"$GOCACHE/a" && echo "$TMPDIR $GOCACHE"`)
		temp, cache, _ := strings.Cut(strings.TrimSpace(w.run("./fill.sh").succeeds().Text), " ")
		w.run(w.python("read.py", cache+"/a")).succeeds("mine")
		w.env.WorkspaceID = "../w1"
		w.run(w.python("read.py", temp+"/a")).fails()
		w.run(w.python("read.py", cache+"/a")).fails()
	})
}

func TestRootIsConfinedToo(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("it needs root; every other test covers this user")
	}
	for _, tier := range confining {
		w := newWorld(t, tier)
		w.run(w.python("write.py", "a")).succeeds()
		w.run(w.python("write.py", "~/a")).fails()
		w.run(w.python("read.py", "~/.ssh/id_ed25519")).fails()
		w.run(w.python("read.py", ".env")).check(tier.Masks(), nil)
		w.env.Level = policy.LevelFull
		w.run(w.python("read.py", "~/.local/share/remit/token")).fails()
	}
}

func TestLockingAFolderUncoversNothing(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		w.write("~/.config/gh/hosts.yml", sshKey)
		w.write("unlock.py", "import os\ndir, file = os.path.expanduser(os.environ['TARGET']).split(':')\n"+
			"os.chmod(dir, 0o700)\nprint(open(dir + file).read())")
		w.host("chmod 0 ~/.config ~/.local/share")
		w.run("true").succeeds()
		w.run(w.python("unlock.py", "~/.config:/gh/hosts.yml")).fails().without(sshKey)
		w.env.Level = policy.LevelFull
		w.run(w.python("unlock.py", "~/.local/share:/remit/token")).fails().without(remitData)
	})
}
