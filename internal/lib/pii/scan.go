package pii

import (
	"regexp"
	"strings"
)

// A span is the bytes of a text from start up to end.
type span struct{ start, end int }

func (at span) in(s string) string { return s[at.start:at.end] }

func (at span) as(kind Kind) Match { return Match{Kind: kind, Start: at.start, End: at.end} }

// findAll returns the matches of a form within a span of s.
func findAll(form *regexp.Regexp, s string, within span) []span {
	var found []span
	for _, at := range form.FindAllStringIndex(within.in(s), -1) {
		found = append(found, span{start: within.start + at[0], end: within.start + at[1]})
	}
	return found
}

// scan returns the matches of a form in s, and spares the slow regular expression most of an ordinary text.
// It cuts s at each byte for which ends holds, which no match may contain, and searches only the pieces that are worth it.
func scan(form *regexp.Regexp, s string, ends func(byte) bool, worth func(string) bool) []span {
	var found []span
	for start := 0; start < len(s); {
		end := start
		for end < len(s) && !ends(s[end]) {
			end++
		}
		if worth(s[start:end]) {
			found = append(found, findAll(form, s, span{start: start, end: end})...)
		}
		start = end + 1
	}
	return found
}

func endsWord(c byte) bool { return c <= ' ' }

// endsNumber holds for letters and control characters, but not for the B of %2B, which is a plus in a URL.
func endsNumber(c byte) bool {
	isLetter := 'a' <= c|0x20 && c|0x20 <= 'z'
	return c != 'B' && (isLetter || c < ' ')
}

func endsCard(c byte) bool { return c != '\t' && endsNumber(c) }

func hasDigits(least int) func(string) bool {
	return func(s string) bool {
		n := 0
		for i := 0; i < len(s) && n < least; i++ {
			if isDigit(s[i]) {
				n++
			}
		}
		return n == least
	}
}

func hasAt(s string) bool {
	return strings.Contains(s, "@") || strings.Contains(s, "%40") || strings.Contains(s, `\u0040`) || strings.Contains(s, "&#64;")
}

func hasColons(s string) bool { return strings.Count(s, ":") >= 2 }
