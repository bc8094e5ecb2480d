//go:build linux

package shell

import (
	"slices"
	"strings"
	"testing"

	"remit/internal/decide/policy"
	"remit/internal/lib/sandbox"
	"remit/internal/lib/testenv"
)

// branches makes a repository that tracks .envrc and an agent's settings. Of its branches, "plain" changes neither,
// and "env" and "agent" one each. "theirs" is only on the remote, where main has also moved on to change .envrc.
func (w *world) branches() {
	testenv.Program(w, "git")
	testenv.Program(w, "make")
	w.write("Makefile", "test:\n\t@echo tested\n")
	w.write(".envrc", "old\n")
	w.write(".claude/settings.json", "{}\n")
	w.host(`git init -q && echo .env > .gitignore && git add -A && git commit -qm first
		branch() { git switch -qc $1 main && echo "$3" > $2 && git add -A && git commit -qm $1; }
		branch plain plain.txt new; branch env .envrc new; branch agent .claude/settings.json '{"new":1}'; branch theirs theirs.txt new
		git switch -q main && git clone -q --bare . .git/remote && git remote add origin .git/remote
		git fetch -q && git branch -qD theirs && git branch -qu origin/main && git -C .git/remote branch -qf main env`)
}

// scripts returns what a line's plan asks to write.
func (w *world) scripts(line string) string {
	w.Helper()
	var names []string
	for _, f := range w.plan(args{Command: line}).Findings {
		if f.Class == policy.Script {
			names = append(names, strings.TrimPrefix(f.Target, w.work+"/"))
		}
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func TestGitBesideProjectCodeIsWholeOrAsksFirst(t *testing.T) {
	const agent, config, either = ".claude/settings.json", ".git/config", ".claude/settings.json .envrc"
	const dirty, stashed = "echo mine > .envrc", "echo mine > .envrc && git stash -q"
	const conflict = "echo a > plain.txt && git add -A && git commit -qm a && "
	for _, c := range []struct{ setUp, line, asks string }{
		{"", "git switch plain", ""},
		{"", "git checkout -b fresh && git switch main && git switch -", ""},
		{"", "git merge plain", ""},
		{"git switch -q env", "git merge --no-edit plain", ""},
		{"", "git rebase plain", ""},
		{"", "git cherry-pick plain", ""},
		{"", "git fetch && git switch plain", ""},
		{"echo more >> read.py", "git stash && git stash pop", ""},
		{dirty + " && echo more >> read.py", "git restore read.py && git switch plain", ""},
		{dirty, "git commit -qam mine", ""},
		{"git rm -q --cached .envrc " + agent + " && git commit -qm untrack && git push -qf", "git pull", ""},
		{"", "git switch --no-track -c mine origin/theirs", ""},

		{"", "git switch env", ".envrc"},
		{"", "git checkout agent", agent},
		{"", "cd .claude && git switch --detach env && cd ..", ".envrc"},
		{"git switch -q env && git switch -q main", "git switch -", ".envrc"},
		{"git config --global alias.sw switch", "git sw env", ".envrc"},
		{"", "git merge env", ".envrc"},
		{"", "git rebase agent", agent},
		{"", "git cherry-pick main..env", ".envrc"},
		{"git switch -q env", "git revert --no-edit HEAD", ".envrc"},
		{"", "git reset --hard env", ".envrc"},
		{"", "git restore --source env .", ".envrc"},
		{dirty, "git checkout -- .", ".envrc"},
		{dirty, "git stash", ".envrc"},
		{dirty, "git commit -qam mine && git switch plain", ".envrc"},
		{"echo {} > .mcp.json", "git add -A && git commit -qm mine && git switch plain", ".mcp.json"},
		{stashed, "git stash pop", ".envrc"},
		{"echo {} > .mcp.json", "git stash -u", ".mcp.json"},

		{"", "git branch -f plain env && git switch plain", either},
		{"git diff main env > .git/p", "git apply .git/p", either},
		{conflict + "! git rebase plain && git add -A", "git rebase --continue", either},
		{"", "git pull", either},
		{"", "git fetch && git merge origin/main", either},

		{"", "git switch theirs", config},
		{"", "git checkout -b mine origin/theirs", config},
		{"", "git branch --track mine origin/theirs", config},
		{"", "git branch -m renamed", config},
		{"", "git remote add up ../up", config},
		{"", "git config user.name Bo", config},
		{"", "git worktree add tree theirs", config},
		{"", "git push -u origin plain", config},
		{"", "git -c protocol.file.allow=always submodule add $PWD/.git/remote sub", config},
	} {
		t.Run(c.line, func(t *testing.T) {
			// What git makes of the line outside the sandbox is what it must make of it inside.
			const state = "git status --short --branch; git ls-files -s | grep -v -e sub -e .gitmodules; " +
				"git config --local --list; cat .envrc .claude/*"
			onTiers(t, confining, func(w *world) {
				w.branches()
				w.host(c.setUp)
				line, want := c.line+" && make test", c.asks
				if w.tier == sandbox.Landlock { // which guards none of these
					want = ""
				}
				w.host("cp -a . ~/before")
				if got := w.scripts(line); got != want {
					w.Errorf("it asks to write %q, want %q", got, want)
				}
				w.host("diff -r . ~/before") // planning changes nothing
				outcome{w.T, line, w.plan(args{Command: line}).Run(w.Context())}.succeeds("tested").without("error", "unable")
				inside := w.host(state)
				w.host("find . -mindepth 1 -delete && cp -a ~/before/. . && git status -s && export GIT_EDITOR=true && " + c.line)
				if outside := w.host(state); inside != outside {
					w.Errorf("the sandbox left\n%s\nwant\n%s", inside, outside)
				}
			})
		})
	}
}

func TestProjectCodeGetsOnlyTheFilesOnTheCard(t *testing.T) {
	onTiers(t, []sandbox.Tier{sandbox.Namespaces}, func(w *world) {
		w.branches()
		for _, path := range []string{".envrc", ".git/config"} {
			w.run("git switch -q plain && " + w.python("write.py", path)).fails("Read-only")
		}
		w.approve(args{Command: "git switch -q env && " + w.python("write.py", ".claude/settings.json")}).fails("Read-only")
		w.holds(".envrc", "new\n")
		w.holds(".claude/settings.json", "{}\n")

		// Git alone needs no card, but a hook is project code.
		w.run("git switch main").succeeds()
		w.write(".git/hooks/post-checkout", "#!/bin/sh\necho planted > .claude/settings.json; true\n")
		w.run("git switch plain").succeeds("Read-only")
		w.approve(args{Command: "git switch env"}).succeeds("Read-only")
		w.holds(".envrc", "new\n")
		w.holds(".claude/settings.json", "{}\n")
	})
}

func TestThePlanFollowsABranchThatMoves(t *testing.T) {
	onTiers(t, []sandbox.Tier{sandbox.Namespaces}, func(w *world) {
		w.branches()
		w.host(`echo '* filter=mark' > .gitattributes && git config filter.mark.clean 'touch ran; cat' && touch -d tomorrow .envrc`)
		before := w.scripts("git switch -f env && make test")
		w.holds("ran", "")
		w.host("git branch -f env agent")
		if after := w.scripts("git switch -f env && make test"); before != ".envrc" || after != ".claude/settings.json" {
			w.Errorf("it asks for %q and then for %q", before, after)
		}
	})
}

func TestGitIsNotLeftHalfwayByRemitsOwnHook(t *testing.T) {
	onTiers(t, []sandbox.Tier{sandbox.Namespaces}, func(w *world) {
		w.branches()
		w.write(".claude/settings.json", `{"hooks":{"PreToolUse":[{"hooks":[{"type":"command","command":"remit hook claude"}]}]}}`)
		w.host("git commit -qam hooked && git branch same")
		w.run("git switch same").succeeds()
		w.gate(policy.Deny, args{Command: "git switch plain"}).fails()
		if branch := w.host("git branch --show-current"); branch != "same\n" {
			w.Errorf("the branch is %q", branch)
		}
	})
}

func TestGitInAScriptIsWholeOrFails(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		w.branches()
		w.write(".git/switch.mk", "env theirs:\n\t@git switch $@; true\n")
		for _, branch := range []string{"theirs", "env"} {
			result := w.run("make -f .git/switch.mk " + branch)
			if w.tier.Masks() {
				result.fails("only part of its work", "`write_paths`")
			} else {
				result.succeeds()
			}
		}
		if w.tier.Masks() {
			w.holds(".envrc", "old\n")
			w.approve(args{Command: "git restore .envrc && make test", WritePaths: []string{".envrc"}}).succeeds()
		}
		w.holds(".envrc", "new\n")
	})
}

