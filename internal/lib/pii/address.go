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
	emailForm = regexp.MustCompile(`[` + letter + `\d_][` + letter + `\d._%+'-]*` + // the name
		`(?:@|%40|\\u0040|&#64;)` +
		`(?:[\pL\d][\pL\pM\d-]*\.)+(?:xn--[a-z0-9-]+|[` + letter + `]{2,})`) // the domain
	// notEmail holds what only has the form: a git remote, a picture for dense screens, a unit of systemd.
	notEmail = regexp.MustCompile(`^git@|@\d+x\.(?:png|jpe?g|gif|webp|svg|avif)$|\.(?:service|socket|timer)$`)

	ipForm = regexp.MustCompile(`(?i)(?:[0-9a-f]{0,4}:){2,7}(?:(?:\d{1,3}\.){3}\d{1,3}|[0-9a-f]{0,4})`)
	v4Form = regexp.MustCompile(`\d+(?:\.\d+){3,}`)
	// versionLabel ends a text that says that the next number is a version or a section.
	versionLabel = regexp.MustCompile(`(?i)(?:(?:version|ver\.|release|build|firmware|section|chapter|abschnitt|верси[яию])\W{0,4}|` +
		`==|[<>~]=|(?:^|[ (])(?:\w*chrome|chromium|crios|edg\w*|opr|safari|firefox|\w+browser)/)$`)
)

func emails(s string) []Match {
	var found []Match
	for _, at := range scan(emailForm, s, endsWord, hasAt) {
		if !notEmail.MatchString(at.in(s)) {
			found = append(found, at.as(Email))
		}
	}
	return found
}

func ips(s string) []Match {
	var found []Match
	for _, at := range scan(v4Form, s, endsNumber, hasDigits(4)) {
		if !versionLabel.MatchString(textBefore(s, at.start)) && isMachineAddress(s, at) {
			found = append(found, at.as(IP))
		}
	}
	for _, at := range scan(ipForm, s, endsWord, hasColons) {
		if s[at.start] == ':' && s[at.start+1] != ':' { // after a label
			at.start++
		}
		if s[at.end-1] == ':' && s[at.end-2] != ':' { // before a message
			at.end--
		}
		// Every address in use starts with four digits. a[1::2] and Dec::add are code.
		first, _, _ := strings.Cut(at.in(s), ":")
		if len(first) == 4 && strings.ContainsAny(at.in(s), "0123456789") && isMachineAddress(s, at) {
			found = append(found, at.as(IP))
		}
	}
	return found
}

// isMachineAddress reports whether a span is an address that may be someone's. Loopback, multicast, 0.x and
// netmasks are not.
func isMachineAddress(s string, at span) bool {
	text := at.in(s)
	addr, err := netip.ParseAddr(text)
	if err != nil || !addr.IsGlobalUnicast() {
		return false
	}
	return text[0] != '0' && !strings.HasPrefix(text, "255.") && standsAlone(s, at.start, at.end)
}

// textBefore returns the few bytes before a place, in which a label such as "phone:" would stand.
func textBefore(s string, at int) string { return s[max(0, at-40):at] }

// escape ends a text after which a word starts, although it ends in a letter or digit.
var escape = regexp.MustCompile(`(?:\\[nrt]|%[0-9A-F]{2}|\\u00[0-9a-f]{2})$`)

// standsAlone reports whether the bytes are not the middle of a longer word.
func standsAlone(s string, start, end int) bool {
	last, _ := utf8.DecodeLastRuneInString(s[:start])
	next, _ := utf8.DecodeRuneInString(s[end:])
	startsWord := !inWord(last) || escape.MatchString(s[max(0, start-6):start])
	return startsWord && !inWord(next)
}

// inWord is false for scripts that put no space around a number.
func inWord(r rune) bool {
	return unicode.IsDigit(r) || unicode.In(r, unicode.Latin, unicode.Cyrillic, unicode.Greek)
}
