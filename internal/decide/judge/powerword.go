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

// word reads an argument, or an operand of an expression, and judges the commands in it. It always advances.
func (p *powerShell) word(inExpression bool) *powerWord {
	w := &powerWord{}
	start, ends := p.at, " \t\r\n;|)},>&"
	if inExpression {
		ends += "="
	}
	for p.at == start || !p.done() && !p.among(ends) && !p.refused {
		if p.part(w, start) {
			break
		}
	}
	w.text, w.span = p.joinHome(w.b.String()), p.source.spanOf(start, p.at)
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
		for w.put(p.closed("'"), literal); p.take("'"); {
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
		p.at++
		object := w.with(w.b.String()[:max(strings.LastIndexByte(w.b.String(), '.'), 0)])
		result := p.method(callee, object, p.group(')'), p.source.spanOf(start, p.at))
		w.b.Reset()
		w.put(result.text, result.from)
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
	switch name := strings.ToLower(p.while(isNameByte)); {
	case name == "" || p.peek() == '(':
		p.at = start
		return value
	case programs.Lists("fullname path pspath id", name):
		return value
	}
	return unknown
}

func (p *powerShell) interpolate(w *powerWord, end string) {
	for w.quoted = true; !p.done() && !p.refused; {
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

func (p *powerShell) variable(w *powerWord, members bool) {
	var name string
	p.at++
	if p.take("{") {
		name = p.closed("}")
	} else if name = p.while(isNameByte); programs.Lists("env global script local using", strings.ToLower(name)) && p.take(":") {
		name += ":" + p.while(isNameByte)
	}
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
		w.variable, value.text = strings.ToUpper(bare), p.environment(bare)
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
