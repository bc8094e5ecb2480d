package check

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/term"
	"golang.org/x/text/width"

	"remit/internal/decide/policy"
	"remit/internal/lib/text"
)

const (
	// maxShown bounds the findings that are explained; --json has them all.
	maxShown = 30
	// An excerpt shows up to maxMarked bytes of a finding's cause, and maxAround on each side.
	maxMarked, maxAround = 72, 24
)

var colours = map[policy.Effect]string{policy.Allow: "32", policy.Ask: "33", policy.Deny: "31"}

// explain prints a verdict, and then each finding above the part of the line that caused it.
func explain(w io.Writer, line string, a answer, level policy.Level) error {
	file, isFile := w.(*os.File)
	coloured := isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("NO_COLOR") == ""
	paint := func(effect policy.Effect, s string) string {
		if !coloured {
			return s
		}
		return "\x1b[1;" + colours[effect] + "m" + s + "\x1b[0m"
	}
	verdict := a.Verdict.String()
	if a.Twice {
		verdict += " twice"
	}
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %s\n", paint(a.Verdict, verdict), text.Line(a.Reason))
	routine := slices.DeleteFunc(slices.Clone(a.Findings), func(f policy.Finding) bool { return f.Class != policy.Routine })
	findings := append(policy.Notable(a.Findings), routine...)
	for _, f := range findings[:min(len(findings), maxShown)] {
		effect := f.Class.At(level)
		fmt.Fprintf(&b, "\n  %s: %s\n", paint(effect, string(f.Class)), text.Line(f.Text))
		if f.Span.End > f.Span.Start {
			before, marked, after := excerpt(line, f.Span)
			fmt.Fprintf(&b, "    %s%s%s\n    %s%s\n", before, marked, after,
				strings.Repeat(" ", columns(before)), paint(effect, strings.Repeat("^", max(columns(marked), 1))))
		}
	}
	if more := len(findings) - maxShown; more > 0 {
		fmt.Fprintf(&b, "\n  … and %s; --json lists them all.\n", text.Count(more, "more finding"))
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// excerpt returns the first line of a span and what stands around it, safe to print.
func excerpt(line string, span policy.Span) (before, marked, after string) {
	before = line[strings.LastIndexByte(line[:span.Start], '\n')+1 : span.Start]
	rest, _, _ := strings.Cut(line[span.Start:], "\n")
	marked = rest[:min(span.End-span.Start, len(rest))]
	after = rest[min(span.End-span.Start, len(rest)):]
	if len(before) > 2*maxAround {
		before = "…" + before[len(before)-2*maxAround:]
	}
	if len(marked) > maxMarked {
		marked, after = marked[:maxMarked]+"…", ""
	}
	if len(after) > maxAround {
		after = after[:maxAround] + "…"
	}
	safe := func(s string) string { return text.Line(strings.ToValidUTF8(s, "")) }
	return safe(before), safe(marked), safe(after)
}

// columns returns how wide a text is on a terminal.
func columns(s string) int {
	n := 0
	for _, r := range s {
		kind := width.LookupRune(r).Kind()
		switch {
		case unicode.Is(unicode.Mn, r): // a combining mark takes no room
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			n += 2
		default:
			n++
		}
	}
	return n
}
