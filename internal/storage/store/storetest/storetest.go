// Package storetest gives tests an empty database of each kind.
package storetest

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5"

	"remit/internal/lib/testenv"
	"remit/internal/storage/store"
)

// Locations runs the test once on SQLite and once on the PostgreSQL server that
// REMIT_TEST_POSTGRES names, with the location of a new database.
func Locations(t *testing.T, test func(t *testing.T, location string)) {
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		test(t, filepath.Join(t.TempDir(), "remit.db"))
	})
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		test(t, Postgres(t))
	})
}

// Each is Locations with the database open.
func Each(t *testing.T, test func(t *testing.T, db *store.DB)) {
	Locations(t, func(t *testing.T, location string) { test(t, Open(t, location)) })
}

// Open opens a database until the test ends.
func Open(t testing.TB, location string) *store.DB {
	t.Helper()
	db, err := store.Open(t.Context(), location)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := db.Close(); err != nil {
			t.Error(err)
		}
	})
	return db
}

// Exec changes the database behind the product's back.
func Exec(t testing.TB, db *store.DB, statement string) {
	t.Helper()
	err := db.Write(t.Context(), func(tx *store.Tx) error {
		_, err := tx.ExecContext(t.Context(), statement)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

// Postgres returns the location of a new PostgreSQL database.
func Postgres(t *testing.T) string {
	server := os.Getenv("REMIT_TEST_POSTGRES")
	if server == "" {
		testenv.Missing(t, "REMIT_TEST_POSTGRES does not name a PostgreSQL server")
	}
	location, err := url.Parse(server)
	if err != nil {
		t.Fatal(err)
	}
	run := func(statement string) {
		ctx := context.WithoutCancel(t.Context())
		conn, err := pgx.Connect(ctx, server)
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close(ctx)
		if _, err := conn.Exec(ctx, statement); err != nil {
			t.Fatal(err)
		}
	}
	name := store.NewID("test")
	run("CREATE DATABASE " + name)
	t.Cleanup(func() { run("DROP DATABASE " + name + " WITH (FORCE)") })
	location.Path = name
	return location.String()
}
