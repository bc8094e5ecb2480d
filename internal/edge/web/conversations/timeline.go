package conversations

import (
	"cmp"

	"remit/internal/edge/view"
	"remit/internal/lib/text"
	"remit/internal/work/call"
	"remit/internal/work/chat"
)

// hasContent is false for a reply that is about to start, or that failed.
func hasContent(e view.Entry) bool { return e.Text != "" || len(e.Calls) > 0 }

// startsUnfolded holds for a call that the person made themselves or asked for again, and for one with pictures.
func startsUnfolded(e view.Entry, c view.Call) bool {
	return e.Kind == chat.Command || e.Kind == chat.Again || len(c.Result.Images) > 0
}

// shownBytes is how much of a diff or a result the timeline holds. The call's own page has all of it.
const shownBytes = 8 << 10

// subjectLine says what a call is about. One that was never judged shows the start of its arguments.
func subjectLine(c view.Call) string {
	subject := cmp.Or(c.Judgement.Preview.Subject, string(c.Args[:min(len(c.Args), 400)]))
	return text.Line(text.Shorten(subject, 300))
}

// waitsToRetry reports whether a triggered turn waits for its next attempt, and not for a card.
func waitsToRetry(t view.Turn) bool {
	if t.Narrowing.Unattended == nil || len(t.Entries) == 0 {
		return false
	}
	return t.Entries[len(t.Entries)-1].Kind == chat.Notice
}

// tone returns the CSS class of a call's line.
func tone(c view.Call) string {
	switch {
	case c.State == call.Dispatched:
		return "busy"
	case c.Refusal != "" || c.State == call.Unknown:
		return "refused"
	case c.Result.Failed:
		return "failed"
	}
	return ""
}
