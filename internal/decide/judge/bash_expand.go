package judge

import (
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	globChars = "*?["
	// activeChars mean something in an unquoted word. In a pattern, a backslash makes them plain.
	activeChars = "\\*?[]{},~ \t\n"
)

// An expansion builds the text of one word.
type expansion struct {
	*line
	text strings.Builder
	from origin
	pipe *stream
	// wholeFolder carries the field of that name in word through a variable: for f in ~/*; do rm -r "$f"; done.
	wholeFolder string
	// asPattern keeps quoting in the text as backslashes, for braces, splitting and globs to follow.
	asPattern bool
	document  bool // of a here-document, where \" is two characters
	// hasQuotes is set once the word has a quoted part, and so counts even if empty.
	hasQuotes bool
}

// scalar expands a word without splitting or globs, as in an assignment.
func (l *line) scalar(w *syntax.Word) word {
	if w == nil || len(w.Parts) == 0 {
		return word{}
	}
	e := expansion{line: l}
	e.parts(w.Parts, false)
	text := e.text.String()
	if lit, ok := w.Parts[0].(*syntax.Lit); ok && strings.HasPrefix(lit.Value, "~") {
		text = l.tilde(text)
	}
	return word{text: text, from: e.from, span: l.spanOf(w), pipe: e.pipe}
}

// fields appends the arguments that a word becomes.
func (l *line) fields(args []word, w *syntax.Word) []word {
	if w == nil || len(w.Parts) == 0 {
		return args
	}
	if text, ok := plainText(w); ok {
		l.spend(partCost + len(text))
		return append(args, word{text: text, span: l.spanOf(w)})
	}
	e := expansion{line: l, asPattern: true}
	e.parts(w.Parts, false)
	model := word{from: e.from, span: l.spanOf(w), pipe: e.pipe}
	count := len(args)
	if onlyParameter(w.Parts) {
		model.wholeFolder = e.wholeFolder
	}
	for _, pattern := range l.braces(e.text.String(), model) {
		for field := range splitPattern(pattern) {
			if !l.spend(pathCost) {
				return args
			}
			args = l.glob(args, l.tildePattern(field), model)
		}
	}
	if len(args) == count && e.hasQuotes {
		return append(args, model)
	}
	return args
}

// onlyParameter reports whether a word has a single part, in quotes or not: $f or "$f".
func onlyParameter(parts []syntax.WordPart) bool {
	if len(parts) != 1 {
		return false
	}
	if quoted, ok := parts[0].(*syntax.DblQuoted); ok {
		return onlyParameter(quoted.Parts)
	}
	return true
}

// plainText returns the text of a word that has nothing to expand, as most words do.
func plainText(w *syntax.Word) (string, bool) {
	if len(w.Parts) != 1 {
		return "", false
	}
	switch p := w.Parts[0].(type) {
	case *syntax.Lit:
		return p.Value, !strings.ContainsAny(p.Value, `\*?[{~`)
	case *syntax.SglQuoted:
		return p.Value, !p.Dollar
	case *syntax.DblQuoted:
		if len(p.Parts) != 1 {
			return "", len(p.Parts) == 0
		}
		if lit, ok := p.Parts[0].(*syntax.Lit); ok {
			return unescapeOnly(lit.Value, "$`\"\\"), true
		}
	}
	return "", false
}

// parts expands the parts of a word in order.
func (e *expansion) parts(parts []syntax.WordPart, quoted bool) {
	for _, part := range parts {
		if !e.spend(partCost) {
			return
		}
		switch p := part.(type) {
		case *syntax.Lit:
			e.literal(p.Value, quoted)
		case *syntax.SglQuoted:
			if p.Dollar {
				text, _ := decodeEscapes(p.Value)
				e.put(text, true)
			} else {
				e.put(p.Value, true)
			}
		case *syntax.DblQuoted:
			e.hasQuotes = e.hasQuotes || len(p.Parts) == 0
			e.parts(p.Parts, true)
		case *syntax.ExtGlob:
			e.extendedGlob(p)
		default:
			if e.enter() {
				e.substitute(part, quoted)
				e.leave()
			}
		}
	}
}

