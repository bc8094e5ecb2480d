package shell

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"remit/internal/decide/policy"
	"remit/internal/lib/rooted"
)

// pnpm, Bun and uv install a package as hard links to the person's store. A write to such
// a file would change the package in all their projects, and undo would restore only this one.

// installedPath matches a path in a folder of installed packages, also inside an inline script.
var installedPath = regexp.MustCompile(`[^\s'"=(),;<>|&]*\b(?:node_modules|site-packages)/[^\s'"(),;<>|&]+`)

// unshareInstalledFiles replaces each installed file that the line may write with a copy, so that the store keeps the original.
func (c *call) unshareInstalledFiles() error {
	if c.env.ReadOnly {
		return nil
	}
	for _, path := range c.installedWrites() {
		root := c.rootOf(path)
		if root == "" {
			continue
		}
		err := filepath.WalkDir(path, func(file string, entry fs.DirEntry, _ error) error {
			if entry == nil || !entry.Type().IsRegular() {
				return nil
			}
			return unshareFile(root, file)
		})
		if err != nil {
			return fmt.Errorf("copying %s, which is shared with a store of packages: %w", c.shortPath(path), err)
		}
	}
	return nil
}

// installedWrites returns the real paths of the installed files and packages that the line writes,
// and of those that it names beside code that the judge cannot read.
func (c *call) installedWrites() []string {
	var paths []string
	for _, f := range slices.Concat(c.report.Findings, c.named) {
		if f.Action == policy.Write && !f.Moves && installedPath.MatchString(filepath.ToSlash(f.Path())) {
			paths = append(paths, f.Path())
		}
	}
	if c.fullyJudged() {
		return paths
	}
	for _, path := range installedPath.FindAllString(c.Command, maxPaths) {
		if !filepath.IsAbs(path) {
			path = filepath.Join(c.env.Scope.Dir, path)
		}
		path = rooted.Resolve(path)
		if isRegularFile(path) || isInPackage(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// isInPackage tells a package's folder, or one in it, from one that holds many packages, such as .pnpm or @types.
func isInPackage(path string) bool {
	name := filepath.Base(path)
	holdsMany := name == "node_modules" || strings.ContainsAny(name[:1], ".@")
	return isDir(path) && installedPath.MatchString(filepath.ToSlash(path)) && !holdsMany
}

// unshareFile replaces a file that has other names with a copy.
func unshareFile(top, path string) error {
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	if !rooted.HasOtherNames(info) {
		return nil
	}
	dir, err := rooted.Enter(top, filepath.Dir(path), false)
	if err != nil {
		return fmt.Errorf("opening its folder: %w", err)
	}
	defer dir.Close()
	file, err := rooted.Open(dir, info.Name(), info)
	if err != nil {
		return fmt.Errorf("opening it: %w", err)
	}
	defer file.Close()
	return replaceFile(dir, info.Name(), file, info)
}
