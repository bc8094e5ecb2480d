package store

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"remit/internal/lib/pause"
)

// A Topic is something that readers wait for. Ringing it only wakes them: they then read from the database what
// has happened. On PostgreSQL each heartbeat rings every topic, so a lost notification costs a second.
type Topic int

// The topics.
const (
	commits  Topic = iota // a transaction has committed
	Requests              // a replica has asked or answered another
	locks                 // a lock was released
	topics                // counts them
)

// notifyEvery is the shortest time between two notifications of one replica.
const notifyEvery = 10 * time.Millisecond

type bells struct {
	mu     sync.Mutex
	next   [topics]chan struct{}
	untold atomic.Uint32 // a bit for each topic that the other replicas have yet to hear of
	tell   signal
}

// Bell returns a channel that closes when the topic is next rung, by any replica. Take it before reading.
func (db *DB) Bell(t Topic) <-chan struct{} {
	db.bells.mu.Lock()
	defer db.bells.mu.Unlock()
	if db.bells.next[t] == nil {
		db.bells.next[t] = make(chan struct{})
	}
	return db.bells.next[t]
}

// Committed returns a channel that closes at the next commit.
func (db *DB) Committed() <-chan struct{} { return db.Bell(commits) }

// Ring wakes the topic's readers on every replica.
func (db *DB) Ring(t Topic) {
	db.ringHere(1 << t)
	if db.Shared() {
		db.bells.untold.Or(1 << t)
		db.bells.tell.send()
	}
}

func (db *DB) ringAll() { db.ringHere(1<<topics - 1) }

func (db *DB) ringHere(bits uint32) {
	db.bells.mu.Lock()
	defer db.bells.mu.Unlock()
	for t, bell := range db.bells.next {
		if bell != nil && bits&(1<<t) != 0 {
			close(bell)
			db.bells.next[t] = nil
		}
	}
}

// notify tells the other replicas what has been rung. It does so outside the transactions, since
// PostgreSQL commits those that notify one at a time.
func (db *DB) notify(ctx context.Context) {
	for pause.For(ctx, notifyEvery) {
		select {
		case <-ctx.Done():
		case <-db.bells.tell:
			_, _ = db.pulse.ExecContext(ctx, `SELECT pg_notify('remit', $1)`, fmt.Sprint(db.self, " ", db.bells.untold.Swap(0)))
		}
	}
}

// listen rings here what other replicas ring, until ctx ends. It connects again whenever the connection breaks.
func (db *DB) listen(ctx context.Context) {
	for {
		_ = db.listenOnce(ctx) // heartbeats ring every bell meanwhile, and report an outage
		if !pause.For(ctx, beatEvery) {
			return
		}
	}
}

func (db *DB) listenOnce(ctx context.Context) error {
	conn, err := pgx.ConnectConfig(ctx, db.postgres)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, `LISTEN remit`); err != nil {
		return err
	}
	for {
		if err := db.hear(ctx, conn); err != nil {
			return err
		}
	}
}

func (db *DB) hear(ctx context.Context, conn *pgx.Conn) error {
	n, err := conn.WaitForNotification(ctx)
	if err != nil {
		return err
	}
	var sender string
	var bits uint32
	if _, err := fmt.Sscan(n.Payload, &sender, &bits); err == nil && sender != db.self {
		db.ringHere(bits)
	}
	return nil
}
