package web

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"sync"
)

//go:embed static
var static embed.FS

// staticVersion changes with any static file. It is part of their addresses, so a browser can keep them.
var staticVersion = sync.OnceValue(func() string {
	sum := sha256.New()
	_ = fs.WalkDir(static, ".", func(name string, _ fs.DirEntry, _ error) error { // the files are embedded
		content, _ := static.ReadFile(name) // a folder has none
		fmt.Fprintf(sum, "%s %d %s", name, len(content), content)
		return nil
	})
	return fmt.Sprintf("%.6x", sum.Sum(nil))
})

// asset returns the address of a static file.
func asset(name string) string { return "/static/" + staticVersion() + "/" + name }

// serveStatic needs no credential: a script or a style sheet is loaded without the key, and is the same for everyone.
func serveStatic(w http.ResponseWriter, r *http.Request) {
	if r.PathValue("version") == staticVersion() { // during an upgrade, another replica may have made the page
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	name := r.PathValue("name")
	if name == "all.css" {
		styles(w)
		return
	}
	http.ServeFileFS(w, r, static, "static/"+name)
}

// styles serves the pages' style sheets as one, the frame's first. The sign-in page has base.css alone.
func styles(w http.ResponseWriter) {
	const base, frame = "static/base.css", "static/frame.css"
	names, _ := fs.Glob(static, "static/*.css") // the pattern is valid
	names = slices.DeleteFunc(names, func(name string) bool { return name == base || name == frame })
	w.Header().Set("Content-Type", "text/css; charset=utf-8")
	for _, name := range slices.Insert(names, 0, frame) {
		sheet, _ := static.ReadFile(name) // it is embedded
		_, _ = w.Write(sheet)             // it fails only if the client has gone
	}
}
