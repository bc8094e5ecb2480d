package judge

import (
	"slices"
	"strings"
	"unicode"

	"remit/internal/decide/judge/programs"
	"remit/internal/decide/policy"
)

// A flag is an option as the program would read it.
type flag struct {
	name  string
	role  programs.Role
	value word
}

// A call is one simple command, matched with its row.
type call struct {
	// Row is that of the deepest subcommand, with what it inherits and with its variant applied.
	programs.Row
	rows []*programs.Row // from the program down to that subcommand
	name string          // the program and subcommands in their usual spelling

	args     []word // after the program's name
	flags    []flag
	operands []word
	dashes   int // how many operands came before --, or -1
	in       stream
	span     policy.Span

	help, dry bool
	recorded  policy.Class // of the last operation that it gave
	hosts     []string     // those that it talks to
	talksAway bool         // one of them is not loopback
	sources   []word       // the paths that it reads or moves
	hasPath   bool         // an operand has named a path
	hasCode   bool         // it was given code, and so reads none from its input
	out       stream       // what a command or code that it runs prints
}

func (c *call) is(t programs.Trait) bool { return c.Is&t != 0 }

func newCall(row *programs.Row, name string, args []word, in stream) *call {
	c := &call{name: name, args: args[1:], in: in, dashes: -1, span: policy.Span{Start: args[0].span.Start, End: args[0].span.End}}
	for _, arg := range args {
		c.span.End = max(c.span.End, arg.span.End)
	}
	c.descend(row)
	c.parse()
	c.help = c.help || c.has("--version") && len(c.operands) == 0 && len(c.rows) == 1 && len(c.flags) == 1
	c.dry = c.isDry() && !c.is(programs.Strict)
	c.help = c.help && (!c.is(programs.Strict) || len(c.flags) <= 1)
	if i := slices.IndexFunc(c.When, func(v programs.Row) bool { return c.holds(v.If) }); i >= 0 {
		c.vary(&c.When[i])
	}
	return c
}

func (c *call) descend(row *programs.Row) {
	above := c.Row
	c.Row, c.rows = *row, append(c.rows, row)
	c.Is |= above.Is
	if c.Lang == "" {
		c.Lang = above.Lang
	}
	if c.Needs == nil {
		c.Needs = above.Needs
	}
}

func (c *call) vary(v *programs.Row) {
	if v.First != nil || v.Rest != 0 || v.Last != 0 {
		c.First, c.Rest, c.Last = v.First, v.Rest, v.Last
	}
	if v.Class != "" {
		c.Class, c.Does = v.Class, v.Does
	}
	if v.Here != 0 {
		c.Here = v.Here
	}
	if v.Writes != "" {
		c.Writes = v.Writes
	}
	if v.Needs != nil {
		c.Needs = v.Needs
	}
	if v.Lang != "" {
		c.Lang = v.Lang
	}
	c.Is |= v.Is
}

// parse sorts the arguments into subcommands, flags and operands.
func (c *call) parse() {
	c.operands = make([]word, 0, len(c.args))
	for rest := c.args; len(rest) > 0; {
		arg := rest[0]
		rest = rest[1:]
		switch {
		case c.dashes < 0 && arg.text == "--" && (!c.is(programs.NoFlags) || c.is(programs.SameShell)):
			c.dashes = len(c.operands)
		case c.dashes < 0 && c.isFlag(arg.text):
			rest = c.parseFlag(arg, rest)
			last := c.flags[len(c.flags)-1]
			c.hasCode = c.hasCode || last.role == programs.Inline
			if last.role >= programs.Command {
				c.First, c.operands = []programs.Role{last.role}, append(append(c.operands[:0], last.value), rest...)
				c.flags[len(c.flags)-1].role = programs.Data
				return
			}
		case c.enterSubcommand(arg.text):
		case c.roleAt(len(c.operands), -1) >= programs.Command && !c.hasCode:
			c.operands = append(append(c.operands, arg), rest...)
			return
		default:
			c.operands = append(c.operands, arg)
		}
	}
}

func (c *call) enterSubcommand(name string) bool {
	if len(c.Sub) == 0 || len(c.operands) > len(c.First) && !c.is(programs.Nested) {
		return false
	}
	if c.is(programs.Strict) && len(c.flags) > 0 && c.flags[len(c.flags)-1].role == 0 {
		return false
	}
	if c.is(programs.Switches) {
		name = strings.ToLower(name)
	}
	sub := c.Subcommand(name)
	if sub == nil {
		c.help = c.help || name == "help" && len(c.operands) == 0 && !c.is(programs.Strict)
		return false
	}
	if len(c.operands) > 0 {
		c.name += " " + joinWords(c.operands).text
	}
	c.name += " " + programs.Usual(name)
	c.operands = c.operands[:0]
	c.descend(sub)
	return true
}

