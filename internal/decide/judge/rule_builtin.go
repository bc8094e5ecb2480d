package judge

import (
	"path"
	"strconv"
	"strings"

	"remit/internal/decide/judge/programs"
)

// maxDirStack bounds the folders that pushd remembers.
const maxDirStack = 32

// cd follows cd, pushd and popd.
func (l *line) cd(c *call) stream {
	to := firstOr(c.operands, word{text: l.value("HOME"), span: c.span})
	switch {
	case c.name == "popd":
		stack, _ := l.get("DIRSTACK")
		to.text = firstOr(stack, word{text: l.cwd}).text
		l.bind("DIRSTACK", skip(stack, 1)...)
	case c.name == "pushd":
		stack, _ := l.get("DIRSTACK")
		l.bind("DIRSTACK", append([]word{{text: l.cwd}}, atMost(stack, maxDirStack)...)...)
	case len(c.operands) == 0 && l.usesWindowsPaths():
		return streamOf(l.cwd+"\n", literal)
	case to.text == "-":
		to.text = l.value("OLDPWD")
	}
	if c.hasFlag("-P") && to.known() {
		to.text = l.disk.Resolve(l.abs(to.text), true)
	}
	l.chdir(to)
	l.recordAccess(listing, to.withText(l.cwd))
	return stream{}
}

// echo works out what echo prints, since a later command may run it.
func (l *line) echo(c *call) stream {
	words := c.operands
	escapes := false
	end := "\n"
	for len(words) > 0 && isEchoFlag(words[0].text) {
		escapes = escapes || strings.Contains(words[0].text, "e")
		if strings.Contains(words[0].text, "n") {
			end = ""
		}
		words = words[1:]
	}
	all := joinWords(words)
	if escapes {
		all = decodeWord(all)
	}
	return streamOf(all.text+end, all.from)
}

func isEchoFlag(s string) bool {
	return len(s) > 1 && s[0] == '-' && strings.Trim(s[1:], "neE") == ""
}

// decodeWord reads a word's escapes. If they spell letters as numbers, the word counts as decoded.
func decodeWord(w word) word {
	text, hidden := decodeEscapes(w.text)
	w.text = text
	if hidden {
		w.from = decoded
	}
	return w
}

// printf follows %s and its like, and repeats the format while there are arguments.
func (l *line) printf(c *call) stream {
	args, into := c.operands, ""
	if len(args) > 1 && args[0].text == "-v" {
		into, args = args[1].text, args[2:]
	}
	if len(args) > 0 && args[0].text == "--" {
		args = args[1:]
	}
	if len(args) == 0 {
		return stream{}
	}
	format := decodeWord(args[0])
	out := output{from: format.from}
	for args = args[1:]; l.spend(stepCost + len(format.text)); {
		before := len(args)
		args = formatOnce(&out, format.text, args)
		if len(args) == 0 || len(args) == before {
			break
		}
	}
	result := l.collected(out)
	if into != "" {
		l.set(into, word{text: result.text, from: result.from})
		return stream{}
	}
	return result
}

// formatOnce prints the format once, and returns the arguments that it did not use.
func formatOnce(out *output, format string, args []word) []word {
	for {
		plain, rest, found := strings.Cut(format, "%")
		out.add(streamOf(plain, literal))
		rest = strings.TrimLeft(rest, "-+ #.0123456789")
		if !found || rest == "" {
			return args
		}
		arg := word{text: "%"}
		format = rest[1:]
		if rest[0] != '%' {
			arg, args = firstOr(args, word{}), skip(args, 1)
		}
		if rest[0] == 'b' {
			arg = decodeWord(arg)
		}
		out.add(streamOf(arg.text, arg.from))
	}
}

// read binds variables to the input, where that is one known line.
func (l *line) read(c *call) stream {
	text := strings.TrimRight(l.spendOn(c.in.text), "\n\x00")
	if !c.in.open || len(c.operands) > 1 || strings.Contains(text, "\n") || c.name != "read" {
		text = unknown
	}
	for _, name := range append(c.operands, word{text: "REPLY"}) {
		l.set(name.text, word{text: text, from: c.in.from})
	}
	return stream{}
}

