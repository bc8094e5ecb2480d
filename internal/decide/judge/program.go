package judge

import (
	"cmp"
	"path"
	"strings"

	"remit/internal/decide/judge/paths"
	"remit/internal/decide/judge/programs"
)

// findProgram returns the row and the name for a command's first word. The row is nil for an unknown program.
func (l *line) findProgram(w word, in stream) (*programs.Row, string) {
	if w.from != literal || !w.known() {
		l.recordUntrusted("a program", max(w.from, computed), w.span)
	}
	folder, base := path.Split(l.toSlashes(w.text))
	name := programName(base)

	// Windows also looks for a program in the working folder, where the line may have written one.
	isFile := folder != "" || (l.usesWindowsPaths() && l.wasWritten(w))
	if !isFile || strings.Contains(folder, unknown) {
		return l.findRow(name), name
	}
	if l.language == PowerShell && strings.Contains(name, "-") {
		if cmdlet := programs.FindCmdlet(name); cmdlet != nil {
			return cmdlet, name // Module\Verb-Noun
		}
	}
	if strings.HasSuffix(folder, "/init.d/") || strings.HasSuffix(folder, "/rc.d/") {
		return programs.Find("service"), "service " + name
	}
	return l.findProgramFile(w, folder, name, in)
}

// findProgramFile is findProgram for a word that names a file. Unless that is the system's, it records running it.
func (l *line) findProgramFile(w word, folder, name string, in stream) (*programs.Row, string) {
	file := l.abs(w.text)
	resolved := l.disk.Resolve(file, true)
	inside := l.inside(resolved)
	if paths.IsSystem(path.Clean(file)) && !inside {
		return l.findRow(name), name
	}

	l.noteUnknownCode()
	linksToSystem := paths.IsSystem(resolved) && !inside
	if !linksToSystem {
		l.recordAccess(running, w)
	}
	if content, ok := l.writtenContent(w); ok {
		l.judgeWrittenFile(languageOf(w.text, content.text), w, content, in)
	}

	if linksToSystem {
		name = programName(path.Base(resolved))
	}
	row := l.findRow(name)
	if row != nil && inside && !row.Has(programs.Local) && !strings.HasSuffix(folder, "bin/") {
		return nil, name // the project's own script, whatever its name
	}
	return row, name
}

// findRow returns a program's row. In PowerShell and cmd, the shell's own commands come first.
func (l *line) findRow(name string) *programs.Row {
	switch l.language {
	case PowerShell:
		return cmp.Or(programs.FindCmdlet(name), programs.Find(name))
	case Cmd:
		return cmp.Or(programs.FindCmdBuiltin(name), programs.Find(name))
	}
	return programs.Find(name)
}

// programName folds case, as macOS and Windows do, and drops what Windows and npx add to a name.
func programName(name string) string {
	name = strings.ToLower(name)
	if at := strings.IndexByte(name, '@'); at > 0 {
		name = name[:at]
	}
	if ending := path.Ext(name); ending == ".exe" || ending == ".com" || ending == ".cmd" {
		return strings.TrimSuffix(name, ending)
	}
	return name
}
