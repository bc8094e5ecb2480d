package store_test

import (
	"io"
	"net"
	"strings"
	"testing"

	"remit/internal/storage/store"
	"remit/internal/storage/store/storetest"
)

func TestOnlyTheDatabasesOwnOutagesPass(t *testing.T) {
	t.Parallel()
	ctx, cluster := t.Context(), storetest.NewCluster(t)
	db := storetest.Open(t, cluster.URL)
	for _, lasting := range []error{io.ErrUnexpectedEOF, new(net.OpError), db.Read.QueryRowContext(ctx, "SELECT 1/0").Scan(new(int))} {
		if lasting == nil || store.IsOutage(lasting) {
			t.Errorf("%T passes", lasting)
		}
	}
	committing := db.Write(ctx, func(*store.Tx) error { cluster.Crash(); return nil })
	for _, err := range []error{committing, db.Read.QueryRowContext(ctx, "SELECT 1").Scan(new(int)), db.Write(ctx, nil), db.Ping(ctx)} {
		if !store.IsOutage(err) || !strings.Contains(err.Error(), "the database is unavailable") {
			t.Errorf("an outage gave %v", err)
		}
	}
}

func TestADatabaseWithoutAPasswordIsNoticed(t *testing.T) {
	t.Parallel()
	if !storetest.Open(t, storetest.NewCluster(t).URL).NeedsNoPassword(t.Context()) {
		t.Error("a PostgreSQL that trusts everyone counts as guarded")
	}
}
