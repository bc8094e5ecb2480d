package text

import (
	"bytes"
	"encoding/json"
	"fmt"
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
	if err := encoder.Encode(value); err != nil {
		return "", fmt.Errorf("writing JSON: %w", err)
	}
	return strings.TrimSuffix(b.String(), "\n"), nil
}

// depth returns how deep the objects and arrays in a JSON text nest.
func depth(value []byte) int {
	level, deepest := 0, 0
	quoted := false
	for i := 0; i < len(value); i++ {
		c := value[i]
		switch {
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
