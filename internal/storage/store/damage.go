package store

import (
	"errors"
	"net/http"

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"remit/internal/lib/fault"
)

const codeDamaged = "damaged"

// Damaged reports that what was read is not what was stored.
func Damaged(format string, args ...any) *fault.Error {
	return fault.New(http.StatusInternalServerError, codeDamaged, format, args...).
		WithHint("On the server's machine, `remit doctor` lists all the damage, and `remit restore` goes back to a backup.")
}

// IsDamage reports whether an error is Damaged, or is the database's own word for that.
func IsDamage(err error) bool {
	if answer, ok := errors.AsType[*pgconn.PgError](err); ok {
		return answer.Code == "XX001" || answer.Code == "XX002" // data_corrupted and index_corrupted
	}
	if answer, ok := errors.AsType[*sqlite.Error](err); ok {
		primary := answer.Code() & 0xff
		return primary == sqlite3.SQLITE_CORRUPT || primary == sqlite3.SQLITE_NOTADB
	}
	return fault.Is(err, codeDamaged)
}
