package pii

import (
	"regexp"
	"strings"
)

// scan returns the matches of a form that holds no byte at which ends is true. It tries the form only on the
// stretches between such bytes that are worth it, which spares the slow search most of an ordinary text.
func scan(form *regexp.Regexp, s string, ends func(byte) bool, worth func(string) bool) (found [][]int) {
	for start, end := 0, 0; start < len(s); start, end = end+1, end+1 {
		for end < len(s) && !ends(s[end]) {
			end++
		}
		if !worth(s[start:end]) {
			continue
		}
		for _, at := range form.FindAllStringIndex(s[start:end], -1) {
			found = append(found, []int{start + at[0], start + at[1]})
		}
	}
	return found
}

func endsWord(c byte) bool { return c <= ' ' }

// endsNumber is false for the B of %2B, which is a plus in a URL.
func endsNumber(c byte) bool { return c != 'B' && ('a' <= c|0x20 && c|0x20 <= 'z' || c < ' ') }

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
