package managers

import (
	"regexp"
	"strings"
)

// Some registries take their token as a step of their address's path.

// withheldStep stands for such a token. The address stays, or the tool would turn to its public registry.
const withheldStep = "withheld"

var (
	// registryWord matches in the name of a setting that holds a registry's address.
	registryWord = regexp.MustCompile(`(?i)registr|index|url|proxy|server|links|mirror`)
	addressPath  = regexp.MustCompile(`(?:^|[\s"'=]|(?i:https?:))//[^\s/]+(/[^\s,|"'?#]*)`)
	// addressAsKey matches the start of //host/path/:always-auth=true.
	addressAsKey = regexp.MustCompile(`(?m)^\s*["']?(?:https?:)?//\S+`)

	longHex  = regexp.MustCompile(`^[0-9a-fA-F-]{32,}$`)
	commitID = regexp.MustCompile(`^[0-9a-f]{40}$`)
	longName = regexp.MustCompile(`^[\w-]{16,}$`)
	notLower = regexp.MustCompile(`[A-Z0-9]`)
)

// tokensInPaths returns the steps of a text's addresses that look random.
func tokensInPaths(text string) []string {
	var tokens []string
	for _, m := range addressPath.FindAllStringSubmatch(text, -1) {
		for step := range strings.SplitSeq(m[1], "/") {
			if looksRandom(step) {
				tokens = append(tokens, step)
			}
		}
	}
	return tokens
}

// tokensInRemark returns the tokens in a comment's addresses, if the comment is about a registry.
func tokensInRemark(remark string) []string {
	if !registryWord.MatchString(remark) && !addressAsKey.MatchString(strings.TrimLeft(remark, " \t#;")) {
		return nil
	}
	return tokensInPaths(remark)
}

// tokensInKeys returns the tokens in the addresses under which a file keeps settings.
func tokensInKeys(content string) []string {
	return tokensInPaths(strings.Join(addressAsKey.FindAllString(content, -1), " "))
}

// looksRandom tells a token from a name such as MyCompanyRegistry by its share of capitals and digits.
// A name that is mistaken for a token costs an install one card.
func looksRandom(step string) bool {
	if longHex.MatchString(step) {
		return !commitID.MatchString(step)
	}
	mixesCase := step != strings.ToLower(step) && step != strings.ToUpper(step)
	return longName.MatchString(step) && mixesCase && 4*len(notLower.FindAllString(step, -1)) >= len(step)
}
