package inline

import (
	"slices"
	"strings"
)

// Program returns what a program in a language plainly does.
func Program(lang, code string) []Act {
	l, ok := languages[lang]
	if !ok {
		l = languages["other"]
	}
	r := reader{language: l, tokens: l.lex(code), values: map[string]string{}, modules: map[string]string{}}
	var acts []Act
	for i, t := range r.tokens {
		switch t.kind {
		case command:
			acts = append(acts, Act{Kind: Shell, Text: t.text})
		case name:
			if act := r.name(i); act.Kind != none {
				acts = append(acts, act)
			}
		}
	}
	return acts
}

// A reader looks at a program's tokens. It has no grammar: it matches the few tokens around each name.
type reader struct {
	language
	tokens  []token
	values  map[string]string // of the variables that were assigned a plain path
	modules map[string]string // what imports have renamed
	endless bool              // a loop without end has begun
}

// at returns a token. Before the first and after the last, it returns a line's end.
func (r *reader) at(i int) token {
	if i < 0 || i >= len(r.tokens) {
		return token{punctuation, "\n"}
	}
	return r.tokens[i]
}

// name reads the name at i: a call, an assignment or an import.
func (r *reader) name(i int) Act {
	function, next := r.qualified(i), r.at(i+1)
	switch {
	case function == "loop":
		r.endless = true
	case function == "while":
		r.endless = next.isAny("True", "1", "fork") || r.at(i+2).isAny("1", "true")
	case listsFunction(".fork", function) && (r.endless || next.is("while")):
		return Act{Kind: ForkBomb}
	case function == "import":
		r.imports(i)
	case next.is("=") && !r.at(i+2).is("="):
		if value := r.value(i+2, 0); len(value) <= maxValue {
			r.values[r.at(i).text] = value
		}
	case next.is("("):
		return r.call(function, i, i+2)
	case function == "exec" && r.at(i-1).is(">"):
		// Perl's $x->exec is a method.
	case r.optionalParens:
		return r.call(function, i, i+1)
	}
	return Act{}
}

// call reads the call of the function that is named at i, and whose arguments begin at start.
func (r *reader) call(function string, i, start int) Act {
	if r.at(i-1).isAny("def", "function") {
		return Act{}
	}
	if listsFunction(r.deletes, function) {
		return Act{Kind: Delete, Text: r.deleted(i, start)}
	}
	if listsFunction(openers, function) {
		return r.open(function, start)
	}

	evaluates, runsShell := listsFunction(evaluators, function), listsFunction(r.shells, function)
	matchesRegexp := strings.HasSuffix(function, ".exec") && r.at(i-1).kind == str // /a/.exec(text)
	switch {
	case !evaluates && !runsShell:
		return Act{}
	case r.mentions(start, decoders):
		return Act{Kind: Hidden}
	case r.mentions(start, fetchers):
		return Act{Kind: Fetched}
	case runsShell && !matchesRegexp:
		return r.command(start)
	case !runsShell && r.at(start).kind == str && function[0] != '.':
		return Act{Kind: Evaluate, Text: r.at(start).text}
	}
	return Act{}
}

// open reads a call that opens a file. Its mode, or the function's name, says whether that is to write.
func (r *reader) open(function string, start int) Act {
	hasWriteMode := r.at(start+1).is(",") && strings.ContainsAny(r.at(start+2).text, "wa+")
	if hasWriteMode || strings.Contains(function, "rite") {
		return Act{Kind: OpensToWrite, Text: r.value(start, 0)}
	}
	return Act{Kind: Opens, Text: r.value(start, 0)}
}

// qualified returns the name at i with its module, also for __import__("os").remove and require("fs").rm.
func (r *reader) qualified(i int) string {
	text := r.at(i).text
	if text[0] == '.' && r.at(i-1).is(")") && r.at(i-4).isAny("__import__", "require") {
		return r.at(i-2).text + text
	}
	head, _, _ := strings.Cut(text, ".")
	if module, ok := r.modules[head]; ok {
		return module + text[len(head):]
	}
	return text
}

// imports follows Python's "import a as b" and "from a import b, c as d".
func (r *reader) imports(i int) {
	prefix := ""
	if r.at(i - 2).is("from") {
		prefix = r.at(i-1).text + "."
	}
	for end := i + maxTokens; i < end && r.at(i+1).kind == name && len(prefix)+len(r.at(i+1).text) <= maxValue; i += 2 {
		full := prefix + r.at(i+1).text
		if r.at(i + 2).is("as") {
			i += 2
		}
		r.modules[r.at(i+1).text] = full
		if !r.at(i + 2).is(",") {
			return
		}
	}
}

