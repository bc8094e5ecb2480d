package files_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remit/internal/decide/judge"
	"remit/internal/decide/policy"
	"remit/internal/tools/builtin/files"
	"remit/internal/work/tool"
)

// A workspace lies in a made-up home folder, and has the file tools.
type workspace struct {
	*testing.T
	env tool.Env
	box *tool.Box
}

func newWorkspace(t *testing.T, namesAndContents ...string) *workspace {
	home, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	root := filepath.Join(home, "project")
	must(t, os.Mkdir(root, 0o755))
	box, err := tool.NewBox(files.Tools()...)
	must(t, err)
	scope := judge.Scope{Roots: []string{root}, Dir: root, Home: home, Data: filepath.Join(home, "remit-data")}
	w := &workspace{t, tool.Env{Scope: scope}, box}
	w.env.HasSeen = func(context.Context, string) (bool, error) { return true, nil }
	for i := 0; i < len(namesAndContents); i += 2 {
		must(t, os.MkdirAll(filepath.Dir(w.path(namesAndContents[i])), 0o755))
		must(t, os.WriteFile(w.path(namesAndContents[i]), []byte(namesAndContents[i+1]), 0o644))
	}
	return w
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (w *workspace) path(name string) string { return filepath.Join(w.env.Scope.Dir, name) }

func (w *workspace) content(name string) string {
	data, _ := os.ReadFile(w.path(name))
	return string(data)
}

func (w *workspace) prepare(name, args string) (tool.Plan, error) {
	return w.box.Prepare(w.Context(), w.env, name, []byte(args))
}

func (w *workspace) plan(name, args string) tool.Plan {
	w.Helper()
	p, err := w.prepare(name, args)
	must(w.T, err)
	return p
}

func (w *workspace) run(name, args string) string { return w.plan(name, args).Run(w.Context()).Text }

func edit(old, replacement string) string {
	args, _ := json.Marshal(map[string]string{"path": "f", "old": old, "new": replacement})
	return string(args)
}

func TestAnEditKeepsHowTheFileWasSaved(t *testing.T) {
	for name, c := range map[string]struct{ before, old, replacement, after string }{
		"unix":          {"a\nb\n", "a\nb", "x\ny", "x\ny\n"},
		"windows":       {"a\r\nb\r\nc", "a\nb", "x\ny\nz", "x\r\ny\r\nz\r\nc"},
		"copied CRLF":   {"a\r\nb\r\n", "a\r\nb", "x\r\ny", "x\r\ny\r\n"},
		"mixed":         {"a\nb\r\nc\n", "b", "x\ny", "a\nx\r\ny\r\nc\n"},
		"last line":     {"a\r\nb", "b", "x\ny", "a\r\nx\r\ny"},
		"whole line":    {"a\r\nb\r\n", "a\n", "", "b\r\n"},
		"UTF-8 mark":    {"\xef\xbb\xbfa\n", "a", "é", "\xef\xbb\xbfé\n"},
		"UTF-16":        {"\xff\xfea\x00\r\x00\n\x00", "a", "é\nb", "\xff\xfe\xe9\x00\r\x00\n\x00b\x00\r\x00\n\x00"},
		"UTF-16 big":    {"\xfe\xff\x00a", "a", "b", "\xfe\xff\x00b"},
		"Windows-1252":  {"caf\xe9 = 1\n", "= 1", "= 2", "caf\xe9 = 2\n"},
		"no final line": {"a", "a", "b", "b"},
	} {
		w := newWorkspace(t, "f", c.before)
		must(t, os.Chmod(w.path("f"), 0o751))
		result := w.run("edit_file", edit(c.old, c.replacement))
		if info, err := os.Stat(w.path("f")); err != nil || info.Mode() != 0o751 || w.content("f") != c.after {
			t.Errorf("%s: %q with mode %v, want %q (%s)", name, w.content("f"), info.Mode(), c.after, result)
		}
	}
	w := newWorkspace(t, "f", "a a\r\na\n", "g", "\xef\xbb\xbfold\r\n")
	w.run("edit_file", `{"path":"f","old":"a","new":"x\ny","all":true}`)
	w.run("write_file", `{"path":"g","content":"new\nlines\n"}`)
	if w.content("f") != "x\r\ny x\r\ny\r\nx\ny\n" || w.content("g") != "\xef\xbb\xbfnew\r\nlines\r\n" {
		t.Errorf("got %q and %q", w.content("f"), w.content("g"))
	}
}

func TestAnEditThatCannotWorkSaysWhy(t *testing.T) {
	for _, c := range []struct{ content, args, want string }{
		{"a a", edit("a", "b"), "2 times"},
		{"a", edit("z", "b"), "is not in it"},
		{"a", edit("", "b"), "must not be empty"},
		{"caf\xe9 a", edit(" a", " ü"), "not UTF-8"},
		{"a\x00b", edit("a", "b"), "not text"},
		{"a", `{"path":"absent","old":"a","new":"b"}`, "absent does not exist"},
		{"a", `{"path":"f","old":"a"}`, "new"},
	} {
		w := newWorkspace(t, "f", c.content)
		if _, err := w.prepare("edit_file", c.args); err == nil || !strings.Contains(err.Error(), c.want) || w.content("f") != c.content {
			t.Errorf("%s: got %v, want %q", c.args, err, c.want)
		}
	}
}

func TestPreparingTellsNothingOfASecret(t *testing.T) {
	w := newWorkspace(t, ".env", "KEY=abc\n", "../remit-data/token", "KEY=abc\n")
	for _, guess := range []string{"KEY=a", "KEY=z"} {
		if p := w.plan("edit_file", `{"path":".env","old":"`+guess+`","new":"x"}`); p.Findings[0].Class != policy.Secret {
			t.Errorf("%s: %+v", guess, p.Findings)
		}
	}
	for name, args := range map[string]string{"write_file": `,"content":""`, "delete_file": ""} {
		if p := w.plan(name, `{"path":"../remit-data/token"`+args+`}`); p.Findings[0].Class != policy.Forbidden || p.Preview.Diff != "" {
			t.Errorf("%s: %+v", name, p)
		}
	}
}

func TestAPreviewAssumesTheCallsBeforeIt(t *testing.T) {
	w := newWorkspace(t)
	create := w.plan("write_file", `{"path":"new/f","content":"one\n"}`)
	w.env.Ahead = create.Leaves
	const args = `{"path":"new/f","old":"one","new":"two"}`
	previewed := w.plan("edit_file", args)
	if create.Preview.Verb != "Create" || previewed.Preview.Diff != "@@ -1 +1 @@\n-one\n+two\n" || w.content("new/f") != "" {
		t.Fatalf("got %+v, then %+v", create.Preview, previewed.Preview)
	}
	create.Run(t.Context())
	w.env.Ahead = nil
	if now := w.plan("edit_file", args); now.Version != previewed.Version {
		t.Error("the version changed, though the file is as previewed")
	}
	must(t, os.WriteFile(w.path("new/f"), []byte("one\nmine\n"), 0o644))
	now := w.plan("edit_file", args)
	if now.Version == previewed.Version || !previewed.Run(t.Context()).Failed || w.content("new/f") != "one\nmine\n" {
		t.Error("a plan outlived a change to its file")
	}
}

func TestALinkMadeAfterJudgingLeadsNowhere(t *testing.T) {
	w := newWorkspace(t, "notes", "mine", "docs/a", "mine", ".env", "KEY=abc", "../other/a", "theirs")
	plans := []tool.Plan{
		w.plan("read_file", `{"path":"notes"}`), w.plan("read_file", `{"path":"docs/a"}`), w.plan("list_files", `{"path":"docs"}`),
		w.plan("write_file", `{"path":"docs/new","content":"x"}`), w.plan("delete_file", `{"path":"docs/a"}`),
	}
	for link, to := range map[string]string{"notes": ".env", "docs": "../other"} {
		must(t, os.RemoveAll(w.path(link)))
		must(t, os.Symlink(to, w.path(link)))
	}
	for _, p := range plans {
		if result := p.Run(t.Context()); !result.Failed {
			t.Errorf("%s %s: %+v", p.Preview.Verb, p.Preview.Subject, result)
		}
	}
	if w.content("../other/a") != "theirs" || w.content("../other/new") != "" {
		t.Error("the folder behind the link was changed")
	}
}

func TestLinksAreFollowedAsJudged(t *testing.T) {
	w := newWorkspace(t, "../other/a", "theirs\n", "docs/a", "1", "docs/deep/b", "2")
	must(t, os.Symlink("../other/a", w.path("link")))
	write := w.plan("write_file", `{"path":"link","content":"ours\n"}`)
	write.Run(t.Context())
	if write.Findings[0].Class != policy.Outside || w.content("../other/a") != "ours\n" {
		t.Errorf("%+v left %q", write.Findings, w.content("../other/a"))
	}
	w.run("delete_file", `{"path":"link"}`)
	if _, err := os.Lstat(w.path("link")); err == nil || w.content("../other/a") != "ours\n" {
		t.Error("deleting a link did not delete just the link")
	}
	folder := w.plan("delete_file", `{"path":"docs"}`)
	folder.Run(t.Context())
	if !strings.Contains(folder.Preview.Notes[0], "2 files") || w.content("docs/a") != "" {
		t.Errorf("deleting a folder: %+v", folder.Preview)
	}
}

func TestALongFileIsReadInParts(t *testing.T) {
	var long strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&long, "line %d\r\n", i+1)
	}
	w := newWorkspace(t, "long", long.String(), "empty", "")
	var all strings.Builder
	for offset := 1; offset > 0; {
		result := w.run("read_file", fmt.Sprintf(`{"path":"long","offset":%d}`, offset))
		part, note, _ := strings.Cut(result, "\n[Lines")
		all.WriteString(part)
		_, next, _ := strings.Cut(note, "offset ")
		if _, err := fmt.Sscan(next, &offset); err != nil {
			offset = 0
		}
		if len(result) > tool.MaxResult {
			t.Fatalf("a part holds %d bytes", len(result))
		}
	}
	if all.String() != strings.ReplaceAll(long.String(), "\r", "") {
		t.Error("the parts do not add up to the file")
	}
	for args, want := range map[string]string{
		`{"path":"long","offset":3,"limit":1}`: "line 3\n\n[Lines 3 to 3 of 20000", `{"path":"long","offset":30000}`: "only 20000 lines",
		`{"path":"empty"}`: "is empty", `{"path":"."}`: "is a folder", `{"path":"absent/f"}`: "does not exist",
	} {
		if got := w.run("read_file", args); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", args, got, want)
		}
	}
}

