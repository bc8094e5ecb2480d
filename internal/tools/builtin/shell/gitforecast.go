package shell

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"remit/internal/decide/judge"
	"remit/internal/decide/judge/gitdir"
	"remit/internal/decide/policy"
)

// forecastTime bounds all the questions about one line. What is not answered by then counts as unknown.
const forecastTime = 15 * time.Second

// A forecast asks git what a line's git commands are going to do. It changes nothing.
type forecast struct {
	shell    *Shell
	call     *call
	commands []gitCommand
	git      *gitAsker // nil until the first question
}

func (f *forecast) ask(ctx context.Context, dir string, arguments ...string) (string, error) {
	if dir == "" {
		return "", errors.New("the folder is only known at run time")
	}
	if f.git == nil {
		git, err := f.shell.newGitAsker(ctx, f.call.env)
		if err != nil {
			return "", err
		}
		f.git = git
	}
	return f.git.ask(ctx, dir, arguments...)
}

// guardedWrites returns a finding for each read-only file that git would have to change. Without
// the right, git leaves such a file as it is and goes on. If unguarded, only Remit's own are read-only.
func (f *forecast) guardedWrites(ctx context.Context, unguarded bool) []policy.Finding {
	if len(f.commands) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, forecastTime)
	defer cancel()
	var findings []policy.Finding
	for _, root := range f.call.realRoots() {
		repo, ok := gitdir.Find(root)
		if !ok {
			continue
		}
		tree := f.newTreeForecast(root, repo, unguarded)
		for _, g := range f.commands {
			// A folder that the line has yet to make is that of a clone or of another work tree.
			if g.repo.Common == repo.Common && (g.Dir == "" || exists(g.Dir)) && !g.Has("--dry-run") {
				tree.follow(ctx, g)
			}
		}
		for _, finding := range tree.findings(ctx) {
			if !slices.Contains(findings, finding) {
				findings = append(findings, finding)
			}
		}
	}
	return findings
}

func (f *forecast) newTreeForecast(root string, repo gitdir.Repository, unguarded bool) *treeForecast {
	t := &treeForecast{forecast: f, repo: repo, sealed: map[string]bool{}, changed: map[string]bool{}}
	j := judge.New(f.call.env.Scope)
	for _, name := range runLater {
		path := filepath.Join(root, name)
		if _, err := os.Lstat(path); err != nil || f.call.mayChange(path) {
			continue
		}
		name = filepath.ToSlash(strings.TrimPrefix(path, repo.Top+string(filepath.Separator)))
		t.sealed[name] = j.Path(policy.Write, path).Class == policy.Forbidden
		if t.sealed[name] || !unguarded {
			t.files = append(t.files, name)
		}
	}
	config := filepath.Join(repo.Common, "config")
	t.guardsConfig = !unguarded && exists(config) && !f.call.mayChange(config)
	return t
}

// findings says what the commands that were followed need.
func (t *treeForecast) findings(ctx context.Context) []policy.Finding {
	var tracked []string
	if t.unsure && len(t.files) > 0 {
		names, err := t.ask(ctx, t.repo.Top, slices.Concat([]string{"ls-files", "-z", "--full-name", "--"}, t.pathspecs())...)
		tracked = strings.Split(names, "\x00")
		if err != nil {
			tracked = t.files
		}
	}
	var findings []policy.Finding
	for _, name := range t.files {
		path := filepath.Join(t.repo.Top, name)
		switch {
		case t.sealed[name] && t.changed[name]:
			finding := judge.New(t.call.env.Scope).Path(policy.Write, path)
			finding.Text = "has git change " + t.call.short(path) + ", which Remit itself depends on"
			findings = append(findings, finding)
		case t.sealed[name]: // no card could lift that
		case t.changed[name]:
			findings = append(findings, t.finding(path, "has git change "))
		case slices.Contains(tracked, name):
			findings = append(findings, t.finding(path, "may have git change "))
		}
	}
	if t.guardsConfig && t.changesConfig {
		findings = append(findings, t.finding(filepath.Join(t.repo.Common, "config"), "has git change "))
	}
	return findings
}

func (t *treeForecast) finding(path, verb string) policy.Finding {
	inside := withinAny(path, t.call.realRoots())
	return policy.Finding{
		Class: policy.Script, Action: policy.Write, Target: path, How: besideProjectCode, Outside: !inside,
		Text: verb + t.call.short(path) + ", which the line's project code or git's hooks could then write too",
	}
}
