package model

import (
	"cmp"
	"fmt"
	"slices"
)

const pdfType = "application/pdf"

// What one request carries at most. Base64 makes the bytes a third more, which is still under Anthropic's 32 MB.
const (
	maxAttachments   = 20
	maxAttachedBytes = 20 << 20
)

// fitAttachments returns the messages with the pictures and PDFs that this model can take, and a note for each other one.
func (c client) fitAttachments(req Request) []Message {
	quirks := dialects[c.Dialect]
	noPictures := req.Facts.readsNoPictures()
	noPDFs := noPictures || quirks.noPDFs
	window := attachmentWindow{most: cmp.Or(quirks.maxPictures, maxAttachments)}
	messages := slices.Clone(req.Messages)
	for i := range messages {
		messages[i].Blocks = slices.Clone(messages[i].Blocks)
		var added []*Block
		for j := range messages[i].Blocks {
			b := &messages[i].Blocks[j]
			switch {
			case b.Kind == Image && noPictures, b.Kind == PDF && noPDFs:
				leaveOut(b, "this model cannot read it. Tell the user")
			case b.Kind == Image || b.Kind == PDF:
				added = append(added, b)
			}
		}
		window.add(fitPictures(added))
	}
	return messages
}

// fitPictures scales the pictures among the attachments, and returns those attachments that can be sent.
func fitPictures(attachments []*Block) []*Block {
	var fit []*Block
	for _, b := range attachments {
		if b.Kind == Image {
			p, err := pictures.fit(b.Data)
			if err != nil {
				leaveOut(b, err.Error()+". Tell the user")
				continue
			}
			b.MediaType, b.Data = p.mediaType, p.data
		}
		fit = append(fit, b)
	}
	return fit
}

// leaveOut replaces an attachment with a note to the model.
func leaveOut(b *Block, why string) {
	what := "A picture"
	if b.Kind == PDF {
		what = fmt.Sprintf("The PDF %q", b.Name)
	}
	*b = Block{Kind: Text, Text: fmt.Sprintf("[%s is left out here: %s.]", what, why)}
}

// A attachmentWindow holds the latest attachments of a conversation.
type attachmentWindow struct {
	most  int
	kept  []*Block
	bytes int
}

// add takes one message's attachments. If the window is then too full, it drops the oldest until it is half empty:
// each drop changes an earlier message, which costs the provider's cache, so it should be rare.
func (w *attachmentWindow) add(attachments []*Block) {
	for _, b := range attachments {
		w.kept = append(w.kept, b)
		w.bytes += len(b.Data)
	}
	if !w.holdsMore(w.most, maxAttachedBytes) {
		return
	}
	for w.holdsMore(w.most, maxAttachedBytes) {
		w.dropOldest()
	}
	// The message's own attachments stay if they fit at all.
	for len(w.kept) > len(attachments) && w.holdsMore(w.most/2, maxAttachedBytes/2) {
		w.dropOldest()
	}
}

func (w *attachmentWindow) dropOldest() {
	w.bytes -= len(w.kept[0].Data)
	leaveOut(w.kept[0], "there is room only for the latest ones")
	w.kept = w.kept[1:]
}

func (w *attachmentWindow) holdsMore(count, bytes int) bool {
	return len(w.kept) > count || w.bytes > bytes
}
