package workflows

import (
	"cmp"
	"fmt"
	"strings"

	"remit/internal/automation/workflow/flow"
	"remit/internal/lib/text"
)

// A diagram draws a workflow's steps, for the editor or for a run.
type diagram struct {
	node func(*flow.Step) node
	// gap returns the control for a place between steps. It is nil in a diagram that cannot be changed.
	gap func(flow.Place) gap
}

// A node is how one step shows.
type node struct {
	Href, State, Badge string
	Chosen             bool
}

// A gap is a link to adding a step or, with a Form, the button that moves one there.
type gap struct {
	Href, Form, Value string
	Chosen            bool
}

var (
	stepIcons = map[flow.Kind]string{
		flow.Agent: "agent", flow.Branch: "branch", flow.Loop: "loop", flow.Approval: "check", flow.Deliver: "send",
	}
	stepLabels = map[flow.Kind]string{
		flow.Agent: "Agent", flow.Branch: "Branch", flow.Loop: "Loop", flow.Approval: "Approval", flow.Deliver: "Delivery",
	}
	armLabels = map[string]string{"then": "yes", "else": "no"}
)

// stepSummary says in a line what a step does.
func stepSummary(s *flow.Step) string {
	words := ""
	switch s.Kind {
	case flow.Agent:
		words = s.Agent
	case flow.Branch:
		words = "if " + conditionOf(s.If).words()
	case flow.Loop:
		words = "for each in " + valueLabel(s.ForEach)
		if s.While != "" {
			words = "while " + conditionOf(s.While).words()
		}
	case flow.Approval:
		words = "asks " + strings.Join(s.Approvers, " or ")
		if s.Quorum > 1 {
			words = fmt.Sprintf("asks %d of %s", s.Quorum, strings.Join(s.Approvers, ", "))
		}
	case flow.Deliver:
		words = "to " + cmp.Or(s.Email, s.Channel, "nobody yet")
	}
	return text.Line(text.Shorten(words, 120))
}

// builtInLabels word the values that belong to no step.
var builtInLabels = map[string]string{
	"input":      "the input",
	"input_json": "the input, as JSON",
	"item":       "the loop's item",
	"pass":       "the pass's number",
	"previous":   "the pass before's output",
}

// fieldLabels word the fields of a step, whose name takes the place of %s.
var fieldLabels = map[string]string{
	"ran":       "%s has run",
	"approved":  "%s was approved",
	"timed_out": "%s timed out",
	"reason":    "the reason for rejecting %s",
	"pass":      "the pass of %s",
	"passes":    "the passes that %s made",
	"item":      "the item of %s",
	"json":      "all fields of %s",
}

// valueLabel words the name of a value. Any other expression stays as it is.
func valueLabel(name string) string {
	if label, ok := builtInLabels[name]; ok {
		return label
	}
	if !plainValue.MatchString(name) {
		return name
	}
	if field, ok := strings.CutPrefix(name, "item."); ok {
		return "the item's " + field
	}
	step, field, _ := strings.Cut(strings.TrimPrefix(name, "steps."), ".")
	if field == "" {
		return name
	}
	if words, ok := fieldLabels[field]; ok {
		return fmt.Sprintf(words, step)
	}
	return step + "'s " + strings.TrimPrefix(field, "json.")
}
