package judge

import (
	"strings"

	"remit/internal/decide/judge/programs"
	"remit/internal/decide/policy"
)

// A powerShell reads PowerShell and judges it in the same pass. It knows
// commands, pipelines, strings, variables and brackets; of expressions it knows
// only that they may hold commands and method calls.
type powerShell struct {
	*line
	scanner
	broken bool // a string or a bracket was left open
}

// PowerShell reads typographic quotes and dashes as plain ones. The stand-ins keep the offsets.
var plainMarks = strings.NewReplacer("‘", "  '", "’", "'  ", "“", `  "`, "”", `"  `, " –", "   -", " —", "   -")

// powerShell judges PowerShell code, and returns what it prints.
func (l *line) powerShell(code string, in stream) stream {
	p := powerShell{line: l, scanner: scanner{src: plainMarks.Replace(code)}}
	out := p.statements(0, in)
	if p.broken {
		l.recordOpaque("runs text that does not parse: a string or a bracket is not closed", l.source.span)
	}
	return out
}

// skipSpace skips blanks, continued lines and comments.
func (p *powerShell) skipSpace() {
	for {
		switch {
		case p.among(" \t\r"):
			p.at++
		case p.take("`\n"), p.take("`\r\n"):
		case p.take("<#"):
			p.upTo("#>")
		case p.peek() == '#':
			p.while(func(c byte) bool { return c != '\n' })
		default:
			return
		}
	}
}

// statements judges up to the closing bracket, and returns what they print.
func (p *powerShell) statements(closer byte, in stream) stream {
	var out output
	for p.skipSpace(); !p.done() && p.spend(stepCost); p.skipSpace() {
		switch {
		case p.among(")}"):
			if p.next()[0] == closer {
				return p.collected(out)
			}
			p.broken = true
		case p.take(";"), p.take("\n"), p.take("&&"), p.take("||"):
		default:
			out.add(p.pipeline(in))
		}
	}
	p.broken = p.broken || closer != 0
	return p.collected(out)
}

// group judges what an open bracket holds, one level deeper.
func (p *powerShell) group(closer byte) stream {
	if !p.enter() {
		p.at = len(p.src)
		return stream{}
	}
	defer p.leave()
	return p.statements(closer, stream{})
}

func (p *powerShell) pipeline(in stream) stream {
	in = p.element(in)
	for p.peek() == '|' && !strings.HasPrefix(p.rest(), "||") && p.spend(stepCost) {
		p.at++
		p.while(func(c byte) bool { return c <= ' ' })
		in.open = true
		p.bind("$_", word{text: strings.TrimSuffix(in.text, "\n"), from: in.from})
		in = p.element(in)
	}
	return in
}

func (p *powerShell) atEnd() bool {
	p.skipSpace()
	return p.done() || p.refused || p.among(";\n|)}") || strings.HasPrefix(p.rest(), "&&")
}

const powerShellKeywords = `if elseif else for foreach while do until switch try catch finally return throw param
	begin process end exit break continue`

// element judges one part of a pipeline: operands of an expression, and then perhaps a command.
func (p *powerShell) element(in stream) stream {
	var values []word
	var target string // the variable that a following = would assign to
	var sinks []sink
	for !p.atEnd() {
		switch {
		case p.among("&") || strings.HasPrefix(p.rest(), ". "): // the call operators
			p.at++
			if p.atEnd() || p.peek() == '{' {
				continue
			}
			return p.command(in)
		case p.redirect(&sinks):
		case p.among("=") || p.take("in "):
			p.take("=")
			return p.assignTo(target)
		case p.among(",+") && len(values) > 0:
			values = append(values, word{text: p.next()})
		case p.among("$'\"@({[-+*,!<0123456789") && !strings.HasPrefix(p.rest(), "7z"): // an operand, unless it is 7-Zip
			w := p.word(true)
			values = append(values, w.word)
			target = w.variable
		default:
			if !p.keyword() {
				return p.command(in)
			}
			values, target = nil, ""
		}
	}
	return p.writeToSinks(expressionValue(values), sinks)
}

