package shell

import (
	"cmp"
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"remit/internal/decide/judge/gitdir"
	"remit/internal/decide/policy"
	"remit/internal/lib/rooted"
	"remit/internal/lib/sandbox"
)

// A signFormat is a value of gpg.format.
type signFormat string

const (
	formatOpenPGP signFormat = "openpgp"
	formatX509    signFormat = "x509"
	formatSSH     signFormat = "ssh"
)

// usualPrograms are what git signs with, unless a setting names another program.
var usualPrograms = map[signFormat]string{formatOpenPGP: "gpg", formatX509: "gpgsm", formatSSH: "ssh-keygen"}

// signingFinding has one target for all lines, so that one remembered decision covers them.
var signingFinding = policy.Finding{
	Class: policy.Secret, Action: policy.Run, Target: "sign commits and tags beside project code",
	Text: "signs commits or tags with your key, which the line's project code or git's hooks could do too",
}

// signing is what a line may have the person's signing programs do.
type signing struct {
	shell           *Shell
	signs, verifies bool
	asks            bool // signing takes a finding, since project code could ask for a signature too

	programs map[signFormat]string // the person's, by their absolute paths
	// foreign holds the formats for which the repository or the line names another program.
	foreign    map[signFormat]bool
	keyFiles   []string // the ssh keys that the settings name
	keyCommand string   // the person's gpg.ssh.defaultKeyCommand
	path       string   // PATH, without the folders that commands can write
}

// planSigning works out whether a line's git commands sign or verify, and with what.
func (f *forecast) planSigning(ctx context.Context, person gitdir.Person, gitRunsCode bool) signing {
	c, commands := f.call, f.commands
	if c.env.Guest || c.env.ReadOnly {
		return signing{}
	}
	// Project code can run git where the line does not show it, as npm version does.
	unseen := !c.report.Known && (c.asksForGit() || c.wide())
	if unseen {
		repo := gitdir.At(rooted.Resolve(c.env.Scope.Dir))
		commands = append(slices.Clip(commands), gitCommand{repo: repo, settings: repo.Settings(person)})
	}
	commands = slices.DeleteFunc(slices.Clone(commands), func(g gitCommand) bool { return !g.canSign() && !g.verifies() })
	if len(commands) == 0 {
		return signing{}
	}
	s := findSigningPrograms(person, commands)
	s.shell = f.shell
	s.verifies = slices.ContainsFunc(commands, gitCommand.verifies)
	runsCode := !c.report.Known || gitRunsCode || c.mayPlantHook(person, commands) ||
		slices.ContainsFunc(commands, func(g gitCommand) bool { return s.foreign[g.format()] })
	if runsCode {
		s.signs = slices.ContainsFunc(commands, gitCommand.signs) || c.turnsSigningOn() && slices.ContainsFunc(commands, gitCommand.canSign)
		s.signs = s.signs && (unseen || c.Credentials || !f.onlyFastForwards(ctx))
		s.asks = s.signs
	} else {
		// Nothing is at stake, so the line may sign even if only an earlier command of it turns that on.
		s.signs = slices.ContainsFunc(commands, gitCommand.canSign)
	}
	return s
}

// committing lists the commands that obey commit.gpgSign. A command without a name stands for project code.
const committing = "commit merge pull rebase cherry-pick revert am subtree flow"

