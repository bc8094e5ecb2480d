package judge

import (
	"slices"
	"strconv"
	"strings"

	"remit/internal/decide/judge/programs"
)

// holds evaluates a variant's If.
func (c *call) holds(conditions string) bool {
next:
	for condition := range strings.FieldsSeq(conditions) {
		for term := range strings.SplitSeq(condition, "&") {
			if term, negated := strings.CutPrefix(term, "!"); c.holdsTerm(term) == negated {
				continue next
			}
		}
		return true
	}
	return false
}

func (c *call) holdsTerm(term string) bool {
	if count, ok := strings.CutPrefix(term, "#"); ok {
		return count == strconv.Itoa(len(c.operands))
	}
	if term[0] != '-' && (term[0] != '/' || !c.is(programs.Switches)) {
		return slices.ContainsFunc(c.operands, func(w word) bool {
			return programs.Matches(term, w.text) || c.is(programs.Switches) && programs.Matches(term, strings.ToLower(w.text))
		})
	}
	name, value, hasValue := strings.Cut(term, "=")
	return slices.ContainsFunc(c.flags, func(f flag) bool {
		named := programs.Matches(name, f.name) || c.is(programs.Abbreviates) && len(f.name) > 3 && strings.HasPrefix(name, f.name)
		return named && (!hasValue || programs.Matches(strings.ToLower(value), strings.ToLower(f.value.text)))
	})
}
