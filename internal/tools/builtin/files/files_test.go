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

// A desk is a workspace in a made-up home folder, with the file tools.
type desk struct {
	*testing.T
	env tool.Env
	box *tool.Box
}

func newDesk(t *testing.T, namesAndContents ...string) *desk {
	home, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	root := filepath.Join(home, "project")
	must(t, os.Mkdir(root, 0o755))
	box, err := tool.NewBox(files.Tools()...)
	must(t, err)
	d := &desk{t, tool.Env{Scope: judge.Scope{Roots: []string{root}, Dir: root, Home: home, Data: filepath.Join(home, "remit-data")}}, box}
	d.env.HasSeen = func(context.Context, string) (bool, error) { return true, nil }
	for i := 0; i < len(namesAndContents); i += 2 {
		must(t, os.MkdirAll(filepath.Dir(d.path(namesAndContents[i])), 0o755))
		must(t, os.WriteFile(d.path(namesAndContents[i]), []byte(namesAndContents[i+1]), 0o644))
	}
	return d
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (d *desk) path(name string) string { return filepath.Join(d.env.Scope.Dir, name) }

func (d *desk) content(name string) string {
	data, _ := os.ReadFile(d.path(name))
	return string(data)
}

func (d *desk) prepare(name, args string) (tool.Plan, error) {
	return d.box.Prepare(d.Context(), d.env, name, []byte(args))
}

func (d *desk) plan(name, args string) tool.Plan {
	d.Helper()
	p, err := d.prepare(name, args)
	must(d.T, err)
	return p
}

func (d *desk) run(name, args string) string { return d.plan(name, args).Run(d.Context()).Text }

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
		d := newDesk(t, "f", c.before)
		must(t, os.Chmod(d.path("f"), 0o751))
		result := d.run("edit_file", edit(c.old, c.replacement))
		if info, err := os.Stat(d.path("f")); err != nil || info.Mode() != 0o751 || d.content("f") != c.after {
			t.Errorf("%s: %q with mode %v, want %q (%s)", name, d.content("f"), info.Mode(), c.after, result)
		}
	}
	d := newDesk(t, "f", "a a\r\na\n", "g", "\xef\xbb\xbfold\r\n")
	d.run("edit_file", `{"path":"f","old":"a","new":"x\ny","all":true}`)
	d.run("write_file", `{"path":"g","content":"new\nlines\n"}`)
	if d.content("f") != "x\r\ny x\r\ny\r\nx\ny\n" || d.content("g") != "\xef\xbb\xbfnew\r\nlines\r\n" {
		t.Errorf("got %q and %q", d.content("f"), d.content("g"))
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
		d := newDesk(t, "f", c.content)
		if _, err := d.prepare("edit_file", c.args); err == nil || !strings.Contains(err.Error(), c.want) || d.content("f") != c.content {
			t.Errorf("%s: got %v, want %q", c.args, err, c.want)
		}
	}
}

func TestPreparingTellsNothingOfASecret(t *testing.T) {
	d := newDesk(t, ".env", "KEY=abc\n", "../remit-data/token", "KEY=abc\n")
	for _, guess := range []string{"KEY=a", "KEY=z"} {
		if p := d.plan("edit_file", `{"path":".env","old":"`+guess+`","new":"x"}`); p.Findings[0].Class != policy.Secret {
			t.Errorf("%s: %+v", guess, p.Findings)
		}
	}
	for name, args := range map[string]string{"write_file": `,"content":""`, "delete_file": ""} {
		if p := d.plan(name, `{"path":"../remit-data/token"`+args+`}`); p.Findings[0].Class != policy.Forbidden || p.Preview.Diff != "" {
			t.Errorf("%s: %+v", name, p)
		}
	}
}

func TestAPreviewAssumesTheCallsBeforeIt(t *testing.T) {
	d := newDesk(t)
	create := d.plan("write_file", `{"path":"new/f","content":"one\n"}`)
	d.env.Ahead = create.Leaves
	const args = `{"path":"new/f","old":"one","new":"two"}`
	previewed := d.plan("edit_file", args)
	if create.Preview.Verb != "Create" || previewed.Preview.Diff != "@@ -1 +1 @@\n-one\n+two\n" || d.content("new/f") != "" {
		t.Fatalf("got %+v, then %+v", create.Preview, previewed.Preview)
	}
	create.Run(t.Context())
	d.env.Ahead = nil
	if now := d.plan("edit_file", args); now.Version != previewed.Version {
		t.Error("the version changed, though the file is as previewed")
	}
	must(t, os.WriteFile(d.path("new/f"), []byte("one\nmine\n"), 0o644))
	if now := d.plan("edit_file", args); now.Version == previewed.Version || !previewed.Run(t.Context()).Failed || d.content("new/f") != "one\nmine\n" {
		t.Error("a plan outlived a change to its file")
	}
}

