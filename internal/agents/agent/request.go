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

// brief is the one function that gathers the model's context: the conversation up to the reply with that seq,
// the system prompt, the tools and the new notes.
func (a *Agent) brief(ctx context.Context, r run.Run, m provider.Model, replySeq int64) (briefing, error) {
	can, err := a.gate.Capabilities(ctx, r)
	if err != nil {
		return briefing{}, err
	}
	system, err := a.systemPrompt(ctx, r, can.Env.Scope)
	if err != nil {
		return briefing{}, err
	}
	history, err := a.history(ctx, r, m.Context)
	if err != nil {
		return briefing{}, err
	}
	history = slices.DeleteFunc(history, func(e exchange) bool { return e.Seq > replySeq })

	tools := newToolset(r, can, history)
	notes, err := a.newNotes(ctx, r, can, history, tools)
	if err != nil {
		return briefing{}, err
	}
	return briefing{run: r, system: system, history: history, notes: notes, tools: tools, effort: can.Effort}, nil
}

// request returns the request that leaves that out, and what its reply must remember of it.
func (b briefing) request(without chat.Omission) (model.Request, chat.Asked) {
	tools := b.tools
	if without.Calls {
		tools.loaded, tools.offerAll = nil, false
	}
	asked := chat.Asked{Model: b.run.Model, Notes: b.notes, Loaded: tools.loaded, Without: without}

	// The coming reply is treated as it will be once it is stored, so that the next request begins like this one.
	coming := exchange{Message: chat.Message{Kind: chat.Reply, TurnID: b.run.TurnID, Content: chat.Content{Asked: asked}}}
	history := omitRefused(append(slices.Clip(b.history), coming), b.run.Model)

	req := model.Request{System: b.system, Tools: tools.offered(), Effort: b.effort}
	var sinceReply []model.Message
	for _, e := range history {
		switch e.Kind {
		case chat.Summary:
			req.Messages = append(req.Messages, e.parts...)
		case chat.Reply: // its notes go first, so that the user has the last word
			req.Messages = append(req.Messages, slices.Concat(noteParts(e.Content.Notes), sinceReply, e.parts)...)
			sinceReply = nil
		default:
			sinceReply = append(sinceReply, e.parts...)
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
	var summarySeq int64
	for _, e := range b.history {
		counted := e.Content.Usage.Total()
		switch {
		case e.Kind == chat.Summary:
			summarySeq = e.Seq
			tokens += estimateAll(e.parts)
		case counted > 0 && e.Seq > summarySeq && len(e.parts) > 0:
			// The provider's own count up to this reply beats our estimate, unless a summary has come since.
			tokens = counted + estimateAll(e.parts[1:])
		default:
			tokens += estimateAll(noteParts(e.Content.Notes)) + estimateAll(e.parts)
		}
	}
	return tokens + estimateAll(noteParts(b.notes))
}

// Rough sizes. Code takes more tokens than prose, so bytesPerToken errs on the full side.
const (
	bytesPerToken    = 3
	imageTokens      = 1600
	pdfBytesPerToken = 40
)

// estimate guesses the tokens of a text.
func estimate(s string) int { return len(s) / bytesPerToken }

// estimateAll guesses the tokens of messages.
func estimateAll(messages []model.Message) int {
	tokens := 0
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
