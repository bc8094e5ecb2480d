package servertest

import (
	"testing"

	"remit/internal/lib/testenv"
	"remit/internal/server"
	"remit/internal/storage/store/storetest"
)

// OnPostgres is the option for a new database on the tests' PostgreSQL server.
func OnPostgres(t *testing.T) func(*server.Config) {
	location := storetest.Postgres(t)
	return func(c *server.Config) { c.Database = location }
}

// Replica starts another server on the world's database and data folder, and returns a copy of the world whose requests go to it.
func (w *World) Replica(name string) *World {
	w.Helper()
	other := *w
	var err error
	other.Config.Home, err = w.Config.Home.As(name)
	Must(w.T, err)
	other.Config.Addr = testenv.FreeAddr(w.T)
	other.Start()
	w.Cleanup(func() { Must(w.T, other.Server.Close()) })
	return &other
}

// TakeNoRuns leaves all runs to the other replicas. This one still answers requests.
func (w *World) TakeNoRuns() { w.Server.Parts.Runs.HandOver(w.Context()) }
