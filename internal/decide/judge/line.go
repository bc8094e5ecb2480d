package judge

import (
	"strings"

	"remit/internal/decide/policy"
	"remit/internal/lib/text"
)

// A source is a text of code, and where it stands in the line.
type source struct {
	text string
	span policy.Span
	// verbatim is set when the line holds the text unchanged, so that offsets carry over.
	verbatim bool
}

// spanOf turns offsets in the source into a span of the line.
func (s source) spanOf(start, end int) policy.Span {
	if !s.verbatim {
		return s.span
	}
	start = min(s.span.Start+start, s.span.End)
	return policy.Span{Start: start, End: max(start, min(s.span.Start+end, s.span.End))}
}

// A line is the judging of one command line. It walks the code as a shell would, runs nothing, and collects
// findings in its report. Most of its methods take a command's input, and return what is known of its output.
type line struct {
	*Judge
	state
	text   string
	report Report
	seen   map[findingKey]bool // the findings in the report
	files  map[string]stream   // what the line has written so far
	pushes map[push]string     // where each goes

	// These describe the code that is being judged now, which may be nested in the line.
	source         source
	language       Shell
	onOtherMachine bool // it runs on another machine or in a container

	// changesTargets is set once the line changes where later commands go: a remote, a context or the like.
	changesTargets bool
	unknownRuns    int // how often it runs code that the judge cannot read
	installs       int // how many of those runs are a package manager's install

	// These hold the line to its limits (limit.go).
	depth, work, globbed int
	refused              bool
}

// A findingKey is what makes two findings the same. The span is not part of it.
type findingKey struct {
	class             policy.Class
	action            policy.Action
	target, text, how string
	alters            string
}

func newLine(j *Judge, text string) *line {
	return &line{
		Judge: j,
		state: state{
			cwd:     j.dir,
			vars:    map[string]variable{},
			funcs:   map[string]function{},
			aliases: map[string]string{},
		},
		text:     text,
		seen:     map[findingKey]bool{},
		files:    map[string]stream{},
		pushes:   map[push]string{},
		source:   source{text: text, span: policy.Span{End: len(text)}, verbatim: true},
		language: Bash,
	}
}

// finish fills in what can only be said of the whole line, and returns the report.
func (l *line) finish() Report {
	l.report.Known = l.unknownRuns == 0 && !l.refused
	l.report.Unforeseen = l.report.Unforeseen || !l.report.Known
	l.report.OnlyInstalls = l.installs > 0 && l.installs == l.unknownRuns
	if l.changesTargets {
		l.markOperationsUnknown()
	}
	return l.report
}

// record puts a finding into the report once, with the span of its first cause.
func (l *line) record(f policy.Finding) {
	if l.onOtherMachine {
		// Another machine has other files and other rights, so only what is lost for good is reported.
		destroys := f.Class == policy.Irreversible && f.Action == policy.Run
		if !destroys && f.Class != policy.Forbidden {
			return
		}
		f = policy.Finding{
			Class: policy.Irreversible, Action: policy.Run, Target: f.Target, Span: f.Span,
			Text: f.Text + ", on another machine or in a container",
		}
	}
	if key := keyOf(f); !l.seen[key] {
		l.seen[key] = true
		l.report.Findings = append(l.report.Findings, f)
	}
}

func keyOf(f policy.Finding) findingKey {
	return findingKey{f.Class, f.Action, f.Target, f.Text, f.How, f.Alters}
}

// recordOperation records something that the line does other than to a path.
func (l *line) recordOperation(class policy.Class, target, does string, span policy.Span) {
	l.record(policy.Finding{
		Class: class, Action: policy.Run, Target: showUnknown(target), Text: showUnknown(does), Span: span,
		Unknown: class == policy.Opaque || strings.Contains(target, unknown),
	})
}

// recordOpaque records code that cannot be known beforehand.
func (l *line) recordOpaque(does string, span policy.Span) {
	l.noteUnknownCode()
	l.recordOperation(policy.Opaque, "", does, span)
}

// showUnknown shows the unknown parts of a text as "…".
func showUnknown(s string) string { return strings.ReplaceAll(s, unknown, "…") }

// shorten cuts a text to the length that fits a finding's sentence.
func shorten(s string) string { return text.Shorten(s[:min(len(s), 400)], 80) }

// homePath expands the ~ of a path in a table.
func (l *line) homePath(name string) string {
	if rest, ok := strings.CutPrefix(name, "~"); ok {
		return l.home + rest
	}
	return name
}
