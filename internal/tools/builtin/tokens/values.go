package tokens

import (
	"regexp"
	"slices"
	"strings"
)

// A shorter value would blank out ordinary words and numbers.
const (
	MinValue      = 8 // the shortest value that is hidden
	MinNamedValue = 4 // the shortest one that is hidden if its name marks it as a secret
)

var (
	// setting matches NAME=value, name: value and "name": "value".
	setting     = regexp.MustCompile(`([\w./-]+)["']?\s*[=:]\s*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|([^\s{\["'].*))`)
	urlPassword = regexp.MustCompile(`://[^/:@\s]*:([^@\s]+)@`)
	// lastPassword matches in .netrc and .pgpass.
	lastPassword = regexp.MustCompile(`\bpassword\s+([^\s=:]\S*)|^(?:[^:\s]*:){4}(\S+)$`)
	plainValues  = []string{"development", "production", "localhost", "127.0.0.1", "true", "false", "null", "none"}
)

// PasswordsIn returns the passwords of a text's addresses.
func PasswordsIn(text string) []string {
	var passwords []string
	for _, m := range urlPassword.FindAllStringSubmatch(text, -1) {
		passwords = append(passwords, m[1])
	}
	return passwords
}

var (
	// endsAsSecret matches DB_PASSWORD and apiKey, but not NEXTAUTH_URL.
	endsAsSecret = regexp.MustCompile(`(?i)(pass(word|wd|phrase)?|pwd|secret|token|key|credentials?|salt)$`)
	longRun      = regexp.MustCompile(`[A-Za-z0-9]{16,}`)
)

// SureSecretsIn returns the values of a secret file that are secrets themselves, by their names or by their
// looks. The others, such as a host's name, also stand in the project's code, where they must not be blanked.
func SureSecretsIn(content string) []string {
	named := PasswordsIn(content)
	for line := range strings.Lines(content) {
		if m := setting.FindStringSubmatch(line); m != nil && endsAsSecret.MatchString(m[1]) {
			named = append(named, ValuesIn(line)...)
		}
	}
	isMixed := func(run string) bool {
		return strings.ContainsAny(run, "0123456789") && strings.Trim(run, "0123456789") != ""
	}
	return append(named, slices.DeleteFunc(ValuesIn(content), func(value string) bool {
		return !slices.ContainsFunc(longRun.FindAllString(value, -1), isMixed)
	})...)
}

// ValuesIn picks the values from settings in the usual formats. A line that is no
// setting, such as one of a private key, is a value as a whole.
func ValuesIn(content string) []string {
	var values []string
	add := func(value string, shortest int) {
		value = strings.TrimSpace(value)
		if len(value) >= shortest && !slices.Contains(plainValues, strings.ToLower(value)) {
			values = append(values, value)
		}
	}
	for line := range strings.Lines(content) {
		line = strings.TrimSpace(line)
		settings := setting.FindAllStringSubmatch(line, -1)
		for _, m := range settings {
			shortest := MinValue
			if NamesSecret(m[1]) {
				shortest = MinNamedValue
			}
			bare, _, _ := strings.Cut(m[4], " #")
			for value := range strings.SplitSeq(m[2]+m[3]+bare, `\n`) {
				add(value, shortest)
			}
		}
		for _, m := range slices.Concat(urlPassword.FindAllStringSubmatch(line, -1), lastPassword.FindAllStringSubmatch(line, -1)) {
			add(strings.Join(m[1:], ""), MinNamedValue)
		}
		isSetting := len(settings) > 0 && !strings.HasSuffix(line, "==") // which ends base64
		if !isSetting && !strings.HasPrefix(line, "#") {
			add(strings.Trim(line, `"'`), MinValue)
		}
	}
	return values
}

// SettingNames returns the names of the settings in a text.
func SettingNames(content string) []string {
	var names []string
	for _, m := range setting.FindAllStringSubmatch(content, -1) {
		names = append(names, m[1])
	}
	return names
}
