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

// borrowCheckout makes the checkout ready for the workspace's store, and returns what hands it back.
func (c *call) borrowCheckout(cache string) (handBack func()) {
	if cache == "" || c.report.Known || c.env.ReadOnly {
		return func() {}
	}
	folders := c.projectFolders()
	ours := filepath.Join(cache, caches["pnpm_config_store_dir"])
	// Other lines, such as a job that serves for hours, leave the note to the person.
	installs := slices.ContainsFunc(c.report.Needs.Managers, func(use judge.ManagerCall) bool { return use.Tool == "pnpm" && use.Installs })
	theirs := map[string]string{}
	if installs {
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
			c.editStore(dir, func(store string) string {
				if store != ours || c.env.Guest && theirs[dir] == "" {
					return store
				}
				return cmp.Or(theirs[dir], c.pnpmStore())
			})
			c.pointYarnBack(dir, cache)
		}
	}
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
	c.editNote(filepath.Join(dir, "node_modules", ".modules.yaml"), func(content string) string {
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
	return filepath.Join(cmp.Or(get("PNPM_HOME"), filepath.Join(cmp.Or(get("XDG_DATA_HOME"), data), "pnpm")), "store")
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
func (c *call) pointYarnBack(dir, cache string) {
	if c.env.Guest { // who cannot read the person's
		return
	}
	for _, name := range []string{".pnp.cjs", ".pnp.data.json"} {
		c.editNote(filepath.Join(dir, name), func(content string) string {
			own := filepath.Join(c.yarnFolder(), "cache")
			ours, err := filepath.Rel(dir, filepath.Join(cache, caches["YARN_GLOBAL_FOLDER"], "cache"))
			if err != nil {
				return content
			}
			theirs, err := filepath.Rel(dir, own)
			if err != nil {
				return content
			}
			// The path of a package with peers has, in place of its leading dots, a folder that counts them.
			from := strings.ReplaceAll(ours, "../", "")
			to := strings.Count(theirs, "../")
			archive := regexp.MustCompile(`(?:"(?:\.\./)+|(/__virtual__/[^/"]+/)(\d+)/)` + regexp.QuoteMeta(from) + `/([^/"]+\.zip)`)
			return archive.ReplaceAllStringFunc(content, func(found string) string {
				m := archive.FindStringSubmatch(found)
				if to == 0 || !exists(filepath.Join(own, m[3])) {
					return found
				}
				if m[1] == "" {
					return `"` + theirs + "/" + m[3]
				}
				depth, _ := strconv.Atoi(m[2]) // the pattern takes only digits
				return fmt.Sprintf("%s%d/%s/%s", m[1], depth+to-strings.Count(ours, "../"), strings.ReplaceAll(theirs, "../", ""), m[3])
			})
		})
	}
}
