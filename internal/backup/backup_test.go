package backup_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"remit/internal/backup"
	"remit/internal/edge/wire"
	"remit/internal/lib/home"
	"remit/internal/lib/testenv"
	"remit/internal/server/servertest"
	"remit/internal/storage/store"
	"remit/internal/storage/store/storetest"
)

// rows returns each table's rows, in an order of their own.
func rows(w *world) map[string][]string {
	dump, err := store.OpenDump(w.Context(), cmp.Or(w.Config.Database, w.Config.Home.Database()))
	must(w.T, err)
	defer dump.Close()
	tables, err := dump.Tables(w.Context())
	must(w.T, err)
	all := map[string][]string{}
	for _, table := range tables {
		must(w.T, dump.Rows(w.Context(), table, func(p store.Part) error {
			for _, row := range p.Rows {
				all[table] = append(all[table], fmt.Sprint(row))
			}
			return nil
		}))
		slices.Sort(all[table])
	}
	maps.DeleteFunc(all, func(table string, _ []string) bool { return slices.Contains(backup.Transient, table) })
	return all
}

func TestABackupMovesEverythingToTheOtherDatabase(t *testing.T) {
	servertest.Each(t, func(w *world) {
		other := ""
		if !w.Server.DB.IsPostgres() {
			other = storetest.Postgres(w.T)
		}
		furnish(w)
		// No bytes, and a NULL, must stay apart.
		storetest.Exec(w.T, w.Server.DB,
			`INSERT INTO attachments SELECT 'empty', min(id), 0, 'empty.txt', 'text/plain', 0, '' FROM messages WHERE text = 'Done.'`)
		must(w.T, w.Server.Close())
		before := rows(w)
		moveTo(w, save(w), other)
		after := rows(w)
		for table := range before {
			if !slices.Equal(before[table], after[table]) {
				w.Errorf("%s has changed: %d rows, then %d", table, len(before[table]), len(after[table]))
			}
		}
		if len(before) < 20 || len(after) != len(before) {
			w.Errorf("%d tables had rows, and %d have", len(before), len(after))
		}
		start(w)
		useAll(w)
	})
}

func TestABackupOfABusyServerIsOfOneMoment(t *testing.T) {
	servertest.Each(t, func(w *world) {
		w.Write("count", "")
		w.Ends(w.Send("!echo >> count"), "", "done")
		var saving sync.WaitGroup
		path, saved := filepath.Join(w.TempDir(), "busy"), make(chan error, 1)
		saving.Go(func() {
			for range 5 {
				if err := installation(w).Write(w.Context(), path, "test"); err != nil {
					saved <- err
					return
				}
			}
			saved <- nil
		})
		for len(saved) == 0 {
			w.Ends(w.Send("!echo >> count"), "", "done")
		}
		saving.Wait()
		must(w.T, <-saved)
		moveTo(w, path, "")
		w.Start()
		if v := servertest.Get[wire.Verification](w, "/audit/verify"); !v.Intact {
			w.Errorf("the audit log: %+v", v)
		}
		for _, s := range list[wire.Snapshot](w, "/workspaces/"+w.Workspace+"/snapshots") {
			file := servertest.Get[wire.SavedFile](w, "/snapshots/"+s.ID+"/files?path=count")
			if status, content := w.Fetch("GET", "/api/v1/workspaces/"+w.Workspace+"/contents/"+file.Content, ""); status != 200 ||
				int64(len(content)) != file.Size {
				w.Errorf("the snapshot %s gives %d %q", s.ID, status, content)
			}
		}
	})
}

// rewritten returns a backup with other content, and a checksum that fits.
func rewritten(t *testing.T, whole []byte, old, with string) []byte {
	unzipped, err := gzip.NewReader(bytes.NewReader(whole))
	must(t, err)
	plain, err := io.ReadAll(unzipped)
	must(t, err)
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	_, err = zipped.Write(bytes.ReplaceAll(plain, []byte(old), []byte(with)))
	must(t, errors.Join(err, zipped.Close()))
	return out.Bytes()
}

