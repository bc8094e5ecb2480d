package chat

import (
	"context"
	"net/http"
	"path"
	"strings"

	"remit/internal/account/org"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
)

// The limits of one message.
const (
	MaxText     = 256 << 10 // its own text, and that of each attached text file
	maxFiles    = 10
	maxAttached = 20 << 20 // all of its files
)

// The media types of attachments that are not images.
const (
	TypeText = "text/plain; charset=utf-8"
	TypePDF  = "application/pdf"
)

// An Upload is a file as the user sent it.
type Upload struct {
	Name string
	Data []byte
}

// A File is an upload that a model can read.
type File struct {
	name, mediaType string
	data            []byte
}

// A FileInfo describes an attached file.
type FileInfo struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	MediaType string `json:"media_type"`
	Size      int64  `json:"size"`
}

// IsImage reports whether the file is a PNG, JPEG, GIF or WebP picture.
func (f FileInfo) IsImage() bool { return strings.HasPrefix(f.MediaType, "image/") }

// Accept checks uploads. Their kind comes from their content, never from their name.
func Accept(uploads []Upload) ([]File, error) {
	if len(uploads) > maxFiles {
		return nil, fault.TooLarge("a message carries at most %d files", maxFiles)
	}
	files, total := make([]File, len(uploads)), 0
	for i, u := range uploads {
		total += len(u.Data)
		if total > maxAttached {
			return nil, fault.TooLarge("a message's files may hold %d MiB in all", maxAttached>>20).WithHint(putInWorkspace)
		}
		var err error
		files[i], err = accept(u)
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

const putInWorkspace = "Put the file in the workspace, and ask the agent to work on it there."

// maxFileName bounds the length of an attachment's name.
const maxFileName = 200

func accept(u Upload) (File, error) {
	base := path.Base(strings.ReplaceAll(u.Name, `\`, "/"))
	name := text.Shorten(text.Storable(base), maxFileName)
	switch mediaType := http.DetectContentType(u.Data); mediaType {
	case "image/png", "image/jpeg", "image/gif", "image/webp", TypePDF:
		return File{name: name, mediaType: mediaType, data: u.Data}, nil
	}

	content, err := text.Decode(u.Data)
	if err != nil {
		return File{}, fault.Invalid("%s cannot be attached: it is not a PNG, JPEG, GIF, WebP or PDF, and %v", name, err).
			WithHint("If it is text, save it as UTF-8. " + putInWorkspace)
	}
	if len(content) > MaxText {
		return File{}, fault.TooLarge("%s holds more than %d KiB of text", name, MaxText>>10).WithHint(putInWorkspace)
	}
	data := append([]byte{}, strings.ReplaceAll(content, "\r\n", "\n")...) // never nil, which would be stored as NULL
	return File{name: name, mediaType: TypeText, data: data}, nil
}

// ReadFile returns any attachment, and checks no rights.
func ReadFile(ctx context.Context, q store.Querier, id string) (Attachment, error) {
	a, err := on(q).getAttachment(ctx, id)
	return a, store.Found(err, "file", id)
}

// File returns an attachment of one of the actor's conversations.
func (cs *Chats) File(ctx context.Context, who org.Actor, id string) (Attachment, error) {
	a, err := ReadFile(ctx, cs.db.Read, id)
	if err != nil {
		return Attachment{}, err
	}
	m, err := GetMessage(ctx, cs.db.Read, a.MessageID)
	if err != nil {
		return Attachment{}, err
	}
	if _, err := cs.Get(ctx, who, m.ConversationID); err != nil {
		return Attachment{}, err
	}
	return a, nil
}
