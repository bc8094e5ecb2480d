package judge

import (
	"slices"
	"strings"

	"remit/internal/decide/judge/inline"
	"remit/internal/decide/policy"
)

// unknown stands in a text for a part that is only known at run time. It is an
// ordinary character to every parser, so it survives in nested code.
const unknown = inline.Unknown

// An origin says where a text came from. A mixture has the gravest origin of its parts.
type origin uint8

const (
	literal    origin = iota // written in the line
	computed                 // printed by a command
	downloaded               // fetched from the network
	decoded                  // decoded or decompressed, so that a person could not read it in the line
)

// A word is an argument after expansion.
type word struct {
	text string
	from origin
	span policy.Span
	// wholeFolder is set on the matches of a glob that matches everything in a folder, and names that folder.
	// Deleting all of them is deleting what the folder holds.
	wholeFolder string
	// pipe is, for <(…), what reading the word gives.
	pipe *stream
}

// known reports whether all of the word's text is known before the line runs.
func (w word) known() bool { return !strings.Contains(w.text, unknown) }

// withText returns another text of the same origin and place.
func (w word) withText(text string) word { return word{text: text, from: w.from, span: w.span} }

func joinWords(words []word) word { return joinWith(words, " ") }

// joinWith makes one word of several, with the gravest of their origins.
func joinWith(words []word, separator string) word {
	if len(words) < 2 {
		return firstOr(words, word{})
	}
	all := word{span: words[0].span}
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = w.text
		all.from = max(all.from, w.from)
		all.span.End = max(all.span.End, w.span.End)
	}
	all.text = strings.Join(texts, separator)
	return all
}

func mapWords(words []word, change func(string) string) []word {
	changed := make([]word, len(words))
	for i, w := range words {
		changed[i] = w.withText(change(w.text))
	}
	return changed
}

// cutWords splits a list before the first word for which starts holds. The rest is empty if there is none.
func cutWords(words []word, starts func(word) bool) (before, rest []word) {
	if at := slices.IndexFunc(words, starts); at >= 0 {
		return words[:at], words[at:]
	}
	return words, nil
}

// A stream is what a command reads or prints. The zero value is a terminal as
// input, and silence as output.
type stream struct {
	text string
	from origin
	open bool // false for a terminal, and for silence
}

func streamOf(text string, from origin) stream { return stream{text: text, from: from, open: true} }

// unknownOutput is what most programs print.
func unknownOutput(from origin) stream { return streamOf(unknown, max(from, computed)) }

// An output collects what several commands print.
type output struct {
	parts []string
	from  origin
}

func (o *output) add(s stream) {
	if s.open {
		o.parts = append(o.parts, s.text)
		o.from = max(o.from, s.from)
	}
}

// collected joins what the commands printed.
func (l *line) collected(o output) stream {
	size := 0
	for _, part := range o.parts {
		size += len(part)
	}
	if len(o.parts) == 0 || !l.spend(size) {
		return stream{}
	}
	return streamOf(strings.Join(o.parts, ""), o.from)
}