// substitute expands a part that may run commands, and judges those.
func (e *expansion) substitute(part syntax.WordPart, quoted bool) {
	switch p := part.(type) {
	case *syntax.ParamExp:
		e.parameter(p, quoted)
	case *syntax.CmdSubst:
		in := e.input
		if !in.open {
			in = unknownOutput(computed)
		}
		out := e.inSubshell(p.Stmts, in)
		e.from = max(e.from, out.from, computed)
		if out.text == "" {
			out.text = unknown
		}
		e.put(strings.TrimRight(out.text, "\n"), quoted)
	case *syntax.ProcSubst:
		out := e.inSubshell(p.Stmts, unknownOutput(computed))
		out.open = true
		out.from = max(out.from, computed)
		e.pipe = &out
		e.put("/dev/fd/63", true)
	default:
		e.substitutions(part)
		e.put(unknown, true)
	}
}

func (e *expansion) literal(text string, quoted bool) {
	switch {
	case e.document:
		e.put(unescapeOnly(text, "$`\\"), true)
	case quoted:
		e.put(unescapeOnly(text, "$`\"\\"), true)
	case e.asPattern:
		e.spend(len(text))
		e.text.WriteString(text)
	default:
		e.put(unescape(text), true)
	}
}

// put adds a value. Unquoted, it is still split and globbed, but its braces and tildes are plain.
func (e *expansion) put(text string, quoted bool) {
	if !e.spend(len(text)) {
		return
	}
	e.hasQuotes = e.hasQuotes || quoted
	switch {
	case !e.asPattern:
		e.text.WriteString(text)
	case quoted:
		e.text.WriteString(escape(text, activeChars))
	default:
		e.text.WriteString(escape(text, `\{},~`))
	}
}

// extendedGlob widens the patterns of extglob to what plain globs and braces can say.
func (e *expansion) extendedGlob(p *syntax.ExtGlob) {
	if strings.ContainsAny(p.Pattern.Value, "$`") {
		e.recordOpaque("expands a pattern that may hold a command", e.spanOf(p))
	}
	if p.Op == syntax.GlobExcept {
		e.text.WriteString("*")
		return
	}
	// The first alternative is repeated, because braces expand only if they hold a comma.
	alternatives := strings.Split(p.Pattern.Value, "|")
	e.text.WriteString("{" + strings.Join(alternatives, ",") + "," + alternatives[0] + "}")
}

// tilde expands ~, ~+, ~- and ~name at the start of a text.
func (l *line) tilde(text string) string {
	if !strings.HasPrefix(text, "~") {
		return text
	}
	user, _, _ := strings.Cut(text[1:], "/")
	rest := text[1+len(user):]
	switch {
	case user == "":
		return l.spendOn(l.value("HOME")) + rest
	case user == "+":
		return l.spendOn(l.cwd) + rest
	case user == "-":
		return l.spendOn(l.value("OLDPWD")) + rest
	case user == path.Base(l.home):
		return l.home + rest
	case user == "root":
		return "/root" + rest
	case syntax.ValidName(user):
		return "/home/" + user + rest
	}
	return text
}

// tildePattern is tilde for a pattern, in which the folder's name must stay plain text.
func (l *line) tildePattern(pattern string) string {
	if !strings.HasPrefix(pattern, "~") {
		// Bash also expands the value of an argument that looks like an assignment: of=~/disk.
		if name, value, ok := strings.Cut(pattern, "=~"); ok && syntax.ValidName(name) {
			return name + "=" + l.tildePattern("~"+value)
		}
		return pattern
	}
	start, _, _ := strings.Cut(pattern, "/")
	if folder := l.tilde(start); folder != start {
		return escape(folder, activeChars) + pattern[len(start):]
	}
	return pattern
}
