package judge

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (l *line) call(c *syntax.CallExpr, in stream) stream {
	args := make([]word, 0, len(c.Args))
	for _, w := range c.Args {
		args = l.fields(args, w)
	}
	if len(args) > 0 && len(c.Assigns) > 0 {
		defer l.unbind(len(l.journal))
	}
	for _, a := range c.Assigns {
		l.assign(a)
	}
	if len(args) == 0 {
		return stream{}
	}
	if _, ok := l.aliases[args[0].text]; ok {
		l.callAlias(args, in)
	}
	if _, ok := l.funcs[args[0].text]; ok {
		return l.callFunction(args, in)
	}
	return l.run(args, in)
}

func (l *line) assign(a *syntax.Assign) {
	if !l.spend(stepCost) {
		return
	}
	if a.Index != nil {
		l.substitutions(a.Index)
	}
	var value []word
	switch {
	case a.Array != nil:
		for _, element := range a.Array.Elems {
			if element.Index != nil {
				l.substitutions(element.Index)
			}
			value = l.fields(value, element.Value)
		}
	default:
		value = []word{l.scalar(a.Value)}
	}
	if a.Append || a.Index != nil {
		old, _ := l.get(a.Name.Value)
		if !l.spend(len(old)*pathCost + len(first(old, word{}).text)) {
			return
		}
		if a.Array != nil || a.Index != nil {
			value = slices.Concat(old, value)
		} else {
			value[0].text, value[0].from = l.value(a.Name.Value)+value[0].text, max(value[0].from, first(old, word{}).from)
		}
	}
	l.set(a.Name.Value, value...)
}

func (l *line) declare(c *syntax.DeclClause) {
	for _, a := range c.Args {
		switch {
		case !a.Naked:
			l.assign(a)
		case a.Value != nil:
			for _, w := range l.fields(nil, a.Value) {
				l.setPair(w)
			}
		}
	}
}

// setPair assigns a word of the form NAME=value, and reports whether it was one.
func (l *line) setPair(w word) bool {
	name, value, ok := strings.Cut(w.text, "=")
	ok = ok && syntax.ValidName(name)
	if ok {
		l.set(name, w.with(l.tilde(value)))
	}
	return ok
}
