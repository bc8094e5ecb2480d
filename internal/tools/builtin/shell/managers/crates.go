package managers

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// LacksCrates reports whether a build in a folder must first fetch from a registry that has a name in
// Cargo's settings. cargoHome is where the build's Cargo keeps what it has fetched.
func (s *Settings) LacksCrates(folder, cargoHome string) bool {
	in := install{Settings: s, tool: "cargo", entries: s.entriesOf("cargo")}
	if !slices.ContainsFunc(in.entries, entry.isWithheld) {
		return false
	}
	var locked []crate
	for _, dir := range in.readProjects(folder) {
		var lock struct{ Package []crate }
		_ = toml.Unmarshal([]byte(projectFile(dir, "Cargo.lock")), &lock) // a broken one locks nothing
		locked = append(locked, lock.Package...)
	}
	if len(locked) == 0 {
		return true
	}

	files, _ := filepath.Glob(filepath.Join(cargoHome, "registry", "cache", "*", "*.crate")) // the pattern is sound
	fetched := map[string]bool{}
	for _, file := range files {
		fetched[filepath.Base(file)] = true
	}
	return slices.ContainsFunc(in.entries, func(e entry) bool { return in.lacksCrateFor(e, locked, fetched) })
}

// A crate is an entry of Cargo.lock.
type crate struct{ Name, Version, Source string }

// lacksCrateFor reports whether a setting leads to a registry from which something has yet to be fetched.
func (in *install) lacksCrateFor(e entry, locked []crate, fetched map[string]bool) bool {
	switch {
	case e.is("replace_with"): // the lock file names the registry that it replaces
		return len(fetched) == 0 && slices.ContainsFunc(locked, func(c crate) bool { return c.Source != "" })
	case e.is("index") && e.value != "":
		return slices.ContainsFunc(locked, func(c crate) bool {
			return strings.Contains(c.Source, e.value) && !fetched[c.Name+"-"+c.Version+".crate"]
		})
	case e.is("registry") && strings.HasSuffix(e.key(2), "dependencies") && e.key(3) != "workspace":
		// The dependency may have been added since the lock file was written.
		name := e.key(1)
		renamed := slices.ContainsFunc(in.entries, func(other entry) bool { return other.is("package") && other.key(1) == name })
		return !renamed && !slices.ContainsFunc(locked, func(c crate) bool { return words(c.Name) == name && c.Source != "" })
	}
	return false
}
