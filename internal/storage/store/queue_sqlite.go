package store

import (
	"context"
	"database/sql"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
)

// A signal wakes one waiter, now or when it next waits. Several that are sent meanwhile count as one.
type signal chan struct{}

func (s signal) send() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// A localDriver is River's for SQLite, but hears of new jobs within the process. River's own listener reads a table
// twenty times a second, which is most of what an idle server would do. SQLite has one server, so no job is missed.
type localDriver struct {
	riverdriver.Driver[*sql.Tx]
	jobAdded signal
}

func (d localDriver) GetListener(params *riverdriver.GetListenenerParams) riverdriver.Listener {
	return localListener{d.Driver.GetListener(params), d.jobAdded}
}

type localListener struct {
	riverdriver.Listener
	jobAdded signal
}

// WaitForNotification returns what River tells itself of a new job, once one has been committed.
func (l localListener) WaitForNotification(ctx context.Context) (*riverdriver.Notification, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-l.jobAdded:
		return &riverdriver.Notification{Topic: "river_insert", Payload: `{"queue":"` + river.QueueDefault + `"}`}, nil
	}
}
