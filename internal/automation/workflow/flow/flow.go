// Package flow is the language of workflows: their YAML, its checks, and the
// expressions in it. It stores nothing and runs nothing.
package flow

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The limits of a workflow.
const (
	MaxSource = 1 << 20
	MaxSteps  = 500
	MaxDepth  = 10
	MaxPasses = 1000
	MaxHours  = 8760
	// MaxText bounds a run's input, and each text that a step takes or gives.
	MaxText = 256 << 10
)

// A Definition is a workflow. Published versions store its JSON, so its fields only ever grow.
type Definition struct {
	Name        string  `json:"name"`
	Description string  `json:"description,omitempty"`
	Steps       []*Step `json:"steps"`

	root *yaml.Node
}

// A Kind says what a step does.
type Kind string

// The kinds.
const (
	Agent    Kind = "agent"
	Branch   Kind = "branch"
	Loop     Kind = "loop"
	Approval Kind = "approval"
	Deliver  Kind = "deliver"
)

// What follows an approval that was not given.
const (
	End      = "end"
	Continue = "continue"
)

// Owner stands among approvers for whoever owns the workflow.
const Owner = "owner"

// A Step uses the fields of its kind. Prompt, Show, Subject and Text are templates; If, ForEach and While are expressions.
type Step struct {
	ID   string `json:"id"`
	Kind Kind   `json:"kind"`

	Agent  string `json:"agent,omitempty"`
	Prompt string `json:"prompt,omitempty"`
	Shape  *Shape `json:"shape,omitempty"`

	If   string  `json:"if,omitempty"`
	Then []*Step `json:"then,omitempty"`
	Else []*Step `json:"else,omitempty"`

	ForEach string  `json:"for_each,omitempty"`
	While   string  `json:"while,omitempty"`
	Max     int     `json:"max,omitempty"`
	Do      []*Step `json:"do,omitempty"`

	Approvers []string `json:"approvers,omitempty"`
	Quorum    int      `json:"quorum,omitempty"`
	NoStarter bool     `json:"no_starter,omitempty"`
	Show      string   `json:"show,omitempty"`
	Hours     int      `json:"hours,omitempty"`
	OnTimeout string   `json:"on_timeout,omitempty"`
	OnReject  string   `json:"on_reject,omitempty"`

	Email   string `json:"email,omitempty"`
	Channel string `json:"channel,omitempty"`
	Subject string `json:"subject,omitempty"`
	Text    string `json:"text,omitempty"`

	// Number is its place in the order of reading, from 1. It names a step of a draft, whose ids may be faulty.
	Number int `json:"number"`

	node, list *yaml.Node     // its own, and the one that holds it
	lines      map[string]int // of its keys
}

// An Arm is a list of steps inside another step.
type Arm struct {
	Key   string
	Steps []*Step
}

// Arms returns the lists of a branch or a loop, also empty ones.
func (s *Step) Arms() []Arm {
	switch s.Kind {
	case Branch:
		return []Arm{{"then", s.Then}, {"else", s.Else}}
	case Loop:
		return []Arm{{"do", s.Do}}
	}
	return nil
}

// All yields the steps in the order of reading, each with the loops around it, the outermost first.
func All(steps []*Step) iter.Seq2[*Step, []*Step] {
	return func(yield func(*Step, []*Step) bool) { walk(steps, nil, yield) }
}

func walk(steps, loops []*Step, yield func(*Step, []*Step) bool) bool {
	for _, s := range steps {
		if !yield(s, loops) {
			return false
		}
		inner := append(slices.Clip(loops), s)
		if !walk(s.Then, loops, yield) || !walk(s.Else, loops, yield) || !walk(s.Do, inner, yield) {
			return false
		}
	}
	return true
}

// Step returns the step with that number, or nil.
func (d Definition) Step(number int) *Step {
	for s := range All(d.Steps) {
		if s.Number == number {
			return s
		}
	}
	return nil
}

// Ref is the step's name in expressions, where a hyphen would be a minus.
func (s *Step) Ref() string { return strings.ReplaceAll(s.ID, "-", "_") }

// A Fault is one reason why a draft cannot be published.
type Fault struct {
	Line    int
	Step    string // its id, if it is a step's and that has one
	Number  int    // of its step, or 0
	Message string
}

func (f Fault) Error() string {
	if f.Step != "" {
		return fmt.Sprintf("line %d, step %s: %s", f.Line, f.Step, f.Message)
	}
	return fmt.Sprintf("line %d: %s", f.Line, f.Message)
}

// Fault returns a fault at one of the step's keys or, if it lacks that, at its start.
func (s *Step) Fault(key, format string, args ...any) Fault {
	return Fault{Line: cmp.Or(s.lines[key], s.lines[""]), Step: s.ID, Number: s.Number, Message: fmt.Sprintf(format, args...)}
}

// Sorted puts faults in the order of their lines.
func Sorted(faults []Fault) []Fault {
	slices.SortStableFunc(faults, func(a, b Fault) int { return cmp.Compare(a.Line, b.Line) })
	return faults
}

// Suggest words a guess at which of the known words was meant, or else lists them.
func Suggest(word string, known []string) string {
	best, least := "", 3
	for _, k := range known {
		if d := distance(strings.ToLower(word), strings.ToLower(k)); d < least && d < len(k) {
			best, least = k, d
		}
	}
	switch {
	case best != "":
		return "; did you mean " + best + "?"
	case len(known) == 0 || len(known) > 15:
		return ""
	}
	return "; there is " + strings.Join(known, ", ")
}

// distance counts the edits between two words (Levenshtein's), if they are alike in length.
func distance(a, b string) int {
	if max(len(a), len(b)) > 80 || len(a)-len(b) > 2 || len(b)-len(a) > 2 {
		return len(a) + len(b)
	}
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
