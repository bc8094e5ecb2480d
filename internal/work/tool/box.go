package tool

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/google/jsonschema-go/jsonschema"

	"remit/internal/lib/text"
)

// MaxArgs is the most bytes that a call's arguments may hold.
const MaxArgs = 4 << 20

// A Box holds the tools that agents are offered. Only the gate prepares calls
// with it. It is safe for concurrent use, and reading it takes no lock.
type Box struct {
	builtIn []Ready
	current atomic.Pointer[contents]
}

// contents are a box's tools at one moment. They never change: Offer replaces them.
type contents struct {
	specs  []Spec
	byName map[string]Ready
}

// A Ready tool is one whose schema has been found usable.
type Ready struct {
	tool   Tool
	schema *jsonschema.Resolved
	digest string
}

// Check makes a tool ready for a box, or says what is wrong with its schema. It fetches nothing that the schema refers to.
func Check(t Tool) (Ready, error) {
	resolved, err := compile(t.WholeSchema())
	if err != nil {
		return Ready{}, fmt.Errorf("the schema of %s: %w", t.Name, err)
	}
	definition, err := json.Marshal(t.Spec)
	if err != nil {
		return Ready{}, fmt.Errorf("the definition of %s: %w", t.Name, err)
	}
	hash := fmt.Sprintf("%x", sha256.Sum256(definition))[:16]
	return Ready{tool: t, schema: resolved, digest: cmp.Or(t.Revision, hash)}, nil
}

// NewBox returns a box of the built-in tools, in that order.
func NewBox(tools ...Tool) (*Box, error) {
	b := new(Box)
	for _, t := range tools {
		ready, err := Check(t)
		if err != nil {
			return nil, err
		}
		b.builtIn = append(b.builtIn, ready)
	}
	b.Offer(nil)
	return b, nil
}

// Offer replaces, in one step, all the tools that follow the built-in ones. Of two with one name, the first stays.
func (b *Box) Offer(tools []Ready) {
	next := &contents{byName: map[string]Ready{}}
	for _, t := range slices.Concat(b.builtIn, tools) {
		if _, taken := next.byName[t.tool.Name]; !taken {
			next.byName[t.tool.Name] = t
			next.specs = append(next.specs, t.tool.Spec)
		}
	}
	b.current.Store(next)
}

// Specs returns the tools' definitions.
func (b *Box) Specs() []Spec { return slices.Clone(b.current.Load().specs) }

// Names returns the names of all tools, and of those that a saved agent or a task gets unless others are chosen.
func (b *Box) Names() (all, usual []string) {
	for _, spec := range b.current.Load().specs {
		all = append(all, spec.Name)
		if spec.isUsual() {
			usual = append(usual, spec.Name)
		}
	}
	return all, usual
}

// Spec returns one tool's definition.
func (b *Box) Spec(name string) (Spec, bool) {
	t, ok := b.current.Load().byName[name]
	return t.tool.Spec, ok
}

// Digest identifies a tool's definition. It is empty for a tool that does not exist.
func (b *Box) Digest(name string) string { return b.current.Load().byName[name].digest }

// Prepare checks a call's arguments against its tool's schema, and has the tool plan it.
// The text of an error goes to the model.
func (b *Box) Prepare(ctx context.Context, env Env, name string, args []byte) (Plan, error) {
	tools := b.current.Load()
	t, ok := tools.byName[name]
	if !ok {
		return Plan{}, tools.errNoSuchTool(name)
	}
	if len(args) > MaxArgs {
		return Plan{}, fmt.Errorf("the arguments hold more than %d MiB; do it in smaller steps", MaxArgs>>20)
	}
	var parsed any // a schema describes any JSON
	if err := json.Unmarshal(args, &parsed); err != nil {
		return Plan{}, fmt.Errorf("the arguments are not valid JSON: %w", err)
	}
	if err := validate(t.schema, parsed); err != nil {
		return Plan{}, fmt.Errorf("the arguments do not fit %s: %s", name, strings.TrimPrefix(err.Error(), "validating root: "))
	}
	return t.tool.Prepare(ctx, env, args)
}

func (c *contents) errNoSuchTool(name string) error {
	names := make([]string, len(c.specs))
	for i, spec := range c.specs {
		names[i] = spec.Name
	}
	return fmt.Errorf("there is no tool %q; the tools are %s", name, text.Shorten(strings.Join(names, ", "), 2000))
}
