package shell

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"remit/internal/decide/judge"
	"remit/internal/decide/judge/gitdir"
	"remit/internal/decide/policy"
	"remit/internal/tools/builtin/shell/gitcmd"
)

// forecastTime bounds all the questions about one line. What is not answered by then counts as unknown.
const forecastTime = 15 * time.Second

// guardedWrites returns a finding for each read-only file that git would have to change. Without
// the right, git leaves such a file as it is and goes on. If unguarded, only Remit's own files are read-only.
func (c *call) guardedWrites(ctx context.Context, ask gitcmd.Asker, commands []gitcmd.Command, unguarded bool) []policy.Finding {
	if len(commands) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, forecastTime)
	defer cancel()

	var findings []policy.Finding
	for _, root := range c.realRoots() {
		repo, ok := gitdir.Find(root)
		if !ok {
			continue
		}
		guards := c.guardsIn(root, repo, unguarded)
		forecast := gitcmd.NewForecast(ask, repo, guards.files, guards.config)
		for _, g := range commands {
			// A folder that the line has yet to make is that of a clone or of another work tree.
			comesLater := g.Dir != "" && !exists(g.Dir)
			if g.Repo.Common == repo.Common && !comesLater && !g.Has("--dry-run") {
				forecast.Follow(ctx, g)
			}
		}
		for _, finding := range c.forecastFindings(ctx, guards, forecast) {
			if !slices.Contains(findings, finding) {
				findings = append(findings, finding)
			}
		}
	}
	return findings
}

// repositoryGuards say what the sandbox will make read-only in one repository.
type repositoryGuards struct {
	repo   gitdir.Repository
	files  []string        // by their names from the top
	remits map[string]bool // those among them that Remit itself depends on
	config bool            // the repository's settings are read-only too
}

func (c *call) guardsIn(root string, repo gitdir.Repository, unguarded bool) repositoryGuards {
	guards := repositoryGuards{repo: repo, remits: map[string]bool{}}
	j := judge.New(c.env.Scope)
	for _, path := range joinEach(root, autorunFiles...) {
		if _, err := os.Lstat(path); err != nil || c.mayChange(path) {
			continue
		}
		name := filepath.ToSlash(strings.TrimPrefix(path, repo.Top+string(filepath.Separator)))
		guards.remits[name] = j.Path(policy.Write, path).Class == policy.Forbidden
		if guards.remits[name] || !unguarded {
			guards.files = append(guards.files, name)
		}
	}
	config := filepath.Join(repo.Common, "config")
	guards.config = !unguarded && exists(config) && !c.mayChange(config)
	return guards
}

// forecastFindings asks for the guarded files that the forecast's commands change, or may change.
func (c *call) forecastFindings(ctx context.Context, guards repositoryGuards, forecast *gitcmd.Forecast) []policy.Finding {
	doubtful := forecast.Doubtful(ctx)
	var findings []policy.Finding
	for _, name := range guards.files {
		path := filepath.Join(guards.repo.Top, name)
		switch {
		case guards.remits[name] && forecast.Changes(name):
			finding := judge.New(c.env.Scope).Path(policy.Write, path)
			finding.Text = "has git change " + c.shortPath(path) + ", which Remit itself depends on"
			findings = append(findings, finding)
		case guards.remits[name]: // no card could open it, so a mere doubt does not refuse the line
		case forecast.Changes(name):
			findings = append(findings, c.gitWriteFinding(path, "has git change "))
		case slices.Contains(doubtful, name):
			findings = append(findings, c.gitWriteFinding(path, "may have git change "))
		}
	}
	if forecast.ChangesConfig() {
		findings = append(findings, c.gitWriteFinding(filepath.Join(guards.repo.Common, "config"), "has git change "))
	}
	return findings
}

func (c *call) gitWriteFinding(path, verb string) policy.Finding {
	return policy.Finding{
		Class: policy.Script, Action: policy.Write, Target: path, How: besideProjectCode, Outside: !withinAny(path, c.realRoots()),
		Text: verb + c.shortPath(path) + ", which the line's project code or git's hooks could then write too",
	}
}
