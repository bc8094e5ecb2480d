package peer

import (
	"context"
	"encoding/json"
	"log/slog"
	"slices"
	"sync"

	"remit/internal/storage/store"
)

// Serve answers the other replicas until ctx ends, and waits for the work that it has begun.
func (p *Peers) Serve(ctx context.Context) {
	var work sync.WaitGroup
	defer work.Wait()
	// A request stays here for as long as it is unanswered, so none is begun twice.
	begun := map[string]context.CancelFunc{}
	for p.db.Shared() && ctx.Err() == nil {
		bell := p.db.Bell(store.Requests)
		p.takeRequests(ctx, begun, &work)
		select {
		case <-ctx.Done():
		case <-bell:
		}
	}
}

// takeRequests begins the requests that are new, and cancels those that their senders have withdrawn.
// What it cannot read now is read at the next bell, which comes with each heartbeat.
func (p *Peers) takeRequests(ctx context.Context, begun map[string]context.CancelFunc, work *sync.WaitGroup) {
	open, err := on(p.db.Read).unanswered(ctx, p.db.Self())
	if err != nil {
		return
	}
	for id, cancel := range begun {
		if !slices.Contains(open, id) {
			cancel()
			delete(begun, id)
		}
	}
	for _, id := range open {
		if begun[id] != nil {
			continue
		}
		r, err := on(p.db.Read).getRequest(ctx, id)
		if err != nil {
			continue
		}
		asked, cancel := context.WithCancel(ctx)
		begun[id] = cancel
		work.Go(func() { p.serve(asked, r) })
	}
}

// Busy reports whether this replica is working on another's request.
func (p *Peers) Busy() bool { return p.serving.Load() > 0 }

func (p *Peers) serve(ctx context.Context, r Request) {
	p.serving.Add(1)
	defer p.serving.Add(-1)
	a := p.do(ctx, r)
	ctx = context.WithoutCancel(ctx)
	if r.Sender == r.Replica { // it was only told
		p.withdraw(ctx, r.ID)
		return
	}
	if err := p.reply(ctx, r.ID, a); err != nil {
		slog.WarnContext(ctx, "another replica's request was not answered", "route", r.Route, "error", err)
	}
}

func (p *Peers) reply(ctx context.Context, id string, a answer) error {
	data, err := json.Marshal(a)
	if err != nil {
		return err
	}
	return p.db.WriteUntilDone(ctx, func(tx *store.Tx) error {
		tx.After(p.ring)
		return on(tx).setAnswer(ctx, setAnswerParams{id, p.vault.Seal(string(data), id)})
	})
}

func (p *Peers) do(ctx context.Context, r Request) answer {
	route := p.routes[r.Route]
	if route == nil {
		return answer{Error: "the server that has it runs a release that cannot do this"}
	}
	body, err := p.vault.Open(r.Body, r.ID)
	if err != nil {
		return answer{Error: err.Error()}
	}
	if err := p.db.ConfirmAlive(ctx); err != nil {
		return answer{Error: err.Error()}
	}
	return route(ctx, []byte(body))
}
