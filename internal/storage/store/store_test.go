package store_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"remit/internal/storage/audit"
	"remit/internal/storage/feed"
	"remit/internal/storage/store"
	"remit/internal/storage/store/storetest"
)

func record(t *testing.T, db *store.DB, then error) error {
	return db.Write(t.Context(), func(tx *store.Tx) error {
		audit.Record(t.Context(), tx, audit.Act{Actor: audit.System, Action: "test.ran"})
		feed.Append(t.Context(), tx, feed.Event{Kind: feed.Settings})
		tx.Last(func() error { return then })
		return nil
	})
}

func TestWritersAtOnceLeaveOneChainAndNoGap(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		const writers = 60
		errUndone := errors.New("undone")
		var work sync.WaitGroup
		defer work.Wait()
		for range writers {
			work.Go(func() {
				if failed, kept := record(t, db, errUndone), record(t, db, nil); !errors.Is(failed, errUndone) || kept != nil {
					t.Errorf("got %v and %v", failed, kept)
				}
			})
		}
		var seen int64
		errAll := errors.New("all seen")
		err := feed.Follow(t.Context(), db, 0, time.Minute, func(events []feed.Event) error {
			for _, e := range events {
				seen++
				if e.Seq != seen || e.Kind != feed.Settings {
					t.Errorf("event %d is %+v", seen, e)
				}
			}
			if len(events) == 0 || seen >= writers {
				return errAll
			}
			return nil
		})
		v, verifyErr := audit.Verify(t.Context(), db.Read)
		if !errors.Is(err, errAll) || verifyErr != nil || seen != writers || v.Entries != writers || v.Altered != 0 {
			t.Errorf("saw %d events (%v), and the chain is %+v (%v)", seen, err, v, verifyErr)
		}
	})
}

func TestAWriterThatPanicsLosesNothingThatWasAcknowledged(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		var work sync.WaitGroup
		var acknowledged atomic.Int64
		for i := range 60 {
			work.Go(func() {
				defer func() {
					if cause := recover(); (cause != nil) != (i%20 == 0) {
						t.Errorf("writer %d ended with the panic %v", i, cause)
					}
				}()
				err := db.Write(t.Context(), func(tx *store.Tx) error {
					audit.Record(t.Context(), tx, audit.Act{Actor: audit.System, Action: "test.ran"})
					tx.Last(func() error { _ = 1 / (i % 20); return nil })
					return nil
				})
				if err == nil {
					acknowledged.Add(1)
				}
			})
		}
		work.Wait()
		err := record(t, db, nil)
		v, _ := audit.Verify(t.Context(), db.Read)
		if err != nil || v.Entries != acknowledged.Load()+1 || v.Altered != 0 || v.Entries != 58 {
			t.Errorf("%d writes were acknowledged, and the chain is %+v (%v)", acknowledged.Load()+1, v, err)
		}
	})
}

func TestDataIsKeptAndNewerDataIsLeftAlone(t *testing.T) {
	storetest.Locations(t, func(t *testing.T, location string) {
		db := storetest.Open(t, location)
		if err := errors.Join(record(t, db, nil), db.Close()); err != nil {
			t.Fatal(err)
		}
		db = storetest.Open(t, location)
		if v, err := audit.Verify(t.Context(), db.Read); v.Entries != 1 {
			t.Fatalf("after opening again: %+v, %v", v, err)
		}
		storetest.Exec(t, db, "INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)")
		if err := db.Close(); err != nil {
			t.Fatal(err)
		}
		before, _ := os.ReadFile(location) // for SQLite
		_, err := store.Open(t.Context(), location)
		if after, _ := os.ReadFile(location); !errors.Is(err, store.ErrNewer) || string(after) != string(before) {
			t.Errorf("got %v, and the file went from %d to %d bytes", err, len(before), len(after))
		}
	})
}

func TestSQLiteNeedsNoIndexForTheNumbersOfEntriesAndEvents(t *testing.T) {
	db := storetest.Open(t, filepath.Join(t.TempDir(), "a.db"))
	var tables, indexes int
	row := db.Read.QueryRowContext(t.Context(),
		`SELECT sum(type = 'table'), sum(name LIKE 'sqlite_autoindex%') FROM sqlite_master WHERE tbl_name IN ('audit_entries', 'events')`)
	if err := row.Scan(&tables, &indexes); err != nil || tables != 2 || indexes != 0 {
		t.Errorf("%d tables have %d such indexes (%v)", tables, indexes, err)
	}
}

func TestAFailedCommitKeepsNothingAndLetsTheNextOneThrough(t *testing.T) {
	db := storetest.Open(t, filepath.Join(t.TempDir(), "a.db"))
	storetest.Exec(t, db, "CREATE TABLE orphans (parent BIGINT REFERENCES head (id) DEFERRABLE INITIALLY DEFERRED)")
	refused := db.Write(t.Context(), func(tx *store.Tx) error {
		audit.Record(t.Context(), tx, audit.Act{Actor: audit.System, Action: "test.ran"})
		_, err := tx.ExecContext(t.Context(), "INSERT INTO orphans VALUES (2)")
		return err
	})
	err := record(t, db, nil)
	v, _ := audit.Verify(t.Context(), db.Read)
	if refused == nil || !strings.Contains(refused.Error(), "committing") || err != nil || v.Entries != 1 {
		t.Errorf("got %v and then %v, and the chain is %+v", refused, err, v)
	}
}

func TestAnyPathOpensAndAnythingElseSaysWhy(t *testing.T) {
	dir := t.TempDir()
	if err := record(t, storetest.Open(t, filepath.Join(dir, "a b?c#d%20é.db")), nil); err != nil {
		t.Error(err)
	}
	notes := filepath.Join(dir, "notes.txt")
	if err := os.WriteFile(notes, []byte(strings.Repeat("text ", 100)), 0o600); err != nil {
		t.Fatal(err)
	}
	for location, want := range map[string]string{
		"mysql://host/db":                    "not supported",
		notes:                                "not a database",
		filepath.Join(dir, "absent", "a.db"): "absent",
	} {
		if _, err := store.Open(t.Context(), location); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", location, err, want)
		}
	}
}
