package judge

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"remit/internal/decide/policy"
)

var parsers = sync.Pool{New: func() any { return syntax.NewParser(syntax.Variant(syntax.LangBash)) }}

// parseBash returns the statements before the first error, since a shell runs those.
func parseBash(code string) ([]*syntax.Stmt, error) {
	parser := parsers.Get().(*syntax.Parser)
	var reader shallowReader
	reader.Reset(code)

	var stmts []*syntax.Stmt
	var failure error
	for stmt, err := range parser.StmtsSeq(&reader) {
		if err != nil {
			failure = err
		} else if failure == nil {
			stmts = append(stmts, stmt)
		}
	}
	parsers.Put(parser) // not deferred: a parser that has panicked is not used again
	return stmts, failure
}

// sanitizeForParser replaces the bytes that are part of a word to bash and not to
// the parser: broken UTF-8, and a carriage return other than at a line's end.
// The parser would take "a\r#; rm x" for a word and a comment. NUL, which bash
// drops and the parser drops only in places, is dropped.
func sanitizeForParser(code string) string {
	code = strings.ReplaceAll(code, "\x00", "")
	if utf8.ValidString(code) && !strings.Contains(code, "\r") {
		return code
	}
	b := []byte(code)
	for i, r := range code {
		broken := r == utf8.RuneError && !strings.HasPrefix(code[i:], "\uFFFD")
		endsLine := strings.HasPrefix(code[i:], "\r\n") && !strings.HasSuffix(code[:i], `\`)
		strayReturn := r == '\r' && !endsLine
		if broken || strayReturn {
			b[i] = '_'
		}
	}
	return string(b)
}

// bash judges bash code, and returns what it prints.
func (l *line) bash(code string, in stream) stream {
	code = sanitizeForParser(code)
	if nestsTooDeep(code) {
		l.refuse(tooDeep)
		return stream{}
	}
	stmts, err := parseBash(code)
	if errors.Is(err, errTooDeep) {
		l.refuse(tooDeep)
		return stream{}
	}
	if err != nil {
		l.brokenBash(code, stmts, err, in)
		return unknownOutput(in.from)
	}
	return l.stmts(stmts, in)
}

// brokenBash judges code that does not parse: the statements before the error as usual, and the rest as opaque.
func (l *line) brokenBash(code string, stmts []*syntax.Stmt, err error, in stream) {
	cause, start := err.Error(), 0
	if parse, ok := errors.AsType[syntax.ParseError](err); ok {
		cause, start = parse.Text, int(parse.Pos.Offset())
	}
	// Bash ends an open here-document at the end of the text, and runs its command.
	if end, ok := strings.CutPrefix(cause, "unclosed here-document "); ok {
		if closed, _ := parseBash(code + "\n" + strings.Trim(end, "`\"") + "\n"); len(closed) >= len(stmts) {
			stmts = closed
		}
	}
	l.stmts(stmts, in)
	l.recordOpaque("runs text that does not parse: "+shorten(cause), l.source.spanOf(start, len(code)))
}

func (l *line) spanOf(node syntax.Node) policy.Span {
	return l.source.spanOf(int(node.Pos().Offset()), int(node.End().Offset()))
}

func (l *line) stmts(list []*syntax.Stmt, in stream) stream {
	if len(list) == 1 {
		return l.stmt(list[0], in)
	}
	var out output
	for _, s := range list {
		out.add(l.stmt(s, in))
	}
	return l.collected(out)
}

// branch judges statements that may be skipped.
func (l *line) branch(list []*syntax.Stmt, in stream) stream {
	l.branches++
	defer func() { l.branches-- }()
	return l.stmts(list, in)
}

// inSubshell judges statements in a subshell, so that their variables and their cd do not last.
func (l *line) inSubshell(list []*syntax.Stmt, in stream) stream {
	defer l.leaveSubshell(l.enterSubshell())
	return l.stmts(list, in)
}

// stmt judges a command with its redirects, once for each value that its variables may have.
func (l *line) stmt(s *syntax.Stmt, in stream) stream {
	if s == nil || !l.spend(stepCost) {
		return stream{}
	}
	if s.Background {
		defer l.leaveSubshell(l.enterSubshell())
		l.jobs++
		defer func() { l.jobs-- }()
	}

	var earlier output
	var last stream
	l.eachChoice(func() {
		earlier.add(last)
		l.input = in
		input, sinks := l.redirects(s.Redirs, in)
		l.input = in // a substitution in a redirect has set its own
		last = l.writeToSinks(l.anyCommand(s.Cmd, input), sinks)
	})
	if earlier.parts == nil {
		return last
	}
	earlier.add(last)
	return l.collected(earlier)
}

