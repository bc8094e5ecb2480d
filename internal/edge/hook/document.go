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
	root hujson.Value
	bom  string // the byte order mark that it starts with, if any
	eol  string // how it ends a line
	unit string // one step of its indentation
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
	if err := c.checkSyntax(&d.root, data); err != nil {
		return nil, err
	}
	return d, nil
}

// checkSyntax refuses what hujson has accepted and the client would not.
func (c *Client) checkSyntax(root *hujson.Value, data []byte) error {
	for v := range root.All() {
		items := itemsOf(v)
		if len(items) == 0 {
			continue
		}
		if last := items[len(items)-1].last; last.AfterExtra != nil { // which is how hujson marks a comma after it
			line := 1 + bytes.Count(data[:last.EndOffset], []byte("\n"))
			return fmt.Errorf("line %d: %s accepts no comma before a closing bracket", line, c.Title)
		}
	}
	if root.Value.Kind() != '{' {
		return errors.New("it is not a JSON object")
	}
	if !c.takesComments && !root.IsStandard() {
		return fmt.Errorf("it has a comment, which %s does not accept", c.Title)
	}
	return nil
}

func (d *document) bytes() []byte { return append([]byte(d.bom), d.root.Pack()...) }

// An item is an element of an array, or a member of an object from its name to its value.
type item struct{ first, last *hujson.Value }

// itemsOf returns nothing for a value that is neither an array nor an object.
func itemsOf(v *hujson.Value) []item {
	var items []item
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

// add appends valid JSON to an array, or under a name to an object, that lies at that depth. It returns the new
// value. That gets its own lines, indented as the file is, unless the array or object is written on one line.
func (d *document) add(to *hujson.Value, depth int, name string, raw []byte) *hujson.Value {
	comments, space := splitExtra(*tail(to))
	before, indent := comments, strings.Repeat(d.unit, depth+1)
	bracketOnOwnLine := strings.Contains(space, "\n")
	if len(itemsOf(to)) == 0 || bracketOnOwnLine {
		var laidOut bytes.Buffer
		_ = json.Indent(&laidOut, raw, indent, d.unit)
		raw = bytes.ReplaceAll(laidOut.Bytes(), []byte("\n"), []byte(d.eol))
		before = comments + d.eol + indent
		if !bracketOnOwnLine {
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
		key := hujson.Value{BeforeExtra: hujson.Extra(before), Value: hujson.String(name)}
		inner.Members = append(inner.Members, hujson.ObjectMember{Name: key, Value: value})
	}
	items := itemsOf(to)
	return items[len(items)-1].last
}

// splitExtra splits what stands between two values into its comments, and the white space after them.
func splitExtra(extra hujson.Extra) (comments, space string) {
	comments = strings.TrimRight(string(extra), blank)
	return comments, string(extra[len(comments):])
}

// remove takes out the items whose value is unwanted, and reports whether there were any.
func (d *document) remove(from *hujson.Value, unwanted func(*hujson.Value) bool) bool {
	removed := false
	for i := range slices.Backward(itemsOf(from)) {
		if unwanted(itemsOf(from)[i].last) {
			d.removeAt(from, i)
			removed = true
		}
	}
	return removed
}

// removeAt takes out one item. The comments before it move to whatever follows it.
func (d *document) removeAt(from *hujson.Value, i int) {
	items := itemsOf(from)
	next := tail(from)
	if i+1 < len(items) {
		next = &items[i+1].first.BeforeExtra
	} else if i > 0 { // anything after the new last item would bring a comma with it
		items[i].first.BeforeExtra = slices.Concat(items[i-1].last.AfterExtra, items[i].first.BeforeExtra)
		items[i-1].last.AfterExtra = nil
	}

	comments, _ := splitExtra(items[i].first.BeforeExtra)
	if strings.Contains(comments, "//") && !strings.HasPrefix(string(*next), d.eol) {
		comments += d.eol // or the comment would swallow what follows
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
}

// isEmpty reports whether an array or object holds nothing, not even a comment.
func isEmpty(v *hujson.Value) bool { return len(itemsOf(v)) == 0 && len(*tail(v)) == 0 }
