package flow

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"remit/internal/lib/text"

	"go.yaml.in/yaml/v3"
)

// The limits of a document with its aliases written out. They are far above what MaxSteps and MaxDepth need.
const (
	maxNodes     = 50_000
	maxNodeDepth = 60
)

// Tidy gives a source one kind of line end, and no byte order mark.
func Tidy(source string) string {
	return text.LineEnds(strings.TrimPrefix(source, "\ufeff"))
}

// document returns the one YAML document of a source, with its aliases written out.
func document(source string) (*yaml.Node, error) {
	if len(source) > MaxSource {
		return nil, Fault{Line: 1, Message: fmt.Sprintf("a workflow holds at most %d MiB", MaxSource>>20)}
	}
	source = Tidy(source)
	decoder := yaml.NewDecoder(strings.NewReader(source))
	var doc yaml.Node
	err := decoder.Decode(&doc)
	if errors.Is(err, io.EOF) {
		return nil, Fault{Line: 1, Message: "the workflow is empty"}
	}
	if err != nil {
		return nil, syntaxFault(source, err)
	}
	for {
		var next yaml.Node
		switch err := decoder.Decode(&next); {
		case errors.Is(err, io.EOF):
			return newBudget(source).expand(&doc, 0)
		case err != nil:
			return nil, syntaxFault(source, err)
		case !absent(next.Content[0]):
			return nil, Fault{Line: next.Line, Message: "a file holds one workflow, and a second document starts here"}
		}
	}
}

var (
	syntaxLine   = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
	bareTemplate = regexp.MustCompile(`^[\s-]*\w+:\s+\{\{`)
)

func syntaxFault(source string, err error) Fault {
	message, line := err.Error(), 1
	if found := syntaxLine.FindStringSubmatch(message); found != nil {
		message = message[len(found[0]):]
		if n, err := strconv.Atoi(found[1]); err == nil {
			line = n
		}
	}
	// For this one the parser names the line on which the step or its list starts.
	if strings.HasPrefix(message, "did not find expected") {
		lines := strings.Split(source, "\n")
		if further := slices.IndexFunc(lines[min(line, len(lines))-1:], bareTemplate.MatchString); further > 0 {
			line += further
		}
	}
	hint := "A text that holds “: ” or starts with “{{” needs quotes around it."
	if strings.Contains(source, "\n\t") {
		hint = "Indent with spaces, not tabs."
	}
	return Fault{Line: line, Message: "this is not YAML: " + message + ". " + hint}
}

// A budget is what is left of the size that aliases may blow a document up to.
type budget struct {
	nodes, bytes int
	lines        [][]rune
}

func newBudget(source string) *budget {
	b := &budget{nodes: maxNodes, bytes: MaxSource}
	for line := range strings.Lines(source) {
		b.lines = append(b.lines, []rune(line))
	}
	return b
}

// negated reports whether a value starts with “! ”, which the parser drops as an empty tag:
// a condition would silently say the opposite.
func (b *budget) negated(n *yaml.Node) bool {
	if n.Kind != yaml.ScalarNode || n.Style&yaml.TaggedStyle != 0 || n.Value == "" {
		return false
	}
	if n.Line > len(b.lines) || n.Column > len(b.lines[n.Line-1]) {
		return false
	}
	return b.lines[n.Line-1][n.Column-1] == '!'
}

func (b *budget) expand(n *yaml.Node, depth int) (*yaml.Node, error) {
	line := n.Line
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	b.nodes--
	b.bytes -= len(n.Value)
	switch {
	case depth > maxNodeDepth:
		const tooDeep = "this is nested too deeply: steps have at most %d levels, and an alias cannot hold itself"
		return nil, Fault{Line: line, Message: fmt.Sprintf(tooDeep, MaxDepth)}
	case b.nodes < 0 || b.bytes < 0:
		const tooLarge = "the workflow is too large: with its aliases written out it holds at most %d MiB, %d values and %d steps"
		return nil, Fault{Line: line, Message: fmt.Sprintf(tooLarge, MaxSource>>20, maxNodes, MaxSteps)}
	}
	out := *n
	out.Anchor, out.Content = "", nil
	if b.negated(n) {
		return nil, Fault{Line: line, Message: "YAML reads a leading “!” as a tag: put quotes around the value"}
	}
	for _, child := range n.Content {
		copied, err := b.expand(child, depth+1)
		if err != nil {
			return nil, err
		}
		out.Content = append(out.Content, copied)
	}
	return &out, nil
}

func absent(n *yaml.Node) bool { return n == nil || (n.Kind == yaml.ScalarNode && n.Tag == "!!null") }

// valueOf returns what a mapping has under a key, or nil.
func valueOf(mapping *yaml.Node, key string) *yaml.Node {
	if mapping == nil || mapping.Kind != yaml.MappingNode {
		return nil
	}
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i+1]
		}
	}
	return nil
}
