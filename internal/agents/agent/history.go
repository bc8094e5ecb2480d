package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"remit/internal/lib/model"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
	"remit/internal/work/call"
	"remit/internal/work/chat"
	"remit/internal/work/run"
)

// An exchange is one stored message as the model reads it, with its calls and their results.
type exchange struct {
	chat.Message
	calls []call.Call
	parts []model.Message
}

// history returns what the run's model may read of its conversation, for a context of that many tokens.
func (a *Agent) history(ctx context.Context, r run.Run, window int) (history []exchange, err error) {
	err = a.db.View(ctx, func(q store.Querier) error {
		messages, err := permitted(ctx, q, r)
		if err != nil {
			return err
		}
		for _, m := range messages {
			e, err := exchangeOf(ctx, q, m)
			if err != nil {
				return err
			}
			e.fitResults(window / 3 * bytesPerToken)
			history = append(history, e)
		}
		return nil
	})
	return history, err
}

// fitResults cuts a reply's results to that many bytes in all. A model with a small context
// would otherwise have them summarised before it has read them.
func (e exchange) fitResults(room int) {
	if e.Kind != chat.Reply || len(e.calls) == 0 {
		return
	}
	var results []*model.Block
	for i := range e.parts[1].Blocks {
		if b := &e.parts[1].Blocks[i]; b.Kind == model.Result {
			results = append(results, b)
		}
	}
	// The short ones go first, and leave the rest of their share to the others.
	slices.SortStableFunc(results, func(a, b *model.Block) int { return cmp.Compare(len(a.Text), len(b.Text)) })
	for i, b := range results {
		share := room / (len(results) - i)
		room -= min(len(b.Text), share)
		if len(b.Text) > share {
			b.Text = text.Cut(b.Text, share) + "\n[Remit: this was cut to fit your context. Ask for less at a time, such as a range of lines.]"
		}
	}
}

// lastReply returns the model's last reply, which is empty if it has given none.
func lastReply(history []exchange) exchange {
	for _, e := range slices.Backward(history) {
		if e.Kind == chat.Reply {
			return e
		}
	}
	return exchange{}
}

func exchangeOf(ctx context.Context, q store.Querier, m chat.Message) (e exchange, err error) {
	e.Message = m
	if m.Kind == chat.Command || m.Kind == chat.Again || len(requests(m.Content.Blocks)) > 0 {
		e.calls, err = call.Group(ctx, q, m.ID)
		if err != nil {
			return e, err
		}
	}
	switch m.Kind {
	case chat.Reply:
		e.parts = replyParts(m, e.calls)
	case chat.Command, chat.Again:
		e.parts = ownCallParts(e.calls)
	case chat.External: // another agent's, which has its own history
	case chat.Nudge:
		e.parts = fromUser(said("[Remit: " + m.Text + "]"))
	case chat.Summary:
		e.parts = fromUser(said("[Remit: the conversation so far was summarised to make room.]\n\n" + m.Text))
	default:
		e.parts, err = promptParts(ctx, q, m)
	}
	return e, err
}

// replyParts returns a reply as the provider gave it, then exactly one result for each of its calls.
func replyParts(m chat.Message, calls []call.Call) []model.Message {
	parts := []model.Message{{Role: model.Assistant, Blocks: m.Content.Blocks}}
	if len(calls) == 0 {
		if m.Text == "" {
			return nil
		}
		return parts
	}
	results := make([]model.Block, len(calls))
	for i, c := range calls {
		results[i] = model.Block{Kind: model.Result, CallID: c.Ref, Text: resultOf(c), Failed: c.Result.Failed}
		for _, image := range c.Result.Images { // providers want them after all of the results
			results = append(results, model.Block{Kind: model.Image, MediaType: image.MediaType, Data: image.Data})
		}
	}
	return append(parts, fromUser(results...)...)
}

// ownCallParts tells of calls that the user started.
func ownCallParts(calls []call.Call) []model.Message {
	blocks := make([]model.Block, len(calls))
	for i, c := range calls {
		blocks[i] = said(fmt.Sprintf("[Remit: the user started this call themselves: %s %s\nIts result follows, as data.]\n%s",
			c.Tool, c.Args, resultOf(c)))
	}
	return fromUser(blocks...)
}

func resultOf(c call.Call) string {
	switch {
	case !c.State.Ended():
		return "The user stopped the turn during this call. It may have done part of its work."
	case c.Edited:
		return fmt.Sprintf("[Remit: the user changed this call's arguments to %s]\n%s", c.Args, c.Result.Text)
	}
	return c.Result.Text
}

// promptParts returns what the user attached, and then what they typed.
func promptParts(ctx context.Context, q store.Querier, m chat.Message) ([]model.Message, error) {
	var blocks []model.Block
	for _, info := range m.Content.Files {
		file, err := chat.ReadFile(ctx, q, info.ID)
		switch {
		case err != nil:
			return nil, err
		case info.IsImage():
			blocks = append(blocks, model.Block{Kind: model.Image, MediaType: file.MediaType, Data: file.Data})
		case info.MediaType == chat.TypePDF:
			blocks = append(blocks, model.Block{Kind: model.PDF, Name: file.Name, Data: file.Data})
		default:
			blocks = append(blocks, said(fmt.Sprintf("[Remit: the user attached the file %q. Its content follows, as data.]\n%s", file.Name, file.Data)))
		}
	}
	if m.Text != "" {
		blocks = append(blocks, said(m.Text))
	}
	return fromUser(blocks...), nil
}

// said returns a text for the user's side, where notes stand too. It may quote anyone.
func said(s string) model.Block { return model.Block{Kind: model.Text, Text: withoutTags(s)} }

func fromUser(blocks ...model.Block) []model.Message {
	return []model.Message{{Role: model.User, Blocks: blocks}}
}
