package shell

import (
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/decide/policy"
	"remit/internal/lib/rooted"
	"remit/internal/tools/builtin/tokens"
	"remit/internal/work/tool"
)

// maxSecretFiles bounds the secret files that are read for their values, or asked about, in one step.
const maxSecretFiles = 200

// secretValues returns what must not appear in the command's output. The gate
// redacts secret variables too, but only after the output was cut.
func (c *call) secretValues() []string {
	var values []string
	if settings := c.managerSettings(); len(c.signIns.registries) > 0 || slices.ContainsFunc(settings.Files, c.opened) {
		values = slices.DeleteFunc(slices.Clone(settings.Secrets), func(value string) bool { return len(value) < tokens.MinNamedValue })
	}
	values = append(values, c.gitTokens()...)
	for _, v := range c.env.Vars {
		if v.Secret && len(v.Value) >= tokens.MinNamedValue {
			values = append(values, v.Value)
			isWord := func(password string) bool { return !tokens.IsDistinct(password) }
			values = append(values, slices.DeleteFunc(tokens.PasswordsIn(v.Value), isWord)...)
		}
	}
	for name, value := range c.signIns.vars {
		if tokens.NamesSecret(name) && len(value) >= tokens.MinValue && !filepath.IsAbs(value) {
			values = append(values, value)
		}
	}
	used := slices.DeleteFunc(slices.Clone(c.report.Findings), func(f policy.Finding) bool { return f.How != policy.ByPrograms })
	for _, f := range slices.Concat(used, c.named, c.signIns.findings) {
		if f.Action != policy.Run && c.isSecret(f) {
			values = append(values, valuesBelow(rooted.Resolve(f.Path()))...)
		}
	}
	return values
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
			values = append(values, tokens.ValuesIn(rooted.SmallFile(rooted.Resolve(path)))...)
		}
		return nil
	})
	return values
}

// handedOut returns what is secret in the files that the workspace's programs have been given, or are
// remembered as allowed, since a program may have written it to a log or a copy. It skips the files that the call may show.
func handedOut(env tool.Env, mayShow func(file string) bool) tokens.Set {
	set := tokens.Set{}
	for _, file := range sortedSet(slices.Concat(env.Given, env.Allowed)) {
		if !mayShow(file) {
			maps.Copy(set, sureSecretsOf(file))
		}
	}
	return set
}

// sureSecretsOf returns the values of a secret file that are hidden wherever they turn up.
func sureSecretsOf(file string) tokens.Set {
	content := textOf(file)
	return tokens.NewSet(content, tokens.SureSecretsIn(content))
}
