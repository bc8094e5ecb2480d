package undo_test

import (
	"strings"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/lib/testenv"
	"remit/internal/server/servertest"
)

// newRepository has two commits on main, a branch, a tag, an untracked and an ignored file.
func newRepository(t *testing.T, initFlags string) project {
	testenv.Program(t, "git")
	d := newProject(t, "a", "1\n", "src/b", "2\n", ".gitignore", "*.log\n", "../.gitconfig",
		"[user]\nname = A\nemail = a@example.test\n[gc]\nautoDetach = false\n")
	d.user("git init -q -b main " + initFlags + "; git add .; git commit -qm one; git branch " +
		"old; git tag -am v1 v1; echo more >> a; git commit -qam two; echo u > untracked; echo i > ignored.log")
	return d
}

// position is what git itself says of HEAD, the refs, the index and the stash, once it has found no fault.
func (d project) position() string {
	d.Helper()
	if faults := d.user("git fsck --no-dangling --no-progress"); faults != "" {
		d.Errorf("git fsck says: %s", faults)
	}
	return d.user("git symbolic-ref -q HEAD || git rev-parse HEAD; git for-each-ref refs/heads " +
		"refs/tags refs/stash; git ls-files --stage; git status --short --ignored")
}

func (d project) is(want string) {
	d.Helper()
	if got := d.position(); got != want {
		d.Errorf("the repository is at\n%s\nwant\n%s", got, want)
	}
}

func TestUntrackedAndIgnoredFiles(t *testing.T) {
	d := newRepository(t, "")
	d.roundTrip("git clean -fdxq")
	d.Holds("untracked", "u\n", "ignored.log", "i\n")
}

func TestDeletingGitItself(t *testing.T) {
	d := newRepository(t, "")
	was := d.position()
	d.roundTrip("rm -rf .git")
	d.is(was)
	d.undo(d.agent("rm -rf .git && git init -q && git add . && git commit -qm anew"), "succeeded")
	d.is(was)
}

func TestANestedRepository(t *testing.T) {
	d := newRepository(t, "")
	d.user("git clone -q . vendor/inner; echo u > vendor/inner/untracked")
	d.roundTrip("rm -rf vendor")
	was := d.user("git -C vendor/inner rev-parse HEAD")
	d.undo(d.agent("cd vendor/inner && git reset -q --hard HEAD~"), "succeeded")
	if now := d.user("cd vendor/inner; git fsck --no-progress; git diff; git rev-parse HEAD"); now != was {
		t.Errorf("the inner repository is at %s", now)
	}

	turn := d.agent("git clone -q . fresh")
	d.user("touch fresh/a; git -C fresh status")
	d.undo(turn, "succeeded")
	d.user("test ! -e fresh")
}

func TestWhatTheAgentDidWithGitGoesBack(t *testing.T) {
	for name, c := range map[string]struct{ setUp, flags string }{
		"loose": {"true", ""}, "packed, index 4": {"git gc -q; git update-index --index-version 4", ""},
		"SHA-256": {"true", "--object-format=sha256"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newRepository(t, c.flags)
			d.user(c.setUp)
			was := d.position()
			for _, command := range []string{
				"echo x >> a && git add -A && git commit -qm three",
				"git checkout -qb topic/new && git branch -qD old && git tag -d v1 && git mv a c",
				"git stash -qa",
				"git reset -q --hard HEAD~ && git reflog expire --expire=now --all && git gc -q --prune=now",
			} {
				turn := d.agent(command)
				d.user("touch src/b; git status") // which rewrites the index, and moves nothing
				after := d.position()
				d.undo(turn, "succeeded")
				d.is(was)
				d.redo()
				d.is(after)
				d.undo(turn, "succeeded")
			}
		})
	}
}

