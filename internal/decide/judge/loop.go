package judge

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"remit/internal/decide/judge/programs"
	"remit/internal/decide/policy"
)

// eachItem judges a body once for each item while there is work to spare, and once more for the rest.
func (l *line) eachItem(items []word, body func(item word) stream) stream {
	var out output
	for i, item := range items {
		if i > 0 && l.work > spareWork {
			l.opaque("repeats more often than can be followed", item.span)
			out.add(body(item.with(unknown)))
			break
		}
		out.add(body(item))
	}
	return l.collected(out)
}

func (l *line) forLoop(c *syntax.ForClause, in stream) stream {
	loop, ok := c.Loop.(*syntax.WordIter)
	if !ok {
		l.substitutions(c.Loop)
		if counted, ok := c.Loop.(*syntax.CStyleLoop); ok && counted.Cond == nil {
			l.endless(c, c.Do)
		}
		return l.branch(c.Do, in)
	}
	var items []word
	for _, w := range loop.Items {
		items = l.fields(items, w)
	}
	if !loop.InPos.IsValid() {
		items, _ = l.get("@")
	}
	if len(items) == 0 {
		items = []word{{text: unknown}}
	}
	return l.eachItem(items, func(item word) stream {
		l.bind(loop.Name.Value, item)
		return l.branch(c.Do, in)
	})
}

func (l *line) whileLoop(c *syntax.WhileClause, in stream) stream {
	condition := ""
	if len(c.Cond) == 1 {
		condition = programOf(c.Cond[0])
	}
	if !c.Until && (condition == "true" || condition == ":") || c.Until && condition == "false" {
		l.endless(c, c.Do)
	}
	if condition != "read" || in.text == "" {
		l.branch(c.Cond, in)
		return l.branch(c.Do, in)
	}
	var lines []word
	for text := range strings.Lines(in.text) {
		if !l.spend(pathCost + len(text)) {
			break
		}
		lines = append(lines, word{text: text, span: l.spanOf(c.Cond[0])})
	}
	return l.eachItem(lines, func(item word) stream {
		l.stmts(c.Cond, say(item.text, in.from))
		return l.branch(c.Do, unknownOutput(in.from))
	})
}

func programOf(s *syntax.Stmt) string {
	if call, ok := s.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 {
		return call.Args[0].Lit()
	}
	return ""
}

// endless finds a loop without end that does nothing but start jobs.
func (l *line) endless(loop syntax.Node, body []*syntax.Stmt) {
	if len(body) > 0 && !slices.ContainsFunc(body, func(s *syntax.Stmt) bool { return !s.Background }) {
		l.forkBomb(l.spanOf(loop))
	}
}

func (l *line) forkBomb(span policy.Span) {
	l.operation(policy.Forbidden, "fork bomb", "starts processes without end, a fork bomb", span)
}

// define judges a function's body at once, with unknown arguments: whether it is called is often not known.
func (l *line) define(c *syntax.FuncDecl) {
	if c.Name == nil {
		l.stmt(c.Body, stream{})
		return
	}
	if l.funcs == nil {
		l.funcs = map[string]function{}
	}
	l.funcs[c.Name.Value] = function{c.Body, l.source}
	defer l.restore(l.subshell())
	l.runFunction(c.Name.Value, []word{{text: unknown}}, unknownOutput(computed))
}

func (l *line) callFunction(args []word, in stream) stream {
	name := args[0].text
	// The definition may have been skipped, or have ended with its subshell.
	if programs.Find(name) != nil {
		l.run(args, in)
	}
	i := slices.IndexFunc(l.frames, func(f frame) bool { return f.name == name })
	if i < 0 {
		return l.runFunction(name, args[1:], in)
	}
	f := &l.frames[i]
	f.calls++
	if l.jobs > f.jobs || l.pipes > f.pipes && f.calls > 1 {
		l.forkBomb(args[0].span)
	}
	return unknownOutput(in.from)
}

func (l *line) runFunction(name string, args []word, in stream) stream {
	f, outerSource, outerArgs := l.funcs[name], l.source, l.vars["@"]
	l.bind("@", args...)
	l.source, l.frames = f.source, append(l.frames, frame{name: name, pipes: l.pipes, jobs: l.jobs})
	defer func() { l.source, l.frames, l.vars["@"] = outerSource, l.frames[:len(l.frames)-1], outerArgs }()
	if !l.enter() {
		return stream{}
	}
	defer l.leave()
	return l.stmt(f.body, in)
}

// callAlias judges a command as it would be if its alias applied.
func (l *line) callAlias(args []word, in stream) {
	name := args[0].text
	code := l.aliases[name]
	delete(l.aliases, name)
	defer func(m mark) { l.aliases[name] = code; l.restore(m) }(l.subshell())
	l.bind("@", args[1:]...)
	l.nested(Bash, joinWords(args).with(code+` "$@"`), in)
}
