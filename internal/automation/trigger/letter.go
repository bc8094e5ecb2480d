package trigger

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"strings"

	"github.com/emersion/go-message"
	_ "github.com/emersion/go-message/charset" // for mail that is not in UTF-8
	"github.com/emersion/go-message/mail"
)

// maxMail is how much of a message is read. Its text comes before its attachments.
const maxMail = 1 << 20

// letter returns the occasion that a message is. An automatic one is none, and has no key.
func letter(raw []byte) occasion {
	o := occasion{source: Mail, key: digest(raw), payload: string(raw)} // for what cannot be read as mail
	m, err := mail.CreateReader(bytes.NewReader(raw))
	if err != nil && !message.IsUnknownCharset(err) {
		return o
	}
	if automatic(m.Header) {
		return occasion{}
	}
	if id := strings.TrimSpace(m.Header.Get("Message-ID")); id != "" {
		o.key = digest([]byte(id))
	}
	var b strings.Builder
	for _, name := range []string{"From", "To", "Cc", "Date", "Subject"} {
		if value, _ := m.Header.Text(name); value != "" { // what cannot be decoded comes as it is
			fmt.Fprintf(&b, "%s: %s\n", name, value)
		}
	}
	o.payload = b.String() + body(m)
	return o
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// automatic reports whether a program sent the message, by RFC 3834 and what came before it. Answering one could loop.
func automatic(h mail.Header) bool {
	word := func(name string) string {
		first, _, _ := strings.Cut(h.Get(name), ";")
		return strings.ToLower(strings.TrimSpace(first))
	}
	submitted := word("Auto-Submitted")
	isReply := h.Has("X-Autoreply") || h.Has("X-Autorespond") || word("Precedence") == "auto_reply"
	isBounce := word("Return-Path") == "<>" || word("Content-Type") == "multipart/report"
	return (submitted != "" && submitted != "no") || isReply || isBounce
}

// body returns the names of a message's attachments, and its text, or else its HTML.
func body(m *mail.Reader) string {
	var attached, plain, html strings.Builder
	for {
		part, err := m.NextPart()
		readable := err == nil || message.IsUnknownCharset(err)
		if !readable || part == nil { // its end, or that of what was read
			return attached.String() + "\n" + cmp.Or(strings.TrimSpace(plain.String()), html.String())
		}
		switch h := part.Header.(type) {
		case *mail.AttachmentHeader:
			name, _ := h.Filename()
			fmt.Fprintf(&attached, "Attachment (not included): %s\n", name)
		case *mail.InlineHeader:
			switch kind, _, _ := h.ContentType(); kind {
			case "text/plain":
				_, _ = io.Copy(&plain, part.Body) // what could be read is kept
			case "text/html":
				_, _ = io.Copy(&html, part.Body)
			}
		}
	}
}
