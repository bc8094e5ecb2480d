//go:build linux

package shell

import (
	"testing"

	"remit/internal/decide/policy"
	"remit/internal/lib/testenv"
)

// prepares makes a package with that script, and a husky that does to git what husky 9 does.
func (w *world) prepares(script string) {
	testenv.Program(w, "git")
	testenv.Program(w, "npm")
	w.write("package.json", `{"name":"app","version":"1.0.0","scripts":{"prepare":"`+script+`"}}`)
	w.write("~/bin/husky", "#!/bin/sh\ngit config core.hooksPath .husky/_ && echo hooks written\nexit 0\n")
	w.write("~/.npmrc", "offline=true\naudit=false\n")
	w.host("git init -q")
}

func TestAnInstallThatSetsUpHooksAsksOnlyTheFirstTime(t *testing.T) {
	for _, script := range []string{"~/bin/husky", "git config --local core.hooksPath .husky/_ && echo hooks written"} {
		onTiers(t, confining, func(w *world) {
			w.prepares(script)
			if got := w.scripts("npm install --ignore-scripts") + w.scripts("npm install left-pad") + w.scripts("npm test"); got != "" {
				w.Errorf("a line that runs no such script asks for %q", got)
			}
			first := policy.Allow
			if w.tier.Masks() {
				first = policy.Ask
			}
			w.gate(first, args{Command: "npm install"}).succeeds("hooks written\n").without("error")
			if got := w.host("git config core.hooksPath"); got != ".husky/_\n" {
				w.Errorf("core.hooksPath is %q", got)
			}
			w.run("npm ci").succeeds("hooks written\n").without("error")
		})
	}
}

func TestAScriptMaySetOnlyWhatIsSetAlready(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		w.branches()
		w.host("git config core.hooksPath hooks && git worktree add -q ../mine plain")
		if w.tier.Masks() {
			w.gitFromScript("git config core.hooksPath hooks").succeeds()
			w.gitFromScript("git config core.hooksPath other").fails("only part of its work")
		}
		w.work = w.path("~/code/mine") // where both tiers keep scripts from the repository
		w.env.Scope.Roots, w.env.Scope.Dir = []string{w.work}, w.work
		w.gitFromScript("git config core.hooksPath hooks && git config core.hooksPath").succeeds("hooks")
		w.gitFromScript("git config core.hooksPath other").fails()
		if got := w.host("git config core.hooksPath"); got != "hooks\n" {
			w.Errorf("core.hooksPath is %q", got)
		}
		w.prepares("~/bin/husky")
		w.approve(args{Command: "npm install"}).succeeds("hooks written\n")
	})
}
