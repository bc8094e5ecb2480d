package shell

import (
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"remit/internal/decide/judge/gitdir"
	"remit/internal/lib/rooted"
	"remit/internal/lib/sandbox"
)

//go:embed git_wrapper.sh
var gitWrapper string

// wrapGit puts a script in front of git on PATH, if the sandbox could mislead git. The script says how.
func (r *rights) wrapGit() error {
	if !r.mayRunGit() || r.cacheDir == "" || r.git.forRemit {
		return nil
	}
	if _, err := exec.LookPath("git"); err != nil {
		return nil //nolint:nilerr // with no git there is nothing to wrap
	}
	hasRepositories := r.describeWorkTrees()
	if !hasRepositories && len(r.gitIgnored) == 0 && !r.settingsAreReadOnly() {
		return nil
	}
	script, err := writeByContent(r.cacheDir, "git-", gitWrapper)
	if err != nil {
		return fmt.Errorf("writing git's wrapper: %w", err)
	}
	if err := os.Chmod(script, 0o700); err != nil {
		return fmt.Errorf("making git's wrapper a program: %w", err)
	}
	bin := script + "-bin"
	if err := os.MkdirAll(bin, 0o700); err != nil {
		return fmt.Errorf("making the folder of git's wrapper: %w", err)
	}
	if err := os.Link(script, filepath.Join(bin, "git")); err != nil && !os.IsExist(err) {
		return fmt.Errorf("naming git's wrapper: %w", err)
	}
	r.showReadOnly(bin)
	prependToPath(r.vars, bin)
	return nil
}

func (r *rights) settingsAreReadOnly() bool {
	repo, ok := gitdir.Find(rooted.Resolve(r.env.Scope.Dir))
	if !ok {
		return false
	}
	enforced := r.tier.Masks() || !withinAny(repo.Common, r.roots)
	return enforced && r.Rules.At(filepath.Join(repo.Common, "config")).Access == sandbox.Read
}
