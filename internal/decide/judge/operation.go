package judge

import (
	"cmp"
	"strings"

	"remit/internal/decide/judge/programs"
	"remit/internal/decide/policy"
)

// defaultDescriptions say what a class of operation does, where its row does not.
var defaultDescriptions = map[policy.Class]string{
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

// recordEffect records what a call does beyond its paths.
func (l *line) recordEffect(c *call) {
	if c.talksToRemote {
		l.report.Hosts = append(l.report.Hosts, c.hosts...)
	}
	if c.dry || c.Class == "" || c.Class == policy.Routine {
		return
	}
	usual := c.rows[len(c.rows)-1] // the row without its variant
	lacksSubcommand := len(c.Sub) > 0 && len(c.operands) == 0 && !c.is(programs.Bare)
	if lacksSubcommand && c.Class == usual.Class {
		return // it prints its usage
	}
	if c.is(programs.Network) && len(c.hosts) > 0 && !c.talksToRemote {
		return // it talks only to this machine
	}

	if c.is(programs.Privileged) && !l.onOtherMachine {
		l.report.Privileged = true
	}
	// A forced push is a push too, and a decision remembered about pushes must see it.
	if usual.Class == policy.Publish && c.Class == policy.Irreversible {
		l.recordCall(c, usual.Class, usual.Does)
	}
	class := c.Class
	if class == policy.Delete && !strings.Contains(l.cwd, unknown) && !l.inside(l.disk.Resolve(l.cwd, true)) {
		class = policy.Irreversible // undo covers only the workspace
	}
	l.recordCall(c, class, c.Does)
}

// recordCall records a call as an operation, under its canonical words.
func (l *line) recordCall(c *call, class policy.Class, does string) {
	if class == policy.Opaque {
		l.noteUnknownCode()
	}
	if c.recordedClass == class {
		return // once for a call, however many operands give cause
	}
	c.recordedClass = class

	target := c.target()
	to := l.pushesTo(c)
	how := l.how(c, to)
	if !l.spend(len(target) + len(how)) {
		return
	}
	detail := strings.TrimSuffix(shorten(target)+", "+shorten(to), ", ")
	l.record(policy.Finding{
		Class:   class,
		Action:  policy.Run,
		Target:  showUnknown(target),
		Wider:   showUnknown(c.widerTarget()),
		How:     showUnknown(how),
		Text:    cmp.Or(does, defaultDescriptions[class]) + " (" + showUnknown(detail) + ")",
		Unknown: class == policy.Opaque || strings.Contains(target+how, unknown),
		Span:    c.span,
	})
}

// target returns the call's canonical words: its name, its operands, and the hosts that its flags name.
func (c *call) target() string {
	target := c.name
	if len(c.operands) > 0 {
		target += " " + joinWords(c.operands).text
	}
	if c.hasRole(programs.Address) {
		target += " " + strings.Join(c.hosts, " ")
	}
	return target
}

// widerTarget returns the leading words that make a sensible wider rule, or nothing. A program's name alone is too wide.
func (c *call) widerTarget() string {
	switch {
	case len(c.operands) > 1:
		return c.name + " " + c.operands[0].text
	case len(c.operands) == 1 && len(c.rows) > 1:
		return c.name
	}
	return ""
}
