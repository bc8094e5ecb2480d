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

//go:embed gitwrapper.sh
var gitWrapper string

// wrapGit puts that script first on PATH, if it may have anything to mend.
func (r *rights) wrapGit(vars map[string]string) error {
	if !r.mayRunGit() || r.git.cacheDir == "" || r.git.forRemit {
		return nil
	}
	if _, err := exec.LookPath("git"); err != nil {
		return nil //nolint:nilerr // with no git there is nothing to wrap
	}
	if told := r.tellOfWorkTrees(vars); !told && len(r.git.ignored) == 0 && !r.settingsAreReadOnly() {
		return nil
	}
	script, err := keepByContent(r.git.cacheDir, "git-", gitWrapper)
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
	vars["PATH"] = bin + string(filepath.ListSeparator) + vars["PATH"]
	return nil
}

func (r *rights) settingsAreReadOnly() bool {
	repo, ok := gitdir.Find(rooted.Resolve(r.env.Scope.Dir))
	return ok && r.Rules.At(filepath.Join(repo.Common, "config")).Access == sandbox.Read &&
		(r.tier.Masks() || !withinAny(repo.Common, r.roots))
}
