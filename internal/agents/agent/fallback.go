package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"remit/internal/account/provider"
	"remit/internal/lib/model"
	"remit/internal/lib/text"
	"remit/internal/work/chat"
	"remit/internal/work/run"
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
	{
		chat.Omission{Thinking: true, Notes: true},
		"without the instructions (AGENTS.md or CLAUDE.md) and the state of git that the model was about to be given",
	},
	{
		chat.Omission{Thinking: true, Attachments: true, Latest: true, Notes: true, Calls: true},
		"with fewer tools, and without the attachments, the latest results and the latest instructions from files",
	},
}

// An answer is a whole reply, and how it was got.
type answer struct {
	model.Reply
	asked chat.Asked
	// notices tell the user what had to be given up for it.
	notices []string
}

// sendWithFallbacks sends the briefing whole and then, while the provider refuses it, with each fallback.
// If none helps, it returns the first refusal.
func (a *Agent) sendWithFallbacks(
	ctx context.Context, b briefing, m provider.Model, tokens int, onText func(string),
) (answer, error) {
	s := a.newSender(b.run, m, b.history)
	limitBefore := s.limit
	textShown := false
	show := func(more string) {
		textShown = true
		onText(more)
	}

	var firstRefusal *model.Error
	var refused []model.Request
	for _, f := range append([]fallback{{}}, fallbacks...) {
		req, asked := b.request(f.without)
		if slices.ContainsFunc(refused, func(earlier model.Request) bool { return reflect.DeepEqual(earlier, req) }) {
			continue // there is nothing for this fallback to leave out
		}
		reply, err := s.send(ctx, req, tokens, show)
		if failure, ok := errors.AsType[*model.Error](err); ok && failure.Cause == model.BadRequest && !textShown {
			if firstRefusal == nil {
				firstRefusal = failure
			}
			refused = append(refused, req)
			continue
		}
		if err != nil {
			return answer{}, err
		}

		asked.ReplyLimit = s.limit
		got := answer{Reply: reply, asked: asked}
		if s.limit != limitBefore {
			const lowered = "The provider does not permit long replies here, so each now holds at most %d tokens."
			got.notices = append(got.notices, fmt.Sprintf(lowered, s.limit))
		}
		if firstRefusal != nil {
			what, _ := provider.Explain(b.run.Model, firstRefusal)
			got.notices = append(got.notices, text.Sentence(what)+" The conversation goes on "+f.words+".")
		}
		return got, nil
	}
	return answer{}, firstRefusal
}

// lowerLimits are the limits on a reply, in tokens, that are tried when a provider refuses the model's own. It may
// count the limit against an account's credit or its tokens per minute, whatever the reply then takes.
var lowerLimits = []int{32_000, 8000, 2000}

// A sender sends a run's requests within the limit on a reply that their provider permits.
type sender struct {
	agent *Agent
	run   run.Run
	model provider.Model
	limit int // 0 for the model's own
}

// newSender starts from the limit under which the model last replied.
func (a *Agent) newSender(r run.Run, m provider.Model, history []exchange) *sender {
	s := &sender{agent: a, run: r, model: m}
	if last := lastReply(history).Content; last.Model == r.Model {
		s.limit = last.ReplyLimit
	}
	return s
}

// send tries lower limits while the provider blames the limit, and keeps the one that gets the request through.
func (s *sender) send(ctx context.Context, req model.Request, tokens int, onText func(string)) (model.Reply, error) {
	m := s.model
	m.Output = cmp.Or(s.limit, m.Output)
	reply, firstErr := s.agent.send(ctx, s.run, m, req, tokens, onText)
	if !model.BlamesReplyLimit(firstErr) {
		return reply, firstErr
	}

	for _, limit := range lowerLimits {
		if m.Output != 0 && limit >= m.Output {
			continue
		}
		m.Output = limit
		reply, err := s.agent.send(ctx, s.run, m, req, tokens, onText)
		if !model.BlamesReplyLimit(err) {
			s.limit = limit
			return reply, err
		}
	}
	return model.Reply{}, firstErr
}
