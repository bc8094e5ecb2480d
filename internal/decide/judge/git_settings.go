package judge

import (
	"slices"
	"strings"

	"remit/internal/decide/judge/gitdir"
	"remit/internal/decide/judge/paths"
	"remit/internal/decide/judge/programs"
)

// pushesTo names where a git push goes, if its words do not say: "to git@example.com:shop.git". A remembered allow
// is bound to that address, so an earlier call cannot point an allowed push elsewhere.
func (l *line) pushesTo(c *call) string {
	if c.name != "git push" || !l.usesStoredGitSettings(c) {
		return ""
	}
	named, _ := c.flagValue("--repo")
	p := push{dir: l.disk.Resolve(l.cwd, true), remote: firstOr(c.operands, named).text}
	if _, seen := l.pushes[p]; !seen && l.inside(p.dir) && l.spend(settingsCost) {
		l.pushes[p] = l.destinationOf(p)
	}
	return l.pushes[p]
}

// usesStoredGitSettings reports whether the settings that are on disk now are those that the call will run with.
func (l *line) usesStoredGitSettings(c *call) bool {
	if l.onOtherMachine || l.changesTargets || strings.Contains(l.cwd, unknown) || c.hasFlag("--git-dir -c --config-env") {
		return false
	}
	movesSettings := func(pair string) bool { return programs.Lists("GIT_DIR=* GIT_CONFIG*", pair) }
	return !slices.ContainsFunc(l.heededVariables(c), movesSettings)
}

// settingsCost is the work that reading a repository's settings counts as.
const settingsCost = 256 << 10

// A push goes from a folder to a remote.
type push struct{ dir, remote string }

// destinationOf reads where a push goes from the repository's settings.
func (j *Judge) destinationOf(p push) string {
	repo, ok := gitdir.Find(j.disk.OnMachine(p.dir))
	if !ok {
		return ""
	}
	urls, known := repo.PushURLs(j.person(), p.remote)
	if !known {
		return "to " + unknown
	}
	if to := strings.Join(urls, " and "); to != p.remote {
		return "to " + to
	}
	return ""
}

// person says whose settings git reads. Commands inherit the variables that move them.
func (j *Judge) person() gitdir.Person {
	p := gitdir.Person{Home: j.disk.OnMachine(j.home), Getenv: j.env.Get}
	for _, root := range j.roots {
		p.Workspace = append(p.Workspace, j.disk.OnMachine(root))
	}
	return p
}

// controlsGit reports whether a clean path is one of the person's files that decide what git runs.
// Remit trusts those with the person's keys, so a write to one is never an ordinary one.
func (j *Judge) controlsGit(name string) bool {
	if j.gitCode == nil {
		person := j.person()
		settings := gitdir.At(j.disk.OnMachine(j.dir)).Settings(person)
		for _, file := range person.Code(settings) {
			j.gitCode = append(j.gitCode, j.givenAndReal(strings.TrimPrefix(file, j.disk.Root))...)
		}
	}
	return slices.ContainsFunc(j.gitCode, func(code string) bool { return paths.Within(name, code) && !j.holdsHome(code) })
}
