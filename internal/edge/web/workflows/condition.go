package workflows

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"remit/internal/automation/workflow/flow"
	"remit/internal/edge/web/ui"
	"remit/internal/lib/fault"
)

// An operator is one way in which the form lets a value be tested. In its CEL, V is the value, and T a text or
// N a number.
type operator struct {
	Key, Words, CEL string
	Types           string // that it is offered for
}

var operators = []operator{
	{"mentions", "mentions", "V.mentions(T)", "text any"},
	{"lacks", "does not mention", "!V.mentions(T)", "text any"},
	{"contains", "contains exactly", "V.contains(T)", "text any"},
	{"is", "is", "V == T", "text any"},
	{"is-not", "is not", "V != T", "text any"},
	{"filled", "is not empty", "size(V) > 0", "text list any"},
	{"empty", "is empty", "size(V) == 0", "text list any"},
	{"more", "is more than", "V > N", "number any"},
	{"less", "is less than", "V < N", "number any"},
	{"equals", "equals", "V == N", "number any"},
	{"yes", "is yes", "V", "boolean any"},
	{"no", "is no", "!V", "boolean any"},
}

const (
	valuePattern  = `[A-Za-z_]\w*(?:\.\w+)*`
	numberPattern = `-?\d+(?:\.\d+)?`
	textPattern   = `"(?:[^"\\]|\\.)*"`
)

var (
	plainValue  = regexp.MustCompile(`^` + valuePattern + `$`)
	plainNumber = regexp.MustCompile(`^` + numberPattern + `$`)
	// selfExplaining matches the values whose label is a whole clause, such as "review was approved".
	selfExplaining = regexp.MustCompile(`^steps\.\w+\.(ran|approved|timed_out)$`)
	// simpleCondition finds the value and the operand of anything that one of the operators could have written.
	simpleCondition = regexp.MustCompile(`^(?:!|size\()?` +
		`(` + valuePattern + `)` +
		`(?:\.\w+\(| [=!<>]+ |\) [=>]+ 0$|$)` + // a method, a comparison, the end of a size, or nothing
		`(` + textPattern + `|` + numberPattern + `)?\)?$`)
)

// A condition is an expression as the form holds it. Value is empty if the form can only show its CEL.
type condition struct {
	CEL, Value, Operand string
	operator
}

func (o operator) takesOperand() bool { return strings.ContainsAny(o.CEL, "TN") }

func (o operator) write(value, operand string) string {
	return strings.NewReplacer("V", value, "T", strconv.Quote(operand), "N", operand).Replace(o.CEL)
}

// conditionOf takes an expression apart for the form, if an operator writes it back exactly as it is.
func conditionOf(cel string) condition {
	found := simpleCondition.FindStringSubmatch(cel)
	if found == nil {
		return condition{CEL: cel}
	}
	value, operand := found[1], found[2]
	if value == "true" || value == "false" {
		return condition{CEL: cel}
	}
	if unquoted, err := strconv.Unquote(operand); err == nil {
		operand = unquoted
	}
	for _, o := range operators {
		if o.write(value, operand) == cel {
			return condition{CEL: cel, Value: value, Operand: operand, operator: o}
		}
	}
	return condition{CEL: cel}
}

func (c condition) words() string {
	switch {
	case c.Value == "":
		return c.CEL
	case c.operator.CEL == "V" && selfExplaining.MatchString(c.Value):
		return valueLabel(c.Value)
	case strings.Contains(c.operator.CEL, "T"):
		return valueLabel(c.Value) + " " + c.Words + " “" + c.Operand + "”"
	}
	return strings.TrimSpace(valueLabel(c.Value) + " " + c.Words + " " + c.Operand)
}

// readCondition returns the form's condition as CEL: from its menus or, without a value there, as it was typed.
func readCondition(r ui.Request) (string, error) {
	value := r.FormValue("value")
	i := slices.IndexFunc(operators, func(o operator) bool { return o.Key == r.FormValue("comparing") })
	if value == "" || i < 0 {
		return r.FormValue("expression"), nil
	}
	operand := r.Trimmed("operand")
	if strings.Contains(operators[i].CEL, "N") && !plainNumber.MatchString(operand) {
		return "", fault.Invalid("%q is not a number such as 12 or 0.5", operand)
	}
	return operators[i].write(value, operand), nil
}

// offered returns the values of those types, and the chosen one even if it is not among them.
func offered(values []flow.Value, chosen string, types ...flow.Type) []flow.Value {
	var some []flow.Value
	for _, v := range values {
		if slices.Contains(types, v.Type) {
			some = append(some, v)
		}
	}
	if chosen != "" && !slices.ContainsFunc(some, func(v flow.Value) bool { return v.Name == chosen }) {
		some = append(some, flow.Value{Name: chosen, Type: flow.Any})
	}
	return some
}
