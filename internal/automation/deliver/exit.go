package deliver

import (
	"context"
	"errors"
	"strings"
	"time"

	"remit/internal/account/org"
	"remit/internal/lib/pii"
	"remit/internal/lib/text"
)

// A cleared message has passed the rules on personal data. Mail, posts, pushes and the
// desktop take their words from nothing else, and only clear makes one.
type cleared struct {
	id, runID           string
	purpose             Purpose
	createdAt           time.Time
	subject, body, link string
}

// blocked is a refusal by the rules on personal data.
type blocked struct {
	found string // where the data is, and of which kinds
	rule  string
}

func (b blocked) Error() string { return text.Sentence(b.found) + " " + b.rule }

// clear is the one check of all that leaves Remit for a person or a channel. It reads the rules afresh, since
// a delivery may have waited for hours. A result goes whole or not at all. Anything else goes without the
// protected values, which only a name can have brought in: a notice that is held back would help nobody.
func (o *Outbox) clear(ctx context.Context, d Delivery) (cleared, error) {
	settings, err := org.ReadSettings(ctx, o.db.Read)
	if err != nil {
		return cleared{}, later{error: err}
	}
	detector, err := settings.Protection.Detector()
	if err != nil {
		return cleared{}, errors.New("personal data cannot be looked for, so nothing is sent; an admin can correct the patterns")
	}
	body, err := o.vault.Open(d.SealedText, d.ID)
	if err != nil {
		return cleared{}, errors.New("its text cannot be read, since the server's key has changed")
	}
	out := cleared{
		id: d.ID, runID: d.RunID, purpose: d.Purpose, createdAt: d.CreatedAt.Time,
		subject: d.Subject, body: body, link: d.Link,
	}
	// The server's own address is nobody's personal data, even if it is an IP address.
	if holds(detector, strings.TrimPrefix(d.Link, o.url)) {
		out.link = o.url
	}
	if d.Purpose == ForResult {
		if err := o.checkResult(ctx, detector, d, body); err != nil {
			return cleared{}, err
		}
		return out, nil
	}
	out.subject, out.body = hide(detector, d.Subject), ""
	for line := range strings.Lines(body) {
		if isSignInLink := d.Purpose == ForSignIn && strings.HasPrefix(line, o.url+"/"); !isSignInLink {
			line = hide(detector, line)
		}
		out.body += line
	}
	if d.Purpose == ForNotice { // its stored subject may end in half a value, which no detector finds
		out.subject = subjectOf(out.body)
	}
	return out, nil
}

func (o *Outbox) checkResult(ctx context.Context, detector pii.Detector, d Delivery, body string) error {
	found := foundInResult(detector, d.Subject, body)
	rule, err := Blocks(ctx, o.db.Read, Target{d.Email, d.ChannelID}, d.PersonalData || found != "")
	if err != nil {
		return later{error: err}
	}
	if rule == "" {
		return nil
	}
	if found == "" {
		found, err = foundInRun(ctx, o.db.Read, detector, d.RunID)
		if err != nil {
			return later{error: err}
		}
	}
	return blocked{found, rule}
}

func holds(detector pii.Detector, s string) bool { return len(detector.Find(s)) > 0 }

func hide(detector pii.Detector, s string) string {
	var b strings.Builder
	from := 0
	for _, m := range detector.Find(s) {
		b.WriteString(s[from:m.Start] + "[hidden]")
		from = m.End
	}
	return b.String() + s[from:]
}
