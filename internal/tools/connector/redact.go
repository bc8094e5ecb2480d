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
func (pl *pool) redactor() *strings.Replacer {
	names := map[string]string{ // by the value that they stand for
		pl.secrets.Token:        "token",
		pl.secrets.ClientSecret: "client secret",
		pl.oauth.accessToken():  "token",
	}
	for name, value := range pl.secrets.Variables {
		names[value] = name
	}
	var pairs []string
	// The longest first, in case one value holds another.
	for _, value := range slices.SortedFunc(maps.Keys(names), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		if len(value) >= minSecret {
			quoted := encode(value)
			escaped := quoted[1 : len(quoted)-1]
			hidden := "[secret " + names[value] + "]"
			pairs = append(pairs, escaped, hidden, value, hidden)
		}
	}
	if pairs == nil {
		return nil
	}
	return strings.NewReplacer(pairs...)
}

func (pl *pool) redact(s string) string {
	if r := pl.redactor(); r != nil {
		return r.Replace(s)
	}
	return s
}

// redactJSON hides the secrets in every string of a result, but for its pictures and files.
func (pl *pool) redactJSON(raw json.RawMessage) json.RawMessage {
	r := pl.redactor()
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
				isBinary := name == "blob" || name == "data" && v["mimeType"] != nil
				if !isBinary {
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
