package managers

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/module"
)

const maxLockFile = 64 << 20

var (
	address = regexp.MustCompile(`//(?:[^\s/]+@)?([^\s,|"'?#]+)`)
	// ownModule matches the line of go.mod that names the project itself.
	ownModule = regexp.MustCompile(`(?m)^module\s.*`)
)

// An install is what is known beforehand of where a tool will fetch from.
type install struct {
	*Settings
	tool    string
	entries []entry
	text    string   // the line, and the project's lists of dependencies
	own     []string // the names of the project's own packages
	names   []string // of the scopes and registries in use
	places  []string // their addresses, without the scheme
	// isPublic reports whether an address is that of the registry which npm uses by default.
	isPublic func(place string) bool
}

// ForInstall returns the sign-ins for the registries that a tool will fetch from, when a line installs in a folder.
// A token for npm's default registry does not count, since most people have one only to publish.
// npmDefault returns that registry, and is called only if it matters.
func (s *Settings) ForInstall(tool, folder, line string, npmDefault func() string) SignIns {
	in := install{Settings: s, tool: tool, text: line, entries: s.entriesOf(tool)}
	if !slices.ContainsFunc(in.entries, entry.isWithheld) {
		return SignIns{}
	}
	in.isPublic = func(place string) bool { return in.isNode() && slices.Contains(placesIn(npmDefault()), place) }
	in.readProjects(folder)
	in.findNames(line)
	in.findPlaces()
	needed := slices.DeleteFunc(slices.Clone(in.entries), func(e entry) bool { return !in.needs(e) })
	if tool == "maven" && len(needed) > 0 { // one file holds the passwords, and another may unlock them
		return s.SignIns(tool)
	}
	return s.signInsOf(needed)
}

func (e entry) isWithheld() bool { return e.value != e.raw || len(e.withheld) > 0 }

func (in *install) isNode() bool { return origin{tools: node}.isFor(in.tool) }

// readProjects reads the projects in a folder and above it, and their members.
// It returns the folders of those projects, without the members'.
func (in *install) readProjects(folder string) []string {
	above := Place{Home: in.place.Home, Roots: in.place.Roots, Folders: []string{folder}}.withParents()
	all := slices.Clone(above)
	for _, dir := range above {
		all = append(all, in.members(dir)...)
	}
	line := in.text
	in.text = ""
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(all))) {
		in.readProject(dir)
	}
	// Manifests and lock files also name the project's own packages. Those are not fetched,
	// though their scope may be that of a private registry, so they are taken out of the text.
	var own []string
	for _, name := range in.own {
		own = append(own,
			`"`+name+`"`, "",
			`"node_modules/`+name+`"`, "",
			`"`+name+`@workspace`, "",
			"\n"+name+" workspace:", "\n")
		if in.tool != "pnpm" { // which links to a member only when told to
			own = append(own, "\n"+name+" ", "\n")
		}
	}
	in.text = line + strings.NewReplacer(own...).Replace(in.text)
	return above
}

// readProject adds what a folder's own files say. One that is missing or broken says nothing, and the tool will complain.
func (in *install) readProject(dir string) {
	read := func(name string) string { return projectFile(dir, name) }
	note := func(keys []string, value string) string {
		inUvsTable := len(keys) > 2 && keys[1] == "uv" // pyproject.toml also holds other tools' settings
		if len(keys) > 0 && (in.tool != "uv" || inUvsTable) {
			in.entries = append(in.entries, entry{keys: slices.Clone(keys), value: value, raw: value})
		}
		return value
	}
	switch in.tool {
	case "npm", "pnpm", "yarn":
		var manifest struct {
			Name                                                string
			Dependencies, DevDependencies, OptionalDependencies map[string]string
		}
		_ = json.Unmarshal([]byte(read("package.json")), &manifest)
		for _, list := range []map[string]string{manifest.Dependencies, manifest.DevDependencies, manifest.OptionalDependencies} {
			for name, version := range list {
				in.text += "\n" + name + " " + version
			}
		}
		if manifest.Name != "" {
			in.own = append(in.own, manifest.Name)
		}
		in.text += "\n" + read("package-lock.json") + read("pnpm-lock.yaml") + read("yarn.lock")
	case "uv":
		_, _ = filterTOML(read("pyproject.toml"), note)
	case "go":
		in.text += "\n" + ownModule.ReplaceAllString(read("go.mod"), "")
	case "cargo":
		_, _ = filterTOML(read("Cargo.toml"), note)
		in.text += "\n" + read("Cargo.lock")
	case "maven":
		_, _ = filterXML(read("pom.xml"), note)
	}
}

