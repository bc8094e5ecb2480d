package store

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

// An outage is an error of PostgreSQL that may be gone at the next try. It is marked where it
// leaves the driver, since later a broken connection looks like a file that was cut short.
type outage struct{ cause error }

func (o outage) Error() string {
	return "the database is unavailable just now (" + o.cause.Error() + ")"
}

func (o outage) Unwrap() error { return o.cause }

// passingAnswer reports whether PostgreSQL has said that it is restarting or busy, or has chosen this transaction to end a deadlock.
func passingAnswer(err error) (passing, answered bool) {
	const connection, rollback, operator, tooMany = "08", "40", "57P", "53300"
	answer, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return false, false
	}
	return strings.HasPrefix(answer.Code, connection) || strings.HasPrefix(answer.Code, rollback) || strings.HasPrefix(answer.Code, operator) || answer.Code == tooMany, true
}

// A marking connector opens connections whose outages are marked.
type marking struct{ driver.Connector }

func (m marking) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := m.Connector.Connect(ctx)
	if err == nil {
		return markingConn{conn.(*stdlib.Conn)}, nil
	}
	if passing, answered := passingAnswer(err); ctx.Err() == nil && !errors.Is(err, ErrFenced) && (passing || !answered) {
		err = outage{err}
	}
	return nil, err
}

type markingConn struct{ *stdlib.Conn }

// mark leaves a connection alone that was closed because its caller gave up.
func (c markingConn) mark(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil {
		return err
	}
	if passing, _ := passingAnswer(err); passing || c.Conn.Conn().IsClosed() || errors.Is(err, driver.ErrBadConn) {
		return outage{err}
	}
	return err
}

func (c markingConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	result, err := c.Conn.ExecContext(ctx, query, args)
	return result, c.mark(ctx, err)
}

func (c markingConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	rows, err := c.Conn.QueryContext(ctx, query, args)
	if err != nil {
		return nil, c.mark(ctx, err)
	}
	return markingRows{rows.(*stdlib.Rows), c, ctx}, nil
}

func (c markingConn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	tx, err := c.Conn.BeginTx(ctx, options)
	if err != nil {
		return nil, c.mark(ctx, err)
	}
	return markingTx{tx, c, ctx}, nil
}

type markingRows struct {
	*stdlib.Rows
	conn markingConn
	ctx  context.Context
}

func (r markingRows) Next(into []driver.Value) error {
	err := r.Rows.Next(into)
	if err == io.EOF { //nolint:errorlint // only io.EOF itself is the end of the rows
		return err
	}
	return r.conn.mark(r.ctx, err)
}

func (r markingRows) Close() error { return r.conn.mark(r.ctx, r.Rows.Close()) }

type markingTx struct {
	driver.Tx
	conn markingConn
	ctx  context.Context
}

func (t markingTx) Commit() error { return t.conn.mark(t.ctx, t.Tx.Commit()) }