func TestWalksLeaveSecretsAlone(t *testing.T) {
	w := newWorkspace(t, "a.go", "KEY one\r\n", "src/b.go", "x\nKEY two", "src/c.txt", "KEY three",
		".env", "KEY=abc", "node_modules/m.go", "KEY",
		"blob", "KEY\x00", "../.ssh/id", "KEY", "../remit-data/token", "KEY")
	must(t, os.Symlink(".env", w.path("link.go")))
	for _, c := range []struct{ tool, args, want string }{
		{"search_files", `{"pattern":"KEY"}`, "a.go:1: KEY one\nsrc/b.go:2: KEY two\nsrc/c.txt:1: KEY three\n" +
			"[Not searched, as secret, unreadable or larger than 16 MiB: 1 file.]"},
		{"search_files", `{"pattern":"(?i)key t","path":"src","glob":"*.go"}`, "src/b.go:2: KEY two\n"},
		{"search_files", `{"pattern":"one$","path":"a.go"}`, "a.go:1: KEY one\n"},
		{"search_files", `{"pattern":"^KEY$","path":"~","glob":"{id,token}"}`, "[No line matches.]\n"},
		{"list_files", `{}`, ".env\na.go\nblob\nlink.go (a link)\nnode_modules/\nsrc/\n"},
		{"list_files", `{"glob":"*.go"}`, "a.go\nlink.go (a link)\nsrc/b.go\n"},
		{"list_files", `{"path":"~","glob":"{id,token}"}`, "[Nothing found.]"},
	} {
		if got := w.run(c.tool, c.args); got != c.want {
			t.Errorf("%s %s: got %q, want %q", c.tool, c.args, got, c.want)
		}
	}
}

