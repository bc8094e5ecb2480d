package modeltest

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// fields is a JSON object as it was sent, which shows the fields that no struct has a place for.
type fields map[string]json.RawMessage

// extra returns a field that is not among the allowed ones, which have spaces between them, or "".
func (f fields) extra(allowed string) string {
	names := strings.Fields(allowed)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if !slices.Contains(names, name) {
			return name
		}
	}
	return ""
}

func (f fields) has(name string) bool { return f[name] != nil && string(f[name]) != "null" }

// text returns the field if it is a string, or "".
func (f fields) text(name string) string {
	var s string
	if err := json.Unmarshal(f[name], &s); err != nil {
		return ""
	}
	return s
}

// child returns the field if it is an object, or nil.
func (f fields) child(name string) fields {
	var child fields
	if err := json.Unmarshal(f[name], &child); err != nil {
		return nil
	}
	return child
}

// decode reads data both into a struct and as it was sent.
func decode[T any](data []byte, into *T, sent *fields) error {
	if err := json.Unmarshal(data, into); err != nil {
		return err
	}
	return json.Unmarshal(data, sent)
}

// A block is a piece of a message's content, in any format.
type block struct {
	Type, Text, ID, Signature string
	CallID                    string `json:"tool_use_id"`
	IsError                   bool   `json:"is_error"`
	Content                   blocks
	Source                    struct {
		MediaType string `json:"media_type"`
		Data      string
	}
	fields fields
}

func (b *block) UnmarshalJSON(data []byte) error {
	type plain block
	return decode(data, (*plain)(b), &b.fields)
}

func (b block) isImage() bool {
	return b.Type == "image" || b.Type == "image_url" || b.Type == "input_image"
}

// attachedBytes is the size of the picture or file in the block.
func (b block) attachedBytes() int {
	return len(b.Source.Data) + len(b.fields["image_url"]) + len(b.fields["file"]) + len(b.fields["file_data"])
}

// blocks is a list of blocks, or a string, which stands for one block of text with no fields.
type blocks []block

func (all *blocks) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]block)(all))
	}
	*all = blocks{{Type: "text"}}
	return json.Unmarshal(data, &(*all)[0].Text)
}

func (all blocks) images() blocks {
	return slices.DeleteFunc(slices.Clone(all), func(b block) bool { return !b.isImage() })
}

// empty reports whether the blocks are nothing but text without a character.
func (all blocks) empty() bool {
	return !slices.ContainsFunc(all, func(b block) bool { return b.Type != "text" || b.Text != "" })
}

// pictureSize reads the header of a picture of the given media type.
func pictureSize(mediaType string, data []byte) (image.Config, error) {
	switch mediaType {
	case "image/png":
		return png.DecodeConfig(bytes.NewReader(data))
	case "image/jpeg":
		return jpeg.DecodeConfig(bytes.NewReader(data))
	case "image/gif":
		return gif.DecodeConfig(bytes.NewReader(data))
	case "image/webp":
		return webpSize(data)
	}
	return image.Config{}, fmt.Errorf("%q is not a known type of picture", mediaType)
}

// webpSize reads the three headers of WebP, which the standard library does not know.
func webpSize(data []byte) (image.Config, error) {
	if len(data) < 30 || string(data[8:12]) != "WEBP" {
		return image.Config{}, errors.New("not a WebP file")
	}
	at := func(offset int) int { return int(binary.LittleEndian.Uint32(data[offset:])) }
	switch string(data[12:16]) {
	case "VP8X":
		return image.Config{Width: at(24)&0xffffff + 1, Height: at(26)>>8 + 1}, nil
	case "VP8L":
		return image.Config{Width: at(21)&0x3fff + 1, Height: at(21)>>14&0x3fff + 1}, nil
	}
	return image.Config{Width: at(26) & 0x3fff, Height: at(26) >> 16 & 0x3fff}, nil
}

// toolName is what most providers allow as a tool's name.
var toolName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

// A schema is the part of a JSON Schema that providers have rules about.
type schema struct {
	Type                 json.RawMessage // a string, or a list of them
	Properties           map[string]*schema
	Items                *schema
	AnyOf                []*schema
	Required             []string
	AdditionalProperties json.RawMessage
}

func (s *schema) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return nil // true, false and a tuple's list hold nothing that a rule looks at
	}
	type plain schema
	return json.Unmarshal(data, (*plain)(s))
}

func (s *schema) is(kind string) bool { return bytes.Contains(s.Type, []byte(quote(kind))) }

// search returns the first objection to s or to a schema within it.
func (s *schema) search(path string, check func(path string, s *schema) *objection) *objection {
	if s == nil {
		return nil
	}
	if o := check(path, s); o != nil {
		return o
	}
	within := map[string]*schema{".items": s.Items}
	for name, property := range s.Properties {
		within[".properties["+name+"]"] = property
	}
	for i, choice := range s.AnyOf {
		within[fmt.Sprintf(".any_of[%d]", i)] = choice
	}
	for _, step := range slices.Sorted(maps.Keys(within)) {
		if o := within[step].search(path+step, check); o != nil {
			return o
		}
	}
	return nil
}
