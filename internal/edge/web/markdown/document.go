package markdown

import (
	"html"
	"regexp"
	"strings"

	"github.com/microcosm-cc/bluemonday"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/util"
)

var (
	ownImage     = regexp.MustCompile(`^pictures/img_[a-z0-9]+$`)
	withPictures = newPictureSanitiser()
)

// newPictureSanitiser also lets through the pictures that this server holds for a record.
func newPictureSanitiser() *bluemonday.Policy {
	ownAddress := regexp.MustCompile(`^/[a-z0-9/]+/pictures/img_[a-z0-9]+(\?[a-z]+=[a-z0-9]+)?$`)
	p := newSanitiser().AllowRelativeURLs(true)
	p.AllowAttrs("src").Matching(ownAddress).OnElements("img")
	p.AllowAttrs("alt").OnElements("img")
	return p
}

// Document is Render for a record. It shows the record's own pictures, which are served under that path, and with
// its query.
func Document(source, path string) string {
	return render(newConverter(pictures(path)), withPictures, source)
}

// pictures renders a record's own pictures from under its path, and any other image as a link.
type pictures string

func (path pictures) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(ast.KindImage, func(w util.BufWriter, source []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
		address := n.(*ast.Image).Destination
		if !ownImage.Match(address) {
			return imageLink(w, source, n, entering)
		}
		if !entering {
			return ast.WalkContinue, nil
		}
		var alt []byte
		for child := n.FirstChild(); child != nil; child = child.NextSibling() {
			if words, ok := child.(*ast.Text); ok {
				alt = append(alt, words.Value(source)...)
			}
		}
		folder, query, _ := strings.Cut(string(path), "?")
		src := strings.TrimSuffix(folder+"/"+string(address)+"?"+query, "?")
		_, err := w.WriteString(`<img src="` + src + `" alt="` + html.EscapeString(string(alt)) + `">`)
		return ast.WalkSkipChildren, err
	})
}
