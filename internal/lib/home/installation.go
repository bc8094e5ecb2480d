package home

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A History is what the folder shows of the servers that have used it.
type History struct {
	// Installation is the id of the database that the folder belongs to. The first release noted none.
	Installation string
	// Workspaces are the ids of those that have saved versions.
	Workspaces []string
	// Served is set if a server has got ready here.
	Served bool
	// Elsewhere is set if the last server's database was not the folder's own.
	Elsewhere bool
	// HasKey is set if the key exists. The first start makes it early, so that start may not have finished.
	HasKey bool
}

// History looks for every sign of earlier use.
func (h Home) History() (History, error) {
	var past History
	id, err := os.ReadFile(filepath.Join(h.Dir, installationFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return History{}, fmt.Errorf("reading which installation the data folder belongs to: %w", err)
	}
	past.Installation = strings.TrimSpace(string(id))
	stores, err := os.ReadDir(h.Snapshots())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return History{}, fmt.Errorf("listing the saved versions: %w", err)
	}
	for _, store := range stores {
		if store.IsDir() {
			past.Workspaces = append(past.Workspaces, store.Name())
		}
	}
	past.Served = past.Installation != "" || len(past.Workspaces) > 0
	for _, one := range h.allReplicas() {
		past.Served = past.Served || exists(one.path(serverFile))
	}
	_, past.Elsewhere = h.OtherDatabase()
	past.HasKey = exists(filepath.Join(h.Dir, keyFile))
	return past, nil
}

// exists counts a file that cannot be looked at as one that is there.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// BelongTo notes the installation whose database goes with the folder's key and saved versions.
func (h Home) BelongTo(installation string) error {
	path := filepath.Join(h.Dir, installationFile)
	noted, _ := os.ReadFile(path) // one that cannot be read is written again
	if strings.TrimSpace(string(noted)) == installation {
		return nil
	}
	if err := writeAtomically(path, []byte(installation+"\n"), os.Rename); err != nil {
		return fmt.Errorf("noting which installation the data folder belongs to: %w", err)
	}
	return nil
}
