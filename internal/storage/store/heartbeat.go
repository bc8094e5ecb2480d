package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"remit/internal/lib/pause"
)

// beat tells the others that this replica lives, and gives up those that have fallen silent.
// It judges only a time throughout which it was heard itself, so an outage of the database kills nobody.
func (db *DB) beat(ctx context.Context, fenced func()) {
	heardSince := time.Now()
	for pause.For(ctx, beatEvery) {
		began := time.Now()
		err := db.beatOnce(ctx)
		if errors.Is(err, ErrFenced) {
			db.fenced.Store(true)
			fenced()
			return
		}
		if err != nil {
			heardSince = time.Now()
			continue
		}
		if time.Since(*db.heard.Load()) > Silence/2 {
			heardSince = time.Now()
		}
		db.heard.Store(&began)

		if time.Since(heardSince) > Silence {
			err := db.giveUp(ctx, `seen_at < `+clock+` - $1`, Silence.Milliseconds())
			if err != nil && ctx.Err() == nil {
				slog.WarnContext(ctx, "a silent replica could not be given up", "error", err)
			}
		}
		db.ringAll() // a notification may have been lost, or a replica may have gone
	}
}

func (db *DB) beatOnce(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, Silence/2)
	defer cancel()
	const beat = `UPDATE replicas SET seen_at = ` + clock + ` WHERE id = $1 AND seen_at > 0 RETURNING id`
	err := db.pulse.QueryRowContext(ctx, beat, db.self).Scan(new(string))
	if Missing(err) {
		return ErrFenced
	}
	return err
}

// giveUp fences the replicas that fit a condition, and only then frees what they own. It marks them with a seen_at of 0.
// A marked replica can open no writing connection, and those that it has are ended, with their transactions and their locks.
func (db *DB) giveUp(ctx context.Context, condition string, arg any) error {
	ctx, cancel := context.WithTimeout(ctx, Silence/2)
	defer cancel()
	var name string
	err := db.pulse.QueryRowContext(ctx, `UPDATE replicas SET seen_at = 0 WHERE `+condition+` RETURNING name`, arg).Scan(&name)
	if Missing(err) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("marking the replicas that have ended: %w", err)
	}
	if err := db.removeMarked(ctx); err != nil {
		return fmt.Errorf("fencing the replica %q: %w", name, err)
	}
	slog.WarnContext(ctx, "a replica has ended without leaving, and its work is taken over", "replica", name)
	return nil
}

// removeMarked ends the marked replicas' connections, and deletes the row of each that has none left.
// If ctx ends first, a later heartbeat goes on with the rest.
func (db *DB) removeMarked(ctx context.Context) error {
	const (
		connections = `FROM pg_stat_activity WHERE application_name = replicas.id`
		disconnect  = `SELECT (SELECT count(pg_terminate_backend(pid)) ` + connections + `) FROM replicas WHERE seen_at = 0`
		remove      = `WITH marked AS (SELECT id, EXISTS (SELECT ` + connections + `) AS connected FROM replicas WHERE seen_at = 0),
			gone AS (DELETE FROM replicas WHERE id IN (SELECT id FROM marked WHERE NOT connected))
			SELECT EXISTS (SELECT FROM marked WHERE connected)`
	)
	for {
		if _, err := db.pulse.ExecContext(ctx, disconnect); err != nil {
			return err
		}
		var stillConnected bool
		if err := db.pulse.QueryRowContext(ctx, remove).Scan(&stillConnected); err != nil {
			return err
		}
		if !stillConnected || !pause.For(ctx, 10*time.Millisecond) {
			return nil
		}
	}
}

// ConfirmAlive returns once it is sure that this replica has not been given up, or says why it is not.
// It is for what the database cannot fence: starting a tool, or changing files.
func (db *DB) ConfirmAlive(ctx context.Context) error {
	for db.Shared() {
		if db.fenced.Load() {
			return ErrFenced
		}
		// Only the wall clock counts the time for which a machine was suspended.
		heard := *db.heard.Load()
		if max(time.Since(heard), time.Since(heard.Round(0))) < Silence*3/4 {
			return nil
		}
		if db.life.Err() != nil || !pause.For(ctx, 50*time.Millisecond) {
			return context.Canceled
		}
	}
	return nil
}
