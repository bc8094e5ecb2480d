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
	return join(l.cwd, l.toSlashes(name))
}

// toSlashes spells a path as package paths does. Even in bash, a path may be a Windows one.
func (l *line) toSlashes(name string) string {
	if l.usesWindowsPaths() {
		return l.windowsPath(name)
	}
	hasDrive := len(name) > 2 && (name[1:3] == `:\` || name[1:3] == ":/")
	if hasDrive || strings.HasPrefix(name, `\\.\`) {
		return paths.FromWindows(name)
	}
	return name
}

// recordAccess records an access to the path that a word names.
func (l *line) recordAccess(a access, w word) {
	isStandardStream := w.text == "-" && !a.removes()
	if w.text == "" || w.pipe != nil || isStandardStream {
		return
	}
	if l.usesWindowsPaths() {
		l.recordWindowsAccess(a, w)
		return
	}
	l.recordPathAccess(a, w)
}

func (l *line) recordPathAccess(a access, w word) {
	name := l.abs(w.text)
	if !l.spend(pathCost) {
		return
	}
	if !a.removes() && paths.IsStream(path.Clean(name)) {
		return
	}
	if a.removes() && l.recordHomeRemoval(a, w) {
		return
	}

	f := l.judgePath(a, name)
	f.Span = w.span
	l.record(f)
	// Deleting a file of the system is irreversible too, so it asks twice where System only asks.
	if f.Class == policy.System && a.action == policy.Remove {
		f.Class = policy.Irreversible
		l.record(f)
	}
}

// recordHomeRemoval records the removal of the home folder, and reports whether it found one. It looks for the
// two ways that the path alone does not show: through a glob, and after a cd that may not have happened.
func (l *line) recordHomeRemoval(a access, w word) bool {
	name := w.text
	if folder, ok := strings.CutSuffix(name, wholeHome); ok {
		w.wholeFolder = folder + "."
	}
	if w.wholeFolder != "" {
		name = w.wholeFolder
	} else if len(l.fallbackDirs) == 0 {
		return false
	}
	for _, dir := range append([]string{l.cwd}, l.fallbackDirs...) {
		folder := join(dir, l.toSlashes(name))
		if strings.Contains(folder, unknown) || !l.holdsHome(l.disk.Resolve(folder, w.wholeFolder != "")) {
			continue
		}
		if w.wholeFolder != "" {
			folder += "/"
		}
		f := l.judgePath(a, folder)
		f.Span = w.span
		if dir != l.cwd {
			f.Text += ", if the cd before it does not happen"
		}
		l.record(f)
		return true
	}
	return false
}

// readIfPath counts a word as a read if it is plainly a path.
func (l *line) readIfPath(w word) {
	if before, value, ok := strings.Cut(w.text, "="); ok && !strings.Contains(before, "/") {
		w = w.withText(l.tilde(value))
	}
	if file, ok := l.secretAfterColon(w.text); ok {
		w.text = file
	}
	w.text = strings.TrimPrefix(w.text, "@")
	if !l.isPlainlyPath(w.text) {
		return
	}
	if namesInterpreter(w.text) {
		l.recordAccess(running, w)
	} else {
		l.recordAccess(reading, w)
	}
}

// secretAfterColon finds a secret's name after a revision or a scheme: HEAD:.env, file://.env.
func (l *line) secretAfterColon(text string) (string, bool) {
	if l.usesWindowsPaths() || strings.Contains(text, " ") {
		return "", false
	}
	_, file, found := strings.Cut(strings.Replace(text, "file://", ":", 1), ":")
	return file, found && !strings.HasPrefix(file, "//") && paths.IsSecret(file)
}

// isPlainlyPath reports whether an argument of an unknown role is a path, and not a pattern, a URL or a sentence.
func (l *line) isPlainlyPath(s string) bool {
	if l.refused || s == "" || s[0] == '-' || len(s) > maxPath {
		return false
	}
	if strings.ContainsAny(s, "\n|(){}<>^$") || strings.Contains(s, "://") {
		return false
	}
	if l.usesWindowsPaths() && s[0] == '/' && !strings.Contains(s[1:], "/") {
		return false // a switch
	}
	if s[0] == '/' && !strings.Contains(s, ".") && !paths.HasUsualTop(s) { // perhaps a route: /api/users
		top, _, _ := strings.Cut(s[1:], "/")
		return l.disk.Exists("/" + top)
	}

	looksLikePath := strings.Contains(l.toSlashes(s), "/") || paths.IsSecret(s)
	if looksLikePath && !strings.Contains(s, " ") {
		return true
	}
	name := l.abs(s)
	if strings.Contains(name, unknown) {
		return false
	}
	return paths.OnDrive(l.toSlashes(s)) || paths.Within(s, l.home) || l.disk.Exists(name)
}
