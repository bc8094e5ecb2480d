package pii

import (
	"net/netip"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// letter leaves out the scripts that put no space around an address.
const letter = `\p{Latin}\p{Cyrillic}\p{Greek}\p{Arabic}\p{Hebrew}\p{Devanagari}\pM`

var (
	// An @ may be escaped, as in a URL, JSON or HTML.
	emailForm = regexp.MustCompile(`[` + letter + `\d_][` + letter + `\d._%+'-]*(?:@|%40|\\u0040|&#64;)(?:[\pL\d][\pL\pM\d-]*\.)+(?:xn--[a-z0-9-]+|[` + letter + `]{2,})`)
	// notEmail holds what only has the form: a git remote, a picture for dense screens, a unit of systemd.
	notEmail = regexp.MustCompile(`^git@|@\d+x\.(?:png|jpe?g|gif|webp|svg|avif)$|\.(?:service|socket|timer)$`)

	ipForm  = regexp.MustCompile(`(?i)(?:[0-9a-f]{0,4}:){2,7}(?:(?:\d{1,3}\.){3}\d{1,3}|[0-9a-f]{0,4})`)
	v4Form  = regexp.MustCompile(`\d+(?:\.\d+){3,}`)
	version = regexp.MustCompile(`(?i)(?:(?:version|ver\.|release|build|firmware|section|chapter|abschnitt|верси[яию])\W{0,4}|==|[<>~]=|` +
		`(?:^|[ (])(?:\w*chrome|chromium|crios|edg\w*|opr|safari|firefox|\w+browser)/)$`)
)

func emails(s string) (found []Match) {
	for _, at := range scan(emailForm, s, endsWord, hasAt) {
		if !notEmail.MatchString(s[at[0]:at[1]]) {
			found = append(found, Match{Email, at[0], at[1]})
		}
	}
	return found
}

func ips(s string) (found []Match) {
	add := func(start, end int) {
		addr, err := netip.ParseAddr(s[start:end])
		// The others name no one's machine. The last are netmasks.
		if err == nil && addr.IsGlobalUnicast() && s[start] != '0' && !strings.HasPrefix(s[start:], "255.") && alone(s, start, end) {
			found = append(found, Match{IP, start, end})
		}
	}
	for _, at := range scan(v4Form, s, endsNumber, hasDigits(4)) {
		if !version.MatchString(before(s, at[0])) {
			add(at[0], at[1])
		}
	}
	for _, at := range scan(ipForm, s, endsWord, hasColons) {
		start, end := at[0], at[1]
		if s[start] == ':' && s[start+1] != ':' { // after a label
			start++
		}
		if s[end-1] == ':' && s[end-2] != ':' { // before a message
			end--
		}
		// Every address in use starts with four digits. a[1::2] and Dec::add are code.
		if first, _, _ := strings.Cut(s[start:end], ":"); len(first) == 4 && strings.ContainsAny(s[start:end], "0123456789") {
			add(start, end)
		}
	}
	return found
}

// before returns the little that stands before a place, for its label.
func before(s string, at int) string { return s[max(0, at-40):at] }

// escape ends a text after which a word starts, although it ends in a letter or digit.
var escape = regexp.MustCompile(`(?:\\[nrt]|%[0-9A-F]{2}|\\u00[0-9a-f]{2})$`)

// alone reports whether the bytes are not the middle of a longer word.
func alone(s string, start, end int) bool {
	last, _ := utf8.DecodeLastRuneInString(s[:start])
	next, _ := utf8.DecodeRuneInString(s[end:])
	return (!inWord(last) || escape.MatchString(s[max(0, start-6):start])) && !inWord(next)
}

// inWord is false for scripts that put no space around a number.
func inWord(r rune) bool {
	return unicode.IsDigit(r) || unicode.In(r, unicode.Latin, unicode.Cyrillic, unicode.Greek)
}
