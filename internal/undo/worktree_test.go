package undo_test

import (
	"path/filepath"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/server/servertest"
)

// in returns the project with another folder, named from this one, as its workspace.
func (d project) in(folder string) project {
	w := *d.World
	w.Dir = filepath.Join(d.Dir, folder)
	servertest.Call[wire.Workspace](&w, "PATCH", "/workspaces/"+w.Workspace, wire.WorkspaceChange{Folders: &[]string{w.Dir}})
	w.NewConversation()
	return project{&w}
}

func TestARepositoryOutsideTheWorkspaceGoesBack(t *testing.T) {
	for name, c := range map[string]struct{ setUp, folder string }{
		"linked work tree":         {"git worktree add -q -b side ../side", "../side"},
		"inside a bare repository": {"git clone -q --bare . ../bare; git -C ../bare worktree add -q tree main", "../bare/tree"},
		"subfolder":                {"true", "src"},
		"submodule": {"git init -q ../top; cd ../top; git -c protocol.file.allow=always submodule -q add ../project lib",
			"../top/lib"},
	} {
		t.Run(name, func(t *testing.T) {
			top := newRepository(t, "")
			top.user(c.setUp)
			d := top.in(c.folder)
			d.user("echo work > draft; git add draft; git stash -q")
			was := d.position()
			for _, command := range []string{
				"git stash pop -q", "echo x > new && git add new && git commit -qm agent", "git checkout -qb topic",
			} {
				turn := d.agent(command)
				after := d.position()
				d.undo(turn, "succeeded")
				d.is(was)
				d.redo()
				d.is(after)
				d.undo(turn, "succeeded")
			}
			d.user("git stash pop -q")
			d.Holds("draft", "work\n")
		})
	}
}

func TestWorkInAnotherWorkTreeStays(t *testing.T) {
	for here, there := range map[string]string{"../side": "../project", ".": "../side"} {
		t.Run(here, func(t *testing.T) {
			top := newRepository(t, "")
			top.user("git worktree add -q -b side ../side; git pack-refs --all")
			d := top.in(here)
			was := d.user("git rev-parse HEAD")
			commit := "cd " + there + "; echo mine >> a; git commit -qam mine"
			turn := d.Send("!echo x >> a; git commit -qam agent; touch ../started; " + await("go"))
			d.sees("../started")
			d.user(commit)
			d.Write("../go", "")
			d.Ends(turn, "", "done")
			d.user(commit + "; git pack-refs --all")
			const position = "; git fsck --no-progress --no-dangling; git log --format=%s; git status --short"
			theirs := d.user("cd " + there + position)

			d.undo(turn, "succeeded")
			if now := d.user("git rev-parse HEAD; git diff HEAD"); now != was {
				t.Errorf("this work tree is at %s", now)
			}
			if now := d.user("cd " + there + position); now != theirs {
				t.Errorf("the other work tree is at\n%s\nwant\n%s", now, theirs)
			}
		})
	}
}

func TestWorkFromAStashStaysIfTheStashCannotComeBack(t *testing.T) {
	d := newRepository(t, "")
	d.user("echo work >> a; git stash -q")
	turn := d.agent("git stash pop -q")
	d.agent("touch other")
	d.user("git commit -q --allow-empty -m mine")
	d.Says(d.row(d.undo(turn, "partial").Paths, "a").Problem, "stash")
	d.Holds("a", "1\nmore\nwork\n", "other", gone)
}

func TestASubfoldersRepositoryStaysIfFilesBesideItHaveChanged(t *testing.T) {
	d := newRepository(t, "").in("src")
	d.user("echo beside >> ../a; echo here >> b")
	turn := d.agent("git stash -q")
	d.Says(d.row(d.undo(turn, "partial").Paths, "~/project/.git/").Problem, "outside the workspace")
	d.Holds("b", "2\nhere\n")
	d.Says(d.user("git stash show -p"), "+beside")
}

func TestOnlyAnAdminLooksIntoARepositoryOutsideTheWorkspace(t *testing.T) {
	top := newRepository(t, "")
	d := top.in("src")
	taken := servertest.Call[wire.Snapshot, none](d.World, "POST", "/workspaces/"+d.Workspace+"/snapshots", nil)
	member := d.Join("Mia", "member")
	servertest.Call[none](d.World, "PUT", "/workspaces/"+d.Workspace+"/shares/"+member.Me(), wire.NewShare{Access: "work"})
	gitDir := filepath.Join(top.Dir, ".git")
	servertest.Get[wire.SavedFile](d.World, "/snapshots/"+taken.ID+"/files?path="+gitDir)
	servertest.Refused(member, "not_found", "GET", "/snapshots/"+taken.ID+"/files?path="+gitDir, none(nil))
	servertest.Refused(member, "not_found", "POST", "/snapshots/"+taken.ID+"/restore", wire.RestoreFiles{Paths: []string{gitDir}})
}

func TestAnotherWorkTreesStashBranchAndTagStay(t *testing.T) {
	top := newRepository(t, "")
	top.user("git worktree add -q -b side ../side")
	d := top.in("../side")
	was := d.user("git rev-parse HEAD")
	turn := d.Send("!echo x >> a; git commit -qam agent; touch ../started; " + await("go"))
	d.sees("../started")
	top.user("echo mine >> a; git stash -q; git branch keep; git tag v9")
	d.Write("../go", "")
	d.Ends(turn, "", "done")
	d.Says(d.row(d.undo(turn, "partial").Paths, "~/project/.git/").Problem, "heads/keep, stash, tags/v9")
	d.Says(d.user("git rev-parse HEAD keep v9; git stash show -p"), was, "+mine")

	// One that comes later holds nothing up.
	turn = d.agent("echo x >> a; git commit -qam agent; git tag agent")
	top.user("echo later >> a; git stash -q")
	d.undo(turn, "succeeded")
	if got := d.user("git rev-parse HEAD; git tag -l agent; git stash list | wc -l"); got != was+"\n2" {
		t.Errorf("git says %q", got)
	}
}
