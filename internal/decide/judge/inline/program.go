package inline

import (
	"slices"
	"strings"
)

// Program returns what a program in a language plainly does.
func Program(lang, code string) (acts []Act) {
	l, ok := languages[lang]
	if !ok {
		l = languages["other"]
	}
	r := reader{language: l, tokens: l.lex(code), values: map[string]string{}, modules: map[string]string{}}
	for i, t := range r.tokens {
		switch t.kind {
		case command:
			acts = append(acts, Act{Kind: Shell, Text: t.text})
		case name:
			if act := r.name(i); act.Kind != 0 {
				acts = append(acts, act)
			}
		}
	}
	return acts
}

type reader struct {
	language
	tokens  []token
	values  map[string]string // of the variables that were assigned a plain path
	modules map[string]string // what imports have renamed
	endless bool              // a loop without end has begun
}

func (r *reader) at(i int) token {
	if i < 0 || i >= len(r.tokens) {
		return token{mark, "\n"}
	}
	return r.tokens[i]
}

// name reads the name at i: a call, an assignment or an import.
func (r *reader) name(i int) Act {
	function, next := r.qualified(i), r.at(i+1)
	start := i + 1
	switch {
	case function == "while" || function == "loop":
		r.endless = function == "loop" || next.is("True") || next.is("1") || next.is("fork") || r.at(i+2).is("1") || r.at(i+2).is("true")
		return Act{}
	case calls(".fork", function) && (r.endless || next.is("while")):
		return Act{Kind: ForkBomb}
	case function == "import":
		r.imports(i)
		return Act{}
	case next.is("=") && !r.at(i+2).is("="):
		if value := r.value(i+2, 0); len(value) <= maxValue {
			r.values[r.at(i).text] = value
		}
		return Act{}
	case next.is("("):
		start++
	case !r.bare || r.at(i-1).is(">") && function == "exec":
		return Act{}
	}
	switch evaluates, shell := calls(evaluators, function), calls(r.shells, function); {
	case r.at(i - 1).is("def"), r.at(i - 1).is("function"):
	case calls(r.deletes, function):
		return Act{Kind: Delete, Text: r.deleted(i, start)}
	case calls(openers, function) && (r.at(start+1).is(",") && strings.ContainsAny(r.at(start+2).text, "wa+") || strings.Contains(function, "rite")):
		return Act{Kind: OpensToWrite, Text: r.value(start, 0)}
	case calls(openers, function):
		return Act{Kind: Opens, Text: r.value(start, 0)}
	case (evaluates || shell) && r.mentions(start, decoders):
		return Act{Kind: Hidden}
	case (evaluates || shell) && r.mentions(start, fetchers):
		return Act{Kind: Fetched}
	case evaluates && !shell && r.at(start).kind == str && function[0] != '.':
		return Act{Kind: Evaluate, Text: r.at(start).text}
	case shell && (!strings.HasSuffix(function, ".exec") || r.at(i-1).kind != str):
		return r.command(start)
	}
	return Act{}
}

// qualified returns the name at i with its module, also for __import__("os").remove and require("fs").rm.
func (r *reader) qualified(i int) string {
	text := r.at(i).text
	if text[0] == '.' && r.at(i-1).is(")") && (r.at(i-4).is("__import__") || r.at(i-4).is("require")) {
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
	for end := i + reach; i < end && r.at(i+1).kind == name && len(prefix)+len(r.at(i+1).text) <= maxValue; i += 2 {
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
	if r.at(i-1).is(")") && r.at(i-3).is("(") && calls(passers, r.at(i-4).text) {
		return r.value(i-2, 0)
	}
	return Unknown
}

// value returns the text of the expression at i, as far as it is plain.
func (r *reader) value(i, depth int) string {
	t, text, end := r.at(i), Unknown, i+1
	switch {
	case depth > 4:
	case t.kind == str:
		text = strings.Replace(t.text, "$ENV{HOME}", "~", 1)
	case t.kind != name:
	case t.is("require") && calls(homes, r.at(i+4).text):
		text, end = "~", i+7
	case calls(homes, r.qualified(i)):
		text = "~"
		if r.at(end).is("(") {
			end += 2
		}
	case r.at(i+2).text == "HOME" && r.at(i+1).kind == mark:
		text, end = "~", i+4
	case calls(passers, t.text) && r.at(end).is("("):
		text = r.value(i+2, depth+1)
		end = r.closing(i + 2)
		if r.hasComma(i+2, end) && !calls(".glob", t.text) {
			text += "/" + Unknown
		}
	case r.values[t.text] != "" && !r.at(end).is("("):
		text = r.values[t.text]
	}
	// Whatever is joined to it makes it the start of a longer path.
	if next := r.at(end); next.is("/") {
		return text + "/" + Unknown
	} else if next.is("+") || next.is("%") || next.is(".") || next.is(".format") {
		return cutAt(cutAt(text, "%"), "{") + r.joined(end+1)
	}
	return text
}

func (r *reader) joined(i int) string {
	if t := r.at(i); t.kind == str && strings.HasPrefix(t.text, "/") {
		return "/" + Unknown
	}
	return Unknown
}

// closing returns the index after the bracket that closes the one before i.
func (r *reader) closing(i int) int {
	depth, end := 1, min(i+reach, len(r.tokens))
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

func (r *reader) mentions(start int, list string) bool {
	return slices.ContainsFunc(r.between(start, r.closing(start)), func(t token) bool { return t.kind == name && calls(list, t.text) })
}

// command reads the literal command of a call: one string for a shell, or a program and its arguments.
func (r *reader) command(i int) Act {
	if !r.at(i).is("[") && (!r.at(i+1).is(",") || r.at(i+2).kind != str && !r.at(i+2).is("[")) || strings.Contains(r.at(i).text, " ") {
		if text := r.value(i, 0); !strings.HasPrefix(text, Unknown) {
			return Act{Kind: Shell, Text: text}
		}
		return Act{}
	}
	var words []string
	for end := i + reach; i < end && !r.at(i).is("]") && !r.at(i).is(")") && !r.at(i).is(";"); i++ {
		if t := r.at(i); t.kind != mark && (len(words) == 0 || r.at(i-1).is(",") || r.at(i-1).is("[") || r.at(i-1).is("\n")) {
			words = append(words, r.value(i, 0))
		}
	}
	if len(words) == 0 || strings.Contains(words[0], Unknown) {
		return Act{}
	}
	return Act{Kind: Exec, Words: words}
}
