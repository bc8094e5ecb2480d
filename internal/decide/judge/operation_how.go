package judge

import (
	"slices"
	"strconv"
	"strings"

	"remit/internal/decide/judge/programs"
)

// quietFlags only change what a program prints, if they take no value.
const quietFlags = "-q -v --quiet --silent --verbose --progress --no-progress --no-color --no-pager"

// how returns the How of a call's finding, to which a remembered allow is bound. It says what decides the call's
// effect besides its operands: its flags, the variables that the line sets for it, its folder, and where its
// settings send it. The text contains unknown if one of those is only known at run time.
func (l *line) how(c *call, to string) string {
	var parts []string
	if given := slices.Concat(c.wideningFlags(), l.heededVariables(c)); len(given) > 0 {
		parts = append(parts, "with "+strings.Join(given, " "))
	}
	if where := l.describeFolder(); where != "" {
		parts = append(parts, where)
	}
	if to != "" {
		parts = append(parts, to)
	}
	return strings.Join(parts, ", ")
}

// wideningFlags spells the flags that may widen a call's effect. Single letters come
// first and sorted, so -fd is -d -f; a repeat stays, since -ff may do more than -f.
func (c *call) wideningFlags() []string {
	var letters, others []string
	for _, f := range c.flags {
		switch {
		case c.isHarmless(f):
			continue
		case f.value.text != "":
			others = append(others, namedValue(f.name, f.value.text))
		case len(f.name) == 2:
			letters = append(letters, f.name)
		default:
			others = append(others, f.name)
		}
	}
	slices.Sort(letters)
	return append(letters, others...)
}

// isHarmless reports whether a remembered allow need not be bound to the flag.
func (c *call) isHarmless(f flag) bool {
	if f.role == programs.Folder && f.name == "-C" {
		return true // the allow is bound to the folder itself
	}
	if f.value.text == "" && programs.Lists(quietFlags, f.name) {
		return true
	}
	return slices.ContainsFunc(c.rows, func(r *programs.Row) bool { return programs.Lists(r.HarmlessFlags, f.name) })
}

// heededVariables spells the variables that the line has set and that the program may heed.
func (l *line) heededVariables(c *call) []string {
	if !l.spend(stepCost * len(l.vars)) {
		return nil
	}
	program, _, _ := strings.Cut(c.name, " ")
	heeded := strings.ToUpper(program) + "_* *_PROXY *_proxy"
	if c.Needs != nil {
		heeded += " " + c.Needs.Env
	}

	var pairs []string
	for name, values := range l.vars {
		if !programs.Lists(heeded, name) && programs.Variable(name) == programs.Data {
			continue
		}
		for _, value := range values {
			pairs = append(pairs, namedValue(name, joinWords(value).text))
		}
	}
	slices.Sort(pairs)
	return pairs
}

// namedValue quotes a value that could pass for several.
func namedValue(name, value string) string {
	if strings.ContainsAny(value, " \t\n\",") && !strings.Contains(value, unknown) {
		value = strconv.Quote(value)
	}
	return strings.TrimSuffix(name, "=") + "=" + value
}

// describeFolder names the folders that a command may run in, unless that is surely the workspace's top.
func (l *line) describeFolder() string {
	var names []string
	for _, dir := range append([]string{l.cwd}, l.fallbackDirs...) {
		if !strings.Contains(dir, unknown) {
			dir = l.disk.Resolve(dir, true)
		}
		if dir == l.disk.Resolve(firstOr(l.roots, "/"), true) {
			dir = firstOr(l.roots, "/")
		}
		names = append(names, l.displayName(dir))
	}
	if len(names) == 1 && names[0] == l.displayName(firstOr(l.roots, "")) {
		return ""
	}
	return "in " + strings.Join(names, " or ")
}
