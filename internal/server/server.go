// Package server puts the parts together, and runs them. Only it sees them all, and it holds no rule.
//
// Start is the life of a server from top to bottom. assemble.go makes the parts, tools.go lists the tools,
// routes.go adds the edges, and background.go starts the work that no request asks for.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"remit/internal/account/org"
	"remit/internal/backup"
	"remit/internal/edge"
	"remit/internal/lib/home"
	"remit/internal/lib/vault"
	"remit/internal/storage/peer"
	"remit/internal/storage/store"
	"remit/internal/work/run"
	"remit/internal/work/tool"
)

// A Server is ready and serving.
type Server struct {
	home.Server
	Parts  Parts
	Routes []edge.Route
	DB     *store.DB

	secrets   *vault.Vault
	peers     *peer.Peers
	tools     *tool.Box
	runEnders []run.Ender

	// A server stops in two steps. Between them, it lets running calls finish if another replica can go on.
	stopping     context.Context // ends when the server is told to stop
	beginStop    context.CancelCauseFunc
	stopped      context.Context // ends once it has handed over what it can
	completeStop context.CancelFunc

	closers []func() error // run in reverse
}

// Start returns once the server answers. Close it afterwards.
func Start(ctx context.Context, c Config) (*Server, error) {
	if c.Home.Replica != "" && !strings.HasPrefix(c.Database, "postgres") {
		return nil, errors.New("replicas need PostgreSQL: give --database a postgres:// URL, or unset REMIT_REPLICA")
	}
	s := new(Server)
	s.stopping, s.beginStop = context.WithCancelCause(ctx)
	s.stopped, s.completeStop = context.WithCancel(context.WithoutCancel(ctx))
	if err := s.start(ctx, c); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Server) start(ctx context.Context, c Config) error {
	store.FreeReserve(c.database()) // on a full disk, even taking the data folder needs room
	owner, err := c.Home.Own(ctx)
	if err != nil {
		return err
	}
	s.atClose(owner.Release)

	listener, err := listen(ctx, c)
	if err != nil {
		return err
	}
	s.atClose(func() error {
		_ = listener.Close() // serving closes it too
		return nil
	})
	site, err := edge.NewSite(listener.Addr().(*net.TCPAddr).AddrPort(), c.PublicURL)
	if err != nil {
		return err
	}

	installation := backup.Installation{Home: c.Home, Database: c.Database}
	if err := installation.CheckStart(ctx); err != nil {
		return err
	}
	s.DB, err = store.Open(ctx, c.database())
	if err != nil {
		return err
	}
	s.atClose(s.DB.Close)
	if err := s.join(owner); err != nil {
		return err
	}

	if err := s.assemble(ctx, c, site); err != nil {
		return err
	}
	if err := s.resume(ctx); err != nil {
		return err
	}
	if err := installation.Bind(ctx, s.DB); err != nil {
		return err
	}

	s.Server, err = s.describe(ctx, c, site, listener.Addr())
	if err != nil {
		return err
	}
	if err := owner.Announce(ctx, s.Server); err != nil {
		return err
	}
	s.serve(impatient{listener, cmp.Or(c.StallLimit, stallLimit)}, s.routes(site))
	s.atClose(owner.Withdraw)
	return nil
}

// describe returns what the commands on this machine need to reach the server.
func (s *Server) describe(ctx context.Context, c Config, site edge.Site, addr net.Addr) (home.Server, error) {
	token, err := s.Parts.Org.LocalToken(ctx, c.Home.Replica)
	if err != nil {
		return home.Server{}, fmt.Errorf("making the command line's token: %w", err)
	}
	agentToken, err := s.Parts.Org.LocalAgentToken(ctx, c.Home.Replica)
	if err != nil {
		return home.Server{}, fmt.Errorf("making the local agents' token: %w", err)
	}
	return home.Server{
		URL: site.Local, PublicURL: c.PublicURL, Addr: addr.String(), PID: os.Getpid(),
		Database: c.Database, OtherDatabase: c.Database != "",
		Token: token, AgentToken: agentToken,
	}, nil
}

func (s *Server) serve(listener net.Listener, handler http.Handler) {
	web := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		BaseContext: func(net.Listener) context.Context { return s.stopped }, // which ends the event streams
	}
	var serving sync.WaitGroup
	serving.Go(func() { s.beginStop(web.Serve(listener)) })
	s.atClose(func() error {
		defer serving.Wait()
		// A browser's spare connections would keep Shutdown waiting.
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		if err := web.Shutdown(ctx); err != nil {
			return web.Close()
		}
		return nil
	})
}

// stopFor begins to stop the server, at an admin's request.
func (s *Server) stopFor(who org.Actor) error {
	if err := who.MustAdminister("stop the server"); err != nil {
		return err
	}
	s.beginStop(nil)
	return nil
}

// Wait returns when the server has been told to stop, or can no longer serve. After ErrFenced, close it and start another.
func (s *Server) Wait() error {
	<-s.stopping.Done()
	cause := context.Cause(s.stopping)
	if _, broken := errors.AsType[*net.OpError](cause); broken || errors.Is(cause, ErrFenced) {
		return cause
	}
	return nil
}

// atClose has Close call f, before all that was added earlier.
func (s *Server) atClose(f func() error) { s.closers = append(s.closers, f) }

// Close interrupts the work under way and waits for it. Open turns go on on another replica, or at the next start.
func (s *Server) Close() error {
	s.beginStop(nil)
	if serving := s.Routes != nil && s.stopped.Err() == nil; serving {
		s.handOver()
	}
	s.completeStop()

	var errs []error
	for _, closer := range slices.Backward(s.closers) {
		errs = append(errs, closer())
	}
	s.closers = nil
	return errors.Join(errs...)
}
