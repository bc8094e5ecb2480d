package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"remit/internal/lib/home"
	"remit/internal/storage/store"
)

// An Installation is a data folder and its database.
type Installation struct {
	Home     home.Home
	Database string // empty for SQLite in Home
}

func (in Installation) location() string { return cmp.Or(in.Database, in.Home.Database()) }

// idOf returns the id of the installation that a database belongs to, or nothing before its first start has made one.
// That is the hash of the first audit entry, which is random, never changes, and is in the data of every release.
func idOf(ctx context.Context, q store.Querier) (string, error) {
	var id string
	err := q.QueryRowContext(ctx, `SELECT hash FROM audit_entries WHERE seq = 1`).Scan(&id)
	if err != nil && !store.Missing(err) {
		return "", fmt.Errorf("reading which installation the database belongs to: %w", err)
	}
	return id, nil
}

// Bind notes in the data folder that it belongs to this database, which has passed CheckStart.
func (in Installation) Bind(ctx context.Context, db *store.DB) error {
	id, err := idOf(ctx, db.Read)
	if err != nil {
		return err
	}
	return in.Home.BelongTo(id)
}

// A lostError says that the data folder has been in use, and that the database is not the one that it was used with.
type lostError struct {
	in        Installation
	state     string // of the database
	elsewhere bool
}

func (e lostError) Error() string {
	database := "the PostgreSQL database" // whose URL may hold a password
	if !strings.Contains(e.in.Database, "://") {
		database = "the database " + e.in.location()
	}
	lines := []string{fmt.Sprintf("the data folder %s has been in use, but %s %s.", e.in.Home.Dir, database, e.state)}
	if e.in.Database == "" {
		lines = append(lines, "To get your data back from a backup: `remit restore FILE`.")
	} else {
		lines = append(lines, "To fill an empty database from a backup, also in order to move there: `remit restore FILE --database URL`.")
	}
	if e.elsewhere {
		lines = append(lines, "The last server had a database of its own. If that is still there, name it with --database URL.")
	} else if e.in.Database != "" {
		lines = append(lines,
			"The last server used the database in the data folder. For that one, leave out --database and REMIT_DATABASE.")
	}
	return strings.Join(append(lines, "To start afresh: move the data folder away, or set another REMIT_HOME."), "\n")
}

// CheckStart fails if the data folder has been in use, and its database is lost or is another's. A server would look
// like a new installation, and delete the saved versions that its database does not name. It changes nothing.
func (in Installation) CheckStart(ctx context.Context) error {
	past, err := in.Home.History() // before the database, which another replica's first start fills first
	if err != nil {
		return err
	}
	state, err := in.misfit(ctx, past)
	if store.IsDamage(err) {
		return lostError{in, fmt.Sprintf("is damaged (%v)", err), past.Elsewhere}
	}
	if err != nil {
		return err
	}
	if state == "" {
		return nil
	}
	return lostError{in, state, past.Elsewhere}
}

// misfit says how the database fails to fit the folder's history, if it does.
func (in Installation) misfit(ctx context.Context, past home.History) (string, error) {
	const foreign = "belongs to another installation"
	seemsCut := store.SeemsCut(in.location())
	dump, err := store.OpenDump(ctx, in.location())
	if err != nil {
		return "", err
	}
	defer dump.Close()
	if dump.Version > store.Schema() {
		return "", nil // opening it says so
	}
	if dump.Version == 0 {
		if past.Served || past.HasKey { // the key is made after the tables
			return in.emptiness(), nil
		}
		return "", nil
	}
	if seemsCut {
		damage, err := dump.Check(ctx)
		if err != nil {
			return "", err
		}
		if len(damage) > 0 {
			return "is cut short", nil
		}
	}
	id, err := idOf(ctx, dump.Read())
	if err != nil {
		return "", err
	}
	switch {
	case id == "" && past.Served:
		return in.emptiness(), nil
	case past.Installation != "" && id != past.Installation:
		return foreign, nil
	case past.Installation != "":
		return "", nil
	case past.Elsewhere && in.Database == "":
		return "is not the one that was used last", nil
	}
	// A folder of the first release names no installation, so its saved versions must show whose it is.
	known, err := workspacesOf(ctx, dump.Read())
	if err != nil {
		return "", err
	}
	if len(past.Workspaces) > 0 && !slices.ContainsFunc(past.Workspaces, func(id string) bool { return slices.Contains(known, id) }) {
		return foreign, nil
	}
	return "", nil
}

func (in Installation) emptiness() string {
	_, err := os.Stat(in.location())
	if errors.Is(err, os.ErrNotExist) && !strings.Contains(in.Database, "://") {
		return "is missing"
	}
	return "is empty"
}

func workspacesOf(ctx context.Context, q store.Querier) ([]string, error) {
	rows, err := q.QueryContext(ctx, `SELECT id FROM workspaces ORDER BY id`)
	if err != nil {
		return nil, fmt.Errorf("listing the workspaces: %w", err)
	}
	defer rows.Close()
	var ids []string
	for rows.Next() {
		var id string
		if err := rows.Scan(&id); err != nil {
			return nil, fmt.Errorf("listing the workspaces: %w", err)
		}
		ids = append(ids, id)
	}
	return ids, rows.Err()
}
