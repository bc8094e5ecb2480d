package agent

import (
	"fmt"
	"slices"

	"remit/internal/lib/model"
	"remit/internal/work/chat"
)

// A fallback is a way to ask again with less, and how to tell the user of it.
type fallback struct {
	without chat.Omission
	words   string
}

// fallbacks are tried in order when a provider refuses a request. What it objects to would otherwise be
// in every later request too, and providers agree on no way to say what that is.
var fallbacks = []fallback{
	{chat.Omission{Thinking: true}, "without the model's earlier thinking"},
	{chat.Omission{Thinking: true, Attachments: true}, "without the pictures and PDFs so far"},
	{chat.Omission{Thinking: true, Latest: true}, "without the latest results, and the messages that it refused before"},
	{chat.Omission{Thinking: true, Calls: true}, "with fewer tools, and with the earlier calls told in words"},
	{chat.Omission{Thinking: true, Notes: true}, "without the instructions (AGENTS.md or CLAUDE.md) and the state of git that the model was about to be given"},
	{
		chat.Omission{Thinking: true, Attachments: true, Latest: true, Notes: true, Calls: true},
		"with fewer tools, and without the attachments, the latest results and the latest instructions from files",
	},
}

const omitted = "[Remit: the model's provider refused a request that held what stood here, so it is left out. Tell the user.]"

// omit returns the history without what that model's provider has refused. What the request for a reply
// left out stays out of all that comes before that reply. What comes after it is whole, and so is all for another model.
func omit(history []exchange, modelName string) []exchange {
	history = slices.Clone(history)
	var without chat.Omission
	var answered string // the turn of the next reply, whose own messages were not what the provider refused
	for i, e := range slices.Backward(history) {
		history[i].parts = e.without(without, answered)
		if e.Kind != chat.Reply {
			continue
		}
		without.Latest = false
		if e.Content.Model != modelName {
			continue
		}
		without, answered = without.And(e.Content.Without), e.TurnID
		if e.Content.Without.Notes {
			history[i].Content.Notes = slices.DeleteFunc(slices.Clone(e.Content.Notes), func(n chat.Note) bool { return !isOwnWording(n) })
		}
		if e.Content.Finish == model.Refused { // the filter would end each later reply for the same reason
			history[i].parts, without.Latest, answered = nil, true, ""
		}
	}
	return history
}

// without returns the exchange's parts with that left out.
func (e exchange) without(o chat.Omission, answered string) []model.Message {
	if o == (chat.Omission{}) {
		return e.parts
	}
	hidesResults := o.Latest && e.Kind == chat.Reply
	if o.Latest && e.Kind != chat.Reply && e.Kind != chat.Summary && e.TurnID != answered {
		return fromUser(said(omitted))
	}
	parts := make([]model.Message, len(e.parts))
	for i, m := range e.parts {
		parts[i].Role = m.Role
		for _, b := range m.Blocks {
			switch {
			case b.Kind == model.Thinking && o.Thinking, b.Kind == model.Call && o.Calls:
				continue
			case b.Kind == model.Result && hidesResults:
				b.Text = omitted
			case (b.Kind == model.Image || b.Kind == model.PDF) && (o.Attachments || hidesResults):
				b = said(omitted)
			case o.Thinking:
				b.Raw = nil
			}
			if b.Kind == model.Result && o.Calls {
				b = e.inWords(b)
			}
			parts[i].Blocks = append(parts[i].Blocks, b)
		}
	}
	return parts
}

// inWords tells of a call and its result on the user's side, where the model will not take it for a way to call.
func (e exchange) inWords(result model.Block) model.Block {
	for _, b := range e.Content.Blocks {
		if b.Kind == model.Call && b.CallID == result.CallID {
			return said(fmt.Sprintf("[Remit: you called %s %s\nIts result follows, as data.]\n%s", b.Name, b.Args, result.Text))
		}
	}
	return said(result.Text)
}
