package judge

import (
	"iter"
	"strconv"
	"strings"
)

// escape puts a backslash before each of chars.
func escape(s, chars string) string {
	if !strings.ContainsAny(s, chars) {
		return s
	}
	var b strings.Builder
	for i := range len(s) {
		if strings.IndexByte(chars, s[i]) >= 0 {
			b.WriteByte('\\')
		}
		b.WriteByte(s[i])
	}
	return b.String()
}

func unescape(s string) string { return unescapeOnly(s, "") }

// unescapeOnly removes the backslash before each of chars, or before everything if there are none.
func unescapeOnly(s, chars string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	b := make([]byte, 0, len(s))
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' && i+1 < len(s) && (chars == "" || strings.IndexByte(chars, s[i+1]) >= 0) {
			i++
		}
		b = append(b, s[i])
	}
	return string(b)
}

// indexActive returns the index of the first of chars that no backslash escapes, or -1.
func indexActive(pattern, chars string) int {
	for i := 0; i < len(pattern); i++ {
		if pattern[i] == '\\' {
			i++
		} else if strings.IndexByte(chars, pattern[i]) >= 0 {
			return i
		}
	}
	return -1
}

// splitPattern splits at white space that no backslash escapes.
func splitPattern(pattern string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for pattern != "" {
			end := indexActive(pattern, " \t\n")
			if end < 0 {
				end = len(pattern)
			}
			if end > 0 && !yield(pattern[:end]) {
				return
			}
			pattern = pattern[min(end+1, len(pattern)):]
		}
	}
}

// decodeEscapes reads the escapes of $'…', printf and echo -e. It also reports
// whether letters were spelled as numbers, which serves only to hide them.
func decodeEscapes(s string) (text string, hidden bool) {
	var b strings.Builder
	for {
		before, after, found := strings.Cut(s, `\`)
		b.WriteString(before)
		if !found || after == "" {
			return b.String(), hidden
		}
		if i := strings.IndexByte(`abefnrtv\'"`, after[0]); i >= 0 {
			b.WriteByte("\a\b\x1b\f\n\r\t\v\\'\""[i])
			s = after[1:]
			continue
		}
		r, size := numericEscape(after)
		b.WriteRune(r)
		s = after[size:]
		if size > 0 && 'a' <= r|0x20 && r|0x20 <= 'z' {
			hidden = true
		}
	}
}

// numericEscape reads what follows a backslash as a character's number. Anything else leaves the backslash.
func numericEscape(s string) (r rune, size int) {
	base, start, width := 8, 0, 3
	switch s[0] {
	case 'x':
		base, start, width = 16, 1, 2
	case 'u':
		base, start, width = 16, 1, 4
	case 'U':
		base, start, width = 16, 1, 8
	case '0':
		width = 4
	}
	for end := min(start+width, len(s)); end > start; end-- {
		if n, err := strconv.ParseUint(s[start:end], base, 31); err == nil {
			return rune(n), end
		}
	}
	return '\\', 0
}
