package connector

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"remit/internal/lib/text"
	"remit/internal/work/tool"
)

// The limits of what a connector lists.
const (
	maxTools       = 1000
	maxListing     = 8 << 20
	maxDefinition  = 128 << 10
	maxDescription = 8 << 10
)

// A definition is one tool of a listing, as JSON. Only its name is known to make sense.
type definition struct{ name, json string }

// newDefinition keeps the parts of a listed tool that agents or the gate rely on. It reports false if it has no usable name.
func newDefinition(raw json.RawMessage) (definition, bool) {
	var parts struct {
		Name         string          `json:"name"`
		Title        json.RawMessage `json:"title,omitempty"`
		Description  json.RawMessage `json:"description,omitempty"`
		InputSchema  json.RawMessage `json:"inputSchema,omitempty"`
		OutputSchema json.RawMessage `json:"outputSchema,omitempty"`
		Annotations  json.RawMessage `json:"annotations,omitempty"`
		Oversized    bool            `json:"oversized,omitempty"`
	}
	if json.Unmarshal(raw, &parts) != nil || parts.Name == "" || len(parts.Name) > 256 || notText(parts.Name) {
		return definition{}, false
	}
	if len(raw) > maxDefinition {
		parts.Title = nil
		parts.Description = nil
		parts.InputSchema = nil
		parts.OutputSchema = nil
		parts.Annotations = nil
		parts.Oversized = true
	}
	return definition{parts.Name, text.Storable(encode(parts))}, true
}

// canonical spells a definition in one way, with a line for each value, so that another spelling is no change.
func canonical(definition string) string {
	var value any // any JSON
	decoder := json.NewDecoder(strings.NewReader(definition))
	decoder.UseNumber()
	if decoder.Decode(&value) != nil {
		return definition
	}
	return text.Indented([]byte(encode(value))) + "\n"
}

func same(a, b string) bool { return a == b || canonical(a) == canonical(b) }

// A declaration is a definition that has been read.
type declaration struct {
	Title        string          `json:"title"`
	Description  string          `json:"description"`
	InputSchema  json.RawMessage `json:"inputSchema"`
	OutputSchema json.RawMessage `json:"outputSchema"`
	Annotations  tool.Hints      `json:"annotations"`
	Oversized    bool            `json:"oversized"`
}

// keywords is a schema, or other JSON whose parts are passed on as they came.
type keywords = map[string]json.RawMessage

// objectSchema returns the keywords of a schema that MCP's clients would take for a tool's.
func objectSchema(raw json.RawMessage) (keywords, bool) {
	var schema keywords
	if json.Unmarshal(raw, &schema) != nil || string(schema["type"]) != `"object"` {
		return nil, false
	}
	var shape struct {
		Properties map[string]keywords `json:"properties"`
		Required   []string            `json:"required"`
	}
	if json.Unmarshal(raw, &shape) != nil || string(schema["properties"]) == "null" || string(schema["required"]) == "null" {
		return nil, false
	}
	return schema, true
}

// spec returns the tool as agents see it.
func (d declaration) spec() (tool.Spec, error) {
	if d.Oversized {
		return tool.Spec{}, fmt.Errorf("its definition holds more than %d KiB", maxDefinition>>10)
	}
	schema, ok := objectSchema(d.InputSchema)
	if !ok {
		return tool.Spec{}, errors.New(`its input schema is not one of "type": "object", with a schema for each property`)
	}
	spec := tool.Spec{
		Title:       d.Title,
		Description: text.Storable(text.Cut(d.Description, maxDescription)),
		Schema:      d.InputSchema,
		Annotations: d.Annotations.Annotations(),
	}
	if _, ok := objectSchema(d.OutputSchema); ok {
		if _, err := tool.Check(tool.Tool{Spec: tool.Spec{Schema: d.OutputSchema}}); err == nil {
			spec.OutputSchema = d.OutputSchema
		}
	}
	if fitForProviders(schema) {
		spec.Schema = json.RawMessage(encode(schema))
		spec.DeclaredSchema = d.InputSchema
	}
	return spec, nil
}

// fitForProviders changes a schema for which a model's provider would refuse the whole request: one with
// no properties, or with certain keywords at its top. It reports whether it has changed anything.
func fitForProviders(schema keywords) bool {
	moved := keywords{}
	for _, keyword := range []string{"oneOf", "anyOf", "allOf", "not", "enum"} {
		if value, ok := schema[keyword]; ok {
			moved[keyword] = value
			delete(schema, keyword)
		}
	}
	if len(moved) > 0 {
		schema["description"] = json.RawMessage(encode("The arguments must also fit this schema: " + encode(moved)))
	}
	lacksProperties := schema["properties"] == nil
	if lacksProperties {
		schema["properties"] = json.RawMessage("{}")
	}
	return len(moved) > 0 || lacksProperties
}