// deleted returns the path of a deletion: its argument, or the object in Path("x").unlink().
func (r *reader) deleted(i, start int) string {
	if r.at(start).is("path") && r.at(start+1).is("=") {
		start += 2
	}
	if !r.at(start).is(")") && !r.at(start+1).is("=") {
		return r.value(start, 0)
	}
	if r.at(i-1).is(")") && r.at(i-3).is("(") && listsFunction(pathHelpers, r.at(i-4).text) {
		return r.value(i-2, 0)
	}
	return Unknown
}

// value returns the text of the expression at i, as far as it is plain.
func (r *reader) value(i, depth int) string {
	text, end := r.operand(i, depth)

	// Whatever is joined to it makes it the start of a longer path.
	next := r.at(end)
	switch {
	case next.is("/"):
		return text + "/" + Unknown
	case next.isAny("+", "%", ".", ".format"):
		return cutAt(cutAt(text, "%"), "{") + r.joined(end+1)
	}
	return text
}

// operand returns the text of the string, variable or call at i, and the index after it. The home folder is ~.
func (r *reader) operand(i, depth int) (text string, end int) {
	t := r.at(i)
	isCall := r.at(i + 1).is("(")
	switch {
	case depth > maxCalls:
		return Unknown, i + 1
	case t.kind == str:
		return strings.Replace(t.text, "$ENV{HOME}", "~", 1), i + 1
	case t.kind != name:
		return Unknown, i + 1
	case t.is("require") && listsFunction(homes, r.at(i+4).text): // require("os").homedir()
		return "~", i + 7
	case listsFunction(homes, r.qualified(i)):
		if isCall {
			return "~", i + 3
		}
		return "~", i + 1
	case r.at(i+2).text == "HOME" && r.at(i+1).kind == punctuation: // environ["HOME"]
		return "~", i + 4
	case isCall && listsFunction(pathHelpers, t.text):
		text, end = r.value(i+2, depth+1), r.closing(i+2)
		if r.hasComma(i+2, end) && !listsFunction(".glob", t.text) {
			text += "/" + Unknown
		}
		return text, end
	case !isCall && r.values[t.text] != "":
		return r.values[t.text], i + 1
	}
	return Unknown, i + 1
}

// joined returns what is known of the part that is joined to a path at i: at most that it starts a new element.
func (r *reader) joined(i int) string {
	if t := r.at(i); t.kind == str && strings.HasPrefix(t.text, "/") {
		return "/" + Unknown
	}
	return Unknown
}

// closing returns the index after the bracket that closes the one before i.
func (r *reader) closing(i int) int {
	depth, end := 1, min(i+maxTokens, len(r.tokens))
	for ; i < end && depth > 0; i++ {
		if r.at(i).is("(") {
			depth++
		} else if r.at(i).is(")") {
			depth--
		}
	}
	return i
}

func (r *reader) between(start, end int) []token {
	end = min(end, len(r.tokens))
	return r.tokens[min(start, end):end]
}

func (r *reader) hasComma(start, end int) bool {
	return slices.ContainsFunc(r.between(start, end), func(t token) bool { return t.is(",") })
}

// mentions reports whether the arguments from start on name a function of the list.
func (r *reader) mentions(start int, list string) bool {
	arguments := r.between(start, r.closing(start))
	return slices.ContainsFunc(arguments, func(t token) bool { return t.kind == name && listsFunction(list, t.text) })
}

// command reads the literal command of a call: one string for a shell, or a program and its arguments.
func (r *reader) command(i int) Act {
	if !r.startsWordList(i) {
		text := r.value(i, 0)
		if strings.HasPrefix(text, Unknown) {
			return Act{}
		}
		return Act{Kind: Shell, Text: text}
	}

	var words []string
	for end := i + maxTokens; i < end && !r.at(i).isAny("]", ")", ";"); i++ {
		startsItem := len(words) == 0 || r.at(i-1).isAny(",", "[", "\n")
		if startsItem && r.at(i).kind != punctuation {
			words = append(words, r.value(i, 0))
		}
	}
	if len(words) == 0 || strings.Contains(words[0], Unknown) {
		return Act{}
	}
	return Act{Kind: Exec, Words: words}
}

// startsWordList holds for ["rm", "x"], for "rm", "x" and for "rm", ["x"].
func (r *reader) startsWordList(i int) bool {
	if strings.Contains(r.at(i).text, " ") {
		return false
	}
	if r.at(i).is("[") {
		return true
	}
	second := r.at(i + 2)
	return r.at(i+1).is(",") && (second.kind == str || second.is("["))
}