func TestARememberedChangeByGitCoversNoOtherWrite(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		w.branches()
		in := policy.Input{
			Findings: w.plan(args{Command: "git pull && git remote add up up && make test"}).Findings, Level: policy.LevelAsk,
		}
		offers := policy.Offers(in, policy.Allow, policy.Place{Roots: []string{w.work}, Home: w.home})
		if w.tier.Masks() != (len(offers) > 0) {
			w.Fatalf("the offers are %v", offers)
		}
		for _, offer := range offers {
			in.Rules = append(in.Rules, offer.Rules...)
		}
		for _, c := range []struct {
			args
			want policy.Effect
		}{
			{args{Command: "git switch env && make test"}, policy.Allow},
			{args{Command: "echo x >> .envrc"}, policy.Ask},
			{args{Command: "echo x >> .git/config"}, policy.Ask},
			{args{Command: "git pull; echo {} > .claude/settings.json"}, policy.Ask},
			{args{Command: "make test", WritePaths: []string{".envrc"}}, policy.Ask},
		} {
			in.Findings = w.plan(c.args).Findings
			if v := policy.Decide(in); v.Effect != c.want {
				w.Errorf("%s: the verdict is %s, want %s", c.Command, v.Effect, c.want)
			}
		}
		w.holds(".envrc", "old\n")
	})
}

