package shell

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/decide/judge/paths"
	"remit/internal/lib/rooted"
	"remit/internal/lib/sandbox"
)

// toolFolders are the entries of a home folder that hold toolchains, though their
// names start with no dot.
var toolFolders = []string{
	"go", "sdk", "bin", "lib", "perl5", "R", "Android", "Library", "Applications",
	"anaconda3", "miniconda3", "miniforge3", "micromamba", "mambaforge",
}

// peoplesFolders hold data rather than programs, so they are hidden from a guest.
var peoplesFolders = []string{"/home", "/Users", "/root", "/srv", "/mnt", "/media", "/Volumes", "/var/log", "/var/mail", "/var/backups"}

// versionManagers are the entries with a dot that hold toolchains, and no history or settings of the user's.
var versionManagers = []string{".asdf", ".bun", ".cargo", ".deno", ".nvm", ".pyenv", ".rbenv", ".rustup", ".sdkman", ".volta"}

// isToolchain reports whether an entry of the home folder stays readable. A guest is not the user whose settings these are.
func (r *rights) isToolchain(name string) bool {
	if r.env.Guest {
		return slices.Contains(versionManagers, name) || slices.Contains(toolFolders, name) && name != "Library" && name != "go"
	}
	return strings.HasPrefix(name, ".") || slices.Contains(toolFolders, name)
}

// hideHome hides the user's documents and other projects, whose secrets no list
// can name. Settings and toolchains stay readable.
func (r *rights) hideHome(cache string, vars map[string]string) {
	tools := toolchains(r.home, vars)
	if cache != "" {
		tools = append(tools, r.userGo().downloads)
	}
	if repository := r.mavenRepository(); repository != "" {
		tools = append(tools, repository)
	}
	// These may be links to a hidden place, and a guest sees few of the folders above them.
	tools = append(tools, paths.SharedToolchains...)
	for _, name := range paths.Toolchains {
		tools = append(tools, filepath.Join(r.home, name))
	}
	for _, path := range peoplesFolders {
		if r.env.Guest && path != r.home && exists(path) && rooted.Resolve(path) == path && r.Rules.At(path).Access == sandbox.Read {
			r.Rules[path] = hidden
		}
	}
	if r.Rules.At(r.home).Access == sandbox.Hidden { // it lies in one of those, or in a temp folder
		r.Rules[r.home] = sandbox.Rule{Access: sandbox.Read}
	}
	r.link(r.env.Scope.Home, r.home)
	entries, _ := os.ReadDir(r.home) // what we cannot list, the command cannot either
	for _, entry := range entries {
		path := filepath.Join(r.home, entry.Name())
		_, ruled := r.Rules[path]
		switch isTool := r.isToolchain(entry.Name()); {
		case entry.Type() == os.ModeSymlink && isTool:
			tools = append(tools, path)
		case entry.Type() == os.ModeSymlink || isTool || ruled || slices.Contains(tools, path):
		case r.home != "/" && !withinAny(path, r.roots):
			r.Rules[path], r.private[path] = hidden, true
		}
	}
	settings, _ := os.ReadDir(filepath.Join(r.home, ".config"))
	for _, entry := range settings {
		if entry.Type() == os.ModeSymlink && !r.env.Guest {
			tools = append(tools, filepath.Join(r.home, ".config", entry.Name()))
		}
	}
	for _, path := range tools {
		// Commands could point a link in the workspace or the cache anywhere.
		if !withinAny(path, r.roots) && !withinAny(path, r.env.Scope.Roots) && (cache == "" || !sandbox.Within(path, cache)) {
			r.Show(path)
		}
	}
}

// toolchainVars are the variables that name the folder of a toolchain or of a version manager.
var toolchainVars = strings.Fields(`
	GOROOT JAVA_HOME ANDROID_HOME DOTNET_ROOT RUSTUP_HOME NVM_DIR FNM_DIR VOLTA_HOME PNPM_HOME PYENV_ROOT VIRTUAL_ENV WORKON_HOME
	UV_PYTHON_INSTALL_DIR UV_TOOL_DIR CONDA_PREFIX MAMBA_ROOT_PREFIX RBENV_ROOT ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR SDKMAN_DIR`)

// installedToolchains returns the folders whose programs a command may run, as it may by their names alone.
func (c *call) installedToolchains() []string {
	vars := c.inherited(passed)
	for _, v := range c.env.Vars {
		if !c.env.Guest { // who sets their workspace's variables, and could point one at anything
			vars[v.Name] = v.Value
		}
	}
	folders := installations(c.env.Scope.Home, vars)
	// Commands could point a link in the workspace anywhere.
	return slices.DeleteFunc(folders, func(folder string) bool { return withinAny(folder, c.env.Scope.Roots) })
}

// toolchains returns the installations, and whatever else the passed variables point to.
func toolchains(home string, vars map[string]string) []string {
	found := installations(home, vars)
	for name, value := range vars {
		if name != "PATH" && filepath.IsAbs(value) && matches(passed, name) {
			found = append(found, filepath.Clean(value))
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// installations returns the folders on PATH, each with its installation if it is the
// bin of one, and those of version managers.
func installations(home string, vars map[string]string) []string {
	var found []string
	for _, dir := range filepath.SplitList(vars["PATH"]) {
		dir = filepath.Clean(dir)
		if !filepath.IsAbs(dir) {
			continue
		}
		prefix := filepath.Dir(dir)
		if filepath.Base(dir) == "bin" && !sandbox.Within(home, prefix) &&
			(exists(filepath.Join(prefix, "lib")) || exists(filepath.Join(prefix, "libexec"))) {
			found = append(found, prefix)
		}
		found = append(found, dir)
	}
	for _, name := range toolchainVars {
		if filepath.IsAbs(vars[name]) {
			found = append(found, filepath.Clean(vars[name]))
		}
	}
	if data := vars["XDG_DATA_HOME"]; filepath.IsAbs(data) {
		for _, name := range slices.Concat(paths.Toolchains, paths.Environments) {
			if rest, ok := strings.CutPrefix(name, ".local/share/"); ok {
				found = append(found, filepath.Join(data, rest))
			}
		}
	}
	return found
}
