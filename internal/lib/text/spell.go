package text

import (
	"strconv"
	"unicode/utf8"
)

// Spelled returns a file's name in a form that JSON and pages can carry.
// A name that is not UTF-8 has its bytes spelled out, as in caf\xe9.
func Spelled(name string) string {
	if utf8.ValidString(name) {
		return name
	}
	quoted := strconv.Quote(name)
	return quoted[1 : len(quoted)-1]
}

// Unspelled is the reverse of Spelled.
func Unspelled(name string) string {
	raw, err := strconv.Unquote(`"` + name + `"`)
	if err != nil || utf8.ValidString(raw) {
		return name
	}
	return raw
}
