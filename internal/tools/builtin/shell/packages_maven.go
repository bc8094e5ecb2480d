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

	"remit/internal/lib/rooted"
	"remit/internal/lib/sandbox"
)

// mavenRepository returns the real path of the person's local repository, if the line runs Maven and may read that.
func (c *call) mavenRepository() string {
	if c.env.NotAdmin || !c.runsManager("maven") {
		return ""
	}
	path := strings.Replace(c.ownSetting("maven", "settings localRepository"), "${user.home}", c.env.Scope.Home, 1)
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.env.Scope.Home, ".m2", "repository")
	}
	links, ok := linksIn(path)
	path = rooted.Resolve(path)
	if !ok || c.env.Scope.IsSecret(path) {
		return ""
	}
	// It must have nothing to do with a rejected path, a workspace or Remit's data.
	scope := c.env.Scope
	for _, other := range slices.Concat(c.env.Rejected, scope.Roots, scope.Open, scope.Hidden, []string{scope.Data}) {
		if other == "" {
			continue
		}
		overlaps := sandbox.Within(path, other) || sandbox.Within(other, path)
		leadsThrough := slices.ContainsFunc(links, func(link string) bool { return sandbox.Within(link, other) })
		if overlaps || leadsThrough {
			return ""
		}
	}
	return path
}

// offerArtifacts puts the artifacts of the person's local repository into the workspace's, since
// Maven before 3.9 reads only one. Maven fetches what this fails to offer, or says that it is missing.
func (c *call) offerArtifacts(ctx context.Context) {
	theirs := c.mavenRepository()
	if theirs == "" || c.cache == "" {
		return
	}
	ours, err := rooted.Enter(c.cache, filepath.Join(c.cache, "maven"), true)
	if err != nil {
		slog.DebugContext(ctx, "the workspace's Maven repository was not opened", "error", err)
		return
	}
	defer ours.Close()
	if err := c.offerFolder(ctx, theirs, ours, false); err != nil {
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
			err = c.offerSubfolder(ctx, path, ours, holdsBuilt)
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

func (c *call) offerSubfolder(ctx context.Context, theirs string, parent *os.Root, built bool) error {
	name := filepath.Base(theirs)
	_ = parent.Mkdir(name, 0o700) // it exists, or the next line says what is wrong
	ours, err := rooted.Folder(parent, name)
	if err != nil {
		return err
	}
	defer ours.Close()
	return c.offerFolder(ctx, theirs, ours, built)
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
