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
	Glob string `json:"glob,omitempty" jsonschema:"look in all folders below for paths like this: *.go, src/**/*_test.go, or ** for everything"`
}

var listTool = tool.Typed(tool.Spec{
	Name:        "list_files",
	Description: "Lists a folder, or finds files by name. It does not look inside " + strings.Join(bulky, ", ") + " unless path names them.",
	Annotations: tool.Annotations{ReadOnly: true},
}, func(_ context.Context, env tool.Env, a listArgs) (tool.Plan, error) {
	t, err := aim(env, policy.List, cmp.Or(a.Path, "."))
	matches, invalid := matcher(a.Glob)
	p := t.plan("List", func(ctx context.Context) (string, error) {
		var out listing
		err := t.walk(ctx, a.Glob != "", func(e entry) error {
			if !matches(e) {
				return nil
			}
			return out.add(text.Line(path.Join(a.Path, e.rel)) + map[fs.FileMode]string{fs.ModeDir: "/", fs.ModeSymlink: " (a link)"}[e.Type()])
		})
		return out.result("[Nothing found.]"), err
	})
	if a.Glob != "" {
		p.Preview.Verb, p.Preview.Subject = "Find", a.Glob+" in "+t.name
	}
	return p, cmp.Or(err, invalid)
})

// maxLine is how much of a matching line is shown.
const maxLine = 400

type searchArgs struct {
	Pattern string `json:"pattern" jsonschema:"a regular expression in Go's syntax; start it with (?i) to ignore case"`
	Path    string `json:"path,omitempty" jsonschema:"a folder or a file; the working folder if left out"`
	Glob    string `json:"glob,omitempty" jsonschema:"search only files like this: *.go"`
}

var searchTool = tool.Typed(tool.Spec{
	Name:        "search_files",
	Description: "Finds the lines of text files that match a pattern. It skips secrets, links, and " + strings.Join(bulky, ", ") + ".",
	Annotations: tool.Annotations{ReadOnly: true},
}, func(_ context.Context, env tool.Env, a searchArgs) (tool.Plan, error) {
	t, err := aim(env, policy.Read, cmp.Or(a.Path, "."))
	matches, badGlob := matcher(a.Glob)
	pattern, badPattern := regexp.Compile(a.Pattern)
	p := t.plan("Search", func(ctx context.Context) (string, error) {
		s := search{pattern: pattern, target: t}
		data, err := t.load()
		if err == nil {
			_ = s.in(a.Path, t.Path(), data) // it fails only to end a walk
		} else if errors.Is(err, errFolder) || t.Path() == filepath.Dir(t.Path()) {
			err = t.walk(ctx, true, func(e entry) error {
				if !e.Type().IsRegular() || !matches(e) {
					return nil
				}
				return s.visit(path.Join(a.Path, e.rel), filepath.Join(t.Path(), e.rel), e)
			})
		}
		return s.result(), err
	})
	p.Preview.Subject = a.Pattern + " in " + t.name
	return p, cmp.Or(err, badGlob, badPattern)
})

type search struct {
	pattern *regexp.Regexp
	target  target
	out     listing
	skipped int
}

func (s *search) visit(name, realPath string, e entry) error {
	if !e.secret {
		if data, err := load(e.dir, e.Name()); err == nil {
			return s.in(name, realPath, data)
		}
	}
	s.skipped++
	return nil
}

func (s *search) in(name, realPath string, data []byte) error {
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
		result += fmt.Sprintf("[Not searched, as secret, unreadable or larger than %d MiB: %s.]", maxFile>>20, text.Count(s.skipped, "file"))
	}
	return result
}
