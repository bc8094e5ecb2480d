package edge

import (
	"mime"
	"net/http"
	"strings"

	"remit/internal/work/chat"
)

// ServeFile serves the attachment that the path's id names. Only a picture is shown in place.
func ServeFile(chats *chat.Chats) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		file, err := chats.File(r.Context(), Actor(r.Context()), r.PathValue("id"))
		if err != nil {
			WriteProblem(w, r, err)
			return
		}
		disposition := "attachment"
		if strings.HasPrefix(file.MediaType, "image/") {
			disposition = "inline"
		}
		Offer(w, disposition, file.Name, file.MediaType)
		w.Header().Set("Cache-Control", "private, max-age=86400")
		_, _ = w.Write(file.Data) // it fails only if the client has gone
	}
}

// Offer starts an answer that is a file.
func Offer(w http.ResponseWriter, disposition, name, mediaType string) {
	w.Header().Set("Content-Type", mediaType)
	w.Header().Set("Content-Disposition", mime.FormatMediaType(disposition, map[string]string{"filename": name}))
}
