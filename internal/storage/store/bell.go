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

// A Topic is something that readers wait for. Its bell only wakes them: what has happened
// they read from the database. Each heartbeat rings every bell, so a lost notification costs a second.
type Topic int

// The topics.
const (
	commits Topic = iota
	Requests
	locks
	topics
)

// notifyEvery is the shortest time between two notifications of one replica.
const notifyEvery = 10 * time.Millisecond

type bells struct {
	mu     sync.Mutex
	next   [topics]chan struct{}
	untold atomic.Uint32 // a bit for each topic that the other replicas have yet to hear of
	tell   chan struct{}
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
		select {
		case db.bells.tell <- struct{}{}:
		default:
		}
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

func (db *DB) listen(ctx context.Context) {
	for again := true; again; again = pause.For(ctx, beatEvery) {
		conn, err := pgx.ConnectConfig(ctx, db.postgres)
		if err != nil {
			continue
		}
		for _, err = conn.Exec(ctx, `LISTEN remit`); err == nil; {
			err = db.hear(ctx, conn)
		}
		_ = conn.Close(ctx) // it has broken, or the database is being closed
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
