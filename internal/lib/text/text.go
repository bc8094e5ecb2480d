// Package text makes untrusted text safe to show ([Visible]) and to store ([Storable]).
// It also holds the small helpers that decode, shorten, compare and merge text.
package text

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/text/encoding"
	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrNotText is returned for bytes that are neither UTF-8 nor UTF-16 with a byte order mark.
var ErrNotText = errors.New("it is not UTF-8 or UTF-16 text")

// Decode returns a file's text, without its byte order mark.
func Decode(data []byte) (string, error) {
	out, _, err := transform.Bytes(xunicode.BOMOverride(encoding.UTF8Validator), data)
	if err != nil || bytes.IndexByte(out, 0) >= 0 {
		return "", ErrNotText
	}
	return string(out), nil
}

// DecodeLoosely is Decode for a file in which a stray byte of another encoding costs only that character.
func DecodeLoosely(data []byte) (string, error) {
	out, _, err := transform.Bytes(xunicode.BOMOverride(xunicode.UTF8.NewDecoder()), data)
	if err != nil {
		return "", fmt.Errorf("decoding the text: %w", err)
	}
	return string(out), nil
}

// Visible escapes the characters that could hide or reorder text on a page or
// drive a terminal. Line feeds and tabs stay.
func Visible(s string) string { return escape(s, "\n\t") }

// Line is Visible for text that must stay on one line.
func Line(s string) string { return escape(s, "") }

// Prose is Visible for running text, in which joiners belong to emoji and to
// several scripts.
func Prose(s string) string { return escape(s, "\n\t\u200c\u200d") }

// escape spells out the control and format characters, and the separators of lines, except those in keep.
func escape(s, keep string) string {
	var b strings.Builder
	for _, r := range s {
		switch {
		case !unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) || strings.ContainsRune(keep, r):
			b.WriteRune(r)
		case r == '\n':
			b.WriteString(`\n`)
		case r == '\r':
			b.WriteString(`\r`)
		case r == '\t':
			b.WriteString(`\t`)
		default:
			fmt.Fprintf(&b, `\u{%X}`, r)
		}
	}
	return b.String()
}

// Storable replaces what a database's text column refuses: NUL and broken UTF-8.
func Storable(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "\uFFFD")
}

// LineEnds gives a text one kind of line end, as a browser's text box does.
func LineEnds(s string) string { return lineEnds.Replace(s) }

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Cut keeps the start and the end of s, limit bytes in all, and says how much
// it left out between them.
func Cut(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	head, tail := runeStart(s, limit/2), runeStart(s, len(s)-limit/2)
	return fmt.Sprintf("%s\n[… %d bytes cut …]\n%s", s[:head], tail-head, s[tail:])
}

// Shorten returns s on one line of at most limit characters.
func Shorten(s string, limit int) string {
	runes := []rune(strings.Join(strings.Fields(s), " "))
	if len(runes) <= limit {
		return string(runes)
	}
	return string(runes[:limit-1]) + "…"
}

// Sentence starts s with a capital and ends it with a full stop.
func Sentence(s string) string {
	first, size := utf8.DecodeRuneInString(s)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(s[size:], ".") + "."
}

// Count returns "1 card" or "2 cards".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func runeStart(s string, i int) int {
	for i > 0 && i < len(s) && !utf8.RuneStart(s[i]) {
		i--
	}
	return i
}

// Diff returns the hunks of a unified diff, without the lines that name the files.
func Diff(before, after string) string {
	return strings.TrimPrefix(udiff.Unified("old", "new", Storable(before), Storable(after)), "--- old\n+++ new\n")
}
