package foreign

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"remit/internal/decide/policy"
	"remit/internal/lib/rooted"
	"remit/internal/lib/text"
)

// touch judges a path in every way in which a client may understand it, and returns the finding on it as it is spelled.
// Clients trim a path, take it as a URL, drop a leading @, and apply .. before links.
func (c *call) touch(action policy.Action, name string) policy.Finding {
	if strings.ContainsRune(name, 0) {
		c.fail("a path cannot hold a NUL character")
	}
	tidy := strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(name), "@"), "file://")
	decoded, _ := url.PathUnescape(tidy) // what does not decode is taken as it is
	var found []policy.Finding
	for _, spelling := range slices.Compact([]string{name, filepath.Clean(name), filepath.Clean(tidy), filepath.Clean(cmp.Or(decoded, tidy))}) {
		f := c.judge.Path(action, spelling)
		if f.Class == policy.Outside && c.isOwn(action, f.Path()) {
			f.Class, f.Text = policy.Routine, strings.TrimSuffix(f.Text, ", outside the workspace")
		}
		if !slices.Contains(found, f) {
			found = append(found, f)
		}
	}
	c.add(found...)
	return found[0]
}

// ownFiles are the places in a home folder where a client keeps its plans, and the long results that it reads back.
var ownFiles = map[string]struct{ plans, results string }{
	"claude":   {".claude/plans/*.md", ".claude/projects/*/*/tool-results/*"},
	"gemini":   {".gemini/tmp/**/plans/*.md", ".gemini/tmp/*/tool-outputs/**"},
	"opencode": {".local/share/opencode/plans/*.md", ".local/share/opencode/tool-output/*"},
}

func (c *call) isOwn(action policy.Action, name string) bool {
	rel, err := filepath.Rel(c.env.Scope.Home, name)
	own, rel := ownFiles[c.client], filepath.ToSlash(rel)
	return err == nil && (doublestar.MatchUnvalidated(own.plans, rel) || action == policy.Read && doublestar.MatchUnvalidated(own.results, rel))
}

func (c *call) name(path string) string {
	return policy.Place{Roots: c.env.Scope.Roots, Home: c.env.Scope.Home}.Name(path)
}

func (c *call) show(verb string, f policy.Finding) {
	c.Preview.Verb, c.Preview.Subject, c.KeepsFiles = verb, c.name(f.Target), !f.Changes()
}

func read(pathKey string) kind {
	return kind{"read_file", func(c *call) { c.show("Read", c.touch(policy.Read, c.required(pathKey))) }}
}

func readMany(patternsKey string) kind {
	return kind{"read_file", func(c *call) {
		patterns := field[[]string](c, patternsKey)
		if len(patterns) == 0 || len(patterns) > maxFiles {
			c.fail("%s takes from 1 to %d paths in %s", c.tool, maxFiles, patternsKey)
			return
		}
		for _, pattern := range patterns {
			c.walk(policy.Read, ".", pattern)
		}
		c.Preview.Verb, c.Preview.Subject, c.KeepsFiles = "Read", text.Cut(strings.Join(patterns, ", "), 4<<10), true
	}}
}

func list(dirKey, patternKey string) kind {
	return kind{"list_files", func(c *call) {
		pattern := field[string](c, patternKey)
		c.show("List", c.walk(policy.List, field[string](c, dirKey), pattern))
		if pattern != "" {
			c.Preview.Verb, c.Preview.Subject = "Find", pattern+" in "+c.Preview.Subject
		}
	}}
}

func search(dirKey, filterKey string) kind {
	return kind{"search_files", func(c *call) {
		dir := cmp.Or(field[string](c, dirKey), ".")
		c.show("Search", c.touch(policy.Read, dir))
		c.Preview.Subject = field[string](c, "pattern") + " in " + c.Preview.Subject
		c.pickSecrets(dir, field[string](c, filterKey))
	}}
}

