//go:build linux

package shell

import (
	"fmt"
	"strings"
	"testing"

	"remit/internal/lib/sandbox"
	"remit/internal/lib/testenv"
)

func (w *world) gitStateHas(parts ...string) string {
	w.Helper()
	state := w.shell.GitState(w.Context(), w.env)
	for _, part := range parts {
		if !strings.Contains(state, part) {
			w.Errorf("the state lacks %q:\n%s", part, state)
		}
	}
	return state
}

func TestGitState(t *testing.T) {
	testenv.Program(t, "git")
	onTiers(t, confining, func(w *world) {
		if state := w.gitStateHas(); state != "" {
			w.Errorf("a folder without a repository has the state %q", state)
		}
		w.host("git init -q && echo .env > .gitignore")
		w.gitStateHas("Branch: main", "?? read.py")
		w.host(`git add -A && for n in 1 2 3; do git commit -qm "step $n" --allow-empty; done
			git branch base && git branch -qu base && git commit -qm "step 4" --allow-empty`)
		if state := w.gitStateHas("Upstream: base (ahead 1)", "No uncommitted", "step 4", "step 2"); strings.Contains(state, "step 1") {
			w.Errorf("more than three commits are listed:\n%s", state)
		}

		w.write("read.py", "changed\n")
		w.write("a\x1b[2J\nBranch: other", "")
		for n := range 25 {
			w.write(fmt.Sprintf("new-%02d", n), "")
		}
		state := w.gitStateHas("   M read.py", "?? new-00", "and 7 more")
		if strings.Contains(state, "\x1b") || strings.Contains(state, "\nBranch: other") {
			w.Errorf("a name's control characters passed: %q", state)
		}

		w.host(`git commit -qam mine && git switch -q --detach base && echo theirs > read.py && git commit -qam theirs
			! git merge -q main`)
		w.gitStateHas("detached at "+w.host("git rev-parse HEAD")[:12], "In progress: merge", "UU read.py")
	})
}

func TestGitStateChangesNothing(t *testing.T) {
	testenv.Program(t, "git")
	onTiers(t, allTiers, func(w *world) {
		w.host(`git init -q && git add read.py && git commit -qm first && echo '* filter=mark' > .gitattributes
			git config filter.mark.clean 'touch ran ~/ran; cat' && git config core.fsmonitor 'touch ran ~/ran; false'
			touch -d tomorrow read.py`)
		before := w.host("cksum .git/index")
		state := w.gitStateHas("Branch: main")
		if asked := strings.Contains(state, "first"); asked == (w.tier == sandbox.None) {
			w.Errorf("git should be asked only in a sandbox:\n%s", state)
		}
		w.holds("ran", "")
		w.holds("~/ran", "")
		if w.host("cksum .git/index") != before {
			w.Error("the index was rewritten")
		}
	})
}
