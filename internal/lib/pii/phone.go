package pii

import (
	"regexp"
	"strings"
)

const (
	gap = `[` + space + dash + `./]`
	// nextGroup is a further group of digits.
	nextGroup = `(?:[` + space + `]?` + gap + `?[` + space + `]?(?:\(\d{1,5}\)[` + space + dash + `]?)?\d+)`
)

var (
	// number matches digits with whatever a phone number may have between them.
	number = regexp.MustCompile(`(?:\(?(?:\+|%2B)[` + space + `]?\d{1,3}\)?|\(\d{2,6}\)|\d)` + nextGroup + `*`)
	// phoneForms holds the forms that are a phone number's without any label.
	phoneForms = regexp.MustCompile(`^(?:` + strings.Join([]string{
		// International, with a plus or with 00.
		`\(?(?:\+|%2B)[` + space + `]?[1-9]`,
		`00[1-9]\d{0,2}` + gap,
		// National, with a leading 0.
		`\(0\d{1,5}\)|0[1-9]\d{0,4}` + gap + `|0[1-9]\d{8,10}$`,
		// North America, with brackets and without.
		`(?:1` + gap + `?)?\([2-9]\d\d\)` + gap + `?\d{3}` + gap + `?\d{4}`,
		`(?:1[.` + dash + `])?[2-9]\d\d[.` + dash + `]\d{3}[.` + dash + `]\d{4}(?:$|` + gap + `)`,
		// Russia.
		`[78]` + gap + `?\(?[3489]\d\d\)?` + gap + `\d{3}` + gap + `?\d\d` + gap + `?\d\d|89\d{9}$`,
	}, "|") + `)`)
	// phoneLabel ends a text that says that the next number is a phone's.
	phoneLabel = regexp.MustCompile(`(?i)(?:\b(?:(?:tele)?phone|tel|telefon\pL*|mobile?|cell|fax|handy|whatsapp|` +
		`call(?: me| us)?(?: at| on)?)|тел\pL*|моб\pL*)` +
		`[ _-]?(?:number|nummer|no|nr)?` + verb + `[ .:"'=*]{0,5}$`)
	// notPhone starts a date, a time, an address of four numbers or a signed fraction.
	notPhone = regexp.MustCompile(`^(?:(?:` + date + `|\d+(?:\.\d{1,3}){3})(?:$|[` + space + `]|-\d\d[./])|\+\d+\.\d+$)`)
)

// date matches one with its year last, one with its year first, and a month with its year.
const date = `\d\d?[./-]\d\d?[./-](?:19|20)?\d\d|(?:19|20)\d\d[./-]\d\d?[./-]\d\d?|\d\d[./-](?:19|20)\d\d`

// The lengths of a phone number.
const (
	minPhoneDigits      = 7
	minUnlabelledDigits = 9 // of one that only its form gives away
	maxPhoneDigits      = 15
)

func phones(s string) []Match {
	var found []Match
	for _, run := range scan(number, s, endsNumber, hasDigits(minPhoneDigits)) {
		found = appendPhones(found, s, run)
	}
	return append(found, phoneColumns(s)...)
}

// appendPhones adds the numbers in a run of digits. It may hold a date or a postcode before a number, and a second
// number after it.
func appendPhones(found []Match, s string, run span) []Match {
	for start := run.start; run.end-start >= minPhoneDigits; {
		followsAnother := len(found) > 0 && found[len(found)-1].End == start-1 && s[start-1] == '/'
		end := phoneAt(s, start, run.end, followsAnother)
		if end == start {
			endsAWord := start == run.start && !standsAlone(s, start, len(s))
			if endsAWord || referenceLabel.MatchString(textBefore(s, start)) {
				break // the whole run is some other number
			}
		} else {
			found = append(found, Match{Phone, start, end})
			if end < run.end && s[end] == '/' {
				start = end + 1
				continue
			}
		}
		next := strings.IndexByte(s[end:run.end], ' ')
		if next < 0 {
			break
		}
		start = end + next + 1
	}
	return found
}

// phoneAt returns the end of the phone number that starts there, or else its start. If one is expected, any form will do.
func phoneAt(s string, start, limit int, expected bool) int {
	window := s[start:min(limit, start+64)]
	end, digits := start, 0
	for _, g := range findAll(group, window, span{end: len(window)}) {
		size := g.end - g.start
		if digits+size > maxPhoneDigits || startsAnother(window, g.start, g.end, digits) {
			break
		}
		end = start + g.end
		digits += size
	}

	if digits < minPhoneDigits || notPhone.MatchString(s[start:end]) {
		return start
	}
	if expected || phoneLabel.MatchString(textBefore(s, start)) {
		return end
	}
	if digits >= minUnlabelledDigits && hasPhoneForm(s, start, end) {
		return end
	}
	return start
}

// hasPhoneForm reports whether digits without a label are spelled, and stand in the text, as a phone number would.
func hasPhoneForm(s string, start, end int) bool {
	if !phoneForms.MatchString(s[start:end]) {
		return false
	}
	international := strings.ContainsAny(s[start:start+2], "+%")
	followsDigit := start > 0 && isDigit(s[start-1]) // as in the sum 3+123456789
	if international && !followsDigit {
		return true
	}
	joined := start >= 2 && strings.ContainsRune("-./", rune(s[start-1])) && inWord(rune(s[start-2])) // as in INV-0123-456789
	return standsAlone(s, start, end) && !joined && !referenceLabel.MatchString(textBefore(s, start))
}

// startsAnother reports whether a group that follows so many digits is the start of a second number.
func startsAnother(s string, start, end, digits int) bool {
	if digits < 9 || end-start <= 2 {
		return false
	}
	if s[start-1] == '/' {
		startsAfresh := digits >= 10 || s[start] == '0'
		return len(s)-start >= minPhoneDigits && startsAfresh
	}
	return digits >= 10 && s[start-1] == ' ' && s[start] == '0'
}
