package judge

import (
	"strings"
	"unicode"

	"remit/internal/decide/judge/programs"
)

// parse sorts the arguments into subcommands, flags and operands. Once it meets a command that the program
// runs, all that follows is that command's, and becomes operands.
func (c *call) parse() {
	c.operands = make([]word, 0, len(c.args))
	for rest := c.args; len(rest) > 0; {
		arg := rest[0]
		rest = rest[1:]
		flagsAllowed := c.beforeDashes < 0
		switch {
		case flagsAllowed && c.endsFlags(arg.text):
			c.beforeDashes = len(c.operands)
		case flagsAllowed && c.isFlag(arg.text):
			rest = c.parseFlag(arg, rest)
			last := &c.flags[len(c.flags)-1]
			if last.role == programs.Inline {
				c.hasCode = true
			}
			if last.role.TakesTheRest() { // as in python -m pip install
				c.First = []programs.Role{last.role}
				c.operands = append([]word{last.value}, rest...)
				last.role = programs.Data
				return
			}
		case c.enterSubcommand(arg.text):
		case c.roleAt(len(c.operands), -1).TakesTheRest() && !c.hasCode:
			c.operands = append(c.operands, arg)
			c.operands = append(c.operands, rest...)
			return
		default:
			c.operands = append(c.operands, arg)
		}
	}
}

// endsFlags reports whether the argument is the -- after which all are operands.
func (c *call) endsFlags(arg string) bool {
	return arg == "--" && (!c.is(programs.NoFlags) || c.is(programs.SameShell))
}

// enterSubcommand descends to the subcommand of that name, and reports whether there is one at this place.
func (c *call) enterSubcommand(name string) bool {
	if len(c.Sub) == 0 {
		return false
	}
	if len(c.operands) > len(c.First) && !c.is(programs.Nested) {
		return false
	}
	if c.is(programs.Strict) && len(c.flags) > 0 && c.flags[len(c.flags)-1].role == programs.None {
		return false // the name may be that flag's value
	}
	if c.is(programs.Switches) {
		name = strings.ToLower(name)
	}

	sub := c.Subcommand(name)
	if sub == nil {
		if name == "help" && len(c.operands) == 0 && !c.is(programs.Strict) {
			c.help = true
		}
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
	case c.Rule == programs.Sh:
		return isShellOption(s)
	}
	return s[0] == '-'
}

// isShellOption tells -e, +x and --login from code that starts with a dash.
func isShellOption(s string) bool {
	if s[0] != '-' && s[0] != '+' {
		return false
	}
	return !strings.ContainsFunc(s[1:], func(r rune) bool { return r != '-' && !unicode.IsLetter(r) })
}

// parseFlag reads one argument's flags, and returns the arguments after them and their value.
func (c *call) parseFlag(arg word, rest []word) []word {
	if c.isLongFlag(arg.text) {
		return c.parseLongFlag(arg, rest)
	}
	return c.parseShortFlags(arg, rest)
}

// isLongFlag reports whether an argument is one flag, and not a cluster of letters such as -rf.
func (c *call) isLongFlag(s string) bool {
	switch {
	case s[0] != '-' && s[0] != '+': // /s or if=x
		return true
	case s[1] == '-', c.is(programs.OneDash | programs.Switches | programs.Cmdlet):
		return true
	}
	return len(s) > 2 && c.flagRole(s) != programs.None
}

// parseShortFlags reads a cluster of letters. The first letter that takes a value ends it.
func (c *call) parseShortFlags(arg word, rest []word) []word {
	s := arg.text
	for i := 1; i < len(s); i++ {
		name := "-" + s[i:i+1]
		f := flag{name: name, role: c.flagRole(name)}
		switch {
		case f.role == programs.None:
			c.flags = append(c.flags, f)
			continue
		case i+1 < len(s) || f.role == programs.Attached:
			f.value = arg.withText(strings.TrimPrefix(s[i+1:], "="))
		case len(rest) > 0:
			f.value, rest = rest[0], rest[1:]
		}
		c.flags = append(c.flags, f)
		return rest
	}
	if s == "-h" && len(rest) == 0 && len(c.operands) == 0 && c.hasSubcommands() {
		c.help = true
	}
	return rest
}

func (c *call) parseLongFlag(arg word, rest []word) []word {
	separator := "="
	if c.is(programs.Switches | programs.Cmdlet) {
		separator = ":"
	}
	written, value, joined := strings.Cut(arg.text, separator)
	name := c.flagName(written)
	f := flag{name: name, role: c.flagRole(name), value: arg.withText(value)}

	takesValue := f.role != programs.None
	if c.is(programs.Cmdlet) && joined && !takesValue && strings.HasSuffix(name, "path") {
		c.operands = append(c.operands, f.value) // -Path:x
	}
	if takesValue && !joined && f.role != programs.Attached && len(rest) > 0 {
		f.value, rest = rest[0], rest[1:]
	}
	if !joined && c.asksForHelp(name) {
		c.help = true
	}
	c.flags = append(c.flags, f)
	return rest
}

// flagName spells a long flag as the tables do.
func (c *call) flagName(written string) string {
	switch {
	case c.is(programs.Cmdlet):
		return c.Parameter(strings.ToLower(written))
	case c.is(programs.Switches):
		return strings.ToLower(written)
	case !strings.HasPrefix(written, "-"): // dd's if=x
		return written + "="
	case c.is(programs.OneDash) && len(written) > 2 && written[1] == '-' && c.flagRole(written[1:]) != programs.None:
		return written[1:]
	}
	return written
}

// asksForHelp reports whether a flag at this place makes the program print its usage and do nothing else.
// After inline code, --help is an argument of that code. After an operand, BSD's tools take it for a file's name.
func (c *call) asksForHelp(name string) bool {
	if !programs.Lists("--help -help /? -?", name) || c.hasCode {
		return false
	}
	return len(c.operands) == 0 || c.hasSubcommands()
}
