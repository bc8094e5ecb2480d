package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"remit/internal/lib/pause"
)

const (
	beatEvery = time.Second
	// Silence is how long a replica may miss its heartbeats before the others give it up.
	Silence = 8 * time.Second
	// clock is the database's, in Unix milliseconds, so that the replicas' own need not agree.
	clock = "(extract(epoch FROM clock_timestamp()) * 1000)::bigint"
)

// ErrFenced is returned to a replica that the others have given up. It can never commit again.
var ErrFenced = errors.New("this server was silent for too long, and the others have taken over its work")

var errOtherFolder = errors.New("a server with another data folder, or with a copy of this one, is using this database: " +
	"replicas must share one REMIT_HOME, and each have its own REMIT_REPLICA")

// A Replica is one server's life on a database, from its start to its end. It lives while it
// has a row in replicas. Whatever a server owns names that row, and is free once it has gone.
type Replica struct {
	ID string
	// Name is the same from start to start, and no two servers of one folder have it at once.
	Name string
	// Folder tells data folders apart. All replicas must have the same one.
	Folder string
	// SeenAt is its last heartbeat, by the database's clock.
	SeenAt int64
}

// Self returns the id of this replica.
func (db *DB) Self() string { return db.self }

// Shared reports whether other replicas may be working on the database.
func (db *DB) Shared() bool { return db.IsPostgres() && db.joined.Load() }

// Join makes this server a replica until Close, and gives up the one that had its name before.
// Once life has ended, nothing waits for the database any more. Fenced is called if the others give this one up.
func (db *DB) Join(life context.Context, name, folder string, fenced func()) error {
	db.life = life
	if !db.IsPostgres() {
		return db.Write(life, func(tx *Tx) error {
			_, gone := tx.ExecContext(life, `DELETE FROM replicas`)
			_, err := tx.ExecContext(life, `INSERT INTO replicas VALUES ($1, $2, $3, $4)`, db.self, name, folder, Now())
			return errors.Join(gone, err)
		})
	}
	began := time.Now()
	if err := db.exclusively(life, func() error { return db.enrol(life, name, folder) }); err != nil {
		return err
	}
	db.heard.Store(&began)
	db.joined.Store(true)
	db.closers = append(db.closers, db.leave)
	db.background(func(ctx context.Context) { db.beat(ctx, fenced) })
	db.background(db.listen)
	db.background(db.notify)
	return nil
}

func (db *DB) enrol(ctx context.Context, name, folder string) error {
	others, err := db.Replicas(ctx)
	if err != nil {
		return err
	}
	for _, other := range others {
		if other.Folder != folder {
			return errOtherFolder
		}
	}
	if err := db.bury(ctx, `name = $1`, name); err != nil {
		return err
	}
	_, err = db.pulse.ExecContext(ctx, `INSERT INTO replicas VALUES ($1, $2, $3, `+clock+`)`, db.self, name, folder)
	return err
}

// RefuseCopies fails if a living replica has not locked this server's folder, and so works in a copy of it.
// One that has just died holds no lock either, so it waits for such a replica's next heartbeat.
func (db *DB) RefuseCopies(ctx context.Context, holdsLock func(name string) bool) error {
	suspects, err := db.Replicas(ctx)
	suspects = slices.DeleteFunc(suspects, func(r Replica) bool { return holdsLock(r.Name) })
	if err != nil || len(suspects) == 0 {
		return err
	}
	before, err := db.Replicas(ctx) // one may have sent its last heartbeat and died since
	if err != nil || !pause.For(ctx, beatEvery*3/2) {
		return cmp.Or(err, ctx.Err())
	}
	after, err := db.Replicas(ctx)
	for _, r := range after {
		same := func(other Replica) bool { return other.ID == r.ID }
		if slices.ContainsFunc(suspects, same) && !slices.Contains(before, r) {
			return errOtherFolder
		}
	}
	return err
}

// Replicas returns the servers on a PostgreSQL database that have been heard lately, by name.
func (db *DB) Replicas(ctx context.Context) (all []Replica, _ error) {
	if !db.IsPostgres() {
		return nil, nil
	}
	rows, err := db.pulse.QueryContext(ctx, `SELECT id, name, folder, seen_at FROM replicas WHERE seen_at > `+clock+` - $1 ORDER BY name`, Silence.Milliseconds())
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var r Replica
		if err := rows.Scan(&r.ID, &r.Name, &r.Folder, &r.SeenAt); err != nil {
			return nil, err
		}
		all = append(all, r)
	}
	return all, rows.Err()
}