func TestALinkMadeAfterJudgingLeadsNowhere(t *testing.T) {
	d := newDesk(t, "notes", "mine", "docs/a", "mine", ".env", "KEY=abc", "../other/a", "theirs")
	plans := []tool.Plan{
		d.plan("read_file", `{"path":"notes"}`), d.plan("read_file", `{"path":"docs/a"}`), d.plan("list_files", `{"path":"docs"}`),
		d.plan("write_file", `{"path":"docs/new","content":"x"}`), d.plan("delete_file", `{"path":"docs/a"}`),
	}
	for link, to := range map[string]string{"notes": ".env", "docs": "../other"} {
		must(t, os.RemoveAll(d.path(link)))
		must(t, os.Symlink(to, d.path(link)))
	}
	for _, p := range plans {
		if result := p.Run(t.Context()); !result.Failed {
			t.Errorf("%s %s: %+v", p.Preview.Verb, p.Preview.Subject, result)
		}
	}
	if d.content("../other/a") != "theirs" || d.content("../other/new") != "" {
		t.Error("the folder behind the link was changed")
	}
}

func TestLinksAreFollowedAsJudged(t *testing.T) {
	d := newDesk(t, "../other/a", "theirs\n", "docs/a", "1", "docs/deep/b", "2")
	must(t, os.Symlink("../other/a", d.path("link")))
	write := d.plan("write_file", `{"path":"link","content":"ours\n"}`)
	write.Run(t.Context())
	if write.Findings[0].Class != policy.Outside || d.content("../other/a") != "ours\n" {
		t.Errorf("%+v left %q", write.Findings, d.content("../other/a"))
	}
	d.run("delete_file", `{"path":"link"}`)
	if _, err := os.Lstat(d.path("link")); err == nil || d.content("../other/a") != "ours\n" {
		t.Error("deleting a link did not delete just the link")
	}
	folder := d.plan("delete_file", `{"path":"docs"}`)
	folder.Run(t.Context())
	if !strings.Contains(folder.Preview.Notes[0], "2 files") || d.content("docs/a") != "" {
		t.Errorf("deleting a folder: %+v", folder.Preview)
	}
}

func TestALongFileIsReadInParts(t *testing.T) {
	var long strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&long, "line %d\r\n", i+1)
	}
	d := newDesk(t, "long", long.String(), "empty", "")
	var all strings.Builder
	for offset := 1; offset > 0; {
		result := d.run("read_file", fmt.Sprintf(`{"path":"long","offset":%d}`, offset))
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
		if got := d.run("read_file", args); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", args, got, want)
		}
	}
}

func TestWalksLeaveSecretsAlone(t *testing.T) {
	d := newDesk(t, "a.go", "KEY one\r\n", "src/b.go", "x\nKEY two", "src/c.txt", "KEY three", ".env", "KEY=abc", "node_modules/m.go", "KEY",
		"blob", "KEY\x00", "../.ssh/id", "KEY", "../remit-data/token", "KEY")
	must(t, os.Symlink(".env", d.path("link.go")))
	for _, c := range []struct{ tool, args, want string }{
		{"search_files", `{"pattern":"KEY"}`, "a.go:1: KEY one\nsrc/b.go:2: KEY two\nsrc/c.txt:1: KEY three\n[Not searched, as secret, unreadable or larger than 16 MiB: 1 file.]"},
		{"search_files", `{"pattern":"(?i)key t","path":"src","glob":"*.go"}`, "src/b.go:2: KEY two\n"},
		{"search_files", `{"pattern":"one$","path":"a.go"}`, "a.go:1: KEY one\n"},
		{"search_files", `{"pattern":"^KEY$","path":"~","glob":"{id,token}"}`, "[No line matches.]\n"},
		{"list_files", `{}`, ".env\na.go\nblob\nlink.go (a link)\nnode_modules/\nsrc/\n"},
		{"list_files", `{"glob":"*.go"}`, "a.go\nlink.go (a link)\nsrc/b.go\n"},
		{"list_files", `{"path":"~","glob":"{id,token}"}`, "[Nothing found.]"},
	} {
		if got := d.run(c.tool, c.args); got != c.want {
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
		d := newDesk(t, name, content)
		path := `{"path":"` + name + `"`
		change := d.plan("edit_file", path+`,"old":"old","new":"new"}`)
		for _, seen := range []string{
			d.run("read_file", path+"}"), d.run("search_files", path+`,"pattern":"."}`), change.Preview.Diff,
			d.run("search_files", `{"pattern":".","path":"`+filepath.Dir(name)+`"}`), d.plan("delete_file", path+"}").Preview.Diff,
		} {
			if strings.Contains(seen, token) || !strings.Contains(seen, "old") {
				t.Errorf("%s is shown as %q", name, seen)
			}
		}
		change.Run(d.Context())
		if d.content(name) != strings.Replace(content, "old", "new", 1) {
			t.Errorf("an edit leaves %s as %q", name, d.content(name))
		}
	}
}
