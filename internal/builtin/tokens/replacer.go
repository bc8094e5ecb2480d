package tokens

import (
	"regexp"
	"strings"
)

// plainWord matches a value that ordinary text is full of, such as the password "notes" or the PIN 8080.
var plainWord = regexp.MustCompile(`^([A-Za-z][a-z]{0,8}|\d{1,5})$`)

// A word is given away only by what stands before it: a setting's name, an option, a user in an address, or nothing at all.
const (
	afterName = `(?:(?i:pass|secret|token|key|auth|pwd|credential)\w*["']?(?:[ \t]*(?:=>|[=:>])|[ \t]+is\b:?)?[ \t]*` +
		`|\b[A-Z][A-Z0-9_]+["']?[ \t]*[=:][ \t]*| -p ?)["']?`
	afterUser    = `://[^\s/:@]*:`
	aloneOnALine = `^[ \t]*["']?`
)

// A Replacer hides the tokens of a set. It is safe for concurrent use.
type Replacer struct {
	set      Set
	anywhere *strings.Replacer
	words    []*regexp.Regexp // each has what stands before a word, the word, and what stands after it
}

// Replacer returns what hides the set's tokens. One that is a plain word is hidden only where it is shown as a value.
func (s Set) Replacer() *Replacer {
	var pairs, words []string
	for _, text := range s.Texts() {
		if plainWord.MatchString(text) {
			words = append(words, text)
		} else {
			pairs = append(pairs, text, s[text])
		}
	}
	r := &Replacer{set: s, anywhere: strings.NewReplacer(pairs...)}
	if len(words) == 0 {
		return r
	}
	for _, around := range [][2]string{{afterName, `\b`}, {afterUser, `@`}, {aloneOnALine, `["']?\r?$`}} {
		r.words = append(r.words, regexp.MustCompile("(?m)("+around[0]+")("+strings.Join(words, "|")+")("+around[1]+")"))
	}
	return r
}

// Replace returns a text without the tokens.
func (r *Replacer) Replace(text string) string {
	for _, pattern := range r.words {
		text = pattern.ReplaceAllStringFunc(text, func(match string) string {
			parts := pattern.FindStringSubmatch(match)
			return parts[1] + r.set[parts[2]] + parts[3]
		})
	}
	return r.anywhere.Replace(text)
}
