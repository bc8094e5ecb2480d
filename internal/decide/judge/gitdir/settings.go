package gitdir

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A Reach says whether a setting applies. It is less than Applies behind an includeIf.
type Reach int

// The reaches, from the least.
const (
	Elsewhere Reach = iota // it is for other repositories
	Perhaps                // it is for another branch, or for a repository that a command may be about to make
	Applies
)

// Settings are those of the person and of one repository, in the order in which git reads them.
type Settings struct {
	List []Setting
	// Partial is set if git may read more than these.
	Partial bool
}

// Own returns the settings that only the person can have written.
func (s Settings) Own() Settings {
	s.List = slices.DeleteFunc(slices.Clone(s.List), func(setting Setting) bool { return !setting.Own })
	return s
}

// All returns the values that apply for a key, whose section and name are in lower case.
func (s Settings) All(key string) []string {
	var values []string
	for _, setting := range s.List {
		if setting.Reach == Applies && setting.Key() == key {
			values = append(values, setting.Value)
		}
	}
	return values
}

// Last returns the value in force, or nothing.
func (s Settings) Last(key string) string {
	values := s.All(key)
	if len(values) == 0 {
		return ""
	}
	return values[len(values)-1]
}

// Possible returns the value in force, and those that a command could put in force by changing the branch.
func (s Settings) Possible(key string) []string {
	var values []string
	for _, setting := range s.List {
		if setting.Reach == Elsewhere || setting.Key() != key {
			continue
		}
		if setting.Reach == Applies {
			values = nil
		}
		values = append(values, setting.Value)
	}
	return values
}

// MayBeOn reports whether one of a key's possible values is other than false.
func (s Settings) MayBeOn(key string) bool {
	return slices.ContainsFunc(s.Possible(key), func(value string) bool { return !IsOff(value) })
}

var quoting = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// Text spells the settings that apply as one file, which includes no other.
func (s Settings) Text() string {
	var text strings.Builder
	for _, setting := range s.List {
		if setting.Reach != Applies || setting.Section == "" || setting.isInclude() {
			continue
		}
		heading := setting.Section
		if setting.Sub != "" {
			heading += ` "` + quoting.Replace(setting.Sub) + `"`
		}
		fmt.Fprintf(&text, "[%s]\n\t%s = \"%s\"\n", heading, setting.Name, quoting.Replace(setting.Value))
	}
	return text.String()
}

// IsOff reports whether git takes a value for false.
func IsOff(value string) bool {
	if n, err := strconv.Atoi(value); err == nil {
		return n == 0
	}
	return slices.Contains([]string{"", "false", "no", "off"}, strings.ToLower(value))
}

// Hooks returns the folders from which git may run hooks.
func (r Repository) Hooks(p Person, s Settings) []string {
	var folders []string
	if s.Last("core.hookspath") == "" {
		folders = append(folders, filepath.Join(r.Common, "hooks"))
	}
	for _, path := range s.Possible("core.hookspath") {
		folders = append(folders, follow(r.Top, p.Expand(path)))
	}
	return folders
}
