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
			l.recordOpaque("repeats more often than can be followed", item.span)
			out.add(body(item.withText(unknown)))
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
			l.checkEndlessLoop(c, c.Do)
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
	alwaysTrue := condition == "true" || condition == ":"
	if c.Until {
		alwaysTrue = condition == "false"
	}
	if alwaysTrue {
		l.checkEndlessLoop(c, c.Do)
	}
	if condition != "read" || in.text == "" {
		l.branch(c.Cond, in)
		return l.branch(c.Do, in)
	}

	// The body of "while read" is judged for each line of the input.
	var lines []word
	for text := range strings.Lines(in.text) {
		if !l.spend(pathCost + len(text)) {
			break
		}
		lines = append(lines, word{text: text, span: l.spanOf(c.Cond[0])})
	}
	return l.eachItem(lines, func(item word) stream {
		l.stmts(c.Cond, streamOf(item.text, in.from))
		return l.branch(c.Do, unknownOutput(in.from))
	})
}

func programOf(s *syntax.Stmt) string {
	if call, ok := s.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 {
		return call.Args[0].Lit()
	}
	return ""
}

// checkEndlessLoop records a fork bomb if the body of a loop without end does nothing but start jobs.
func (l *line) checkEndlessLoop(loop syntax.Node, body []*syntax.Stmt) {
	if len(body) > 0 && !slices.ContainsFunc(body, func(s *syntax.Stmt) bool { return !s.Background }) {
		l.recordForkBomb(l.spanOf(loop))
	}
}

func (l *line) recordForkBomb(span policy.Span) {
	l.recordOperation(policy.Forbidden, "fork bomb", "starts processes without end, a fork bomb", span)
}

// defineFunction judges a function's body at once, with unknown arguments: whether it is called is often not known.
func (l *line) defineFunction(c *syntax.FuncDecl) {
	if c.Name == nil {
		l.stmt(c.Body, stream{})
		return
	}
	l.funcs[c.Name.Value] = function{body: c.Body, source: l.source}
	defer l.leaveSubshell(l.enterSubshell())
	l.runFunction(c.Name.Value, []word{{text: unknown}}, unknownOutput(computed))
}

// callFunction judges a call of a function that the line has defined. It does not follow recursion.
func (l *line) callFunction(args []word, in stream) stream {
	name := args[0].text
	// The definition may have been skipped, or have ended with its subshell.
	if programs.Find(name) != nil {
		l.judgeCommand(args, in)
	}
	i := slices.IndexFunc(l.frames, func(f frame) bool { return f.name == name })
	if i < 0 {
		return l.runFunction(name, args[1:], in)
	}
	f := &l.frames[i]
	f.calls++
	inNewJob := l.jobs > f.jobs
	twiceInNewPipe := l.pipes > f.pipes && f.calls > 1
	if inNewJob || twiceInNewPipe {
		l.recordForkBomb(args[0].span)
	}
	return unknownOutput(in.from)
}

func (l *line) runFunction(name string, args []word, in stream) stream {
	f := l.funcs[name]
	outerSource, outerArgs := l.source, l.vars["@"]
	l.source = f.source
	l.bind("@", args...)
	l.frames = append(l.frames, frame{name: name, pipes: l.pipes, jobs: l.jobs})
	defer func() {
		l.source = outerSource
		l.vars["@"] = outerArgs
		l.frames = l.frames[:len(l.frames)-1]
	}()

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
	delete(l.aliases, name) // an alias does not apply inside itself
	defer func() { l.aliases[name] = code }()
	defer l.leaveSubshell(l.enterSubshell())
	l.bind("@", args[1:]...)
	l.judgeNested(Bash, joinWords(args).withText(code+` "$@"`), in)
}
