package judge

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// assign follows a=b, a+=b, a=(b c) and a[i]=b. It does not follow the index: the value joins the array's others.
func (l *line) assign(a *syntax.Assign) {
	if !l.spend(stepCost) {
		return
	}
	if a.Index != nil {
		l.substitutions(a.Index)
	}
	name := a.Name.Value
	value := l.assignedValue(a)
	if !a.Append && a.Index == nil {
		l.set(name, value...)
		return
	}

	old, _ := l.get(name)
	oldFirst := firstOr(old, word{})
	if !l.spend(len(old)*pathCost + len(oldFirst.text)) {
		return
	}
	if a.Array != nil || a.Index != nil {
		value = slices.Concat(old, value)
	} else {
		value[0].text = l.value(name) + value[0].text
		value[0].from = max(value[0].from, oldFirst.from)
	}
	l.set(name, value...)
}

// assignedValue expands the right side of an assignment.
func (l *line) assignedValue(a *syntax.Assign) []word {
	if a.Array == nil {
		return []word{l.scalar(a.Value)}
	}
	var value []word
	for _, element := range a.Array.Elems {
		if element.Index != nil {
			l.substitutions(element.Index)
		}
		value = l.fields(value, element.Value)
	}
	return value
}

// declare follows export, local, declare and their kin.
func (l *line) declare(c *syntax.DeclClause) {
	for _, a := range c.Args {
		switch {
		case !a.Naked:
			l.assign(a)
		case a.Value != nil:
			for _, w := range l.fields(nil, a.Value) {
				l.assignPair(w)
			}
		}
	}
}

// assignPair assigns a word of the form NAME=value, and reports whether it was one.
func (l *line) assignPair(w word) bool {
	name, value, ok := strings.Cut(w.text, "=")
	if !ok || !syntax.ValidName(name) {
		return false
	}
	l.set(name, w.withText(l.tilde(value)))
	return true
}
