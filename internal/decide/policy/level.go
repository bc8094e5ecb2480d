package policy

import (
	"fmt"
	"slices"
)

// A Level says how much runs unasked.
type Level string

// The levels, from the strictest.
const (
	LevelAsk  Level = "ask"
	LevelAuto Level = "auto"
	LevelFull Level = "full"
)

// Levels lists every level, from the strictest.
var Levels = []Level{LevelAsk, LevelAuto, LevelFull}

// ParseLevel returns the level with that name.
func ParseLevel(name string) (Level, error) {
	if l := Level(name); slices.Contains(Levels, l) {
		return l, nil
	}
	return "", fmt.Errorf("%q is not a level: use ask, auto or full", name)
}

// rank counts a level that it does not know as the strictest.
func (l Level) rank() int { return max(slices.Index(Levels, l), 0) }

// Looser reports whether l lets more run unasked than other does.
func (l Level) Looser(other Level) bool { return l.rank() > other.rank() }

// Lowest returns the strictest of the levels.
func Lowest(first Level, rest ...Level) Level {
	rank := first.rank()
	for _, l := range rest {
		rank = min(rank, l.rank())
	}
	return Levels[rank]
}

// Label is the level's name on the shield.
func (l Level) Label() string {
	return [...]string{"Ask first", "Auto-approve", "Allow everything"}[l.rank()]
}

// Explain says what the level means, for someone who is about to choose it.
func (l Level) Explain() string {
	return [...]string{
		"Reads, edits and ordinary commands in the workspace run unasked. " +
			"Everything else asks, and changes to the system are denied.",
		"Work in the workspace runs unasked, and so do ordinary paths outside it, records' drafts, " +
			"connectors' writes and paid reads, and clicks in a browser or on a device. " +
			"Deleting, secrets, scripts, publishing and changes to the system still ask.",
		"Nothing asks but an import into a table or a change of its columns: " +
			"the agent can delete files, read secrets, publish and change the system. " +
			"Only what is forbidden stays denied.",
	}[l.rank()]
}
