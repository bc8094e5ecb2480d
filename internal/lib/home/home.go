// Package home is Remit's data folder: where it is, which server owns it, and
// how the other commands find that server.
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
		return filepath.Join(dir, "remit"), err
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("cannot tell where to keep Remit's data, so set REMIT_HOME: %w", err)
	}
	return filepath.Abs(filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(user, ".local", "share")), "remit"))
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
		return h, err
	}
	return h.As(os.Getenv("REMIT_REPLICA"))
}

// As returns the folder as the replica of that name has it: with a lock, tokens and a log of its own.
func (h Home) As(replica string) (Home, error) {
	h.Replica = replica
	if replica == "" {
		return h, nil
	}
	if len(replica) > 100 || replica[0] == '.' || strings.Trim(replica, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_") != "" {
		return h, fmt.Errorf("REMIT_REPLICA must be up to 100 letters, digits, dots, - and _, as a host's name is, and not %q", replica)
	}
	return h, os.MkdirAll(h.path(""), 0o700)
}

// At is Open for that folder.
func At(dir string) (Home, error) {
	err := os.MkdirAll(dir, 0o700)
	if err == nil {
		err = os.Chmod(dir, 0o700)
	}
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return Home{}, fmt.Errorf("cannot use the data folder (REMIT_HOME): %w", err)
	}
	return Home{Dir: dir}, nil
}

// Database is the path of the SQLite file.
func (h Home) Database() string { return filepath.Join(h.Dir, databaseFile) }

// Snapshots is the folder of the workspaces' saved versions.
func (h Home) Snapshots() string { return filepath.Join(h.Dir, "snapshots") }

// Log is the path of a background server's log.
func (h Home) Log() string { return h.path(logFile) }

// path returns that of one of this server's own files.
func (h Home) path(name string) string {
	if h.Replica == "" {
		return filepath.Join(h.Dir, name)
	}
	return filepath.Join(h.Dir, "replicas", h.Replica, name)
}

// write replaces a file in one step, so that no reader and no crash sees half of it.
func (h Home) write(name string, data []byte) error {
	return put(h.path(name), data, os.Rename)
}

func put(path string, data []byte, move func(from, to string) error) error {
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(data)
	if err := cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return move(file.Name(), path)
}
