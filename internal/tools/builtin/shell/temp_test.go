//go:build linux

package shell

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"remit/internal/decide/policy"
	"remit/internal/lib/sandbox"
	"remit/internal/tools/builtin/files"
	"remit/internal/work/tool"
)

// tmpName returns a name that the machine's /tmp does not have.
func (w *world) tmpName() string {
	name := "/tmp/" + filepath.Base(w.top) + ".log"
	w.Cleanup(func() { _ = os.Remove(name) })
	return name
}

// file uses a file tool, after checking that it gets the expected verdict.
func (w *world) file(want policy.Effect, name string, arguments map[string]string) outcome {
	w.Helper()
	var err error
	w.box, err = tool.NewBox(slices.Concat(w.shell.Tools(), w.shell.WrapFileTools(files.Tools()))...)
	must(w, err)
	plan, err := w.prepare(name, arguments)
	must(w, err)
	if v := policy.Decide(policy.Input{Findings: plan.Findings, Level: w.env.Level}); v.Effect != want {
		w.Fatalf("%s %v: the verdict is %s, want %s: %s", name, arguments, v.Effect, want, v.Reason)
	}
	if want == policy.Deny {
		return outcome{}
	}
	return outcome{w.T, name, plan.Run(w.Context())}
}

func TestTempLastsForTheConversation(t *testing.T) {
	onTiers(t, allTiers, func(w *world) {
		w.file(policy.Allow, "write_file", map[string]string{"path": "$TMPDIR/in/a.sh", "content": "echo first"}).succeeds()
		w.run(`sh "$TMPDIR/in/a.sh" > "$TMPDIR/t.log"`).succeeds()
		w.gate(policy.Allow, args{Command: `echo job >> $TMPDIR/t.log`, Background: true}).succeeds("exit code 0")
		w.open(w.shell.config) // as after a restart
		w.run(`cd $TMPDIR && cat t.log`).succeeds("first\njob")
		w.file(policy.Allow, "read_file", map[string]string{"path": "$TMPDIR/t.log"}).succeeds("first\njob")
		w.run(`rm -r "$TMPDIR"/*.log "${TMPDIR:-/tmp}/in"`).succeeds()
		w.run(`ls -R "$TMPDIR"`).succeeds().without("t.log", "a.sh")

		// Neither a move nor a link makes deleting work routine.
		w.run(`ln -s "$PWD" $TMPDIR/work`).succeeds()
		w.approve(args{Command: "rm $TMPDIR/work/write.py"}).succeeds()
		w.approve(args{Command: "mv read.py $TMPDIR/"}).succeeds()
		w.approve(args{Command: `rm -f "$TMPDIR/$(date)"`}).succeeds()
	})
}

func TestTempIsOnlyItsConversations(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		log := strings.TrimSpace(w.run(`echo mine > $TMPDIR/a; echo $TMPDIR/a`).Text)
		w.env.ConversationID, w.env.Level = "c2", policy.LevelAuto
		w.run(`cat $TMPDIR/a`).fails()
		w.run(w.python("read.py", log)).fails().without("mine")
		w.run("grep -rs mine ~/.cache; true").without("mine")
		w.gate(policy.Deny, args{Command: "cat " + log}).fails()
		w.file(policy.Deny, "read_file", map[string]string{"path": log})
		w.file(policy.Allow, "search_files", map[string]string{"path": "~/.cache", "pattern": "mine"}).without("mine")
	})
}

