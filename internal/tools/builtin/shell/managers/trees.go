package managers

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"
)

func filterYAML(content string, keep keeper) (string, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(content), &document); err != nil {
		return "", fmt.Errorf("reading YAML: %w", err)
	}
	showComments(content, keep)
	if document.IsZero() {
		return "", nil
	}
	filterNode(&document, nil, keep)
	data, err := yaml.Marshal(&document)
	if err != nil {
		return "", fmt.Errorf("writing YAML: %w", err)
	}
	return string(data), nil
}

func filterNode(node *yaml.Node, keys []string, keep keeper) {
	node.HeadComment, node.LineComment, node.FootComment = "", "", ""
	if node.Kind == yaml.AliasNode && node.Alias.Kind == yaml.ScalarNode {
		node = node.Alias // the secret is written there, perhaps under a harmless name
	}
	if node.Kind == yaml.ScalarNode {
		if kept := keep(keys, node.Value); kept != node.Value {
			node.SetString(kept)
		}
	}
	for i, child := range node.Content {
		switch {
		case node.Kind != yaml.MappingNode:
			filterNode(child, keys, keep)
		case i%2 == 0:
			filterNode(child, nil, keep)
		default:
			filterNode(child, slices.Concat(keys, splitKey(node.Content[i-1].Value)), keep)
		}
	}
}

// showComments lets keep find the secrets in the comments of a format whose copy has no comments.
func showComments(content string, keep keeper) {
	for line := range strings.Lines(content) {
		if _, remark, found := strings.Cut(line, "#"); found {
			keep(nil, remark)
		}
	}
}

func filterTOML(content string, keep keeper) (string, error) {
	var document map[string]any // every key must come through, known or not
	if err := toml.Unmarshal([]byte(content), &document); err != nil {
		return "", fmt.Errorf("reading TOML: %w", err)
	}
	showComments(content, keep)
	filterValue(document, nil, keep)
	data, err := toml.Marshal(document)
	if err != nil {
		return "", fmt.Errorf("writing TOML: %w", err)
	}
	return string(data), nil
}

// filterValue returns nil for a secret, which takes its key out of the table.
func filterValue(value any, keys []string, keep keeper) any {
	switch value := value.(type) {
	case string:
		kept := keep(keys, value)
		if kept == "" && value != "" && keys[len(keys)-1] != "value" { // Cargo insists on a variable's value
			return nil
		}
		return kept
	case []any:
		for i, item := range value {
			value[i] = filterValue(item, keys, keep)
		}
		return slices.DeleteFunc(value, func(item any) bool { return item == nil })
	case map[string]any:
		for key, item := range value {
			value[key] = filterValue(item, append(slices.Clip(keys), key), keep)
			if value[key] == nil {
				delete(value, key)
			}
		}
	}
	return value
}

// filterXML copies the tags as they are written, since encoding/xml would rewrite their namespaces.
func filterXML(content string, keep keeper) (string, error) {
	decoder := xml.NewDecoder(strings.NewReader(content))
	decoder.Entity = xml.HTMLEntity
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil } // it is decoded already
	var out strings.Builder
	var keys []string
	for {
		start := decoder.InputOffset()
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return out.String(), nil
		}
		if err != nil {
			return "", fmt.Errorf("reading XML: %w", err)
		}
		written := content[start:decoder.InputOffset()]
		switch token := token.(type) {
		case xml.ProcInst: // it may name another encoding than the copy's
			written = ""
		case xml.Comment:
			written = keep(nil, written)
		case xml.StartElement:
			keys = append(keys, token.Name.Local)
		case xml.EndElement:
			keys = keys[:len(keys)-1]
		case xml.CharData:
			if value := strings.TrimSpace(string(token)); value != "" {
				written = ""
				_ = xml.EscapeText(&out, []byte(keep(keys, value))) // a builder does not fail
			}
		}
		out.WriteString(written)
	}
}
