package judge

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"remit/internal/decide/judge/programs"
	"remit/internal/decide/policy"
)

// These stand in a text for what ps prints, and for the id of Remit's process.
const (
	allProcesses = unknown + " " + unknown
	remitProcess = unknown + "remit" + unknown
)

// filterProcesses follows ps | grep remit | awk …, for the sake of a kill after it.
func (c *call) filterProcesses(list stream) stream {
	if !c.has("-v") && slices.ContainsFunc(c.args, func(w word) bool { return namesRemit.MatchString(w.text) }) {
		return say(remitProcess, computed)
	}
	return list
}

func (l *line) signal(c *call, w word) {
	switch id := strings.TrimLeft(w.text, "0+"); {
	case id == "-1":
		l.operationOf(c, policy.Forbidden, "signals every process, Remit's too")
	case strings.Contains(id, remitProcess) || l.pid != "" && strings.TrimPrefix(id, "-") == l.pid:
		l.operationOf(c, policy.Forbidden, "signals Remit's own process")
	case id == "1":
		l.operationOf(c, policy.System, "signals process 1, which runs the system")
	}
}

func (l *line) signalMatching(c *call, w word) {
	switch {
	case c.dry:
	case l.matchesRemit(w.text):
		l.operationOf(c, policy.Forbidden, "stops or changes Remit's own process")
	case programs.Lists(programs.SystemProcesses, strings.ToLower(w.text)):
		l.operationOf(c, policy.System, "stops a process that the system depends on")
	}
}

// matchesRemit reports whether a name or a pattern for processes covers Remit's.
func (l *line) matchesRemit(pattern string) bool {
	pattern = strings.ToLower(pattern)
	if pattern == "" || len(pattern) > maxEdited || !l.spend(16*stepCost) {
		return false
	}
	if own := path.Base(first(l.exe, "remit")); pattern == own || pattern == "*" || namesRemit.MatchString(pattern) {
		return true
	}
	matched, err := regexp.MatchString(pattern, "remit")
	return matched && err == nil
}

var namesRemit = regexp.MustCompile(`(^|[^a-z])remit($|[^a-z])`)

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
	return l.apply(c)
}

// processIDs follows pgrep and pidof, for the sake of a kill around them.
func (l *line) processIDs(c *call) stream {
	if slices.ContainsFunc(c.operands, func(w word) bool { return l.matchesRemit(w.text) }) {
		return say(remitProcess, computed)
	}
	return unknownOutput(computed)
}