func TestATokenInAProjectsSettingsStaysHiddenAndInPlace(t *testing.T) {
	const token = "made-up-token-2468"
	for name, content := range map[string]string{
		".git/config":               "[remote \"origin\"]\n\turl = https://ada:" + token + "@example.com/app\n[a]\n\tb = old\n",
		".git/modules/a/b/config":   "[http]\n\textraheader = Authorization: Bearer " + token + "\n[a]\n\tb = old\n",
		".yarnrc.yml":               "\uFEFFnpmAuthToken: " + token + "\r\nb: old\r\n",
		"web/.yarnrc.yml":           "b: [old\nnpmAuthToken: '" + token + "'\n",
		"uv.toml":                   "b = 'old'\n# index-url = 'https://ada:" + token + "@example.com/simple'\n",
		"lib/.cargo/config.toml":    "b = 'old'\n[registry]\n# token = '" + token + "'\n",
		"service/.mvn/settings.xml": "<s><b>old</b><password>" + token + "</password></s>\n",
	} {
		w := newWorkspace(t, name, content)
		path := `{"path":"` + name + `"`
		change := w.plan("edit_file", path+`,"old":"old","new":"new"}`)
		for _, seen := range []string{
			w.run("read_file", path+"}"), w.run("search_files", path+`,"pattern":"."}`), change.Preview.Diff,
			w.run("search_files", `{"pattern":".","path":"`+filepath.Dir(name)+`"}`), w.plan("delete_file", path+"}").Preview.Diff,
		} {
			if strings.Contains(seen, token) || !strings.Contains(seen, "old") {
				t.Errorf("%s is shown as %q", name, seen)
			}
		}
		change.Run(w.Context())
		if w.content(name) != strings.Replace(content, "old", "new", 1) {
			t.Errorf("an edit leaves %s as %q", name, w.content(name))
		}
	}
}

// This also holds for a tool that is added later.
func TestNoToolThatReadsShowsAToken(t *testing.T) {
	const token = "madeUpPassw0rd12345"
	w := newWorkspace(t, "requirements.txt", "git+https://bob:"+token+"@example.test/x.git\n")
	showsTheLine := 0
	for _, reader := range files.Tools() {
		if !reader.Annotations.ReadOnly {
			continue
		}
		plan, err := w.prepare(reader.Name, `{"path": "requirements.txt"}`)
		if err != nil {
			plan = w.plan(reader.Name, `{"path": "requirements.txt", "pattern": "bob"}`)
		}
		shown := plan.Run(t.Context()).Text
		if strings.Contains(shown, token) {
			t.Errorf("%s shows %q", reader.Name, shown)
		}
		if strings.Contains(shown, "@example.test") {
			showsTheLine++
		}
	}
	if showsTheLine < 2 {
		t.Errorf("only %d tools showed the token's line, want at least read_file and search_files", showsTheLine)
	}
}
