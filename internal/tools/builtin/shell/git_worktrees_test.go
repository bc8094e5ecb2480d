//go:build linux

package shell

import (
	"strings"
	"testing"

	"remit/internal/decide/policy"
	"remit/internal/lib/testenv"
)

// addWorkTrees gives a repository work trees in hidden places, each with staged work that is old enough for git gc to prune.
func (w *world) addWorkTrees(repository string) (trees []string) {
	testenv.Program(w, "git")
	trees = []string{w.path("~/code/w2"), w.path("~/Documents/deep/w3"), w.outside + "/w4", tempDir(w.T)}
	w.host("git init -q " + repository + " && git -C " + repository + " commit -qm first --allow-empty")
	for _, tree := range trees {
		w.host("git -C " + repository + " worktree add -q --detach " + tree + " && cd " + tree +
			" && echo private > staged && git add staged && touch -d 2001-01-01 $(git rev-parse --git-path index)")
	}
	return trees
}

func (w *world) stillStaged(trees []string) {
	w.Helper()
	for _, tree := range trees {
		if got := w.host("git -C " + tree + " show :staged 2>&1 || true"); got != "private\n" {
			w.Errorf("%s has lost its work: %s", tree, got)
		}
	}
}

// jobsEnd waits for the conversation's one job.
func (w *world) jobsEnd() outcome {
	result, err := w.shell.Look(w.Context(), Look{Conversation: "c1", Job: w.shell.Jobs("c1")[0].ID, Wait: maxWait})
	must(w, err)
	return outcome{w.T, "the job", result}
}

func TestHiddenWorkTreesAreNotPruned(t *testing.T) {
	for _, place := range []string{"main checkout", "linked work tree", "nested repository", "submodule", "beside a neighbour"} {
		t.Run(place, func(t *testing.T) {
			onTiers(t, confining, func(w *world) {
				repository := "."
				switch place {
				case "nested repository":
					repository = "lib/inner"
				case "submodule":
					repository = "lib/sub"
					w.host(`git init -q && git init -q ~/sub && git -C ~/sub commit -qm first --allow-empty
						git -c protocol.file.allow=always submodule -q add ~/sub lib/sub`)
				}
				trees := w.addWorkTrees(repository)
				switch place {
				case "linked work tree":
					w.host("git worktree add -q ../mine")
					w.work = w.path("~/code/mine")
					w.env.Scope.Roots, w.env.Scope.Dir = []string{w.work}, w.work
				case "beside a neighbour":
					w.env.Level, w.env.Scope.Hidden = policy.LevelFull, trees[:1]
				}
				git := "git -C " + repository
				w.run(git + " worktree list").succeeds(trees...).without("prunable")
				w.run(git + " gc -q && " + git + " worktree prune -v").succeeds().without("Removing")
				w.stillStaged(trees)
				w.gitFromScript(git + " gc -q; " + git + " worktree prune -v; cat " + trees[0] + "/staged").fails().without("private")
				w.stillStaged(trees)
			})
		})
	}
}

func TestAWorkTreeThatIsGoneIsPruned(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		trees := w.addWorkTrees(".")
		w.host("mv " + trees[0] + " ~/moved")
		w.run("git worktree prune -v").succeeds("Removing worktrees/w2")
		w.stillStaged(trees[1:])
	})
}

func TestAHiddenWorkTreeIsRemovedOnlyWithACard(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		trees := w.addWorkTrees(".")
		w.gitFromScript("git worktree repair; git worktree remove --force w2").fails()
		w.stillStaged(trees)
		w.approve(args{Command: "git worktree remove --force ../w2"}).succeeds()
		if list := w.host("git worktree list"); exists(trees[0]) || strings.Contains(list, trees[0]) {
			w.Errorf("the work tree is still there:\n%s", list)
		}
		w.stillStaged(trees[1:])
	})
}

func TestGitKeepsItsHistoryWhileBorrowedObjectsAreHidden(t *testing.T) {
	testenv.Program(t, "git")
	onTiers(t, confining, func(w *world) {
		w.host(`git init -q ~/base && git -C ~/base commit -qm first --allow-empty && git clone -q --shared ~/base lib
			cd lib && git commit -qm mine --allow-empty && git branch old HEAD~ && echo a > a && git add a && git stash -q`)
		const state = "cd lib && git for-each-ref && git reflog --all && git fsck 2>&1"
		before := w.host(state)
		w.gitFromScript("cd lib; git gc -q; git pack-refs --all; git repack -adq; git prune; git fetch -q --prune").fails()
		if after := w.host(state); after != before {
			w.Errorf("the repository went from\n%s\nto\n%s", before, after)
		}
	})
}

func TestAJobDoesNotPruneAWorkTreeThatCameLater(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		testenv.Program(w, "git")
		w.host("git init -q && git commit -qm first --allow-empty")
		w.write("job.sh", "until [ -e go ]; do sleep 0.05; done; git -C . worktree prune; echo pruned\n")
		w.startJob("sh job.sh").succeeds("is running")
		trees := w.addWorkTrees(".")
		w.write("go", "")
		w.jobsEnd().succeeds("pruned")
		w.stillStaged(trees)
	})
}

func TestAScriptPrunesTheWorkTreesThatItHasDeleted(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		trees := w.addWorkTrees(".")
		w.host("git worktree add -q --detach old")
		w.write("again.sh", `set -e
			for round in 1 2; do
				git worktree add -q --detach $TMPDIR/build
				rm -r $TMPDIR/build old || true
				git worktree prune -v
			done`)
		w.run("sh again.sh").succeeds("Removing worktrees/build", "Removing worktrees/old")
		w.stillStaged(trees)
	})
}

func TestAWorkTreeInThePrivateTmpOutlastsThePersonsPrune(t *testing.T) {
	onTiers(t, masking, func(w *world) {
		testenv.Program(w, "git")
		w.host("git init -q && git commit -qm first --allow-empty")
		for _, tree := range []string{"/tmp/tree", "$TMPDIR/tree"} {
			w.run("git worktree add -q --detach " + tree + " && echo private > " + tree + "/staged && git -C " + tree + " add staged").
				succeeds()
			w.host("git worktree prune")
			w.stillStaged([]string{w.shell.tempOf(w.env).Dir + "/tree"})
			w.env.ConversationID = "c2"
			w.run("git worktree prune -v").succeeds().without("Removing")
			w.env.ConversationID = "c1"
			w.run("git -C "+tree+" show :staged && git worktree list").succeeds("private", w.shell.tempOf(w.env).Dir+"/tree")
			w.gitFromScript("git worktree remove --force " + strings.Replace(tree, "$", "$$", 1)).succeeds()
		}
	})
}
