package web_test

import (
	"github.com/chromedp/chromedp"

	"remit/internal/server/servertest"
)

// number returns the answer to a query.
func (b *browser) number(query string) (n int) {
	b.Helper()
	servertest.Must(b.T, b.Server.DB.Read.QueryRowContext(b.Context(), query).Scan(&n))
	return n
}

// An effect counts what a form is meant to do.
type effect func() int

// rows counts those of a table, which a condition may follow.
func (b *browser) rows(from string) effect {
	return func() int { return b.number("SELECT count(*) FROM " + from) }
}

// logged counts the entries of the audit log with that action, in which % stands for any text.
func (b *browser) logged(action string) effect {
	return b.rows("audit_entries WHERE action LIKE '" + action + "'")
}

func (b *browser) text(format string, values ...string) string {
	b.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](expression(format, values)))
	servertest.Must(b.T, err)
	return text
}

func (b *browser) address() string { return b.text("location.pathname + location.search") }

// leave runs a script that loads a page, and waits for that.
func (b *browser) leave(script string) {
	b.Helper()
	b.text(`window.old = true, setTimeout(() => ` + script + `), ""`)
	b.until("!window.old")
}

func (b *browser) reload() {
	b.Helper()
	b.leave("location.reload()")
}
