package store

import (
	"context"
	"database/sql"
	"fmt"
	"io/fs"
	"regexp"
)

var makesTable = regexp.MustCompile(`(?:CREATE TABLE|RENAME TO) (\w+)`)

// migratedTables returns the names of the tables that the migrations make.
// A database also holds those of the job queue and the full-text index, and perhaps someone else's.
func migratedTables() map[string]bool {
	names := map[string]bool{}
	files, _ := fs.Glob(migrations, "migrations/*") // they are embedded
	for _, file := range files {
		statements, _ := migrations.ReadFile(file)
		for _, match := range makesTable.FindAllSubmatch(statements, -1) {
			names[string(match[1])] = true
		}
	}
	return names
}

// These list each table once for every table that it refers to.
const (
	sqliteTables = `SELECT t.name, coalesce(k."table", '') FROM sqlite_master t
		LEFT JOIN pragma_foreign_key_list(t.name) k WHERE t.type = 'table' ORDER BY 1, 2`
	postgresTables = `SELECT t.relname, coalesce(p.relname, '') FROM pg_class t
		LEFT JOIN pg_constraint k ON k.conrelid = t.oid AND k.contype = 'f' LEFT JOIN pg_class p ON p.oid = k.confrelid
		WHERE t.relkind = 'r' AND pg_table_is_visible(t.oid) ORDER BY 1, 2`
)

// tables returns those that the migrations made, each after the ones that it refers to.
func tables(ctx context.Context, q Querier, postgres bool) ([]string, error) {
	query := sqliteTables
	if postgres {
		query = postgresTables
	}
	var names []string
	parents := map[string][]string{}
	err := each(ctx, q, query, func(rows *sql.Rows) error {
		var name, parent string
		if err := rows.Scan(&name, &parent); err != nil {
			return err
		}
		names = append(names, name)
		parents[name] = append(parents[name], parent)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("listing the tables: %w", err)
	}

	unsorted := migratedTables()
	var sorted []string
	var visit func(names []string)
	visit = func(names []string) {
		for _, name := range names {
			if unsorted[name] {
				delete(unsorted, name)
				visit(parents[name])
				sorted = append(sorted, name)
			}
		}
	}
	visit(names)
	return sorted, nil
}

// each calls scan for every row of a query.
func each(ctx context.Context, q Querier, query string, scan func(*sql.Rows) error, args ...any) error {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}
