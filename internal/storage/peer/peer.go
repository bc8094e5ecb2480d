// Package peer takes a request to the replica that holds what it concerns: a run's
// worker, a job or a connector's process. A request is a sealed row, so replicas need
// no way to reach each other. One to this replica itself is a plain call.
package peer

import (
	"context"
	"encoding/json"
	"errors"
	"sync/atomic"
	"time"

	"remit/internal/lib/fault"
	"remit/internal/lib/vault"
	"remit/internal/storage/store"
)

// ErrGone is returned when a replica has ended without answering. It may have done all, part or none of the work.
var ErrGone = errors.New("the server that had it has ended")

// Peers are this replica's way to the others. Add all routes before Serve.
type Peers struct {
	db      *store.DB
	vault   *vault.Vault
	routes  map[string]func(ctx context.Context, body []byte) answer
	serving atomic.Int64
}

// New returns peers without routes.
func New(db *store.DB, v *vault.Vault) *Peers {
	return &Peers{db: db, vault: v, routes: map[string]func(context.Context, []byte) answer{}}
}

type answer struct {
	Out   json.RawMessage `json:"out,omitempty"`
	Fault *fault.Error    `json:"fault,omitempty"`
	Error string          `json:"error,omitempty"`
}

func answerOf[Out any](out Out, err error) (a answer) {
	if err == nil {
		a.Out, err = json.Marshal(out)
	}
	a.Fault, _ = errors.AsType[*fault.Error](err)
	if err != nil {
		a.Error = err.Error()
	}
	return a
}

// A Route is one kind of request. In and Out travel as JSON, also between two releases.
type Route[In, Out any] struct {
	peers *Peers
	name  string
	here  func(context.Context, In) (Out, error)
}

// None is what a route answers that has nothing to say.
type None struct{}

// Handle adds a route. Its function runs at most once for each request.
func Handle[In, Out any](p *Peers, name string, here func(context.Context, In) (Out, error)) Route[In, Out] {
	p.routes[name] = func(ctx context.Context, body []byte) answer {
		var in In
		if err := json.Unmarshal(body, &in); err != nil {
			return answer{Error: err.Error()}
		}
		return answerOf(here(ctx, in))
	}
	return Route[In, Out]{p, name, here}
}

// Ask has a replica do something, and waits for its answer. If ctx or this replica ends first, the work is cancelled there.
func (r Route[In, Out]) Ask(ctx context.Context, replica string, in In) (out Out, _ error) {
	db := r.peers.db
	if replica == db.Self() {
		return r.here(ctx, in)
	}
	if !db.Shared() {
		return out, ErrGone
	}
	id := store.NewID("request")
	defer r.peers.withdraw(context.WithoutCancel(ctx), id)
	if err := db.WriteUntilDone(ctx, func(tx *store.Tx) error { return r.send(ctx, tx, id, db.Self(), replica, in) }); err != nil {
		return out, err
	}
	switch a, err := r.peers.await(ctx, id); {
	case err != nil:
		return out, err
	case a.Fault != nil:
		return out, a.Fault
	case a.Error != "":
		return out, errors.New(a.Error)
	default:
		err = json.Unmarshal(a.Out, &out)
		return out, err
	}
}

// Tell has a replica do something if the transaction commits, whatever becomes of this one. Nobody hears how it went.
func (r Route[In, Out]) Tell(ctx context.Context, tx *store.Tx, replica string, in In) error {
	if replica == tx.Replica() {
		tx.After(func() { _, _ = r.here(context.WithoutCancel(ctx), in) })
		return nil
	}
	if !r.peers.db.Shared() {
		return nil
	}
	return r.send(ctx, tx, store.NewID("request"), replica, replica, in)
}

func (r Route[In, Out]) send(ctx context.Context, tx *store.Tx, id, sender, replica string, in In) error {
	body, err := json.Marshal(in)
	if err != nil {
		return err
	}
	tx.After(r.peers.ring)
	return on(tx).insertRequest(ctx, insertRequestParams{ID: id, Sender: sender, Replica: replica, Route: r.name, Body: r.peers.vault.Seal(string(body), id)})
}

func (p *Peers) ring() { p.db.Ring(store.Requests) }

func (p *Peers) await(ctx context.Context, id string) (a answer, _ error) {
	for {
		bell := p.db.Bell(store.Requests)
		switch sealed, err := on(p.db.Read).getAnswer(ctx, id); {
		case store.Missing(err):
			return a, ErrGone
		case err != nil && !store.IsOutage(err):
			return a, err
		case sealed != "":
			opened, err := p.vault.Open(sealed, id)
			if err == nil {
				err = json.Unmarshal([]byte(opened), &a)
			}
			return a, err
		}
		select {
		case <-ctx.Done():
			return a, ctx.Err()
		case <-bell:
		}
	}
}

// withdrawWait bounds how long an outage holds up a caller that has its answer, or has given up. The row then ends with a replica.
const withdrawWait = 30 * time.Second

func (p *Peers) withdraw(ctx context.Context, id string) {
	ctx, cancel := context.WithTimeout(ctx, withdrawWait)
	defer cancel()
	_ = p.db.WriteUntilDone(ctx, func(tx *store.Tx) error {
		tx.After(p.ring)
		return on(tx).deleteRequest(ctx, id)
	})
}
