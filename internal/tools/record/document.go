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
	r, err := rs.edit(ctx, who, id, Document, func(rd reader, s state) (change, error) {
		c, isMerge, err := rd.editText(ctx, s, e)
		merged = isMerge
		return c, err
	})
	if err != nil {
		return Record{}, false, err
	}
	return r, merged, nil
}

func (rd reader) editText(ctx context.Context, s state, e Edit) (_ change, merged bool, _ error) {
	c, err := s.change("Edited").withText(e.Text)
	if err != nil {
		return change{}, false, err
	}
	if e.Overwrite || e.Base == s.Record.Dev {
		return c, false, nil
	}
	base, err := rd.version(ctx, s.Record, e.Base)
	if err != nil {
		return change{}, false, err
	}
	if base.Content.Text == s.Content.Text {
		return c, false, nil
	}

	both, ok := text.Merge(base.Content.Text, c.after.Text, s.Content.Text)
	if !ok {
		return change{}, false, rd.conflict(ctx, s.Record, "the same lines")
	}
	c, err = s.change("Edited, and merged with a newer version").withText(both)
	if err != nil {
		return change{}, false, err
	}
	return c, true, nil
}

// conflict returns the fault for a save that clashes with another, and names who saved last.
func (rd reader) conflict(ctx context.Context, r Record, what string) error {
	latest, err := rd.version(ctx, r, r.Dev)
	if err != nil {
		return err
	}
	name, err := org.Name(ctx, rd.q, latest.AuthorID)
	if err != nil {
		return err
	}
	if latest.ByAgent() {
		name = "the agent of " + name
	}
	return fault.Conflict(codeConflict, "%s have changed since you began, so yours was not saved; the last to save was %s", what, name).
		WithHint("The history shows what changed.")
}

// editAttempts is how often a person's change is worked out again because someone else saved in between.
const editAttempts = 5

// An editor works out a change to a record.
type editor func(reader, state) (change, error)

// edit works out a person's change to a draft and saves it.
func (rs *Records) edit(ctx context.Context, who org.Actor, id string, kind Kind, work editor) (Record, error) {
	for attempt := 1; ; attempt++ {
		rd, _, err := rs.readerToChange(ctx, who, id, policy.Dev)
		if err != nil {
			return Record{}, err
		}
		s, err := rd.open(ctx, id, policy.Dev, kind)
		if err != nil {
			return Record{}, err
		}
		c, err := work(rd, s)
		if err != nil {
			return Record{}, err
		}
		r, err := rs.save(ctx, rd, c)
		if fault.Is(err, CodeStale) && attempt < editAttempts {
			continue
		}
		return r, err
	}
}

// replace changes the one place where a passage stands.
func (s state) replace(old, now string) (change, error) {
	old = strings.ReplaceAll(old, "\r\n", "\n")
	first := strings.Index(s.Content.Text, old)
	if old == "" || first < 0 {
		return change{}, fault.Invalid("the old passage is not in %s", quote(s.Content.Name)).
			WithHint("Read it again, and copy the passage exactly.")
	}
	if first != strings.LastIndex(s.Content.Text, old) {
		return change{}, fault.Invalid("the old passage stands in several places").WithHint("Give more of the text around it.")
	}
	return s.change("Edited").withText(strings.Replace(s.Content.Text, old, now, 1))
}

// withText returns the change with that text for the document.
func (c change) withText(typed string) (change, error) {
	clean, err := cleanText(typed)
	if err != nil {
		return change{}, err
	}
	c.after.Text = clean
	return c, nil
}
