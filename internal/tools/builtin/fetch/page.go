package fetch

import (
	"bytes"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"

	"codeberg.org/readeck/go-readability/v2"
	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"

	"remit/internal/lib/text"
	"remit/internal/work/tool"
)

const (
	maxPage = 8 << 20
	// room is how much of a result is the page, which leaves some for the heading and a note.
	room = tool.MaxResult - 4<<10
)

// readable returns an answer's body as text, and of a page only the part that people read.
func readable(resp *http.Response, raw bool) (string, error) {
	data, err := io.ReadAll(io.LimitReader(resp.Body, maxPage+1))
	if err != nil {
		return "", fmt.Errorf("reading the answer: %w", err)
	}
	switch {
	case len(data) == 0:
		return "", nil
	case len(data) > maxPage:
		return "", fmt.Errorf("the answer is larger than %d MiB; download it with the shell", maxPage>>20)
	case !strings.HasPrefix(http.DetectContentType(data), "text/"):
		return "", fmt.Errorf("the answer is not text but %s; download it with the shell", http.DetectContentType(data))
	}
	contentType := resp.Header.Get("Content-Type")
	mediaType, params, _ := mime.ParseMediaType(contentType)
	isPage := strings.Contains(mediaType, "html")
	if !isPage && params["charset"] == "" {
		return text.Storable(string(data)), nil
	}
	decoded, err := charset.NewReader(bytes.NewReader(data), contentType)
	if err != nil {
		return "", fmt.Errorf("finding the answer's encoding: %w", err)
	}
	if isPage && !raw {
		return articleText(decoded, resp.Request.URL)
	}
	data, err = io.ReadAll(decoded)
	if err != nil {
		return "", fmt.Errorf("decoding the answer: %w", err)
	}
	return string(data), nil
}

// articleText returns the title and the main text of a page, without its menus and scripts.
func articleText(page io.Reader, address *url.URL) (string, error) {
	document, err := html.Parse(page)
	if err != nil {
		return "", fmt.Errorf("parsing the page: %w", err)
	}
	article, err := readability.FromDocument(document, address)
	if err != nil {
		return "", fmt.Errorf("finding the page's text: %w", err)
	}
	if article.Node == nil {
		return "[The page has no readable text. Set raw to see its HTML.]", nil
	}
	showLinks(article.Node)
	var body strings.Builder
	if err := article.RenderText(&body); err != nil {
		return "", fmt.Errorf("rendering the page's text: %w", err)
	}
	return strings.TrimSpace(article.Title() + "\n\n" + body.String()), nil
}

// showLinks writes each link's address after its words, so that the model can follow it.
func showLinks(root *html.Node) {
	for n := range root.Descendants() {
		for _, attr := range n.Attr {
			if n.Data == "a" && attr.Key == "href" && strings.HasPrefix(attr.Val, "http") {
				n.AppendChild(&html.Node{Type: html.TextNode, Data: " <" + attr.Val + ">"})
			}
		}
	}
}

// part returns as much of a page, from that character on, as fits in a result.
func part(page string, offset int) string {
	var out strings.Builder
	index := 0
	for _, r := range page {
		if out.Len() >= room {
			return fmt.Sprintf("%s\n[The page goes on. Ask for offset %d to read on.]", &out, index)
		}
		index++
		if index > offset {
			out.WriteRune(r)
		}
	}
	return out.String()
}
