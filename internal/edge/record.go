package edge

import (
	"net/http"
	"strconv"

	"remit/internal/tools/record"
)

// ServeExport answers with a record's file.
func ServeExport(w http.ResponseWriter, r *http.Request, file record.File) {
	Offer(w, "attachment", file.Name, file.MediaType)
	var mark []byte
	if r.FormValue("bom") != "" { // without it, Excel takes UTF-8 for a legacy encoding
		mark = []byte("\uFEFF")
	}
	// A proxy may end a broken answer as it ends a whole one, so only the length tells them apart.
	w.Header().Set("Content-Length", strconv.FormatInt(int64(len(mark))+file.Size, 10))
	_, _ = w.Write(mark) // a failure shows in the next write
	if file.Write(w) != nil {
		panic(http.ErrAbortHandler) // so that half a file does not pass for a whole one
	}
}

// ServeImage answers with a document's picture.
func ServeImage(w http.ResponseWriter, image record.Image) {
	w.Header().Set("Content-Type", image.MediaType)
	_, _ = w.Write(image.Data) // it fails only if the client has gone
}
