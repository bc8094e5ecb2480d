package text

import (
	"bytes"
	"encoding/json"
	"strings"
)

// maxDepth bounds the nesting that is laid out, since indenting grows with its square.
const maxDepth = 32

// Indented lays JSON out for people. What is not JSON, or is nested too deeply, stays as it is.
func Indented(value []byte) string {
	var b bytes.Buffer
	if depth(value) > maxDepth || json.Indent(&b, value, "", "  ") != nil {
		return string(value)
	}
	return b.String()
}

// JSON writes a value on one line, and keeps <, > and & readable.
func JSON[T any](value T) (string, error) {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return strings.TrimSuffix(b.String(), "\n"), err
}

func depth(value []byte) (deepest int) {
	for i, level, quoted := 0, 0, false; i < len(value); i++ {
		switch c := value[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && (c == '{' || c == '['):
			level++
			deepest = max(deepest, level)
		case !quoted && (c == '}' || c == ']'):
			level--
		}
	}
	return deepest
}
