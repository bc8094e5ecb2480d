package judge

import (
	"slices"
	"strings"

	"remit/internal/decide/judge/programs"
	"remit/internal/decide/policy"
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
	roots, rest := cutWords(rest, startsExpression)
	if len(roots) == 0 {
		roots = []word{c.here()}
	}
	for _, root := range roots {
		l.recordAccess(listing, root)
	}

	s := search{roots: roots}
	var out output
	for len(rest) > 0 && l.spend(stepCost) {
		var printed stream
		printed, rest = l.findStep(&s, rest)
		out.add(printed)
	}
	if out.parts == nil {
		for _, found := range s.found() {
			out.add(streamOf(found.text+"\n", computed))
		}
	}
	return l.collected(out)
}

func startsExpression(w word) bool {
	return strings.HasPrefix(w.text, "-") || w.text == "(" || w.text == "!"
}

// A search is what find's expression has said so far.
type search struct {
	roots    []word
	name     string // that the files must have, if one is plain from the expression
	filtered bool   // a test leaves most files out
	negated  bool   // the last word was ! or -not
}

// found returns one path for each root, which stands for all that the search finds there.
func (s *search) found() []word {
	found := slices.Clone(s.roots)
	for i, root := range found {
		if s.filtered {
			found[i] = root.withText(strings.TrimSuffix(root.text, "/") + "/" + unknown + s.name)
		}
	}
	return found
}

// narrow follows a test such as -name. A negated test, and the pattern *, leave nearly every file in.
func (s *search) narrow(test, value string, negated bool) {
	if negated {
		return
	}
	if strings.Trim(value, "*") != "" {
		s.filtered = true
	}
	if (test == "-name" || test == "-iname") && len(value) <= maxEdited {
		s.name = "/" + strings.ReplaceAll(value, "*", unknown)
	}
}

// findStep judges the first part of an expression. It returns what that prints, and the rest of the expression.
func (l *line) findStep(s *search, words []word) (stream, []word) {
	op, rest := words[0].text, words[1:]
	value := firstOr(rest, word{})
	negated := s.negated
	s.negated = op == "!" || op == "-not"

	switch {
	case programs.Lists(findFilters, op):
		s.narrow(op, value.text, negated)
		rest = skip(rest, 1)
	case programs.Lists(findValues, op):
		if strings.HasSuffix(op, "type") && value.text != "f" && value.text != "d" {
			s.filtered = true
		}
		rest = skip(rest, 1)
	case programs.Lists("-fprint -fprint0 -fprintf -fls", op):
		l.recordAccess(writing, value)
		rest = skip(rest, 1)
	case op == "-o" || op == "-or":
		s.filtered = false
	case op == "-prune":
		s.name = ""
	case op == "-empty" || op == "-nouser":
		s.filtered = s.filtered || !negated
	case op == "-delete" && l.spend(len(s.roots)*pathCost):
		for _, found := range s.found() {
			l.recordAccess(deleting, found)
		}
	case programs.Lists("-exec -execdir -ok -okdir", op) && l.spend(len(s.roots)*pathCost):
		command, after := cutWords(rest, func(w word) bool { return w.text == ";" || w.text == "+" })
		out := l.eachItem(s.found(), func(found word) stream { return l.judgeWithItem(command, "{}", found) })
		return unknownOutput(out.from), skip(after, 1)
	}
	return stream{}, rest
}

// judgeWithItem judges a command in which a placeholder stands for an item.
func (l *line) judgeWithItem(command []word, placeholder string, item word) stream {
	if !l.enter() {
		return stream{}
	}
	defer l.leave()
	defer l.leaveSubshell(l.enterSubshell())
	args := slices.Clone(command)
	for i, arg := range args {
		count := strings.Count(arg.text, placeholder)
		if !l.spend(len(arg.text) + count*len(item.text)) {
			return stream{}
		}
		switch {
		case arg.text == placeholder:
			args[i].text = item.text
			args[i].from = max(item.from, computed)
			args[i].wholeFolder = item.wholeFolder
		case count > 0:
			// Inside code, the item is a file's name and not more code: sh -c 'wc {}'.
			args[i].text = strings.ReplaceAll(arg.text, placeholder, item.text)
			if item.from > computed {
				args[i].from = item.from
			}
		}
	}
	return l.judgeCommand(args, unknownOutput(computed))
}

// xargs judges xargs and parallel, which run a command on the items of their input.
func (l *line) xargs(c *call) stream {
	l.useInputFlags(c)
	command, in := c.operands, c.in
	l.spend(len(in.text))
	if file, ok := c.flagValue("-a --arg-file"); ok || !in.open {
		in = l.contentOf(file)
	}
	placeholder, replaces := c.flagValue("-I -J -i --replace")
	splitsAtSpaces := !replaces && !c.hasFlag("-0 -d")
	items := l.inputItems(in, splitsAtSpaces, c.span)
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
		return streamOf(joinWords(items).text+"\n", in.from)
	}
	if !replaces {
		l.judgeRunOperands(c, programs.Command, slices.Concat(command, items))
		return c.out
	}
	if placeholder.text == "" {
		placeholder.text = "{}"
	}
	return l.eachItem(items, func(item word) stream { return l.judgeWithItem(command, placeholder.text, item) })
}

// inputItems splits the input of xargs into its items.
func (l *line) inputItems(in stream, splitsAtSpaces bool, span policy.Span) []word {
	isSeparator := func(r rune) bool {
		if r == ' ' {
			return splitsAtSpaces
		}
		return r == '\n' || r == 0
	}
	var items []word
	for text := range strings.FieldsFuncSeq(in.text, isSeparator) {
		if !l.spend(pathCost) {
			break
		}
		items = append(items, word{text: text, from: max(in.from, computed), span: span})
	}
	return items
}

// parallel hands its command to a shell. Without one, each item is a command.
func (l *line) parallel(command, items []word) stream {
	code := joinWords(command)
	if !strings.Contains(code.text, "{}") {
		code.text += " {}"
	}
	return l.eachItem(items, func(item word) stream {
		if len(command) == 0 {
			return l.judgeInNewShell(Bash, item, unknownOutput(computed))
		}
		defer l.leaveSubshell(l.enterSubshell())
		l.bind("@", item)
		return l.judgeNested(Bash, code.withText(strings.ReplaceAll(code.text, "{}", `"$1"`)), unknownOutput(computed))
	})
}

// fd judges fd [PATTERN] [FOLDER…] [-x COMMAND…].
func (l *line) fd(c *call) stream {
	at := slices.IndexFunc(c.args, func(w word) bool { return programs.Lists("-x -X --exec --exec-batch", w.text) })
	if at < 0 {
		return l.applyRow(c)
	}
	own := c.withArgs(c.args[:at])
	l.applyRow(own)

	pattern := firstOr(own.operands, word{text: "."}).text
	s := search{roots: skip(own.operands, 1), filtered: own.hasFlag("-e --extension") || !programs.Lists(". ^", pattern)}
	if len(s.roots) == 0 {
		s.roots = []word{c.here()}
	}
	command := c.args[at+1:]
	if !slices.ContainsFunc(command, func(w word) bool { return strings.Contains(w.text, "{}") }) {
		command = append(slices.Clone(command), word{text: "{}", span: c.span})
	}
	return l.eachItem(s.found(), func(found word) stream { return l.judgeWithItem(command, "{}", found) })
}
