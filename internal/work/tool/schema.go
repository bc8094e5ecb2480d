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
	defer recoverInto(&err)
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
		steps, err := g.steps(s, maxDepth)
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
	defer recoverInto(&err)
	return schema.Validate(value)
}

// recoverInto turns a panic of the validator into an error. Call it with defer.
func recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the validator failed: %v", cause)
	}
}

const (
	// maxSteps bounds how many parts of a schema may apply along one path into the arguments.
	maxSteps = 100_000
	// maxDepth is how far into the arguments those are counted.
	maxDepth = 3
)

// A graph holds a schema's parts. The validator follows references blindly: a
// circle of them would overflow the stack, which no recover survives.
type graph struct {
	places map[string]*jsonschema.Schema // by the reference that names each
	nodes  map[*jsonschema.Schema]*node
}

type node struct {
	same  []*jsonschema.Schema // the parts that apply to the same value
	inner []*jsonschema.Schema // the parts that apply to the values in it
	steps [maxDepth + 1]int    // by depth: 0 if not known yet, or beingCounted
}

const beingCounted = -1

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")

// add adds a schema and all of its parts. Place is the reference that names it.
func (g graph) add(place string, s *jsonschema.Schema) {
	n := new(node)
	g.places[place], g.nodes[s] = s, n
	g.nameOnce(s)
	dropUncheckable(s)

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
			one(into, keyword+"/"+pointerEscaper.Replace(name), part)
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

// nameOnce leaves a schema only the names that mean one thing, both to this graph and to the validator.
func (g graph) nameOnce(s *jsonschema.Schema) {
	s.ID, s.DynamicRef, s.DynamicAnchor = "", "", ""
	if s.Anchor == "" {
		return
	}
	if g.places["#"+s.Anchor] != nil {
		s.Anchor = ""
		return
	}
	g.places["#"+s.Anchor] = s
}

// dropUncheckable removes the rules by which the validator would refuse arguments that the tool accepts.
func dropUncheckable(s *jsonschema.Schema) {
	// Schemas made by zod require what has a default, and their tools do not.
	s.Required = slices.DeleteFunc(s.Required, func(name string) bool {
		property := s.Properties[name]
		return property != nil && property.Default != nil
	})
	if !isPattern(s.Pattern) {
		s.Pattern = ""
	}
	for pattern := range s.PatternProperties {
		if !isPattern(pattern) { // then nobody can tell which properties are additional
			s.PatternProperties = nil
			s.AdditionalProperties = nil
			s.UnevaluatedProperties = nil
		}
	}
}

func isPattern(pattern string) bool {
	_, err := regexp.Compile(pattern)
	return err == nil
}

// steps counts the parts that apply to a value and, down to that depth, to the costliest value in it.
func (g graph) steps(s *jsonschema.Schema, depth int) (int, error) {
	n := g.nodes[s]
	if n.steps[depth] == beingCounted {
		return 0, errors.New("its references go in a circle")
	}
	if n.steps[depth] > 0 {
		return n.steps[depth], nil
	}

	n.steps[depth] = beingCounted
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
