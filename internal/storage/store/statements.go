package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"

	"modernc.org/sqlite"
)

// maxStatements bounds those that one connection keeps.
const maxStatements = 1000

// A sqliteFile opens connections that compile each generated query once. Compiling costs more than running most of them.
type sqliteFile string

func (sqliteFile) Driver() driver.Driver { return new(sqlite.Driver) }

func (name sqliteFile) Connect(context.Context) (driver.Conn, error) {
	opened, err := name.Driver().Open(string(name))
	if err != nil {
		return nil, err
	}
	conn, ok := opened.(fullConn)
	if !ok {
		return nil, errors.Join(fmt.Errorf("the SQLite driver's %T lacks a method", opened), opened.Close())
	}
	return &keepingConn{conn, map[string]fullStmt{}}, nil
}

type fullConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.Pinger
	driver.SessionResetter
	driver.Validator
}

type fullStmt interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

// A keepingConn keeps the statements that sqlc wrote. Its callers read all rows before they ask again, so none is in use twice.
type keepingConn struct {
	fullConn
	kept map[string]fullStmt
}

// statement returns nil for a query that is not kept.
func (c *keepingConn) statement(ctx context.Context, query string) (fullStmt, error) {
	if stmt, ok := c.kept[query]; ok {
		return stmt, nil
	}
	if !strings.HasPrefix(query, "-- name:") || len(c.kept) >= maxStatements {
		return nil, nil
	}
	prepared, err := c.PrepareContext(ctx, strings.TrimSpace(query))
	if err != nil {
		return nil, err
	}
	stmt, ok := prepared.(fullStmt)
	if !ok {
		return nil, prepared.Close()
	}
	c.kept[query] = stmt
	return stmt, nil
}

func (c *keepingConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	stmt, err := c.statement(ctx, query)
	if err != nil {
		return nil, err
	}
	if stmt == nil {
		return c.fullConn.ExecContext(ctx, query, args)
	}
	return stmt.ExecContext(ctx, args)
}

func (c *keepingConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	stmt, err := c.statement(ctx, query)
	if err != nil {
		return nil, err
	}
	if stmt == nil {
		return c.fullConn.QueryContext(ctx, query, args)
	}
	return stmt.QueryContext(ctx, args)
}

// BeginTx keeps the statements that begin and end a writing transaction too.
func (c *keepingConn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	if options.ReadOnly {
		return c.fullConn.BeginTx(ctx, options)
	}
	if _, err := c.ExecContext(context.WithoutCancel(ctx), "-- name: begin\nBEGIN IMMEDIATE", nil); err != nil {
		return nil, err
	}
	return keptTx{c}, nil
}

type keptTx struct{ conn *keepingConn }

func (t keptTx) Commit() error {
	_, err := t.conn.ExecContext(context.Background(), "-- name: commit\nCOMMIT", nil)
	if err != nil {
		_ = t.Rollback() // SQLite may have done so already
	}
	return err
}

func (t keptTx) Rollback() error {
	_, err := t.conn.ExecContext(context.Background(), "ROLLBACK", nil)
	return err
}

func (c *keepingConn) Close() error {
	var errs []error
	for _, stmt := range c.kept {
		errs = append(errs, stmt.Close())
	}
	errs = append(errs, c.fullConn.Close())
	return errors.Join(errs...)
}

// quickReads runs a query for one row to its end. Watching for its cancellation would cost two goroutines,
// which is more than the query.
type quickReads struct{ *sql.DB }

func (q quickReads) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	if ctx.Err() == nil {
		ctx = context.WithoutCancel(ctx)
	}
	return q.DB.QueryRowContext(ctx, query, args...)
}
