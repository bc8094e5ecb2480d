package agent

import (
	"context"
	"slices"

	"remit/internal/account/provider"
	"remit/internal/lib/model"
	"remit/internal/work/chat"
	"remit/internal/work/run"
)

// A briefing is all that the model is given for one reply.
type briefing struct {
	run     run.Run
	system  string
	history []exchange
	notes   []chat.Note
	tools   toolset
	effort  model.Effort
}

// brief is the one function that gathers the model's context: the conversation before that seq, the instructions and the tools.
func (a *Agent) brief(ctx context.Context, r run.Run, m provider.Model, before int64) (briefing, error) {
	b := briefing{run: r}
	outlook, err := a.gate.Outlook(ctx, r)
	if err != nil {
		return b, err
	}
	b.system, err = a.instructions(ctx, r, outlook.Env.Scope)
	if err != nil {
		return b, err
	}
	b.history, err = a.history(ctx, r, m.Context)
	if err != nil {
		return b, err
	}
	b.history = slices.DeleteFunc(b.history, func(e exchange) bool { return e.Seq > before })
	b.tools, b.effort = newToolset(r, outlook, b.history), outlook.Effort
	b.notes, err = a.notes(ctx, r, outlook, b.history, b.tools)
	return b, err
}

// request returns the request that leaves that out, and what its reply must remember of it.
func (b briefing) request(without chat.Omission) (model.Request, chat.Asked) {
	tools := b.tools
	if without.Calls {
		tools.loaded, tools.chosen = nil, false
	}
	asked := chat.Asked{Model: b.run.Model, Notes: b.notes, Loaded: tools.loaded, Without: without}
	coming := exchange{Message: chat.Message{Kind: chat.Reply, TurnID: b.run.TurnID, Content: chat.Content{Asked: asked}}}

	req := model.Request{System: b.system, Tools: tools.offered(), Effort: b.effort}
	var since []model.Message // what has been said since the last reply
	for _, e := range omit(append(slices.Clip(b.history), coming), b.run.Model) {
		switch e.Kind {
		case chat.Summary:
			req.Messages = append(req.Messages, e.parts...)
		case chat.Reply: // its notes go first, so that the user has the last word
			req.Messages = append(req.Messages, slices.Concat(noted(e.Content.Notes), since, e.parts)...)
			since = nil
		default:
			since = append(since, e.parts...)
		}
	}
	return req, asked
}

// tokens estimates the size of the whole request.
func (b briefing) tokens() int {
	tokens := estimate(b.system)
	for _, t := range b.tools.offered() {
		tokens += estimate(t.Description) + estimate(string(t.Schema))
	}
	var summarised int64
	for _, e := range b.history {
		switch counted := e.Content.Usage.Total(); {
		case e.Kind == chat.Summary:
			summarised = e.Seq
			tokens += weigh(e.parts)
		case counted > 0 && e.Seq > summarised && len(e.parts) > 0:
			// The provider's own count up to this reply beats our estimate.
			tokens = counted + weigh(e.parts[1:])
		default:
			tokens += weigh(noted(e.Content.Notes)) + weigh(e.parts)
		}
	}
	return tokens + weigh(noted(b.notes))
}

// Rough sizes. Code takes more tokens than prose, so bytesPerToken errs on the full side.
const (
	bytesPerToken    = 3
	imageTokens      = 1600
	pdfBytesPerToken = 40
)

func estimate(s string) int { return len(s) / bytesPerToken }

func weigh(messages []model.Message) (tokens int) {
	for _, m := range messages {
		for _, b := range m.Blocks {
			tokens += estimate(b.Text) + estimate(b.Args)
			switch b.Kind {
			case model.Image:
				tokens += imageTokens
			case model.PDF:
				tokens += len(b.Data) / pdfBytesPerToken
			}
		}
	}
	return tokens
}
