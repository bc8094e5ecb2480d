package managers

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// These bound the search for a monorepo's packages.
const maxMembers, maxMemberDepth = 2000, 4

// memberPatterns returns the patterns with which the project in a folder names the other packages of its monorepo.
func (in *install) memberPatterns(dir string) []string {
	var patterns []string
	note := func(keys []string, value string) string {
		e := entry{keys: keys}
		inTOML := e.is("members") && e.key(1) == "workspace"
		inYAML := e.is("packages") && len(keys) == 1
		if inTOML || inYAML {
			patterns = append(patterns, value)
		}
		return value
	}
	// A broken file names none, and the tool will complain of it.
	switch in.tool {
	case "pnpm":
		_, _ = filterYAML(projectFile(dir, "pnpm-workspace.yaml"), note)
	case "npm", "yarn":
		var listed struct{ Workspaces []string }
		var nested struct{ Workspaces struct{ Packages []string } }
		manifest := []byte(projectFile(dir, "package.json"))
		_ = json.Unmarshal(manifest, &listed) // one of the two fits
		_ = json.Unmarshal(manifest, &nested)
		patterns = slices.Concat(listed.Workspaces, nested.Workspaces.Packages)
	case "cargo":
		_, _ = filterTOML(projectFile(dir, "Cargo.toml"), note)
	case "uv":
		_, _ = filterTOML(projectFile(dir, "pyproject.toml"), note)
	}
	return patterns
}

// members returns the folders of the packages that a tool installs along with the one in a folder.
func (in *install) members(dir string) []string {
	var found []string
	budget := maxMembers
	for _, pattern := range in.memberPatterns(dir) {
		if excluded, ok := strings.CutPrefix(pattern, "!"); ok {
			left := in.matching(dir, strings.Split(excluded, "/"), 0, &budget)
			found = slices.DeleteFunc(found, func(member string) bool { return slices.Contains(left, member) })
			continue
		}
		found = append(found, in.matching(dir, strings.Split(pattern, "/"), 0, &budget)...)
	}
	return found
}

// matching returns the workspace's folders below dir that a pattern's steps name. It follows no link.
func (in *install) matching(dir string, steps []string, depth int, budget *int) []string {
	switch {
	case !in.place.inWorkspace(dir):
		return nil
	case len(steps) == 0:
		return []string{dir}
	case steps[0] == "" || steps[0] == ".":
		return in.matching(dir, steps[1:], depth, budget)
	case *budget <= 0:
		return nil
	}
	*budget--
	var found []string
	if steps[0] == "**" {
		found = in.matching(dir, steps[1:], depth, budget)
	}
	entries, _ := os.ReadDir(dir) // the tool will complain of a folder that is missing
	for _, entry := range entries {
		below := filepath.Join(dir, entry.Name())
		switch fits, _ := filepath.Match(steps[0], entry.Name()); {
		case !fits || !entry.IsDir() || entry.Name() == "node_modules" || entry.Name() == ".git":
		case steps[0] != "**":
			found = append(found, in.matching(below, steps[1:], depth, budget)...)
		case depth < maxMemberDepth:
			found = append(found, in.matching(below, steps, depth+1, budget)...)
		}
	}
	return found
}

// projectFile returns nothing for a file that is missing or broken, of which the tool will complain.
func projectFile(dir, name string) string {
	content, _ := readText(filepath.Join(dir, name), maxLockFile)
	return content
}
