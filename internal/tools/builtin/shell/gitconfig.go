package shell

import (
	"context"
	"slices"
	"strings"

	"remit/internal/decide/judge"
	"remit/internal/decide/judge/gitdir"
	"remit/internal/decide/judge/programs"
)

// writesConfig reports whether a command's words and settings alone show that it writes the repository's settings.
func writesConfig(g gitCommand) bool {
	verb := g.operand(0)
	switch {
	case g.Is("config"):
		return !g.Has("--global --system -f --file") && changesSetting(g.GitCall)
	case g.Is("remote"):
		return g.Name == "git remote" && programs.Lists("add rename remove rm set-url set-branches", verb)
	case g.Is("branch"):
		if g.Has("-d -D --delete") {
			return slices.ContainsFunc(g.Operands, g.hasBranchSettings)
		}
		copies := slices.Contains(g.Words, "-c") || slices.Contains(g.Words, "-C") // which the judge takes for git's own flags
		return copies || g.Has("-u --set-upstream-to --unset-upstream -m -M --move --copy --edit-description")
	case g.Is("push"):
		branch, _ := g.repo.Head()
		return g.Has("-u --set-upstream") || g.settings.MayBeOn("push.autosetupremote") && !g.hasBranchSettings(branch)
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

// changesSetting tells a git config that writes from one that reads.
func changesSetting(g judge.GitCall) bool {
	verb := gitCommand{GitCall: g}.operand(0)
	if g.Has("--get* -l --list") || verb == "get" || verb == "list" {
		return false
	}
	return len(g.Operands) > 1 || verb == "edit" || g.Has("--unset* --remove-section -e --edit")
}

func (g gitCommand) hasBranchSettings(branch string) bool {
	return slices.ContainsFunc(g.settings.List, func(s gitdir.Setting) bool { return s.Section == "branch" && s.Sub == branch })
}

// setsUpTracking reports whether a command makes a branch with an upstream, which git notes in the repository's settings.
func (t *treeForecast) setsUpTracking(ctx context.Context, g gitCommand) bool {
	var start string
	var creates bool
	switch {
	case g.Has("--no-track"):
		return false
	case g.Is("checkout switch"):
		start = g.operand(0)
		creates = g.Has("-b -B -c -C --create --force-create")
		if len(g.Operands) > 1 || g.Dashes == 0 || g.Has("-d --detach --orphan") {
			return false
		}
	case g.Name == "git worktree add":
		start, creates = g.operand(1), g.Has("-b -B")
		if start == "" && (g.Has("--guess-remote") || g.settings.MayBeOn("worktree.guessremote")) {
			return true
		}
	case g.Is("branch") && len(g.Operands) > 0 && !g.Has("-d -D --delete -l --list -r -a --contains --merged --no-merged --points-at"):
		start, creates = g.operand(1), true
	default:
		return false
	}
	automatic := g.settings.Last("branch.autosetupmerge")
	switch {
	case g.Has("-t --track") || creates && (automatic == "always" || automatic == "inherit"):
		return true
	case start == "" || creates && automatic != "" && gitdir.IsOff(automatic):
		return false
	case g.Vague || g.Dir == "":
		return slices.ContainsFunc(g.settings.List, func(s gitdir.Setting) bool { return s.Section == "remote" })
	}
	ref, found := t.fullName(ctx, g, start)
	if found {
		return creates && strings.HasPrefix(ref, "refs/remotes/")
	}
	isPath := g.Is("checkout") && exists(g.Dir+"/"+start)
	return !isPath && (t.fetched || len(t.remoteBranches(ctx, g, start)) > 0)
}