// Living returns the ids of the replicas that have neither left nor been given up.
func (db *DB) Living(ctx context.Context) (ids []string, _ error) {
	rows, err := db.reads.QueryContext(ctx, `SELECT id FROM replicas`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var id string
		if err := rows.Scan(&id); err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, rows.Err()
}

// beat tells the others that this replica lives, and gives up those that have fallen silent.
// It judges only a time throughout which it was heard itself, so an outage of the database kills nobody.
func (db *DB) beat(ctx context.Context, fenced func()) {
	steady := time.Now()
	for pause.For(ctx, beatEvery) {
		began := time.Now()
		switch err := db.beatOnce(ctx); {
		case errors.Is(err, ErrFenced):
			db.fenced.Store(true)
			fenced()
			return
		case err != nil || time.Since(*db.heard.Load()) > Silence/2:
			steady = time.Now()
			if err != nil {
				continue
			}
		}
		db.heard.Store(&began)
		if time.Since(steady) > Silence {
			if err := db.bury(ctx, `seen_at < `+clock+` - $1`, Silence.Milliseconds()); err != nil && ctx.Err() == nil {
				slog.WarnContext(ctx, "a silent replica could not be given up", "error", err)
			}
		}
		db.ringAll() // a notification may have been lost, or a replica may have gone
	}
}

func (db *DB) beatOnce(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, Silence/2)
	defer cancel()
	err := db.pulse.QueryRowContext(ctx, `UPDATE replicas SET seen_at = `+clock+` WHERE id = $1 AND seen_at > 0 RETURNING id`, db.self).Scan(new(string))
	if Missing(err) {
		return ErrFenced
	}
	return err
}

// bury fences the replicas that fit, and only then frees what they own. A marked replica can open no
// writing connection, and those that it has are ended, with their transactions and their locks.
func (db *DB) bury(ctx context.Context, condition string, arg any) error {
	ctx, cancel := context.WithTimeout(ctx, Silence/2)
	defer cancel()
	var name string
	err := db.pulse.QueryRowContext(ctx, `UPDATE replicas SET seen_at = 0 WHERE `+condition+` RETURNING name`, arg).Scan(&name)
	if Missing(err) {
		return nil
	}
	const connections = `FROM pg_stat_activity WHERE application_name = replicas.id`
	for left := true; left && err == nil; {
		_, err = db.pulse.ExecContext(ctx, `SELECT (SELECT count(pg_terminate_backend(pid)) `+connections+`) FROM replicas WHERE seen_at = 0`)
		if err == nil {
			err = db.pulse.QueryRowContext(ctx, `WITH marked AS (SELECT id, EXISTS (SELECT `+connections+`) AS connected FROM replicas WHERE seen_at = 0),
				gone AS (DELETE FROM replicas WHERE id IN (SELECT id FROM marked WHERE NOT connected))
				SELECT EXISTS (SELECT FROM marked WHERE connected)`).Scan(&left)
		}
		left = left && pause.For(ctx, 10*time.Millisecond)
	}
	if err != nil {
		return fmt.Errorf("fencing the replica %q: %w", name, err)
	}
	slog.WarnContext(ctx, "a replica has ended without leaving, and its work is taken over", "replica", name)
	return nil
}

// leave frees what this replica owns at once. If it fails, the others give it up after the silence.
func (db *DB) leave() error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if db.writes.Close() == nil && db.writes.Stats().InUse == 0 { // nothing of this replica can commit any more
		_, _ = db.pulse.ExecContext(ctx, `DELETE FROM replicas WHERE id = $1`, db.self)
	}
	return nil
}

// ConfirmAlive returns once it is sure that this replica has not been given up, or says why it is not.
// It is for what the database cannot fence: starting a tool, or changing files.
func (db *DB) ConfirmAlive(ctx context.Context) error {
	for db.Shared() {
		// Only the wall clock counts the time for which a machine was suspended.
		switch heard := *db.heard.Load(); {
		case db.fenced.Load():
			return ErrFenced
		case max(time.Since(heard), time.Since(heard.Round(0))) < Silence*3/4:
			return nil
		case db.life.Err() != nil || !pause.For(ctx, 50*time.Millisecond):
			return context.Canceled
		}
	}
	return nil
}

// background runs f until the database is closed.
func (db *DB) background(f func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() { defer close(done); f(ctx) }()
	db.closers = append(db.closers, func() error { cancel(); <-done; return nil })
}