// anyCommand judges a command of any kind. Each compound one counts as a level of nesting.
func (l *line) anyCommand(cmd syntax.Command, in stream) stream {
	switch c := cmd.(type) {
	case nil:
		return in // $(<file)
	case *syntax.CallExpr:
		return l.simpleCommand(c, in)
	case *syntax.BinaryCmd:
		return l.chain(c, in)
	}
	if !l.enter() {
		return stream{}
	}
	defer l.leave()
	switch c := cmd.(type) {
	case *syntax.Block:
		return l.stmts(c.Stmts, in)
	case *syntax.Subshell:
		return l.inSubshell(c.Stmts, in)
	case *syntax.IfClause:
		return l.ifClause(c, in)
	case *syntax.WhileClause:
		return l.whileLoop(c, in)
	case *syntax.ForClause:
		return l.forLoop(c, in)
	case *syntax.CaseClause:
		return l.caseClause(c, in)
	case *syntax.TimeClause:
		return l.stmt(c.Stmt, in)
	case *syntax.CoprocClause:
		return l.coprocess(c)
	case *syntax.FuncDecl:
		l.defineFunction(c)
	case *syntax.DeclClause:
		l.declare(c)
	case *syntax.TestClause:
		l.test(c.X)
	default:
		l.substitutions(cmd)
	}
	return stream{}
}

// chain judges a pipeline, or a list joined by && and ||.
func (l *line) chain(c *syntax.BinaryCmd, in stream) stream {
	links := flatten(c)
	if isPipe(c) {
		return l.pipeline(links, in)
	}
	var out output
	out.add(l.stmt(links[0], in))
	out.add(l.branch(links[1:], in))
	return l.collected(out)
}

// flatten returns the statements of a chain in order. The parser gives a tree that leans to the left, and walking
// that in a loop keeps a long chain from counting as deep nesting.
func flatten(c *syntax.BinaryCmd) []*syntax.Stmt {
	links := []*syntax.Stmt{c.Y}
	for {
		left, ok := c.X.Cmd.(*syntax.BinaryCmd)
		if !ok || isPipe(left) != isPipe(c) || len(c.X.Redirs) > 0 {
			break
		}
		links = append(links, left.Y)
		c = left
	}
	links = append(links, c.X)
	slices.Reverse(links)
	return links
}

// pipeline judges each stage in a subshell, with what the stage before it printed as its input.
func (l *line) pipeline(stages []*syntax.Stmt, in stream) stream {
	l.pipes++
	for i := range stages {
		in = l.inSubshell(stages[i:i+1], in)
		in.open = true
	}
	l.pipes--
	return in
}

func isPipe(c *syntax.BinaryCmd) bool { return c.Op == syntax.Pipe || c.Op == syntax.PipeAll }

func (l *line) ifClause(c *syntax.IfClause, in stream) stream {
	var out output
	for ; c != nil; c = c.Else {
		out.add(l.branch(c.Cond, in))
		out.add(l.branch(c.Then, in))
	}
	return l.collected(out)
}

func (l *line) caseClause(c *syntax.CaseClause, in stream) stream {
	var out output
	l.scalar(c.Word)
	for _, item := range c.Items {
		for _, pattern := range item.Patterns {
			l.scalar(pattern)
		}
		out.add(l.branch(item.Stmts, in))
	}
	return l.collected(out)
}

func (l *line) coprocess(c *syntax.CoprocClause) stream {
	stmt := *c.Stmt
	// The parser takes the first word of a simple command for the coprocess's name.
	if call, ok := stmt.Cmd.(*syntax.CallExpr); ok && c.Name != nil {
		stmt.Cmd = &syntax.CallExpr{Args: append([]*syntax.Word{c.Name}, call.Args...)}
	}
	stmt.Background = true
	return l.stmt(&stmt, unknownOutput(computed))
}

// test judges [[ … ]], which sees only the names of files.
func (l *line) test(expr syntax.TestExpr) {
	syntax.Walk(expr, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.UnaryTest:
			if operand, ok := n.X.(*syntax.Word); ok && isFileTest(n.Op.String()) {
				l.recordAccess(listing, l.scalar(operand))
				return false
			}
		case *syntax.Word:
			l.scalar(n)
			return false
		}
		return l.spend(partCost)
	})
}

// substitutions judges the commands inside a construct that does nothing else of note.
func (l *line) substitutions(root syntax.Node) {
	syntax.Walk(root, func(node syntax.Node) bool {
		w, ok := node.(*syntax.Word)
		if ok {
			l.scalar(w)
		}
		return !ok && l.spend(partCost)
	})
}

// simpleCommand expands a simple command's words, and judges it as an alias, a function or a program.
func (l *line) simpleCommand(c *syntax.CallExpr, in stream) stream {
	args := make([]word, 0, len(c.Args))
	for _, w := range c.Args {
		args = l.fields(args, w)
	}
	if len(args) > 0 && len(c.Assigns) > 0 {
		defer l.undoAssignments(len(l.undoLog)) // in A=1 cmd, the assignment ends with the command
	}
	for _, a := range c.Assigns {
		l.assign(a)
	}
	if len(args) == 0 {
		return stream{}
	}
	if _, ok := l.aliases[args[0].text]; ok {
		l.callAlias(args, in)
	}
	if _, ok := l.funcs[args[0].text]; ok {
		return l.callFunction(args, in)
	}
	return l.judgeCommand(args, in)
}
