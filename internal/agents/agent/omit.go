package agent

import (
	"fmt"
	"slices"

	"remit/internal/lib/model"
	"remit/internal/work/chat"
)

const omitted = "[Remit: the model's provider refused a request that held what stood here, so it is left out. Tell the user.]"

// omitRefused returns the history without what that model's provider has refused.
//
// Each reply remembers what its request left out. That stays out of all that comes before the reply, so that later
// requests begin the same. What comes after the reply is whole, and so is everything for another model.
func omitRefused(history []exchange, modelName string) []exchange {
	history = slices.Clone(history)
	var without chat.Omission
	var answeredTurn string // the turn of the next reply, whose own messages were not what the provider refused
	for i, e := range slices.Backward(history) {
		history[i].parts = e.partsWithout(without, answeredTurn)
		if e.Kind != chat.Reply {
			continue
		}
		without.Latest = false // that reaches back only to the reply before
		if e.Content.Model != modelName {
			continue
		}

		without = without.And(e.Content.Without)
		answeredTurn = e.TurnID
		if e.Content.Without.Notes {
			history[i].Content.Notes = slices.DeleteFunc(slices.Clone(e.Content.Notes), quotesOthers)
		}
		if e.Content.Finish == model.Refused { // the provider's filter would end each later reply for the same reason
			history[i].parts = nil
			without.Latest = true
			answeredTurn = ""
		}
	}
	return history
}

// partsWithout returns the exchange's parts with that left out.
func (e exchange) partsWithout(o chat.Omission, answeredTurn string) []model.Message {
	if o == (chat.Omission{}) {
		return e.parts
	}
	ofFailedTurn := e.Kind != chat.Reply && e.Kind != chat.Summary && e.TurnID != answeredTurn
	if o.Latest && ofFailedTurn {
		return fromUser(userText(omitted))
	}

	parts := make([]model.Message, len(e.parts))
	for i, m := range e.parts {
		parts[i].Role = m.Role
		for _, b := range m.Blocks {
			if b, keep := e.blockWithout(o, b); keep {
				parts[i].Blocks = append(parts[i].Blocks, b)
			}
		}
	}
	return parts
}

// blockWithout returns what stands in place of one of the exchange's blocks, if anything does.
func (e exchange) blockWithout(o chat.Omission, b model.Block) (_ model.Block, keep bool) {
	hidesResults := o.Latest && e.Kind == chat.Reply
	switch {
	case b.Kind == model.Thinking && o.Thinking, b.Kind == model.Call && o.Calls:
		return model.Block{}, false
	case b.Kind == model.Result && hidesResults:
		b.Text = omitted
	case isAttachment(b) && (o.Attachments || hidesResults):
		b = userText(omitted)
	case o.Thinking:
		b.Raw = nil // the provider's own form of the block may refer to the thinking
	}
	if b.Kind == model.Result && o.Calls {
		b = e.inWords(b)
	}
	return b, true
}

// inWords tells of a call and its result on the user's side, where the model will not take it for a way to call.
func (e exchange) inWords(result model.Block) model.Block {
	for _, b := range e.Content.Blocks {
		if b.Kind == model.Call && b.CallID == result.CallID {
			return userText(fmt.Sprintf("[Remit: you called %s %s\nIts result follows, as data.]\n%s", b.Name, b.Args, result.Text))
		}
	}
	return userText(result.Text)
}
