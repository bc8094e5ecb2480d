package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"runtime/debug"
	"time"
)

// groupLife bounds how long a commit takes on further writes.
const groupLife = 5 * time.Millisecond

// A grouper lets the writers that wait for SQLite's one connection share a commit, and so an fsync.
// Whoever has the turn does the work of all, each under a savepoint, so the connection never idles
// between them. None returns before the commit is on disk, and one who is alone commits at once.
type grouper struct {
	pool    *sql.DB
	waiting chan *write
	turn    chan struct{}
}

func newGrouper(pool *sql.DB) *grouper {
	return &grouper{pool: pool, waiting: make(chan *write, 256), turn: make(chan struct{}, 1)}
}

type write struct {
	work     func(transaction) error
	done     chan struct{}
	err      error
	panicked string
}

var errAbandoned = errors.New("a write in this commit broke off")

func (g *grouper) commit(ctx context.Context, work func(transaction) error) error {
	w := &write{work: work, done: make(chan struct{})}
	g.waiting <- w
	for {
		select {
		case <-w.done:
			if w.panicked != "" {
				panic(w.panicked)
			}
			return w.err
		case g.turn <- struct{}{}:
			g.lead(context.WithoutCancel(ctx), w)
		}
	}
}

// lead commits the next group, unless the leader's own write was in the last.
func (g *grouper) lead(ctx context.Context, own *write) {
	defer func() { <-g.turn }()
	select {
	case <-own.done:
		return
	default:
	}
	// If the commit ends this goroutine, the other writers are still released.
	gr := group{<-g.waiting}
	err := errAbandoned
	defer func() { gr.end(err) }()
	err = gr.commit(ctx, g.pool, g.waiting)
}

// A group is the writes of one commit.
type group []*write

// commit does the first write, and takes on those that are waiting. An error undoes them all.
func (gr *group) commit(ctx context.Context, pool *sql.DB, waiting <-chan *write) error {
	conn, err := pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	raw, err := conn.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer raw.Rollback() //nolint:errcheck // it fails after the commit, or if SQLite has rolled back already

	// Statements go straight to the connection, since an sql.Tx starts a goroutine for each query.
	tx := transaction{conn, raw}
	began := time.Now()
	if first := (*gr)[0]; !first.do(tx) { // it needs no savepoint, since there is nothing to keep
		return nil
	}
	for len(waiting) > 0 && time.Since(began) < groupLife {
		w := <-waiting
		*gr = append(*gr, w)
		if err := w.doApart(ctx, tx); err != nil {
			return err
		}
	}
	return raw.Commit()
}

// end releases the writers. A failed commit voids a refusal too, since that may rest on what an earlier write did.
func (gr group) end(failure error) {
	for _, w := range gr {
		if Full(failure) {
			w.err = fmt.Errorf("committing: %w", failure)
		} else if failure != nil { // it may be another write's fault, which must not pass for this one's
			w.err = fmt.Errorf("committing: %s", failure.Error())
		}
		close(w.done)
	}
}

// do reports whether the work succeeded. Its panic is kept for the writer's own goroutine.
func (w *write) do(tx transaction) bool {
	defer func() {
		if cause := recover(); cause != nil {
			w.err, w.panicked = errAbandoned, fmt.Sprintf("%v\n%s", cause, debug.Stack())
		}
	}()
	w.err = w.work(tx)
	return w.err == nil
}

// doApart does the work under a savepoint. An error means that the whole transaction is lost.
func (w *write) doApart(ctx context.Context, tx transaction) error {
	if _, err := tx.ExecContext(ctx, "-- name: savepoint\nSAVEPOINT writer"); err != nil {
		return err
	}
	if !w.do(tx) {
		// This fails if SQLite has undone the whole transaction, as it may on a full disk.
		if _, err := tx.ExecContext(ctx, "ROLLBACK TO writer"); err != nil {
			return w.err
		}
	}
	_, err := tx.ExecContext(ctx, "-- name: release\nRELEASE writer")
	return err
}
