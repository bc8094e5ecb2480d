package judge

import (
	"slices"
	"strconv"
	"strings"

	"remit/internal/decide/judge/programs"
)

// meets reports whether the call meets one of the conditions, which are written as in programs.Row.If.
func (c *call) meets(conditions string) bool {
	for condition := range strings.FieldsSeq(conditions) {
		if c.meetsAllTerms(condition) {
			return true
		}
	}
	return false
}

func (c *call) meetsAllTerms(condition string) bool {
	for term := range strings.SplitSeq(condition, "&") {
		term, negated := strings.CutPrefix(term, "!")
		if c.meetsTerm(term) == negated {
			return false
		}
	}
	return true
}

func (c *call) meetsTerm(term string) bool {
	switch {
	case term[0] == '#':
		return term[1:] == strconv.Itoa(len(c.operands))
	case term[0] == '-', term[0] == '/' && c.is(programs.Switches):
		return slices.ContainsFunc(c.flags, func(f flag) bool { return c.flagMatches(term, f) })
	}
	return slices.ContainsFunc(c.operands, func(w word) bool { return c.operandMatches(term, w.text) })
}

func (c *call) flagMatches(term string, f flag) bool {
	name, value, hasValue := strings.Cut(term, "=")
	abbreviated := c.is(programs.Abbreviates) && len(f.name) > 3 && strings.HasPrefix(name, f.name)
	if !abbreviated && !programs.Matches(name, f.name) {
		return false
	}
	return !hasValue || programs.Matches(strings.ToLower(value), strings.ToLower(f.value.text))
}

func (c *call) operandMatches(term, operand string) bool {
	if programs.Matches(term, operand) {
		return true
	}
	return c.is(programs.Switches) && programs.Matches(term, strings.ToLower(operand))
}
