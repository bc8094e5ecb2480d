// Records measures large tables on a real server with SQLite: importing them, changing
// one cell, and opening their page. Run it from the project's folder, on Linux.
package main

import (
	"bufio"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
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
	rig.Table("Rows", "CSV file", "Import", "Import over it", "Server's peak memory", "One cell's edit stores", "Its page", "The page of 200 rows")
	var imports []time.Duration
	for _, rows := range []int{100_000, 1_000_000} {
		s := &server{User: rig.User{Program: program, Home: filepath.Join(scratch, fmt.Sprint(rows))}}
		f, err := s.measure(rows)
		if err != nil {
			return err
		}
		imports = append(imports, f.first)
		rig.Row("%d | %.0f MB | %.2f s | %.2f s | %d MB | %d bytes | %.1f ms | %.1f ms",
			rows, float64(f.file)/1e6, f.first.Seconds(), f.again.Seconds(), f.memory/1e6, f.cell, f.pages[0].Seconds()*1000, f.pages[1].Seconds()*1000)
	}
	fmt.Printf("\nTen times the rows take %.1f times as long to import.\n", imports[1].Seconds()/imports[0].Seconds())
	return nil
}

type figures struct {
	first, again       time.Duration
	pages              [2]time.Duration
	file, memory, cell int64
}

// A server is one for each size, so that its peak memory is that size's.
type server struct {
	rig.User
	*rig.Server
}

func (s *server) measure(rows int) (f figures, err error) {
	s.Server, err = s.Serve()
	if err != nil {
		return f, err
	}
	defer s.Kill()
	if _, err := s.Run("table", "list"); err != nil { // which makes the workspace
		return f, err
	}
	var table wire.Review
	for round, took := range []*time.Duration{&f.first, &f.again} {
		table, *took, f.file, err = s.importRows("Orders", rows, round)
		if err != nil {
			return f, err
		}
	}
	before, errBefore := s.stored()
	_, errEdit := s.Request(http.MethodPatch, "/api/v1/records/"+table.Record+"/rows", fmt.Sprintf(`{"rows": [{"id": %d, "cells": {"Amount": "1"}}]}`, rows+50))
	after, errAfter := s.stored()
	f.cell, err = after-before, errors.Join(errBefore, errEdit, errAfter)
	pages, errPages := s.pages(table.Record)
	f.pages, f.memory = pages, s.Figure("status", "VmHWM")
	return f, errors.Join(err, errPages)
}

func (s *server) importRows(name string, rows, round int) (table wire.Review, took time.Duration, size int64, err error) {
	path := filepath.Join(s.Home, "orders.csv")
	size, err = write(path, rows, round)
	if err != nil {
		return table, 0, 0, err
	}
	began := time.Now()
	out, err := s.Run("table", "import", path, "--name", name, "--yes", "--json")
	took = time.Since(began)
	if err == nil {
		err = json.Unmarshal([]byte(out), &table)
	}
	return table, took, size, err
}

// pages opens a table's page and that of one with 200 rows in turn, and returns their medians.
func (s *server) pages(id string) (medians [2]time.Duration, err error) {
	small, _, _, err := s.importRows("Small", 200, 0)
	var times [2][]time.Duration
	for range 201 {
		for i, id := range []string{id, small.Record} {
			began := time.Now()
			_, failed := s.Request(http.MethodGet, "/records/"+id, "")
			times[i], err = append(times[i], time.Since(began)), errors.Join(err, failed)
		}
	}
	return [2]time.Duration{rig.Median(times[0]), rig.Median(times[1])}, err
}

// write makes a file of six columns. Each round changes every tenth row.
func write(path string, rows, round int) (size int64, err error) {
	file, err := os.Create(path)
	if err != nil {
		return 0, err
	}
	w := bufio.NewWriter(file)
	day := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	fmt.Fprintln(w, "Order,Customer,Amount,Due,Paid,Note")
	for i := range rows {
		fmt.Fprintf(w, "A-%07d,Customer %d,%d.%02d,%s,%t,\"Deliver to door %d, before noon\"\n",
			i, i%5000, i%9000+round*(1-min(i%10, 1)), i%100, day.AddDate(0, 0, i%2000).Format(time.DateOnly), i%3 == 0, i%90)
	}
	err = w.Flush()
	size, errSize := file.Seek(0, io.SeekCurrent)
	return size, errors.Join(err, errSize, file.Close())
}

// stored sums the bytes that the tables and indexes of records hold.
func (s *server) stored() (bytes int64, err error) {
	db, err := sql.Open("sqlite", "file:"+filepath.Join(s.Data(), "remit.db")+"?mode=ro")
	if err != nil {
		return 0, err
	}
	defer db.Close()
	err = db.QueryRow(`SELECT sum(payload) FROM dbstat WHERE name LIKE '%record%' OR name LIKE '%row\_%' ESCAPE '\'`).Scan(&bytes)
	return bytes, err
}
