package judge

import (
	"slices"
	"strings"

	"remit/internal/decide/judge/inline"
	"remit/internal/decide/judge/programs"
	"remit/internal/decide/policy"
)

// judgeInline judges a word as code in a language.
func (l *line) judgeInline(lang programs.Language, code word, in stream) stream {
	if lang == programs.Shell {
		return l.judgeInNewShell(Bash, code, in)
	}
	l.noteUnknownCode()
	// A value filled into a program does not make it another program, unless the program starts with it.
	startsUnknown := strings.HasPrefix(strings.TrimSpace(code.text), unknown)
	wasHidden := code.from == decoded && code.known()
	if startsUnknown || wasHidden {
		l.recordUntrusted("code", code.from, code.span)
	}
	if !l.spend(inlineByteCost * len(code.text)) {
		return stream{}
	}
	l.recordActs(lang, inline.Program(string(lang), code.text), code, in)
	if inline.Decodes(code.text) {
		return unknownOutput(decoded)
	}
	return unknownOutput(in.from)
}

// recordActs records what package inline found in a word.
func (l *line) recordActs(lang programs.Language, acts []inline.Act, code word, in stream) {
	if len(acts) == 0 || !l.enter() {
		return
	}
	defer l.leave()
	for _, act := range acts {
		operand := word{text: act.Text, span: code.span}
		switch act.Kind {
		case inline.Delete:
			l.deleteInline(operand)
		case inline.Read:
			l.recordAccess(reading, operand)
		case inline.Write:
			l.recordAccess(writing, operand)
		case inline.Opens:
			l.recordIfForbidden(reading, operand)
		case inline.OpensToWrite:
			l.recordIfForbidden(writing, operand)
		case inline.Shell:
			l.judgeInNewShell(Bash, operand, unknownOutput(in.from))
		case inline.Exec:
			args := make([]word, len(act.Words))
			for i, text := range act.Words {
				args[i] = operand.withText(l.tilde(text))
			}
			l.judgeCommand(args, unknownOutput(in.from))
		case inline.Evaluate:
			l.judgeInline(lang, operand, in)
		case inline.Hidden:
			l.recordUntrusted("code", decoded, code.span)
		case inline.Fetched:
			l.recordUntrusted("code", downloaded, code.span)
		case inline.ForkBomb:
			l.recordForkBomb(code.span)
		}
	}
}

// recordIfForbidden records an access only if it is forbidden. The sandbox bounds a program's other reads and writes.
func (l *line) recordIfForbidden(a access, w word) {
	w.text = l.tilde(w.text)
	if l.spend(pathCost+len(w.text)) && l.judgePath(a, l.abs(w.text)).Class == policy.Forbidden {
		l.recordAccess(a, w)
	}
}

func (l *line) deleteInline(w word) {
	for _, match := range l.glob(nil, escape(l.tilde(w.text), `\`), w) {
		l.recordAccess(deleting, match)
	}
}

// judgeQuery judges what a database client is told to run.
func (l *line) judgeQuery(c *call, code word) {
	c.hasCode = true
	if c.dry || !l.spend(inlineByteCost*len(code.text)) {
		return
	}
	if inline.QueryOpens(code.text) {
		l.noteUnknownCode()
	}
	effect, acts := inline.Query(code.text)
	l.recordActs(c.Lang, acts, code, stream{})
	switch {
	case effect == inline.Destroys:
		statement := shorten(code.text)
		l.recordOperation(policy.Irreversible, c.name+" "+statement, "destroys a database's data ("+statement+")", code.span)
	case c.talksToRemote && (effect == inline.Changes || !code.known()):
		l.changesDatabase(c, code)
	}
}

// changesDatabase records a change on another machine. An allow of it is bound to the database, and not to the statement.
func (l *line) changesDatabase(c *call, code word) {
	connection := *c
	connection.flags = slices.DeleteFunc(slices.Clone(c.flags), func(f flag) bool { return f.role == programs.Query })
	for i, w := range c.operands {
		if c.roleAt(i, len(c.operands)) != programs.Query {
			connection.flags = append(connection.flags, flag{name: "database", value: w})
		}
	}
	target := c.name + " " + c.hosts[len(c.hosts)-1]
	how := l.how(&connection, "")
	if l.spend(len(how) + partCost*len(c.args)) {
		l.record(policy.Finding{
			Class: policy.Publish, Action: policy.Run, Target: showUnknown(target), How: showUnknown(how), Span: code.span,
			Text: "changes a database on another machine", Unknown: strings.Contains(target+how, unknown),
		})
	}
}
