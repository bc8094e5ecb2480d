package record

import (
	"context"
	"strings"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
)

// The limits of a document, and of a picture in one.
const (
	maxText  = 128 << 10
	MaxImage = 10 << 20
)

// cleanText gives a text one kind of line end, also after its last line, so that merges see the same lines.
func cleanText(typed string) (string, error) {
	clean := strings.TrimRight(strings.ReplaceAll(text.Storable(typed), "\r\n", "\n"), "\n")
	if len(clean) >= maxText {
		return "", fault.TooLarge("a document holds at most %d KiB of text", maxText>>10).WithHint("Split it into several.")
	}
	if clean == "" {
		return "", nil
	}
	return clean + "\n", nil
}

// An Edit is a person's new text for a document's draft.
type Edit struct {
	Text string
	// Base is the version that they started from. What others have saved since is merged in.
	Base int64
	// Overwrite saves the text as it is, whatever others have saved.
	Overwrite bool
}

// codeConflict is the code of the fault for a save that cannot be merged.
const codeConflict = "edit_conflict"

// Save stores a document's draft, and reports whether someone else's newer version was merged in.
func (rs *Records) Save(ctx context.Context, who org.Actor, id string, e Edit) (_ Record, merged bool, _ error) {
	r, err := rs.edit(ctx, who, id, Document, func(d desk, s state) (c change, err error) {
		c = s.change("Edited")
		c.after.Text, err = cleanText(e.Text)
		if err != nil || e.Overwrite || e.Base == s.Record.Dev {
			return c, err
		}
		base, err := d.version(ctx, s.Record, e.Base)
		if err != nil || base.Content.Text == s.Content.Text {
			return c, err
		}
		c.after.Text, merged = text.Merge(base.Content.Text, c.after.Text, s.Content.Text)
		if !merged {
			return c, d.conflict(ctx, s.Record, "the same lines")
		}
		c.summary = "Edited, and merged with a newer version"
		c.after.Text, err = cleanText(c.after.Text)
		return c, err
	})
	return r, merged, err
}

func (d desk) conflict(ctx context.Context, r Record, what string) error {
	latest, err := d.version(ctx, r, r.Dev)
	if err != nil {
		return err
	}
	name, err := org.Name(ctx, d.q, latest.AuthorID)
	if err != nil {
		return err
	}
	if latest.ByAgent() {
		name = "the agent of " + name
	}
	return fault.Conflict(codeConflict, "%s have changed since you began, so yours was not saved; the last to save was %s", what, name).
		WithHint("The history shows what changed.")
}

// edit works out a person's change to a draft and saves it. If someone else saves in between, it starts again.
func (rs *Records) edit(ctx context.Context, who org.Actor, id string, kind Kind, work func(desk, state) (change, error)) (r Record, err error) {
	for range 5 {
		d, _, err := rs.deskOf(ctx, who, id)
		if err == nil {
			err = d.mayWrite(policy.Dev)
		}
		if err != nil {
			return r, err
		}
		s, err := d.open(ctx, id, policy.Dev, kind)
		if err != nil {
			return r, err
		}
		c, err := work(d, s)
		if err != nil {
			return r, err
		}
		r, err = rs.save(ctx, d, c)
		if !fault.Is(err, CodeStale) {
			return r, err
		}
	}
	return r, errStale(r.Name)
}

// replace changes the one place where a passage stands.
func (s state) replace(old, now string) (c change, err error) {
	c, old = s.change("Edited"), strings.ReplaceAll(old, "\r\n", "\n")
	first := strings.Index(s.Content.Text, old)
	last := strings.LastIndex(s.Content.Text, old)
	switch {
	case old == "" || first < 0:
		return c, fault.Invalid("the old passage is not in %s", quote(s.Content.Name)).WithHint("Read it again, and copy the passage exactly.")
	case first != last:
		return c, fault.Invalid("the old passage stands in several places").WithHint("Give more of the text around it.")
	}
	c.after.Text, err = cleanText(strings.Replace(s.Content.Text, old, now, 1))
	return c, err
}