func TestTheUsersLaterWorkStays(t *testing.T) {
	d := newRepository(t, "")
	turn := d.agent("echo x >> a && git commit -qam agent && echo new > made")
	d.user("mkdir cache; echo mine > cache/f; echo cache/ >> .gitignore; echo mine >> src/b; git commit -qam mine")
	head := d.user("git rev-parse HEAD")
	d.Says(d.row(d.undo(turn, "partial").Paths, ".git/").Problem, "moved since")
	d.Holds("a", "1\nmore\n", "made", gone, "cache/f", "mine\n", "src/b", "2\nmine\n", ".gitignore", "*.log\ncache/\n")
	d.Says(d.position(), head, " M a")

	// So does a repository that the agent made, once the user has committed in it.
	turn = d.agent("git init -q made && echo x > made/f")
	d.user("cd made; git add f; git commit -qm mine")
	d.undo(turn, "partial")
	d.Says(d.user("cd made; git fsck --no-progress; git log --oneline"), "mine")

	turn = d.agent("git init -q between && git init -q hooked")
	d.user("git -C between commit -q --allow-empty -m mine; echo mine > hooked/.git/hooks/pre-commit")
	d.agent("git -C between commit -q --allow-empty -m agent")
	d.undo(turn, "partial")
	if log := d.user("cd between; git fsck --no-progress --no-dangling; git config core.bare; git log --format=%s"); log != "false\nmine" {
		t.Errorf("the repository says %q", log)
	}
	d.Holds("hooked/.git/hooks/pre-commit", "mine\n")
}

func TestPushedCommitsAndRemoteRefs(t *testing.T) {
	d := newRepository(t, "")
	d.user("git init -q --bare ../origin.git; git remote add origin ../origin.git; git push -q origin main old; git pack-refs --all")
	was := d.position()
	turn := d.agent("git branch -qD old && echo x >> a && git commit -qam agent")
	if p := d.preview(turn); len(p.Pushed) > 0 {
		t.Errorf("nothing is pushed, and the preview is %+v", p)
	}
	d.user("git push -q origin main; git pack-refs --all")
	pushed, p := d.user("git rev-parse origin/main"), d.preview(turn)
	if len(p.Pushed) != 1 {
		t.Fatalf("the preview is %+v", p)
	}

	d.undo(turn, "succeeded", p.Pushed[0])
	d.Says(d.position(), pushed, " M a")
	d.redo()
	d.undo(turn, "succeeded")
	d.is(was)
	if d.user("git rev-parse origin/main") != pushed || !strings.Contains(d.user("git log --oneline origin/main"), "agent") {
		t.Error("the remote-tracking ref went back too")
	}
}

func TestAFileTooLargeToSaveIsMovedBack(t *testing.T) {
	d := newRepository(t, "")
	servertest.Call[wire.Settings](d.World, "PATCH", "/settings", wire.SettingsChange{Versions: wire.Versions{MaxFileMiB: 1}})
	d.user("git init -q inner; cd inner; head -c 2000000 /dev/urandom > big; git add big; git commit -qm big; git gc -q")
	d.roundTrip("mkdir deep; mv inner deep/moved")

	// A new repository with such a file stays whole, rather than go but for that file.
	d.undo(d.agent("cp -r inner copy"), "partial")
	d.Says(d.user("cd copy; git fsck --no-progress; git log --oneline"), "big")
}

func TestACommitWhileAJobRunsIsTheUsers(t *testing.T) {
	d := newRepository(t, "")
	job := modeltest.Use(modeltest.Shell("echo x > made"), modeltest.Call{Name: "shell", Args: `{"command":"sleep 300","background":true}`})
	turn := d.Ends(d.Send("Start it", job), "", "done", "done").ID
	d.settled(turn)
	d.user("echo mine >> a; git commit -qam mine")
	d.undo(turn, "succeeded")
	d.Holds("made", gone, "a", "1\nmore\nmine\n")
	d.Says(d.user("git log -1 --oneline"), "mine")
}

func TestSubmodulesWorkTreesAndShallowFetches(t *testing.T) {
	d := newRepository(t, "")
	d.user("git clone -q . ../lib; cd ../lib; for n in 1 2 3; do git commit -q --allow-empty " +
		"-m $n; done; git config --global protocol.file.allow always")
	was := d.position()
	const addSubmodule = "git submodule -q add ../lib lib"
	d.undo(d.agent(addSubmodule), "succeeded")
	d.is(was)
	d.user("test ! -e .git/modules/lib")

	d.user(`git remote add o "file://$PWD/../lib"`)
	d.undo(d.agent("git fetch -q --depth 1 o"), "")
	d.is(was)

	turn := d.agent("git commit -q --allow-empty -m agent")
	moved := d.position()
	d.undo(turn, "", ".git/refs/heads/main")
	d.is(moved)

	turn = d.agent("git worktree add -q -b w tree")
	d.user("git -C tree commit -q --allow-empty -m mine")
	d.undo(turn, "partial")
	d.Says(d.user("git -C tree log -1 --oneline"), "mine")
}
