// Package static holds the pages' scripts and style sheets, and serves them from the binary.
//
// Start reading at page.js, which loads the scripts of every page. The folders htmx and idiomorph are copies of
// other people's libraries.
package static

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"sync"
)

//go:embed *.css *.js *.svg htmx idiomorph
var files embed.FS

// Pattern is the route that Serve answers.
const Pattern = "GET /static/{version}/{name...}"

// version changes with any of the files. It is part of their addresses, so a browser can keep them.
var version = sync.OnceValue(func() string {
	sum := sha256.New()
	_ = fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, _ error) error { // the files are embedded
		content, _ := files.ReadFile(name) // a folder has none
		fmt.Fprintf(sum, "%s %d %s", name, len(content), content)
		return nil
	})
	return fmt.Sprintf("%.6x", sum.Sum(nil))
})

// Address returns the address of one of the files.
func Address(name string) string { return "/static/" + version() + "/" + name }

// Serve answers with the file that the path names. The name all.css stands for the style sheets together.
func Serve(w http.ResponseWriter, r *http.Request) {
	if r.PathValue("version") == version() { // during an upgrade, another replica may have made the page
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	name := r.PathValue("name")
	if name == "all.css" {
		serveStyles(w)
		return
	}
	http.ServeFileFS(w, r, files, "/"+name)
}

// serveStyles serves the style sheets as one, the frame's first. It leaves out base.css, which every page loads
// by itself, and the sign-in page alone.
func serveStyles(w http.ResponseWriter) {
	names := []string{"frame.css"}
	all, _ := fs.Glob(files, "*.css") // the pattern is valid
	for _, name := range all {
		if name != "base.css" && name != "frame.css" {
			names = append(names, name)
		}
	}

	w.Header().Set("Content-Type", "text/css; charset=utf-8")
	for _, name := range names {
		sheet, _ := files.ReadFile(name) // it is embedded
		_, _ = w.Write(sheet)            // it fails only if the client has gone
	}
}
