package tokens

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"remit/internal/work/tool"
)

// A Set maps each text that would give a token away to what is shown in its place.
type Set map[string]string

// secretWord matches in the name of a setting whose value is a secret.
var secretWord = regexp.MustCompile(`(?i)pass|secret|token|key|auth|pwd|credential`)

// NamesSecret reports whether the name of a setting or a variable suggests a secret.
func NamesSecret(name string) bool { return secretWord.MatchString(name) }

// NewSet returns the set for the secret values of a file. A value that could be an ordinary word, such
// as the password "postgres", is hidden only together with what stands around it in that file.
func NewSet(content string, values []string) Set {
	set := Set{}
	for _, value := range values {
		if IsDistinct(value) {
			set[value] = tool.HiddenToken
		} else if value != "" {
			set.addInPlace(content, value)
		}
	}
	return set
}

// IsDistinct reports whether a value is unlikely to turn up in other texts.
func IsDistinct(value string) bool {
	const shortestMixed, shortestPlain = 8, 16
	if strings.ContainsFunc(value, unicode.IsSpace) {
		return false
	}
	mixed := strings.ContainsFunc(value, unicode.IsDigit) && strings.ContainsFunc(value, unicode.IsLetter)
	if mixed {
		return len(value) >= shortestMixed
	}
	return len(value) >= shortestPlain
}

// addInPlace adds the texts in which a value stands as a password: in an address, or on a setting's line.
func (s Set) addInPlace(content, value string) {
	if inAddress := ":" + value + "@"; strings.Contains(content, inAddress) {
		s[inAddress] = ":" + tool.HiddenToken + "@"
	}
	for line := range strings.Lines(content) {
		line = strings.TrimSpace(strings.TrimPrefix(line, "\uFEFF"))
		at := strings.LastIndex(line, value)
		if at > 0 && NamesSecret(line[:at]) && strings.ContainsAny(line[at-1:at], `=:"'> `) {
			s[line] = line[:at] + tool.HiddenToken + line[at+len(value):]
		}
	}
}

// With returns the tokens of both sets. For a text that is in both, the other decides.
func (s Set) With(other Set) Set {
	both := Set{}
	maps.Copy(both, s)
	maps.Copy(both, other)
	return both
}

// Texts returns what the set replaces, from the longest, since one text may hold another.
func (s Set) Texts() []string {
	return slices.SortedFunc(maps.Keys(s), func(a, b string) int { return cmp.Compare(len(b), len(a)) })
}

// Hide returns a text without the set's tokens.
func (s Set) Hide(content string) string {
	if len(s) == 0 {
		return content
	}
	return s.Replacer().Replace(content)
}
