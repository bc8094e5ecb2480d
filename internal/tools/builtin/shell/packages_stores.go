package shell

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"remit/internal/decide/judge"
	"remit/internal/lib/rooted"
	"remit/internal/tools/builtin/shell/managers"
)

// pnpm and Yarn note in a checkout where their store is. Commands have a store of their own, so
// that they cannot poison the person's. For the two to take turns, Remit corrects those notes.

var (
	// storeNote matches the store in .modules.yaml, which newer versions of pnpm write as JSON.
	storeNote = regexp.MustCompile(`(?m)^(storeDir: |  "storeDir": ")(/[^"\n]*)(/v\d+)`)
	// wrongStore matches pnpm's complaint when that is not the store in use.
	wrongStore = regexp.MustCompile(`ERR_PNPM_UNEXPECTED_STORE|ERR_PNPM_ABORTED_REMOVE_MODULES_DIR`)
)

// useWorkspaceStore points the checkout at the workspace's store, and returns the function that points it back at the person's.
func (c *call) useWorkspaceStore() (restore func()) {
	if c.cache == "" || c.report.Known || c.env.ReadOnly {
		return func() {}
	}
	folders := c.projectFolders()
	ours := filepath.Join(c.cache, cacheVars["pnpm_config_store_dir"])
	theirs := map[string]string{} // the store that each folder named before

	// Only an install needs the change. Other lines, such as a job that serves for hours, leave the note as it is.
	isInstall := func(use judge.ManagerCall) bool { return use.Tool == "pnpm" && use.Installs }
	if slices.ContainsFunc(c.report.Needs.Managers, isInstall) {
		for _, dir := range folders {
			c.editStore(dir, func(store string) string {
				if store != ours {
					theirs[dir] = store
				}
				return ours
			})
		}
	}
	return func() {
		for _, dir := range folders {
			c.pointPnpmBack(dir, ours, theirs[dir])
			c.pointYarnBack(dir)
		}
	}
}

// pointPnpmBack replaces our store in a folder's note: with the one that it named before, or else with the person's.
func (c *call) pointPnpmBack(dir, ours, before string) {
	if before == "" && c.env.NotAdmin { // who cannot read the person's
		return
	}
	c.editStore(dir, func(store string) string {
		if store != ours {
			return store
		}
		return cmp.Or(before, c.pnpmStore())
	})
}

// projectFolders returns the real folders of the workspace in which the line's package managers run, and those above them.
func (c *call) projectFolders() []string {
	dirs := []string{c.env.Scope.Dir}
	for _, use := range c.report.Needs.Managers {
		dirs = append(dirs, cmp.Or(use.Dir, c.env.Scope.Dir))
	}
	var folders []string
	for _, dir := range dirs {
		for dir = rooted.Resolve(dir); c.rootOf(dir) != "" && !slices.Contains(folders, dir); dir = filepath.Dir(dir) {
			folders = append(folders, dir)
		}
	}
	return folders
}

// rootOf returns the workspace's real folder that holds a real path, or nothing.
func (c *call) rootOf(path string) string {
	for _, root := range c.env.Scope.Roots {
		root = rooted.Resolve(root)
		if rooted.Within(path, root) && !c.env.Scope.Hides(path) {
			return root
		}
	}
	return ""
}

func (c *call) editStore(dir string, change func(store string) string) {
	c.editIfPresent(filepath.Join(dir, "node_modules", ".modules.yaml"), func(content string) string {
		m := storeNote.FindStringSubmatch(content)
		if m == nil {
			return content
		}
		return strings.Replace(content, m[0], m[1]+change(m[2])+m[3], 1)
	})
}

// ownSetting returns the person's value for a tool's setting, without any secret.
func (c *call) ownSetting(tool, key string) string {
	return c.managerSettings().Value(tool, key, func(managers.File) bool { return false })
}

// pnpmStore returns where the person's own pnpm keeps packages.
func (c *call) pnpmStore() string {
	if store := c.ownSetting("pnpm", "store-dir"); filepath.IsAbs(store) {
		return filepath.Clean(store)
	}
	data := filepath.Join(c.env.Scope.Home, ".local", "share")
	if runtime.GOOS == "darwin" {
		data = filepath.Join(c.env.Scope.Home, "Library")
	}
	get := c.env.Scope.Shell.Get
	data = cmp.Or(get("XDG_DATA_HOME"), data)
	pnpmHome := cmp.Or(get("PNPM_HOME"), filepath.Join(data, "pnpm"))
	return filepath.Join(pnpmHome, "store")
}

// yarnFolder returns where the person's own Yarn 2 or later keeps its cache.
func (c *call) yarnFolder() string {
	if folder := c.ownSetting("yarn", "globalFolder"); filepath.IsAbs(folder) {
		return folder
	}
	if data := c.env.Scope.Shell.Get("XDG_DATA_HOME"); data != "" {
		return filepath.Join(data, "yarn", "berry")
	}
	return filepath.Join(c.env.Scope.Home, ".yarn", "berry")
}

// pointYarnBack has Yarn's map of packages name the person's own copy of each that they have.
// Any other stays in the workspace's cache, where both can read it, until their next install.
func (c *call) pointYarnBack(dir string) {
	if c.env.NotAdmin { // who cannot read the person's
		return
	}
	workspaceCache := filepath.Join(c.cache, cacheVars["YARN_GLOBAL_FOLDER"], "cache")
	for _, name := range []string{".pnp.cjs", ".pnp.data.json"} {
		c.editIfPresent(filepath.Join(dir, name), func(content string) string {
			return moveYarnArchives(content, dir, workspaceCache, filepath.Join(c.yarnFolder(), "cache"))
		})
	}
}

// moveYarnArchives rewrites the map of packages in a folder, so that it names
// the archives in one cache instead of those in another, where they exist.
//
// The map's paths are relative, as in "../../cache/a.zip". The path of a package
// with peers has a number in place of its leading dots: /__virtual__/a-1f/3/cache/a.zip.
func moveYarnArchives(content, dir, fromCache, toCache string) string {
	from, err := filepath.Rel(dir, fromCache)
	if err != nil {
		return content
	}
	to, err := filepath.Rel(dir, toCache)
	if err != nil || !strings.Contains(to, "../") {
		return content
	}
	withoutDots := func(path string) string { return strings.ReplaceAll(path, "../", "") }
	furtherUp := strings.Count(to, "../") - strings.Count(from, "../")

	pattern := regexp.MustCompile(`(?:"(?:\.\./)+|(/__virtual__/[^/"]+/)(\d+)/)` + regexp.QuoteMeta(withoutDots(from)) + `/([^/"]+\.zip)`)
	return pattern.ReplaceAllStringFunc(content, func(found string) string {
		m := pattern.FindStringSubmatch(found)
		virtual, archive := m[1], m[3]
		if !exists(filepath.Join(toCache, archive)) {
			return found
		}
		if virtual == "" {
			return `"` + to + "/" + archive
		}
		depth, _ := strconv.Atoi(m[2]) // the pattern takes only digits
		return fmt.Sprintf("%s%d/%s/%s", virtual, depth+furtherUp, withoutDots(to), archive)
	})
}
