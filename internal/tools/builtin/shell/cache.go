package shell

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"remit/internal/lib/rooted"
)

// cacheOf returns the real path of a workspace's cache, or nothing if there is no folder for caches.
func (s *Shell) cacheOf(workspaceID string) string {
	if s.config.CacheDir == "" {
		return ""
	}
	return filepath.Join(rooted.Resolve(s.config.CacheDir), "workspace-"+url.QueryEscape(workspaceID))
}

// makeCache makes the call's cache, if it has one.
func (c *call) makeCache() error {
	if c.cache == "" {
		return nil
	}
	if err := os.MkdirAll(c.cache, 0o700); err != nil {
		return fmt.Errorf("making the workspace's cache: %w", err)
	}
	root, err := os.OpenRoot(c.cache) // since commands can plant links in it
	if err != nil {
		return fmt.Errorf("opening the workspace's cache: %w", err)
	}
	defer root.Close()
	c.linkCargoSettings(root)
	return nil
}

// linkCargoSettings links to the person's settings from the cache, since Cargo looks for both in one folder.
func (c *call) linkCargoSettings(cache *os.Root) {
	for _, name := range []string{"config", "config.toml", "credentials", "credentials.toml"} {
		theirs := filepath.Join(c.cargoHome(), name)
		if !exists(theirs) {
			continue
		}
		link := filepath.Join("cargo", name)
		if old, err := cache.Readlink(link); err == nil && old != theirs { // another shell has another CARGO_HOME
			_ = cache.Remove(link)
		}
		_ = cache.Mkdir("cargo", 0o700) // both are there from the second command on
		_ = cache.Symlink(theirs, link)
	}
}
