package shell

import (
	"context"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/decide/judge"
	"remit/internal/lib/rooted"
	"remit/internal/lib/sandbox"
)

// mavenRepository returns the real path of the person's local repository, if the line runs Maven and may read that.
func (c *call) mavenRepository() string {
	if c.env.Guest || !slices.ContainsFunc(c.report.Needs.Managers, func(use judge.ManagerCall) bool { return use.Tool == "maven" }) {
		return ""
	}
	path := strings.Replace(c.ownSetting("maven", "settings localRepository"), "${user.home}", c.env.Scope.Home, 1)
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.env.Scope.Home, ".m2", "repository")
	}
	links, ok := linksIn(path)
	path = rooted.Resolve(path)
	closed := slices.Concat(c.env.Rejected, c.env.Scope.Roots, c.env.Scope.Open, c.env.Scope.Hidden, []string{c.env.Scope.Data})
	for _, other := range closed {
		touches := func(name string) bool { return sandbox.Within(name, other) || sandbox.Within(other, name) }
		if other != "" && (touches(path) || slices.ContainsFunc(links, func(link string) bool { return sandbox.Within(link, other) })) {
			return ""
		}
	}
	if !ok || c.env.Scope.IsSecret(path) {
		return ""
	}
	return path
}

// offerArtifacts puts the artifacts of the person's local repository into the workspace's, since
// Maven before 3.9 reads only one. Maven fetches what this fails to offer, or says that it is missing.
func (c *call) offerArtifacts(ctx context.Context, cache string) {
	theirs := c.mavenRepository()
	if theirs == "" || cache == "" {
		return
	}
	ours, err := rooted.Enter(cache, filepath.Join(cache, "maven"), true)
	if err == nil {
		defer ours.Close()
		err = c.offerFolder(ctx, theirs, ours, false)
	}
	if err != nil {
		slog.DebugContext(ctx, "not all of Maven's artifacts were offered", "error", err)
	}
}

// offerFolder links to what never changes. It copies what Maven may write anew: metadata, snapshots and what was built here.
func (c *call) offerFolder(ctx context.Context, theirs string, ours *os.Root, built bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	entries := firstEntries(theirs, -1)
	holdsBuilt := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "maven-metadata-local.xml" })
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(theirs, entry.Name())
		var err error
		switch {
		case strings.HasPrefix(name, ".") || isMavensNote(name):
		case entry.IsDir():
			_ = ours.Mkdir(name, 0o700) // it exists, or the next line says what is wrong
			var below *os.Root
			below, err = rooted.Folder(ours, name)
			if err == nil {
				err = c.offerFolder(ctx, path, below, holdsBuilt)
				below.Close()
			}
		case !entry.Type().IsRegular() || c.env.Scope.IsSecret(path):
		case built || strings.Contains(name, "-SNAPSHOT") || strings.HasPrefix(name, "maven-metadata"):
			err = copyIfNewer(path, ours, name)
		default:
			_ = ours.Symlink(path, name) // the workspace may have its own
		}
		if err != nil {
			return fmt.Errorf("offering %s: %w", name, err)
		}
	}
	return nil
}

// isMavensNote holds for the files that say where, and when, Maven has looked for an artifact.
func isMavensNote(name string) bool {
	return name == "_remote.repositories" || name == "resolver-status.properties" || strings.HasSuffix(name, ".lastUpdated")
}

func copyIfNewer(path string, dir *os.Root, name string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if old, err := dir.Lstat(name); err == nil && old.Mode().IsRegular() && !info.ModTime().After(old.ModTime()) {
		return nil
	}
	return replaceFile(dir, name, file, info)
}
