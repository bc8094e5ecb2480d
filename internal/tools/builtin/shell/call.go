package shell

import (
	"slices"

	"remit/internal/decide/judge"
	"remit/internal/decide/policy"
	"remit/internal/lib/rooted"
	"remit/internal/lib/sandbox"
	"remit/internal/tools/builtin/reads"
	"remit/internal/tools/builtin/shell/managers"
	"remit/internal/work/tool"
)

// A call is one judged use of the shell tool.
type call struct {
	args
	env         tool.Env
	interpreter interpreter
	tier        sandbox.Tier
	cacheDir    string // holds every workspace's cache; empty if there are none
	cache       string // this workspace's, which may not exist yet

	// The findings.
	report   judge.Report     // on the command line
	named    []policy.Finding // on paths, then on write_paths
	gitReads []policy.Finding // on the secrets that git would read; see nameSecret
	signIns  signIns
	git      gitUse

	settings *managers.Settings // nil until managerSettings has read them
}

// newCall judges a line, and the paths that come with it.
func (s *Shell) newCall(sh interpreter, env tool.Env, a args) *call {
	c := &call{args: a, env: env, interpreter: sh, tier: s.config.Tier, cacheDir: s.config.CacheDir, cache: s.cacheOf(env.WorkspaceID)}
	c.env.Scope.Toolchains = c.installedToolchains()
	c.env.Scope.Temp = s.tempOf(env)
	c.env.Scope.Temp.Shared = c.sharedTmp()
	c.judge()
	if c.env.Scope.Temp.AtTmp && c.needsMachinesTmp() { // its paths in /tmp then mean something else
		c.env.Scope.Temp.AtTmp = false
		c.judge()
	}
	return c
}

func (c *call) judge() {
	j := judge.New(c.env.Scope)
	c.report = j.Command(c.interpreter.language, c.Command)
	c.named = nil
	c.settings = nil
	if c.report.Privileged && !c.has(policy.System) {
		// Leaving the sandbox is never routine, whatever the line does there.
		c.report.Findings = append(c.report.Findings, policy.Finding{
			Class: policy.System, Action: policy.Run, Target: c.Command, Text: "raises privileges",
		})
	}
	for _, path := range c.Paths {
		c.named = append(c.named, forPrograms(j, path))
	}
	for _, path := range c.WritePaths {
		c.named = append(c.named, j.Path(policy.Write, path))
	}
	reads.NoteHow(c.Command, c.report)
	c.signIns = c.findSignIns()
}

// forPrograms judges a path that the line's programs must read. If it is a secret, its values are redacted from their output.
func forPrograms(j *judge.Judge, path string) policy.Finding {
	f := j.Path(policy.Read, path)
	if f.Class == policy.Secret {
		f.How = policy.ByPrograms
	}
	return f
}

// realRoots returns the workspace's folders without their symlinks.
func (c *call) realRoots() []string {
	var roots []string
	for _, root := range c.env.Scope.Roots {
		roots = append(roots, rooted.Resolve(root))
	}
	return roots
}

func (c *call) findings() []policy.Finding {
	return slices.Concat(c.report.Findings, c.gitReads, c.named, c.signIns.findings, c.git.findings)
}

// has reports whether the line itself has a finding of that class.
func (c *call) has(class policy.Class) bool {
	return slices.ContainsFunc(c.report.Findings, func(f policy.Finding) bool { return f.Class == class })
}

// names reports whether one of the call's findings is about just that path.
func (c *call) names(path string) bool {
	return slices.ContainsFunc(c.findings(), func(f policy.Finding) bool { return f.Path() == path })
}

// wasAllowed reports whether the line itself names a secret, and so has put it before the gate.
func (c *call) wasAllowed(secret string) bool {
	return slices.ContainsFunc(c.report.Findings, func(f policy.Finding) bool {
		return f.Class == policy.Secret && sandbox.Within(f.Path(), secret)
	})
}

// unsandboxed holds for a line that runs outside the sandbox. That is one which must raise privileges, or
// one which changes the system at a level below full, where only a person can have allowed it.
func (c *call) unsandboxed() bool {
	if c.report.Privileged {
		return true
	}
	return c.env.Level != policy.LevelFull && c.has(policy.System)
}

// unrestricted holds when the sandbox keeps the command from nothing but Remit's files and other people's workspaces.
func (c *call) unrestricted() bool { return isUnrestricted(c.env) }

func isUnrestricted(env tool.Env) bool {
	return env.Level == policy.LevelFull && !env.Confined && !env.ReadOnly
}

// fullyJudged holds when the line runs no project code and names all its paths, so that the findings are all that it does.
func (c *call) fullyJudged() bool {
	return c.report.Known && !slices.ContainsFunc(c.report.Findings, func(f policy.Finding) bool { return f.Unknown })
}

// neitherReadsNorMoves holds when the line reads and moves nothing, so that it can do no
// more to a secret than its findings say.
func (c *call) neitherReadsNorMoves() bool {
	readsOrMoves := func(f policy.Finding) bool { return f.Action == policy.Read || f.Action == policy.Write && f.Moves }
	return c.fullyJudged() && !gitWord.MatchString(c.Command) && !slices.ContainsFunc(c.report.Findings, readsOrMoves)
}

// deletes reports whether the line deletes a path, or a folder above it.
func (c *call) deletes(path string) bool {
	return slices.ContainsFunc(c.report.Findings, func(f policy.Finding) bool {
		return f.Action == policy.Remove && sandbox.Within(path, f.Path())
	})
}

// mayChange reports whether the call has asked to write or delete a path: by a finding that would need a card at the level auto.
func (c *call) mayChange(path string) bool {
	return slices.ContainsFunc(c.findings(), func(f policy.Finding) bool {
		overlaps := sandbox.Within(path, f.Path()) || sandbox.Within(f.Path(), path)
		return overlaps && writesOrRemoves(f) && !f.Unknown && f.Class.At(policy.LevelAuto) != policy.Allow
	})
}

// mayRead reports whether the line could read one of the paths without naming
// it, by walking a folder above it or through an operand known only at run time.
func (c *call) mayRead(paths []string) bool {
	for _, f := range c.report.Findings {
		if f.Action != policy.Read {
			continue
		}
		for _, path := range paths {
			inFolder := f.Class != policy.Secret && sandbox.Within(rooted.Resolve(path), f.Path())
			if f.Unknown || inFolder {
				return true
			}
		}
	}
	return false
}

// isSecret reports whether a finding is about a secret, as it is spelled or where it leads.
func (c *call) isSecret(f policy.Finding) bool {
	return c.env.Scope.IsSecret(f.Target) || c.env.Scope.IsSecret(f.Path())
}

// prependPath adds a path as if the model had put it in `paths`.
func (c *call) prependPath(path string, f policy.Finding) {
	c.Paths = slices.Insert(c.Paths, 0, path)
	c.named = slices.Insert(c.named, 0, f)
}

func writesOrRemoves(f policy.Finding) bool {
	return f.Action == policy.Write || f.Action == policy.Remove
}