func (c *call) isFlag(s string) bool {
	switch {
	case len(s) < 2 || c.is(programs.NoFlags):
		return false
	case c.is(programs.Pairs) && strings.Contains(s, "="):
		return true
	case s[0] == '/':
		name, _, _ := strings.Cut(s[1:], ":")
		return c.is(programs.Switches) && !strings.ContainsAny(name, `/\*`)
	}
	if c.Rule == programs.Sh {
		return (s[0] == '-' || s[0] == '+') && !strings.ContainsFunc(s[1:], func(r rune) bool { return r != '-' && !unicode.IsLetter(r) })
	}
	return s[0] == '-'
}

// parseFlag reads one argument's flags, and returns the arguments after them and their value.
func (c *call) parseFlag(arg word, rest []word) []word {
	s := arg.text
	if s[0] != '-' && s[0] != '+' || s[1] == '-' || c.is(programs.OneDash|programs.Switches|programs.Cmdlet) || len(s) > 2 && c.flagRole(s) != 0 {
		return c.parseLongFlag(arg, rest)
	}
	for i := 1; i < len(s); i++ {
		name := s[:2]
		if i > 1 || s[0] != '-' {
			name = "-" + s[i:i+1]
		}
		f := flag{name: name, role: c.flagRole(name)}
		switch {
		case f.role == 0:
			c.flags = append(c.flags, f)
			continue
		case i+1 < len(s) || f.role == programs.Attached:
			f.value = arg.with(strings.TrimPrefix(s[i+1:], "="))
		case len(rest) > 0:
			f.value, rest = rest[0], rest[1:]
		}
		c.flags = append(c.flags, f)
		return rest
	}
	c.help = c.help || s == "-h" && len(rest) == 0 && len(c.operands) == 0 && len(c.rows[0].Sub) > 0
	return rest
}

func (c *call) parseLongFlag(arg word, rest []word) []word {
	separator := "="
	if c.is(programs.Switches | programs.Cmdlet) {
		separator = ":"
	}
	name, value, joined := strings.Cut(arg.text, separator)
	switch {
	case c.is(programs.Cmdlet):
		name = c.Parameter(strings.ToLower(name))
		if joined && strings.HasSuffix(name, "path") && c.flagRole(name) == 0 {
			c.operands = append(c.operands, arg.with(value))
		}
	case c.is(programs.Switches):
		name = strings.ToLower(name)
	case name == "" || name[0] != '-':
		name += "="
	case c.is(programs.OneDash) && len(name) > 2 && name[1] == '-' && c.flagRole(name[1:]) != 0:
		name = name[1:]
	}
	f := flag{name: name, role: c.flagRole(name), value: arg.with(value)}
	if !joined && f.role != 0 && f.role != programs.Attached && len(rest) > 0 {
		f.value, rest = rest[0], rest[1:]
	}
	// After an operand, the tools of BSD take --help for a file's name, and after inline code it is the code's.
	if name == "--help" || name == "-help" || name == "/?" || name == "-?" {
		c.help = c.help || !joined && !c.hasCode && (len(c.operands) == 0 || len(c.rows[0].Sub) > 0)
	}
	c.flags = append(c.flags, f)
	return rest
}

func (c *call) flagRole(name string) programs.Role {
	for _, row := range slices.Backward(c.rows) {
		if role := row.FlagRole(name); role != 0 {
			return role
		}
	}
	return 0
}

// roleAt returns the role of the operand at an index, among count of them.
func (c *call) roleAt(i, count int) programs.Role {
	switch {
	case i < len(c.First):
		return c.First[i]
	case i == count-1 && count > 1 && c.Last != 0:
		return c.Last
	}
	return c.Rest
}

func (c *call) hasRole(role programs.Role) bool {
	return slices.ContainsFunc(c.flags, func(f flag) bool { return f.role == role })
}

// has reports whether one of the listed flags is given.
func (c *call) has(list string) bool {
	_, ok := c.flag(list)
	return ok
}

// flag returns the value of the last of the listed flags.
func (c *call) flag(list string) (word, bool) {
	for _, f := range slices.Backward(c.flags) {
		if programs.Lists(list, f.name) {
			return f.value, true
		}
	}
	return word{}, false
}

func (c *call) isDry() bool {
	dry := false
	for _, f := range c.flags {
		switch {
		case f.name == "--no-dry-run":
			dry = false
		case f.name == "--dry-run" && c.rows[0].Rest == programs.Delete: // rm has no such flag, and BSD's takes it for a file
		case f.name == "--dry-run" || f.name == "--dryrun" || f.name == "-whatif" && c.is(programs.Cmdlet) ||
			slices.ContainsFunc(c.rows, func(r *programs.Row) bool { return programs.Lists(r.Dry, f.name) }):
			dry = f.value.known() && !programs.Lists("false none 0 $false", strings.ToLower(f.value.text))
		}
	}
	return dry
}
