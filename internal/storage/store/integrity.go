package store

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// The sizes of the header of an SQLite file, and of the least that holds a database.
const sqliteHeader, smallestPage = 100, 512

// hasPages reports whether there is an SQLite file to open. SQLite would take a file without
// pages for a new database, and delete the log beside it, which may hold all that is left.
func hasPages(path string) (bool, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return false, fmt.Errorf("looking for the database: %w", err)
	case info.Size() >= smallestPage:
		return true, nil
	case info.Size() > 0:
		return false, Damaged("the file is cut short")
	}
	log, err := os.Stat(path + "-wal")
	if err == nil && log.Size() > 0 {
		return false, Damaged("only its log is left, in %s-wal", path)
	}
	return false, nil
}

// SeemsCut reports whether an SQLite file is shorter than its header says. After a crash its log may hold the rest,
// so only Check can tell. Call it before this process opens the database, since closing a file ends the locks on it.
func SeemsCut(location string) bool {
	file, err := os.Open(location)
	if err != nil {
		return false // it is a URL, or opening the database will say why
	}
	defer file.Close()
	header := make([]byte, sqliteHeader)
	if _, err := io.ReadFull(file, header); err != nil {
		return false
	}
	pageSize := int64(binary.BigEndian.Uint16(header[16:]))
	pages := int64(binary.BigEndian.Uint32(header[28:]))
	if pageSize == 1 { // which stands for the one size that does not fit the field
		pageSize = 1 << 16
	}
	size, err := file.Seek(0, io.SeekEnd)
	return err == nil && size < pages*pageSize
}

// Check returns a line for each kind of damage that the database itself can find: in
// the structure of an SQLite file, and rows that refer to others which have gone.
func (d *Dump) Check(ctx context.Context) ([]string, error) {
	check := d.checkSQLite
	if d.postgres {
		check = d.checkPostgres
	}
	damage, err := check(ctx)
	if IsDamage(err) {
		return append(damage, fmt.Sprintf("The database cannot be read to its end: %v.", err)), nil
	}
	if err != nil {
		return nil, fmt.Errorf("checking the database: %w", err)
	}
	return damage, nil
}

func orphans(table, parent string) string {
	return fmt.Sprintf("The database has lost rows of its table %s, to which %s refers.", parent, table)
}

func (d *Dump) checkSQLite(ctx context.Context) ([]string, error) {
	var damage []string
	var verdict string
	if err := d.tx.QueryRowContext(ctx, `PRAGMA integrity_check(1)`).Scan(&verdict); err != nil {
		return nil, err
	}
	if verdict != "ok" {
		firstFault := verdict[strings.LastIndex(verdict, "\n")+1:]
		damage = append(damage, fmt.Sprintf("The database file fails SQLite's check: %s.", firstFault))
	}
	err := each(ctx, d.tx, `SELECT DISTINCT "table", parent FROM pragma_foreign_key_check`, func(rows *sql.Rows) error {
		var table, parent string
		if err := rows.Scan(&table, &parent); err != nil {
			return err
		}
		damage = append(damage, orphans(table, parent))
		return nil
	})
	return damage, err
}

// A reference leads from a column of a table to the key of its parent. All of Remit's have one column.
type reference struct{ table, column, parent, key string }

func (d *Dump) postgresReferences(ctx context.Context) ([]reference, error) {
	const query = `SELECT t.relname, c.attname, p.relname, k.attname FROM pg_constraint f
		JOIN pg_class t ON t.oid = f.conrelid JOIN pg_attribute c ON c.attrelid = t.oid AND c.attnum = f.conkey[1]
		JOIN pg_class p ON p.oid = f.confrelid JOIN pg_attribute k ON k.attrelid = p.oid AND k.attnum = f.confkey[1]
		WHERE f.contype = 'f' AND pg_table_is_visible(t.oid) ORDER BY 1, 2`
	var references []reference
	err := each(ctx, d.tx, query, func(rows *sql.Rows) error {
		var r reference
		if err := rows.Scan(&r.table, &r.column, &r.parent, &r.key); err != nil {
			return err
		}
		references = append(references, r)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("listing the references between tables: %w", err)
	}
	return references, nil
}

// checkPostgres follows each reference of Remit's tables. With an error, it returns the damage found until then.
func (d *Dump) checkPostgres(ctx context.Context) ([]string, error) {
	references, err := d.postgresReferences(ctx)
	if err != nil {
		return nil, err
	}
	ours, err := d.Tables(ctx)
	if err != nil {
		return nil, err
	}
	var damage []string
	for _, r := range references {
		if !slices.Contains(ours, r.table) {
			continue
		}
		const orphaned = `SELECT EXISTS (SELECT FROM %[1]s t
			WHERE t.%[2]s IS NOT NULL AND NOT EXISTS (SELECT FROM %[3]s p WHERE p.%[4]s = t.%[2]s))`
		query := fmt.Sprintf(orphaned, quoted(r.table), quoted(r.column), quoted(r.parent), quoted(r.key))
		var broken bool
		if err := d.tx.QueryRowContext(ctx, query).Scan(&broken); err != nil {
			return damage, fmt.Errorf("following %s.%s: %w", r.table, r.column, err)
		}
		if broken {
			damage = append(damage, orphans(r.table, r.parent))
		}
	}
	return damage, nil
}
