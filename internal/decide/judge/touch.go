package judge

import (
	"path"
	"strings"

	"remit/internal/decide/judge/paths"
	"remit/internal/decide/policy"
)

// abs makes a word's path absolute, without cleaning it.
func (l *line) abs(name string) string {
	l.spend(len(l.cwd) + len(name))
	return join(l.cwd, l.slashed(name))
}

func (l *line) slashed(name string) string {
	if l.windows() {
		return l.windowsPath(name)
	}
	if len(name) > 2 && name[1] == ':' && (name[2] == '\\' || name[2] == '/') || strings.HasPrefix(name, `\\.\`) {
		return paths.FromWindows(name)
	}
	return name
}

// touch records an access to the path that a word names.
func (l *line) touch(a access, w word) {
	switch {
	case w.text == "" || w.pipe != nil || w.text == "-" && !a.removes():
	case l.windows():
		l.touchOnWindows(a, w)
	default:
		l.touchPath(a, w)
	}
}

func (l *line) touchPath(a access, w word) {
	name := l.abs(w.text)
	if !l.spend(pathCost) || !a.removes() && paths.IsStream(path.Clean(name)) {
		return
	}
	if a.removes() && l.wipes(a, w) {
		return
	}
	f := l.judgePath(a, name)
	f.Span = w.span
	l.add(f)
	if f.Class == policy.System && a.action == policy.Remove {
		f.Class = policy.Irreversible
		l.add(f)
	}
}

// wipes records the removal of the home folder in the two ways that the path
// alone does not show: through a glob, and after a cd that may not have happened.
func (l *line) wipes(a access, w word) bool {
	name := w.text
	if folder, ok := strings.CutSuffix(name, wholeHome); ok {
		w.empties = folder + "."
	}
	if w.empties != "" {
		name = w.empties
	} else if len(l.strays) == 0 {
		return false
	}
	for _, dir := range append([]string{l.cwd}, l.strays...) {
		folder := join(dir, l.slashed(name))
		if strings.Contains(folder, unknown) || !l.holdsHome(l.disk.Resolve(folder, w.empties != "")) {
			continue
		}
		if w.empties != "" {
			folder += "/"
		}
		f := l.judgePath(a, folder)
		f.Span = w.span
		if dir != l.cwd {
			f.Text += ", if the cd before it does not happen"
		}
		l.add(f)
		return true
	}
	return false
}

// guess counts a word as a read if it is plainly a path.
func (l *line) guess(w word) {
	if before, value, ok := strings.Cut(w.text, "="); ok && !strings.Contains(before, "/") {
		w = w.with(l.tilde(value))
	}
	// A file may come after a revision or a scheme: HEAD:.env, file://.env.
	_, file, ok := strings.Cut(strings.Replace(w.text, "file://", ":", 1), ":")
	if ok && !l.windows() && !strings.HasPrefix(file, "//") && !strings.Contains(w.text, " ") && paths.IsSecret(file) {
		w.text = file
	}
	w.text = strings.TrimPrefix(w.text, "@")
	switch {
	case !l.plainlyPath(w.text):
	case namesInterpreter(w.text):
		l.touch(running, w)
	default:
		l.touch(reading, w)
	}
}

func (l *line) plainlyPath(s string) bool {
	switch {
	case l.refused || s == "" || s[0] == '-' || len(s) > maxPath || strings.ContainsAny(s, "\n|(){}<>^$") || strings.Contains(s, "://"):
		return false
	case l.windows() && s[0] == '/' && !strings.Contains(s[1:], "/"): // a switch
		return false
	case s[0] == '/' && !strings.Contains(s, ".") && !paths.HasUsualTop(s): // perhaps a route: /api/users
		top, _, _ := strings.Cut(s[1:], "/")
		return l.disk.Exists("/" + top)
	case !strings.Contains(s, " ") && (strings.Contains(l.slashed(s), "/") || paths.IsSecret(s)):
		return true
	}
	name := l.abs(s)
	return !strings.Contains(name, unknown) && (paths.OnDrive(l.slashed(s)) || paths.Within(s, l.home) || l.disk.Exists(name))
}

// remember notes what a file holds from here on, in case the line goes on to run it.
func (l *line) remember(name string, content stream) {
	if l.files == nil {
		l.files = map[string]stream{}
	}
	l.files[path.Clean(l.abs(name))] = content
}

// written returns what the line has put into the file or pipe that a word names.
func (l *line) written(w word) (stream, bool) {
	if w.pipe != nil {
		return *w.pipe, true
	}
	if l.files == nil {
		return stream{}, false
	}
	content, ok := l.files[path.Clean(l.abs(w.text))]
	return content, ok
}

// content returns what reading a word gives.
func (l *line) content(w word) stream {
	if w.text == "/dev/null" {
		return say("", literal)
	}
	if content, ok := l.written(w); ok && l.spend(len(content.text)) {
		return content
	}
	return unknownOutput(computed)
}
