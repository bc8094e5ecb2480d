package judge

import (
	"slices"
	"strings"

	"remit/internal/decide/judge/programs"
)

// These stand in a text for what ps prints, and for the id of Remit's process.
const (
	allProcesses = unknown + " " + unknown
	remitProcess = unknown + "remit" + unknown
)

// filterProcesses follows ps | grep remit | awk …, so that a kill after it is seen to stop Remit.
func (c *call) filterProcesses(list stream) stream {
	if !c.hasFlag("-v") && slices.ContainsFunc(c.args, func(w word) bool { return namesRemit.MatchString(w.text) }) {
		return streamOf(remitProcess, computed)
	}
	return list
}

// kill reads -9 and -TERM as a signal only in first place: after it, -1 is every process.
func (l *line) kill(c *call) stream {
	ids := c.operands
	if len(ids) > 0 && strings.HasPrefix(ids[0].text, "-") {
		signal := ids[0].text
		ids = ids[1:]
		if programs.Lists("-s -n --signal", signal) && len(ids) > 0 {
			signal, ids = "-"+ids[0].text, ids[1:]
		}
		if programs.Lists("-0 -l -L --list --help", signal) {
			return unknownOutput(computed)
		}
	}
	c.operands = ids
	return l.applyRow(c)
}

// processIDs follows pgrep and pidof, so that a kill around them is seen to stop Remit.
func (l *line) processIDs(c *call) stream {
	if slices.ContainsFunc(c.operands, func(w word) bool { return l.matchesRemit(w.text) }) {
		return streamOf(remitProcess, computed)
	}
	return unknownOutput(computed)
}
