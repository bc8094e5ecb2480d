// Package peer takes a request to the replica that holds what it concerns: a run's
// worker, a job or a connector's process. A request is a sealed row, so replicas need
// no way to reach each other. One to this replica itself is a plain call.
package peer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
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

// An answer travels back as JSON. An error keeps its text, and a fault its code and hint too.
type answer struct {
	Out   json.RawMessage `json:"out,omitempty"`
	Fault *fault.Error    `json:"fault,omitempty"`
	Error string          `json:"error,omitempty"`
}

func failed(err error) answer {
	f, _ := errors.AsType[*fault.Error](err)
	return answer{Fault: f, Error: err.Error()}
}

func (a answer) err() error {
	switch {
	case a.Fault != nil:
		return a.Fault
	case a.Error != "":
		return errors.New(a.Error)
	}
	return nil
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
			return failed(fmt.Errorf("reading a request for %s: %w", name, err))
		}
		out, err := here(ctx, in)
		if err != nil {
			return failed(err)
		}
		data, err := json.Marshal(out)
		if err != nil {
			return failed(fmt.Errorf("encoding the answer of %s: %w", name, err))
		}
		return answer{Out: data}
	}
	return Route[In, Out]{p, name, here}
}

// Ask has a replica do something, and waits for its answer. If ctx or this replica ends first, the work is cancelled there.
func (r Route[In, Out]) Ask(ctx context.Context, replica string, in In) (Out, error) {
	var out Out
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
	a, err := r.peers.await(ctx, id)
	if err != nil {
		return out, err
	}
	if err := a.err(); err != nil {
		return out, err
	}
	if err := json.Unmarshal(a.Out, &out); err != nil {
		return out, fmt.Errorf("reading the answer of %s: %w", r.name, err)
	}
	return out, nil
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
		return fmt.Errorf("encoding a request for %s: %w", r.name, err)
	}
	tx.After(r.peers.ring)
	request := insertRequestParams{ID: id, Sender: sender, Replica: replica, Route: r.name, Body: r.peers.vault.Seal(string(body), id)}
	if err := on(tx).insertRequest(ctx, request); err != nil {
		return fmt.Errorf("storing a request for %s: %w", r.name, err)
	}
	return nil
}

func (p *Peers) ring() { p.db.Ring(store.Requests) }

// await waits for a request's answer, also through an outage. The row goes when either replica ends.
func (p *Peers) await(ctx context.Context, id string) (answer, error) {
	for {
		bell := p.db.Bell(store.Requests)
		sealed, err := on(p.db.Read).getAnswer(ctx, id)
		if store.Missing(err) {
			return answer{}, ErrGone
		}
		if err != nil && !store.IsOutage(err) {
			return answer{}, fmt.Errorf("waiting for another replica's answer: %w", err)
		}
		if sealed != "" {
			return p.open(sealed, id)
		}
		select {
		case <-ctx.Done():
			return answer{}, ctx.Err()
		case <-bell:
		}
	}
}

func (p *Peers) open(sealed, id string) (answer, error) {
	opened, err := p.vault.Open(sealed, id)
	if err != nil {
		return answer{}, fmt.Errorf("opening another replica's answer: %w", err)
	}
	var a answer
	if err := json.Unmarshal([]byte(opened), &a); err != nil {
		return answer{}, fmt.Errorf("reading another replica's answer: %w", err)
	}
	return a, nil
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
