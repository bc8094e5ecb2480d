package shell

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/builtin/tokens"
	"remit/internal/judge/gitdir"
	"remit/internal/policy"
	"remit/internal/rooted"
	"remit/internal/sandbox"
)

// projectTokens returns the tokens in the workspace's own files of settings. Any line could print them, as `git remote -v` does.
func (c *call) projectTokens(inWorkspace []findings) []string {
	var files []string
	for _, found := range inWorkspace {
		files = append(files, found.settings...)
		for _, dir := range found.gitDirs {
			files = append(files, gitdir.SettingsFiles(dir)...)
		}
	}
	var values []string
	for _, file := range files {
		values = append(values, tokens.In(file, rooted.SmallFile(file))...)
	}
	for _, s := range c.gitSettings(c.person("")).List { // the repository may lie above the workspace, or include further files
		if !s.Own {
			values = append(values, s.Tokens()...)
		}
	}
	return slices.DeleteFunc(values, func(value string) bool { return len(value) < minValue })
}

// scanWorkspace looks through each of the workspace's folders.
func (s *Shell) scanWorkspace(ctx context.Context, c *call) ([]findings, error) {
	var all []findings
	for _, root := range c.realRoots() {
		found, err := s.scanner.scan(ctx, c.env.Scope, root)
		if err != nil {
			return nil, fmt.Errorf("looking for secrets in %s: %w", root, err)
		}
		all = append(all, found)
	}
	return all, nil
}

// checkForMarker refuses a line that would write back what a result showed in place of a file's token.
func (c *call) checkForMarker() error {
	if !strings.Contains(c.Command, tokens.Marker) {
		return nil
	}
	for _, f := range c.report.Findings {
		if f.Action == policy.Write && !f.Outside && len(tokens.In(f.Path(), rooted.SmallFile(f.Path()))) > 0 {
			return fmt.Errorf("%s: %w", c.short(f.Path()), tokens.ErrMarker)
		}
	}
	return nil
}

// repositorySettings returns the file of settings of the repository in the working folder, and the tokens in it.
func (c *call) repositorySettings() (file string, found []string) {
	file = filepath.Join(gitdir.At(rooted.Resolve(c.env.Scope.Dir)).Common, "config")
	return file, tokens.In(file, rooted.SmallFile(file))
}

// repositorySignIn returns a finding if git may need a token of the repository's settings beside project code.
func (c *call) repositorySignIn() []policy.Finding {
	file, found := c.repositorySettings()
	if len(found) == 0 || !c.gitTalks() && !c.asksForGit() {
		return nil
	}
	return []policy.Finding{{
		Class: policy.Secret, Action: policy.Read, Target: file, How: policy.ToSignIn, Outside: !withinAny(file, c.realRoots()),
		Text: "signs in with the token in " + c.short(file),
	}}
}

// hideRepositoryTokens shows project code the repository's settings without their tokens.
func (r *rights) hideRepositoryTokens() {
	if !r.git.withholdsTokens {
		return
	}
	file, found := r.repositorySettings()
	if len(found) > 0 && r.Rules.At(file).Access == sandbox.Read {
		r.Overlays[file] = tokens.Replace(rooted.SmallFile(file), found, "withheld")
	}
}
