package reads

import (
	"path"
	"strings"

	"remit/internal/judge"
	"remit/internal/policy"
)

// NoteHow says of each secret that a line reads how it does. So remembering that programs
// may use a secret, or that ssh may, does not let the model print it or read it.
func NoteHow(line string, report judge.Report) {
	for i, f := range report.Findings {
		if f.Class != policy.Secret || f.Action != policy.Read || f.How != "" {
			continue
		}
		switch {
		case !report.Known:
			report.Findings[i].How = policy.ByPrograms
		case Only(line):
			report.Findings[i].How = policy.WithCommands
		default:
			report.Findings[i].How = policy.With + programAt(line, f.Span.Start)
		}
	}
}

// programAt returns the first word of the command in which an offset lies.
func programAt(line string, offset int) string {
	start := strings.LastIndexAny(line[:min(offset, len(line))], ";|&(`\n") + 1
	program, _, _ := strings.Cut(strings.TrimSpace(line[start:]), " ")
	return path.Base(program)
}