// owner returns the scope or the registry that a setting belongs to, by its name.
func (e entry) owner() string {
	if i := slices.IndexFunc(e.keys, func(key string) bool { return len(key) > 1 && key[0] == '@' }); i >= 0 {
		return e.keys[i]
	}
	switch e.key(2) {
	case "npm_scopes":
		return "@" + e.keys[len(e.keys)-2]
	case "registries", "index":
		return e.key(1)
	}
	return ""
}

// findNames finds the scopes and the named registries that are in use.
func (in *install) findNames(line string) {
	for _, e := range in.entries {
		owner := e.owner()
		switch {
		case strings.HasPrefix(owner, "@"):
			if strings.Contains(in.text, owner+"/") {
				in.names = append(in.names, owner)
			}
		case in.tool == "cargo" && e.is("index") && in.usesCargoRegistry(e, line):
			in.names = append(in.names, owner)
		case in.namesRegistry(e):
			in.names = append(in.names, words(e.value))
		case in.tool == "uv" && e.is("index default_index"): // NAME=ADDRESS
			name, _, _ := strings.Cut(e.value, "=")
			in.names = append(in.names, words(name))
		}
	}
}

// usesCargoRegistry reports whether the project names a registry by its address, or the line by its name.
func (in *install) usesCargoRegistry(index entry, line string) bool {
	return strings.Contains(in.text, index.value) || strings.Contains(words(line), "registry_"+index.owner())
}

// namesRegistry reports whether a setting's value is the name of a registry to fetch from.
func (in *install) namesRegistry(e entry) bool {
	switch in.tool {
	case "cargo":
		return e.is("registry replace_with")
	case "uv":
		return e.is("name") && e.key(1) == "index"
	case "maven":
		return e.is("id") && (e.key(1) == "mirror" || strings.HasSuffix(e.key(2), "repositories"))
	}
	return false
}

// findPlaces finds the addresses of the registries that are in use.
func (in *install) findPlaces() {
	main := map[string][]string{} // of these, a later setting replaces an earlier one
	for _, e := range in.entries {
		places := placesIn(in.place.resolve(e.raw))
		isDefaultScope := e.is("scopes") && e.value == "@"
		switch owner := e.owner(); {
		case in.tool == "pnpm" && (isDefaultScope || slices.Contains(e.keys, "@")): // it keeps these under the address
			main["registry"] = placesIn(strings.Join(e.keys, " "))
		case in.tool == "pnpm" && e.is("scopes") && strings.Contains(in.text, e.value+"/"):
			in.places = append(in.places, placesIn(strings.Join(e.keys, " "))...)
		case owner != "":
			if slices.Contains(in.names, owner) {
				in.places = append(in.places, places...)
			}
		case e.is("registry npm_registry_server index_url goproxy"), e.is("default") && e.key(1) == "registries":
			main[e.key(0)] = places
		case e.is("extra_index_url find_links index default_index url"):
			in.places = append(in.places, places...)
		case e.is("goprivate gonoproxy"):
			in.places = append(in.places, slices.DeleteFunc(strings.Fields(in.text), func(path string) bool {
				return !module.MatchPrefixPatterns(e.value, path)
			})...)
		}
	}
	for _, places := range main {
		in.places = append(in.places, slices.DeleteFunc(places, in.isPublic)...)
	}
}

// needs reports whether the install would miss a setting's secret.
func (in *install) needs(e entry) bool {
	if in.tool == "maven" && e.is("id") && e.key(1) == "server" { // the password stands beside it
		return slices.Contains(in.names, words(e.value))
	}
	if !e.isWithheld() {
		return false
	}
	places := placesIn(strings.Join(e.keys, " ") + " " + in.place.resolve(e.raw))
	switch owner := e.owner(); {
	case e.is(unreadable+" proxy https_proxy http_proxy") || e.key(1) == "proxy":
		return true
	case owner != "":
		return slices.Contains(in.names, owner)
	case len(places) > 0:
		return slices.ContainsFunc(places, in.reaches)
	}
	// It names no registry. Node's tools send it to the main one, and the others use it to publish.
	return in.isNode() && len(in.places) > 0 && !e.is("otp")
}

// reaches reports whether the install fetches from an address, or from below it.
func (in *install) reaches(place string) bool {
	for _, used := range in.places {
		rest, ok := strings.CutPrefix(used, place)
		if ok && (rest == "" || rest[0] == '/' || rest[0] == ':') {
			return true
		}
	}
	// Node's lock files and command lines hold addresses too.
	return in.isNode() && strings.Contains(in.text, "//"+place) && !in.isPublic(place)
}

// placesIn returns the addresses in a text, without their schemes, passwords and final slashes.
func placesIn(text string) []string {
	var places []string
	for _, m := range address.FindAllStringSubmatch(text, -1) {
		places = append(places, strings.TrimRight(m[1], "/"))
	}
	return places
}
