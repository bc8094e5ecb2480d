package judge

import (
	"slices"
	"strings"

	"remit/internal/decide/judge/programs"
	"remit/internal/decide/policy"
)

// A flag is an option as the program would read it.
type flag struct {
	name  string
	role  programs.Role // of its value, or programs.None if it takes none
	value word
}

// A call is one simple command, matched with its row. A rule may change the row's fields: the call has its own copy.
type call struct {
	// Row is that of the deepest subcommand, with what it inherits and with its variant applied.
	programs.Row
	rows []*programs.Row // from the program down to that subcommand
	name string          // the program and subcommands in their usual spelling

	args         []word // after the program's name
	flags        []flag
	operands     []word
	beforeDashes int // how many operands came before --, or -1
	in           stream
	span         policy.Span
	help         bool // it only prints its usage or its version
	dry          bool // it is a dry run, and changes nothing

	// The rest is filled in while the call is judged.
	recordedClass policy.Class // of the last operation that was recorded for it
	hosts         []string     // those that it talks to
	talksToRemote bool         // one of them is not loopback
	sources       []word       // the paths that it reads or moves
	hasPath       bool         // an operand has named a path
	hasCode       bool         // it was given code, and so reads none from its input
	out           stream       // what a command or code that it runs prints
}

// is reports whether the program has any of the traits.
func (c *call) is(t programs.Trait) bool { return c.Is&t != 0 }

// newCall reads a command's arguments as the program would. The first of args is the program's own name.
func newCall(row *programs.Row, name string, args []word, in stream) *call {
	c := &call{name: name, args: args[1:], in: in, beforeDashes: -1, span: args[0].span}
	for _, arg := range args {
		c.span.End = max(c.span.End, arg.span.End)
	}
	c.descend(row)
	c.parse()

	onlyOneFlag := len(c.flags) == 1 && len(c.operands) == 0 && len(c.rows) == 1
	if onlyOneFlag && c.hasFlag("--version") {
		c.help = true
	}
	c.dry = c.isDry()
	if c.is(programs.Strict) {
		c.dry = false
		c.help = c.help && len(c.flags) <= 1 // --help may be the value of another flag
	}

	for i := range c.When {
		if variant := &c.When[i]; c.meets(variant.If) {
			c.applyVariant(variant)
			break
		}
	}
	return c
}

// withArgs returns a call of the same program with other arguments.
func (c *call) withArgs(args []word) *call {
	return newCall(c.rows[0], c.name, append([]word{{span: c.span}}, args...), c.in)
}

// here returns the working folder, as if the call had named it.
func (c *call) here() word { return word{text: ".", span: c.span} }

// hasSubcommands reports whether the program, and not only its current subcommand, has subcommands.
func (c *call) hasSubcommands() bool { return len(c.rows[0].Sub) > 0 }

// descend makes a program's or a subcommand's row the call's own, and keeps what it inherits.
func (c *call) descend(row *programs.Row) {
	above := c.Row
	c.Row = *row
	c.rows = append(c.rows, row)
	c.Is |= above.Is
	if c.Lang == "" {
		c.Lang = above.Lang
	}
	if c.Needs == nil {
		c.Needs = above.Needs
	}
}

// applyVariant replaces the fields that a variant sets.
func (c *call) applyVariant(v *programs.Row) {
	if v.First != nil || v.Rest != programs.None || v.Last != programs.None {
		c.First, c.Rest, c.Last = v.First, v.Rest, v.Last
	}
	if v.Class != "" {
		c.Class, c.Does = v.Class, v.Does
	}
	if v.Here != programs.None {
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

// flagRole returns the role of a flag's value. The deepest subcommand that lists the flag decides.
func (c *call) flagRole(name string) programs.Role {
	for _, row := range slices.Backward(c.rows) {
		if role := row.FlagRole(name); role != programs.None {
			return role
		}
	}
	return programs.None
}

// roleAt returns the role of the operand at an index, among count of them.
func (c *call) roleAt(i, count int) programs.Role {
	switch {
	case i < len(c.First):
		return c.First[i]
	case i == count-1 && count > 1 && c.Last != programs.None:
		return c.Last
	}
	return c.Rest
}

// hasRole reports whether a flag's value has that role.
func (c *call) hasRole(role programs.Role) bool {
	return slices.ContainsFunc(c.flags, func(f flag) bool { return f.role == role })
}

// hasFlag reports whether one of the listed flags is given. Unlike meets, it does not know abbreviated flags.
func (c *call) hasFlag(list string) bool {
	_, ok := c.flagValue(list)
	return ok
}

// flagValue returns the value of the last of the listed flags.
func (c *call) flagValue(list string) (word, bool) {
	for _, f := range slices.Backward(c.flags) {
		if programs.Lists(list, f.name) {
			return f.value, true
		}
	}
	return word{}, false
}

// isDry reports whether the call is a dry run. The last flag on the matter decides, and one whose value is not
// known counts as off.
func (c *call) isDry() bool {
	dry := false
	for _, f := range c.flags {
		if f.name == "--no-dry-run" {
			dry = false
		} else if c.isDryFlag(f.name) {
			dry = f.value.known() && !programs.Lists("false none 0 $false", strings.ToLower(f.value.text))
		}
	}
	return dry
}

func (c *call) isDryFlag(name string) bool {
	switch {
	case name == "--dry-run":
		return c.rows[0].Rest != programs.Delete // rm has no such flag, and BSD's takes it for a file
	case name == "--dryrun":
		return true
	case name == "-whatif" && c.is(programs.Cmdlet):
		return true
	}
	return slices.ContainsFunc(c.rows, func(r *programs.Row) bool { return programs.Lists(r.Dry, name) })
}
