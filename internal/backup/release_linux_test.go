package backup_test

import (
	"archive/zip"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"remit/internal/account/provider"
	"remit/internal/backup"
	"remit/internal/edge/wire"
	"remit/internal/lib/home"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server"
	"remit/internal/server/servertest"
	"remit/internal/storage/store/storetest"
)

var release = flag.String("release", "", "write testdata/`NAME`.zip, as the data of this release")

// Stored data names folders by their paths, so each release's is written and opened in one place.
const place = "/tmp/remit-release"

// occupy returns a world in that place, whose server has not started.
func occupy(t *testing.T) *world {
	lock := flock.New(place+".lock", flock.SetPermissions(0o644))
	must(t, lock.Lock())
	must(t, os.RemoveAll(place))
	t.Cleanup(func() { must(t, errors.Join(os.RemoveAll(place), lock.Unlock())) })
	w := &world{T: t, Model: modeltest.New(t), Dir: filepath.Join(place, "project")}
	w.Config = server.Config{
		Home: home.Home{Dir: filepath.Join(place, "data")}, UserHome: place, Addr: "127.0.0.1:0",
		Providers: provider.Config{Environment: provider.Environment{
			"model": "anthropic/scripted", "anthropic_key": "test-key", "anthropic_base_url": w.Model.URL,
		}},
		// Its cards wait, and its task is not due, whenever it is opened.
		CardLife: 200 * 365 * 24 * time.Hour, Clock: func() time.Time { return time.Date(2200, 1, 4, 12, 0, 0, 0, time.UTC) },
	}
	return w
}

func TestWriteThisReleasesData(t *testing.T) {
	if *release == "" {
		return
	}
	w := occupy(t)
	must(t, errors.Join(os.MkdirAll(w.Dir, 0o755), os.MkdirAll(w.Config.Home.Dir, 0o700)))
	start(w)
	w.Workspace = servertest.Call[wire.Workspace](w, "POST", "/workspaces", wire.OpenWorkspace{Folder: w.Dir, Path: "/usr/bin:/bin"}).ID
	w.NewConversation()
	furnish(w)
	must(t, installation(w).Write(t.Context(), filepath.Join(place, "backup"), *release))
	must(t, errors.Join(w.Server.Close(), os.RemoveAll(filepath.Join(place, ".cache")), os.MkdirAll("testdata", 0o755)))
	file, err := os.Create(filepath.Join("testdata", *release+".zip"))
	must(t, err)
	zipped := zip.NewWriter(file)
	must(t, errors.Join(zipped.AddFS(os.DirFS(place)), zipped.Close(), file.Close()))
}

// changeTable builds on the rows that a release has stored, and then damages them.
func changeTable(w *world) {
	id := find(w, "/workspaces/"+w.Workspace+"/records", func(r wire.Record) bool { return r.Name == "Orders" }).ID
	sums := w.Create(wire.NewRecord{Kind: "dashboard", Name: "Sums", View: wire.View{Table: id, Charts: []wire.Chart{{Sum: "id"}}}})
	edits := wire.RowEdits{Rows: []wire.RowEdit{{Cells: map[string]string{"id": "0.5"}}}}
	servertest.Call[wire.Record](w, "PATCH", "/records/"+id+"/rows", edits)
	renamed := wire.NewColumns{Columns: []wire.Column{{Name: "n", Type: "number", Was: "id"}, {Name: "note", Type: "text"}}}
	renamed.Digest = servertest.Call[wire.Review](w, "PUT", "/records/"+id+"/columns", renamed).Digest
	servertest.Call[wire.Review](w, "PUT", "/records/"+id+"/columns", renamed)
	w.Reads(id, "dev", "n,note\n1,café\n2,\n0.5,\n")
	if shown := w.Record(sums.ID, "dev"); len(shown.Charts) != 1 || shown.Charts[0][0].Value != "3.5" {
		w.Errorf("the dashboard is %+v", shown)
	}
	path := save(w)

	for _, damage := range []string{
		"UPDATE row_chunks SET data = CAST(substr(data, 1, 5) || zeroblob(length(data) - 5) AS BLOB)",
		"DELETE FROM row_chunks",
	} {
		storetest.Exec(w.T, w.Server.DB, damage)
		servertest.Refused[servertest.None](w, "damaged", "GET", "/records/"+id+"/export?environment=live", nil)
		w.Says(keeps(w, path), "“Orders”")
	}
}

// Each file in testdata holds a release's data folder, a backup of it, and its workspace. None is
// ever written again once its release is out. The next one's is added with
//
//	go test ./internal/backup -run WriteThisRelease -release NAME
func TestEveryReleasesDataOpensWhole(t *testing.T) {
	t.Parallel()
	releases, _ := filepath.Glob("testdata/*.zip")
	if len(releases) == 0 {
		t.Fatal("no release's data is kept")
	}
	for _, name := range releases {
		for _, from := range []string{"folder", "backup"} {
			t.Run(filepath.Base(name)+"/"+from, func(t *testing.T) {
				w := occupy(t)
				kept, err := zip.OpenReader(name)
				must(t, err)
				must(t, errors.Join(os.CopyFS(place, kept), kept.Close()))
				for _, file := range []string{"a.txt", "old.txt"} { // whatever the umask
					must(t, os.Chmod(filepath.Join(w.Dir, file), 0o644))
				}
				w.Says(keeps(servertest.New(t), filepath.Join(place, "backup")), "another installation")
				if from == "backup" {
					_, err := restore(t, filepath.Join(place, "backup"), backup.Installation{Home: w.Config.Home}, true)
					must(t, err)
				}
				must(t, installation(w).Write(t.Context(), filepath.Join(place, "backup"), "test")) // before it is migrated
				start(w)
				useAll(w)
				changeTable(w)
			})
		}
	}
}
