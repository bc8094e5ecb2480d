package connector

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	_ "image/gif" // for DecodeConfig
	_ "image/jpeg"
	_ "image/png"
	"net/http"
	"strings"

	"remit/internal/lib/text"
	"remit/internal/work/tool"
)

// The limits of a result. Those of pictures are what the providers of models take.
const (
	maxMessage   = 16 << 20
	maxRaw       = 4 << 20
	maxImages    = 8
	maxImage     = 3750_000
	maxImageSide = 8000
)

type result struct {
	Content    []content       `json:"content"`
	Structured json.RawMessage `json:"structuredContent,omitempty"`
	IsError    bool            `json:"isError,omitempty"`
	Type       string          `json:"resultType,omitempty"`
}

// content is any kind of MCP's content, or the resource in one.
type content struct {
	Type     string   `json:"type"`
	Text     string   `json:"text"`
	Data     string   `json:"data,omitempty"`
	MIMEType string   `json:"mimeType,omitempty"`
	URI      string   `json:"uri,omitempty"`
	Name     string   `json:"name,omitempty"`
	Blob     string   `json:"blob,omitempty"`
	Resource *content `json:"resource,omitempty"`
}

// readResult makes a tool's result of MCP's. If the tool promises structured content, a result that has lost it is an error to outside clients.
func readResult(raw json.RawMessage, promisesStructure bool) tool.Result {
	var r result
	switch err := json.Unmarshal(raw, &r); {
	case err != nil || !bytes.HasPrefix(raw, []byte("{")):
		return tool.Result{Failed: true, Text: "The call ran, but the connector's answer is not a result of MCP: " + text.Storable(text.Cut(string(raw), 2<<10))}
	case r.Type != "" && r.Type != "complete":
		return tool.Result{Failed: true, Text: "The call did not finish: the connector wants more input, and Remit gives it none but a call's arguments."}
	}
	out := tool.Result{Failed: r.IsError, Raw: bytes.ToValidUTF8(raw, []byte("\uFFFD"))}
	var parts []string
	for _, c := range r.Content {
		parts = append(parts, c.read(&out))
	}
	if len(r.Structured) > 0 && !hasText(r.Content) {
		parts = append(parts, string(r.Structured))
	}
	out.Text = text.Storable(cmp.Or(strings.Join(parts, "\n"), "(The result is empty.)"))
	if len(raw) > maxRaw {
		note := fmt.Sprintf("The call ran. Its result holds more than %d MiB, so this is only a part of its text.\n", maxRaw>>20)
		cut := result{Content: []content{{Type: "text", Text: note + text.Cut(out.Text, tool.MaxResult)}}, IsError: r.IsError || promisesStructure}
		out.Raw = json.RawMessage(encode(cut))
	}
	return out
}

func hasText(all []content) bool {
	for _, c := range all {
		if c.Type == "text" && c.Text != "" {
			return true
		}
	}
	return false
}

// read returns the words for one piece of content, and adds its picture to the result.
func (c content) read(into *tool.Result) string {
	switch r := c.Resource; {
	case c.Type == "text":
		return c.Text
	case c.Type == "image":
		return addImage(into, c.Data)
	case c.Type == "resource_link":
		return fmt.Sprintf("[A link to %s: %s]", c.Name, c.URI)
	case r != nil && r.Blob == "":
		return fmt.Sprintf("[%s]\n%s", r.URI, r.Text)
	case r != nil && strings.HasPrefix(r.MIMEType, "image/"):
		return addImage(into, r.Blob)
	case r != nil:
		return fmt.Sprintf("[%s, of the type %.100q, is left out.]", r.URI, r.MIMEType)
	}
	return fmt.Sprintf("[Content of the type %.100q is left out.]", cmp.Or(c.MIMEType, c.Type))
}

// addImage goes by the bytes and not by the label: one picture that a provider refuses would end every later request too.
func addImage(into *tool.Result, encoded string) string {
	data, err := base64.StdEncoding.DecodeString(encoded)
	mediaType := http.DetectContentType(data)
	size, _, unreadable := image.DecodeConfig(bytes.NewReader(data))
	switch {
	case err != nil || unreadable != nil && mediaType != "image/webp":
		return "[A picture is left out: it is no PNG, JPEG, GIF or WebP.]"
	case len(data) > maxImage || max(size.Width, size.Height) > maxImageSide:
		return fmt.Sprintf("[A picture is left out: it is larger than 3.75 MB, or than %d pixels on one side.]", maxImageSide)
	case len(into.Images) == maxImages:
		return fmt.Sprintf("[A picture is left out: a result holds at most %d.]", maxImages)
	}
	into.Images = append(into.Images, tool.Image{MediaType: mediaType, Data: data})
	return fmt.Sprintf("[Picture %d]", len(into.Images))
}
