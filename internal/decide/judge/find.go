package judge

import (
	"slices"
	"strings"

	"remit/internal/decide/judge/programs"
)

// The tests of find that leave most files out, and the other expressions that take a value.
const (
	findFilters = `-name -iname -path -ipath -wholename -iwholename -regex -iregex -lname -ilname -newer* -anewer -cnewer
		-mtime -atime -ctime -mmin -amin -cmin -size -perm -inum -samefile -links -used`
	findValues = "-type -xtype -maxdepth -mindepth -user -group -uid -gid -fstype -printf -regextype -D"
)

// findFiles judges find. What it finds is its folder when nothing is filtered out, and else an unknown name in it.
func (l *line) findFiles(c *call) stream {
	rest := c.operands
	for len(rest) > 0 && programs.Lists("-H -L -P -E -x -s -O* --", rest[0].text) {
		rest = rest[1:]
	}
	count := slices.IndexFunc(rest, func(w word) bool { return strings.HasPrefix(w.text, "-") || w.text == "(" || w.text == "!" })
	if count < 0 {
		count = len(rest)
	}
	roots := rest[:count]
	if count == 0 {
		roots = []word{{text: ".", span: c.span}}
	}
	for _, root := range roots {
		l.touch(listing, root)
	}
	s := search{roots: roots}
	var out output
	for rest = rest[count:]; len(rest) > 0 && l.spend(stepCost); {
		var printed stream
		printed, rest = l.findStep(&s, rest)
		out.add(printed)
	}
	if out.parts == nil {
		for _, found := range s.found() {
			out.add(say(found.text+"\n", computed))
		}
	}
	return l.collected(out)
}

// A search is what find's expression has said so far.
type search struct {
	roots             []word
	name              string // that the files must have, if one is plain from the expression
	filtered, negated bool
}

func (s *search) found() []word {
	found := slices.Clone(s.roots)
	for i, root := range found {
		if s.filtered {
			found[i] = root.with(strings.TrimSuffix(root.text, "/") + "/" + unknown + s.name)
		}
	}
	return found
}

// findStep judges the first part of an expression, and returns the rest.
func (l *line) findStep(s *search, words []word) (stream, []word) {
	part, rest := words[0], words[1:]
	value, negated := first(rest, word{}), s.negated
	s.negated = part.text == "!" || part.text == "-not"
	switch op := part.text; {
	case programs.Lists(findFilters, op):
		s.filtered = s.filtered || !negated && strings.Trim(value.text, "*") != ""
		if (op == "-name" || op == "-iname") && !negated && len(value.text) <= maxEdited {
			s.name = "/" + strings.ReplaceAll(value.text, "*", unknown)
		}
	case programs.Lists(findValues, op):
		s.filtered = s.filtered || strings.HasSuffix(op, "type") && value.text != "f" && value.text != "d"
	case programs.Lists("-fprint -fprint0 -fprintf -fls", op):
		l.touch(writing, value)
	case op == "-o" || op == "-or":
		s.filtered = false
		return stream{}, rest
	case op == "-prune":
		s.name = ""
		return stream{}, rest
	case op == "-empty" || op == "-nouser":
		s.filtered = s.filtered || !negated
		return stream{}, rest
	case op == "-delete" && l.spend(len(s.roots)*pathCost):
		for _, found := range s.found() {
			l.touch(deleting, found)
		}
		return stream{}, rest
	case programs.Lists("-exec -execdir -ok -okdir", op) && l.spend(len(s.roots)*pathCost):
		end := slices.IndexFunc(rest, func(w word) bool { return w.text == ";" || w.text == "+" })
		if end < 0 {
			end = len(rest)
		}
		out := l.eachItem(s.found(), func(found word) stream { return l.runWith(rest[:end], "{}", found) })
		return unknownOutput(out.from), rest[min(end+1, len(rest)):]
	default:
		return stream{}, rest
	}
	return stream{}, rest[min(1, len(rest)):]
}

