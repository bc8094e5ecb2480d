package judge

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"remit/internal/decide/judge/programs"
	"remit/internal/decide/policy"
)

// quietFlags only change what a program prints, if they take no value.
const quietFlags = "-q -v --quiet --silent --verbose --progress --no-progress --no-color --no-pager"

// how says what decides a call's effect besides its operands: its flags, the
// variables that the line sets for it, its folder, and where its settings send it.
// It holds unknown if one of them is.
func (l *line) how(c *call, to string) string {
	var parts []string
	if given := slices.Concat(c.widening(), l.settings(c)); len(given) > 0 {
		parts = append(parts, "with "+strings.Join(given, " "))
	}
	return strings.Join(slices.DeleteFunc(append(parts, l.where(), to), func(part string) bool { return part == "" }), ", ")
}

// widening spells the flags that may widen a call's effect. Single letters come
// first and sorted, so -fd is -d -f; a repeat stays, since -ff may do more than -f.
func (c *call) widening() []string {
	var letters, others []string
	for _, f := range c.flags {
		switch {
		case f.role == programs.Folder && f.name == "-C": // the folder says it
		case f.value.text == "" && programs.Lists(quietFlags, f.name):
		case slices.ContainsFunc(c.rows, func(r *programs.Row) bool { return programs.Lists(r.Mild, f.name) }):
		case f.value.text != "":
			others = append(others, pair(f.name, f.value.text))
		case len(f.name) == 2:
			letters = append(letters, f.name)
		default:
			others = append(others, f.name)
		}
	}
	slices.Sort(letters)
	return append(letters, others...)
}

// settings spells the variables that the line has set and that the program may heed.
func (l *line) settings(c *call) (pairs []string) {
	if !l.spend(stepCost * len(l.vars)) {
		return nil
	}
	program, _, _ := strings.Cut(c.name, " ")
	heeded := strings.ToUpper(program) + "_* *_PROXY *_proxy " + cmp.Or(c.Needs, &programs.Needs{}).Env
	for name, values := range l.vars {
		if values == nil || !programs.Lists(heeded, name) && programs.Variable(name) == programs.Data {
			continue
		}
		for _, value := range values {
			pairs = append(pairs, pair(name, joinWords(value).text))
		}
	}
	slices.Sort(pairs)
	return pairs
}

// pair quotes a value that could pass for several.
func pair(name, value string) string {
	if strings.ContainsAny(value, " \t\n\",") && !strings.Contains(value, unknown) {
		value = strconv.Quote(value)
	}
	return strings.TrimSuffix(name, "=") + "=" + value
}

// where names the folders that a command may run in, unless that is surely the workspace's top.
func (l *line) where() string {
	var names []string
	for _, dir := range append([]string{l.cwd}, l.strays...) {
		if !strings.Contains(dir, unknown) {
			dir = l.disk.Resolve(dir, true)
		}
		if dir == l.disk.Resolve(first(l.roots, "/"), true) {
			dir = first(l.roots, "/")
		}
		names = append(names, l.show(dir))
	}
	if len(names) == 1 && names[0] == l.show(first(l.roots, "")) {
		return ""
	}
	return "in " + strings.Join(names, " or ")
}

// noteReach records what a call lets the line reach beyond what its words say.
func (l *line) noteReach(c *call) {
	conditions := c.rows[0].OpensUnnamed()
	if c.holds(conditions) || c.is(programs.NoFlags) && slices.ContainsFunc(c.args, func(w word) bool { return programs.Lists(conditions, w.text) }) {
		l.runsUnknown()
	}
	l.noteRepointing(c.name, c.operands)
}

// repointingWords is the most operands that it takes to tell whether a command repoints.
const repointingWords = 3

func (l *line) noteRepointing(name string, operands []word) {
	for _, w := range operands[:min(len(operands), repointingWords)] {
		name += " " + w.text[:min(len(w.text), 32)]
	}
	l.repointed = l.repointed || programs.Repoints(name)
}

// unbindTargets keeps every allow from the operations of a line that changes
// where their words lead. Order is ignored, since a loop or a job undoes it.
func (l *line) unbindTargets() {
	for i, f := range l.report.Findings {
		l.report.Findings[i].Unknown = f.Unknown || f.Action == policy.Run
	}
}
