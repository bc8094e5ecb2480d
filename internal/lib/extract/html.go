package extract

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"
)

var (
	unread  = strings.Fields("head script style template svg nav noscript")
	breaks  = strings.Fields("p div section article blockquote pre ul ol dl table figure header footer aside address")
	lines   = strings.Fields("br li tr dt dd caption hr")
	heads   = strings.Fields("h1 h2 h3 h4 h5 h6")
	spacing = regexp.MustCompile(`\s+`)
)

func readHTML(data []byte) (Document, error) {
	// Without a word from us, the library judges a page by its first kilobyte.
	contentType := "text/html"
	if utf8.Valid(data) {
		contentType += "; charset=utf-8"
	}
	decoded, err := charset.NewReader(bytes.NewReader(data), contentType)
	if err != nil {
		return Document{Format: "html"}, nil //nolint:nilerr // it fails only for an empty file
	}
	root, err := html.Parse(decoded)
	if err != nil {
		return Document{}, fmt.Errorf("its HTML is damaged: %w", err)
	}
	var o outline
	o.node(root, false)
	return o.document("html"), nil
}

func (o *outline) node(n *html.Node, verbatim bool) {
	gap := ""
	switch {
	case n.Type == html.TextNode && verbatim:
		o.body.WriteString(n.Data)
	case n.Type == html.TextNode:
		o.body.WriteString(spacing.ReplaceAllString(n.Data, " "))
	case n.Type != html.ElementNode:
	case slices.Contains(unread, n.Data):
		return
	case slices.Contains(heads, n.Data):
		var heading strings.Builder
		for part := range n.Descendants() {
			if part.Type == html.TextNode {
				heading.WriteString(part.Data)
			}
		}
		o.head(heading.String())
		return
	case slices.Contains(breaks, n.Data):
		gap = "\n\n"
	case slices.Contains(lines, n.Data):
		o.body.WriteString("\n")
	case n.Data == "td" || n.Data == "th":
		defer o.body.WriteString(" | ")
	}
	o.body.WriteString(gap)
	for child := range n.ChildNodes() {
		o.node(child, verbatim || n.Data == "pre")
	}
	o.body.WriteString(gap)
}
