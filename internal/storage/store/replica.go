package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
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
	if !db.IsPostgres() { // where there is only ever one
		return db.Write(life, func(tx *Tx) error {
			if _, err := tx.ExecContext(life, `DELETE FROM replicas`); err != nil {
				return fmt.Errorf("removing the last server's row: %w", err)
			}
			if _, err := tx.ExecContext(life, `INSERT INTO replicas VALUES ($1, $2, $3, $4)`, db.self, name, folder, Now()); err != nil {
				return fmt.Errorf("adding this server's row: %w", err)
			}
			return nil
		})
	}
	began := time.Now()
	if err := db.exclusively(life, func() error { return db.enrol(life, name, folder) }); err != nil {
		return err
	}
	db.heard.Store(&began)
	db.joined.Store(true)
	db.atClose(db.leave)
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
	if err := db.giveUp(ctx, `name = $1`, name); err != nil {
		return err
	}
	_, err = db.pulse.ExecContext(ctx, `INSERT INTO replicas VALUES ($1, $2, $3, `+clock+`)`, db.self, name, folder)
	if err != nil {
		return fmt.Errorf("adding this replica's row: %w", err)
	}
	return nil
}

// RefuseCopies fails if a living replica has not locked this server's folder, and so works in a copy of it.
// One that has just died holds no lock either, so it waits for such a replica's next heartbeat.
func (db *DB) RefuseCopies(ctx context.Context, holdsLock func(name string) bool) error {
	suspects, err := db.Replicas(ctx)
	if err != nil {
		return err
	}
	suspects = slices.DeleteFunc(suspects, func(r Replica) bool { return holdsLock(r.Name) })
	if len(suspects) == 0 {
		return nil
	}
	before, err := db.Replicas(ctx) // one may have sent its last heartbeat and died since
	if err != nil {
		return err
	}
	if !pause.For(ctx, beatEvery*3/2) {
		return ctx.Err()
	}
	after, err := db.Replicas(ctx)
	if err != nil {
		return err
	}
	for _, r := range after {
		suspected := slices.ContainsFunc(suspects, func(other Replica) bool { return other.ID == r.ID })
		heardAgain := !slices.Contains(before, r)
		if suspected && heardAgain {
			return errOtherFolder
		}
	}
	return nil
}

// Replicas returns the servers on a PostgreSQL database that have been heard lately, by name.
func (db *DB) Replicas(ctx context.Context) ([]Replica, error) {
	if !db.IsPostgres() {
		return nil, nil
	}
	const query = `SELECT id, name, folder, seen_at FROM replicas WHERE seen_at > ` + clock + ` - $1 ORDER BY name`
	var all []Replica
	scan := func(rows *sql.Rows) error {
		var r Replica
		if err := rows.Scan(&r.ID, &r.Name, &r.Folder, &r.SeenAt); err != nil {
			return err
		}
		all = append(all, r)
		return nil
	}
	if err := each(ctx, db.pulse, query, scan, Silence.Milliseconds()); err != nil {
		return nil, fmt.Errorf("listing the replicas: %w", err)
	}
	return all, nil
}

// Living returns the ids of the replicas that have neither left nor been given up.
func (db *DB) Living(ctx context.Context) ([]string, error) {
	var ids []string
	err := each(ctx, db.reads, `SELECT id FROM replicas`, func(rows *sql.Rows) error {
		var id string
		if err := rows.Scan(&id); err != nil {
			return err
		}
		ids = append(ids, id)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("listing the living replicas: %w", err)
	}
	return ids, nil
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