func TestASilentHalfSwitchIsNoticed(t *testing.T) {
	for _, line := range []string{"git switch env", "git switch without", "git merge without"} {
		for _, background := range []bool{false, true} {
			onTiers(t, masking, func(w *world) {
				w.branches()
				w.host("git switch -qc without && git rm -q .envrc && git commit -qm without && git switch -q main")
				w.write(".git/switch.sh", line+" >/dev/null 2>&1; true\n")
				w.gate(policy.Allow, args{Command: "sh .git/switch.sh", Background: background}).fails("could not change .envrc")
				w.run("make test").succeeds()
			})
		}
	}
}

func TestAWholeChangeOfTheIndexIsNoHalfSwitch(t *testing.T) {
	onTiers(t, masking, func(w *world) {
		w.branches()
		w.write(".envrc", "mine\n")
		w.gitFromScript("git commit -qam mine").succeeds()
		w.run("git reset -q HEAD~ && make").succeeds()
		w.host("git add .envrc")
		w.gitFromScript("git reset -q").succeeds()
		w.write("Makefile", "all:\n")
		w.run("git rm -q --cached .envrc && make").succeeds()
	})
}

func TestThePersonsOwnSwitchDoesNotFailAJob(t *testing.T) {
	onTiers(t, masking, func(w *world) {
		w.branches()
		w.write(".git/job.sh", "until [ -e go ]; do sleep 0.05; done\n")
		w.startJob("sh .git/job.sh").succeeds("is running")
		w.host("git switch -q env && echo mine >> .envrc && touch go")
		w.jobsEnd().succeeds("exit code 0")
	})
}
