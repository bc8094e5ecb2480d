// Package home is Remit's data folder: where it is, which server owns it, and
// how the other commands find that server.
//
// Start at [Open]. A server then takes the folder with [Home.Own], and other commands ask [Home.Server] for it.
package home

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// The files in the folder.
const (
	databaseFile     = "remit.db"
	keyFile          = "key"
	installationFile = "installation"
	locationFile     = "database"
	lockFile         = "lock"
	logFile          = "server.log"
	readyFile        = "ready"
	serverFile       = "server.json"
	tokenFile        = "token"
	agentTokenFile   = "agent-token"
)

// Dir returns the absolute path of the data folder, which may not exist yet:
// REMIT_HOME, or else remit in the user's data folder.
func Dir() (string, error) {
	if dir := os.Getenv("REMIT_HOME"); dir != "" {
		return filepath.Abs(dir)
	}
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		dir, err := os.UserConfigDir()
		if err != nil {
			return "", fmt.Errorf("cannot tell where to keep Remit's data, so set REMIT_HOME: %w", err)
		}
		return filepath.Join(dir, "remit"), nil
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("cannot tell where to keep Remit's data, so set REMIT_HOME: %w", err)
	}
	data := cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(user, ".local", "share"))
	return filepath.Abs(filepath.Join(data, "remit"))
}

// A Home is a data folder that exists, and that only its user can enter.
type Home struct {
	Dir string // without symlinks
	// Replica names one of several servers that share the folder, or is empty.
	Replica string
}

// Open returns the data folder, and makes it if need be.
func Open() (Home, error) {
	dir, err := Dir()
	if err != nil {
		return Home{}, err
	}
	h, err := At(dir)
	if err != nil {
		return Home{}, err
	}
	return h.As(os.Getenv("REMIT_REPLICA"))
}

// As returns the folder as the replica of that name has it: with a lock, tokens and a log of its own.
func (h Home) As(replica string) (Home, error) {
	h.Replica = replica
	if replica == "" {
		return h, nil
	}
	if !isReplicaName(replica) {
		const rule = "REMIT_REPLICA must be up to 100 letters, digits, dots, - and _, as a host's name is"
		return Home{}, fmt.Errorf("%s, and not %q", rule, replica)
	}
	if err := os.MkdirAll(h.path(""), 0o700); err != nil {
		return Home{}, fmt.Errorf("making the replica's folder: %w", err)
	}
	return h, nil
}

// isReplicaName reports whether a name is safe as a folder's.
func isReplicaName(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"
	return len(name) <= 100 && !strings.HasPrefix(name, ".") && strings.Trim(name, allowed) == ""
}

// At is Open for that folder.
func At(dir string) (Home, error) {
	resolved, err := makePrivate(dir)
	if err != nil {
		return Home{}, fmt.Errorf("cannot use the data folder (REMIT_HOME): %w", err)
	}
	return Home{Dir: resolved}, nil
}

// makePrivate sees to it that a folder exists and that only its user can enter it. It returns the real path.
func makePrivate(dir string) (string, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	if err := os.Chmod(dir, 0o700); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// Database is the path of the SQLite file.
func (h Home) Database() string { return filepath.Join(h.Dir, databaseFile) }

// Snapshots is the folder of the workspaces' saved versions.
func (h Home) Snapshots() string { return filepath.Join(h.Dir, "snapshots") }

// Log is the path of a background server's log.
func (h Home) Log() string { return h.path(logFile) }

// path returns where one of this server's own files lies. Each replica has a folder for its own.
func (h Home) path(name string) string {
	if h.Replica == "" {
		return filepath.Join(h.Dir, name)
	}
	return filepath.Join(h.Dir, "replicas", h.Replica, name)
}

// write replaces a file in one step, so that no reader and no crash sees half of it.
func (h Home) write(name string, data []byte) error {
	if err := writeAtomically(h.path(name), data, os.Rename); err != nil {
		return fmt.Errorf("writing %s in the data folder: %w", name, err)
	}
	return nil
}

// writeAtomically writes a temporary file to disk, and then has move put it in its place.
func writeAtomically(path string, data []byte, move func(from, to string) error) error {
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()

	if _, err := file.Write(data); err != nil {
		return err
	}
	if err := file.Sync(); err != nil {
		return err
	}
	if err := file.Close(); err != nil {
		return err
	}
	return move(file.Name(), path)
}
