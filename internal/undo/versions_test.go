package undo_test

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server/servertest"
)

func (d project) contentsOf(name string) (contents []string) {
	for _, v := range d.FileVersions(name) {
		contents = append(contents, d.download(v.Content))
	}
	return contents
}

func TestASaveThatACommandOverwritesCanBeRestored(t *testing.T) {
	servertest.Each(t, func(w *servertest.World) {
		d := projectIn(w, "essay.md", "old\n", "plan.md", "old\n")
		turn := d.Send("!echo one > log; touch ../started; " + await("go") +
			"; echo two >> log; echo agent > essay.md; echo old > plan.md; rm a.md")
		d.sees("../started")
		essay, plan, fresh := d.Saves("essay.md", "mine\n"), d.Saves("plan.md", "my plan\n"), d.Saves("a.md", "new\n")
		d.Write("../go", "")
		d.settled(d.Ends(turn, "", "done").ID)

		if got := d.preview(turn).Replaced; !slices.Equal(got, []string{"plan.md", "essay.md", "a.md"}) {
			w.Errorf("the preview names %q as replaced", got)
		}
		d.undo(turn, "succeeded")
		d.Holds("essay.md", "old\n", "a.md", gone)
		if slices.ContainsFunc(d.snapshots(), func(s wire.Snapshot) bool { return s.Kind == "during" }) {
			w.Error("interim snapshots crowd the list")
		}
		d.restart(func(string) {})
		servertest.Must(w.T, d.Server.Parts.Versions.Collect(w.Context()))
		for _, v := range []wire.FileVersion{essay, plan, fresh} {
			d.restore(v.Snapshot.ID, v.Path)
		}
		d.Holds("essay.md", "mine\n", "plan.md", "my plan\n", "a.md", "new\n")
	})
}

// The command leaves the files as it found them, so the turn has no step.
func TestASaveThatGitDiscardsIsNamedInThePreview(t *testing.T) {
	d := newProject(t, "essay.md", "old\n")
	turn := d.Send("!touch ../started; " + await("go") + "; echo old > essay.md")
	d.sees("../started")
	d.Saves("essay.md", "mine\n")
	d.Write("../go", "")
	if p := d.preview(d.Ends(turn, "", "done").ID); len(p.Paths.Paths) > 0 || !slices.Equal(p.Replaced, []string{"essay.md"}) {
		t.Errorf("the preview is %+v", p)
	}
}

func TestASaveStandsOutFromWhatABuildMadeAndRemoved(t *testing.T) {
	d := newProject(t, "src/deep/down/old.go", "")
	turn := d.Send("!mkdir ../out; seq 30 | split -l 1 - ../out/o; mv ../out .; " + await("go") + "; rm -r out .swp src/deep/down/mine.go")
	servertest.Eventually(t, "the build's files", func() bool { return len(d.FileVersions("out/oaa")) > 0 })
	d.Saves("src/deep/down/mine.go", "mine")
	d.Saves(".swp", "the editor's")
	d.Write("../go", "")
	if got := d.preview(d.Ends(turn, "", "done").ID).Replaced; len(got) != 32 || got[0] != "src/deep/down/mine.go" {
		t.Errorf("the preview names %q", got)
	}
	if got := servertest.Get[wire.Results](d.World, "/turns/"+turn+"/results").Replaced; !slices.Equal(got,
		[]string{"src/deep/down/mine.go"}) {
		t.Errorf("the results name %q", got)
	}
}

func TestResultsNameWhatLooksLikeASave(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile, last string
		want            int
	}{
		"save all":              {"for i in 1 2 3 4 5 6 7 8; do echo mine > few/$i; done", "few/8", 8},
		"a save beside a build": {"mkdir out; seq 500 | split -l 1 - out/; echo mine > few/1", "few/1", 1},
		"an archive":            {"tar czf ../a few; mv ../a few.tgz", "few.tgz", 0},
		"a build's folder":      {"mkdir out; echo made > out/1", "out/1", 0},
		"a database":            {"printf 'SQLite format 3\\000 and so on' > few/1", "few/1", 0},
	} {
		t.Run(name, func(t *testing.T) {
			d := newProject(t)
			const fill = "mkdir few; for i in 1 2 3 4 5 6 7 8; do echo old > few/$i; done"
			d.user(fill)
			turn := d.Send("!touch ../started; " + await("go") + "; mkdir ../bin; mv * ../bin; " + fill)
			d.sees("../started")
			d.user(c.meanwhile)
			servertest.Eventually(t, c.last, func() bool {
				all := d.FileVersions(c.last)
				return len(all) > 0 && all[0].Current
			})
			d.Write("../go", "")
			d.Ends(turn, "", "done")
			if got := servertest.Get[wire.Results](d.World, "/turns/"+turn+"/results").Replaced; len(got) != c.want ||
				!slices.Contains(d.preview(turn).Replaced, c.last) {
				t.Errorf("the results name %q, and the preview %q", got, d.preview(turn).Replaced)
			}
		})
	}
}

