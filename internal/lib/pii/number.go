package pii

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// What people and word processors put between digits.
const (
	space = ` \x{A0}\x{2009}\x{202F}`
	dash  = `\x{2010}-\x{2013}\-`
)

// verb may stand between a label and its number.
const verb = `(?: (?:is|was|ist|lautet))?`

var (
	ibanStart = regexp.MustCompile(`[A-Za-z]{2}\d\d`)
	digitRun  = regexp.MustCompile(`\d+(?:[.\t` + space + dash + `]{1,3}\d+)*`)
	group     = regexp.MustCompile(`\d+`)
	// cardNetworks holds the first digits and the lengths of the card networks.
	cardNetworks = regexp.MustCompile(`^(?:4(?:\d{12}|\d{15}|\d{18})|(?:5[0-8]|2[2-7]|6\d|35)\d{14,17}|3[47]\d{13}|3[0689]\d{12,14})$`)
	// referenceLabel ends a text that says that the next number is an order's or the like.
	referenceLabel = regexp.MustCompile(`(?i)(?:\b(?:order|invoice|ticket|tracking|serial|isbn|ean|sku|po|ref|` +
		`bestell\pL*|auftrags?|rechnungs?|artikel)|заказ\pL*|сч[её]т\pL*)` +
		`[ _-]?(?:number|nummer|no|nr|id)?` + verb + `[ .:#№"'=-]{0,5}$`)
)

// ibanLengths holds each country's code and the length of its IBANs.
const ibanLengths = `AD24 AE23 AL28 AT20 AZ28 BA20 BE16 BG22 BH22 BI27 BR29 BY28 CH21 CR22 CY28 CZ24 DE22 DJ27 DK18 DO28
	EE20 EG29 ES24 FI18 FK18 FO18 FR27 GB22 GE22 GI23 GL18 GR27 GT28 HN28 HR21 HU28 IE22 IL23 IQ23 IS26 IT27 JO30 KW30
	KZ20 LB28 LC32 LI21 LT20 LU20 LV21 LY25 MC27 MD24 ME22 MK19 MN20 MR27 MT31 MU30 NI28 NL18 NO15 OM23 PK24 PL28 PS29
	PT25 QA29 RO24 RS22 RU33 SA24 SC31 SD18 SE24 SI19 SK24 SM27 SO23 ST25 SV28 TL23 TN24 TR26 UA29 VA22 VG24 XK20 YE30`

// ibanLength returns the length of the IBANs of a country, whose code is two letters, or 0.
func ibanLength(country string) int {
	_, after, found := strings.Cut(ibanLengths, strings.ToUpper(country))
	if !found {
		return 0
	}
	length, _ := strconv.Atoi(after[:2]) // two digits follow each code
	return length
}

func ibans(s string) []Match {
	var found []Match
	for _, at := range scan(ibanStart, s, endsWord, hasDigits(2)) {
		length := ibanLength(s[at.start : at.start+2])
		if length == 0 {
			continue
		}
		plain, end := readIBAN(s, at.start, length)
		if len(plain) == length && mod97(plain[4:]+plain[:4]) == 1 {
			found = append(found, Match{IBAN, at.start, end})
		}
	}
	return found
}

// maxIBANGap bounds the separators in a row.
const maxIBANGap = 4

// readIBAN takes up to length letters and digits, without the separators between them.
// It returns them in upper case, and where they end.
func readIBAN(s string, start, length int) (string, int) {
	plain := make([]byte, 0, length)
	end, gaps := start, 0
	for len(plain) < length && end < len(s) && gaps <= maxIBANGap {
		r, size := utf8.DecodeRuneInString(s[end:])
		end += size
		if r < utf8.RuneSelf && inWord(r) {
			plain = append(plain, byte(r))
			gaps = 0
			continue
		}
		if !strings.ContainsRune(" \u00a0\u2009\u202f-.\t\r\n", r) {
			break
		}
		gaps++
	}
	return strings.ToUpper(string(plain)), end
}

// mod97 is an IBAN's checksum, in which A counts as 10 and Z as 35.
func mod97(s string) int {
	rest := 0
	for _, c := range s {
		if c >= 'A' {
			rest = (rest*100 + int(c-'A') + 10) % 97
		} else {
			rest = (rest*10 + int(c-'0')) % 97
		}
	}
	return rest
}

// The lengths of a card's number.
const (
	minCardDigits = 13
	maxCardDigits = 19
)

// cards tries each group of digits as a card's first, since a run may hold an expiry date or another card too.
func cards(s string) []Match {
	var found []Match
	for _, run := range scan(digitRun, s, endsCard, hasDigits(minCardDigits)) {
		if run.end-run.start < minCardDigits {
			continue
		}
		for groups := findAll(group, s, run); len(groups) > 0; {
			count := cardGroups(s, groups)
			if count > 0 {
				found = append(found, Match{Card, groups[0].start, groups[count-1].end})
			}
			groups = groups[max(count, 1):]
		}
	}
	return found
}

// cardGroups returns how many of the first groups make a card's number, or 0 if none do.
func cardGroups(s string, groups []span) int {
	var joined strings.Builder
	for i, g := range groups {
		joined.WriteString(g.in(s))
		digits := joined.String()
		isValid := len(digits) >= minCardDigits && luhn(digits) && cardNetworks.MatchString(digits)
		if isValid && asCard(s, groups[0].start, g.end, i) {
			return i + 1
		}
		isShort := g.end-g.start < 4 // only a card's last group is
		if isShort || len(digits) >= maxCardDigits {
			break
		}
	}
	return 0
}

// asCard reports whether digits with that many gaps stand in the text as a card's number would.
func asCard(s string, start, end, gaps int) bool {
	// Dots are a card's separators only if every gap is one, and there are several.
	dots := strings.Count(s[start:end], ".")
	hasDecimalPoint := dots > 0 && dots < max(gaps, 2)
	if hasDecimalPoint || followsDecimalPoint(s, start) || !standsAlone(s, start, end) {
		return false
	}
	// A label such as "order" rules out only an unbroken number.
	return gaps > 0 || !referenceLabel.MatchString(textBefore(s, start))
}

// followsDecimalPoint reports whether digits follow a decimal point.
func followsDecimalPoint(s string, at int) bool { return at >= 2 && s[at-1] == '.' && isDigit(s[at-2]) }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// luhn reports whether digits have the checksum of a card's number.
func luhn(digits string) bool {
	sum := 0
	for i := range len(digits) {
		n := int(digits[len(digits)-1-i] - '0')
		if i%2 == 1 {
			n = 2*n%10 + n/5
		}
		sum += n
	}
	return sum%10 == 0
}
