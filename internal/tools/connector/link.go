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

// A link holds the connections to a connector, for as long as its setup leads to the same server.
type link struct {
	Connector
	cs         *Connectors
	origin     string
	secrets    Secrets
	unreadable error // set if the secrets are
	oauth      *tokens

	mu       sync.Mutex
	sessions map[string]*session // by their workspace's folders, or "" for the one that all share
	closed   bool
	failure  error // how the last use went
}

func (cs *Connectors) newLink(c Connector) *link {
	l := &link{Connector: c, cs: cs, origin: c.origin(), sessions: map[string]*session{}}
	var err error
	l.secrets, err = c.secrets(cs.config.Vault)
	if err != nil {
		l.unreadable = fmt.Errorf("its secrets cannot be read, so an admin must enter them again: %w", err)
	}
	l.oauth = newTokens(l)
	return l
}

// list returns what the connector offers now. That has been stored, if the connector is.
func (l *link) list(ctx context.Context) ([]definition, error) {
	s, err := l.acquire(ctx, tool.Env{}, true)
	if err != nil {
		return nil, err
	}
	defer s.release()
	return s.listed.Load().all, nil
}

// acquire returns a working session with a recent listing. The caller must release it.
func (l *link) acquire(ctx context.Context, env tool.Env, relist bool) (*session, error) {
	for {
		asked := time.Now()
		s, started, err := l.take(env)
		if err != nil {
			return nil, err
		}
		select {
		case <-s.ready:
			started = started || s.listed.Load() == nil
			if !relist {
				asked = asked.Add(-trustedFor)
			}
			err = s.refresh(ctx, asked)
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
		if err == nil {
			return s, nil
		}
		s.release()
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		s.retire()
		if started {
			l.note(err)
			return nil, errors.New(l.redact(err.Error()))
		}
		// An old connection has broken. No call was on it, so a new one can take over.
	}
}

// take counts one more user of the session for that place, and starts it if need be.
func (l *link) take(env tool.Env) (s *session, started bool, _ error) {
	var folders []string
	if presets[l.Setup.Preset].PerWorkspace {
		folders = env.Scope.Roots
	}
	place := strings.Join(folders, "\x00")
	l.mu.Lock()
	defer l.mu.Unlock()
	s = l.sessions[place]
	switch {
	case l.closed:
		return nil, false, errRetired
	case l.unreadable != nil:
		return nil, false, l.unreadable
	case s == nil || s.life.Err() != nil:
		s, started = newSession(l, place, folders), true
		if err := l.cs.spawn(s.live); err != nil {
			return nil, false, err
		}
		l.sessions[place] = s
	}
	s.users++
	return s, started, nil
}

func (s *session) release() {
	s.link.mu.Lock()
	defer s.link.mu.Unlock()
	s.users--
	s.used = time.Now()
	s.endIfRetired()
}

// retire has later calls start a new session, and ends this one once nobody uses it.
func (s *session) retire() {
	s.link.mu.Lock()
	defer s.link.mu.Unlock()
	if s.link.sessions[s.place] == s {
		delete(s.link.sessions, s.place)
	}
	s.endIfRetired()
}

func (s *session) endIfRetired() {
	if s.users == 0 && s.link.sessions[s.place] != s {
		s.end(errRetired)
	}
}

func (s *session) idle() bool {
	s.link.mu.Lock()
	defer s.link.mu.Unlock()
	return s.users == 0 && time.Since(s.used) > idleLife
}

func (l *link) retireAll() {
	l.mu.Lock()
	sessions := slices.Collect(maps.Values(l.sessions))
	l.mu.Unlock()
	for _, s := range sessions {
		s.retire()
	}
}

func (l *link) close() {
	l.mu.Lock()
	l.closed = true
	l.mu.Unlock()
	l.retireAll()
}

// note keeps how the last use went, for admins.
func (l *link) note(failure error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.failure = failure
}

func (l *link) state() (_ State, failure string) {
	l.mu.Lock()
	failed := l.failure
	connected := slices.ContainsFunc(slices.Collect(maps.Values(l.sessions)), func(s *session) bool { return s.life.Err() == nil && s.listed.Load() != nil })
	l.mu.Unlock()
	switch {
	case l.unreadable != nil:
		return Failing, l.unreadable.Error()
	case l.oauth.missing():
		return NeedsSignIn, ""
	case failed != nil:
		return Failing, text.Storable(l.redact(failed.Error()))
	case connected:
		return Connected, ""
	}
	return Idle, ""
}
