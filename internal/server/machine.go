package server

import (
	"cmp"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"remit/internal/account/workspace"
	"remit/internal/lib/rooted"
)

// thisMachine finds the folders that bear on every workspace, with their links resolved.
func thisMachine(c Config) (workspace.Machine, error) {
	userHome := c.UserHome
	if userHome == "" {
		var err error
		userHome, err = os.UserHomeDir()
		if err != nil {
			return workspace.Machine{}, fmt.Errorf("finding the home folder: %w", err)
		}
	}
	managed, err := filepath.Abs(cmp.Or(c.Workspaces, c.Home.Dir+"-workspaces"))
	if err != nil {
		return workspace.Machine{}, fmt.Errorf("finding the folder of the managed workspaces: %w", err)
	}
	exe, err := os.Executable()
	if err != nil {
		return workspace.Machine{}, fmt.Errorf("finding Remit's own program: %w", err)
	}
	m := workspace.Machine{Home: resolved(userHome), Data: c.Home.Dir, Managed: resolved(managed), Exe: exe, PID: os.Getpid()}
	if rooted.Within(m.Managed, m.Data) || rooted.Within(m.Data, m.Managed) || rooted.Within(m.Home, m.Managed) {
		return workspace.Machine{}, fmt.Errorf(
			"REMIT_WORKSPACES must name a folder of its own, apart from the data folder %s and not above the home folder", m.Data)
	}
	return m, nil
}

// resolved follows the links in a folder's path, if the folder exists. A service may have no home folder,
// and that of the managed workspaces is made with the first of them.
func resolved(dir string) string {
	target, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return dir
	}
	return target
}

// cacheDir holds the workspaces' caches. Commands write to it, so it lies outside the data folder.
func cacheDir(c Config, m workspace.Machine) string {
	dir, err := os.UserCacheDir()
	if err != nil || c.UserHome != "" {
		dir = filepath.Join(m.Home, ".cache")
	}
	return filepath.Join(dir, "remit-workspaces")
}

// userName is the name that the first start gives the owner.
func userName() string {
	u, err := user.Current()
	if err != nil {
		return "Owner"
	}
	name, _, _ := strings.Cut(u.Name, ",")
	return cmp.Or(name, u.Username)
}
