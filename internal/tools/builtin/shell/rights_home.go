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

// peoplesFolders hold data rather than programs, so they are hidden from everyone but admins.
var peoplesFolders = []string{"/home", "/Users", "/root", "/srv", "/mnt", "/media", "/Volumes", "/var/log", "/var/mail", "/var/backups"}

// versionManagers are the entries with a dot that hold toolchains, and no history or settings of the user's.
var versionManagers = []string{".asdf", ".bun", ".cargo", ".deno", ".nvm", ".pyenv", ".rbenv", ".rustup", ".sdkman", ".volta"}

// staysReadable reports whether an entry of the home folder holds settings or a toolchain.
// Someone who is no admin is not the user whose settings these are, and gets the toolchains alone.
func (r *rights) staysReadable(name string) bool {
	if !r.env.NotAdmin {
		return strings.HasPrefix(name, ".") || slices.Contains(toolFolders, name)
	}
	if name == "Library" || name == "go" {
		return false
	}
	return slices.Contains(versionManagers, name) || slices.Contains(toolFolders, name)
}

// hideHome hides the user's documents and other projects, whose secrets no list
// can name. Settings and toolchains stay readable.
func (r *rights) hideHome() {
	if r.env.NotAdmin {
		r.hidePeoplesFolders()
	}
	if r.isHidden(r.home) { // it lies in one of those, or in a temp folder
		r.Rules[r.home] = readable
	}
	r.link(r.env.Scope.Home, r.home)

	tools := r.toolchainPaths()
	tools = append(tools, r.hideHomeEntries(tools)...)
	if !r.env.NotAdmin {
		tools = append(tools, symlinksIn(filepath.Join(r.home, ".config"))...)
	}
	for _, path := range tools {
		// Commands could point a link in the workspace or the cache anywhere.
		inCache := r.cache != "" && sandbox.Within(path, r.cache)
		if !withinAny(path, r.roots) && !withinAny(path, r.env.Scope.Roots) && !inCache {
			r.Show(path)
		}
	}
}

func (r *rights) hidePeoplesFolders() {
	for _, path := range peoplesFolders {
		isReal := exists(path) && rooted.Resolve(path) == path
		if path != r.home && isReal && r.Rules.At(path).Access == sandbox.Read {
			r.Rules[path] = hidden
		}
	}
}

// hideHomeEntries hides what lies directly in the home folder, but for the tools and what stays
// readable. It returns the links among the latter, whose targets may be hidden.
func (r *rights) hideHomeEntries(tools []string) (links []string) {
	entries, _ := os.ReadDir(r.home) // what we cannot list, the command cannot either
	for _, entry := range entries {
		path := filepath.Join(r.home, entry.Name())
		_, ruled := r.Rules[path]
		isLink := entry.Type() == os.ModeSymlink
		stays := r.staysReadable(entry.Name())
		switch {
		case isLink && stays:
			links = append(links, path)
		case isLink, stays, ruled, slices.Contains(tools, path):
		case r.home != "/" && !withinAny(path, r.roots):
			r.Rules[path] = hidden
			r.private[path] = true
		}
	}
	return links
}

// toolchainPaths returns the paths that toolchains need to read, wherever they lie.
func (r *rights) toolchainPaths() []string {
	vars := r.vars
	if r.env.NotAdmin { // who sets their workspace's variables, and could point one at anything
		vars = r.inherited(inheritedVars)
	}
	tools := toolchains(r.home, vars)
	if r.cache != "" {
		tools = append(tools, r.userGo().downloads)
	}
	if repository := r.mavenRepository(); repository != "" {
		tools = append(tools, repository)
	}
	// These may be links to a hidden place, and someone who is no admin sees few of the folders above them.
	return slices.Concat(tools, paths.SharedToolchains, joinEach(r.home, paths.Toolchains...))
}

// toolchainVars are the variables that name the folder of a toolchain or of a version manager.
var toolchainVars = strings.Fields(`
	GOROOT JAVA_HOME ANDROID_HOME DOTNET_ROOT RUSTUP_HOME NVM_DIR FNM_DIR VOLTA_HOME PNPM_HOME PYENV_ROOT VIRTUAL_ENV WORKON_HOME
	UV_PYTHON_INSTALL_DIR UV_TOOL_DIR CONDA_PREFIX MAMBA_ROOT_PREFIX RBENV_ROOT ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR SDKMAN_DIR`)

// installedToolchains returns the folders whose programs a command may run by their paths, as it may by their names.
func (c *call) installedToolchains() []string {
	vars := c.inherited(inheritedVars)
	for _, v := range c.env.Vars {
		if !c.env.NotAdmin { // who sets their workspace's variables, and could point one at anything
			vars[v.Name] = v.Value
		}
	}
	folders := installations(c.env.Scope.Home, vars)
	// Commands could point a link in the workspace anywhere.
	return slices.DeleteFunc(folders, func(folder string) bool { return withinAny(folder, c.env.Scope.Roots) })
}

// toolchains returns the installations, and whatever else the inherited variables point to.
func toolchains(home string, vars map[string]string) []string {
	found := installations(home, vars)
	for name, value := range vars {
		if name != "PATH" && filepath.IsAbs(value) && matches(inheritedVars, name) {
			found = append(found, filepath.Clean(value))
		}
	}
	return sortedSet(found)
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
		hasLibraries := exists(filepath.Join(prefix, "lib")) || exists(filepath.Join(prefix, "libexec"))
		if filepath.Base(dir) == "bin" && !sandbox.Within(home, prefix) && hasLibraries {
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
