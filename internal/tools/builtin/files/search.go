package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"remit/internal/decide/policy"
	"remit/internal/lib/text"
	"remit/internal/work/tool"
)

type listArgs struct {
	Path string `json:"path,omitempty" jsonschema:"the folder; the working folder if left out"`
	//nolint:lll // a tag cannot be wrapped
	Glob string `json:"glob,omitempty" jsonschema:"look in all folders below for paths like this: *.go, src/**/*_test.go, or ** for everything"`
}

var listTool = tool.Typed(tool.Spec{
	Name: "list_files",
	Description: "Lists a folder, or finds files by name. " +
		"It does not look inside " + strings.Join(bulkyFolders, ", ") + " unless path names them.",
	Annotations: tool.Annotations{ReadOnly: true},
}, prepareList)

func prepareList(_ context.Context, env tool.Env, a listArgs) (tool.Plan, error) {
	t, err := newTarget(env, policy.List, cmp.Or(a.Path, "."))
	if err != nil {
		return tool.Plan{}, err
	}
	matches, err := matcher(a.Glob)
	if err != nil {
		return tool.Plan{}, err
	}
	p := t.plan("List", func(ctx context.Context) (string, error) {
		var out listing
		err := t.walk(ctx, a.Glob != "", func(e entry) error {
			if !matches(e) {
				return nil
			}
			return out.add(text.Line(path.Join(a.Path, e.rel)) + kindMark(e))
		})
		if err != nil {
			return "", err
		}
		return out.result("[Nothing found.]"), nil
	})
	if a.Glob != "" {
		p.Preview.Verb = "Find"
		p.Preview.Subject = a.Glob + " in " + t.name
	}
	return p, nil
}

// kindMark returns what follows an entry's name in a listing.
func kindMark(e entry) string {
	switch e.Type() {
	case fs.ModeDir:
		return "/"
	case fs.ModeSymlink:
		return " (a link)"
	}
	return ""
}

// maxLine is how much of a matching line is shown.
const maxLine = 400

type searchArgs struct {
	Pattern string `json:"pattern" jsonschema:"a regular expression in Go's syntax; start it with (?i) to ignore case"`
	Path    string `json:"path,omitempty" jsonschema:"a folder or a file; the working folder if left out"`
	Glob    string `json:"glob,omitempty" jsonschema:"search only files like this: *.go"`
}

var searchTool = tool.Typed(tool.Spec{
	Name: "search_files",
	Description: "Finds the lines of text files that match a pattern. " +
		"It skips secrets, links, and " + strings.Join(bulkyFolders, ", ") + ".",
	Annotations: tool.Annotations{ReadOnly: true},
}, prepareSearch)

func prepareSearch(_ context.Context, env tool.Env, a searchArgs) (tool.Plan, error) {
	t, err := newTarget(env, policy.Read, cmp.Or(a.Path, "."))
	if err != nil {
		return tool.Plan{}, err
	}
	matches, err := matcher(a.Glob)
	if err != nil {
		return tool.Plan{}, err
	}
	pattern, err := regexp.Compile(a.Pattern)
	if err != nil {
		return tool.Plan{}, err
	}
	p := t.plan("Search", func(ctx context.Context) (string, error) {
		s := search{pattern: pattern, target: t}
		if err := s.run(ctx, a.Path, matches); err != nil {
			return "", err
		}
		return s.result(), nil
	})
	p.Preview.Subject = a.Pattern + " in " + t.name
	return p, nil
}

// A search collects the lines that match a pattern.
type search struct {
	pattern *regexp.Regexp
	target  target
	out     listing
	skipped int // how many files were not searched
}

// run searches the target, which the model calls name: a file, or the chosen files below a folder.
func (s *search) run(ctx context.Context, name string, chosen func(entry) bool) error {
	t := s.target
	data, err := t.load()
	if err == nil {
		_ = s.searchFile(name, t.Path(), data) // it fails only to end a walk
		return nil
	}
	isRoot := t.Path() == filepath.Dir(t.Path()) // which has no folder to be loaded from
	if !errors.Is(err, errFolder) && !isRoot {
		return err
	}
	return t.walk(ctx, true, func(e entry) error {
		if !e.Type().IsRegular() || !chosen(e) {
			return nil
		}
		return s.visit(path.Join(name, e.rel), filepath.Join(t.Path(), e.rel), e)
	})
}

func (s *search) visit(name, realPath string, e entry) error {
	if !e.secret {
		if data, err := load(e.dir, e.Name()); err == nil {
			return s.searchFile(name, realPath, data)
		}
	}
	s.skipped++
	return nil
}

// searchFile adds a file's matching lines. It returns fs.SkipAll once the result is full.
func (s *search) searchFile(name, realPath string, data []byte) error {
	d, err := decode(data)
	if err != nil {
		return nil // a binary file has no lines
	}
	number := 0
	content := d.text()
	for line := range strings.Lines(s.target.tokensIn(realPath, content).Hide(content)) {
		number++
		line = strings.TrimSuffix(line, "\n")
		if !s.pattern.MatchString(line) {
			continue
		}
		if len(line) > maxLine {
			start := min(max(s.pattern.FindStringIndex(line)[0]-maxLine/4, 0), len(line)-maxLine)
			line = "…" + line[start:start+maxLine] + "…"
		}
		if err := s.out.add(fmt.Sprintf("%s:%d: %s", text.Line(name), number, text.Storable(line))); err != nil {
			return err
		}
	}
	return nil
}

func (s *search) result() string {
	result := s.out.result("[No line matches.]\n")
	if s.skipped > 0 {
		result += fmt.Sprintf("[Not searched, as secret, unreadable or larger than %d MiB: %s.]",
			maxFile>>20, text.Count(s.skipped, "file"))
	}
	return result
}
