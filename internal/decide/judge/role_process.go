package judge

import (
	"path"
	"regexp"
	"strings"

	"remit/internal/decide/judge/programs"
	"remit/internal/decide/policy"
)

// signal judges sending a signal to the process with this id.
func (l *line) signal(c *call, w word) {
	id := strings.TrimLeft(w.text, "0+")
	isRemitsID := l.pid != "" && strings.TrimPrefix(id, "-") == l.pid
	switch {
	case id == "-1":
		l.recordCall(c, policy.Forbidden, "signals every process, Remit's too")
	case isRemitsID || strings.Contains(id, remitProcess):
		l.recordCall(c, policy.Forbidden, "signals Remit's own process")
	case id == "1":
		l.recordCall(c, policy.System, "signals process 1, which runs the system")
	}
}

// signalMatching judges sending a signal to the processes that match a name or a pattern.
func (l *line) signalMatching(c *call, w word) {
	if c.dry {
		return
	}
	switch {
	case l.matchesRemit(w.text):
		l.recordCall(c, policy.Forbidden, "stops or changes Remit's own process")
	case programs.Lists(programs.SystemProcesses, strings.ToLower(w.text)):
		l.recordCall(c, policy.System, "stops a process that the system depends on")
	}
}

// matchesRemit reports whether a name or a pattern for processes covers Remit's.
func (l *line) matchesRemit(pattern string) bool {
	pattern = strings.ToLower(pattern)
	if pattern == "" || len(pattern) > maxEdited || !l.spend(regexpCost) {
		return false
	}
	if own := path.Base(firstOr(l.exe, "remit")); pattern == own || pattern == "*" || namesRemit.MatchString(pattern) {
		return true
	}
	matched, err := regexp.MatchString(pattern, "remit")
	return matched && err == nil
}

var namesRemit = regexp.MustCompile(`(^|[^a-z])remit($|[^a-z])`)