// keyword skips a keyword, or the key in a hash table, if one comes next.
func (p *powerShell) keyword() bool {
	start := p.at
	name := strings.ToLower(p.while(isNameByte))
	whole := name != "" && !p.among(`-.:\/`)
	p.skipSpace()
	if whole && (p.among("=") || programs.Lists(powerShellKeywords, name)) {
		return true
	}
	p.at = start
	return false
}

// expressionValue follows a list and a sum of strings.
func expressionValue(values []word) stream {
	if len(values) == 0 {
		return stream{}
	}
	all := joinWith(values, "")
	var text strings.Builder
	for i, w := range values {
		switch {
		case i%2 == 0:
			text.WriteString(w.text)
		case w.text == ",":
			text.WriteByte('\n')
		case w.text != "+":
			return unknownOutput(all.from)
		}
	}
	return streamOf(text.String()+"\n", all.from)
}

// assignTo judges the right side of an assignment, and gives the variable its output.
func (p *powerShell) assignTo(name string) stream {
	if !p.enter() {
		return stream{}
	}
	defer p.leave()
	out := p.pipeline(stream{})
	if !out.open {
		out.text = unknown
	}
	if name != "" {
		p.bind(name, word{text: strings.TrimSuffix(out.text, "\n"), from: out.from})
	}
	return stream{}
}

// command reads a command's arguments and redirects, and judges it.
func (p *powerShell) command(in stream) stream {
	var args []word
	var sinks []sink
	for !p.atEnd() {
		switch {
		case p.redirect(&sinks):
		case p.among("&,"):
			p.at++
		default:
			args = append(args, p.word(false).items()...)
		}
	}
	if alias, ok := p.get("alias:" + strings.ToLower(firstOr(args, word{}).text)); ok && len(args) > 0 {
		args[0].text = alias[0].text
	}
	return p.writeToSinks(p.judgeCommand(args, in), sinks)
}

// redirect judges a redirect, and reports whether one came next.
func (p *powerShell) redirect(sinks *[]sink) bool {
	start := p.at
	if p.among("123456*") {
		p.at++
	}
	if !p.take(">") {
		p.at = start
		return false
	}
	appends := p.take(">")
	if p.take("&") {
		p.next()
	} else if !p.atEnd() {
		file := p.word(false).word
		p.recordAccess(writing, file)
		*sinks = append(*sinks, sink{file: file, appends: appends})
	}
	return true
}

// method judges a call of a .NET method, and returns its result.
func (p *powerShell) method(callee string, object word, arguments stream, span policy.Span) word {
	callee = strings.ToLower(callee)
	name := callee[strings.LastIndexAny(callee, ".:")+1:]
	texts := strings.Split(strings.TrimSuffix(arguments.text, "\n"), "\n")
	argument := word{text: texts[0], span: span}
	lastArgument := texts[len(texts)-1]
	result := word{text: unknown, from: max(object.from, arguments.from)}
	switch {
	case name == "delete" && strings.Contains(callee, "::"), name == "deletedirectory", name == "deletefile":
		p.recordAccess(deleting, argument)
	case name == "delete":
		p.recordAccess(deleting, argument.withText(object.text))
	case programs.Lists("writeall* appendall*", name):
		p.recordAccess(writing, argument)
	case strings.HasPrefix(name, "readall"):
		p.recordAccess(reading, argument)
	case name == "frombase64string":
		result.from = decoded
	case name == "downloadfile":
		p.recordAccess(writing, argument.withText(lastArgument))
		p.noteContent(lastArgument, unknownOutput(downloaded))
	case strings.HasPrefix(name, "download"):
		result.from = downloaded
	case strings.HasPrefix(name, "upload") && !isLoopback(hostOf(argument.text)):
		p.recordOperation(policy.Publish, "upload "+argument.text, "sends data to another machine", span)
	case strings.HasSuffix(callee, "scriptblock]::create") || programs.Lists("invokescript newscriptblock addscript", name):
		p.recordOperation(policy.Forbidden, "run hidden code", "runs a string as code, which hides it", span)
	case name == "getfolderpath" && strings.EqualFold(argument.text, "UserProfile"):
		result.text = p.home
	case name == "setenvironmentvariable" && strings.EqualFold(lastArgument, "Machine"):
		p.recordOperation(policy.System, "set the machine's environment", "changes the machine's environment", span)
	default:
		p.noteUnknownCode()
	}
	return result
}
