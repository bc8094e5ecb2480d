package sheet

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/width"
)

const (
	// maxDigits is what a spreadsheet keeps of a number. A longer row of digits is a code.
	maxDigits = 15
	// phoneDigits is from how many digits a leading plus marks a telephone number.
	phoneDigits = 7
	// cutExponent is from where a spreadsheet shortens a row of digits, such as a barcode, to 4.00638E+12.
	cutExponent = 11
)

var otherMarks = strings.NewReplacer("\u2212", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "’", "'")

func digits(s string) bool {
	for i := range len(s) {
		if s[i] < '0' || s[i] > '9' {
			return false
		}
	}
	return s != ""
}

// number reads a number exactly. One with a leading zero is a code, and so no number.
func number(s string, r reading) (string, bool) {
	if strings.ContainsFunc(s, func(r rune) bool { return r > 127 }) {
		s = otherMarks.Replace(width.Fold.String(s))
	}
	sign, s := cutSign(s)
	s, exponent := cutExponentOff(s)
	mark, grouping := ".", ", '"
	if r == commaOrMonth {
		mark, grouping = ",", ". '"
	}
	whole, fraction, hasMark := strings.Cut(s, mark)
	if whole == "" && hasMark {
		whole = "0"
	}
	whole = ungroup(whole, grouping)

	isWellFormed := digits(whole) && (!hasMark || digits(fraction))
	isPhone := sign == "+" && !hasMark && len(whole) >= phoneDigits
	if !isWellFormed || isPhone || isCode(whole) {
		return "", false
	}
	sign = strings.TrimPrefix(sign, "+")
	if exponent != "" {
		return withExponent(sign, whole, fraction, exponent)
	}

	fraction = strings.TrimRight(fraction, "0")
	switch {
	case len(fraction) > maxPlaces:
		return "", false
	case fraction != "":
		return sign + whole + "." + fraction, true
	case whole == "0":
		return whole, true
	}
	return sign + whole, true
}

// isCode reports whether some digits would lose something as a number: a leading zero, or their end.
func isCode(whole string) bool {
	return (len(whole) > 1 && whole[0] == '0') || len(whole) > maxDigits
}

// cutSign also knows how accountants write a negative number: 12- and (12).
func cutSign(s string) (sign, rest string) {
	switch last := len(s) - 1; {
	case last < 1:
	case s[0] == '-' || s[0] == '+':
		return s[:1], s[1:]
	case s[last] == '-':
		return "-", s[:last]
	case s[0] == '(' && s[last] == ')':
		return "-", s[1:last]
	}
	return "", s
}

// cutExponentOff takes off an ending such as e+12, which has a sign and up to three digits.
func cutExponentOff(s string) (rest, exponent string) {
	i := strings.IndexAny(s, "eE")
	if i <= 0 || len(s)-i < len("e+1") || len(s)-i > len("e+123") {
		return s, ""
	}
	hasSign := s[i+1] == '+' || s[i+1] == '-'
	if !hasSign || !digits(s[i+2:]) {
		return s, ""
	}
	return s[:i], s[i:]
}

// withExponent writes a number out. It refuses one from which a spreadsheet may have cut digits.
func withExponent(sign, whole, fraction, exponent string) (string, bool) {
	power, _ := strconv.Atoi(exponent[1:]) // its digits are checked
	mayBeCut := power >= cutExponent && power > len(fraction)
	if mayBeCut || len(strings.Trim(whole+fraction, "0")) > maxDigits {
		return "", false
	}
	if fraction := strings.TrimRight(fraction, "0"); fraction != "" {
		whole += "." + fraction
	}
	plain, ok := Plain(sign + whole + exponent)
	if !ok {
		return "", false
	}
	return number(plain, pointOrDay)
}

// ungroup takes the marks out of 1,234,567 or 12,34,567, and leaves anything else.
func ungroup(s, marks string) string {
	i := strings.IndexAny(s, marks)
	if i < 1 || i > 3 {
		return s
	}
	groups := strings.Split(s, s[i:i+1])
	for n, group := range groups[1:] {
		if inLakhs := len(group) == 2 && s[i] == ',' && n < len(groups)-2; len(group) != 3 && !inLakhs {
			return s
		}
	}
	return strings.Join(groups, "")
}

var (
	midnight = regexp.MustCompile(`(?i)[ T](0?0:00(:00(\.0+)?)?(Z|\+00:00)?|12:00(:00)? ?AM)$`)
	ordinal  = regexp.MustCompile(`(\d)(st|nd|rd|th)\b`)

	inAnyOrder = []string{"2006-1-2", "2006/1/2", "2006.1.2"}
	byReading  = [readings][]string{
		{"2/1/2006", "2-1-2006", "2.1.2006", "2. 1. 2006", "2/1/06", "02-01-06", "02.01.06"},
		{"1/2/2006", "1-2-2006", "1.2.2006", "1. 2. 2006", "1/2/06", "01-02-06", "01.02.06"},
		{"06/01/02", "06-01-02", "06.01.02"},
	}
	yearThenName = []string{"06-Jan-02", "06 Jan 02"}
	withNames    = []string{
		"2 Jan 2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "January 2 2006",
		"2-Jan-2006", "2-Jan-06", "2 Jan 06",
		"2. January 2006", "Jan. 2, 2006", "2/Jan/2006", "Monday, January 2, 2006", "Monday, 2 January 2006", "Mon, 2 Jan 2006",
	}
)

func hasLetters(s string) bool { return strings.ContainsFunc(s, func(r rune) bool { return r >= 'A' }) }

// date reads a day. One with a time other than midnight is no date, since the time would be lost.
func date(s string, r reading) (string, bool) {
	if _, err := time.Parse(time.DateOnly, s); err == nil {
		return s, true
	}
	if len(s) < 6 || len(s) > 40 {
		return "", false
	}
	if strings.Contains(s, ":") {
		s = midnight.ReplaceAllString(s, "")
	}
	families := [][]string{byReading[r], inAnyOrder}
	if hasLetters(s) {
		s = ordinal.ReplaceAllString(s, "$1")
		families = [][]string{withNames}
		if r == yearFirst {
			families = [][]string{yearThenName, withNames}
		}
	}
	for _, layouts := range families {
		for _, layout := range layouts {
			if t, err := time.Parse(layout, s); err == nil {
				return t.Format(time.DateOnly), true
			}
		}
	}
	return "", false
}
