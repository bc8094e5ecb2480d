package judge

import (
	"cmp"
	"strings"

	"remit/internal/decide/judge/programs"
	"remit/internal/decide/policy"
)

// phrases say what a class of operation does, where its row does not.
var phrases = map[policy.Class]string{
	policy.Outside:      "changes something of the user's, outside the workspace",
	policy.Delete:       "discards work",
	policy.Secret:       "reveals or changes a secret",
	policy.Script:       "sets up something that is run later",
	policy.Publish:      "changes something beyond this machine",
	policy.Opaque:       "runs code that cannot be known beforehand",
	policy.Irreversible: "destroys what cannot be brought back",
	policy.System:       "changes the system",
	policy.Forbidden:    "does what is never permitted",
}

// effect records what a call does beyond its paths.
func (l *line) effect(c *call) {
	if c.talksAway {
		l.report.Hosts = append(l.report.Hosts, c.hosts...)
	}
	switch {
	case c.dry || c.Class == "" || c.Class == policy.Routine:
		return
	case len(c.Sub) > 0 && len(c.operands) == 0 && !c.is(programs.Bare) && c.Class == c.rows[len(c.rows)-1].Class:
		return // it prints its usage
	case c.is(programs.Network) && len(c.hosts) > 0 && !c.talksAway:
		return
	}
	l.report.Privileged = l.report.Privileged || c.is(programs.Privileged) && !l.away
	// A forced push is a push too, and a decision remembered about pushes must see it.
	if usual := c.rows[len(c.rows)-1]; usual.Class == policy.Publish && c.Class == policy.Irreversible {
		l.operationOf(c, usual.Class, usual.Does)
	}
	class := c.Class
	if class == policy.Delete && !strings.Contains(l.cwd, unknown) && !l.inside(l.disk.Resolve(l.cwd, true)) {
		class = policy.Irreversible // undo covers only the workspace
	}
	l.operationOf(c, class, c.Does)
}

// operationOf records a call as an operation, under its canonical words.
func (l *line) operationOf(c *call, class policy.Class, does string) {
	if class == policy.Opaque {
		l.runsUnknown()
	}
	if c.recorded == class {
		return // once for a call, however many operands give cause
	}
	c.recorded = class
	target, wider := c.name, ""
	if len(c.operands) > 0 {
		target += " " + joinWords(c.operands).text
		if len(c.operands) > 1 {
			wider = c.name + " " + c.operands[0].text
		} else if len(c.rows) > 1 {
			wider = c.name
		}
	}
	if c.hasRole(programs.Address) {
		target += " " + strings.Join(c.hosts, " ")
	}
	to := l.pushesTo(c)
	how := l.how(c, to)
	if !l.spend(len(target) + len(how)) {
		return
	}
	l.add(policy.Finding{
		Class: class, Action: policy.Run, Target: visible(target), Wider: visible(wider), How: visible(how), Span: c.span,
		Text:    cmp.Or(does, phrases[class]) + " (" + visible(strings.TrimSuffix(brief(target)+", "+brief(to), ", ")) + ")",
		Unknown: class == policy.Opaque || strings.Contains(target+how, unknown),
	})
}

// prints returns what is known of a call's output. Whatever is made from a download is one too.
func (l *line) prints(c *call) stream {
	if c.out.open {
		return c.out
	}
	var input output
	for _, source := range c.sources {
		if source.text == "-" {
			input.add(c.in)
		} else if content, ok := l.written(source); ok || c.is(programs.Passes) {
			input.add(cmp.Or(content, unknownOutput(computed)))
		}
	}
	if len(c.sources) == 0 {
		input.add(c.in)
	}
	switch {
	case c.name == "ps":
		return c.filterProcesses(say(allProcesses, computed))
	case len(c.sources) == 0 && (c.in.text == allProcesses || c.in.text == remitProcess):
		return c.filterProcesses(c.in)
	case c.is(programs.Decodes):
		return unknownOutput(decoded)
	case c.is(programs.Downloads):
		return unknownOutput(max(input.from, downloaded))
	case c.is(programs.Passes) && input.parts != nil && (input.from == literal || !c.is(programs.Cuts)):
		return l.collected(input)
	}
	return unknownOutput(input.from)
}
