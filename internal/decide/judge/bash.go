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
func parseBash(code string) (stmts []*syntax.Stmt, err error) {
	parser := parsers.Get().(*syntax.Parser)
	var reader shallowReader
	reader.Reset(code)
	for stmt, stmtErr := range parser.StmtsSeq(&reader) {
		if stmtErr != nil {
			err = stmtErr
		} else if err == nil {
			stmts = append(stmts, stmt)
		}
	}
	parsers.Put(parser)
	return stmts, err
}

// readableByBoth replaces the bytes that are part of a word to bash and not to
// the parser: broken UTF-8, and a carriage return other than at a line's end.
// The parser would take "a\r#; rm x" for a word and a comment. NUL, which bash
// drops and the parser drops only in places, is dropped.
func readableByBoth(code string) string {
	code = strings.ReplaceAll(code, "\x00", "")
	if utf8.ValidString(code) && !strings.Contains(code, "\r") {
		return code
	}
	b := []byte(code)
	for i, r := range code {
		broken := r == utf8.RuneError && !strings.HasPrefix(code[i:], "\uFFFD")
		if broken || r == '\r' && (!strings.HasPrefix(code[i:], "\r\n") || strings.HasSuffix(code[:i], `\`)) {
			b[i] = '_'
		}
	}
	return string(b)
}

func (l *line) bash(code string, in stream) stream {
	code = readableByBoth(code)
	if nestsTooDeep(code) {
		l.refuse(tooDeep)
		return stream{}
	}
	stmts, err := parseBash(code)
	if errors.Is(err, errTooDeep) {
		l.refuse(tooDeep)
		return stream{}
	}
	if err == nil {
		return l.stmts(stmts, in)
	}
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
	l.opaque("runs text that does not parse: "+brief(cause), l.source.spanOf(start, len(code)))
	return unknownOutput(in.from)
}

func (l *line) spanOf(node syntax.Node) policy.Span {
	return l.source.spanOf(int(node.Pos().Offset()), int(node.End().Offset()))
}

// An output collects what several commands print.
type output struct {
	parts []string
	from  origin
}

func (o *output) add(s stream) {
	if s.open {
		o.parts, o.from = append(o.parts, s.text), max(o.from, s.from)
	}
}

func (l *line) collected(o output) stream {
	size := 0
	for _, part := range o.parts {
		size += len(part)
	}
	if len(o.parts) == 0 || !l.spend(size) {
		return stream{}
	}
	return say(strings.Join(o.parts, ""), o.from)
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

func (l *line) isolated(list []*syntax.Stmt, in stream) stream {
	defer l.restore(l.subshell())
	return l.stmts(list, in)
}

func (l *line) stmt(s *syntax.Stmt, in stream) (out stream) {
	if s == nil || !l.spend(stepCost) {
		return stream{}
	}
	if s.Background {
		l.jobs++
		defer func(m mark) { l.jobs--; l.restore(m) }(l.subshell())
	}
	var all output
	l.eachChoice(func() {
		if l.choice > 0 {
			all.add(out)
		}
		l.input = in
		input, sinks := l.redirects(s.Redirs, in)
		l.input = in
		out = l.drain(l.anyCommand(s.Cmd, input), sinks)
	})
	if all.parts != nil {
		all.add(out)
		return l.collected(all)
	}
	return out
}

func (l *line) anyCommand(cmd syntax.Command, in stream) stream {
	switch c := cmd.(type) {
	case nil:
		return in // $(<file)
	case *syntax.CallExpr:
		return l.call(c, in)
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
		return l.isolated(c.Stmts, in)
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
		l.define(c)
	case *syntax.DeclClause:
		l.declare(c)
	case *syntax.TestClause:
		l.test(c.X)
	default:
		l.substitutions(cmd)
	}
	return stream{}
}

// chain judges a pipeline, or a list joined by && and ||. Both lean to the left
// in the tree, and their length is no nesting.
func (l *line) chain(c *syntax.BinaryCmd, in stream) stream {
	piped := isPipe(c)
	links := []*syntax.Stmt{c.Y}
	for {
		left, ok := c.X.Cmd.(*syntax.BinaryCmd)
		if !ok || isPipe(left) != piped || len(c.X.Redirs) > 0 {
			break
		}
		c, links = left, append(links, left.Y)
	}
	links = append(links, c.X)
	slices.Reverse(links)
	if piped {
		l.pipes++
		for i := range links {
			in = l.isolated(links[i:i+1], in)
			in.open = true
		}
		l.pipes--
		return in
	}
	var out output
	out.add(l.stmt(links[0], in))
	out.add(l.branch(links[1:], in))
	return l.collected(out)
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
				l.touch(listing, l.scalar(operand))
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
