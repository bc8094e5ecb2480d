package store

import (
	"context"
	"sync"
)

// gates lets one goroutine of this replica at a time hold or wait for each lock.
type gates struct {
	mu   sync.Mutex
	shut map[string]chan struct{} // closed when it opens again
}

func (g *gates) enter(name string) (leave func(), busy <-chan struct{}) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if opens := g.shut[name]; opens != nil {
		return nil, opens
	}
	opens := make(chan struct{})
	g.shut[name] = opens
	return func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		delete(g.shut, name)
		close(opens)
	}, nil
}

// Lock waits for the lock of that name. Replicas get it in the order in which they asked, and hold it until
// they release it or are given up. A restart of the database frees none. Releasing twice does nothing.
// Where nothing is shared, the database is not asked.
func (db *DB) Lock(ctx context.Context, name string) (release func(), err error) {
	for ctx.Err() == nil {
		leave, busy := db.gates.enter(name)
		if leave != nil {
			return db.queue(ctx, name, true, leave)
		}
		select {
		case <-ctx.Done():
		case <-busy:
		}
	}
	return nil, ctx.Err()
}

// TryLock is Lock without waiting. Release is nil if the lock is taken.
func (db *DB) TryLock(ctx context.Context, name string) (release func(), err error) {
	if leave, _ := db.gates.enter(name); leave != nil {
		return db.queue(ctx, name, false, leave)
	}
	return nil, nil
}

func (db *DB) queue(ctx context.Context, name string, wait bool, leave func()) (release func(), err error) {
	if !db.Shared() {
		return sync.OnceFunc(leave), nil
	}
	release = sync.OnceFunc(func() {
		defer leave()
		db.unclaim(name)
	})
	bell := db.Bell(locks)
	holder, err := db.claim(ctx, name, wait)
	for err == nil && wait && holder != db.self {
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case <-bell:
			bell = db.Bell(locks)
			err = db.persist(ctx, func() (err error) { holder, err = db.Holder(ctx, name); return err })
		}
	}
	if err != nil || holder != db.self {
		release() // also a claim whose commit was not confirmed
		return nil, err
	}
	return release, nil
}

// Adopt returns the replica that has the thing of that name. If none has, this one does from now until it ends.
func (db *DB) Adopt(ctx context.Context, name string) (replica string, err error) {
	replica, err = db.Holder(ctx, name)
	if err != nil || replica != "" {
		return replica, err
	}
	return db.claim(ctx, name, false)
}

// Holder returns the replica that has a lock, or has adopted a thing, or "".
func (db *DB) Holder(ctx context.Context, name string) (replica string, err error) {
	if !db.Shared() {
		return db.self, nil
	}
	return first(ctx, db.Read, name)
}

func first(ctx context.Context, q Querier, name string) (replica string, err error) {
	err = q.QueryRowContext(ctx, `SELECT replica FROM claims WHERE name = $1 ORDER BY place LIMIT 1`, name).Scan(&replica)
	if Missing(err) {
		return "", nil
	}
	return replica, err
}

// claim takes the last place in a queue or, unless it may wait, only the first. It returns who has that.
func (db *DB) claim(ctx context.Context, name string, wait bool) (holder string, err error) {
	err = db.persist(ctx, func() error {
		return db.transact(ctx, db.commitAlone, func(tx *Tx) error {
			if _, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock(1, hashtext($1))`, name); err != nil {
				return err
			}
			_, err := tx.ExecContext(ctx, `INSERT INTO claims SELECT $1, $2, coalesce(max(place), 0) + 1 FROM claims WHERE name = $1
				HAVING $3 OR count(*) = 0 ON CONFLICT DO NOTHING`, name, db.self, wait)
			if err == nil {
				holder, err = first(ctx, tx, name)
			}
			return err
		})
	})
	return holder, err
}

// unclaim fails only when this replica is ending, and its claims end with it.
func (db *DB) unclaim(name string) {
	ctx := context.Background()
	_ = db.persist(ctx, func() error {
		_, err := db.writes.ExecContext(ctx, `DELETE FROM claims WHERE name = $1 AND replica = $2`, name, db.self)
		return err
	})
	db.Ring(locks)
}
