package agent

import (
	"context"
	"fmt"
	"slices"

	"remit/internal/account/org"
	"remit/internal/decide/judge"
	"remit/internal/lib/model"
	"remit/internal/lib/pii"
	"remit/internal/storage/store"
	"remit/internal/work/chat"
	"remit/internal/work/run"
)

const (
	aboutPlaceholders = "\n\nPersonal data is replaced with placeholders, each a kind and eight characters after an underscore. " +
		"Write one exactly as it stands wherever you need its value, in answers and in calls: Remit puts the value back."
	pictureWithheld = "[Remit: a picture or a PDF is left out here, since personal data cannot be detected in it. Tell the user. " +
		"A PDF can be searched once it is in a knowledge area.]"
)

// A masking is how personal data was replaced with placeholders in one request, so that it can be put back in the
// reply. The zero value has replaced nothing.
type masking struct {
	mask *pii.Mask
	// found is set if the conversation or the instructions hold personal data.
	found bool
}

// maskPersonalData replaces the personal data in a request, if the organisation protects any.
// If it fails, nothing may be sent.
func (a *Agent) maskPersonalData(ctx context.Context, r run.Run, req *model.Request) (masking, error) {
	settings, err := org.ReadSettings(ctx, a.db.Read)
	if err != nil {
		return masking{}, err
	}
	detector, err := settings.Protection.Detector()
	if err != nil {
		return masking{}, err
	}
	if !detector.On() {
		return masking{}, nil
	}
	// The conversation's id is the key of the placeholders. It is random, and no model is told it.
	mask := detector.Mask(r.ConversationID)

	// Every value is learnt first, so that it is also hidden where it stands earlier in another form.
	learn := func(s string) string {
		mask.Learn(s)
		return s
	}
	if err := a.learnConversation(ctx, r, learn); err != nil {
		return masking{}, fmt.Errorf("looking for personal data in the conversation: %w", err)
	}
	learn(req.System)
	rewrite(req.Messages, learn)

	found := false
	hide := func(s string) string {
		hidden := mask.Hide(s)
		found = found || hidden != s
		return hidden
	}
	req.System = hide(req.System) + aboutPlaceholders
	req.Messages = rewrite(req.Messages, hide)
	req.Tools = slices.Clone(req.Tools)
	for i, t := range req.Tools {
		req.Tools[i].Description = mask.Hide(t.Description)
		req.Tools[i].Schema = []byte(pii.InJSON(string(t.Schema), mask.Hide))
	}
	return masking{mask: mask, found: found}, nil
}

// learnConversation passes to learn all that any agent of the run's conversation has read, also where a summary
// stands in for it. When one agent passes a value on, it may drop the label by which the value was detected.
// An unattended turn knows only its own messages.
func (a *Agent) learnConversation(ctx context.Context, r run.Run, learn func(string) string) error {
	if r.ParentID != "" {
		turn, err := run.Get(ctx, a.db.Read, r.TurnID)
		if err != nil {
			return err
		}
		parentsPrompt, err := a.systemPrompt(ctx, turn, judge.Scope{})
		if err != nil {
			return err
		}
		learn(parentsPrompt)
	}

	return a.db.View(ctx, func(q store.Querier) (err error) {
		var messages []chat.Message
		if r.Narrowing.Unattended != nil {
			messages, err = chat.OfTurn(ctx, q, r.TurnID)
		} else {
			messages, err = chat.Shown(ctx, q, r.ConversationID, 0)
		}
		if err != nil {
			return err
		}
		for _, m := range messages {
			e, err := exchangeOf(ctx, q, m)
			if err != nil {
				return err
			}
			rewrite(append(noteParts(m.Content.Notes), e.parts...), learn)
		}
		return nil
	})
}

// rewrite returns the messages with each text changed, and without what cannot be read or changed.
func rewrite(messages []model.Message, change func(string) string) []model.Message {
	out := make([]model.Message, len(messages))
	for i, m := range messages {
		out[i].Role = m.Role
		for _, b := range m.Blocks {
			changed := change(b.Text)
			switch {
			case isAttachment(b):
				b = userText(pictureWithheld)
			case b.Kind == model.Thinking && (changed != b.Text || pii.InJSON(string(b.Raw), change) != string(b.Raw)):
				continue // it is signed, so it goes back whole or not at all
			default:
				b.Text = changed
				b.Args = pii.InJSON(b.Args, change)
			}
			out[i].Blocks = append(out[i].Blocks, b)
		}
	}
	return out
}

// restoreStream returns a function that puts the values back into streamed text, and passes that to onText.
// It holds back what may be the start of a placeholder, so call flush at the end.
func (m masking) restoreStream(onText func(string)) (next func(string), flush func()) {
	if m.mask == nil {
		return onText, func() {}
	}
	s := m.mask.Stream()
	next = func(piece string) { onText(s.Next(piece)) }
	flush = func() { onText(s.Rest()) }
	return next, flush
}

// restoreBlocks puts the values back into a reply's text and calls, and returns the arguments that got any.
// Thinking keeps its placeholders, which mean the same in the next request.
func (m masking) restoreBlocks(blocks []model.Block) []string {
	if m.mask == nil {
		return nil
	}
	var personalArgs []string
	for i, b := range blocks {
		if b.Kind == model.Thinking {
			continue
		}
		blocks[i].Text = m.mask.Restore(b.Text)
		blocks[i].Args = pii.InJSON(b.Args, m.mask.Restore)
		if blocks[i].Args != b.Args {
			personalArgs = append(personalArgs, blocks[i].Args)
		}
	}
	return personalArgs
}
