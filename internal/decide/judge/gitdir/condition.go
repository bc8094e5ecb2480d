package gitdir

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"remit/internal/lib/rooted"
)

// condition says how far an include reaches, by "Conditional includes" in git-config(1).
func (rd *reader) condition(include Setting) Reach {
	if include.Section == "include" {
		return Applies
	}
	var holds bool
	kind, pattern, _ := strings.Cut(include.Sub, ":")
	switch kind {
	case "gitdir", "gitdir/i":
		matches := wildcard(rd.folderPattern(pattern, include.via), kind == "gitdir/i")
		holds = matches(filepath.ToSlash(rd.repo.Dir))
	case "onbranch":
		branch, _ := rd.repo.Head()
		if branch == "" || !wildcard(wholeFolder(pattern), false)(branch) {
			return Perhaps
		}
		holds = true
	case "hasconfig":
		pattern, asks := strings.CutPrefix(pattern, "remote.*.url:")
		rd.asksForRemotes = rd.asksForRemotes || asks
		holds = asks && slices.ContainsFunc(rd.remotes, wildcard(pattern, false))
	}
	switch {
	case holds:
		return Applies
	case !holdsObjects(rd.repo.Common): // a command may be about to make the repository
		return Perhaps
	}
	return Elsewhere
}

// folderPattern completes the pattern of a gitdir condition.
func (rd *reader) folderPattern(pattern, file string) string {
	switch {
	case strings.HasPrefix(pattern, "~/"):
		pattern = filepath.ToSlash(rooted.Resolve(rd.person.Home)) + pattern[1:]
	case strings.HasPrefix(pattern, "./"):
		pattern = filepath.ToSlash(filepath.Dir(rooted.Resolve(file))) + pattern[1:]
	case !filepath.IsAbs(pattern):
		pattern = "**/" + pattern
	}
	return wholeFolder(pattern)
}

// wholeFolder makes a pattern that ends in a slash match all that lies under it.
func wholeFolder(pattern string) string {
	if strings.HasSuffix(pattern, "/") {
		return pattern + "**"
	}
	return pattern
}

// wildcardPart matches one piece of a pattern: stars, a set, an escape or a character.
var wildcardPart = regexp.MustCompile(`(?s)\*+|\[[!^]?\]?(?:\[:\w+:\]|\\.|[^\]])*\]|\\?.`)

// wildcard returns the test for a pattern in which only ** crosses a slash. A broken pattern matches nothing.
func wildcard(pattern string, anyCase bool) func(string) bool {
	var expression strings.Builder
	if anyCase {
		expression.WriteString("(?i)")
	}
	expression.WriteString("(?s)^")
	for step := range strings.SplitAfterSeq(pattern, "/") {
		switch step {
		case "**":
			expression.WriteString(".*")
		case "**/":
			expression.WriteString("(?:.*/)?")
		default:
			expression.WriteString(wildcardPart.ReplaceAllStringFunc(step, partExpression))
		}
	}
	compiled, err := regexp.Compile(expression.String() + "$")
	return func(s string) bool { return err == nil && compiled.MatchString(s) }
}

// partExpression translates one match of wildcardPart into a regular expression.
func partExpression(part string) string {
	switch {
	case part[0] == '*':
		return "[^/]*"
	case part == "?":
		return "[^/]"
	case strings.HasPrefix(part, "[!"):
		return "[^" + part[2:]
	case part[0] == '[':
		return part
	}
	return regexp.QuoteMeta(strings.TrimPrefix(part, `\`))
}
