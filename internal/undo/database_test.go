package undo_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/lib/testenv"
	"remit/internal/server/servertest"
)

// An app is another process, which keeps app.db open in WAL mode.
type app struct {
	project
	process *exec.Cmd
	input   io.WriteCloser
	output  *bufio.Reader
}

const runsQueries = `
import sqlite3, sys
db = sqlite3.connect("app.db", isolation_level=None)
db.execute("pragma journal_mode=wal")
for query in sys.stdin:
    print(*(row[0] for row in db.execute(query)), flush=True)
`

func (d project) startApp() app {
	a := app{project: d, process: exec.CommandContext(d.Context(), testenv.Program(d.T, "python3"), "-c", runsQueries)}
	a.process.Dir, a.process.Stderr = d.Dir, os.Stderr
	input, err := a.process.StdinPipe()
	servertest.Must(d.T, err)
	output, err := a.process.StdoutPipe()
	servertest.Must(d.T, err)
	a.input, a.output = input, bufio.NewReader(output)
	servertest.Must(d.T, a.process.Start())
	d.Cleanup(a.crash)
	return a
}

func (a app) query(query string) string {
	a.Helper()
	fmt.Fprintln(a.input, query)
	answer, err := a.output.ReadString('\n')
	servertest.Must(a.T, err)
	return strings.TrimSpace(answer)
}

// crash leaves the side files as they are.
func (a app) crash() {
	_ = a.process.Process.Kill() // it may have ended
	_ = a.process.Wait()
}

func (d project) rowsAre(want string) {
	d.Helper()
	a := d.startApp()
	defer a.crash()
	if check, got := a.query("pragma integrity_check"), a.query("select who from t"); check != "ok" || got != want {
		d.Errorf("the database is %q, and holds %q, want %q", check, got, want)
	}
}

const agentsRow = `python3 -c 'import sqlite3; db = sqlite3.connect("app.db", isolation_level=None); db.execute("insert into t values (2)")`

func TestADatabaseThatAnAppHasOpenStays(t *testing.T) {
	for name, c := range map[string]struct{ meanwhile, want string }{
		"busy": {"insert into t values (3)", "1 2 3 4"}, "idle": {"select 1", "1 2 4"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newProject(t)
			a := d.startApp()
			a.query("create table t as select 1 as who")
			turn := d.agent(agentsRow + `; db.execute("pragma wal_checkpoint")'`)
			a.query(c.meanwhile)
			before := d.tree()
			d.Says(d.row(d.undo(turn, "partial").Paths, "app.db").Problem, "database")
			before.MustBe(t, d.Dir, "after the undo")
			a.query("insert into t values (4)")
			a.crash()
			d.rowsAre(c.want)
		})
	}
}

func TestADatabaseGoesBackWithItsSideFiles(t *testing.T) {
	d := newProject(t)
	a := d.startApp()
	a.query("create table t as select 1 as who")
	turn := d.agent(agentsRow + "'")
	d.Says(d.row(d.undo(turn, "partial").Paths, "app.db").Problem, "has it open")
	a.crash()
	d.undo(turn, "succeeded")
	d.rowsAre("1")

	// Unticking one of its files leaves all of them.
	turn = d.agent(agentsRow + "; db.close()'")
	d.Holds("app.db-wal", gone)
	d.undo(turn, "", "app.db")
	d.Holds("app.db-wal", gone)
	d.rowsAre("1 2")
}

func TestClosingADatabaseIsNoChange(t *testing.T) {
	d := newProject(t)
	a := d.startApp()
	a.query("create table t as select 1 as who")
	turn := d.agent(agentsRow + "'")
	servertest.Must(t, a.input.Close())
	servertest.Must(t, a.process.Wait())
	d.Holds("app.db-wal", gone)
	d.undo(turn, "succeeded")
	d.rowsAre("1")
}

func TestADatabaseStaysWholeIfOnlyItsLogHasChangedSince(t *testing.T) {
	d := newProject(t)
	turn := d.agent(`python3 -c 'import sqlite3; sqlite3.connect("app.db").execute("create table t as select 2 as who")'`)
	a := d.startApp()
	a.query("insert into t values (3)")
	a.crash()
	between := d.agent(agentsRow + "; db.close()'")
	a = d.startApp()
	a.query("insert into t values (4)")
	a.crash()
	d.Says(d.row(d.undo(between, "partial").Paths, "app.db").Problem, "changed since")
	d.undo(turn, "partial")
	d.rowsAre("2 3 2 4")

	// A restore takes the log away, which belongs to a later state.
	turn = d.agent(agentsRow + "; db.close()'")
	taken := servertest.Call[wire.Snapshot, none](d.World, "POST", "/workspaces/"+d.Workspace+"/snapshots", nil)
	a = d.startApp()
	a.query("delete from t")
	a.crash()
	d.settled(turn)
	d.restore(taken.ID, "app.db")
	d.rowsAre("2 3 2 4 2")
}

func TestADatabaseThatIsAFolderStaysWhole(t *testing.T) {
	d := newProject(t, "data/CURRENT", "MANIFEST-000002", "data/MANIFEST-000002", "1", "data/000003.log", "1")
	turn := d.agent("echo 2 > data/000004.ldb; echo 2 > data/MANIFEST-000002; touch other")
	d.Write("data/000003.log", "the app's")
	d.Says(d.row(d.undo(turn, "partial").Paths, "data/").Problem, "database")
	d.Holds("data/000004.ldb", "2\n", "data/MANIFEST-000002", "2\n", "other", gone)
}

func TestAFileThatAnotherProcessIsWritingIsAConflict(t *testing.T) {
	d := newProject(t, "log", "old\n", "read", "old\n")
	turn := d.agent("echo agent >> log; echo agent >> read")
	written, err := os.OpenFile(filepath.Join(d.Dir, "log"), os.O_WRONLY|os.O_APPEND, 0)
	servertest.Must(t, err)
	read, err := os.Open(filepath.Join(d.Dir, "read"))
	servertest.Must(t, err)
	holder := exec.CommandContext(t.Context(), "sleep", "300")
	holder.Stdin, holder.Stdout = read, written
	servertest.Must(t, holder.Start())
	t.Cleanup(func() { _ = holder.Wait() }) // the test's end kills it
	servertest.Must(t, written.Close())
	servertest.Must(t, read.Close())

	d.Says(d.row(d.undo(turn, "partial").Paths, "log").Problem, "sleep", "open for writing")
	d.Holds("log", "old\nagent\n", "read", "old\n")
}

func TestAFileThatTheTurnsOwnJobIsWritingGoesBack(t *testing.T) {
	d := newProject(t)
	turn := d.Ends(d.Send("Go", shell("touch log"), modeltest.Use(background("exec >> log; touch ../open; sleep 300"))),
		"", "done", "done").ID
	d.sees("../open")
	d.undo(turn, "succeeded")
	d.Holds("log", gone)
}
