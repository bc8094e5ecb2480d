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
		if open, err := on(p.db.Read).unanswered(ctx, p.db.Self()); err == nil {
			for id, cancel := range begun {
				if !slices.Contains(open, id) {
					cancel()
					delete(begun, id)
				}
			}
			for _, id := range slices.DeleteFunc(open, func(id string) bool { return begun[id] != nil }) {
				if r, err := on(p.db.Read).getRequest(ctx, id); err == nil { // otherwise it was withdrawn, or is read at the next bell
					asked, cancel := context.WithCancel(ctx)
					begun[id] = cancel
					work.Go(func() { p.serve(asked, r) })
				}
			}
		}
		select {
		case <-ctx.Done():
		case <-bell:
		}
	}
}

// Busy reports whether this replica is working on another's request.
func (p *Peers) Busy() bool { return p.serving.Load() > 0 }

func (p *Peers) serve(ctx context.Context, r Request) {
	p.serving.Add(1)
	defer p.serving.Add(-1)
	a, err := json.Marshal(p.do(ctx, r))
	ctx = context.WithoutCancel(ctx)
	if r.Sender == r.Replica { // it was only told
		p.withdraw(ctx, r.ID)
		return
	}
	if err == nil {
		err = p.db.WriteUntilDone(ctx, func(tx *store.Tx) error {
			tx.After(p.ring)
			return on(tx).setAnswer(ctx, setAnswerParams{r.ID, p.vault.Seal(string(a), r.ID)})
		})
	}
	if err != nil {
		slog.WarnContext(ctx, "another replica's request was not answered", "route", r.Route, "error", err)
	}
}

func (p *Peers) do(ctx context.Context, r Request) answer {
	route := p.routes[r.Route]
	if route == nil {
		return answer{Error: "the server that has it runs a release that cannot do this"}
	}
	body, err := p.vault.Open(r.Body, r.ID)
	if err == nil {
		err = p.db.ConfirmAlive(ctx)
	}
	if err != nil {
		return answer{Error: err.Error()}
	}
	return route(ctx, []byte(body))
}
