package store

import (
	"context"
	"fmt"
	"sync"
)

// localLocks lets one goroutine of this replica at a time hold a lock, or wait for it in the database.
type localLocks struct {
	mu   sync.Mutex
	held map[string]chan struct{} // by a lock's name; closed when it is released
}

// take returns the function that releases the lock or, if it is held, a channel that closes when it is free.
func (l *localLocks) take(name string) (release func(), freed <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if held := l.held[name]; held != nil {
		return nil, held
	}
	released := make(chan struct{})
	l.held[name] = released
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.held, name)
		close(released)
	}, nil
}

// Lock waits for the lock of that name. Replicas get it in the order in which they asked, and hold it until
// they release it or are given up. A restart of the database frees none. Releasing twice does nothing.
// Where nothing is shared, the database is not asked.
func (db *DB) Lock(ctx context.Context, name string) (release func(), err error) {
	for ctx.Err() == nil {
		releaseHere, freed := db.localLocks.take(name)
		if releaseHere != nil {
			return db.lockShared(ctx, name, true, releaseHere)
		}
		select {
		case <-ctx.Done():
		case <-freed:
		}
	}
	return nil, ctx.Err()
}

// TryLock is Lock without waiting. Release is nil if the lock is taken.
func (db *DB) TryLock(ctx context.Context, name string) (release func(), err error) {
	releaseHere, _ := db.localLocks.take(name)
	if releaseHere == nil {
		return nil, nil
	}
	return db.lockShared(ctx, name, false, releaseHere)
}

// lockShared extends a lock that is held within this replica to all replicas. Unless it gets that, it releases it.
func (db *DB) lockShared(ctx context.Context, name string, wait bool, releaseHere func()) (func(), error) {
	if !db.Shared() {
		return sync.OnceFunc(releaseHere), nil
	}
	release := sync.OnceFunc(func() {
		defer releaseHere()
		db.unclaim(name)
	})
	got, err := db.acquire(ctx, name, wait)
	if err != nil {
		release() // the claim may have been committed, and not confirmed
		return nil, err
	}
	if !got {
		release()
		return nil, nil
	}
	return release, nil
}

// acquire claims a lock in the database, and reports whether this replica has it.
func (db *DB) acquire(ctx context.Context, name string, wait bool) (bool, error) {
	bell := db.Bell(locks)
	holder, err := db.claim(ctx, name, wait)
	if err != nil {
		return false, err
	}
	for wait && holder != db.self {
		select {
		case <-ctx.Done():
			return false, ctx.Err()
		case <-bell:
		}
		bell = db.Bell(locks)
		err := db.retry(ctx, func() (err error) {
			holder, err = db.Holder(ctx, name)
			return err
		})
		if err != nil {
			return false, err
		}
	}
	return holder == db.self, nil
}

// Adopt returns the replica that has the thing of that name. If none has, this one does from now until it ends.
func (db *DB) Adopt(ctx context.Context, name string) (replica string, err error) {
	replica, err = db.Holder(ctx, name)
	if err != nil {
		return "", err
	}
	if replica != "" {
		return replica, nil
	}
	return db.claim(ctx, name, false)
}

// Holder returns the replica that has a lock, or has adopted a thing, or "".
func (db *DB) Holder(ctx context.Context, name string) (replica string, err error) {
	if !db.Shared() {
		return db.self, nil
	}
	return firstClaimant(ctx, db.Read, name)
}

func firstClaimant(ctx context.Context, q Querier, name string) (string, error) {
	var replica string
	err := q.QueryRowContext(ctx, `SELECT replica FROM claims WHERE name = $1 ORDER BY place LIMIT 1`, name).Scan(&replica)
	if Missing(err) {
		return "", nil
	}
	if err != nil {
		return "", fmt.Errorf("reading who holds %q: %w", name, err)
	}
	return replica, nil
}

// claim takes the last place in a lock's queue or, unless it may wait, only the first. It returns who has the first.
func (db *DB) claim(ctx context.Context, name string, wait bool) (string, error) {
	const takePlace = `INSERT INTO claims SELECT $1, $2, coalesce(max(place), 0) + 1 FROM claims WHERE name = $1
		HAVING $3 OR count(*) = 0 ON CONFLICT DO NOTHING`
	var holder string
	claim := func(tx *Tx) (err error) {
		if _, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock(1, hashtext($1))`, name); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, takePlace, name, db.self, wait); err != nil {
			return err
		}
		holder, err = firstClaimant(ctx, tx, name)
		return err
	}
	if err := db.retry(ctx, func() error { return db.transact(ctx, db.commitAlone, claim) }); err != nil {
		return "", fmt.Errorf("claiming %q: %w", name, err)
	}
	return holder, nil
}

// unclaim fails only when this replica is ending, and its claims end with it.
func (db *DB) unclaim(name string) {
	ctx := context.Background()
	_ = db.retry(ctx, func() error {
		_, err := db.writes.ExecContext(ctx, `DELETE FROM claims WHERE name = $1 AND replica = $2`, name, db.self)
		return err
	})
	db.Ring(locks)
}
