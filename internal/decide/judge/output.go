package judge

import (
	"cmp"
	"path"

	"remit/internal/decide/judge/programs"
)

// outputOf returns what is known of a call's output. Whatever is made from a download is one too.
func (l *line) outputOf(c *call) stream {
	if c.out.open {
		return c.out
	}
	input := l.inputOf(c)
	// A program that prints only some lines, as head does, is followed only for a literal text.
	passesKnownText := c.is(programs.PrintsInput) && (input.from == literal || !c.is(programs.PrintsSomeLines))
	switch {
	case c.name == "ps":
		return c.filterProcesses(streamOf(allProcesses, computed))
	case len(c.sources) == 0 && (c.in.text == allProcesses || c.in.text == remitProcess):
		return c.filterProcesses(c.in)
	case c.is(programs.Decodes):
		return unknownOutput(decoded)
	case c.is(programs.Downloads):
		return unknownOutput(max(input.from, downloaded))
	case passesKnownText && input.parts != nil:
		return l.collected(input)
	}
	return unknownOutput(input.from)
}

// inputOf collects what is known of the files that a call reads or, if it names none, of its input.
func (l *line) inputOf(c *call) output {
	var input output
	if len(c.sources) == 0 {
		input.add(c.in)
	}
	for _, source := range c.sources {
		if source.text == "-" {
			input.add(c.in)
		} else if content, ok := l.writtenContent(source); ok || c.is(programs.PrintsInput) {
			input.add(cmp.Or(content, unknownOutput(computed)))
		}
	}
	return input
}

// noteContent notes what a file holds from here on, in case the line goes on to run it.
func (l *line) noteContent(name string, content stream) {
	l.files[path.Clean(l.abs(name))] = content
}

// writtenContent returns what the line has put into the file or pipe that a word names.
func (l *line) writtenContent(w word) (stream, bool) {
	if w.pipe != nil {
		return *w.pipe, true
	}
	if len(l.files) == 0 {
		return stream{}, false
	}
	content, ok := l.files[path.Clean(l.abs(w.text))]
	return content, ok
}

// wasWritten reports whether the line has made or written the path.
func (l *line) wasWritten(w word) bool {
	_, ok := l.writtenContent(w)
	return ok
}

// contentOf returns what reading a word gives.
func (l *line) contentOf(w word) stream {
	if w.text == "/dev/null" {
		return streamOf("", literal)
	}
	if content, ok := l.writtenContent(w); ok && l.spend(len(content.text)) {
		return content
	}
	return unknownOutput(computed)
}
