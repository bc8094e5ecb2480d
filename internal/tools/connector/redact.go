package connector

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// minSecret is the length below which hiding a value would garble ordinary results.
const minSecret = 4

// redactor hides a connector's secrets, also where they stand in JSON within a text. It is nil if there are none.
func (l *link) redactor() *strings.Replacer {
	names := map[string]string{l.secrets.Token: "token", l.secrets.ClientSecret: "client secret", l.oauth.accessToken(): "token"}
	for name, value := range l.secrets.Variables {
		names[value] = name
	}
	var pairs []string
	// The longest first, in case one value holds another.
	for _, value := range slices.SortedFunc(maps.Keys(names), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		if len(value) >= minSecret {
			escaped, hidden := encode(value), "[secret "+names[value]+"]"
			pairs = append(pairs, escaped[1:len(escaped)-1], hidden, value, hidden)
		}
	}
	if pairs == nil {
		return nil
	}
	return strings.NewReplacer(pairs...)
}

func (l *link) redact(s string) string {
	if r := l.redactor(); r != nil {
		return r.Replace(s)
	}
	return s
}

// redactJSON hides the secrets in every string of a result, but for its pictures and files.
func (l *link) redactJSON(raw json.RawMessage) json.RawMessage {
	r := l.redactor()
	if r == nil {
		return raw
	}
	found := false
	var walk func(value any) any // of any JSON
	walk = func(value any) any {
		switch v := value.(type) {
		case string:
			hidden := r.Replace(v)
			found = found || hidden != v
			return hidden
		case []any:
			for i := range v {
				v[i] = walk(v[i])
			}
		case map[string]any:
			for name, inner := range v {
				if name != "blob" && (name != "data" || v["mimeType"] == nil) {
					v[name] = walk(inner)
				}
			}
		}
		return value
	}
	var value any
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // it came as JSON
	value = walk(value)
	if !found {
		return raw
	}
	return json.RawMessage(encode(value))
}
