package gitdir

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/lib/rooted"
)

// Variables are those that move the person's files of settings.
var Variables = []string{"XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"}

// A Person is whoever git runs as.
type Person struct {
	Home   string
	Getenv func(name string) string
	// Workspace and Others are the real folders in which commands can write, so that
	// nothing there is the person's own. This agent's commands cannot read Others.
	Workspace, Others []string
}

// Expand replaces the ~ at the start of a path, as git does.
func (p Person) Expand(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return p.Home + path[1:]
	}
	return path
}

// Writable reports whether commands can write at a real path.
func (p Person) Writable(path string) bool {
	return withinAny(path, p.Workspace) || withinAny(path, p.Others)
}

func withinAny(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return rooted.Within(path, folder) })
}

// folder returns where git looks for the person's files when no setting names them.
func (p Person) folder() string {
	return filepath.Join(cmp.Or(p.Getenv("XDG_CONFIG_HOME"), filepath.Join(p.Home, ".config")), "git")
}

// files returns the files of settings that git reads in every repository.
func (p Person) files() []string {
	var files []string
	if IsOff(p.Getenv("GIT_CONFIG_NOSYSTEM")) {
		files = append(files, cmp.Or(p.Getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig"))
	}
	if global := p.Getenv("GIT_CONFIG_GLOBAL"); global != "" {
		return append(files, global)
	}
	return append(files, filepath.Join(p.folder(), "config"), filepath.Join(p.Home, ".gitconfig"))
}

// A Route is the way to a file or folder, which need not exist.
type Route struct {
	Target string
	// Links holds the symlinks on the way, from each one's real path to its text.
	Links map[string]string
}

// maxLinks is how many links Linux follows in one path.
const maxLinks = 40

// Route follows an absolute path. It returns false if a command could have
// decided where it leads, by a link or by a folder that the path leaves again.
func (p Person) Route(path string) (route Route, own bool) {
	if !filepath.IsAbs(path) {
		return Route{}, false
	}
	route.Links = map[string]string{}
	own = true
	steps := route.start(path)
	for followed := 0; len(steps) > 0; {
		next := filepath.Join(route.Target, steps[0])
		if steps[0] == ".." && p.Writable(route.Target) {
			own = false
		}
		link, err := os.Readlink(next)
		if err != nil {
			route.Target, steps = next, steps[1:]
			continue
		}
		followed++
		if followed > maxLinks {
			return Route{}, false
		}
		route.Links[next] = link
		if p.Writable(next) {
			own = false
		}
		steps = append(route.start(link), steps[1:]...)
	}
	return route, own
}

// start splits a path into its steps, and goes back to the root if it is absolute.
func (r *Route) start(path string) []string {
	if filepath.IsAbs(path) {
		volume := filepath.VolumeName(path)
		r.Target, path = volume+string(filepath.Separator), path[len(volume):]
	}
	return strings.Split(filepath.ToSlash(path), "/")
}
