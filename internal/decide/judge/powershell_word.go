package judge

import (
	"strings"

	"remit/internal/decide/judge/programs"
)

// A powerWord collects the parts of one argument or operand.
type powerWord struct {
	word
	b        strings.Builder
	quoted   bool
	variable string // the last one in it, as it is named in the state
}

func (w *powerWord) put(text string, from origin) {
	w.b.WriteString(text)
	w.from = max(w.from, from)
}

// items returns the arguments that the word becomes. Outside quotes, a variable or a bracket may hold several.
func (w *powerWord) items() []word {
	if w.quoted {
		return []word{w.word}
	}
	var items []word
	for item := range strings.SplitSeq(w.text, "\n") {
		items = append(items, w.withText(item))
	}
	return items
}

// word reads an argument, or an operand of an expression, and judges the commands in it. It always advances.
func (p *powerShell) word(inExpression bool) *powerWord {
	w := &powerWord{}
	start, ends := p.at, " \t\r\n;|)},>&"
	if inExpression {
		ends += "="
	}
	for {
		ended := p.part(w, start)
		if ended || p.done() || p.among(ends) || p.refused {
			break
		}
	}
	w.text = p.joinHome(w.b.String())
	w.span = p.source.spanOf(start, p.at)
	return w
}

// part reads one part of a word, and reports whether the word ends with it.
func (p *powerShell) part(w *powerWord, start int) bool {
	leading := p.at == start
	switch {
	case p.take("@'"):
		w.quoted = true
		w.put(strings.TrimLeft(p.closed("\n'@"), "\r\n"), literal)
	case p.take(`@"`):
		p.interpolate(w, "\n\"@")
	case p.take("'"):
		w.quoted = true
		w.put(p.closed("'"), literal)
		for p.take("'") { // two quotes stand for one
			w.put("'"+p.closed("'"), literal)
		}
	case p.take(`"`):
		p.interpolate(w, `"`)
	case p.take("`"):
		w.put(p.next(), literal)
	case p.take("@{"), p.take("{"):
		w.put(unknown, p.group('}').from)
		return true
	case p.take("$("), p.take("@("), leading && p.take("("):
		p.bracket(w)
		return !p.among(`.\/[`)
	case p.peek() == '(':
		callee := p.src[max(start, p.at-maxEdited):p.at]
		if !strings.ContainsAny(callee, ".:") {
			return true
		}
		p.callMethod(w, callee, start)
	case p.peek() == '$':
		p.variable(w, true)
	case leading && p.take("@"): // splatting
		p.while(isNameByte)
		w.put(unknown, literal)
	default:
		w.put(p.next(), literal)
	}
	return false
}

// callMethod judges the call whose open bracket comes next, and makes its result the word's text.
func (p *powerShell) callMethod(w *powerWord, callee string, start int) {
	p.at++
	text := w.b.String()
	object := w.withText(text[:max(strings.LastIndexByte(text, '.'), 0)])
	arguments := p.group(')')
	result := p.method(callee, object, arguments, p.source.spanOf(start, p.at))
	w.b.Reset()
	w.put(result.text, result.from)
}

// closed reads up to a closing mark. The code is broken if there is none.
func (p *powerShell) closed(end string) string {
	text, found := p.upTo(end)
	p.broken = p.broken || !found
	return text
}

func (p *powerShell) bracket(w *powerWord) {
	out := p.group(')')
	if !out.open {
		out.text = unknown
	}
	if text := p.member(strings.TrimSuffix(out.text, "\n")); p.spend(len(text)) {
		w.put(text, out.from)
	}
}

// member reads the property after a value. Only those that spell a file's path leave the value known.
func (p *powerShell) member(value string) string {
	start := p.at
	if !p.take(".") {
		return value
	}
	name := strings.ToLower(p.while(isNameByte))
	switch {
	case name == "" || p.peek() == '(':
		p.at = start
		return value
	case programs.Lists("fullname path pspath id", name):
		return value
	}
	return unknown
}

// interpolate reads a string in double quotes, with the variables and commands in it.
func (p *powerShell) interpolate(w *powerWord, end string) {
	w.quoted = true
	for !p.done() && !p.refused {
		switch {
		case end == `"` && p.take(`""`):
			w.put(`"`, literal)
		case p.take(end):
			return
		case p.take("`n"):
			w.put("\n", literal)
		case p.take("`"):
			w.put(p.next(), literal)
		case p.take("$("):
			w.put(strings.TrimSuffix(p.group(')').text, "\n"), computed)
		case p.peek() == '$':
			p.variable(w, false)
		default:
			w.put(p.next(), literal)
		}
	}
	p.broken = true
}

// variableName reads $name, ${name} or $scope:name, and returns it without the dollar and the braces.
func (p *powerShell) variableName() string {
	p.at++
	if p.take("{") {
		return p.closed("}")
	}
	name := p.while(isNameByte)
	if programs.Lists("env global script local using", strings.ToLower(name)) && p.take(":") {
		name += ":" + p.while(isNameByte)
	}
	return name
}

// variable adds a variable's value to the word. With members, a property may follow it.
func (p *powerShell) variable(w *powerWord, members bool) {
	name := p.variableName()
	scope, bare, scoped := strings.Cut(strings.ToLower(name), ":")
	if !scoped {
		scope, bare = "", scope
	}
	value := word{text: unknown}
	w.variable = "$" + bare
	switch {
	case name == "":
		value.text = "$"
	case scope == "env":
		w.variable = strings.ToUpper(bare)
		value.text = p.windowsVariable(bare)
	case bare == "home" || bare == "pwd":
		value.text = p.value(strings.ToUpper(bare))
	case bare == "null":
		value.text = ""
	case bare == "true" || bare == "false":
		value.text = "$" + bare
	case bare == "profile":
		value.text = p.home + "/Documents/PowerShell/Microsoft.PowerShell_profile.ps1"
	case p.vars[w.variable] != nil:
		value = p.vars[w.variable][0][0]
	}
	if members {
		value.text = p.member(value.text)
	}
	if p.spend(len(value.text)) {
		w.put(value.text, value.from)
	}
}
