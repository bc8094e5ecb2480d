package approvals

import (
	"slices"

	"remit/internal/decide/policy"
)

// A piece is part of a command line. A marked one caused a finding.
type piece struct {
	Text   string
	Marked bool
}

// pieces cuts a command line at the spans of its notable findings. Spans that overlap are marked once.
func pieces(command string, findings []policy.Finding) []piece {
	findings = policy.Notable(findings)
	slices.SortFunc(findings, func(a, b policy.Finding) int { return a.Span.Start - b.Span.Start })

	var all []piece
	at := 0
	for _, f := range findings {
		start := max(f.Span.Start, at)
		end := min(f.Span.End, len(command))
		if start < end {
			all = append(all, piece{Text: command[at:start]}, piece{Text: command[start:end], Marked: true})
			at = end
		}
	}
	return append(all, piece{Text: command[at:]})
}
