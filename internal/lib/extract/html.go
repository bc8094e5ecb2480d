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
	skippedTags = strings.Fields("head script style template svg nav noscript")
	blockTags   = strings.Fields("p div section article blockquote pre ul ol dl table figure header footer aside address")
	lineTags    = strings.Fields("br li tr dt dd caption hr")
	headingTags = strings.Fields("h1 h2 h3 h4 h5 h6")
	spacing     = regexp.MustCompile(`\s+`)
)

func readHTML(data []byte) (Document, error) {
	// Unless it is told the encoding, the library guesses it from the page's first kilobyte.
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

// node adds the text under a node. Verbatim is set inside <pre>, where white space counts.
func (o *outline) node(n *html.Node, verbatim bool) {
	switch {
	case n.Type == html.TextNode && verbatim:
		o.body.WriteString(n.Data)
	case n.Type == html.TextNode:
		o.body.WriteString(spacing.ReplaceAllString(n.Data, " "))
	case n.Type == html.ElementNode:
		o.element(n, verbatim)
	default:
		o.children(n, verbatim)
	}
}

func (o *outline) element(n *html.Node, verbatim bool) {
	var before, after string
	switch {
	case slices.Contains(skippedTags, n.Data):
		return
	case slices.Contains(headingTags, n.Data):
		o.startSection(textOf(n))
		return
	case slices.Contains(blockTags, n.Data):
		before, after = "\n\n", "\n\n"
	case slices.Contains(lineTags, n.Data):
		before = "\n"
	case n.Data == "td" || n.Data == "th":
		after = " | "
	}
	o.body.WriteString(before)
	o.children(n, verbatim || n.Data == "pre")
	o.body.WriteString(after)
}

func (o *outline) children(n *html.Node, verbatim bool) {
	for child := range n.ChildNodes() {
		o.node(child, verbatim)
	}
}

func textOf(n *html.Node) string {
	var text strings.Builder
	for part := range n.Descendants() {
		if part.Type == html.TextNode {
			text.WriteString(part.Data)
		}
	}
	return text.String()
}
