package judge

import (
	"path"
	"strconv"
	"strings"
)

func (l *line) cd(c *call) stream {
	to := first(c.operands, word{text: l.value("HOME"), span: c.span})
	switch {
	case c.name == "popd":
		stack, _ := l.get("DIRSTACK")
		to.text = first(stack, word{text: l.cwd}).text
		l.bind("DIRSTACK", stack[min(1, len(stack)):]...)
	case c.name == "pushd":
		stack, _ := l.get("DIRSTACK")
		l.bind("DIRSTACK", append([]word{{text: l.cwd}}, stack[:min(len(stack), 32)]...)...)
	case len(c.operands) == 0 && l.windows():
		return say(l.cwd+"\n", literal)
	case to.text == "-":
		to.text = l.value("OLDPWD")
	}
	if c.has("-P") && to.known() {
		to.text = l.disk.Resolve(l.abs(to.text), true)
	}
	l.chdir(to)
	l.touch(listing, to.with(l.cwd))
	return stream{}
}

func (l *line) echo(c *call) stream {
	words, escapes, end := c.operands, false, "\n"
	for len(words) > 0 && len(words[0].text) > 1 && words[0].text[0] == '-' && strings.Trim(words[0].text[1:], "neE") == "" {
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
	return say(all.text+end, all.from)
}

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

func formatOnce(out *output, format string, args []word) []word {
	for {
		plain, rest, found := strings.Cut(format, "%")
		out.add(say(plain, literal))
		rest = strings.TrimLeft(rest, "-+ #.0123456789")
		if !found || rest == "" {
			return args
		}
		arg := word{text: "%"}
		format = rest[1:]
		if rest[0] != '%' {
			arg, args = first(args, word{}), args[min(1, len(args)):]
		}
		if rest[0] == 'b' {
			arg = decodeWord(arg)
		}
		out.add(say(arg.text, arg.from))
	}
}

// read binds variables to the input, where that is one known line.
func (l *line) read(c *call) stream {
	text := strings.TrimRight(l.spent(c.in.text), "\n\x00")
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
		if c.dashes >= 0 || len(c.flags) == 0 && len(c.operands) > 0 && !strings.HasPrefix(c.operands[0].text, "+") {
			l.set("@", c.operands...)
		}
	case "shift":
		count, err := strconv.ParseUint(first(c.operands, word{text: "1"}).text, 10, 16)
		if args, ok := l.get("@"); ok && err == nil && len(args) > 0 && args[len(args)-1].known() {
			l.set("@", args[min(int(count), len(args)):]...)
		}
	case "shopt":
		l.dotglob = l.dotglob || c.holds("-s&dotglob")
	default:
		for _, w := range c.operands {
			l.setPair(w)
		}
	}
	return unknownOutput(computed)
}

func (l *line) alias(c *call) stream {
	for _, w := range c.operands {
		if name, code, ok := strings.Cut(w.text, "="); ok {
			if l.aliases == nil {
				l.aliases = map[string]string{}
			}
			l.aliases[name] = code
		}
	}
	return unknownOutput(computed)
}

func isFileTest(operator string) bool {
	return len(operator) == 2 && operator[0] == '-' && strings.ContainsAny(operator, "bcdefghkprsuwxGLNOS")
}

func (l *line) testFiles(c *call) stream {
	for i, w := range c.operands {
		if i > 0 && isFileTest(c.operands[i-1].text) && w.text != "]" {
			l.touch(listing, w)
		}
	}
	return stream{}
}

// pathOf follows the programs that print a path.
func (l *line) pathOf(c *call) stream {
	out := l.apply(c)
	name := first(c.operands, word{text: "."})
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
			name.text = first(l.exe, unknown)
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
	return say(name.text+"\n", max(name.from, computed))
}
