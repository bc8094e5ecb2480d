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

// An answer is a whole reply, and how it was got.
type answer struct {
	model.Reply
	asked chat.Asked
	// notices tell the user what had to be given up for it.
	notices []string
}

// obtain sends the briefing. While the provider refuses it, it sends less. If nothing helps, it returns the first refusal.
func (a *Agent) obtain(ctx context.Context, b briefing, m provider.Model, tokens int, onText func(string)) (answer, error) {
	s := newSender(a, b.run, m, b.history)
	limit, began := s.limit, false
	var refusal *model.Error
	var refused []model.Request
	for _, f := range append([]fallback{{}}, fallbacks...) {
		req, asked := b.request(f.without)
		if slices.ContainsFunc(refused, func(earlier model.Request) bool { return reflect.DeepEqual(earlier, req) }) {
			continue
		}
		reply, err := s.send(ctx, req, tokens, func(more string) { began = true; onText(more) })
		if failure, ok := errors.AsType[*model.Error](err); ok && failure.Cause == model.BadRequest && !began {
			refusal, refused = cmp.Or(refusal, failure), append(refused, req)
			continue
		}
		asked.ReplyLimit = s.limit
		got := answer{Reply: reply, asked: asked}
		if s.limit != limit {
			got.notices = append(got.notices, fmt.Sprintf("The provider does not permit long replies here, so each now holds at most %d tokens.", s.limit))
		}
		if refusal != nil {
			what, _ := provider.Explain(b.run.Model, refusal)
			got.notices = append(got.notices, text.Sentence(what)+" The conversation goes on "+f.words+".")
		}
		return got, err
	}
	return answer{}, refusal
}

// The limits on a reply, in tokens, that are tried when a provider refuses the model's own. It may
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
func newSender(a *Agent, r run.Run, m provider.Model, history []exchange) *sender {
	s := &sender{agent: a, run: r, model: m}
	if last := lastReply(history).Content; last.Model == r.Model {
		s.limit = last.ReplyLimit
	}
	return s
}

// send keeps a lower limit if that is what gets the request past its refusal.
func (s *sender) send(ctx context.Context, req model.Request, tokens int, onText func(string)) (model.Reply, error) {
	m := s.model
	m.Output = cmp.Or(s.limit, m.Output)
	reply, refusal := s.agent.send(ctx, s.run, m, req, tokens, onText)
	if !model.BlamesReplyLimit(refusal) {
		return reply, refusal
	}
	for _, limit := range lowerLimits {
		if m.Output != 0 && limit >= m.Output {
			continue
		}
		m.Output = limit
		if reply, err := s.agent.send(ctx, s.run, m, req, tokens, onText); !model.BlamesReplyLimit(err) {
			s.limit = limit
			return reply, err
		}
	}
	return reply, refusal
}
