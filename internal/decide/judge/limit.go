package judge

import (
	"errors"
	"runtime"
	"strings"

	"remit/internal/decide/policy"
)

// The limits of a command line. A line past one of them is forbidden.
const (
	MaxBytes = 256 << 10
	MaxDepth = 200
)

// Work is counted in bytes handled, so that a short line cannot become a long
// job through variables, loops, functions or nested code.
const (
	maxWork = 64 << 20
	// Past spareWork, loops and braces are no longer followed item by item.
	spareWork = 4 << 20

	stepCost       = 128 // a statement, a command or a level of nesting
	partCost       = 32  // a part of a word
	pathCost       = 64  // a path, or an item of a list
	shellByteCost  = 8   // a byte of shell code
	inlineByteCost = 16  // a byte of code in another language
	regexpCost     = 16 * stepCost
)

// maxPath is the longest text that is followed as a path.
const maxPath = 4096

// The reasons for refusing a line. Each ends the sentence "runs a line that …".
const (
	tooLong = "is longer than the limit of 256 KiB"
	tooDeep = "is nested deeper than the limit of 200 levels"
	tooMuch = "expands past the limit of 64 MiB"
)

// refuse forbids the line and ends the judging, since what was not judged could be anything.
func (l *line) refuse(why string) {
	if !l.refused {
		l.refused = true
		l.report.Findings = append(l.report.Findings, policy.Finding{
			Class: policy.Forbidden, Action: policy.Run, Text: "runs a line that " + why, Unknown: true,
		})
	}
}

// spend counts work, and reports whether the judging may go on.
func (l *line) spend(work int) bool {
	l.work += work
	if l.work > maxWork {
		l.refuse(tooMuch)
	}
	return !l.refused
}

// spendOn counts the work of copying a text. It returns the text, or unknown if that is too much work.
func (l *line) spendOn(text string) string {
	if !l.spend(len(text)) {
		return unknown
	}
	return text
}

// enter reports whether the judging may go one level deeper. If so, leave must follow.
func (l *line) enter() bool {
	if l.depth > MaxDepth {
		l.refuse(tooDeep)
	}
	if !l.spend(stepCost) {
		return false
	}
	l.depth++
	return true
}

func (l *line) leave() { l.depth-- }

// maxFrames is more stack than the parser needs for MaxDepth levels of any kind.
const maxFrames = 60 * MaxDepth

var errTooDeep = errors.New(tooDeep)

// A shallowReader feeds the parser, and fails once the parser has recursed too
// far. It catches what nestsTooDeep does not count, such as a run of unary
// operators: the parser reads a kilobyte at a time, so it cannot get much deeper
// between two reads.
type shallowReader struct {
	strings.Reader
}

func (r *shallowReader) Read(p []byte) (int, error) {
	if r.Size() > int64(len(p)) && stackIsTooDeep() {
		return 0, errTooDeep
	}
	return r.Reader.Read(p)
}

func stackIsTooDeep() bool {
	var frame [1]uintptr
	if runtime.Callers(maxFrames+1, frame[:]) == 0 { // one more, for this function
		return false
	}
	// The lexer's next also recurses, once for each comment in a row, which is harmless.
	return !strings.HasSuffix(runtime.FuncForPC(frame[0]-1).Name(), ".next")
}
