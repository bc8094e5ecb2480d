package policy

import (
	"fmt"
	"slices"
)

// A Mode says what kind of work is permitted.
type Mode string

// The modes, from the narrowest.
const (
	Answer     Mode = "answer"
	Plan       Mode = "plan"
	Execute    Mode = "execute"
	Coordinate Mode = "coordinate"
)

// Modes lists every mode, from the narrowest.
var Modes = []Mode{Answer, Plan, Execute, Coordinate}

// The tools that only some modes permit.
const (
	TodoTool     = "todo"
	DelegateTool = "delegate"
)

// ParseMode returns the mode with that name.
func ParseMode(name string) (Mode, error) {
	if m := Mode(name); slices.Contains(Modes, m) {
		return m, nil
	}
	return "", fmt.Errorf("%q is not a mode: use answer, plan, execute or coordinate", name)
}

// rank counts a mode that it does not know as the narrowest.
func (m Mode) rank() int { return max(slices.Index(Modes, m), 0) }

// Narrowest returns the mode that permits less.
func Narrowest(a, b Mode) Mode { return Modes[min(a.rank(), b.rank())] }

// ReadOnly reports whether the mode permits no change.
func (m Mode) ReadOnly() bool { return m.rank() < Execute.rank() }

// Ceiling is the loosest level that the mode permits.
func (m Mode) Ceiling() Level {
	if m == Coordinate {
		return LevelAsk
	}
	return LevelFull
}

// Offers reports whether the mode has a use for the tool.
func (m Mode) Offers(tool string) bool {
	switch tool {
	case TodoTool:
		return m.rank() >= Plan.rank()
	case DelegateTool:
		return m == Coordinate
	}
	return true
}

// Label is the mode's name in its menu.
func (m Mode) Label() string { return [...]string{"Answer", "Plan", "Execute", "Coordinate"}[m.rank()] }

// Explain says what the mode permits.
func (m Mode) Explain() string {
	return [...]string{
		"Only reads, and changes nothing",
		"Only reads, and ends in a plan that you can start",
		"Does the work",
		"Runs sub-agents side by side, always at “Ask first”",
	}[m.rank()]
}
