package shell

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"remit/internal/decide/policy"
	"remit/internal/lib/rooted"
	"remit/internal/lib/sandbox"
)

// allowInstalls opens the folders that an allowed install for the whole user goes
// to. Its finding names the operation, and no path.
func (r *rights) allowInstalls() error {
	for _, f := range r.report.Findings {
		if f.Action != policy.Run || f.Class != policy.Outside {
			continue
		}
		program, _, _ := strings.Cut(f.Target, " ")
		for _, dir := range r.installFolders(program) {
			dir = rooted.Resolve(dir)
			if dir == r.home || !sandbox.Within(dir, r.home) || r.env.Scope.IsSecret(dir) {
				continue
			}
			if err := r.makePlaceholder(dir, true); err != nil {
				return err
			}
			r.raiseAccess(dir, sandbox.Write)
		}
	}
	return nil
}

// installFolders returns where a program installs for the whole user.
func (r *rights) installFolders(program string) []string {
	switch program {
	case "go":
		return []string{r.userGo().bin}
	case "cargo":
		return []string{r.cargoHome()}
	case "rustup":
		return []string{r.cargoHome(), cmp.Or(r.vars["RUSTUP_HOME"], filepath.Join(r.home, ".rustup"))}
	case "pip":
		return joinEach(r.home, ".local/bin", ".local/lib")
	case "pipx", "uv", "gem":
		return joinEach(r.home, ".local/bin", ".local/share/"+program)
	case "npm":
		prefix := cmp.Or(r.managerSettings().Value("npm", "prefix", r.opened), nodePrefix(r.vars["PATH"]))
		return joinEach(prefix, "bin", "lib")
	}
	return nil
}

// nodePrefix returns the installation of the first node on the path.
func nodePrefix(path string) string {
	for _, dir := range filepath.SplitList(path) {
		if _, err := os.Stat(filepath.Join(dir, "node")); err == nil {
			return filepath.Dir(dir)
		}
	}
	return ""
}
