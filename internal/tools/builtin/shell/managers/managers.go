// Package managers reads the settings of package managers, and separates them from the tokens and
// passwords among them. A command can then have the settings unasked, and the secrets only when it
// is allowed to sign in. Tools are named npm, pnpm, yarn, pip, uv, go, cargo and maven.
//
// Start reading at Read. places.go lists the files, lines.go and trees.go parse their formats, and
// secrets.go decides what is a secret. install.go works out which sign-ins one install needs.
package managers

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/lib/rooted"
	"remit/internal/lib/text"
)

// A Place says where to look for settings.
type Place struct {
	Home    string
	Node    string   // the installation of Node, if there is one
	Roots   []string // the workspace's real folders
	Folders []string // the real folders in which tools run
	// Server holds the person's variables, and Given those that the command gets in any case.
	Server, Given map[string]string
}

// Settings are those of all tools.
type Settings struct {
	Files []File
	// Vars are the person's variables for these tools, without their secrets.
	Vars map[string]string
	// Secrets are the values that were taken from the files and variables.
	Secrets []string

	place   Place
	entries []entry // a later one overrules an earlier one
}

// A File is a settings file that exists.
type File struct {
	Path, Target string // as tools name it, and without symlinks
	Project      bool   // it lies in the workspace, so a command may have written it
	// Secret is set if the file holds a secret, or may. Copy is all the rest, if HasCopy is set.
	Secret, HasCopy bool
	Copy            string
}

// An entry is one setting.
type entry struct {
	origin
	keys       []string // from the outermost
	value, raw string   // without its secrets, and with them
	withheld   []string // the variables that it refers to, and that only a signed-in command gets
}

// An origin is a file, or a variable if it has no path.
type origin struct {
	tools, path string
	project     bool
}

func (o origin) isFor(tool string) bool { return slices.Contains(strings.Fields(o.tools), tool) }

// Read reads the files and variables. A file that it cannot understand counts as one secret.
func Read(place Place) *Settings {
	s := &Settings{place: place, Vars: map[string]string{}}
	for _, source := range personal {
		for _, path := range place.expand(source.paths) {
			s.readFile(source, path)
		}
	}
	for _, folder := range place.withParents() {
		for _, source := range inFolders {
			for name := range strings.FieldsSeq(source.paths) {
				s.readFile(source, filepath.Join(folder, name))
			}
		}
	}
	s.readVariables()
	return s
}

func (s *Settings) readFile(source source, path string) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || slices.ContainsFunc(s.Files, func(f File) bool { return f.Path == path }) {
		return
	}
	file := File{Path: path, Target: rooted.Resolve(path)}
	file.Project = s.place.inWorkspace(file.Target)
	if s.place.inWorkspace(path) && file.Target != path {
		return // a command could point the link at any file, to get a copy of it
	}
	from := origin{tools: source.tools, path: path, project: file.Project}
	filtered, err := filterFile(file.Target, source.format, func(keys []string, value string) string {
		kept := s.note(from, keys, value)
		file.Secret = file.Secret || kept != value
		return kept
	})
	if err != nil {
		file.Secret = true
		if !errors.Is(err, errNoCopy) {
			s.entries = append(s.entries, entry{origin: from, keys: []string{unreadable}, raw: unreadable})
		}
		s.Files = append(s.Files, file)
		return
	}

	for _, token := range tokensInKeys(filtered) {
		filtered = strings.ReplaceAll(filtered, token, withheldStep)
		file.Secret = true
	}
	file.Copy, file.HasCopy = filtered, true
	s.Files = append(s.Files, file)
}

func filterFile(path string, filter format, keep keeper) (string, error) {
	content, err := readText(path, rooted.MaxSmallFile)
	if err != nil {
		return "", err
	}
	return filter(content, keep)
}

// readText reads a file as Node does: a byte that is not UTF-8, as in an old comment, does not spoil the rest.
func readText(path string, limit int64) (string, error) {
	data, ok := rooted.ReadRegular(path, limit)
	if !ok {
		return "", fmt.Errorf("%s cannot be read, or is too large", path)
	}
	content, err := text.DecodeLoosely(data)
	if err != nil {
		return "", fmt.Errorf("decoding %s: %w", path, err)
	}
	if strings.ContainsRune(content, 0) {
		return "", errors.New(path + " is not text")
	}
	return text.LineEnds(content), nil
}

// Value returns the person's own value for a setting of a tool.
// It includes the value's secrets only if it stands in a file for which opened holds.
func (s *Settings) Value(tool, key string, opened func(File) bool) string {
	for _, e := range slices.Backward(s.entries) {
		if !e.isFor(tool) || e.project || words(strings.Join(e.keys, "_")) != words(key) {
			continue
		}
		if slices.ContainsFunc(s.Files, func(f File) bool { return f.Path == e.path && opened(f) }) {
			return s.place.resolve(e.raw)
		}
		return s.place.resolve(e.value)
	}
	return ""
}

// Certificates returns the files of trusted authorities that the person's settings name.
func (s *Settings) Certificates() []string {
	var paths []string
	for _, e := range s.entries {
		if !e.project && e.is("cafile cert cainfo ca_file_path https_ca_file_path") {
			paths = append(paths, s.place.resolve(e.value))
		}
	}
	return paths
}

// SignIns are files and variables that hold secrets.
type SignIns struct {
	Paths []string
	Vars  map[string]string
}

// IsEmpty reports whether there are none.
func (s SignIns) IsEmpty() bool { return len(s.Paths)+len(s.Vars) == 0 }

// SignIns returns all the sign-ins of a tool.
func (s *Settings) SignIns(tool string) SignIns { return s.signInsOf(s.entriesOf(tool)) }

func (s *Settings) entriesOf(tool string) []entry {
	return slices.DeleteFunc(slices.Clone(s.entries), func(e entry) bool { return !e.isFor(tool) })
}

func (s *Settings) signInsOf(entries []entry) SignIns {
	found := SignIns{Vars: map[string]string{}}
	for _, e := range entries {
		for _, name := range e.withheld {
			found.Vars[name] = s.place.Server[name]
		}
		if e.value != e.raw && e.path != "" && !slices.Contains(found.Paths, e.path) {
			found.Paths = append(found.Paths, e.path)
		}
	}
	return found
}
