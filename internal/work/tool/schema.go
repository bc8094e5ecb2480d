package tool

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// compile makes a validator of a schema that anyone may have written. What the
// validator cannot do, such as a pattern that looks ahead, is left to the tool.
func compile(raw json.RawMessage) (_ *jsonschema.Resolved, err error) {
	defer unpanic(&err)
	root := new(jsonschema.Schema)
	if err := json.Unmarshal(raw, root); err != nil {
		return nil, err
	}
	if strings.Contains(root.Schema, "/draft-0") {
		root.Schema = "http://json-schema.org/draft-07/schema#"
	} else {
		root.Schema = ""
	}
	g := graph{places: map[string]*jsonschema.Schema{}, nodes: map[*jsonschema.Schema]*node{}}
	g.add("#", root)
	for _, s := range g.places {
		steps, err := g.steps(s, 3)
		if err != nil {
			return nil, err
		}
		if steps >= maxSteps {
			return nil, errors.New("it takes too long to check arguments against it")
		}
	}
	return root.Resolve(nil)
}

func validate(schema *jsonschema.Resolved, value any) (err error) {
	defer unpanic(&err)
	return schema.Validate(value)
}

func unpanic(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the validator failed: %v", cause)
	}
}

// maxSteps bounds how many parts of a schema may apply along one path into the arguments.
const maxSteps = 100_000

// A graph holds a schema's parts. The validator follows references blindly: a
// circle of them would overflow the stack, which no recover survives.
type graph struct {
	places map[string]*jsonschema.Schema // by the reference that names each
	nodes  map[*jsonschema.Schema]*node
}

type node struct {
	same, inner []*jsonschema.Schema // the parts that apply to the same value, and to the values in it
	steps       [4]int               // by depth: 0 if not known yet, -1 while being counted
}

var pointerPart = strings.NewReplacer("~", "~0", "/", "~1")

func (g graph) add(place string, s *jsonschema.Schema) {
	n := new(node)
	g.places[place], g.nodes[s] = s, n
	s.ID, s.DynamicRef, s.DynamicAnchor = "", "", "" // so a reference means one thing, to us and to the validator
	if s.Anchor != "" {
		if g.places["#"+s.Anchor] == nil {
			g.places["#"+s.Anchor] = s
		} else {
			s.Anchor = ""
		}
	}
	// Schemas made by zod require what has a default, and their tools do not.
	s.Required = slices.DeleteFunc(s.Required, func(name string) bool { return s.Properties[name] != nil && s.Properties[name].Default != nil })
	if !isPattern(s.Pattern) {
		s.Pattern = ""
	}
	for pattern := range s.PatternProperties {
		if !isPattern(pattern) {
			s.PatternProperties = nil
			s.AdditionalProperties = nil
			s.UnevaluatedProperties = nil
		}
	}

	var unused []*jsonschema.Schema
	one := func(into *[]*jsonschema.Schema, keyword string, part *jsonschema.Schema) {
		if part != nil {
			*into = append(*into, part)
			g.add(place+"/"+keyword, part)
		}
	}
	list := func(into *[]*jsonschema.Schema, keyword string, parts []*jsonschema.Schema) {
		for i, part := range parts {
			one(into, keyword+"/"+strconv.Itoa(i), part)
		}
	}
	named := func(into *[]*jsonschema.Schema, keyword string, parts map[string]*jsonschema.Schema) {
		for name, part := range parts {
			one(into, keyword+"/"+pointerPart.Replace(name), part)
		}
	}
	list(&n.same, "allOf", s.AllOf)
	list(&n.same, "anyOf", s.AnyOf)
	list(&n.same, "oneOf", s.OneOf)
	one(&n.same, "not", s.Not)
	one(&n.same, "if", s.If)
	one(&n.same, "then", s.Then)
	one(&n.same, "else", s.Else)
	named(&n.same, "dependentSchemas", s.DependentSchemas)
	named(&n.same, "dependencies", s.DependencySchemas)
	named(&n.inner, "properties", s.Properties)
	named(&n.inner, "patternProperties", s.PatternProperties)
	one(&n.inner, "additionalProperties", s.AdditionalProperties)
	one(&n.inner, "unevaluatedProperties", s.UnevaluatedProperties)
	one(&n.inner, "propertyNames", s.PropertyNames)
	one(&n.inner, "items", s.Items)
	list(&n.inner, "items", s.ItemsArray)
	list(&n.inner, "prefixItems", s.PrefixItems)
	one(&n.inner, "additionalItems", s.AdditionalItems)
	one(&n.inner, "unevaluatedItems", s.UnevaluatedItems)
	one(&n.inner, "contains", s.Contains)
	named(&unused, "$defs", s.Defs)
	named(&unused, "definitions", s.Definitions)
}

func isPattern(pattern string) bool {
	_, err := regexp.Compile(pattern)
	return err == nil
}

// steps counts the parts that apply to a value and, down to that depth, to the costliest value in it.
func (g graph) steps(s *jsonschema.Schema, depth int) (int, error) {
	n := g.nodes[s]
	if n.steps[depth] < 0 {
		return 0, errors.New("its references go in a circle")
	} else if n.steps[depth] > 0 {
		return n.steps[depth], nil
	}
	n.steps[depth] = -1
	same := n.same
	if s.Ref != "" {
		place, err := url.PathUnescape(s.Ref)
		if err != nil || g.places[place] == nil {
			return 0, fmt.Errorf("it refers to %.100q, which is no part of it", s.Ref)
		}
		same = append(slices.Clip(same), g.places[place])
	}
	total, costliest := 1, 0
	for _, part := range same {
		steps, err := g.steps(part, depth)
		if err != nil {
			return 0, err
		}
		total = min(total+steps, maxSteps)
	}
	for i := 0; depth > 0 && i < len(n.inner); i++ {
		steps, err := g.steps(n.inner[i], depth-1)
		if err != nil {
			return 0, err
		}
		costliest = max(costliest, steps)
	}
	n.steps[depth] = min(total+costliest, maxSteps)
	return n.steps[depth], nil
}