func TestABadBackupChangesNothing(t *testing.T) {
	t.Parallel()
	w := servertest.New(t)
	w.Ends(w.Send("!touch a"), "", "done")
	path := save(w)
	must(t, w.Server.Close())
	whole, err := os.ReadFile(path)
	must(t, err)
	before := testenv.ReadTree(t, w.Config.Home.Dir)
	refused := func(what string, content []byte, want ...error) {
		must(t, os.WriteFile(path, content, 0o600))
		_, err := restore(t, path, installation(w), true)
		if err == nil || len(want) > 0 && !slices.ContainsFunc(want, func(e error) bool { return errors.Is(err, e) }) {
			t.Fatalf("%s gave %v", what, err)
		}
		before.MustBe(t, w.Config.Home.Dir, "after "+what)
	}
	refused("an empty file", nil, backup.ErrNotBackup)
	refused("a text", []byte("hello, this is no backup"), backup.ErrNotBackup)
	for at := len(whole) - 1; at > 10; at -= 1 + (len(whole)-at)/4 {
		refused(fmt.Sprint("a cut at ", at), whole[:at], backup.ErrDamaged)
		flipped := bytes.Clone(whole)
		flipped[at] ^= 0xff
		refused(fmt.Sprint("a wrong byte at ", at), flipped)
	}
	refused("a newer format", rewritten(t, whole, `"format":1`, `"format":9`), store.ErrNewer)
	refused("a newer schema", rewritten(t, whole, fmt.Sprintf(`"schema":%d`, store.Schema()), `"schema":99`), store.ErrNewer)
	refused("rows that do not fit", rewritten(t, whole, "opened_at", "opened_xx"))
}

func TestRestoringDeletesNothing(t *testing.T) {
	servertest.Each(t, func(w *world) {
		path, here := save(w), backup.Installation{Home: w.Config.Home}
		if _, err := restore(w.T, path, here, true); !errors.Is(err, home.ErrOwned) {
			w.Errorf("under a running server: %v", err)
		}
		if _, err := restore(w.T, path, backup.Installation{
			Home: newHome(w.T), Database: w.Config.Database,
		}, true); !errors.Is(err, backup.ErrDatabaseHasData) {
			w.Errorf("into a database in use: %v", err)
		}
		must(w.T, w.Server.Close())
		replica, err := here.Home.As("other")
		must(w.T, err)
		running, err := replica.Own(w.Context())
		must(w.T, err)
		if _, err := restore(w.T, path, here, true); !errors.Is(err, home.ErrOwned) {
			w.Errorf("under a running replica: %v", err)
		}
		must(w.T, errors.Join(running.Release(), os.RemoveAll(filepath.Join(here.Home.Dir, "replicas"))))
		before := testenv.ReadTree(w.T, here.Home.Dir)
		if _, err := restore(w.T, path, here, false); !errors.Is(err, backup.ErrHasData) {
			w.Errorf("unasked: %v", err)
		}
		before.MustBe(w.T, here.Home.Dir, "after the refusal")
		aside, err := restore(w.T, path, here, true)
		must(w.T, err)
		kept := testenv.ReadTree(w.T, aside)
		maps.DeleteFunc(before, func(name, _ string) bool {
			return filepath.Dir(name) == "." && !slices.Contains([]string{"key", "snapshots", "installation"}, name)
		})
		if len(kept.Differences(before)) > 0 {
			w.Errorf("the old data lacks %q", kept.Differences(before))
		}
	})
}

func TestNewerDataIsNotBackedUp(t *testing.T) {
	servertest.Each(t, func(w *world) {
		storetest.Exec(w.T, w.Server.DB, "INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)")
		dir := w.TempDir()
		if err := installation(w).Write(w.Context(), filepath.Join(dir, "b"), "test"); !errors.Is(err, store.ErrNewer) ||
			len(testenv.ReadTree(w.T, dir)) > 0 {
			w.Errorf("got %v", err)
		}
	})
}