// variables follows the builtins that change variables and options.
func (l *line) variables(c *call) stream {
	switch c.name {
	case "unset":
		for _, name := range c.operands {
			l.set(name.text, word{})
		}
	case "set":
		setsOption := len(c.flags) > 0 || len(c.operands) == 0 || strings.HasPrefix(c.operands[0].text, "+")
		if c.beforeDashes >= 0 || !setsOption {
			l.set("@", c.operands...)
		}
	case "shift":
		l.shift(firstOr(c.operands, word{text: "1"}).text)
	case "shopt":
		l.dotglob = l.dotglob || c.meets("-s&dotglob")
	default:
		for _, w := range c.operands {
			l.assignPair(w)
		}
	}
	return unknownOutput(computed)
}

// shift drops some of the arguments. It keeps them all if the last is unknown, since that may stand for any number.
func (l *line) shift(by string) {
	args, _ := l.get("@")
	if len(args) == 0 || !args[len(args)-1].known() {
		return
	}
	if count, err := strconv.ParseUint(by, 10, 16); err == nil {
		l.set("@", skip(args, int(count))...)
	}
}

// alias notes the aliases that the line defines.
func (l *line) alias(c *call) stream {
	for _, w := range c.operands {
		if name, code, ok := strings.Cut(w.text, "="); ok {
			l.aliases[name] = code
		}
	}
	return unknownOutput(computed)
}

func isFileTest(operator string) bool {
	return len(operator) == 2 && operator[0] == '-' && strings.ContainsAny(operator, "bcdefghkprsuwxGLNOS")
}

// testFiles judges test and [, which list the files that they ask about.
func (l *line) testFiles(c *call) stream {
	for i, w := range c.operands {
		if i > 0 && isFileTest(c.operands[i-1].text) && w.text != "]" {
			l.recordAccess(listing, w)
		}
	}
	return stream{}
}

// pathOf follows the programs that print a path.
func (l *line) pathOf(c *call) stream {
	out := l.applyRow(c)
	name := firstOr(c.operands, word{text: "."})
	switch {
	case c.name == "command" && !c.dry:
		return out
	case c.name == "whoami":
		name.text = l.value("USER")
	case c.name == "printenv" && len(c.operands) == 1:
		name.text = l.value(name.text)
	case c.name == "pwd":
		name.text = l.cwd
	case len(c.operands) != 1 || !name.known() || len(name.text) > maxPath:
		return out
	case c.name == "which" || c.name == "type" || c.name == "command":
		if name.text == "remit" {
			name.text = firstOr(l.exe, unknown)
		} else {
			name.text = unknown + "/" + name.text
		}
	case c.name == "dirname":
		name.text = path.Dir(strings.TrimSuffix(name.text, "/"))
	case c.name == "basename":
		name.text = path.Base(name.text)
	case c.name == "realpath" || c.name == "readlink":
		name.text = l.disk.Resolve(l.abs(name.text), true)
	}
	return streamOf(name.text+"\n", max(name.from, computed))
}

// startShell judges sh and its kin, whose -c makes the first operand code and the others its arguments.
func (l *line) startShell(c *call) stream {
	switch {
	case c.dry:
		c.First, c.Rest = nil, programs.Read
	case c.hasFlag("-c --command") && len(c.operands) > 0:
		defer l.leaveSubshell(l.enterSubshell())
		l.bind("0", firstOr(c.operands[1:], word{text: unknown}))
		l.bindArguments(skip(c.operands, 2))
		l.useInputFlags(c)
		return l.judgeNested(Bash, c.operands[0], c.in)
	case c.hasFlag("-s"):
		defer l.leaveSubshell(l.enterSubshell())
		l.bindArguments(c.operands)
		c.operands = nil
	}
	return l.applyRow(c)
}

// bindArguments leaves the arguments unknown if there are none, as they are for the line itself.
func (l *line) bindArguments(args []word) {
	l.bind("@", args...)
	if len(args) == 0 {
		l.forget("@")
	}
}
