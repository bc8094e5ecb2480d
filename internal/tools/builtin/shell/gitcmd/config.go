package gitcmd

import (
	"context"
	"slices"
	"strings"

	"remit/internal/decide/judge"
	"remit/internal/decide/judge/gitdir"
	"remit/internal/decide/judge/programs"
)

// WritesConfig reports whether a command's words and settings alone show that it writes the repository's settings.
func WritesConfig(g Command) bool {
	verb := g.operand(0)
	switch {
	case g.Is("config"):
		return !g.Has("--global --system -f --file") && ChangesSetting(g.GitCall)
	case g.Is("remote"):
		return g.Name == "git remote" && programs.Lists("add rename remove rm set-url set-branches", verb)
	case g.Is("branch"):
		if g.Has("-d -D --delete") {
			return slices.ContainsFunc(g.Operands, g.hasBranchSettings)
		}
		copies := slices.Contains(g.Words, "-c") || slices.Contains(g.Words, "-C") // which the judge takes for git's own flags
		return copies || g.Has("-u --set-upstream-to --unset-upstream -m -M --move --copy --edit-description")
	case g.Is("push"):
		branch, _ := g.Repo.Head()
		setsUpByItself := g.Config.MayBeOn("push.autosetupremote") && !g.hasBranchSettings(branch)
		return g.Has("-u --set-upstream") || setsUpByItself
	case g.Is("fetch pull"):
		return g.Has("--set-upstream --filter")
	case g.Is("submodule"):
		return g.does("deinit") || g.Has("--init") || programs.Lists("add init sync set-url", verb)
	case g.Is("init"):
		return verb == "" || verb == "."
	case g.Is("sparse-checkout"):
		return verb != "list"
	case g.Is("maintenance lfs flow"):
		return programs.Lists("start register install uninstall init", verb)
	}
	return !g.Is("*") && g.does("checkout co set-default") // of a forge's client
}

// ChangesSetting tells a git config that writes from one that reads.
func ChangesSetting(g judge.GitCall) bool {
	verb := Command{GitCall: g}.operand(0)
	if g.Has("--get* -l --list") || verb == "get" || verb == "list" {
		return false
	}
	return len(g.Operands) > 1 || verb == "edit" || g.Has("--unset* --remove-section -e --edit")
}

func (g Command) hasBranchSettings(branch string) bool {
	return slices.ContainsFunc(g.Config.List, func(s gitdir.Setting) bool { return s.Section == "branch" && s.Sub == branch })
}

// newBranch reports whether a command may make a branch, whether its flags say that it does, and where
// the branch would start. Without such a flag, git still makes one from a remote's branch of that name.
func (g Command) newBranch() (start string, explicit, possible bool) {
	const listsOrDeletes = "-d -D --delete -l --list -r -a --contains --merged --no-merged --points-at"
	switch {
	case g.Is("checkout switch"):
		noBranch := len(g.Operands) > 1 || g.Dashes == 0 || g.Has("-d --detach --orphan")
		return g.operand(0), g.Has("-b -B -c -C --create --force-create"), !noBranch
	case g.Name == "git worktree add":
		return g.operand(1), g.Has("-b -B"), true
	case g.Is("branch") && len(g.Operands) > 0 && !g.Has(listsOrDeletes):
		return g.operand(1), true, true
	}
	return "", false, false
}

// setsUpTracking reports whether a command makes a branch with an upstream, which git notes in the repository's settings.
func (f *Forecast) setsUpTracking(ctx context.Context, g Command) bool {
	start, creates, possible := g.newBranch()
	if !possible || g.Has("--no-track") {
		return false
	}
	guesses := g.Has("--guess-remote") || g.Config.MayBeOn("worktree.guessremote")
	automatic := g.Config.Last("branch.autosetupmerge")
	always := automatic == "always" || automatic == "inherit"
	never := automatic != "" && gitdir.IsOff(automatic)
	switch {
	case g.Name == "git worktree add" && start == "" && guesses, g.Has("-t --track"), creates && always:
		return true
	case start == "", creates && never:
		return false
	case g.Vague || g.Dir == "":
		return slices.ContainsFunc(g.Config.List, func(s gitdir.Setting) bool { return s.Section == "remote" })
	}
	ref, found := f.fullName(ctx, g, start)
	if found {
		return creates && strings.HasPrefix(ref, "refs/remotes/")
	}
	isPath := g.Is("checkout") && exists(g.Dir+"/"+start)
	return !isPath && (f.fetched || len(f.remoteBranches(ctx, g, start)) > 0)
}
