package agent

import (
	"context"
	"slices"

	"remit/internal/account/org"
	"remit/internal/lib/model"
	"remit/internal/lib/pii"
	"remit/internal/work/run"
)

const (
	aboutPlaceholders = "\n\nPersonal data is replaced with placeholders, each a kind and eight characters after an underscore. " +
		"Write one exactly as it stands wherever you need its value, in answers and in calls: Remit puts the value back."
	withheld = "[Remit: a picture or a PDF is left out here, since personal data cannot be detected in it. Tell the user. " +
		"A PDF can be searched once it is in a knowledge area.]"
)

// A veil stands between one request and its model. The zero value lets everything through.
type veil struct {
	mask *pii.Mask
	// met is set if the conversation or the instructions hold personal data.
	met bool
}

// protect replaces the personal data in a request. If that fails, nothing may be sent.
func (a *Agent) protect(ctx context.Context, r run.Run, req *model.Request) (v veil, err error) {
	settings, err := org.ReadSettings(ctx, a.db.Read)
	if err != nil {
		return v, err
	}
	detector, err := settings.Protection.Detector()
	if err != nil || !detector.On() {
		return v, err
	}
	v.mask = detector.Mask(r.ConversationID) // which is random, and no model is told
	// Everything is learnt first, so that a value is also hidden where it stands earlier in another form.
	learn := func(s string) string { v.mask.Learn(s); return s }
	if err := a.recall(ctx, r, learn); err != nil {
		return v, err
	}
	learn(req.System)
	rewrite(req.Messages, learn)
	hide := func(s string) string {
		hidden := v.mask.Hide(s)
		v.met = v.met || hidden != s
		return hidden
	}
	req.System = hide(req.System) + aboutPlaceholders
	req.Messages = rewrite(req.Messages, hide)
	req.Tools = slices.Clone(req.Tools)
	for i, t := range req.Tools {
		req.Tools[i].Description, req.Tools[i].Schema = v.mask.Hide(t.Description), []byte(pii.InJSON(string(t.Schema), v.mask.Hide))
	}
	return v, nil
}

// rewrite returns the messages with each text changed, and without what cannot be read or changed.
func rewrite(messages []model.Message, change func(string) string) []model.Message {
	out := make([]model.Message, len(messages))
	for i, m := range messages {
		out[i].Role = m.Role
		for _, b := range m.Blocks {
			text := change(b.Text)
			switch {
			case b.Kind == model.Image || b.Kind == model.PDF:
				b = said(withheld)
			case b.Kind == model.Thinking && (text != b.Text || pii.InJSON(string(b.Raw), change) != string(b.Raw)):
				continue // it is signed, so it goes back whole or not at all
			default:
				b.Text, b.Args = text, pii.InJSON(b.Args, change)
			}
			out[i].Blocks = append(out[i].Blocks, b)
		}
	}
	return out
}

// stream returns what restores streamed text for onText, and what hands it the rest at the end.
func (v veil) stream(onText func(string)) (next func(string), end func()) {
	if v.mask == nil {
		return onText, func() {}
	}
	s := v.mask.Stream()
	return func(piece string) { onText(s.Next(piece)) }, func() { onText(s.Rest()) }
}

// restore puts the values back into a reply's text and calls, and returns the arguments that got any.
// Thinking keeps its placeholders, which mean the same in the next request.
func (v veil) restore(blocks []model.Block) (personal []string) {
	for i, b := range blocks {
		if v.mask == nil || b.Kind == model.Thinking {
			continue
		}
		blocks[i].Text, blocks[i].Args = v.mask.Restore(b.Text), pii.InJSON(b.Args, v.mask.Restore)
		if blocks[i].Args != b.Args {
			personal = append(personal, blocks[i].Args)
		}
	}
	return personal
}
