package hook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
)

const (
	bom   = "\ufeff"
	blank = " \t\r\n"
)

// A document is a settings file. Whatever is not edited keeps its bytes, comments included.
type document struct {
	root           hujson.Value
	bom, eol, unit string // how it starts, ends a line and indents
}

// parse accepts only what the client itself can read: it ignores every hook in any other file.
func (c *Client) parse(data []byte) (*document, error) {
	d := &document{eol: "\n", unit: "  "}
	data, marked := bytes.CutPrefix(data, []byte(bom))
	if marked && c.takesBOM {
		d.bom = bom
	}
	if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return nil, errors.New("it is not saved as UTF-8")
	}
	if len(bytes.Trim(data, blank)) == 0 {
		data = []byte("{}\n")
	}
	if bytes.Contains(data, []byte("\r\n")) {
		d.eol = "\r\n"
	}
	if m := regexp.MustCompile(`\n([ \t]+)"`).FindSubmatch(data); m != nil {
		d.unit = string(m[1])
	}
	var err error
	d.root, err = hujson.Parse(data)
	if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	for v := range d.root.All() {
		if list := itemsOf(v); len(list) > 0 && list[len(list)-1].last.AfterExtra != nil {
			return nil, fmt.Errorf("line %d: %s accepts no comma before a closing bracket", 1+bytes.Count(data[:list[len(list)-1].last.EndOffset], []byte("\n")), c.Title)
		}
	}
	switch {
	case d.root.Value.Kind() != '{':
		return nil, errors.New("it is not a JSON object")
	case !c.takesComments && !d.root.IsStandard():
		return nil, fmt.Errorf("it has a comment, which %s does not accept", c.Title)
	}
	return d, nil
}

func (d *document) bytes() []byte { return append([]byte(d.bom), d.root.Pack()...) }

// An item is an element of an array, or a member of an object from its name to its value.
type item struct{ first, last *hujson.Value }

func itemsOf(v *hujson.Value) (items []item) {
	switch inner := v.Value.(type) {
	case *hujson.Array:
		for i := range inner.Elements {
			items = append(items, item{&inner.Elements[i], &inner.Elements[i]})
		}
	case *hujson.Object:
		for i := range inner.Members {
			items = append(items, item{&inner.Members[i].Name, &inner.Members[i].Value})
		}
	}
	return items
}

// tail is what stands before the closing bracket of an array or object.
func tail(v *hujson.Value) *hujson.Extra {
	if array, ok := v.Value.(*hujson.Array); ok {
		return &array.AfterExtra
	}
	return &v.Value.(*hujson.Object).AfterExtra
}

// member returns an object's value of that name, or nil. Of two, the last one counts, as it does in the clients.
func member(v *hujson.Value, name string) *hujson.Value {
	if v != nil && v.Value.Kind() == '{' {
		for _, it := range slices.Backward(itemsOf(v)) {
			if it.first.Value.(hujson.Literal).String() == name {
				return it.last
			}
		}
	}
	return nil
}

// compact returns a value as plain JSON, without comments and spaces.
func compact(v *hujson.Value) []byte {
	clone := v.Clone()
	clone.Minimize()
	return clone.Pack()
}

// add appends valid JSON to an array, or under a name to an object, that lies at that depth.
func (d *document) add(to *hujson.Value, depth int, name string, raw []byte) *hujson.Value {
	comments, space := split(*tail(to))
	before, indent := comments, strings.Repeat(d.unit, depth+1)
	if len(itemsOf(to)) == 0 || bytes.Contains(to.Pack(), []byte("\n")) && strings.Contains(space, "\n") { // else it stays on its line
		var laidOut bytes.Buffer
		_ = json.Indent(&laidOut, raw, indent, d.unit)
		raw = bytes.ReplaceAll(laidOut.Bytes(), []byte("\n"), []byte(d.eol))
		before = comments + d.eol + indent
		if !strings.Contains(space, "\n") {
			space = d.eol + strings.Repeat(d.unit, depth)
		}
	}
	*tail(to) = hujson.Extra(space)
	value, _ := hujson.Parse(raw)
	switch inner := to.Value.(type) {
	case *hujson.Array:
		value.BeforeExtra = hujson.Extra(before)
		inner.Elements = append(inner.Elements, value)
	case *hujson.Object:
		value.BeforeExtra = hujson.Extra(" ")
		inner.Members = append(inner.Members, hujson.ObjectMember{Name: hujson.Value{BeforeExtra: hujson.Extra(before), Value: hujson.String(name)}, Value: value})
	}
	items := itemsOf(to)
	return items[len(items)-1].last
}

func split(extra hujson.Extra) (comments, space string) {
	comments = strings.TrimRight(string(extra), blank)
	return comments, string(extra[len(comments):])
}

// remove takes out the items whose value is unwanted. The comments before them stay.
func (d *document) remove(from *hujson.Value, unwanted func(*hujson.Value) bool) (removed bool) {
	for i := range slices.Backward(itemsOf(from)) {
		items := itemsOf(from)
		if !unwanted(items[i].last) {
			continue
		}
		next := tail(from)
		if i+1 < len(items) {
			next = &items[i+1].first.BeforeExtra
		} else if i > 0 { // anything after the new last item would bring a comma with it
			items[i].first.BeforeExtra = slices.Concat(items[i-1].last.AfterExtra, items[i].first.BeforeExtra)
			items[i-1].last.AfterExtra = nil
		}
		comments, _ := split(items[i].first.BeforeExtra)
		if strings.Contains(comments, "//") && !strings.HasPrefix(string(*next), d.eol) {
			comments += d.eol
		}
		*next = append(hujson.Extra(comments), *next...)
		if len(items) == 1 && len(bytes.Trim(*next, blank)) == 0 {
			*next = nil
		}
		switch inner := from.Value.(type) {
		case *hujson.Array:
			inner.Elements = slices.Delete(inner.Elements, i, i+1)
		case *hujson.Object:
			inner.Members = slices.Delete(inner.Members, i, i+1)
		}
		removed = true
	}
	return removed
}

// isEmpty reports whether an array or object holds nothing, not even a comment.
func isEmpty(v *hujson.Value) bool { return len(itemsOf(v)) == 0 && len(*tail(v)) == 0 }
