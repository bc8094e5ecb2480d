package gitdir

import (
	"os"
	"path/filepath"
	"strings"

	"remit/internal/decide/judge/paths"
	"remit/internal/lib/rooted"
)

const (
	// maxDepth is how deep git nests includes.
	maxDepth = 10
	// These bound our work on files that a command may have written.
	maxFiles = 200
	maxBytes = 2 * rooted.MaxSmallFile
)

// At returns the repository that a real folder lies in, or else the one that git init would make there.
func At(dir string) Repository {
	if r, ok := Find(dir); ok {
		return r
	}
	return Repository{Top: dir, Dir: filepath.Join(dir, ".git"), Common: filepath.Join(dir, ".git")}
}

// Settings reads the person's settings and the repository's, with all that they include.
func (r Repository) Settings(p Person) Settings {
	first := reader{person: p, repo: r}
	first.readAll()
	if !first.asksForRemotes {
		return first.Settings
	}
	second := reader{person: p, repo: r}
	for _, s := range first.List {
		if s.Reach == Applies && s.Section == "remote" && s.Name == "url" {
			second.remotes = append(second.remotes, s.Value)
		}
	}
	second.readAll()
	return second.Settings
}

// A reader collects settings.
type reader struct {
	Settings
	person Person
	repo   Repository
	// A condition can ask for the remotes' addresses, which are only known after a first reading.
	remotes        []string
	asksForRemotes bool
	files, bytes   int
}

func (rd *reader) readAll() {
	for _, file := range rd.person.files() {
		rd.read(file, true, Applies, 0)
	}
	for _, file := range []string{filepath.Join(rd.repo.Common, "config"), filepath.Join(rd.repo.Dir, "config.worktree")} {
		// A link can lead to a file that the sandbox does not guard.
		if rooted.Resolve(file) != file {
			rd.Partial = true
		}
		rd.read(file, false, Applies, 0)
	}
}

// read adds a file's settings. Own says whether the person named the file.
func (rd *reader) read(file string, own bool, reach Reach, depth int) {
	route, ownRoute := rd.person.Route(file)
	own = own && ownRoute
	rd.files++
	pastLimits := depth > maxDepth || rd.files > maxFiles || rd.bytes > maxBytes
	mayRead := own || rd.mayReadUntrusted(route.Target)
	if pastLimits || !mayRead {
		rd.noteUnread(reach)
		return
	}
	content, ok := rooted.ReadRegular(route.Target, rooted.MaxSmallFile)
	if !ok {
		if _, err := os.Stat(route.Target); err == nil && route.Target != os.DevNull {
			rd.noteUnread(reach)
		}
		return
	}

	rd.bytes += len(content)
	for _, s := range parse(string(content)) {
		s.Own = own && !rd.person.Writable(route.Target)
		s.Reach = reach
		s.File = route.Target
		s.via = file
		rd.List = append(rd.List, s)
		if included := rd.person.included(s); included != "" {
			rd.read(included, s.Own, min(reach, rd.condition(s)), depth+1)
		}
	}
}

// noteUnread notes that git may read a file which we have not.
func (rd *reader) noteUnread(reach Reach) {
	if reach != Elsewhere {
		rd.Partial = true
	}
}

// mayReadUntrusted reports whether we may read a real path that is named by a file which commands can write.
// What we read can reach the model, as the address of a push does.
func (rd *reader) mayReadUntrusted(path string) bool {
	if paths.IsSecret(paths.FromNative(path)) {
		return false
	}
	home := rooted.Resolve(rd.person.Home)
	gitFolders := []string{rd.repo.Common, rd.repo.Dir, filepath.Join(home, ".config", "git")}
	if withinAny(path, rd.person.Workspace) || withinAny(path, gitFolders) {
		return true
	}
	return filepath.Dir(path) == home && strings.HasPrefix(filepath.Base(path), ".gitconfig")
}

// included returns the file that a setting includes, if it is an include.
func (p Person) included(s Setting) string {
	if s.Value == "" || !s.isInclude() {
		return ""
	}
	path := p.Expand(s.Value)
	if filepath.IsAbs(path) {
		return path
	}
	folder, _ := filepath.Split(s.via)
	return folder + path // not cleaned, since .. may follow a link
}
