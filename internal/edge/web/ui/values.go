package ui

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"remit/internal/lib/text"
)

// An Option is one entry of a menu.
type Option struct{ Value, Label string }

// ChatTitle names a conversation, which has no title until its first message.
func ChatTitle(title string) string { return text.Line(cmp.Or(title, "New chat")) }

// BlankZero is the value of a field in which a blank stands for 0.
func BlankZero(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

// OrNone lists the items with commas, or says "none".
func OrNone[T ~string](items []T) string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = string(item)
	}
	return cmp.Or(strings.Join(words, ", "), "none")
}

// ChoicesWith returns the usual numbers of a menu and the chosen one, in order.
func ChoicesWith(chosen int, usual ...int) []int {
	return slices.Compact(slices.Sorted(slices.Values(append(usual, chosen))))
}