// walk judges the folder in which a pattern starts, which may lie anywhere.
func (c *call) walk(action policy.Action, dir, pattern string) policy.Finding {
	start, rest := doublestar.SplitPattern(filepath.ToSlash(pattern))
	if !strings.ContainsAny(rest, "*?[{") {
		start, rest = pattern, ""
	}
	if !filepath.IsAbs(start) && !strings.HasPrefix(start, "~") {
		start = filepath.Join(cmp.Or(dir, "."), start)
	}
	if strings.Contains(rest, "..") || strings.Contains(rest, "{/") || strings.Contains(rest, ",/") {
		c.fail("the pattern %q may leave its folder; name the folder first", pattern)
	}
	if action == policy.Read {
		c.pickSecrets(start, rest)
	}
	return c.touch(action, start)
}

// pickSecrets finds what a search of a folder would read: Remit's data below it, and the secrets that its
// filter asks for by name, such as *.pem, or matches in the folder itself. A filter overrides what git ignores.
func (c *call) pickSecrets(dir, filter string) {
	folder := c.judge.Path(policy.Read, dir).Path()
	if data := c.env.Scope.Data; data != "" && rooted.Within(data, folder) && (filter == "" || strings.Contains(filter, "*")) {
		c.add(c.judge.Path(policy.Read, data))
	}
	names := strings.FieldsFunc(filter, func(r rune) bool { return strings.ContainsRune("{}, ", r) })
	if filter != "" {
		entries, _ := os.ReadDir(folder) // what cannot be listed cannot be searched
		for _, e := range entries {
			if doublestar.MatchUnvalidated(filter, e.Name()) && c.env.Scope.IsSecret(filepath.Join(folder, e.Name())) && !slices.Contains(names, e.Name()) {
				names = slices.Insert(names, 0, e.Name())
			}
		}
	}
	for _, name := range names[:min(len(names), maxFiles)] {
		name = strings.TrimRight(path.Base(name), "*")
		if f := c.judge.Path(policy.Read, filepath.Join(dir, name)); f.Class == policy.Secret && !strings.HasPrefix(name, "!") {
			f.Unknown = true
			c.add(f)
		}
	}
}

func write(pathKey, contentKey string) kind {
	return kind{"write_file", func(c *call) {
		content := field[string](c, contentKey)
		c.change("Write", pathKey, func(old string) (string, string) { return old, content })
	}}
}

// edit plans the replacing of a passage. A tool with no oldKey edits in some other way, and its card shows its input.
func edit(pathKey, oldKey, newKey, allKey string) kind {
	return kind{"edit_file", func(c *call) {
		passage := field[string](c, oldKey)
		replacement := field[string](c, newKey)
		times := 1
		if string(c.input[allKey]) == "true" {
			times = -1
		}
		if oldKey == "" {
			c.Preview.Body = text.Cut(string(c.raw), maxShown)
		}
		c.change("Edit", pathKey, func(old string) (string, string) {
			// The client may still find the passage, as each forgives some differences.
			if passage == "" || !strings.Contains(old, passage) || strings.Count(old, passage)*len(replacement) > maxFile {
				return passage, replacement
			}
			return old, strings.Replace(old, passage, replacement, times)
		})
	}}
}

func (c *call) change(verb, pathKey string, revise func(old string) (before, after string)) {
	f := c.touch(policy.Write, c.required(pathKey))
	c.show(verb, f)
	old, err := c.look(f)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		c.Preview.Verb = "Create"
	case err != nil:
		c.note("What the file holds now is not shown.")
	}
	c.Preview.Diff = text.Cut(text.Diff(revise(old)), maxShown)
}

const (
	maxFile  = 16 << 20 // the largest file that is loaded for a preview
	maxFiles = 1000     // in one call
)

// look returns a file's text for a preview, and binds an approval to it.
func (c *call) look(f policy.Finding) (string, error) {
	if f.Class == policy.Forbidden {
		return "", fs.ErrPermission
	}
	info, err := os.Stat(f.Path())
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() || info.Size() > maxFile {
		c.Version += fmt.Sprint(info.Size(), info.ModTime().UnixNano(), " ")
		return "", text.ErrNotText
	}
	data, err := os.ReadFile(f.Path())
	if err != nil {
		return "", err
	}
	c.Version += fmt.Sprintf("%x ", sha256.Sum256(data))
	content, err := text.Decode(data)
	return strings.ReplaceAll(content, "\r\n", "\n"), err
}
