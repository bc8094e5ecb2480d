package pii

import (
	"regexp"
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
	// issued holds the first digits and the lengths of the card networks.
	issued = regexp.MustCompile(`^(?:4(?:\d{12}|\d{15}|\d{18})|(?:5[0-8]|2[2-7]|6\d|35)\d{14,17}|3[47]\d{13}|3[0689]\d{12,14})$`)
	// reference ends a text that says that the next number is an order's or the like.
	reference = regexp.MustCompile(`(?i)(?:\b(?:order|invoice|ticket|tracking|serial|isbn|ean|sku|po|ref|bestell\pL*|auftrags?|rechnungs?|artikel)|заказ\pL*|сч[её]т\pL*)` +
		`[ _-]?(?:number|nummer|no|nr|id)?` + verb + `[ .:#№"'=-]{0,5}$`)
)

// ibanLengths holds each country's code and the length of its IBANs.
const ibanLengths = "AD24 AE23 AL28 AT20 AZ28 BA20 BE16 BG22 BH22 BI27 BR29 BY28 CH21 CR22 CY28 CZ24 DE22 DJ27 DK18 DO28 EE20 EG29 ES24 " +
	"FI18 FK18 FO18 FR27 GB22 GE22 GI23 GL18 GR27 GT28 HN28 HR21 HU28 IE22 IL23 IQ23 IS26 IT27 JO30 KW30 KZ20 LB28 LC32 LI21 LT20 LU20 " +
	"LV21 LY25 MC27 MD24 ME22 MK19 MN20 MR27 MT31 MU30 NI28 NL18 NO15 OM23 PK24 PL28 PS29 PT25 QA29 RO24 RS22 RU33 SA24 SC31 SD18 SE24 " +
	"SI19 SK24 SM27 SO23 ST25 SV28 TL23 TN24 TR26 UA29 VA22 VG24 XK20 YE30"

func ibans(s string) (found []Match) {
	for _, at := range scan(ibanStart, s, endsWord, hasDigits(2)) {
		i := strings.Index(ibanLengths, strings.ToUpper(s[at[0]:at[0]+2]))
		if i < 0 {
			continue
		}
		length := int(ibanLengths[i+2]-'0')*10 + int(ibanLengths[i+3]-'0')
		plain, end := make([]byte, 0, length), at[0]
		for gaps := 0; len(plain) < length && end < len(s) && gaps <= 4; {
			r, size := utf8.DecodeRuneInString(s[end:])
			end += size
			if r < utf8.RuneSelf && inWord(r) {
				plain, gaps = append(plain, byte(r)), 0
			} else if gaps++; !strings.ContainsRune(" \u00a0\u2009\u202f-.\t\r\n", r) {
				break
			}
		}
		if len(plain) == length && mod97(strings.ToUpper(string(plain[4:])+string(plain[:4]))) == 1 {
			found = append(found, Match{IBAN, at[0], end})
		}
	}
	return found
}

func mod97(s string) (rest int) {
	for _, c := range s {
		if c >= 'A' {
			rest = (rest*100 + int(c-'A') + 10) % 97
		} else {
			rest = (rest*10 + int(c-'0')) % 97
		}
	}
	return rest
}

// cards tries each stretch of a run's groups, since an expiry date or another card may follow.
func cards(s string) (found []Match) {
	for _, run := range scan(digitRun, s, endsCard, hasDigits(13)) {
		if run[1]-run[0] < 13 {
			continue
		}
		groups := group.FindAllStringIndex(s[run[0]:run[1]], -1)
		for i := 0; i < len(groups); i++ {
			start, digits := run[0]+groups[i][0], ""
			for j := i; j < len(groups) && len(digits) < 19; j++ {
				end, size := run[0]+groups[j][1], groups[j][1]-groups[j][0]
				digits += s[end-size : end]
				if len(digits) >= 13 && luhn(digits) && issued.MatchString(digits) && asCard(s, start, end, j-i) {
					found, i = append(found, Match{Card, start, end}), j
					break
				}
				if size < 4 { // only a card's last group is shorter
					break
				}
			}
		}
	}
	return found
}

// asCard reports whether digits with that many gaps stand as a card's do. A label such as "order" speaks only for one unbroken number.
func asCard(s string, start, end, gaps int) bool {
	dots := strings.Count(s[start:end], ".")
	decimal := fraction(s, start) || dots > 0 && dots < max(gaps, 2)
	return alone(s, start, end) && !decimal && (gaps > 0 || !reference.MatchString(before(s, start)))
}

// fraction reports whether digits follow a decimal point.
func fraction(s string, at int) bool { return at >= 2 && s[at-1] == '.' && isDigit(s[at-2]) }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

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
