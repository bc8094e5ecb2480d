// Package tokens finds tokens and passwords in text, and hides them.
//
// People keep tokens in a project's settings, such as a password in the address of a git remote. These
// files are no secrets as a whole, so agents read and edit the rest. In finds such a file's tokens, and
// values.go finds the values in a file that is a secret as a whole. A Set hides either in other texts.
package tokens

import (
	"path/filepath"
	"regexp"
	"strings"

	"remit/internal/decide/judge/gitdir"
	"remit/internal/tools/builtin/shell/managers"
)

var (
	// manifest matches the files that list dependencies, in which only an address may hold a token.
	manifest = regexp.MustCompile(`/(package(-lock)?\.json|pnpm-lock\.yaml|(yarn|uv|poetry)\.lock|pyproject\.toml|(Pip|Gem)file(\.lock)?|` +
		`([\w-]*requirements/?|constraints)[\w.-]*\.(txt|in))$`)
	// signIn matches the password in an address, or a token in the place of its user.
	signIn = regexp.MustCompile(`://(?:[^\s/:@"']*:([^\s/@"'$<{][^\s/@"']*)|([\w-]{24,}))@`)
)

// MayHold reports, by its name, whether a file is one of a project's settings or manifests.
func MayHold(path string) bool {
	return isGitSettings(path) || managers.IsProjectFile(path) || isManifest(path)
}

func isManifest(path string) bool {
	switch filepath.Ext(path) { // most files are told by that alone, which is quicker
	case "", ".json", ".yaml", ".lock", ".toml", ".txt", ".in":
		return manifest.MatchString(filepath.ToSlash(path))
	}
	return false
}

// isGitSettings holds for the settings of a repository, of its submodules and work trees, and for .gitmodules.
func isGitSettings(path string) bool {
	switch filepath.Base(path) {
	case "config", "config.worktree":
		return strings.Contains(filepath.ToSlash(path), ".git/")
	case ".gitmodules":
		return true
	}
	return false
}

// In returns the tokens in the text of a file. A file of any other name has none.
func In(path, content string) Set {
	if !MayHold(path) {
		return nil
	}
	values := managers.SecretsIn(path, content)
	if isGitSettings(path) {
		values = gitdir.TokensIn(content)
	}
	for _, m := range signIn.FindAllStringSubmatch(content, -1) { // also in a comment, and in a file that is broken
		password, user := m[1], m[2]
		userIsInPath := user != "" && strings.Contains(content, "/"+user+"/") // then it is a name, and no token
		if !userIsInPath {
			values = append(values, password+user)
		}
	}
	return NewSet(content, values)
}
