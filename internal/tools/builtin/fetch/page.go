package fetch

import (
	"bytes"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"

	"codeberg.org/readeck/go-readability/v2"
	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"

	"remit/internal/lib/text"
	"remit/internal/work/tool"
)

const (
	maxPage = 8 << 20
	room    = tool.MaxResult - 4<<10
)

// readable returns an answer's body as text, and of a page only the part that people read.
func readable(resp *http.Response, raw bool) (string, error) {
	data, err := io.ReadAll(io.LimitReader(resp.Body, maxPage+1))
	switch {
	case err != nil || len(data) == 0:
		return "", err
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
		return "", err
	}
	if raw || !isPage {
		data, err = io.ReadAll(decoded)
		return string(data), err
	}
	document, err := html.Parse(decoded)
	if err != nil {
		return "", err
	}
	article, err := readability.FromDocument(document, resp.Request.URL)
	if err != nil || article.Node == nil {
		return "[The page has no readable text. Set raw to see its HTML.]", err
	}
	showLinks(article.Node)
	var page strings.Builder
	err = article.RenderText(&page)
	return strings.TrimSpace(article.Title() + "\n\n" + page.String()), err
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
