package judge

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"remit/internal/decide/judge/programs"
)

// A variable lists the values that it may have, the latest first. A value is a
// list of words, so that arrays and the arguments ("@") are variables too.
type variable [][]word

// maxValues bounds how many values of a variable, and working folders, are followed.
const maxValues = 4

// state is what the shell would remember while it runs the line.
type state struct {
	cwd string
	// fallbackDirs are the folders in which the shell would be if some cd had failed or been skipped.
	fallbackDirs []string

	vars    map[string]variable
	undoLog []binding // the values to put back when a subshell ends
	// choice picks among a variable's values; choices is how many the current command has met.
	choice, choices int
	// branches counts the constructs around the current command that may skip it.
	branches int

	input   stream // of the current statement, which its substitutions read
	dotglob bool   // * also matches names that start with a dot
	funcs   map[string]function
	aliases map[string]string
	frames  []frame // the functions that are being judged, the innermost last
	// pipes and jobs count the pipelines and background jobs around the current command.
	pipes, jobs int
}

// A binding is what a variable held before an assignment.
type binding struct {
	name string
	old  variable
}

type function struct {
	body   *syntax.Stmt
	source source
}

// A frame is a function that is being judged.
type frame struct {
	name        string
	pipes, jobs int // those of the state when it was called
	calls       int // how often it has called itself
}

// A savedState is the state at the start of a subshell.
type savedState struct {
	cwd               string
	fallbackDirs      []string
	undoLog, branches int
}

// enterSubshell starts a subshell. The usual way to end it is
//
//	defer l.leaveSubshell(l.enterSubshell())
func (l *line) enterSubshell() savedState {
	saved := savedState{cwd: l.cwd, fallbackDirs: l.fallbackDirs, undoLog: len(l.undoLog), branches: l.branches}
	l.branches = 0
	return saved
}

// leaveSubshell takes back the subshell's assignments, and returns to the working folder.
func (l *line) leaveSubshell(saved savedState) {
	l.undoAssignments(saved.undoLog)
	l.cwd, l.fallbackDirs = saved.cwd, saved.fallbackDirs
	l.branches = saved.branches
}

// undoAssignments takes back all assignments but the first count.
func (l *line) undoAssignments(count int) {
	for _, b := range slices.Backward(l.undoLog[count:]) {
		l.vars[b.name] = b.old
	}
	l.undoLog = l.undoLog[:count]
}

// forget makes a variable what it was before the line, until the subshell ends.
func (l *line) forget(name string) {
	l.bind(name)
	l.vars[name] = nil
}

// bind gives a variable one value, until the subshell ends.
func (l *line) bind(name string, value ...word) {
	l.undoLog = append(l.undoLog, binding{name, l.vars[name]})
	l.vars[name] = variable{value}
}

// set assigns to a variable. Where the assignment may be skipped, the earlier values stay possible.
func (l *line) set(name string, value ...word) {
	old := l.vars[name]
	if old == nil {
		if inherited, ok := l.inheritedVariable(name); ok {
			old = variable{{inherited}}
		}
	}
	l.bind(name, value...)
	if l.branches > 0 || l.choice > 0 {
		l.vars[name] = append(l.vars[name], atMost(old, maxValues-1)...)
	}

	// Some variables hold code that programs run, as EDITOR does, or make them load other code, as PATH does.
	switch programs.Variable(name) {
	case programs.Code:
		l.noteUnknownCode()
		if code := joinWords(value); code.known() {
			l.judgeInNewShell(Bash, code, unknownOutput(computed))
		}
	case programs.Script:
		l.noteUnknownCode()
	}
}

// get returns a variable's value, if the line set it or every shell has it.
func (l *line) get(name string) ([]word, bool) {
	if v := l.vars[name]; v != nil {
		l.choices = max(l.choices, len(v))
		return v[min(l.choice, len(v)-1)], true
	}
	if w, ok := l.inheritedVariable(name); ok {
		return []word{w}, true
	}
	return nil, false
}

// inheritedVariable returns the value of a variable that every shell starts with.
func (l *line) inheritedVariable(name string) (word, bool) {
	switch name {
	case "HOME":
		return word{text: l.home}, true
	case "TMPDIR":
		return word{text: l.temp}, l.temp != ""
	case "PWD":
		return word{text: l.cwd}, true
	case "USER", "LOGNAME":
		return word{text: path.Base(l.home)}, true
	case "REMIT_HOME":
		return word{text: firstOr(l.data, unknown)}, true
	case "PPID":
		return word{text: remitProcess}, true
	case "IFS":
		return word{text: " \t\n"}, true
	case "SHELL", "BASH":
		return word{text: "/bin/sh", from: computed}, true
	}
	return word{}, false
}

// value returns a variable's text.
func (l *line) value(name string) string {
	if words, ok := l.get(name); ok {
		return firstOr(words, word{}).text
	}
	return unknown
}

// eachChoice runs judge once for each value of the variables that it reads.
func (l *line) eachChoice(judge func()) {
	outer, outerCount := l.choice, l.choices
	l.choices = 1 // get raises it when judge reads a variable with more values
	for l.choice = 0; l.choice < l.choices && !l.refused; l.choice++ {
		judge()
	}
	l.choice, l.choices = outer, outerCount
}

// chdir follows a cd, which is logical: .. undoes the last element, link or not.
func (l *line) chdir(to word) {
	name, old := l.toSlashes(to.text), l.cwd
	var fallbacks []string
	for _, dir := range l.fallbackDirs {
		fallbacks = append(fallbacks, enterFolder(dir, name))
	}
	l.cwd = enterFolder(old, name)
	if l.branches > 0 || l.isMissingFolder(l.cwd) {
		fallbacks = append(fallbacks, old) // the cd may be skipped, or fail
	}
	l.fallbackDirs = atMost(fallbacks, maxValues)
	l.bind("OLDPWD", word{text: old})
	l.forget("PWD")
}

// isMissingFolder reports whether a folder is known, is not there, and is not made by the line.
func (l *line) isMissingFolder(dir string) bool {
	return !strings.Contains(dir, unknown) && !l.disk.IsFolder(dir) && !l.wasWritten(word{text: dir})
}

// enterFolder returns the working folder after a cd from dir.
func enterFolder(dir, name string) string {
	dir = join(dir, name)
	switch {
	case len(dir) > maxPath:
		return unknown
	case strings.Contains(dir, unknown):
		return dir
	}
	return path.Clean(dir)
}
