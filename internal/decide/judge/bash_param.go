package judge

import (
	"regexp"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/pattern"
	"mvdan.cc/sh/v3/syntax"
)

// parameter expands $name and ${name…}.
func (e *expansion) parameter(p *syntax.ParamExp, quoted bool) {
	values, set := e.lookup(p)
	for _, v := range values {
		if !e.spend(partCost + len(v.text)) {
			return
		}
	}
	switch {
	case p.Exp != nil:
		values, set = e.operate(p, values, set)
	case p.Repl != nil:
		values = e.replace(p.Repl, values)
	case p.Slice != nil:
		values, set = e.slice(p, values, set)
	}
	if !set || p.Length || p.Names != 0 {
		e.put(unknown, true)
		return
	}
	for i, v := range values {
		if i > 0 {
			e.text.WriteByte(' ')
		}
		e.from = max(e.from, v.from)
		e.wholeFolder = v.wholeFolder
		e.put(v.text, quoted)
	}
}

// lookup returns the values that a parameter names, and whether they are known.
func (e *expansion) lookup(p *syntax.ParamExp) ([]word, bool) {
	if p.Param == nil {
		return nil, false
	}
	name, index := p.Param.Value, "0"
	if p.Excl {
		name = e.value(name)
	}
	if w, ok := p.Index.(*syntax.Word); ok {
		index = e.scalar(w).text
	} else if p.Index != nil {
		e.substitutions(p.Index)
		index = unknown
	}
	if n, err := strconv.Atoi(name); err == nil && n > 0 {
		name, index = "@", strconv.Itoa(n-1)
	} else if name == "@" || name == "*" {
		name, index = "@", "@"
	}
	values, set := e.get(name)
	if !set {
		return nil, false
	}
	n, err := strconv.Atoi(index)
	if err != nil || n < 0 {
		return values, true // any element may be meant
	}
	if n < len(values) {
		return values[n : n+1], true
	}
	// The element is empty, unless the last one is unknown: that may stand for any number of them.
	return []word{{}}, len(values) == 0 || values[len(values)-1].known()
}

// operate applies the operator in ${a:-b}, ${a%b} and their kin. One that it does not know gives an unknown value.
func (e *expansion) operate(p *syntax.ParamExp, values []word, set bool) ([]word, bool) {
	operand := e.scalar(p.Exp.Word)
	empty := set && firstOr(values, word{}).text == ""
	op := p.Exp.Op
	switch op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		// A variable from the environment may be unset, so its default is one of its values.
		if !set {
			e.choices = max(e.choices, 2)
		}
		triesDefault := !set && e.choice > 0
		if empty || triesDefault {
			if p.Param != nil && (op == syntax.AssignUnset || op == syntax.AssignUnsetOrNull) {
				e.set(p.Param.Value, operand)
			}
			return []word{operand}, true
		}
		return values, set
	case syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
		if empty {
			return values, true
		}
		return []word{operand}, true
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		return values, set
	case syntax.RemSmallPrefix, syntax.RemLargePrefix, syntax.RemSmallSuffix, syntax.RemLargeSuffix:
		return e.edit(values, operand, func(text string, match *regexp.Regexp) string { return trim(op, text, match) }), set
	case syntax.UpperAll:
		return mapWords(values, strings.ToUpper), set
	case syntax.LowerAll:
		return mapWords(values, strings.ToLower), set
	}
	return nil, false
}

// maxEdited bounds the texts and patterns of ${a%b} and ${a/b/c}. Longer ones give an unknown result.
const maxEdited = 256

// edit changes values by a shell pattern, which it hands over as an expression that matches a whole text.
func (e *expansion) edit(values []word, by word, change func(string, *regexp.Regexp) string) []word {
	var match *regexp.Regexp
	if len(values) > 0 && by.known() && len(by.text) <= maxEdited && e.spend(regexpCost) {
		if expr, err := pattern.Regexp(by.text, pattern.EntireString); err == nil {
			match, _ = regexp.Compile(expr) // without one, the result is unknown
		}
	}
	return mapWords(values, func(text string) string {
		if match == nil || len(text) > maxEdited || strings.Contains(text, unknown) || !e.spend(len(text)*len(text)) {
			return unknown
		}
		return change(text, match)
	})
}

// trim removes the shortest or the longest prefix or suffix that matches.
func trim(op syntax.ParExpOperator, text string, match *regexp.Regexp) string {
	prefix := op == syntax.RemSmallPrefix || op == syntax.RemLargePrefix
	for step := range len(text) + 1 {
		cut := step
		if op == syntax.RemLargePrefix || op == syntax.RemSmallSuffix {
			cut = len(text) - step
		}
		if prefix && match.MatchString(text[:cut]) {
			return text[cut:]
		}
		if !prefix && match.MatchString(text[cut:]) {
			return text[:cut]
		}
	}
	return text
}

// replace follows ${a/b/c} where b is plain text.
func (e *expansion) replace(r *syntax.Replace, values []word) []word {
	old := e.scalar(r.Orig)
	with := e.scalar(r.With)
	count := 1
	if r.All {
		count = -1
	}
	isPlain := old.text != "" && !strings.ContainsAny(old.text, globChars+"#%"+unknown)
	return mapWords(values, func(text string) string {
		if !isPlain || len(text) > maxEdited || !e.spend(len(text)*len(with.text)) {
			return unknown
		}
		return strings.Replace(text, old.text, with.text, count)
	})
}

// slice follows ${a:offset:length} where both are plain numbers.
func (e *expansion) slice(p *syntax.ParamExp, values []word, set bool) ([]word, bool) {
	offset, hasOffset := e.number(p.Slice.Offset, 0)
	length, hasLength := e.number(p.Slice.Length, MaxBytes)
	isOneText := set && len(values) == 1 && values[0].known() && p.Index == nil && p.Param.Value != "@"
	if !isOneText || !hasOffset || !hasLength {
		return nil, false
	}
	text := values[0].text[min(offset, len(values[0].text)):]
	return []word{values[0].withText(text[:min(length, len(text))])}, true
}

// number returns the value of an expression, if that is a plain number and not negative.
func (e *expansion) number(expr syntax.ArithmExpr, absent int) (int, bool) {
	if expr == nil {
		return absent, true
	}
	w, ok := expr.(*syntax.Word)
	if !ok {
		e.substitutions(expr)
		return 0, false
	}
	n, err := strconv.Atoi(e.scalar(w).text)
	return n, err == nil && n >= 0
}
