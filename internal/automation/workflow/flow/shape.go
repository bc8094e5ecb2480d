package flow

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A Type is what kind of value something is.
type Type string

// The types.
const (
	Text    Type = "text"
	Number  Type = "number"
	Boolean Type = "boolean"
	List    Type = "list"
	Object  Type = "object"
	Any     Type = "any"
)

// A Shape describes a value: the JSON that an agent must give, or what an expression can use.
type Shape struct {
	Type   Type    `json:"type"`
	Item   *Shape  `json:"item,omitempty"`   // of a list
	Fields []Field `json:"fields,omitempty"` // of an object
}

// A Field is one key of an object.
type Field struct {
	Name  string `json:"name"`
	Shape Shape  `json:"shape"`
}

var identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// keywords cannot stand after a dot in CEL.
var keywords = []string{"in", "true", "false", "null"}

func (r reading) shape(to **Shape) field {
	return func(key string, n *yaml.Node) {
		shape, err := shapeOf(n)
		if err != nil {
			r.fault(key, "%v", err)
			shape = Shape{Type: Any} // so that its uses add no faults
		}
		*to = &shape
	}
}

// ParseShape reads a shape as Shape.String writes it.
func ParseShape(source string) (Shape, error) {
	doc, err := document(source)
	if err != nil {
		return Shape{}, err
	}
	return shapeOf(doc.Content[0])
}

func shapeOf(n *yaml.Node) (s Shape, _ error) {
	switch t := Type(strings.ToLower(n.Value)); {
	case t == "string":
		return Shape{Type: Text}, nil
	case t == Text || t == Number || t == Boolean || t == Any:
		return Shape{Type: t}, nil
	case n.Kind == yaml.SequenceNode && len(n.Content) == 1:
		item, err := shapeOf(n.Content[0])
		if err != nil {
			return Shape{}, err
		}
		return Shape{Type: List, Item: &item}, nil
	case n.Kind != yaml.MappingNode || len(n.Content) == 0 || len(n.Content) > 2*maxFields:
		return s, fmt.Errorf("a shape is text, number, boolean, any, a list such as [text], "+
			"or up to %d fields such as {title: text, tags: [text]}", maxFields)
	}
	for pair := range slices.Chunk(n.Content, 2) {
		name := pair[0].Value
		if _, twice := s.field(name); twice || !identifier.MatchString(name) || slices.Contains(keywords, name) {
			return s, fmt.Errorf("the field %.60q needs a name of its own, of letters, digits and _", name)
		}
		shape, err := shapeOf(pair[1])
		if err != nil {
			return s, err
		}
		s.Fields = append(s.Fields, Field{name, shape})
	}
	s.Type = Object
	return s, nil
}

const maxFields = 100

func (s Shape) field(name string) (Shape, bool) {
	if i := slices.IndexFunc(s.Fields, func(f Field) bool { return f.Name == name }); i >= 0 {
		return s.Fields[i].Shape, true
	}
	return Shape{}, false
}

func (s Shape) names() (names []string) {
	for _, f := range s.Fields {
		names = append(names, f.Name)
	}
	return names
}

// String returns the shape as YAML on one line.
func (s Shape) String() string { return s.words("%s: %s", "[%s]", "%s") }

// Example shows a model what JSON is wanted.
func (s Shape) Example() string { return s.words("%q: %s", "[%s, …]", "<%s>") }

func (s Shape) words(field, list, scalar string) string {
	switch s.Type {
	case List:
		return fmt.Sprintf(list, s.Item.words(field, list, scalar))
	case Object:
		parts := make([]string, len(s.Fields))
		for i, f := range s.Fields {
			parts[i] = fmt.Sprintf(field, f.Name, f.Shape.words(field, list, scalar))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return fmt.Sprintf(scalar, s.Type)
}

var fenced = regexp.MustCompile("(?s)```(?:json|JSON)?[ \t]*\n(.*?)\n[ \t]*```")

// Extract returns the JSON of a model's answer, which may stand in a code block, or says how it fails to fit the shape.
func (s Shape) Extract(answer string) (string, error) {
	if blocks := fenced.FindAllStringSubmatch(answer, 2); len(blocks) == 1 && !json.Valid([]byte(answer)) {
		answer = blocks[0][1]
	}
	value, err := Decode(answer)
	if err != nil {
		return "", errors.New("it is not one JSON value")
	}
	if err := s.fits("it", value); err != nil {
		return "", err
	}
	return strings.TrimSpace(answer), nil
}

func (s Shape) fits(name string, value any) error {
	got := Any
	switch value.(type) {
	case string:
		got = Text
	case int64, float64:
		got = Number
	case bool:
		got = Boolean
	case []any:
		got = List
	case map[string]any:
		got = Object
	}
	if s.Type == Any {
		return nil
	}
	if got != s.Type {
		return fmt.Errorf("%s must be %s", name, s.Example())
	}
	items, _ := value.([]any)
	for i, item := range items {
		if err := s.Item.fits(fmt.Sprintf("item %d of %s", i+1, name), item); err != nil {
			return err
		}
	}
	fields, _ := value.(map[string]any)
	for _, f := range s.Fields {
		if err := f.Shape.fits(fmt.Sprintf("%q", f.Name), fields[f.Name]); err != nil {
			return err
		}
	}
	return nil
}

// Zero returns the value of a step that has not run: empty, with every field.
func (s Shape) Zero() any {
	switch s.Type {
	case Text:
		return ""
	case Number:
		return int64(0)
	case Boolean:
		return false
	case List:
		return []any{}
	case Object:
		fields := map[string]any{}
		for _, f := range s.Fields {
			fields[f.Name] = f.Shape.Zero()
		}
		return fields
	}
	return nil
}

// Decode reads JSON for expressions. Whole numbers become integers, so that a long id keeps its digits.
func Decode(source string) (value any, _ error) {
	decoder := json.NewDecoder(strings.NewReader(source))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("more follows the JSON value")
	}
	return numbered(value), nil
}

func numbered(value any) any {
	switch v := value.(type) {
	case json.Number:
		if whole, err := v.Int64(); err == nil {
			return whole
		}
		if fraction, err := v.Float64(); err == nil {
			return fraction
		}
		return v.String()
	case []any:
		for i := range v {
			v[i] = numbered(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = numbered(v[key])
		}
	}
	return value
}