// runWith judges a command in which a placeholder stands for an item.
func (l *line) runWith(command []word, placeholder string, item word) stream {
	if !l.enter() {
		return stream{}
	}
	defer l.leave()
	defer l.restore(l.subshell())
	args := slices.Clone(command)
	for i, arg := range args {
		count := strings.Count(arg.text, placeholder)
		if !l.spend(len(arg.text) + count*len(item.text)) {
			return stream{}
		}
		switch {
		case arg.text == placeholder:
			args[i].text, args[i].from, args[i].empties = item.text, max(item.from, computed), item.empties
		case count > 0:
			// Inside code, the item is a file's name and not more code: sh -c 'wc {}'.
			args[i].text = strings.ReplaceAll(arg.text, placeholder, item.text)
			if item.from > computed {
				args[i].from = item.from
			}
		}
	}
	return l.run(args, unknownOutput(computed))
}

// xargs judges xargs and parallel, which run a command on the items of their input.
func (l *line) xargs(c *call) stream {
	l.useFlags(c, false)
	command, in := c.operands, c.in
	l.spend(len(in.text))
	if file, ok := c.flag("-a --arg-file"); ok || !in.open {
		in = l.content(file)
	}
	placeholder, replaces := c.flag("-I -J -i --replace")
	var items []word
	splits := !replaces && !c.has("-0 -d")
	for text := range strings.FieldsFuncSeq(in.text, func(r rune) bool { return r == '\n' || r == 0 || r == ' ' && splits }) {
		if !l.spend(pathCost) {
			break
		}
		items = append(items, word{text: text, from: max(in.from, computed), span: c.span})
	}
	if at := slices.IndexFunc(command, func(w word) bool { return w.text == ":::" }); at >= 0 {
		command, items = command[:at], command[at+1:]
	}
	if len(items) == 0 {
		items = []word{{text: unknown, span: c.span}}
	}
	if c.name == "parallel" {
		return l.parallel(command, items)
	}
	if len(command) == 0 {
		return say(joinWords(items).text+"\n", in.from)
	}
	if !replaces {
		l.runOperands(c, programs.Command, slices.Concat(command, items))
		return c.out
	}
	if placeholder.text == "" {
		placeholder.text = "{}"
	}
	return l.eachItem(items, func(item word) stream { return l.runWith(command, placeholder.text, item) })
}

// parallel hands its command to a shell. Without one, each item is a command.
func (l *line) parallel(command, items []word) stream {
	code := joinWords(command)
	if !strings.Contains(code.text, "{}") {
		code.text += " {}"
	}
	return l.eachItem(items, func(item word) stream {
		if len(command) == 0 {
			return l.childCode(Bash, item, unknownOutput(computed))
		}
		defer l.restore(l.subshell())
		l.bind("@", item)
		return l.nested(Bash, code.with(strings.ReplaceAll(code.text, "{}", `"$1"`)), unknownOutput(computed))
	})
}

// fd judges fd [PATTERN] [FOLDER…] [-x COMMAND…].
func (l *line) fd(c *call) stream {
	at := slices.IndexFunc(c.args, func(w word) bool { return programs.Lists("-x -X --exec --exec-batch", w.text) })
	if at < 0 {
		return l.apply(c)
	}
	own := newCall(c.rows[0], c.name, append([]word{{span: c.span}}, c.args[:at]...), c.in)
	l.apply(own)
	s := search{roots: own.operands[min(1, len(own.operands)):]}
	s.filtered = own.has("-e --extension") || !programs.Lists(". ^", first(own.operands, word{text: "."}).text)
	if len(s.roots) == 0 {
		s.roots = []word{{text: ".", span: c.span}}
	}
	command := c.args[at+1:]
	if !slices.ContainsFunc(command, func(w word) bool { return strings.Contains(w.text, "{}") }) {
		command = append(slices.Clone(command), word{text: "{}", span: c.span})
	}
	return l.eachItem(s.found(), func(found word) stream { return l.runWith(command, "{}", found) })
}
