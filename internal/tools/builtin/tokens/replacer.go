package tokens

import (
	"regexp"
	"slices"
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
	distinct []string // the tokens that are no plain words
	anywhere *strings.Replacer
	words    []*regexp.Regexp // each has the word as its one group
}

// Replacer returns what hides the set's tokens. One that is a plain word is hidden only where it is shown as a value.
func (s Set) Replacer() *Replacer {
	var distinct, pairs, words []string
	for _, text := range s.Texts() {
		if plainWord.MatchString(text) {
			words = append(words, text)
		} else {
			distinct = append(distinct, text)
			pairs = append(pairs, text, s[text])
		}
	}
	r := &Replacer{set: s, distinct: distinct, anywhere: strings.NewReplacer(pairs...)}
	if len(words) == 0 {
		return r
	}
	word := "(" + strings.Join(words, "|") + ")"
	for _, pattern := range []string{afterName + word + `\b`, afterUser + word + `@`, aloneOnALine + word + `["']?\r?$`} {
		r.words = append(r.words, regexp.MustCompile("(?m)"+pattern))
	}
	return r
}

// Replace returns a text without the tokens.
func (r *Replacer) Replace(text string) string {
	for _, pattern := range r.words {
		text = r.replaceWords(pattern, text)
	}
	return r.anywhere.Replace(text)
}

// replaceWords hides the words that a pattern finds. It leaves one that is part of a longer token,
// since that token would no longer be found.
func (r *Replacer) replaceWords(pattern *regexp.Regexp, text string) string {
	var out strings.Builder
	done := 0
	for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
		start, end := match[2], match[3]
		holdsWord := func(token string) bool {
			return len(token) > end-start && strings.Contains(text[max(end-len(token), 0):min(start+len(token), len(text))], token)
		}
		if !slices.ContainsFunc(r.distinct, holdsWord) {
			out.WriteString(text[done:start] + r.set[text[start:end]])
			done = end
		}
	}
	return out.String() + text[done:]
}
