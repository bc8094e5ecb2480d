// Package tokens finds the tokens that people keep in a project's settings, such as a password in
// the address of a git remote. These files are no secrets as a whole, so agents read and edit the rest.
package tokens

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/builtin/shell/managers"
	"remit/internal/judge/gitdir"
)

// Marker stands in a result where a secret stood.
const Marker = "[redacted]"

// ErrMarker refuses a change that would put the marker in the place of a token.
var ErrMarker = fmt.Errorf("%s stands for a token that is hidden from you, and the file does not hold that word; "+
	"change only the text beside it", Marker)

// shortest keeps ordinary words and numbers in sight.
const shortest = 4

// MayHold reports, by its name, whether a file is one of a project's settings.
func MayHold(path string) bool { return isGitSettings(path) || managers.IsProjectFile(path) }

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

// In returns the tokens in the text of a file, from the longest. A file of any other name has none.
func In(path, content string) []string {
	found := managers.SecretsIn(path, content)
	if isGitSettings(path) {
		found = gitdir.TokensIn(content)
	}
	found = slices.DeleteFunc(found, func(token string) bool { return len(token) < shortest })
	slices.SortFunc(found, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return found
}

// Replace puts a text in the place of each token.
func Replace(content string, tokens []string, replacement string) string {
	for _, token := range tokens {
		content = strings.ReplaceAll(content, token, replacement)
	}
	return content
}

// Hide returns the text of a file as the model may see it.
func Hide(path, content string) string { return Replace(content, In(path, content), Marker) }
