package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"remit/internal/decide/judge"
	"remit/internal/lib/fault"
	"remit/internal/lib/rooted"
)

// A Machine holds the real paths, and the process, that agents are kept from.
type Machine struct {
	Home string // the user's home folder
	Data string // Remit's data folder
	// Managed holds the folders that Remit makes for workspaces. It lies outside Data.
	Managed string
	Exe     string
	PID     int
}

// Scope returns the judge's view of working in dir, within those folders.
func (m Machine) Scope(folders []string, dir string) judge.Scope {
	if len(folders) > 0 && !slices.ContainsFunc(folders, func(f string) bool { return rooted.Within(dir, f) }) {
		dir = folders[0]
	}
	return judge.Scope{Roots: Outermost(folders), Dir: dir, Home: m.Home, Data: m.Data, Exe: m.Exe, PID: m.PID}
}

// Outermost leaves out each folder that lies in another. It adds nothing, and the agent could swap it for a link.
func Outermost(folders []string) []string {
	return slices.DeleteFunc(slices.Clone(folders), func(inner string) bool {
		return slices.ContainsFunc(folders, func(outer string) bool { return outer != inner && rooted.Within(inner, outer) })
	})
}

// MustBeInPlace refuses a workspace whose folder has gone, or has come to lead somewhere else, which nobody has admitted.
func (w Workspace) MustBeInPlace() error {
	if gone := w.GoneFolders(); len(gone) > 0 {
		return Gone(gone[0])
	}
	for _, folder := range w.Settings.Folders {
		if now, err := filepath.EvalSymlinks(folder); err == nil && now != folder {
			return fault.Conflict("folder_moved", "the workspace's folder %s has become a link to another place", folder).
				WithHint("Put the folder back, or have an admin name the new place in the workspace's settings.")
		}
	}
	return nil
}

// Admit refuses a folder that cannot be part of a workspace.
func (m Machine) Admit(folder string) error {
	switch {
	case folder == filepath.Dir(folder) || rooted.Within(m.Home, folder):
		return fault.Invalid("%s cannot be a workspace, since an agent could then change all of your files unasked", folder).
			WithHint("Use a project's own folder.")
	case rooted.Within(folder, m.Data) || rooted.Within(folder, m.Managed):
		return fault.Invalid("%s is part of Remit's own data, and cannot be a workspace", folder).WithHint("Use a project's own folder.")
	}
	return nil
}

// rootOf returns the git root that a real folder lies in, or else the folder.
func (m Machine) rootOf(folder string) string {
	for dir := folder; m.Admit(dir) == nil; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return folder
}

// RealFolder returns the path of a folder without links.
func RealFolder(path string) (string, error) {
	if !filepath.IsAbs(path) {
		return "", fault.Invalid("%q is not a full path", path)
	}
	resolved, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fault.Invalid("there is no folder %s", path)
	}
	if err != nil {
		return "", fault.Invalid("cannot open the folder: %v", err)
	}
	if info, err := os.Stat(resolved); err != nil || !info.IsDir() {
		return "", fault.Invalid("%s is not a folder", path)
	}
	if !utf8.ValidString(resolved) {
		return "", fault.Invalid("the name of the folder %q is not UTF-8", resolved)
	}
	return resolved, nil
}

// Expand reads a leading ~ as the home folder, as people type it.
func (m Machine) Expand(path string) string {
	if rest, ok := strings.CutPrefix(path, "~"); ok && (rest == "" || os.IsPathSeparator(rest[0])) {
		return m.Home + rest
	}
	return path
}
