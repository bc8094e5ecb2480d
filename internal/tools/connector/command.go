package connector

import (
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"remit/internal/lib/fault"
)

// SplitCommand reads a command as it is typed into a form. Quotes work as in a shell, and nothing is expanded.
func SplitCommand(line string) ([]string, error) {
	var words []string
	line = strings.ReplaceAll(line, "\r\n", "\n")
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(line)) {
		if err != nil {
			return nil, unreadableCommand(err)
		}
		fields, err := expand.Fields(&expand.Config{Env: expand.ListEnviron(), NoUnset: true}, word)
		if err != nil {
			return nil, unreadableCommand(err)
		}
		words = append(words, fields...)
	}
	return words, nil
}

func unreadableCommand(err error) error {
	return fault.Invalid("the command cannot be read: %v", err).WithHint(
		"Give one program and its arguments. No shell runs it, so write out variables, and put special characters in single quotes.")
}

// JoinCommand is the reverse of SplitCommand.
func JoinCommand(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i], _ = syntax.Quote(word, syntax.LangBash) // it fails only for NUL, which no stored command holds
	}
	return strings.Join(quoted, " ")
}
