package backup_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remit/internal/server/servertest"
	"remit/internal/storage/store/storetest"
)

func manyRows() string {
	csv := []byte("Key,N\n")
	for i := range 3000 {
		csv = fmt.Appendf(csv, "key-%d,%d\n", i, i)
	}
	return string(csv)
}

// zeroPage zeroes the page of the SQLite file that holds a text.
func zeroPage(w *world, text string) {
	const pageSize = 4096
	database := read(w.T, w.Config.Home.Database())
	start := bytes.Index(database, []byte(text)) / pageSize * pageSize
	clear(database[start : start+pageSize])
	must(w.T, os.WriteFile(w.Config.Home.Database(), database, 0o600))
}

func TestDamagedDataNeverReplacesAGoodBackup(t *testing.T) {
	t.Parallel()
	pack := func(w *world) string { return filepath.Join(w.Config.Home.Snapshots(), w.Workspace, "1.pack") }
	for what, c := range map[string]struct {
		spoil func(*world)
		told  string
	}{
		"a page of rows":   {func(w *world) { zeroPage(w, "key-1500") }, "“Orders”"},
		"a page of a chat": {func(w *world) { zeroPage(w, "What was said") }, "database"},
		"lost saved files": {func(w *world) { must(w.T, os.RemoveAll(w.Config.Home.Snapshots())) }, "saved versions"},
		"a cut pack":       {func(w *world) { must(w.T, os.Truncate(pack(w), 10)) }, "saved versions"},
		"a byte of a file": {func(w *world) {
			must(w.T, os.WriteFile(pack(w), bytes.Replace(read(w.T, pack(w)), []byte("essay"), []byte("esszy"), 1), 0o600))
		}, "a.txt"},
	} {
		t.Run(what, func(t *testing.T) {
			t.Parallel()
			w := servertest.New(t)
			w.Import("Orders", manyRows())
			w.Write("a.txt", "an essay")
			w.Ends(w.Send("!touch b # What was said"), "", "done")
			path := save(w)
			must(t, w.Server.Close())
			c.spoil(w)
			w.Says(keeps(w, path), "damaged", c.told)
		})
	}
}

// PostgreSQL reads a zeroed page as an empty one, so its rows are simply gone.
func TestRowsThatHaveGoneAreNoticed(t *testing.T) {
	t.Parallel()
	w := servertest.New(t, servertest.OnPostgres(t))
	w.Import("Orders", orders)
	path := save(w)
	storetest.Exec(t, w.Server.DB, "SET LOCAL session_replication_role = replica; DELETE FROM records")
	w.Says(keeps(w, path), "lost rows of its table records")
}

func TestCollectedVersionsAreNoDamage(t *testing.T) {
	t.Parallel()
	w := servertest.New(t)
	w.Ends(w.Send("!echo old > a"), "", "done")
	for _, table := range []string{"snapshots", "steps"} {
		storetest.Exec(t, w.Server.DB, "UPDATE "+table+" SET created_at = 1")
	}
	w.Ends(w.Send("!echo new >> a"), "", "done")
	must(t, w.Server.Parts.Versions.Collect(t.Context()))
	damage, err := installation(w).Examine(t.Context())
	if err != nil || len(damage) > 0 {
		t.Errorf("got %q, %v", damage, err)
	}
}

func TestWhatIsLeftOfDamagedDataIsSavedApart(t *testing.T) {
	servertest.Each(t, func(w *world) {
		w.Import("Orders", manyRows())
		path := save(w)
		doc := w.Document("Later", "Came after the good backup.")
		storetest.Exec(w.T, w.Server.DB, "DELETE FROM row_chunks WHERE last_row = 3000")
		w.Says(keeps(w, path), "“Orders”", path+".damaged")
		if why := keeps(w, path); strings.Contains(why, "not a backup") {
			w.Errorf("the second time: %s", why)
		}
		moveTo(w, path+".damaged", "")
		start(w)
		w.Reads(doc.ID, "dev", "Came after the good backup.\n")
	})
}
