package managers

import (
	"regexp"
	"slices"
	"strings"
)

// unreadable is the key of the entry that stands for a file which could not be understood.
const unreadable = "unreadable"

var (
	secretKey = regexp.MustCompile(
		`(token|token_helper|password|passwd|passphrase|secret|apikey)$|(^|_)(auth|ident|key|pass|pwd|pat|otp|login|master|credentials?)$`)
	// byPackage matches the settings whose own keys are packages, such as jsonwebtoken.
	byPackage = regexp.MustCompile(`package|dependenc|overrides|catalog|builds`)

	userInfo = regexp.MustCompile(`(?i)\b((?:https?|socks\w*)://)([^\s/]+)@`)
	// bareUserInfo is for proxies, whose addresses may lack the scheme.
	bareUserInfo = regexp.MustCompile(`(^|[\s,|])([^\s/:@,|]+:[^\s/]+)@`)
	// inlineSecret matches -Dgpg.passphrase=a and ?token=a.
	inlineSecret = regexp.MustCompile(`(?i)[\w.-]*(?:token|password|passphrase|secret|key)=([^\s&$][^\s&]*)`)
	// secretInComment matches a setting that was commented out, in any of the formats.
	secretInComment = regexp.MustCompile(`(?i)(token|password|passphrase|secret|key|auth|ident)["']?(\s*[=:>]\s*["']?|\s+")[^\s$"'<]`)

	wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	separator = regexp.MustCompile(`[^a-z0-9]+`)
)

// words spells a key in one way: npmAuthToken, NPM_AUTH_TOKEN and npm-auth-token are all npm_auth_token.
func words(key string) string {
	key = strings.ToLower(wordStart.ReplaceAllString(key, "${1}_$2"))
	return strings.Trim(separator.ReplaceAllString(key, "_"), "_")
}

// is reports whether the setting's own name is in the list.
func (e entry) is(list string) bool { return slices.Contains(strings.Fields(list), e.key(0)) }

// key returns the words of the setting's own name, or of one that many levels above it.
func (e entry) key(above int) string {
	if above >= len(e.keys) {
		return ""
	}
	return words(e.keys[len(e.keys)-1-above])
}

// note records a setting of a file, and returns what may stay of it. A comment has no keys.
func (s *Settings) note(from origin, keys []string, value string) string {
	if len(keys) == 0 {
		if secretInComment.MatchString(value) || userInfo.MatchString(value) || len(tokensInRemark(value)) > 0 {
			return ""
		}
		return value
	}
	e := entry{origin: from, keys: slices.Clone(keys), value: s.strip(keys, value), raw: value}
	s.followReferences(&e)
	s.entries = append(s.entries, e)
	return e.value
}

// strip returns a value without its secrets. A reference to a variable is none.
func (s *Settings) strip(keys []string, value string) string {
	if isSecret(keys) && isLiteral(value) {
		s.Secrets = append(s.Secrets, value)
		return ""
	}
	patterns := []*regexp.Regexp{userInfo}
	if strings.HasSuffix(entry{keys: keys}.key(0), "proxy") {
		patterns = append(patterns, bareUserInfo)
	}
	for _, pattern := range patterns {
		for _, m := range pattern.FindAllStringSubmatch(value, -1) {
			if isLiteral(m[2]) {
				s.Secrets = append(s.Secrets, m[2][strings.IndexByte(m[2], ':')+1:])
				value = strings.Replace(value, m[0], m[1], 1)
			}
		}
	}
	for _, m := range inlineSecret.FindAllStringSubmatch(value, -1) {
		s.Secrets = append(s.Secrets, m[1])
		value = strings.Replace(value, m[0], "", 1)
	}
	if !registryWord.MatchString(strings.Join(keys, " ")) || isPackage(keys) {
		return value
	}
	for _, token := range tokensInPaths(value) {
		s.Secrets = append(s.Secrets, token)
		value = strings.ReplaceAll(value, token, withheldStep)
	}
	return value
}

func isSecret(keys []string) bool {
	e := entry{keys: keys}
	above := words(strings.Join(slices.DeleteFunc(slices.Clone(keys[:len(keys)-1]), isAddress), "_"))
	if e.is("value") { // of one of Maven's headers, or of one of Cargo's variables
		return strings.Contains(above, "http_headers") || secretKey.MatchString(above)
	}
	return secretKey.MatchString(e.key(0)) && !isPackage(keys)
}

// isPackage reports whether a setting's own key is the name of a package. It goes by the outermost key,
// as only that is the tool's own word: a scope or a registry may have any name.
func isPackage(keys []string) bool {
	return len(keys) > 1 && !isAddress(keys[0]) && byPackage.MatchString(words(keys[0]))
}

// isAddress holds for the keys that name a registry or a scope.
func isAddress(key string) bool { return strings.Contains(key, "//") || strings.HasPrefix(key, "@") }

// isLiteral reports whether a value is more than a switch, or references to variables.
func isLiteral(value string) bool {
	rest := strings.Trim(reference.ReplaceAllString(value, "$2"), ": \t\n")
	return !slices.Contains([]string{"", "true", "false"}, strings.ToLower(rest))
}
