package connector

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"remit/internal/lib/text"
	"remit/internal/work/tool"
)

const (
	// startWait leaves a package manager time to fetch the connector.
	startWait = 90 * time.Second
	// checkWait is how long an admin waits for a listing. A start goes on after it.
	checkWait = 15 * time.Second
	// trustedFor is how long a listing is taken as true, since not every connector announces its changes.
	trustedFor = 30 * time.Second
	// idleLife is how long a workspace's own process outlives its last call.
	idleLife = time.Hour
)

var (
	errClosing = errors.New("Remit is shutting down") //nolint:staticcheck // a name
	errRetired = errors.New("its connection was closed")
)

// A pool holds the sessions with a connector, for as long as its setup leads to the same server.
type pool struct {
	Connector
	cs         *Connectors
	origin     string
	secrets    Secrets
	unreadable error // why the secrets cannot be read, if they cannot
	oauth      *oauthTokens

	mu       sync.Mutex
	sessions map[string]*session // by their workspace's folders, or "" for the one that all share
	closed   bool
	failure  error // how the last use went
}

func (cs *Connectors) newPool(c Connector) *pool {
	pl := &pool{Connector: c, cs: cs, origin: c.origin(), sessions: map[string]*session{}}
	secrets, err := c.secrets(cs.config.Vault)
	if err != nil {
		pl.unreadable = fmt.Errorf("its secrets cannot be read, so an admin must enter them again: %w", err)
	}
	pl.secrets = secrets
	pl.oauth = newTokens(pl)
	return pl
}

// list returns the tools that the connector offers now. If the connector is stored, so are they by then.
func (pl *pool) list(ctx context.Context) ([]definition, error) {
	s, err := pl.acquire(ctx, tool.Env{}, 0)
	if err != nil {
		return nil, err
	}
	defer s.release()
	return s.listed.Load().all, nil
}

// acquire returns a working session whose listing is no older than maxAge. The caller must release it.
func (pl *pool) acquire(ctx context.Context, env tool.Env, maxAge time.Duration) (*session, error) {
	for {
		since := time.Now().Add(-maxAge)
		s, isNew, err := pl.join(env)
		if err != nil {
			return nil, err
		}
		select {
		case <-s.ready:
		case <-ctx.Done():
			s.release()
			return nil, context.Cause(ctx)
		}

		hasWorked := !isNew && s.listed.Load() != nil
		err = s.refresh(ctx, since)
		if err == nil {
			return s, nil
		}
		s.release()
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		s.retire()
		if !hasWorked {
			pl.noteOutcome(err)
			return nil, errors.New(pl.redact(err.Error()))
		}
		// An old connection has broken. No call was on it, so a new one can take over.
	}
}

// join counts one more user of the session for a workspace, and starts that session if there is none.
func (pl *pool) join(env tool.Env) (s *session, isNew bool, err error) {
	var folders []string
	if presets[pl.Setup.Preset].PerWorkspace {
		folders = env.Scope.Roots
	}
	key := strings.Join(folders, "\x00")

	pl.mu.Lock()
	defer pl.mu.Unlock()
	if pl.closed {
		return nil, false, errRetired
	}
	if pl.unreadable != nil {
		return nil, false, pl.unreadable
	}
	s = pl.sessions[key]
	isNew = s == nil || s.life.Err() != nil
	if isNew {
		s = newSession(pl, key, folders)
		if err := pl.cs.spawn(s.run); err != nil {
			return nil, false, err
		}
		pl.sessions[key] = s
	}
	s.users++
	return s, isNew, nil
}

func (s *session) release() {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	s.users--
	s.used = time.Now()
	s.endIfRetired()
}

// retire has later calls start a new session, and ends this one once nobody uses it.
func (s *session) retire() {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	if s.pool.sessions[s.key] == s {
		delete(s.pool.sessions, s.key)
	}
	s.endIfRetired()
}

func (s *session) endIfRetired() {
	if s.users == 0 && s.pool.sessions[s.key] != s {
		s.end(errRetired)
	}
}

func (s *session) idle() bool {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	return s.users == 0 && time.Since(s.used) > idleLife
}

func (pl *pool) retireAll() {
	pl.mu.Lock()
	sessions := slices.Collect(maps.Values(pl.sessions))
	pl.mu.Unlock()
	for _, s := range sessions {
		s.retire()
	}
}

func (pl *pool) close() {
	pl.mu.Lock()
	pl.closed = true
	pl.mu.Unlock()
	pl.retireAll()
}

// noteOutcome keeps how the last use went, for admins.
func (pl *pool) noteOutcome(failure error) {
	pl.mu.Lock()
	defer pl.mu.Unlock()
	pl.failure = failure
}

func (pl *pool) state() (state State, failure string) {
	isUp := func(s *session) bool { return s.life.Err() == nil && s.listed.Load() != nil }
	pl.mu.Lock()
	failed := pl.failure
	connected := slices.ContainsFunc(slices.Collect(maps.Values(pl.sessions)), isUp)
	pl.mu.Unlock()
	switch {
	case pl.unreadable != nil:
		return Failing, pl.unreadable.Error()
	case pl.oauth.missing():
		return NeedsSignIn, ""
	case failed != nil:
		return Failing, text.Storable(pl.redact(failed.Error()))
	case connected:
		return Connected, ""
	}
	return Idle, ""
}
