package store_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"testing"

	"github.com/pressly/goose/v3"

	"remit/internal/storage/store/storetest"
)

func TestSessionsWhoseCookiesHeldTheirSecretEndAtTheUpgrade(t *testing.T) {
	location := filepath.Join(t.TempDir(), "remit.db")
	old, err := sql.Open("sqlite", location)
	must(t, err)
	migrations, err := goose.NewProvider(goose.DialectSQLite3, old, os.DirFS("migrations"))
	must(t, err)
	_, err = migrations.UpTo(t.Context(), 1)
	must(t, err)
	_, err = old.ExecContext(t.Context(), `INSERT INTO people (id, name, role, active, created_at) VALUES ('ada', 'Ada', 'owner', true, 1);
		INSERT INTO credentials VALUES ('a', 'ada', 'session', '', 'a', 1, 9000000000000), ('b', 'ada', 'token', '', 'b', 1, 0)`)
	must(t, err)
	must(t, old.Close())

	var live string
	const query = `SELECT group_concat(kind) FROM credentials WHERE expires_at = 0 OR expires_at > 1000`
	must(t, storetest.Open(t, location).Read.QueryRowContext(t.Context(), query).Scan(&live))
	if live != "token" {
		t.Errorf("these still work: %s", live)
	}
}
