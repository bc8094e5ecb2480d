package web

import (
	"io/fs"
	"net/http"
	"slices"
)

// styles serves the pages' style sheets as one, the frame's first. The sign-in page has base.css alone.
func styles(w http.ResponseWriter, _ *http.Request) {
	const base, frame = "static/base.css", "static/frame.css"
	names, _ := fs.Glob(static, "static/*.css") // the pattern is valid
	names = slices.DeleteFunc(names, func(name string) bool { return name == base || name == frame })
	w.Header().Set("Content-Type", "text/css; charset=utf-8")
	for _, name := range slices.Insert(names, 0, frame) {
		sheet, _ := static.ReadFile(name) // it is embedded
		_, _ = w.Write(sheet)             // it fails only if the client has gone
	}
}
