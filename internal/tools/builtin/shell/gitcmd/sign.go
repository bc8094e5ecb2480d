package gitcmd

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/decide/judge"
	"remit/internal/decide/judge/gitdir"
)

// committing lists the commands that obey commit.gpgSign.
const committing = "commit merge pull rebase cherry-pick revert am subtree flow"

// CanSign reports whether the command would sign under some settings.
func (g Command) CanSign() bool {
	switch {
	case g.Name == "":
		return true
	case g.Is("tag"):
		return len(g.Words) > 1 && !g.Has("-d --delete -l --list -v --verify -n --contains --points-at --sort --merged --no-sign")
	case g.Is("merge pull") && g.Has("--ff-only --squash --no-commit") && !g.Has("-r --rebase"):
		return false
	case g.Is("cherry-pick revert") && g.Has("-n --no-commit"):
		return false
	}
	return g.Is(committing+" commit-tree push") && !g.Has("--no-gpg-sign --no-signed --abort --quit --dry-run")
}

// Signs reports whether the command's flags or settings may make it sign.
func (g Command) Signs() bool {
	switch {
	case !g.CanSign():
		return false
	case g.Name == "":
		return g.Config.MayBeOn("commit.gpgsign") || g.Config.MayBeOn("tag.gpgsign") || g.Config.MayBeOn("user.signingkey")
	case g.Is("tag"):
		return g.Has("-s --sign -u --local-user") || g.Config.MayBeOn("tag.gpgsign") || g.Config.MayBeOn("tag.forcesignannotated")
	case g.Is("push"):
		return g.Has("--signed") || g.Config.MayBeOn("push.gpgsign")
	case g.Is("rebase") && exists(filepath.Join(g.Repo.Dir, "rebase-merge", "gpg_sign_opt")):
		return true
	}
	return g.Has("-S --gpg-sign") || g.Is(committing) && g.Config.MayBeOn("commit.gpgsign")
}

// Verifies reports whether the command checks signatures, which with gpg needs the hidden keyring.
func (g Command) Verifies() bool {
	showsSignature := func(word string) bool { return strings.Contains(word, "%G") || strings.Contains(word, "%(signature") }
	switch {
	case g.Is("verify-commit verify-tag"),
		g.Is("tag") && g.Has("-v --verify"),
		g.Has("--show-signature --verify-signatures"),
		g.Is("log show rev-list for-each-ref") && slices.ContainsFunc(g.Words, showsSignature),
		g.Is("log show whatchanged") && g.Config.MayBeOn("log.showsignature"),
		g.Is("merge pull") && g.Config.MayBeOn("merge.verifysignatures"):
		return true
	}
	return false
}

// TurnSigningOn reports whether the commands themselves turn on one of the settings that make git sign.
func TurnSigningOn(calls []judge.GitCall) bool {
	for _, g := range calls {
		for i, operand := range g.Operands {
			if g.Is("config") && strings.HasSuffix(strings.ToLower(operand), ".gpgsign") && i+1 < len(g.Operands) {
				return !gitdir.IsOff(g.Operands[i+1])
			}
		}
	}
	return false
}

// OnlyFastForward reports whether the one command that could sign is a merge or a pull into a
// branch with no commits of its own. Such a command makes no commit, and so signs nothing.
func OnlyFastForward(ctx context.Context, ask Asker, commands []Command) bool {
	i := slices.IndexFunc(commands, Command.CanSign)
	if i < 0 || slices.ContainsFunc(commands[i+1:], Command.Signs) {
		return false
	}
	g := commands[i]
	branch, other := "HEAD", "@{upstream}"
	for _, before := range commands[:i] {
		if before.Is("switch checkout") && before.Dir == g.Dir && len(before.Words) == 2 && len(before.Operands) == 1 {
			branch, other = before.Operands[0], before.Operands[0]+"@{upstream}"
		} else if !before.Is("status log diff show fetch stash add") {
			return false
		}
	}
	switch {
	case !g.Is("merge pull") || g.Vague || g.Has("--no-ff --continue") || slices.ContainsFunc(g.Operands, isFlagLike):
		return false
	case slices.ContainsFunc(slices.Concat(g.Config.Possible("merge.ff"), g.Config.Possible("pull.ff")), gitdir.IsOff):
		return false
	case g.Is("merge") && len(g.Operands) == 1:
		other = g.Operands[0]
	case g.Is("pull") && len(g.Operands) == 2:
		other = "refs/remotes/" + g.Operands[0] + "/" + g.Operands[1]
	case len(g.Operands) > 0:
		return false
	}
	_, err := ask(ctx, g.Dir, "merge-base", "--is-ancestor", "--end-of-options", branch, other)
	return err == nil
}

func isFlagLike(word string) bool { return strings.HasPrefix(word, "-") }
