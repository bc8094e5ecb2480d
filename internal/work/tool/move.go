package tool

import "remit/internal/decide/policy"

// A Move takes one environment of a record from one version's content to another's.
// The tools that change records offer moves to undo, which journals them.
type Move struct {
	RecordID    string             `json:"record"`
	Environment policy.Environment `json:"environment"`
	From        int64              `json:"from"`
	To          int64              `json:"to"`
}

// Inverse returns the move that takes this one back.
func (m Move) Inverse() Move {
	m.From, m.To = m.To, m.From
	return m
}

// A Reversal is a move as people are shown it.
type Reversal struct {
	Move
	Difference Change
	// Comes is set if the move creates the record, and Goes if it removes it.
	Comes, Goes bool
	// Undone is set if the versions that it stands for have been undone.
	Undone bool
	// Conflict says who else has changed the record since. The move would revert that too.
	Conflict string
	// Barred says why the person cannot make the move.
	Barred string
}