func TestASaveThatALaterCallOfTheTurnOverwritesCanBeRestored(t *testing.T) {
	d := newProject(t, "essay.md", "old")
	// The first call's last act stands for a save in that instant, which only the snapshot after the call sees.
	calls := modeltest.Use(modeltest.Shell("printf mine > essay.md"), modeltest.Shell("printf agent > essay.md"))
	d.undo(d.Ends(d.Send("Go", calls), "", "done", "done").ID, "succeeded")
	if got := slices.DeleteFunc(d.contentsOf("essay.md"), func(c string) bool { return c == "" }); !slices.Equal(got,
		[]string{"agent", "mine", "old"}) {
		t.Errorf("the versions are %q", got)
	}
}

func TestAFilesVersionsArePagedAndCompared(t *testing.T) {
	d := newProject(t)
	for _, content := range []string{"1\n", "1\n", "2\n", "2\n", "2\n", "1\n", "3\n"} {
		d.Write("a b", content, "other", fmt.Sprint(len(d.snapshots())))
		d.settled(d.agent("true"))
	}
	route := "/workspaces/" + d.Workspace + "/versions?"
	var contents, diffs []string
	for cursor, more := "", true; more; more = cursor != "" {
		page := servertest.Get[wire.List[wire.FileVersion]](d.World, route+"path=a+b&limit=1&diff=true&cursor="+cursor)
		contents, diffs, cursor = append(contents, d.download(page.Items[0].Content)), append(diffs, page.Items[0].Diff), page.Next
	}
	if !slices.Equal(contents, []string{"3\n", "1\n", "2\n", "1\n"}) {
		t.Errorf("the versions are %q, with the diffs %q", contents, diffs)
	}
	d.Says(diffs[1], "-2\n+1\n")
	d.Says(diffs[3], "+1\n")
	d.Write("a b", "2\n")
	if all := d.FileVersions("a b"); all[0].Current || !all[2].Current || len(d.FileVersions(".")) > 0 {
		t.Errorf("the versions are %+v", all)
	}
	for _, path := range []string{"", "../beside", "/etc/passwd"} {
		servertest.Refused[none](d.World, "invalid", "GET", route+"path="+url.QueryEscape(path), nil)
	}
}

func TestInterimSnapshotsPushNoTurnOutOfTheBudget(t *testing.T) {
	d := newProject(t, "essay.md", "old")
	servertest.Call[wire.Settings](d.World, "PATCH", "/settings", wire.SettingsChange{Versions: wire.Versions{BudgetMiB: 8}})
	turn := d.Send("!touch ../started; " + await("go") + "; echo agent > essay.md")
	d.sees("../started")
	for i := range 62 { // more than a collection keeps
		name := fmt.Sprint("passing", i)
		d.user("head -c 100K /dev/urandom > ../next; rm -f passing*; mv ../next " + name)
		servertest.Eventually(t, name, func() bool { return len(d.FileVersions(name)) > 0 })
	}
	d.Write("../go", "")
	d.settled(d.Ends(turn, "", "done").ID)
	servertest.Must(t, d.Server.Parts.Versions.Collect(t.Context()))
	if len(d.FileVersions("passing0")) > 0 || len(d.FileVersions("passing60")) == 0 || d.storedMiB() >= 6 {
		t.Errorf("the oldest interim snapshot must go, and the latest stay; the store holds %d MiB", d.storedMiB())
	}
	d.undo(turn, "succeeded")
	d.Holds("essay.md", "old")
}

func TestEveryVersionOfASmallTextHasItsDiff(t *testing.T) {
	d := newProject(t)
	turn := d.Send("!touch ../started; " + await("go"))
	d.sees("../started")
	const saves = 25
	for i := range saves {
		d.Saves("essay", strings.Repeat(fmt.Sprintf("%099d\n", i), 200))
	}
	d.Write("../go", "")
	d.Ends(turn, "", "done")
	compared := 0
	for cursor, more := "", true; more; more = cursor != "" {
		page := servertest.Get[wire.List[wire.FileVersion]](d.World,
			"/workspaces/"+d.Workspace+"/versions?path=essay&diff=true&cursor="+cursor)
		compared += len(slices.DeleteFunc(page.Items, func(v wire.FileVersion) bool { return v.Diff == "" }))
		cursor = page.Next
	}
	if compared < saves {
		t.Errorf("%d of %d versions have a diff", compared, saves)
	}
}