// canSign reports whether the command would sign under some settings.
func (g gitCommand) canSign() bool {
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

// signs reports whether the command's flags or settings may make it sign.
func (g gitCommand) signs() bool {
	switch {
	case !g.canSign():
		return false
	case g.Name == "":
		return g.settings.MayBeOn("commit.gpgsign") || g.settings.MayBeOn("tag.gpgsign") || g.settings.MayBeOn("user.signingkey")
	case g.Is("tag"):
		return g.Has("-s --sign -u --local-user") || g.settings.MayBeOn("tag.gpgsign") || g.settings.MayBeOn("tag.forcesignannotated")
	case g.Is("push"):
		return g.Has("--signed") || g.settings.MayBeOn("push.gpgsign")
	case g.Is("rebase") && exists(filepath.Join(g.repo.Dir, "rebase-merge", "gpg_sign_opt")):
		return true
	}
	return g.Has("-S --gpg-sign") || g.Is(committing) && g.settings.MayBeOn("commit.gpgsign")
}

// verifies reports whether the command checks signatures, which with gpg takes the hidden keyring.
func (g gitCommand) verifies() bool {
	showsSignature := func(word string) bool { return strings.Contains(word, "%G") || strings.Contains(word, "%(signature") }
	return g.Is("verify-commit verify-tag") || g.Is("tag") && g.Has("-v --verify") || g.Has("--show-signature --verify-signatures") ||
		g.Is("log show rev-list for-each-ref") && slices.ContainsFunc(g.Words, showsSignature) ||
		g.Is("log show whatchanged") && g.settings.MayBeOn("log.showsignature") ||
		g.Is("merge pull") && g.settings.MayBeOn("merge.verifysignatures")
}

func (g gitCommand) format() signFormat {
	return cmp.Or(signFormat(g.settings.Last("gpg.format")), formatOpenPGP)
}

// turnsSigningOn reports whether the line itself changes one of the settings that make git sign.
func (c *call) turnsSigningOn() bool {
	for _, g := range c.report.Git {
		for i, operand := range g.Operands {
			if g.Is("config") && strings.HasSuffix(strings.ToLower(operand), ".gpgsign") && i+1 < len(g.Operands) {
				return !gitdir.IsOff(g.Operands[i+1])
			}
		}
	}
	return false
}

// mayPlantHook reports whether the line could make a hook or a setting before git reads it.
// Hooks in the work tree can come with any file that is written, or with another branch.
func (c *call) mayPlantHook(person gitdir.Person, commands []gitCommand) bool {
	for _, g := range commands {
		folders := g.repo.Hooks(person, g.settings)
		for _, folder := range folders {
			if sandbox.Within(folder, g.repo.Top) && !sandbox.Within(folder, g.repo.Common) {
				return true
			}
		}
		folders = append(folders, filepath.Join(g.repo.Common, "config"))
		if slices.ContainsFunc(c.report.Findings, func(f policy.Finding) bool {
			return f.Class == policy.Script && (f.Action == policy.Run || withinAny(f.Path(), folders))
		}) {
			return true
		}
	}
	return false
}

// signsByItself reports whether the line may sign or verify, and no sandbox keeps git from the keys.
func (c *call) signsByItself() bool {
	s := c.git.signing
	return (s.signs || s.verifies) && (c.wide() || c.unsandboxed() || s.shell.config.Tier == sandbox.None)
}

// addSigningVariables adds those by which a signing program finds the keys, and a screen on which to ask for a passphrase.
func (c *call) addSigningVariables(vars map[string]string) {
	for name := range strings.FieldsSeq("GNUPGHOME DISPLAY WAYLAND_DISPLAY XAUTHORITY XDG_RUNTIME_DIR DBUS_SESSION_BUS_ADDRESS") {
		if value := c.getenv(name); value != "" {
			vars[name] = value
		}
	}
	if socket := c.agent(); socket != "" && c.git.signing.signs {
		vars[agentVariable] = socket
	}
}

// onlyFastForwards reports whether the line's one command that could sign is a merge or
// a pull into a branch with no commits of its own, which makes no commit.
func (f *forecast) onlyFastForwards(ctx context.Context) bool {
	i := slices.IndexFunc(f.commands, gitCommand.canSign)
	if i < 0 || slices.ContainsFunc(f.commands[i+1:], gitCommand.signs) {
		return false
	}
	g, branch, other := f.commands[i], "HEAD", "@{upstream}"
	for _, before := range f.commands[:i] {
		if before.Is("switch checkout") && before.Dir == g.Dir && len(before.Words) == 2 && len(before.Operands) == 1 {
			branch, other = before.Operands[0], before.Operands[0]+"@{upstream}"
		} else if !before.Is("status log diff show fetch stash add") {
			return false
		}
	}
	switch {
	case !g.Is("merge pull") || g.Vague || g.Has("--no-ff --continue") || slices.ContainsFunc(g.Operands, isFlagLike):
		return false
	case slices.ContainsFunc(slices.Concat(g.settings.Possible("merge.ff"), g.settings.Possible("pull.ff")), gitdir.IsOff):
		return false
	case g.Is("merge") && len(g.Operands) == 1:
		other = g.Operands[0]
	case g.Is("pull") && len(g.Operands) == 2:
		other = "refs/remotes/" + g.Operands[0] + "/" + g.Operands[1]
	case len(g.Operands) > 0:
		return false
	}
	_, err := f.ask(ctx, g.Dir, "merge-base", "--is-ancestor", "--end-of-options", branch, other)
	return err == nil
}

func isFlagLike(word string) bool { return strings.HasPrefix(word, "-") }

// couldNotSign matches how git reports a failure of its signing program.
var couldNotSign = regexp.MustCompile(`failed to sign the data|failed to write commit object|unable to sign the tag`)

// signingHint says why git could not sign. Git does not always pass on what its signing program said.
func (r *rights) signingHint(output string) string {
	switch {
	case !couldNotSign.MatchString(output) || r.env.ReadOnly:
		return ""
	case r.env.Guest:
		return "Git cannot sign here: the server's keys are only for an admin's agents."
	case r.git.signing.signs || r.asksForGit():
		return "The signing key may be locked or missing. Ask the user to unlock it in its agent, and do not turn signing off."
	}
	return "Git could not sign, as the line did not show that it would. Set `credentials` to ask for that."
}
