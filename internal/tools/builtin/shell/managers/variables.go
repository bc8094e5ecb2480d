package managers

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// prefixes are the beginnings of the variables that hold settings, in any letter case, with their tools.
var prefixes = map[string]string{
	"npm_config_": node, "corepack_": node, "pnpm_config_": "pnpm", "yarn_": "yarn",
	"pip_": "pip", "uv_": "uv", "cargo_": "cargo", "maven_": "maven", "mvnw_": "maven",
}

var goVariables = strings.Fields("GOPROXY GOPRIVATE GONOPROXY GONOSUMDB GOSUMDB GOINSECURE GOVCS GOAUTH GOENV")

// misplaced are the variables that would send a tool's work out of the workspace.
// npx sets the first for the program that it starts.
var misplaced = strings.Fields("npm_config_local_prefix CARGO_TARGET_DIR CARGO_BUILD_TARGET_DIR")

var (
	// ofRegistry matches the rest of CARGO_REGISTRIES_NAME_TOKEN and of UV_INDEX_NAME_PASSWORD.
	ofRegistry = regexp.MustCompile(`^(REGISTRIES|INDEX)_(.+)_(TOKEN|INDEX|PASSWORD)$`)
	// reference matches ${NAME}, npm's ${NAME?}, Yarn's ${NAME:-fallback} and Maven's ${env.NAME}.
	reference = regexp.MustCompile(`\$\{(?:env\.)?(\w+)(?:\?|:?-([^}]*))?\}`)
)

func (s *Settings) readVariables() {
	all := maps.Clone(s.place.Server)
	maps.Copy(all, s.place.Given)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		tools, key := toolsOf(name)
		if tools == "" || slices.Contains(misplaced, name) {
			continue
		}
		e := entry{origin: origin{tools: tools}, keys: splitKey(key), value: all[name], raw: all[name]}
		if m := ofRegistry.FindStringSubmatch(key); m != nil {
			e.keys = m[1:]
		}
		if _, given := s.place.Given[name]; !given {
			s.offer(&e, name)
		}
		s.entries = append(s.entries, e)
	}
}

// offer gives commands a variable, but for its secrets.
func (s *Settings) offer(e *entry, name string) {
	e.value = s.strip(e.keys, e.raw)
	if e.value != e.raw {
		e.withheld = []string{name}
	}
	if e.value != "" {
		s.Vars[name] = e.value
	}
}

func toolsOf(name string) (tools, key string) {
	if slices.Contains(goVariables, name) {
		return "go", name
	}
	for prefix, tools := range prefixes {
		if len(name) > len(prefix) && strings.EqualFold(name[:len(prefix)], prefix) {
			return tools, name[len(prefix):]
		}
	}
	return "", ""
}

// followReferences decides on each of the person's variables that a file's setting refers to.
// A project's file gets none unasked, or a command could write one to learn any variable.
func (s *Settings) followReferences(e *entry) {
	for _, m := range reference.FindAllStringSubmatch(e.raw, -1) {
		name := m[1]
		value, isSet := s.place.Server[name]
		if _, given := s.place.Given[name]; given || !isSet {
			continue
		}
		inPassword := strings.Contains(userInfo.FindString(e.raw), m[0])
		switch {
		case inPassword || isSecret(e.keys) || isSecret([]string{name}):
			// Yarn and pnpm refuse a file that refers to a variable which is not there at all.
			s.Vars[name] = ""
			s.Secrets = append(s.Secrets, value)
			e.withheld = append(e.withheld, name)
		case e.project:
			e.withheld = append(e.withheld, name)
		default:
			kept := s.strip(e.keys, value)
			if _, decided := s.Vars[name]; !decided {
				s.Vars[name] = kept
			}
			if kept != value {
				e.withheld = append(e.withheld, name)
			}
		}
	}
}

// resolve fills in the variables and the ~ of a value.
func (p Place) resolve(value string) string {
	if rest, ok := strings.CutPrefix(value, "~/"); ok {
		value = filepath.Join(p.Home, rest)
	}
	return reference.ReplaceAllStringFunc(value, func(found string) string {
		m := reference.FindStringSubmatch(found)
		for _, vars := range []map[string]string{p.Given, p.Server} {
			if value := vars[m[1]]; value != "" {
				return value
			}
		}
		return m[2]
	})
}
