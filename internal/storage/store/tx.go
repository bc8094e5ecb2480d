package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"remit/internal/lib/fault"
)

// A Querier runs statements, in a transaction or not.
type Querier interface {
	ExecContext(context.Context, string, ...any) (sql.Result, error)
	PrepareContext(context.Context, string) (*sql.Stmt, error)
	QueryContext(context.Context, string, ...any) (*sql.Rows, error)
	QueryRowContext(context.Context, string, ...any) *sql.Row
}

// A Tx is a writing transaction. Its statements ignore cancellation, so a
// client that goes away cannot interrupt the connection that all writers share.
type Tx struct {
	tx    transaction
	db    *DB
	last  []func() error
	after []func()
	head  *Head
}

// A transaction is an open one of the database.
type transaction struct {
	Querier
	raw *sql.Tx
}

// Write commits what f does, or nothing if f fails, and returns once that is on disk. SQLite has
// one writer, so f must be short: no model call, no tool, no second Write, and no read but through its Tx.
func (db *DB) Write(ctx context.Context, f func(*Tx) error) error {
	return db.write(ctx, db.commitInTurn, f)
}

// WriteFirst is Write that goes ahead of those that are waiting. It is for taking over what a replica has left.
func (db *DB) WriteFirst(ctx context.Context, f func(*Tx) error) error {
	return db.write(ctx, db.commitAlone, f)
}

type committer func(context.Context, func(transaction) error) error

func (db *DB) write(ctx context.Context, commit committer, f func(*Tx) error) error {
	if err := db.transact(ctx, commit, f); err != nil {
		return err
	}
	db.Ring(commits)
	return nil
}

func (db *DB) transact(ctx context.Context, commit committer, f func(*Tx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	tx := &Tx{db: db}
	if db.groups != nil {
		commit = db.groups.commit
	}
	err := commit(ctx, func(open transaction) error {
		tx.tx = open
		if err := f(tx); err != nil {
			return err
		}
		for i := 0; i < len(tx.last); i++ { //nolint:intrange // a step may add another, which range would miss
			if err := tx.last[i](); err != nil {
				return err
			}
		}
		return tx.saveHead(ctx)
	})
	if err != nil {
		return err
	}
	for _, step := range tx.after {
		step()
	}
	return nil
}

// commitInTurn lets a caller that gives up leave the line, so that a busy server does not pile up work that nobody waits for.
// The pool itself would serve those who wait in random order.
func (db *DB) commitInTurn(ctx context.Context, work func(transaction) error) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case db.turns <- struct{}{}:
	}
	defer func() { <-db.turns }()
	return db.commitAlone(ctx, work)
}

func (db *DB) commitAlone(ctx context.Context, work func(transaction) error) error {
	raw, err := db.writes.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return fmt.Errorf("starting a transaction: %w", err)
	}
	defer raw.Rollback() //nolint:errcheck // it fails only after the commit, or with the connection
	if err := work(transaction{raw, raw}); err != nil {
		return err
	}
	if err := raw.Commit(); err != nil {
		return fmt.Errorf("committing: %w", err)
	}
	return nil
}

// View runs reads that must agree with each other.
func (db *DB) View(ctx context.Context, f func(Querier) error) error {
	tx, err := db.reads.BeginTx(ctx, &sql.TxOptions{ReadOnly: true, Isolation: db.dialect.snapshot})
	if err != nil {
		return fmt.Errorf("starting to read: %w", err)
	}
	defer tx.Rollback() //nolint:errcheck // nothing was written
	return f(tx)
}

// Last runs f just before the commit; its failure undoes the transaction. It is
// for what locks the head row, which must be the last lock taken.
func (t *Tx) Last(f func() error) { t.last = append(t.last, f) }

// Alone reports whether no other transaction writes meanwhile, so that reading a row is as good as locking it.
func (t *Tx) Alone() bool { return t.db.groups != nil }

// Replica returns the id of the replica that is writing.
func (t *Tx) Replica() string { return t.db.self }

// After runs f once the transaction has committed.
func (t *Tx) After(f func()) { t.after = append(t.after, f) }

// ExecContext implements Querier.
func (t *Tx) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	return t.tx.ExecContext(context.WithoutCancel(ctx), query, args...)
}

// PrepareContext implements Querier.
func (t *Tx) PrepareContext(ctx context.Context, query string) (*sql.Stmt, error) {
	return t.tx.PrepareContext(context.WithoutCancel(ctx), query)
}

// QueryContext implements Querier.
func (t *Tx) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return t.tx.QueryContext(context.WithoutCancel(ctx), query, args...)
}

// QueryRowContext implements Querier.
func (t *Tx) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	return t.tx.QueryRowContext(context.WithoutCancel(ctx), query, args...)
}

// Missing reports whether a query found no row.
func Missing(err error) bool { return errors.Is(err, sql.ErrNoRows) }

// Found turns a missing row into the fault that names it.
func Found(err error, kind, id string) error {
	if Missing(err) {
		return fault.NotFound(kind, id)
	}
	return err
}
