package judge

import (
	"slices"
	"strings"

	"remit/internal/decide/judge/inline"
	"remit/internal/decide/judge/paths"
	"remit/internal/decide/judge/programs"
	"remit/internal/decide/policy"
	"remit/internal/lib/text"
)

// unknown stands in a text for a part that is only known at run time. It is an
// ordinary character to every parser, so it survives in nested code.
const unknown = inline.Unknown

// An origin says where a text came from. A mixture has the gravest origin of its parts.
type origin uint8

const (
	literal  origin = iota // written in the line
	computed               // printed by a command
	downloaded
	decoded
)

// A word is an argument after expansion.
type word struct {
	text string
	from origin
	span policy.Span
	// empties is, for a match of a glob that matches everything in a folder, that folder.
	empties string
	// pipe is, for <(…), what reading the word gives.
	pipe *stream
}

func (w word) known() bool { return !strings.Contains(w.text, unknown) }

func (w word) with(text string) word { return word{text: text, from: w.from, span: w.span} }

// A stream is what a command reads or prints. The zero value is a terminal as
// input, and silence as output.
type stream struct {
	text string
	from origin
	open bool
}

func say(text string, from origin) stream { return stream{text, from, true} }

// unknownOutput is what most programs print.
func unknownOutput(from origin) stream { return say(unknown, max(from, computed)) }

// A source is a text of code, and where it stands in the line.
type source struct {
	text string
	span policy.Span
	// verbatim is set when the line holds the text unchanged, so that offsets carry over.
	verbatim bool
}

func (s source) spanOf(start, end int) policy.Span {
	if !s.verbatim {
		return s.span
	}
	start = min(s.span.Start+start, s.span.End)
	return policy.Span{Start: start, End: max(start, min(s.span.Start+end, s.span.End))}
}

// A line is the judging of one command line.
type line struct {
	*Judge
	state
	text   string
	source source
	report Report
	seen   map[findingKey]bool
	files  map[string]stream // what the line has written so far
	pushes map[push]string   // where each goes

	language Shell // of the code being judged
	away     bool  // it runs on another machine or in a container
	// repointed is set once the line changes a remote, a context or the like.
	repointed bool

	depth, work, globbed int
	refused              bool

	unknownRuns, installs int // how often it runs what cannot be read, and how many of those are installs
}

type findingKey struct {
	class             policy.Class
	action            policy.Action
	target, text, how string
	alters            string
}

func newLine(j *Judge, text string) *line {
	l := &line{Judge: j, language: Bash, text: text, source: source{text, policy.Span{End: len(text)}, true}}
	l.cwd, l.report.Known = j.dir, true
	return l
}

func (l *line) finish() Report {
	l.report.Known = l.report.Known && !l.refused
	l.report.Unforeseen = l.report.Unforeseen || !l.report.Known
	l.report.OnlyInstalls = l.installs > 0 && l.installs == l.unknownRuns
	if l.repointed {
		l.unbindTargets()
	}
	return l.report
}

// add records a finding once, with the span of its first cause.
func (l *line) add(f policy.Finding) {
	if l.away {
		// Another machine has other files and other rights; only what is lost for good matters here.
		if f.Class != policy.Forbidden && (f.Class != policy.Irreversible || f.Action != policy.Run) {
			return
		}
		f = policy.Finding{Class: policy.Irreversible, Action: policy.Run, Target: f.Target, Text: f.Text + ", on another machine or in a container", Span: f.Span}
	}
	if len(l.report.Findings) > 0 {
		if l.seen == nil {
			l.seen = map[findingKey]bool{keyOf(l.report.Findings[0]): true}
		}
		if l.seen[keyOf(f)] {
			return
		}
		l.seen[keyOf(f)] = true
	}
	l.report.Findings = append(l.report.Findings, f)
}

func keyOf(f policy.Finding) findingKey {
	return findingKey{f.Class, f.Action, f.Target, f.Text, f.How, f.Alters}
}

// operation records something that the line does other than to a path.
func (l *line) operation(class policy.Class, target, does string, span policy.Span) {
	l.add(policy.Finding{Class: class, Action: policy.Run, Target: visible(target), Text: visible(does), Span: span,
		Unknown: class == policy.Opaque || strings.Contains(target, unknown)})
}

// opaque records code that cannot be known beforehand.
func (l *line) opaque(does string, span policy.Span) {
	l.runsUnknown()
	l.operation(policy.Opaque, "", does, span)
}

func (l *line) runsUnknown() {
	if !l.away {
		l.report.Known = false
		l.unknownRuns++
	}
}

func visible(s string) string { return strings.ReplaceAll(s, unknown, "…") }

// brief shortens a text for a finding's sentence.
func brief(s string) string { return text.Shorten(s[:min(len(s), 400)], 80) }

func (l *line) need(n *programs.Needs) {
	if n == nil || l.away {
		return
	}
	needs := &l.report.Needs
	for name := range strings.FieldsSeq(n.Paths) {
		name = paths.Native(l.homePath(name))
		if !strings.Contains(name, unknown) && !slices.Contains(needs.Paths, name) {
			needs.Paths = append(needs.Paths, name)
		}
	}
	for name := range strings.FieldsSeq(n.Env) {
		if !slices.Contains(needs.Env, name) {
			needs.Env = append(needs.Env, name)
		}
	}
}

// homePath expands the ~ of a path in a table.
func (l *line) homePath(name string) string {
	if rest, ok := strings.CutPrefix(name, "~"); ok {
		return l.home + rest
	}
	return name
}
