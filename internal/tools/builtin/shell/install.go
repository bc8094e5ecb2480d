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
func (r *rights) allowInstalls(vars map[string]string) error {
	for _, f := range r.report.Findings {
		if f.Action != policy.Run || f.Class != policy.Outside {
			continue
		}
		program, _, _ := strings.Cut(f.Target, " ")
		for _, dir := range r.installFolders(program, vars) {
			dir = rooted.Resolve(dir)
			if dir == r.home || !sandbox.Within(dir, r.home) || r.env.Scope.IsSecret(dir) {
				continue
			}
			if err := r.reserve(dir, true); err != nil {
				return err
			}
			r.raise(dir, sandbox.Write)
		}
	}
	return nil
}

func (r *rights) installFolders(program string, vars map[string]string) []string {
	home := r.home
	in := func(dir, names string) (dirs []string) {
		for name := range strings.FieldsSeq(names) {
			dirs = append(dirs, filepath.Join(dir, name))
		}
		return dirs
	}
	switch program {
	case "go":
		return []string{r.userGo().bin}
	case "cargo":
		return []string{r.cargoHome()}
	case "rustup":
		return []string{r.cargoHome(), cmp.Or(vars["RUSTUP_HOME"], filepath.Join(home, ".rustup"))}
	case "pip":
		return in(home, ".local/bin .local/lib")
	case "pipx", "uv", "gem":
		return in(home, ".local/bin .local/share/"+program)
	case "npm":
		return in(cmp.Or(r.managerSettings().Value("npm", "prefix", r.opened), nodePrefix(vars["PATH"])), "bin lib")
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
