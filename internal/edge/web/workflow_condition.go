package web

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"remit/internal/automation/workflow/flow"
	"remit/internal/lib/fault"
)

// A comparing is one way in which the form lets a value be tested. In its CEL, V is the value and T a text or N a number.
type comparing struct {
	Key, Words, CEL string
	Types           string // that it is offered for
}

var comparings = []comparing{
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
)

var (
	plainValue  = regexp.MustCompile(`^` + valuePattern + `$`)
	plainNumber = regexp.MustCompile(`^` + numberPattern + `$`)
	// clause matches the values whose label says it all.
	clause = regexp.MustCompile(`^steps\.\w+\.(ran|approved|timed_out)$`)
	// simple finds the value and the operand of anything that could be one of comparings.
	simple = regexp.MustCompile(`^(?:!|size\()?(` + valuePattern + `)(?:\.\w+\(| [=!<>]+ |\) [=>]+ 0$|$)("(?:[^"\\]|\\.)*"|` + numberPattern + `)?\)?$`)
)

// A condition is an expression as the form holds it. Value is empty if the form can only show its CEL.
type condition struct {
	CEL, Value, Operand string
	comparing
}

func (c comparing) takesOperand() bool { return strings.ContainsAny(c.CEL, "TN") }

func (c comparing) write(value, operand string) string {
	return strings.NewReplacer("V", value, "T", strconv.Quote(operand), "N", operand).Replace(c.CEL)
}

func conditionOf(cel string) condition {
	if found := simple.FindStringSubmatch(cel); found != nil && found[1] != "true" && found[1] != "false" {
		operand, err := strconv.Unquote(found[2])
		if err != nil {
			operand = found[2]
		}
		for _, c := range comparings {
			if c.write(found[1], operand) == cel {
				return condition{cel, found[1], operand, c}
			}
		}
	}
	return condition{CEL: cel}
}

func (c condition) words() string {
	switch {
	case c.Value == "":
		return c.CEL
	case c.comparing.CEL == "V" && clause.MatchString(c.Value):
		return valueLabel(c.Value)
	case strings.Contains(c.comparing.CEL, "T"):
		return valueLabel(c.Value) + " " + c.Words + " “" + c.Operand + "”"
	}
	return strings.TrimSpace(valueLabel(c.Value) + " " + c.Words + " " + c.Operand)
}

// condition returns the form's as CEL.
func (r request) condition() (string, error) {
	value := r.FormValue("value")
	operand := strings.TrimSpace(r.FormValue("operand"))
	for _, c := range comparings {
		if value == "" || c.Key != r.FormValue("comparing") {
			continue
		}
		if strings.Contains(c.CEL, "N") && !plainNumber.MatchString(operand) {
			return "", fault.Invalid("%q is not a number such as 12 or 0.5", operand)
		}
		return c.write(value, operand), nil
	}
	return r.FormValue("expression"), nil
}

// offered returns the values of those types, and the chosen one even if it is not among them.
func offered(values []flow.Value, chosen string, types ...flow.Type) (some []flow.Value) {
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
