package main

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"remit/internal/edge/wire"
	"remit/internal/lib/home"
	"remit/internal/lib/testenv"
	"remit/internal/server/servertest"
	"remit/internal/storage/store/storetest"
)

// A fleet is three replicas of the real program, with one data folder and a PostgreSQL of their own.
type fleet struct {
	*user
	postgres *storetest.Cluster
	db       *sql.DB // behind their backs
	replicas [3]*replica
	token    string
}

type replica struct {
	*fleet
	name    string
	addr    string // the same at each start, so that no request for it reaches another test's server
	process *process
	server  atomic.Pointer[home.Server]
	logs    []*process // of each of its starts
}

func newFleet(t *testing.T) *fleet {
	f := &fleet{postgres: storetest.NewCluster(t)}
	f.user = newUser(t, "REMIT_DATABASE="+f.postgres.URL)
	var err error
	f.db, err = sql.Open("pgx", f.postgres.URL)
	servertest.Must(t, err)
	f.db.SetMaxIdleConns(0) // so that none outlives the database
	t.Cleanup(func() { servertest.Must(t, f.db.Close()) })
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the log of PostgreSQL:\n%s", condensed(f.postgres.Log()))
		}
	})
	for i := range f.replicas { // all at once, on an empty database
		r := &replica{fleet: f, name: fmt.Sprint("r", i), addr: testenv.FreeAddr(t)}
		f.replicas[i] = r
		r.start()
		t.Cleanup(r.end)
	}
	for _, r := range f.replicas {
		r.awaitReady()
	}
	f.token = f.replicas[0].server.Load().Token
	f.token = must[wire.Credential](f, "POST", "/credentials", wire.NewToken{Name: "The test", Kind: "token"}, f.replicas[0]).Secret
	return f
}

func (r *replica) start() {
	r.process = r.command("serve", "--addr", r.addr)
	r.process.Env, r.process.Stderr = append(slices.Clone(r.env), "REMIT_REPLICA="+r.name), r.process
	servertest.Must(r.T, r.process.Start())
	r.logs = append(r.logs, r.process)
}

// awaitReady waits until it is a living replica that answers.
func (r *replica) awaitReady() {
	r.Helper()
	h := home.Home{Dir: filepath.Join(r.dir, "..", ".remit"), Replica: r.name}
	r.process.says("Remit is running")
	r.process.seen = 0
	servertest.Eventually(r.T, "the start of "+r.name, func() bool {
		s, ready, _ := h.Server()
		if ready {
			r.server.Store(&s)
		}
		return ready && r.count(`replicas WHERE name = $1 AND seen_at > 0`, r.name) == 1
	})
}

func (r *replica) signal(s syscall.Signal) { servertest.Must(r.T, r.process.Process.Signal(s)) }

func (r *replica) end() {
	_ = r.process.Process.Kill() // it may have ended
	_ = r.process.Wait()
	if r.Failed() {
		for _, p := range r.logs {
			r.Logf("the log of %s:\n%s", r.name, condensed(p.output.String()))
		}
	}
}

var particulars = regexp.MustCompile(`_[a-z0-9]{16}\b|\d+`)

// condensed keeps the first of the lines that differ only in their ids and numbers, and counts them.
func condensed(log string) string {
	var firsts []string
	counts := map[string]int{}
	for line := range strings.SplitSeq(log, "\n") {
		kind := particulars.ReplaceAllString(line, "")
		counts[kind]++
		if counts[kind] == 1 && line != "" {
			firsts = append(firsts, line)
		}
	}
	var short strings.Builder
	for _, line := range firsts {
		fmt.Fprintf(&short, "%d× %.400s\n", counts[particulars.ReplaceAllString(line, "")], line)
	}
	return short.String()
}

func (f *fleet) count(rows string, args ...any) (n int) {
	f.Helper()
	servertest.Must(f.T, f.db.QueryRowContext(f.Context(), "SELECT count(*) FROM "+rows, args...).Scan(&n))
	return n
}

// column returns a query's one column of text.
func (f *fleet) column(query string, args ...any) (values []string) {
	f.Helper()
	rows, err := f.db.QueryContext(f.Context(), query, args...)
	servertest.Must(f.T, err)
	defer rows.Close()
	for rows.Next() {
		values = append(values, "")
		servertest.Must(f.T, rows.Scan(&values[len(values)-1]))
	}
	servertest.Must(f.T, rows.Err())
	return values
}

// try makes a request of any replica, whether that lives or not, and returns an error unless it was acknowledged.
func try[Out, In any](f *fleet, patience time.Duration, method, path string, in In, only ...*replica) (out Out, _ error) {
	r := append(only, f.replicas[rand.IntN(len(f.replicas))])[0]
	body, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	ctx, cancel := context.WithTimeout(f.Context(), patience)
	defer cancel()
	body = bytes.TrimPrefix(body, []byte("null"))
	req, err := http.NewRequestWithContext(ctx, method, r.server.Load().URL+"/api/v1"+path, bytes.NewReader(body))
	if err != nil {
		return out, err
	}
	req.Header = http.Header{"Authorization": {"Bearer " + f.token}, "Content-Type": {"application/json"}}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return out, err
	}
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusBadRequest {
		var problem wire.Problem
		_ = json.NewDecoder(resp.Body).Decode(&problem) // its status says enough
		if resp.StatusCode == http.StatusInternalServerError {
			f.Errorf("%s gave no clear answer to %s %s: %+v", r.name, method, path, problem)
		}
		return out, fmt.Errorf("%s %s: %d %+v", method, path, resp.StatusCode, problem)
	}
	if resp.StatusCode == http.StatusNoContent {
		return out, nil
	}
	err = json.NewDecoder(resp.Body).Decode(&out)
	return out, err
}

// must is try for a time at which all replicas live.
func must[Out, In any](f *fleet, method, path string, in In, only ...*replica) Out {
	f.Helper()
	out, err := try[Out](f, time.Minute, method, path, in, only...)
	servertest.Must(f.T, err)
	return out
}
