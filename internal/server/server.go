// Package server puts the parts together, and runs them. Only it sees them all.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"remit/internal/account/provider"
	"remit/internal/backup"
	"remit/internal/edge"
	"remit/internal/lib/home"
	"remit/internal/lib/pause"
	"remit/internal/lib/sandbox"
	"remit/internal/storage/feed"
	"remit/internal/storage/peer"
	"remit/internal/storage/store"
)

// DefaultAddr is where a server listens, if that port is free.
const DefaultAddr = "127.0.0.1:7420"

// shutdownWait is how long requests and killed commands get to end.
const shutdownWait = 10 * time.Second

// A Config says how to run a server.
type Config struct {
	Home       home.Home
	Addr       string // empty for the last address on loopback, DefaultAddr, or any free port
	Database   string // empty for SQLite in Home
	PublicURL  string
	Workspaces string // holds the managed workspaces' folders; empty for a folder beside Home
	Version    string
	Providers  provider.Config
	Tier       sandbox.Tier // empty for the strongest that works

	Clock      func() time.Time // of schedules; nil for the real one
	UserHome   string           // empty for the user's own
	CardLife   time.Duration    // 0 for the gate's own
	Backoff    time.Duration    // before a failed request to a model is tried again; 0 for a second
	StallLimit time.Duration    // for a client that does not read; 0 for half a minute
	MaxRuns    int              // that work at once; 0 for 256
}

// A Server is ready and serving.
type Server struct {
	home.Server
	Operations edge.Operations
	Routes     []edge.Route
	DB         *store.DB

	peers   *peer.Peers
	told    context.Context // ends when the server is to stop
	tell    context.CancelCauseFunc
	stopped context.Context // ends once it has handed over what it can
	stop    context.CancelFunc
	closers []func() error // run in reverse
}

// Start returns once the server answers. Close it afterwards.
func Start(ctx context.Context, c Config) (_ *Server, err error) {
	s := new(Server)
	s.told, s.tell = context.WithCancelCause(ctx)
	s.stopped, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	defer func() {
		if err != nil {
			err = errors.Join(err, s.Close())
		}
	}()
	if c.Home.Replica != "" && !strings.HasPrefix(c.Database, "postgres") {
		return nil, errors.New("replicas need PostgreSQL: give --database a postgres:// URL, or unset REMIT_REPLICA")
	}
	store.FreeReserve(cmp.Or(c.Database, c.Home.Database()))
	owner, err := c.Home.Own(ctx)
	if err != nil {
		return nil, err
	}
	s.closers = append(s.closers, owner.Release)
	listener, err := listen(ctx, c)
	if err != nil {
		return nil, err
	}
	s.closers = append(s.closers, func() error { _ = listener.Close(); return nil }) // serving closes it too
	site, err := edge.NewSite(listener.Addr().(*net.TCPAddr).AddrPort(), c.PublicURL)
	if err != nil {
		return nil, err
	}
	installation := backup.Installation{Home: c.Home, Database: c.Database}
	if err := installation.CheckStart(ctx); err != nil {
		return nil, err
	}
	s.DB, err = store.Open(ctx, cmp.Or(c.Database, c.Home.Database()))
	if err != nil {
		return nil, err
	}
	s.closers = append(s.closers, s.DB.Close)
	if err := s.assemble(ctx, c, owner, site); err != nil {
		return nil, err
	}
	if err := installation.Bind(ctx, s.DB); err != nil {
		return nil, err
	}
	s.Server = home.Server{URL: site.Local, PublicURL: c.PublicURL, PID: os.Getpid(), Addr: listener.Addr().String(), OtherDatabase: c.Database != "", Database: c.Database}
	s.Token, err = s.Operations.Org.LocalToken(ctx, c.Home.Replica)
	if err != nil {
		return nil, err
	}
	s.AgentToken, err = s.Operations.Org.LocalAgentToken(ctx, c.Home.Replica)
	if err != nil {
		return nil, err
	}
	if err := owner.Announce(ctx, s.Server); err != nil {
		return nil, err
	}
	s.serve(impatient{listener, cmp.Or(c.StallLimit, stallLimit)}, s.routes(site))
	s.closers = append(s.closers, owner.Withdraw)
	return s, nil
}

// listen prefers the last server's port, so that open pages find the new one.
func listen(ctx context.Context, c Config) (listener net.Listener, err error) {
	addrs := []string{c.Addr}
	if c.Addr == "" {
		addrs = []string{DefaultAddr, "127.0.0.1:0"}
		last, _ := c.Home.LastServer() // it is only a preference
		if host, _, _ := net.SplitHostPort(last.Addr); host == "127.0.0.1" {
			addrs = append([]string{last.Addr}, addrs...)
		}
	}
	for _, addr := range addrs {
		listener, err = new(net.ListenConfig).Listen(ctx, "tcp", addr)
		if err == nil {
			return listener, nil
		}
	}
	return nil, fmt.Errorf("%w; choose another address with --addr HOST:PORT", err)
}

func (s *Server) serve(listener net.Listener, handler http.Handler) {
	web := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		BaseContext: func(net.Listener) context.Context { return s.stopped }, // which ends the event streams
	}
	var work sync.WaitGroup
	work.Go(func() { s.tell(web.Serve(listener)) })
	work.Go(s.tidy)
	s.closers = append(s.closers, func() error {
		defer work.Wait()
		// A browser's spare connections would keep Shutdown waiting.
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		if web.Shutdown(ctx) != nil {
			return web.Close()
		}
		return nil
	})
}

// tidy deletes old events and versions, until the server stops. It leaves the first minute to the work that the server was started for.
func (s *Server) tidy() {
	for wait := time.Minute; pause.For(s.stopped, wait); wait = time.Hour {
		if err := errors.Join(feed.Prune(s.stopped, s.DB), s.Operations.Versions.Collect(s.stopped), s.Operations.Org.Tidy(s.stopped)); err != nil && s.stopped.Err() == nil {
			slog.Warn("old events or versions were not deleted", "error", err)
		}
		if err := s.Operations.Submissions.Tidy(s.stopped); err != nil && s.stopped.Err() == nil {
			slog.Warn("old submissions were not deleted", "error", err)
		}
	}
}

// Wait returns when the server has been told to stop, or can no longer serve. After ErrFenced, close it and start another.
func (s *Server) Wait() error {
	<-s.told.Done()
	cause := context.Cause(s.told)
	if _, broken := errors.AsType[*net.OpError](cause); broken || errors.Is(cause, ErrFenced) {
		return cause
	}
	return nil
}

// Close interrupts the work under way and waits for it. Open turns go on on another replica, or at the next start.
func (s *Server) Close() (err error) {
	s.tell(nil)
	if s.stopped.Err() == nil && s.Routes != nil {
		s.handOver()
	}
	s.stop()
	for len(s.closers) > 0 {
		last := len(s.closers) - 1
		err, s.closers = errors.Join(err, s.closers[last]()), s.closers[:last]
	}
	return err
}
