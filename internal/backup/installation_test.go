package backup_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remit/internal/lib/testenv"
	"remit/internal/server"
	"remit/internal/server/servertest"
	"remit/internal/storage/store"
	"remit/internal/storage/store/storetest"
)

func read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return content
}

// refusesToStart checks that no server starts, and that the error names the ways out.
func refusesToStart(w *world) {
	w.Helper()
	s, err := w.TryStart()
	if err == nil {
		w.Fatal("the server started", s.Close())
	}
	w.Says(err.Error(), "remit restore", "start afresh")
}

// keeps checks that the installation's backup leaves that file alone, and returns the reason.
func keeps(w *world, path string) string {
	w.Helper()
	before := read(w.T, path)
	err := installation(w).Write(w.Context(), path, "test")
	if err == nil || !bytes.Equal(before, read(w.T, path)) {
		w.Fatalf("the file was replaced, or the backup did not fail: %v", err)
	}
	return err.Error()
}

func TestALostDatabaseIsNoNewInstallation(t *testing.T) {
	t.Parallel()
	w := servertest.New(t)
	doc, database := w.Document("Plan", "Kept."), w.Config.Home.Database()
	path := save(w)
	foreign := servertest.New(t)
	must(t, foreign.Server.Close())
	for what, lose := range map[string]func(log []byte) error{
		"missing":  func([]byte) error { return os.Remove(database) },
		"empty":    func([]byte) error { return os.Truncate(database, 0) },
		"one byte": func([]byte) error { return os.Truncate(database, 1) },
		"cut":      func([]byte) error { return os.Truncate(database, 64<<10) },
		"foreign":  func([]byte) error { return os.WriteFile(database, read(t, foreign.Config.Home.Database()), 0o600) },
		"empty, beside its log": func(log []byte) error {
			return errors.Join(os.Truncate(database, 0), os.WriteFile(database+"-wal", log, 0o600))
		},
	} {
		t.Log(what)
		log := read(t, database+"-wal")
		must(t, w.Server.Close())
		must(t, lose(log))
		before := testenv.ReadTree(t, w.Config.Home.Dir)
		refusesToStart(w)
		w.Says(keeps(w, path), "remit restore")
		before.MustBe(t, w.Config.Home.Dir, "with a database that is "+what)

		_, err := restore(t, path, installation(w), true)
		must(t, err)
		w.Start()
		w.Reads(doc.ID, "dev", "Kept.\n")
	}
}

func TestAnySignOfUseKeepsAServerFromStartingAfresh(t *testing.T) {
	t.Parallel()
	w := servertest.New(t)
	w.Ends(w.Send("!touch a"), "", "done")
	used := w.Config.Home.Dir
	log := read(t, w.Config.Home.Database()+"-wal")
	must(t, errors.Join(w.Server.Close(), os.WriteFile(filepath.Join(used, "remit.db-wal"), log, 0o600)))
	for _, sign := range []string{"key", "snapshots", "server.json", "remit.db-wal", "installation"} {
		t.Log(sign)
		w.Config.Home = newHome(t)
		must(t, os.Rename(filepath.Join(used, sign), filepath.Join(w.Config.Home.Dir, sign)))
		refusesToStart(w)
	}
}

func TestAnotherDatabaseIsRefused(t *testing.T) {
	servertest.Each(t, func(w *world) {
		fresh := func() string {
			if strings.HasPrefix(w.Config.Database, "postgres") {
				return storetest.Postgres(w.T)
			}
			return filepath.Join(w.TempDir(), "other.db")
		}
		w.Ends(w.Send("!touch a"), "", "done")
		own, path, empty := w.Config.Database, save(w), fresh()
		foreign := servertest.New(w.T, func(c *server.Config) { c.Database = fresh() })
		must(w.T, errors.Join(w.Server.Close(), foreign.Server.Close()))
		for _, marked := range []bool{true, false} { // the first release left no mark
			if !marked {
				must(w.T, os.Remove(filepath.Join(w.Config.Home.Dir, "installation")))
			}
			for _, w.Config.Database = range []string{empty, foreign.Config.Database, ""} {
				refusesToStart(w)
			}
		}
		w.Config.Database = own
		start(w)
		must(w.T, w.Server.Close())

		w.Config.Database = empty
		_, err := restore(w.T, path, installation(w), true)
		must(w.T, err)
		start(w)
	})
}

func TestAFirstStartThatWasCutShortGoesOn(t *testing.T) {
	t.Parallel()
	// Each step is what a first start has done by some moment.
	steps := []func(dir string) error{
		func(dir string) error { return os.WriteFile(filepath.Join(dir, "remit.db"), nil, 0o600) },
		func(dir string) error {
			db, err := store.Open(t.Context(), filepath.Join(dir, "remit.db"))
			if err != nil {
				return err
			}
			return db.Close()
		},
		func(dir string) error { return os.WriteFile(filepath.Join(dir, "key"), make([]byte, 32), 0o600) },
	}
	for done := range steps {
		servertest.New(t, func(c *server.Config) {
			for _, step := range steps[:done+1] {
				must(t, step(c.Home.Dir))
			}
		})
	}
}

func TestABackupReplacesOnlyItsOwnInstallations(t *testing.T) {
	t.Parallel()
	w, other := servertest.New(t), servertest.New(t)
	path := save(w)
	w.Says(keeps(other, path), "another installation")
	for i, content := range []string{"", "an essay"} {
		file := filepath.Join(t.TempDir(), fmt.Sprint(i))
		must(t, os.WriteFile(file, []byte(content), 0o600))
		w.Says(keeps(w, file), "not a backup")
	}

	moveTo(w, path, "")
	start(w)
	must(t, installation(w).Write(t.Context(), path, "test"))

	// The backup now has the only copy of the key that opens the stored secrets.
	must(t, errors.Join(w.Server.Close(), os.Remove(filepath.Join(w.Config.Home.Dir, "key"))))
	start(w)
	w.Says(keeps(w, path), "another key")
}

func TestWhatARestoreMovedAsideCanBePutBack(t *testing.T) {
	t.Parallel()
	w := servertest.New(t)
	doc := w.Document("Plan", "Kept.")
	must(t, w.Server.Close())
	aside, err := restore(t, save(servertest.New(t)), installation(w), true)
	must(t, err)

	old, err := os.ReadDir(aside)
	must(t, err)
	for _, file := range old {
		place := filepath.Join(w.Config.Home.Dir, file.Name())
		must(t, os.RemoveAll(place))
		must(t, os.Rename(filepath.Join(aside, file.Name()), place))
	}
	w.Start()
	w.Reads(doc.ID, "dev", "Kept.\n")
}