func TestPrivateTmpIsRoutine(t *testing.T) {
	onTiers(t, masking, func(w *world) {
		log := w.tmpName()
		w.run("echo one > " + log).succeeds()
		w.gate(policy.Allow, args{Command: "echo two >> " + log, Background: true}).succeeds("exit code 0")
		w.run(w.python("read.py", log)).succeeds("one\ntwo")
		w.run("cat /tmp/*.log $TMPDIR/" + filepath.Base(log)).succeeds("one\ntwo\none\ntwo")
		w.file(policy.Allow, "edit_file", map[string]string{"path": log, "old": "two", "new": "three"}).succeeds()
		w.run("cat " + log).succeeds("one\nthree")
		w.holds(log, "")
		w.file(policy.Allow, "list_files", map[string]string{"path": "/tmp"}).succeeds(log)
		w.run("ln -s " + log + " /tmp/link-" + filepath.Base(log)).succeeds()
		w.file(policy.Allow, "read_file", map[string]string{"path": "/tmp/link-" + filepath.Base(log)}).succeeds("three")
		w.file(policy.Allow, "delete_file", map[string]string{"path": "/tmp/link-" + filepath.Base(log)}).succeeds()
		w.run("rm " + log).succeeds()
		w.run("cat " + log).fails().without("sandbox hid /tmp")

		// The home folder lies in the machine's /tmp, and stays what it is.
		for _, line := range []string{"rm -rf /tmp", "rm -rf /tmp/*"} {
			if !(policy.Input{Findings: w.plan(args{Command: line}).Findings}).Has(policy.Forbidden) && sandbox.Within(w.home, "/tmp") {
				w.Errorf("%s is not forbidden", line)
			}
		}
		w.approve(args{Command: "cat " + w.outside + "/old.txt"}).succeeds("old")
		if left := w.host("ls -A " + w.shell.tempOf(w.env).Dir); left != "" {
			w.Errorf("the temp folder still holds %q", left)
		}
	})
}

func TestMachinesTmpIsNeverRoutine(t *testing.T) {
	onTiers(t, allTiers, func(w *world) {
		theirs := w.tmpName()
		w.write(theirs, "theirs\n")
		w.approve(args{Command: "cat " + theirs}).succeeds("theirs")
		w.file(policy.Ask, "read_file", map[string]string{"path": theirs}).succeeds("theirs")
		w.approve(args{Command: "rm " + theirs}).succeeds()
		w.holds(theirs, "")
		w.approve(args{Command: "cp read.py " + theirs, WritePaths: []string{theirs}}).succeeds()
		w.approve(args{Command: w.python("write.py", theirs), WritePaths: []string{theirs}}).succeeds()
		w.holds(theirs, "new")

		isOutside := func(line string) bool {
			findings := w.plan(args{Command: line}).Findings
			return slices.ContainsFunc(findings, func(f policy.Finding) bool { return f.Outside && f.Path() == theirs })
		}
		if !isOutside("sudo true > " + theirs) {
			w.Error("a line without a sandbox takes /tmp for private")
		}
		if w.tier == sandbox.Namespaces {
			w.run("echo ours > " + theirs + " && cat " + theirs).succeeds("ours")
			w.run("cat " + theirs + " && rm " + theirs).succeeds("ours")
			w.holds(theirs, "new")
			w.env.Level = policy.LevelFull
		}
		if !isOutside("echo a > " + theirs) {
			w.Error("the machine's /tmp is taken for private")
		}
	})
}

func TestDescriptionNamesTheTempFolder(t *testing.T) {
	for tier, want := range map[sandbox.Tier]string{
		sandbox.Namespaces: "/tmp and $TMPDIR are private", sandbox.Landlock: "Use $TMPDIR, not /tmp",
	} {
		s := New(Config{Tier: tier})
		if got := s.Tools()[0].Description; !strings.Contains(got, want) {
			t.Errorf("on %s the description is %q", tier, got)
		}
		s.Close()
	}
}

func TestOldTempFoldersAreSwept(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		dirs := map[string]string{}
		for id, line := range map[string]string{"old": "true", "busy": "sleep 100", "recent": "true"} {
			w.env.ConversationID = id
			dirs[id] = w.shell.tempOf(w.env).Dir
			w.run("mkdir $TMPDIR/a && touch $TMPDIR/a/b && chmod 0 $TMPDIR/a").succeeds()
			w.gate(policy.Allow, args{Command: line, Background: true}).succeeds()
		}
		long := time.Now().Add(-tempLife - time.Hour)
		for _, path := range []string{dirs["old"], dirs["old"] + lockEnding, dirs["busy"], dirs["busy"] + lockEnding} {
			must(w, os.Chtimes(path, long, long))
		}
		New(w.shell.config).Close()
		for id, dir := range dirs {
			if exists(dir) != (id != "old") || exists(dir+lockEnding) != (id != "old") {
				w.Errorf("after a sweep, the %s folder is there: %v", id, exists(dir))
			}
		}
	})
}
