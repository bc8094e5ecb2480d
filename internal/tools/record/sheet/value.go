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
	sign, plus := "", false
	switch last := len(s) - 1; {
	case last < 1:
	case s[0] == '-':
		sign, s = "-", s[1:]
	case s[0] == '+':
		plus, s = true, s[1:]
	case s[last] == '-':
		sign, s = "-", s[:last]
	case s[0] == '(' && s[last] == ')':
		sign, s = "-", s[1:last]
	}
	exponent := ""
	if i := strings.IndexAny(s, "eE"); i > 0 && len(s)-i > 2 && len(s)-i < 6 && (s[i+1] == '+' || s[i+1] == '-') && digits(s[i+2:]) {
		s, exponent = s[:i], s[i:]
	}
	mark, grouping := ".", ", '"
	if r == commaOrMonth {
		mark, grouping = ",", ". '"
	}
	whole, fraction, hasMark := strings.Cut(s, mark)
	if whole == "" && hasMark {
		whole = "0"
	}
	whole = ungroup(whole, grouping)
	if !digits(whole) || hasMark && !digits(fraction) || len(whole) > 1 && whole[0] == '0' || len(whole) > maxDigits || plus && !hasMark && len(whole) >= phoneDigits {
		return "", false
	}
	if exponent != "" {
		power, _ := strconv.Atoi(exponent[1:]) // its digits are checked
		if power >= cutExponent && power > len(fraction) || len(strings.Trim(whole+fraction, "0")) > maxDigits {
			return "", false
		}
	}
	fraction = strings.TrimRight(fraction, "0")
	if fraction != "" {
		whole += "." + fraction
	}
	if exponent != "" {
		plain, ok := Plain(sign + whole + exponent)
		if !ok {
			return "", false
		}
		return number(plain, pointOrDay)
	}
	if len(fraction) > maxPlaces {
		return "", false
	}
	if whole == "0" {
		return whole, true
	}
	return sign + whole, true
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
		"2 Jan 2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "January 2 2006", "2-Jan-2006", "2-Jan-06", "2 Jan 06",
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
		s, families = ordinal.ReplaceAllString(s, "$1"), [][]string{withNames}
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
