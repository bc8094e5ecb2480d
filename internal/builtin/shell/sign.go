package shell

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"remit/internal/judge/gitdir"
	"remit/internal/policy"
	"remit/internal/rooted"
	"remit/internal/sandbox"
)

const agentVariable = "SSH_AUTH_SOCK"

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
func (c *call) planSigning(person gitdir.Person, commands []gitCommand, gitRunsCode bool) signing {
	if c.env.Guest || c.env.ReadOnly {
		return signing{}
	}
	// Project code can run git where the line does not show it, as npm version does.
	unseen := !c.report.Known && (c.Credentials || c.wide())
	if unseen {
		repo := gitdir.At(rooted.Resolve(c.env.Scope.Dir))
		commands = append(slices.Clip(commands), gitCommand{repo: repo, settings: repo.Settings(person)})
	}
	commands = slices.DeleteFunc(slices.Clone(commands), func(g gitCommand) bool { return !g.canSign() && !g.verifies() })
	if len(commands) == 0 {
		return signing{}
	}
	s := findSigningPrograms(person, commands)
	s.verifies = slices.ContainsFunc(commands, gitCommand.verifies)
	runsCode := !c.report.Known || gitRunsCode || c.mayPlantHook(person, commands) ||
		slices.ContainsFunc(commands, func(g gitCommand) bool { return s.foreign[g.format()] })
	if runsCode {
		s.signs = slices.ContainsFunc(commands, gitCommand.signs) || c.turnsSigningOn() && slices.ContainsFunc(commands, gitCommand.canSign)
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

// findSigningPrograms takes the programs from the person's own settings alone, since they get the keys.
func findSigningPrograms(person gitdir.Person, commands []gitCommand) signing {
	own := commands[0].settings.Own()
	s := signing{programs: map[signFormat]string{}, foreign: map[signFormat]bool{}, keyCommand: own.Last("gpg.ssh.defaultkeycommand")}
	folders := slices.DeleteFunc(filepath.SplitList(person.Getenv("PATH")), func(folder string) bool {
		route, own := person.Route(folder)
		return !own || person.Writable(route.Target)
	})
	s.path = strings.Join(folders, string(filepath.ListSeparator))
	for format := range usualPrograms {
		program := findProgram(person, folders, programFor(format, own))
		if program != "" {
			s.programs[format] = program
		}
		for _, g := range commands {
			named := findProgram(person, folders, programFor(format, g.settings))
			s.foreign[format] = s.foreign[format] || rooted.Resolve(named) != rooted.Resolve(program)
		}
	}
	for _, g := range commands {
		s.keyFiles = append(s.keyFiles, keyFiles(person, g.settings)...)
		for _, key := range g.Values("-S --gpg-sign -u --local-user") {
			s.keyFiles = append(s.keyFiles, person.Expand(key))
		}
	}
	return s
}

// programFor returns the program that the settings name for a format. OpenPGP's has two keys.
func programFor(format signFormat, settings gitdir.Settings) string {
	program := usualPrograms[format]
	for _, s := range settings.List {
		names := s.Key() == "gpg."+string(format)+".program" || s.Key() == "gpg.program" && format == formatOpenPGP
		if names && s.Reach == gitdir.Applies {
			program = s.Value
		}
	}
	return program
}

// findProgram returns a program's path, or nothing if it is missing or commands could have changed it.
func findProgram(person gitdir.Person, folders []string, name string) string {
	candidates := []string{person.Expand(name)}
	if !strings.Contains(name, "/") {
		candidates = nil
		for _, folder := range folders {
			candidates = append(candidates, filepath.Join(folder, name))
		}
	}
	for _, path := range candidates {
		route, own := person.Route(path)
		if own && !person.Writable(route.Target) && isProgram(path) {
			return path
		}
	}
	return ""
}

// keyFiles returns the values of user.signingKey that are paths.
func keyFiles(person gitdir.Person, settings gitdir.Settings) []string {
	var files []string
	for _, s := range settings.List {
		if path := person.Expand(s.Value); s.Key() == "user.signingkey" && filepath.IsAbs(path) {
			files = append(files, path)
		}
	}
	return files
}

// hideSigningKeys hides the keys that the person keeps where no list of secrets looks.
func (r *rights) hideSigningKeys(person gitdir.Person, settings gitdir.Settings) {
	paths := []string{r.getenv("GNUPGHOME")}
	for _, file := range keyFiles(person, settings.Own()) {
		paths = append(paths, strings.TrimSuffix(file, ".pub"))
	}
	for _, path := range paths {
		if !filepath.IsAbs(path) || !exists(path) {
			continue
		}
		path = rooted.Resolve(path)
		allowed := slices.ContainsFunc(r.findings(), func(f policy.Finding) bool { return f.Path() == path })
		signsIn := r.needs.granted && slices.Contains(r.report.Needs.Env, agentVariable) // one key often serves both
		if !allowed && !signsIn && !sandbox.Within(r.home, path) && r.Rules.At(path).Access != sandbox.Hidden {
			r.hide(path, sandbox.Rule{Access: sandbox.Hidden, Soft: withinAny(path, r.roots)})
		}
	}
}

// agent returns the ssh agent's socket: that of the person's present shell, or else the server's.
func (c *call) agent() string {
	if socket := c.getenv(agentVariable); filepath.IsAbs(socket) && isSocket(rooted.Resolve(socket)) {
		return socket
	}
	return os.Getenv(agentVariable)
}

// chooseAgent puts that agent among the variables that a line's programs sign in with, if they use one.
func (c *call) chooseAgent(vars map[string]string) {
	if socket := c.agent(); socket != "" && slices.Contains(c.report.Needs.Env, agentVariable) {
		vars[agentVariable] = socket
	}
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

// couldNotSign matches how git reports a failure of its signing program.
var couldNotSign = regexp.MustCompile(`failed to sign the data|failed to write commit object|unable to sign the tag`)

// signingHint says why git could not sign. Git does not always pass on what its signing program said.
func (r *rights) signingHint(output string) string {
	switch {
	case !couldNotSign.MatchString(output) || r.env.ReadOnly:
		return ""
	case r.env.Guest:
		return "Git cannot sign here: the server's keys are only for an admin's agents."
	case r.git.signing.signs || r.Credentials:
		return "The signing key may be locked or missing. Ask the user to unlock it in its agent, and do not turn signing off."
	}
	return "Git could not sign, as the line did not show that it would. Set `credentials` to ask for that."
}
