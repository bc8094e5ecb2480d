package pii

import (
	"regexp"
	"strings"
)

const (
	gap = `[` + space + dash + `./]`
	// more is a further group of digits.
	more = `(?:[` + space + `]?` + gap + `?[` + space + `]?(?:\(\d{1,5}\)[` + space + dash + `]?)?\d+)`
)

var (
	// number matches digits with whatever a phone number may have between them.
	number = regexp.MustCompile(`(?:\(?(?:\+|%2B)[` + space + `]?\d{1,3}\)?|\(\d{2,6}\)|\d)` + more + `*`)
	// dialled holds the forms that are a phone number's without any label.
	dialled = regexp.MustCompile(`^(?:` + strings.Join([]string{
		`\(?(?:\+|%2B)[` + space + `]?[1-9]`,                                                        // international
		`00[1-9]\d{0,2}` + gap,                                                                      // the same, with 00
		`\(0\d{1,5}\)|0[1-9]\d{0,4}` + gap + `|0[1-9]\d{8,10}$`,                                     // national, with a leading 0
		`(?:1` + gap + `?)?\([2-9]\d\d\)` + gap + `?\d{3}` + gap + `?\d{4}`,                         // North America
		`(?:1[.` + dash + `])?[2-9]\d\d[.` + dash + `]\d{3}[.` + dash + `]\d{4}(?:$|` + gap + `)`,   // the same, without brackets
		`[78]` + gap + `?\(?[3489]\d\d\)?` + gap + `\d{3}` + gap + `?\d\d` + gap + `?\d\d|89\d{9}$`, // Russia
	}, "|") + `)`)
	phoneLabel = regexp.MustCompile(`(?i)(?:\b(?:(?:tele)?phone|tel|telefon\pL*|mobile?|cell|fax|handy|whatsapp|call(?: me| us)?(?: at| on)?)|тел\pL*|моб\pL*)` +
		`[ _-]?(?:number|nummer|no|nr)?` + verb + `[ .:"'=*]{0,5}$`)
	// notDialled starts a date, a time, an address of four numbers or a signed fraction.
	notDialled = regexp.MustCompile(`^(?:(?:\d\d?[./-]\d\d?[./-](?:19|20)?\d\d|(?:19|20)\d\d[./-]\d\d?[./-]\d\d?|\d\d[./-](?:19|20)\d\d|\d+(?:\.\d{1,3}){3})(?:$|[` +
		space + `]|-\d\d[./])|\+\d+\.\d+$)`)
)

func phones(s string) (found []Match) {
	for _, run := range scan(number, s, endsNumber, hasDigits(7)) {
		// A run may hold a date or a postcode before the number, and a second number after it.
		for start := run[0]; run[1]-start >= 7; {
			second := len(found) > 0 && found[len(found)-1].End == start-1 && s[start-1] == '/'
			end := phoneAt(s, start, run[1], second)
			if end > start {
				found = append(found, Match{Phone, start, end})
				if end < run[1] && s[end] == '/' {
					start = end + 1
					continue
				}
			} else if reference.MatchString(before(s, start)) || start == run[0] && !alone(s, start, len(s)) {
				break
			}
			next := strings.IndexByte(s[end:run[1]], ' ')
			if next < 0 {
				break
			}
			start = end + next + 1
		}
	}
	return append(found, phoneColumns(s)...)
}

// phoneAt returns the end of the phone number that starts there, or else its start. If one is expected, any form will do.
func phoneAt(s string, start, limit int, expected bool) int {
	end, digits, window := start, 0, s[start:min(limit, start+64)]
	for _, g := range group.FindAllStringIndex(window, -1) {
		if digits+g[1]-g[0] > 15 || startsAnother(window, g[0], g[1], digits) {
			break
		}
		end, digits = start+g[1], digits+g[1]-g[0]
	}
	if digits < 7 {
		return start
	}
	candidate, label := s[start:end], before(s, start)
	international := strings.ContainsAny(candidate[:2], "+%")
	joined := start >= 2 && strings.ContainsRune("-./", rune(s[start-1])) && inWord(rune(s[start-2])) // as in INV-0123-456789
	switch {
	case notDialled.MatchString(candidate):
	case expected || phoneLabel.MatchString(label):
		return end
	case !dialled.MatchString(candidate):
	case international && digits >= 9 && (start == 0 || !isDigit(s[start-1])):
		return end
	case digits >= 9 && alone(s, start, end) && !joined && !reference.MatchString(label):
		return end
	}
	return start
}

// startsAnother reports whether a group that follows so many digits is the start of a second number.
func startsAnother(s string, start, end, digits int) bool {
	if digits < 9 || end-start <= 2 {
		return false
	}
	if s[start-1] == '/' {
		return len(s)-start >= 7 && (digits >= 10 || s[start] == '0')
	}
	return digits >= 10 && s[start-1] == ' ' && s[start] == '0'
}
