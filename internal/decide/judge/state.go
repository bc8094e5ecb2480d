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
	// strays are the folders in which the shell would be if some cd had failed or been skipped.
	strays []string

	vars    map[string]variable
	journal []binding // the values to put back when a subshell ends
	// choice picks among a variable's values; choices is how many the current command has met.
	choice, choices int
	// branches counts the constructs around the current command that may skip it.
	branches int

	input   stream // of the current statement, which its substitutions read
	dotglob bool
	funcs   map[string]function
	aliases map[string]string
	frames  []frame
	// pipes and jobs count the pipelines and background jobs around the current command.
	pipes, jobs int
}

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
	name               string
	pipes, jobs, calls int
}

// A mark is the state at the start of a subshell.
type mark struct {
	cwd               string
	strays            []string
	journal, branches int
}

func (l *line) subshell() mark {
	m := mark{l.cwd, l.strays, len(l.journal), l.branches}
	l.branches = 0
	return m
}

func (l *line) restore(m mark) {
	l.unbind(m.journal)
	l.cwd, l.strays, l.branches = m.cwd, m.strays, m.branches
}

// unbind takes back all assignments but the first count.
func (l *line) unbind(count int) {
	for _, b := range slices.Backward(l.journal[count:]) {
		l.vars[b.name] = b.old
	}
	l.journal = l.journal[:count]
}

// forget makes a variable what it was before the line, until the subshell ends.
func (l *line) forget(name string) {
	l.bind(name)
	l.vars[name] = nil
}

// bind gives a variable one value, until the subshell ends.
func (l *line) bind(name string, value ...word) {
	if l.vars == nil {
		l.vars = map[string]variable{}
	}
	l.journal = append(l.journal, binding{name, l.vars[name]})
	l.vars[name] = variable{value}
}

// set assigns to a variable. Where the assignment may be skipped, the earlier values stay possible.
func (l *line) set(name string, value ...word) {
	old := l.vars[name]
	if old == nil {
		if inherited, ok := l.inherited(name); ok {
			old = variable{{inherited}}
		}
	}
	l.bind(name, value...)
	if l.branches > 0 || l.choice > 0 {
		l.vars[name] = append(l.vars[name], old[:min(len(old), maxValues-1)]...)
	}
	switch programs.Variable(name) {
	case programs.Code:
		l.runsUnknown()
		if code := joinWords(value); code.known() {
			l.childCode(Bash, code, unknownOutput(computed))
		}
	case programs.Script:
		l.runsUnknown()
	}
}

// get returns a variable's value, if the line set it or every shell has it.
func (l *line) get(name string) ([]word, bool) {
	if v := l.vars[name]; v != nil {
		l.choices = max(l.choices, len(v))
		return v[min(l.choice, len(v)-1)], true
	}
	if w, ok := l.inherited(name); ok {
		return []word{w}, true
	}
	return nil, false
}

func (l *line) inherited(name string) (word, bool) {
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
		return word{text: first(l.data, unknown)}, true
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
		return first(words, word{}).text
	}
	return unknown
}

// eachChoice runs judge once for each value of the variables that it reads.
func (l *line) eachChoice(judge func()) {
	outer, outerCount := l.choice, l.choices
	for l.choice, l.choices = 0, 1; l.choice < l.choices && !l.refused; l.choice++ {
		judge()
	}
	l.choice, l.choices = outer, outerCount
}

// chdir follows a cd, which is logical: .. undoes the last element, link or not.
func (l *line) chdir(to word) {
	name, old := l.slashed(to.text), l.cwd
	var strays []string
	for _, dir := range l.strays {
		strays = append(strays, enterFolder(dir, name))
	}
	l.cwd = enterFolder(old, name)
	if l.branches > 0 || !strings.Contains(l.cwd, unknown) && !l.disk.IsFolder(l.cwd) && !l.made(to.with(l.cwd)) {
		strays = append(strays, old)
	}
	l.strays = strays[:min(len(strays), maxValues)]
	l.bind("OLDPWD", word{text: old})
	l.forget("PWD")
}

func (l *line) made(w word) bool {
	_, ok := l.written(w)
	return ok
}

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

func joinWords(words []word) word { return joinWith(words, " ") }

func joinWith(words []word, separator string) word {
	if len(words) < 2 {
		return first(words, word{})
	}
	all := word{span: words[0].span}
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i], all.from, all.span.End = w.text, max(all.from, w.from), max(all.span.End, w.span.End)
	}
	all.text = strings.Join(texts, separator)
	return all
}
