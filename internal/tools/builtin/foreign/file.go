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

// judgePath judges a path in every way in which a client may understand it, and returns the finding on it as it is spelled.
// Clients trim a path, take it as a URL, drop a leading @, and apply .. before links.
func (c *call) judgePath(action policy.Action, name string) policy.Finding {
	if strings.ContainsRune(name, 0) {
		c.fail("a path cannot hold a NUL character")
	}
	tidy := strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(name), "@"), "file://")
	decoded, _ := url.PathUnescape(tidy) // what does not decode is taken as it is
	var found []policy.Finding
	spellings := []string{name, filepath.Clean(name), filepath.Clean(tidy), filepath.Clean(cmp.Or(decoded, tidy))}
	for _, spelling := range slices.Compact(spellings) {
		f := c.judge.Path(action, spelling)
		if f.Class == policy.Outside && c.isOwn(action, f.Path()) {
			f.Class = policy.Routine
			f.Text = strings.TrimSuffix(f.Text, ", outside the workspace")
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

// isOwn reports whether a client uses one of its own files in the usual way.
func (c *call) isOwn(action policy.Action, name string) bool {
	rel, err := filepath.Rel(c.env.Scope.Home, name)
	if err != nil {
		return false
	}
	rel = filepath.ToSlash(rel)
	own := ownFiles[c.client]
	readsResult := action == policy.Read && doublestar.MatchUnvalidated(own.results, rel)
	return readsResult || doublestar.MatchUnvalidated(own.plans, rel)
}

func (c *call) name(path string) string {
	return policy.Place{Roots: c.env.Scope.Roots, Home: c.env.Scope.Home}.Name(path)
}

func (c *call) show(verb string, f policy.Finding) {
	c.Preview.Verb = verb
	c.Preview.Subject = c.name(f.Target)
	c.KeepsFiles = !f.Changes()
}

func deleteFile(pathKey string) kind {
	return kind{"delete_file", func(c *call) { c.show("Delete", c.judgePath(policy.Remove, c.required(pathKey))) }}
}

func read(pathKey string) kind {
	return kind{"read_file", func(c *call) { c.show("Read", c.judgePath(policy.Read, c.required(pathKey))) }}
}

func readMany(patternsKey string) kind {
	return kind{"read_file", func(c *call) {
		patterns := field[[]string](c, patternsKey)
		if len(patterns) == 0 || len(patterns) > maxFiles {
			c.fail("%s takes from 1 to %d paths in %s", c.tool, maxFiles, patternsKey)
			return
		}
		for _, pattern := range patterns {
			c.judgePattern(policy.Read, ".", pattern)
		}
		c.Preview.Verb = "Read"
		c.Preview.Subject = text.Cut(strings.Join(patterns, ", "), 4<<10)
		c.KeepsFiles = true
	}}
}

func list(dirKey, patternKey string) kind {
	return kind{"list_files", func(c *call) {
		pattern := field[string](c, patternKey)
		c.show("List", c.judgePattern(policy.List, field[string](c, dirKey), pattern))
		if pattern != "" {
			c.Preview.Verb, c.Preview.Subject = "Find", pattern+" in "+c.Preview.Subject
		}
	}}
}

func search(dirKey, filterKey string) kind {
	return kind{"search_files", func(c *call) {
		dir := cmp.Or(field[string](c, dirKey), ".")
		c.show("Search", c.judgePath(policy.Read, dir))
		c.Preview.Subject = field[string](c, "pattern") + " in " + c.Preview.Subject
		c.judgeSearch(dir, field[string](c, filterKey))
	}}
}

// judgePattern judges the folder in which a pattern starts, which may lie anywhere.
func (c *call) judgePattern(action policy.Action, dir, pattern string) policy.Finding {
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
		c.judgeSearch(start, rest)
	}
	return c.judgePath(action, start)
}

// judgeSearch adds findings for what a search of a folder would read: Remit's data below it, and the secrets
// that its filter asks for by name, such as *.pem, or matches in the folder itself. A filter overrides what git ignores.
func (c *call) judgeSearch(dir, filter string) {
	folder := c.judge.Path(policy.Read, dir).Path()
	takesAnyName := filter == "" || strings.Contains(filter, "*")
	if data := c.env.Scope.Data; data != "" && rooted.Within(data, folder) && takesAnyName {
		c.add(c.judge.Path(policy.Read, data))
	}
	names := strings.FieldsFunc(filter, func(r rune) bool { return strings.ContainsRune("{}, ", r) })
	if filter != "" {
		entries, _ := os.ReadDir(folder) // what cannot be listed cannot be searched
		for _, e := range entries {
			name := e.Name()
			isMatchedSecret := doublestar.MatchUnvalidated(filter, name) && c.env.Scope.IsSecret(filepath.Join(folder, name))
			if isMatchedSecret && !slices.Contains(names, name) {
				names = slices.Insert(names, 0, name)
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

// change plans a change to one file. From its present text, revise returns the two sides of the card's diff.
func (c *call) change(verb, pathKey string, revise func(old string) (before, after string)) {
	f := c.judgePath(policy.Write, c.required(pathKey))
	c.show(verb, f)
	old, err := c.currentText(f)
	if errors.Is(err, fs.ErrNotExist) {
		c.Preview.Verb = "Create"
	} else if err != nil {
		c.note("What the file holds now is not shown.")
	}
	c.Preview.Diff = text.Cut(text.Diff(revise(old)), maxShown)
}

const (
	maxFile  = 16 << 20 // the largest file that is loaded for a preview
	maxFiles = 1000     // in one call
)

// currentText returns a file's text for a preview, and binds an approval to it.
func (c *call) currentText(f policy.Finding) (string, error) {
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
	if err != nil {
		return "", err
	}
	return strings.ReplaceAll(content, "\r\n", "\n"), nil
}
