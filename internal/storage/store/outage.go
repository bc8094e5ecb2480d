package store

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"slices"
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

// answersWithOutage reports whether PostgreSQL has said that it is restarting or busy,
// or has chosen this transaction to end a deadlock.
func answersWithOutage(err error) bool {
	answer, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return false
	}
	codes := []string{
		"08",    // the connection has failed
		"40",    // the transaction was rolled back
		"57P",   // an operator has intervened
		"53300", // there are too many connections
	}
	return slices.ContainsFunc(codes, func(code string) bool { return strings.HasPrefix(answer.Code, code) })
}

// A marking connector opens connections whose outages are marked.
type marking struct{ driver.Connector }

func (m marking) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := m.Connector.Connect(ctx)
	if err == nil {
		return markingConn{conn.(*stdlib.Conn)}, nil
	}
	if ctx.Err() != nil || errors.Is(err, ErrFenced) {
		return nil, err
	}
	// Any other answer, such as that to a wrong password, will be the same at the next try.
	if _, answered := errors.AsType[*pgconn.PgError](err); answered && !answersWithOutage(err) {
		return nil, err
	}
	return nil, outage{err}
}

type markingConn struct{ *stdlib.Conn }

// mark leaves a connection alone that was closed because its caller gave up.
func (c markingConn) mark(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil {
		return err
	}
	if answersWithOutage(err) || c.Conn.Conn().IsClosed() || errors.Is(err, driver.ErrBadConn) {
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
