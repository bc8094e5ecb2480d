package storetest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"remit/internal/storage/store"
)

// Migrated writes an SQLite file that has all tables and no data. Migrating is half of a server's first start,
// so it is done once for all tests of a package.
func Migrated(t testing.TB, path string) {
	t.Helper()
	content, err := migratedOnce()
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
}

var migratedOnce = sync.OnceValues(migrate)

// migrate returns the bytes of a new SQLite database.
func migrate() ([]byte, error) {
	dir, err := os.MkdirTemp("", "remit-migrated-")
	if err != nil {
		return nil, fmt.Errorf("making a folder for the database: %w", err)
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "remit.db")
	db, err := store.Open(context.Background(), path)
	if err != nil {
		return nil, err
	}
	if err := db.Close(); err != nil { // this moves the write-ahead log into the file
		return nil, fmt.Errorf("closing the database: %w", err)
	}
	return os.ReadFile(path)
}
