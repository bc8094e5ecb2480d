// Package reads answers two questions about a command line that the judge has already seen.
// Only recognises a line that provably changes no file, and so needs no snapshot.
// NoteHow says in which way a line reads a secret, which bounds what a remembered decision covers.
package reads

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// readers have no flag or operand with which they write a file or run a program.
var readers = strings.Fields(`basename cat cd cmp comm cut df diff dirname du echo egrep false fgrep fold grep head id ls
	md5sum nl od paste pwd readlink realpath rev seq sha1sum sha256sum sleep stat tac tail tr true uname wc which whoami`)

// guarded programs only read as long as their arguments pass a test.
var guarded = map[string]func(args []string) bool{
	"find": without("-exec", "-ok", "-delete", "-fprint", "-fls"),
	"rg":   without("--pre", "--hostname-bin"),
	"sort": allMatch(plainSort),
	"uniq": allMatch(plainUniq),
	"sed": func(args []string) bool {
		return len(args) >= 2 && args[0] == "-n" && printsLines.MatchString(args[1]) && without("-")(args[2:])
	},
}

var (
	plainSort   = regexp.MustCompile(`^([^-]|-[bdfghnruV]+$)`)
	plainUniq   = regexp.MustCompile(`^-[cdiu]+$`)
	printsLines = regexp.MustCompile(`^\d+(,(\d+|\$))?p$`)
)

// allMatch passes arguments that all match a pattern.
func allMatch(pattern *regexp.Regexp) func([]string) bool {
	return func(args []string) bool {
		return !slices.ContainsFunc(args, func(arg string) bool { return !pattern.MatchString(arg) })
	}
}

// without passes arguments of which none starts like one of these.
func without(starts ...string) func([]string) bool {
	return func(args []string) bool {
		return !slices.ContainsFunc(args, func(arg string) bool {
			return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(arg, start) })
		})
	}
}

// maxLine bounds the lines that are parsed, since the parser has no limit on nesting.
const maxLine = 4 << 10

func parse(line string) (*syntax.File, bool) {
	if len(line) > maxLine {
		return nil, false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	return file, err == nil
}

// Only reports whether a line provably changes no file: it only joins readers
// with literal words, and redirects nothing into a file. Any doubt is a no.
func Only(line string) bool {
	file, ok := parse(line)
	if !ok {
		return false
	}
	reads := true
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case nil, *syntax.File, *syntax.Stmt, *syntax.BinaryCmd, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		case *syntax.CallExpr:
			reads = reads && len(n.Args) > 0 && isReader(n.Args[0].Lit(), n.Args[1:])
		case *syntax.Redirect:
			reads = reads && writesNoFile(n)
		default:
			reads = false
		}
		return reads
	})
	return reads
}

func writesNoFile(r *syntax.Redirect) bool {
	to := r.Word.Lit()
	joinsOutputs := r.Op == syntax.DplOut && (to == "1" || to == "2")
	return r.Op == syntax.RdrIn || to == "/dev/null" || joinsOutputs
}

func isReader(program string, words []*syntax.Word) bool {
	passes, ok := guarded[program]
	if !ok {
		return slices.Contains(readers, program)
	}
	args := make([]string, len(words))
	for i, w := range words {
		args[i], ok = fixed(w)
		if !ok {
			return false
		}
	}
	return passes(args)
}

// fixed returns the text of a word that the shell cannot turn into another, as a glob could into a flag.
func fixed(w *syntax.Word) (string, bool) {
	var text strings.Builder
	for _, part := range w.Parts {
		value, ok := fixedPart(part)
		if !ok {
			return "", false
		}
		text.WriteString(value)
	}
	return text.String(), true
}

func fixedPart(part syntax.WordPart) (string, bool) {
	switch p := part.(type) {
	case *syntax.Lit:
		return p.Value, !strings.ContainsAny(p.Value, `*?[{\`)
	case *syntax.SglQuoted:
		return p.Value, !p.Dollar
	case *syntax.DblQuoted:
		inner := (&syntax.Word{Parts: p.Parts}).Lit()
		return inner, !p.Dollar && inner != ""
	}
	return "", false
}
