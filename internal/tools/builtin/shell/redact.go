package shell

import (
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"remit/internal/decide/policy"
	"remit/internal/lib/rooted"
	"remit/internal/tools/builtin/tokens"
)

const (
	// A shorter value would blank out ordinary words and numbers, unless its name marks it.
	minValue, minNamedValue = 8, 4
	maxSecretFiles          = 200
)

var (
	// setting matches NAME=value, name: value and "name": "value".
	setting     = regexp.MustCompile(`([\w./-]+)["']?\s*[=:]\s*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|([^\s{\["'].*))`)
	urlPassword = regexp.MustCompile(`://[^/:@\s]*:([^@\s]+)@`)
	// lastPassword matches in .netrc and .pgpass.
	lastPassword = regexp.MustCompile(`\bpassword\s+([^\s=:]\S*)|^(?:[^:\s]*:){4}(\S+)$`)
	plainValues  = []string{"development", "production", "localhost", "127.0.0.1", "true", "false", "null", "none"}
)

// secretValues returns what must not appear in the command's output. The gate
// redacts secret variables too, but only after the output was cut.
func (c *call) secretValues() []string {
	var values []string
	if settings := c.managerSettings(); len(c.needs.registries) > 0 || slices.ContainsFunc(settings.Files, c.opened) {
		values = slices.DeleteFunc(slices.Clone(settings.Secrets), func(value string) bool { return len(value) < minNamedValue })
	}
	values = append(values, c.gitTokens()...)
	for _, v := range c.env.Vars {
		if v.Secret && len(v.Value) >= minNamedValue {
			values = append(values, v.Value)
			isWord := func(password string) bool { return !tokens.IsDistinct(password) }
			values = append(values, slices.DeleteFunc(passwordsIn(v.Value), isWord)...)
		}
	}
	for name, value := range c.needs.vars {
		if tokens.NamesSecret(name) && len(value) >= minValue && !filepath.IsAbs(value) {
			values = append(values, value)
		}
	}
	used := slices.DeleteFunc(slices.Clone(c.report.Findings), func(f policy.Finding) bool { return f.How != policy.ByPrograms })
	for _, f := range slices.Concat(used, c.named, c.needs.findings) {
		if f.Action != policy.Run && (c.env.Scope.IsSecret(f.Target) || c.env.Scope.IsSecret(f.Path())) {
			values = append(values, valuesBelow(rooted.Resolve(f.Path()))...)
		}
	}
	return values
}

// passwordsIn returns the passwords of a text's addresses.
func passwordsIn(text string) []string {
	var passwords []string
	for _, m := range urlPassword.FindAllStringSubmatch(text, -1) {
		passwords = append(passwords, m[1])
	}
	return passwords
}

// valuesBelow returns the values in a secret file, or in a secret folder's files.
func valuesBelow(path string) []string {
	var values []string
	files := 0
	_ = filepath.WalkDir(path, func(path string, _ fs.DirEntry, _ error) error {
		files++
		if files > maxSecretFiles {
			return fs.SkipAll
		}
		if name := filepath.Base(path); !strings.HasSuffix(name, ".pub") && !strings.HasPrefix(name, "known_hosts") {
			values = append(values, valuesIn(rooted.SmallFile(rooted.Resolve(path)))...)
		}
		return nil
	})
	return values
}

var (
	// endsAsSecret matches DB_PASSWORD and apiKey, but not NEXTAUTH_URL.
	endsAsSecret = regexp.MustCompile(`(?i)(pass(word|wd|phrase)?|pwd|secret|token|key|credentials?|salt)$`)
	longRun      = regexp.MustCompile(`[A-Za-z0-9]{16,}`)
)

// sureSecretsIn returns the values of a secret file that are secrets themselves, by their names or by their
// looks. The others, such as a host's name, also stand in the project's code, where they must not be blanked.
func sureSecretsIn(content string) []string {
	named := passwordsIn(content)
	for line := range strings.Lines(content) {
		if m := setting.FindStringSubmatch(line); m != nil && endsAsSecret.MatchString(m[1]) {
			named = append(named, valuesIn(line)...)
		}
	}
	isMixed := func(run string) bool {
		return strings.ContainsAny(run, "0123456789") && strings.Trim(run, "0123456789") != ""
	}
	return append(named, slices.DeleteFunc(valuesIn(content), func(value string) bool {
		return !slices.ContainsFunc(longRun.FindAllString(value, -1), isMixed)
	})...)
}

// valuesIn picks the values from settings in the usual formats. A line that is no
// setting, such as one of a private key, is a value as a whole.
func valuesIn(content string) []string {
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
			shortest := minValue
			if tokens.NamesSecret(m[1]) {
				shortest = minNamedValue
			}
			bare, _, _ := strings.Cut(m[4], " #")
			for value := range strings.SplitSeq(m[2]+m[3]+bare, `\n`) {
				add(value, shortest)
			}
		}
		for _, m := range slices.Concat(urlPassword.FindAllStringSubmatch(line, -1), lastPassword.FindAllStringSubmatch(line, -1)) {
			add(strings.Join(m[1:], ""), minNamedValue)
		}
		if isPadded := strings.HasSuffix(line, "=="); (len(settings) == 0 || isPadded) && !strings.HasPrefix(line, "#") {
			add(strings.Trim(line, `"'`), minValue)
		}
	}
	return values
}
