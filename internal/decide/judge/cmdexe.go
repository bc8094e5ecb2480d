package judge

import (
	"strings"

	"remit/internal/decide/judge/programs"
)

// A cmdShell reads the language of cmd.exe and judges it in the same pass.
type cmdShell struct {
	*line
	scanner
	open int // how many brackets are open
}

// cmd judges code for cmd.exe, and returns what it prints.
func (l *line) cmd(code string, in stream) stream {
	if strings.Contains(strings.ReplaceAll(code, " ", ""), "%0|%0") && !strings.Contains(code, `"`) {
		l.recordForkBomb(l.source.span)
	}
	c := cmdShell{line: l, scanner: scanner{src: code}}
	var out output
	for input := in; !c.done() && l.spend(stepCost); {
		printed := c.simple(input)
		if !c.take("||") && c.take("|") {
			input = streamOf(printed.text, printed.from)
			continue
		}
		out.add(printed)
		input = in
		if c.take(")") {
			c.open--
		}
		c.while(func(b byte) bool { return b == '&' || b == '\n' })
	}
	return l.collected(out)
}

// atEnd skips blanks, and reports whether the command ends here.
func (c *cmdShell) atEnd() bool {
	c.while(func(b byte) bool { return b == ' ' || b == '\t' || b == '\r' })
	return c.done() || c.refused || c.among("&|\n") || c.closesBracket()
}

func (c *cmdShell) closesBracket() bool { return c.open > 0 && c.among(")") }

// simple judges one command, after the keywords and brackets that lead up to it.
func (c *cmdShell) simple(in stream) stream {
	var args []word
	var sinks []sink
	for !c.atEnd() {
		switch {
		case c.redirect(&in, &sinks):
		case len(args) == 0 && c.among("@,;"):
			c.at++
		case len(args) == 0 && c.take("("):
			c.open++
			if c.open > MaxDepth {
				c.refuse(tooDeep)
			}
		case len(args) == 0:
			if name := c.word("/"); !c.keyword(strings.ToLower(name.text)) {
				args = append(args, name)
			}
		default:
			args = append(args, splitSwitches(c.word(""))...)
		}
	}
	if len(args) > 1 && strings.EqualFold(args[0].text, "set") {
		if name, value, ok := strings.Cut(joinWords(args[1:]).text, "="); ok {
			c.bind(strings.ToUpper(name), word{text: value})
		}
	}
	return c.writeToSinks(c.judgeCommand(args, in), sinks)
}

// splitSwitches takes /s/q apart.
func splitSwitches(w word) []word {
	parts := strings.Split(w.text, "/")
	if len(parts) < 3 || parts[0] != "" {
		return []word{w}
	}
	var switches []word
	for _, part := range parts[1:] {
		if len(part) != 1 {
			return []word{w} // a path
		}
		switches = append(switches, w.withText("/"+part))
	}
	return switches
}

// keyword reads what belongs to a keyword, up to the command that it governs.
func (c *cmdShell) keyword(name string) bool {
	switch {
	case name == "rem" || strings.HasPrefix(name, ":"):
		c.while(func(b byte) bool { return b != '\n' })
	case name == "if":
		c.condition()
	case name == "for":
		c.loop()
	default:
		return name == "else" || name == "do" || name == "call"
	}
	return true
}

func (c *cmdShell) operand() word {
	if c.atEnd() {
		return word{}
	}
	return c.word("")
}

// condition reads what follows if, up to the command.
func (c *cmdShell) condition() {
	w := c.operand()
	for programs.Lists("/i not", strings.ToLower(w.text)) {
		w = c.operand()
	}
	text := strings.ToLower(w.text)
	switch {
	case text == "exist":
		c.recordAccess(listing, c.operand())
	case text == "defined" || text == "errorlevel":
		c.operand()
	case !strings.Contains(text, "=="):
		if operator := c.operand().text; operator == "==" || !strings.HasPrefix(operator, "==") {
			c.operand()
		}
	}
}

// loop reads "for %f in (set)", and lets the variable stand for the set's first item.
func (c *cmdShell) loop() {
	start := c.at
	head, _ := c.upTo("(")
	set, _ := c.upTo(")")
	item := word{text: unknown, span: c.source.spanOf(start, c.at)}
	if command := strings.Trim(set, "'`"); command != set {
		c.judgeInNewShell(Cmd, item.withText(command), stream{})
	} else if !programs.Lists("*/f* */l*", strings.ToLower(head)) { // for /f and for /l make their own items
		items := cmdShell{line: c.line, scanner: scanner{src: set}}
		item.text = items.operand().text
	}
	if at := strings.LastIndexByte(head, '%'); at >= 0 && at+1 < len(head) {
		c.bind(head[at:at+2], item)
	}
}

// redirect judges a redirect, and reports whether one came next.
func (c *cmdShell) redirect(in *stream, sinks *[]sink) bool {
	start := c.at
	if c.among("012") {
		c.at++
	}
	switch {
	case c.take(">&"):
		c.next()
	case c.take("<"):
		file := c.operand()
		c.recordAccess(reading, file)
		*in = c.contentOf(file)
	case c.take(">"):
		appends := c.take(">")
		file := c.operand()
		c.recordAccess(writing, file)
		*sinks = append(*sinks, sink{file: file, appends: appends})
	default:
		c.at = start
		return false
	}
	return true
}

// word reads an argument, which also ends before any of ends unless it starts like a path. It always advances.
func (c *cmdShell) word(ends string) word {
	var b strings.Builder
	start, quoted := c.at, false
	if c.among("./") {
		ends = ""
	}
	for c.at == start || !c.endsWord(quoted, ends) {
		switch {
		case c.take(`"`):
			quoted = !quoted
		case !quoted && c.take("^"):
			b.WriteString(strings.Trim(c.next(), "\n"))
		case c.among("%!"):
			if value := c.variable(); c.spend(len(value)) {
				b.WriteString(value)
			}
		default:
			b.WriteString(c.next())
		}
	}
	return word{text: c.joinHome(b.String()), span: c.source.spanOf(start, c.at)}
}

func (c *cmdShell) endsWord(quoted bool, ends string) bool {
	if c.done() || c.peek() == '\n' {
		return true
	}
	if quoted {
		return false
	}
	return c.among(" \t\r&|<>") || c.among(ends) || c.closesBracket()
}

// variable reads %NAME%, !NAME!, a loop's %f or an argument's %1.
func (c *cmdShell) variable() string {
	sign := c.next()
	ahead := c.rest()[:min(len(c.rest()), maxEdited)]
	if name, _, closed := strings.Cut(ahead, sign); closed && name != "" && !strings.ContainsAny(name, " \n\\\"") {
		c.at += len(name) + 1
		return c.windowsVariable(name)
	}
	if sign == "!" {
		return sign
	}
	c.take("%")
	if c.take("~") {
		c.while(isNameByte)
		return unknown
	}
	if !isNameByte(c.peek()) && c.peek() != '*' {
		return sign
	}
	return c.value("%" + c.next())
}
