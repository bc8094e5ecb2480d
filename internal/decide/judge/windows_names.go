package judge

import (
	"path"
	"strings"

	"remit/internal/decide/judge/paths"
	"remit/internal/decide/judge/programs"
	"remit/internal/decide/policy"
)

// usesWindowsPaths reports whether the code being judged spells paths as Windows does.
func (l *line) usesWindowsPaths() bool { return l.language != Bash }

func (l *line) windowsPath(name string) string {
	if _, rest, ok := strings.Cut(name, "FileSystem::"); ok {
		name = rest
	}
	name = paths.FromWindows(name)
	switch {
	case paths.Within(name, "~"):
		return l.home + name[1:]
	case strings.EqualFold(name, "nul") || strings.EqualFold(name, "con"):
		return "/dev/null"
	}
	return name
}

// recordWindowsAccess expands wildcards, as each Windows program does for itself, and knows PowerShell's other drives.
func (l *line) recordWindowsAccess(a access, w word) {
	drive, _, ok := strings.Cut(strings.ToLower(w.text), ":")
	switch {
	case ok && programs.Lists("env variable function alias", drive): // these live only in the shell
	case ok && programs.Lists("hklm hkcu hkcr hku registry cert wsman", drive):
		if a.changes() {
			l.recordOperation(policy.System, "change "+w.text, "changes the registry ("+shorten(w.text)+")", w.span)
		}
	default:
		pattern := l.windowsPath(w.text)
		if path.Base(pattern) == "*.*" {
			pattern = strings.TrimSuffix(pattern, ".*")
		}
		for _, match := range l.glob(nil, escape(pattern, "["), w) {
			l.recordPathAccess(a, match)
		}
	}
}

// windowsVariable returns a variable of Windows, whose names have no case.
func (l *line) windowsVariable(name string) string {
	name = strings.ToUpper(name)
	switch {
	case l.vars[name] != nil:
		return l.value(name)
	case name == "USERPROFILE" || name == "HOMEPATH":
		return l.home
	case name == "CD":
		return l.cwd
	case name == "USERNAME":
		return l.value("USER")
	}
	if value, ok := programs.WindowsFolders[name]; ok {
		return l.homePath(value)
	}
	return l.value(name)
}

// joinHome mends HOMEDRIVE followed by HOMEPATH, since the latter stands for the whole home folder here.
func (l *line) joinHome(text string) string {
	if rest, ok := strings.CutPrefix(text, "C:"); ok && strings.HasPrefix(rest, l.home) {
		return rest
	}
	return text
}
