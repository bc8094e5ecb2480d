// Records measures large tables on a real server with SQLite: importing them, changing
// one cell, and opening their page. Run it from the project's folder, on Linux.
package main

import (
	"database/sql"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"

	_ "modernc.org/sqlite" // registers the driver

	"remit/bench/rig"
	"remit/internal/edge/wire"
)

func main() { rig.Main(measure) }

func measure(scratch string) error {
	program, err := rig.Program(scratch)
	if err != nil {
		return err
	}
	rig.Table("Rows", "CSV file", "Import", "Import over it", "Server's peak memory", "One cell's edit stores",
		"Its page", "The page of 200 rows")
	var imports []time.Duration
	for _, rows := range []int{100_000, 1_000_000} {
		f, err := measureSize(rig.User{Program: program, Home: filepath.Join(scratch, fmt.Sprint(rows))}, rows)
		if err != nil {
			return fmt.Errorf("with %d rows: %w", rows, err)
		}
		imports = append(imports, f.first.took)
		rig.Row("%d | %.0f MB | %.2f s | %.2f s | %d MB | %d bytes | %.1f ms | %.1f ms",
			rows, float64(f.again.fileSize)/1e6, f.first.took.Seconds(), f.again.took.Seconds(), f.memory/1e6, f.cell,
			f.pages[0].Seconds()*1000, f.pages[1].Seconds()*1000)
	}
	fmt.Printf("\nTen times the rows take %.1f times as long to import.\n", imports[1].Seconds()/imports[0].Seconds())
	return nil
}

type figures struct {
	first, again imported
	pages        [2]time.Duration // of this table, and of a small one
	memory, cell int64
}

type imported struct {
	table    string // its id
	took     time.Duration
	fileSize int64
}

// A server is one for each size, so that its peak memory is that size's.
type server struct {
	rig.User
	*rig.Server
}

func measureSize(user rig.User, rows int) (figures, error) {
	running, err := user.Serve()
	if err != nil {
		return figures{}, err
	}
	defer running.Kill()
	s := server{user, running}
	if _, err := s.Run("table", "list"); err != nil { // which makes the workspace
		return figures{}, err
	}

	var f figures
	f.first, err = s.importRows("Orders", rows, 0)
	if err != nil {
		return figures{}, err
	}
	f.again, err = s.importRows("Orders", rows, 1)
	if err != nil {
		return figures{}, err
	}
	f.cell, err = s.editCell(f.again.table, rows+50)
	if err != nil {
		return figures{}, err
	}
	f.pages, err = s.pages(f.again.table)
	if err != nil {
		return figures{}, err
	}
	f.memory = s.Figure("status", "VmHWM")
	return f, nil
}

func (s server) importRows(name string, rows, round int) (imported, error) {
	path := filepath.Join(s.Home, "orders.csv")
	content := orders(rows, round)
	if err := os.WriteFile(path, content, 0o644); err != nil {
		return imported{}, err
	}
	var review wire.Review
	took, err := rig.Timed(func() error { return s.RunJSON(&review, "table", "import", path, "--name", name, "--yes") })
	if err != nil {
		return imported{}, err
	}
	return imported{table: review.Record, took: took, fileSize: int64(len(content))}, nil
}

// editCell changes one cell, and returns how many bytes that has added to the database.
func (s server) editCell(table string, row int) (int64, error) {
	before, err := s.stored()
	if err != nil {
		return 0, err
	}
	edit := fmt.Sprintf(`{"rows": [{"id": %d, "cells": {"Amount": "1"}}]}`, row)
	if _, err := s.Request(http.MethodPatch, "/api/v1/records/"+table+"/rows", edit); err != nil {
		return 0, err
	}
	after, err := s.stored()
	if err != nil {
		return 0, err
	}
	return after - before, nil
}

// pages opens a table's page and that of one with 200 rows in turn, and returns their medians.
func (s server) pages(table string) ([2]time.Duration, error) {
	small, err := s.importRows("Small", 200, 0)
	if err != nil {
		return [2]time.Duration{}, err
	}
	var times [2][]time.Duration
	for range 201 {
		for i, id := range []string{table, small.table} {
			took, err := s.TimePage("/records/" + id)
			if err != nil {
				return [2]time.Duration{}, err
			}
			times[i] = append(times[i], took)
		}
	}
	return [2]time.Duration{rig.Median(times[0]), rig.Median(times[1])}, nil
}

// orders returns a CSV file of six columns. Each round changes every tenth row.
func orders(rows, round int) []byte {
	file := []byte("Order,Customer,Amount,Due,Paid,Note\n")
	day := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	for i := range rows {
		amount := i % 9000
		if i%10 == 0 {
			amount += round
		}
		due := day.AddDate(0, 0, i%2000).Format(time.DateOnly)
		file = fmt.Appendf(file, "A-%07d,Customer %d,%d.%02d,%s,%t,\"Deliver to door %d, before noon\"\n",
			i, i%5000, amount, i%100, due, i%3 == 0, i%90)
	}
	return file
}

// stored sums the bytes that the tables and indexes of records hold.
func (s server) stored() (int64, error) {
	db, err := sql.Open("sqlite", "file:"+filepath.Join(s.Data(), "remit.db")+"?mode=ro")
	if err != nil {
		return 0, fmt.Errorf("opening the database: %w", err)
	}
	defer db.Close()
	var size int64
	const query = `SELECT sum(payload) FROM dbstat WHERE name LIKE '%record%' OR name LIKE '%row\_%' ESCAPE '\'`
	if err := db.QueryRow(query).Scan(&size); err != nil {
		return 0, fmt.Errorf("summing the records' bytes: %w", err)
	}
	return size, nil
}
