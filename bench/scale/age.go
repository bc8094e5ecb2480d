package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"remit/internal/storage/store"
)

const past = 365 * 24 * time.Hour

// histories are the tables that grow with each conversation, and which of their rows are copied: those of turns that have ended.
var histories = []struct{ table, rows string }{
	{"conversations", "id IN (SELECT conversation_id FROM runs WHERE ended_at > 0)"},
	{"runs", "ended_at > 0"},
	{"messages", ofEnded}, {"calls", ofEnded}, {"cards", ofEnded}, {"steps", ofEnded}, {"snapshots", ofEnded},
	{"approvers", "card_id IN (SELECT id FROM cards WHERE ended_at > 0)"},
	{"answers", "card_id IN (SELECT id FROM cards WHERE ended_at > 0)"},
	{"charges", "run_id IN (SELECT id FROM runs WHERE ended_at > 0)"},
	{"audit_entries", "TRUE"},
}

const ofEnded = "turn_id IN (SELECT id FROM runs WHERE ended_at > 0)"

// ids are the columns in which a copy differs from its original.
var ids = []string{"id", "conversation_id", "run_id", "turn_id", "card_id", "call_id", "group_id", "subject_id"}

// age gives the installation a past: copies of its conversations and of its log, spread evenly over a year.
// The log's hashes are copied too, so its chain no longer verifies.
func (s *side) age(ctx context.Context) (err error) {
	db, err := store.Open(ctx, cmp.Or(s.Database, s.Home.Database()))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	return db.Write(ctx, func(tx *store.Tx) error {
		var logged int
		if err := tx.QueryRowContext(ctx, "SELECT count(*) FROM audit_entries").Scan(&logged); err != nil {
			return fmt.Errorf("counting the audit log: %w", err)
		}
		logs := *entries / logged
		statements := []string{
			fmt.Sprintf("UPDATE audit_entries SET seq = seq + %d", logs*logged),
			fmt.Sprintf("UPDATE head SET audit_seq = audit_seq + %d", logs*logged),
			"UPDATE steps SET number = number + 1000000000",
		}
		var inserts []string
		for _, h := range histories {
			copies := *conversations / (furnished - 1)
			if h.table == "audit_entries" {
				copies = logs
			}
			const keepOriginal = "CREATE TEMPORARY TABLE original_%[1]s AS SELECT * FROM %[1]s WHERE %s"
			statements = append(statements, fmt.Sprintf(keepOriginal, h.table, h.rows))
			columns, err := copyOf(ctx, tx, h.table, copies, logged)
			if err != nil {
				return fmt.Errorf("reading the columns of %s: %w", h.table, err)
			}
			const insertCopies = `
				WITH RECURSIVE copies (n) AS (SELECT CAST(%d AS BIGINT) UNION ALL SELECT n - 1 FROM copies WHERE n > 1)
				INSERT INTO %s SELECT %s FROM copies CROSS JOIN original_%[2]s`
			inserts = append(inserts, fmt.Sprintf(insertCopies, copies, h.table, columns))
		}
		if db.IsPostgres() { // as its autovacuum would have done within the year
			inserts = append(inserts, "ANALYZE")
		}
		for _, statement := range append(statements, inserts...) {
			if _, err := tx.ExecContext(ctx, statement); err != nil {
				return fmt.Errorf("%s: %w", statement, err)
			}
		}
		return nil
	})
}

// copyOf returns the columns of a row's nth copy. The higher n, the older.
func copyOf(ctx context.Context, tx *store.Tx, table string, copies, logged int) (string, error) {
	rows, err := tx.QueryContext(ctx, "SELECT * FROM "+table+" LIMIT 0")
	if err != nil {
		return "", err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return "", err
	}
	for i, c := range columns {
		switch {
		case slices.Contains(ids, c):
			columns[i] = fmt.Sprintf("CASE %[1]s WHEN '' THEN '' ELSE %[1]s || n END", c)
		case strings.HasSuffix(c, "_at"):
			columns[i] = fmt.Sprintf("CASE %[1]s WHEN 0 THEN 0 ELSE %[1]s - n * %d END", c, past.Milliseconds()/int64(copies))
		case table == "audit_entries" && c == "subject":
			columns[i] = "CASE WHEN action LIKE 'ca%' OR action LIKE 'turn.%' THEN subject || n ELSE subject END"
		case table == "audit_entries" && c == "action": // a workspace is made once
			columns[i] = "replace(action, 'workspace.created', 'workspace.changed')"
		case table == "audit_entries" && c == "seq", table == "steps" && c == "number":
			columns[i] = fmt.Sprintf("%s - n * %d", c, logged)
		}
	}
	return strings.Join(columns, ", "), rows.Err()
}
