package shell

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"remit/internal/decide/judge/gitdir"
	"remit/internal/decide/policy"
	"remit/internal/lib/rooted"
	"remit/internal/lib/sandbox"
	"remit/internal/tools/builtin/shell/gitcmd"
	"remit/internal/tools/builtin/shell/signer"
)

// signingFinding has one target for all lines, so that one remembered decision covers them.
var signingFinding = policy.Finding{
	Class: policy.Secret, Action: policy.Run, Target: "sign commits and tags beside project code",
	Text: "signs commits or tags with your key, which the line's project code or git's hooks could do too",
}

// signing is what a line may have the person's signing programs do.
type signing struct {
	signs, verifies bool
	asks            bool // signing needs a finding, since project code could ask for a signature too
	programs        signer.Programs
}

// planSigning works out whether a line's git commands sign or verify, and with what.
func (c *call) planSigning(ctx context.Context, ask gitcmd.Asker, person gitdir.Person, all []gitcmd.Command, gitRunsCode bool) signing {
	if c.env.NotAdmin || c.env.ReadOnly {
		return signing{}
	}
	commands := slices.Clone(all)
	// Project code can run git where the line does not show it, as npm version does.
	unseen := !c.report.Known && (c.asksForGit() || c.unrestricted())
	if unseen {
		repo := gitdir.At(rooted.Resolve(c.env.Scope.Dir))
		commands = append(commands, gitcmd.Command{Repo: repo, Config: repo.Settings(person)})
	}
	commands = slices.DeleteFunc(commands, func(g gitcmd.Command) bool { return !g.CanSign() && !g.Verifies() })
	if len(commands) == 0 {
		return signing{}
	}

	s := signing{programs: signer.FindPrograms(person, commands), verifies: slices.ContainsFunc(commands, gitcmd.Command.Verifies)}
	canSign := slices.ContainsFunc(commands, gitcmd.Command.CanSign)
	runsCode := !c.report.Known || gitRunsCode || c.mayPlantHook(person, commands) || slices.ContainsFunc(commands, s.programs.IsReplaced)
	if !runsCode {
		// Nothing is at stake, so the line may sign even if only an earlier command of it turns that on.
		s.signs = canSign
		return s
	}

	turnsSigningOn := canSign && gitcmd.TurnSigningOn(c.report.Git)
	s.signs = turnsSigningOn || slices.ContainsFunc(commands, gitcmd.Command.Signs)
	if s.signs && !unseen && !c.Credentials {
		s.signs = !gitcmd.OnlyFastForward(ctx, ask, all)
	}
	s.asks = s.signs
	return s
}

// mayPlantHook reports whether the line could make a hook or a setting before git reads it.
// Hooks in the work tree can come with any file that is written, or with another branch.
func (c *call) mayPlantHook(person gitdir.Person, commands []gitcmd.Command) bool {
	for _, g := range commands {
		folders := g.Repo.Hooks(person, g.Config)
		for _, folder := range folders {
			if sandbox.Within(folder, g.Repo.Top) && !sandbox.Within(folder, g.Repo.Common) {
				return true
			}
		}
		folders = append(folders, filepath.Join(g.Repo.Common, "config"))
		plants := func(f policy.Finding) bool {
			return f.Class == policy.Script && (f.Action == policy.Run || withinAny(f.Path(), folders))
		}
		if slices.ContainsFunc(c.report.Findings, plants) {
			return true
		}
	}
	return false
}

func (s signing) needsKeys() bool { return s.signs || s.verifies }

// signsByItself reports whether the line may sign or verify, and no sandbox keeps git from the keys.
func (c *call) signsByItself() bool {
	reachesKeys := c.unrestricted() || c.unsandboxed() || c.tier == sandbox.None
	return c.git.signing.needsKeys() && reachesKeys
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

// startSigner starts the command's signer if it needs one, and has git use it.
func (r *rights) startSigner(ctx context.Context) error {
	if !r.git.signing.needsKeys() {
		return nil
	}
	command, err := r.signingSandbox(ctx)
	if err != nil {
		return err
	}
	config := signer.Config{Programs: r.git.signing.programs, MaySign: r.git.signing.signs, Sandbox: command, Dir: r.cacheDir}
	r.signer, err = signer.Start(r.shell.life, config) // a job outlives ctx
	if err != nil {
		return err
	}

	r.signer.AddRules(r.Rules)
	settings, pathDir := r.signer.GitSettings()
	for _, key := range sortedKeys(settings) {
		r.overrideGitSetting(key, settings[key])
	}
	if pathDir != "" {
		prependToPath(r.vars, pathDir)
	}
	return nil
}

// signingSandbox returns how the person's signing programs run. They need keys, agents and
// a screen, wherever those are, so they get the rights of the level full: all but Remit itself.
func (r *rights) signingSandbox(ctx context.Context) (sandbox.Command, error) {
	env := r.env
	env.Scope = placesOf(env.Scope)
	env.Level = policy.LevelFull
	env.Confined = false
	full, err := r.shell.newRights(ctx, &call{env: env, tier: r.tier}, r.inWorkspace, nil)
	if err != nil {
		return sandbox.Command{}, err
	}

	vars := r.inherited([]string{"USER", "LOGNAME", "LANG", "LC_*", "TZ", "XDG_CONFIG_HOME", "SSH_ASKPASS*"})
	vars["HOME"] = env.Scope.Home
	vars["PATH"] = r.git.signing.programs.Path()
	r.addSigningVariables(vars)
	return sandbox.Command{Tier: r.tier, Helper: r.shell.config.Helper, Policy: full.Policy, Env: environ(vars)}, nil
}

// couldNotSign matches how git reports a failure of its signing program.
var couldNotSign = regexp.MustCompile(`failed to sign the data|failed to write commit object|unable to sign the tag`)

// signingHint says why git could not sign. Git does not always pass on what its signing program said.
func (r *rights) signingHint(output string) string {
	switch {
	case !couldNotSign.MatchString(output) || r.env.ReadOnly:
		return ""
	case r.env.NotAdmin:
		return "Git cannot sign here: the server's keys are only for an admin's agents."
	case r.git.signing.signs || r.asksForGit():
		return "The signing key may be locked or missing. Ask the user to unlock it in its agent, and do not turn signing off."
	}
	return "Git could not sign, as the line did not show that it would. Set `credentials` to ask for that."
}
