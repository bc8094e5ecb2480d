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
	maxImage     = 3_750_000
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

// readResult turns MCP's result into a tool's.
//
// Outside clients get the result as it came, unless it is too large. If the tool promises
// structured content, a result that has lost that is then marked as an error for them.
func readResult(raw json.RawMessage, promisesStructure bool) tool.Result {
	var r result
	if err := json.Unmarshal(raw, &r); err != nil || !bytes.HasPrefix(raw, []byte("{")) {
		start := text.Storable(text.Cut(string(raw), 2<<10))
		return tool.Result{Failed: true, Text: "The call ran, but the connector's answer is not a result of MCP: " + start}
	}
	if r.Type != "" && r.Type != "complete" {
		const wantsMore = "The call did not finish: the connector wants more input, and Remit gives it none but a call's arguments."
		return tool.Result{Failed: true, Text: wantsMore}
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
		cut := result{
			Content: []content{{Type: "text", Text: note + text.Cut(out.Text, tool.MaxResult)}},
			IsError: r.IsError || promisesStructure,
		}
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

// addImage adds a picture to a result if providers would take it, and returns the words that stand for it.
// It goes by the bytes and not by the label: one picture that a provider refuses would end every later request too.
func addImage(into *tool.Result, encoded string) string {
	const unreadable = "[A picture is left out: it is no PNG, JPEG, GIF or WebP.]"
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return unreadable
	}
	mediaType := http.DetectContentType(data)
	size, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil && mediaType != "image/webp" { // for which there is no decoder here
		return unreadable
	}
	switch {
	case len(data) > maxImage || max(size.Width, size.Height) > maxImageSide:
		return fmt.Sprintf("[A picture is left out: it is larger than 3.75 MB, or than %d pixels on one side.]", maxImageSide)
	case len(into.Images) == maxImages:
		return fmt.Sprintf("[A picture is left out: a result holds at most %d.]", maxImages)
	}
	into.Images = append(into.Images, tool.Image{MediaType: mediaType, Data: data})
	return fmt.Sprintf("[Picture %d]", len(into.Images))
}
