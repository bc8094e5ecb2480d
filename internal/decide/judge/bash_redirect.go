package judge

import (
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"remit/internal/decide/policy"
)

// A sink is where a command's output goes instead of its pipe.
type sink struct {
	file    word
	appends bool
	// reader is the code of >(…), which is judged once its input is known.
	reader *syntax.ProcSubst
}

// redirects judges a statement's redirects, and returns its input and where its output goes.
func (l *line) redirects(list []*syntax.Redirect, in stream) (stream, []sink) {
	var sinks []sink
	for _, r := range list {
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			in = l.document(r)
		case syntax.WordHdoc:
			w := l.scalar(r.Word)
			in = streamOf(w.text+"\n", w.from)
		default:
			if reader, ok := r.Word.Parts[0].(*syntax.ProcSubst); ok && reader.Op == syntax.CmdOut && len(r.Word.Parts) == 1 {
				sinks = append(sinks, sink{reader: reader})
				continue
			}
			for _, w := range l.fields(nil, r.Word) {
				in, sinks = l.redirect(r, w, in, sinks)
			}
		}
	}
	return in, sinks
}

// redirect judges one redirect to or from a file, and returns the input and the sinks after it.
func (l *line) redirect(r *syntax.Redirect, w word, in stream, sinks []sink) (stream, []sink) {
	duplicates := r.Op == syntax.DplIn || r.Op == syntax.DplOut
	if duplicates && strings.Trim(w.text, "0123456789-") == "" { // 2>&1
		return in, sinks
	}
	if host, ok := socketHost(w.text); ok {
		if r.Op != syntax.RdrIn && !isLoopback(host) {
			l.recordOperation(policy.Publish, "send "+host, "sends data to "+host, w.span)
		}
		if r.Op == syntax.RdrIn || r.Op == syntax.RdrInOut {
			in = unknownOutput(downloaded)
		}
		return in, sinks
	}
	if r.Op == syntax.RdrIn || r.Op == syntax.DplIn {
		l.recordAccess(reading, w)
		return l.contentOf(w), sinks
	}
	if r.Op == syntax.RdrOut || r.Op == syntax.RdrAll {
		l.disk.Overwrite(path.Clean(l.abs(w.text)))
	}
	switch r.Op {
	case syntax.AppOut, syntax.AppAll:
		l.recordAccess(appending, w)
	case syntax.RdrInOut:
		l.recordAccess(writing, w)
	default:
		l.recordAccess(overwriting, w)
	}
	if r.Op != syntax.RdrInOut && (r.N == nil || r.N.Value == "1") {
		sinks = append(sinks, sink{file: w, appends: r.Op == syntax.AppOut || r.Op == syntax.AppAll})
	}
	return in, sinks
}

// socketHost returns the host of bash's /dev/tcp/host/port.
func socketHost(name string) (string, bool) {
	if !strings.HasPrefix(name, "/dev/tcp/") && !strings.HasPrefix(name, "/dev/udp/") {
		return "", false
	}
	return path.Dir(name[len("/dev/tcp/"):]), true
}

// document returns the text of a here-document. It is expanded unless its delimiter is quoted.
func (l *line) document(r *syntax.Redirect) stream {
	if r.Hdoc == nil {
		return streamOf("", literal)
	}
	if name := r.Word.Lit(); name == "" || strings.Contains(name, `\`) {
		return streamOf(r.Hdoc.Lit(), literal)
	}
	e := expansion{line: l, document: true}
	e.parts(r.Hdoc.Parts, true)
	return streamOf(e.text.String(), e.from)
}

// maxAppended bounds the content that is followed through >>, since each one copies it.
const maxAppended = 4096

// writeToSinks sends a command's output to its sinks, and returns what is left for the pipe.
func (l *line) writeToSinks(out stream, sinks []sink) stream {
	for _, s := range sinks {
		out.open = true
		switch {
		case s.reader != nil:
			l.inSubshell(s.reader.Stmts, out)
		case s.appends:
			l.appendContent(s.file, out)
		default:
			l.noteContent(s.file.text, out)
		}
	}
	if len(sinks) > 0 && sinks[len(sinks)-1].file.text != "/dev/stdout" {
		return stream{}
	}
	return out
}

// appendContent notes what a file holds after >>.
func (l *line) appendContent(file word, added stream) {
	var all output
	if old, ok := l.writtenContent(file); ok {
		if len(old.text) > maxAppended || strings.Contains(old.text, unknown) {
			old = unknownOutput(old.from)
		}
		all.add(old)
	}
	all.add(added)
	l.noteContent(file.text, l.collected(all))
}
