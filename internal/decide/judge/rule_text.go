package judge

import (
	"remit/internal/decide/judge/inline"
	"remit/internal/decide/judge/programs"
)

// scripts returns the code of sed or awk, and makes the other operands its files.
func (c *call) scripts(flags string, files programs.Role) []word {
	var scripts []word
	for _, f := range c.flags {
		if programs.Lists(flags, f.name) {
			scripts = append(scripts, f.value)
		}
	}
	if len(scripts) == 0 && !c.hasFlag("-f --file") && len(c.operands) > 0 {
		scripts, c.operands = c.operands[:1], c.operands[1:]
	}
	c.First, c.Rest = nil, files
	return scripts
}

// sed judges the files that sed reads or edits, and the commands r, w and e in its script.
func (l *line) sed(c *call) stream {
	files := programs.Read
	if c.meets("-i -I --in-place") {
		files = programs.Write
		if len(c.operands) > 0 && c.operands[0].text == "" { // the suffix, for BSD
			c.operands = c.operands[1:]
		}
	}
	if scripts := c.scripts("-e --expression", files); len(scripts) > 0 {
		code := joinWith(scripts, "\n")
		acts, understood := inline.Sed(code.text)
		l.recordActs(programs.Other, acts, code, c.in)
		if len(acts) > 0 || !understood || !code.known() {
			l.noteUnknownCode()
		}
	}
	if c.meets("-f --file") {
		l.noteUnknownCode()
	}
	return l.applyRow(c)
}

// awk judges the files that awk reads or edits, and the commands and redirects in its program.
func (l *line) awk(c *call) stream {
	files := programs.Read
	if c.meets("-i=inplace --include=inplace") {
		files = programs.Write
	}
	for _, code := range c.scripts("-e --source", files) {
		l.recordActs(programs.Other, inline.Awk(code.text), code, c.in)
		if inline.AwkOpens(code.text) {
			l.noteUnknownCode()
		}
	}
	if c.meets("-f* --fi* -E --exec -l --load -W -i&!-i=inplace --include&!--include=inplace") {
		l.noteUnknownCode()
	}
	return l.applyRow(c)
}
