package managers

import (
	"errors"
	"regexp"
	"strings"
)

// A format rewrites a file, with each value replaced by what keep returns for it.
type format func(content string, keep keeper) (string, error)

// A keeper returns what may stay of a value. A comment has no keys.
type keeper func(keys []string, value string) string

var (
	// setting matches key=value, pip's key: value and Yarn's key "value".
	setting = regexp.MustCompile(`^\s*("[^"]*"|'[^']*'|[^\s=]+?)(?:\s*=\s*|:\s+|:?$|\s+)(.*)$`)
	// continued matches a further address of the setting above, in pip.conf.
	continued = regexp.MustCompile(`^\s+[\w+]+://`)
	scopedKey = regexp.MustCompile(`^((?://|@).*):([A-Za-z_-]+)$`)
	comment   = regexp.MustCompile(`(^|\s)[#;].*`)
)

// filterLines is for .npmrc, .yarnrc, pip.conf and Go's env. Each has its own
// dialect, so it leaves every line as it is but for the secrets.
func filterLines(content string, keep keeper) (string, error) {
	var out strings.Builder
	var keys []string
	for line := range strings.Lines(content) {
		line = strings.TrimSuffix(line, "\n")
		remark := comment.FindString(line)
		line = strings.TrimSuffix(line, remark)
		value := strings.TrimSpace(line)
		continues := keys != nil && continued.MatchString(line)
		if m := setting.FindStringSubmatch(line); m != nil && !continues {
			keys, value = splitKey(unquote(m[1])), unquote(m[2])
			if value == "" && keep(nil, line) != line { // such as index-url:https://a:b@c
				continue
			}
		}
		if value != "" {
			kept := keep(keys, value)
			if kept == "" {
				continue
			}
			at := strings.LastIndex(line, value)
			line = line[:at] + kept + line[at+len(value):]
		}
		out.WriteString(line + keep(nil, remark) + "\n")
	}
	return out.String(), nil
}

func unquote(text string) string { return strings.Trim(strings.TrimSpace(text), `"'`) }

// splitKey splits npm's @scope:registry and //host/:_authToken at their last colon.
func splitKey(key string) []string {
	if m := scopedKey.FindStringSubmatch(key); m != nil {
		return m[1:]
	}
	return []string{key}
}

// errNoCopy is for a file that was understood, and holds nothing but sign-ins.
var errNoCopy = errors.New("there is nothing to copy")

// filterNetrc only shows keep the passwords. Such a file has no copy.
func filterNetrc(content string, keep keeper) (string, error) {
	machine, fields := "", strings.Fields(content)
	for i := 1; i < len(fields); i++ {
		switch fields[i-1] {
		case "machine":
			machine = unquote(fields[i])
		case "password":
			keep([]string{"//" + machine, "password"}, unquote(fields[i]))
		}
	}
	return "", errNoCopy
}
