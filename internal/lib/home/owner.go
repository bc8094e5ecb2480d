package home

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// ErrOwned is returned to a second server.
var ErrOwned = errors.New("another Remit server is using this data folder")

// lockWait covers a command that is looking at the lock just then.
const lockWait = 500 * time.Millisecond

// An Owner is the one server's hold on the folder. Its two locks say "a server
// is here" and "it is ready", and end with the process, however that ends.
type Owner struct {
	Home
	owned, ready *flock.Flock
}

// Own takes the folder for this server.
func (h Home) Own(ctx context.Context) (*Owner, error) {
	o := &Owner{h, flock.New(h.path(lockFile)), flock.New(h.path(readyFile))}
	return o, take(ctx, o.owned)
}

func take(ctx context.Context, lock *flock.Flock) error {
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	switch locked, err := lock.TryLockContext(ctx, 10*time.Millisecond); {
	case errors.Is(err, context.DeadlineExceeded):
		return ErrOwned
	case !locked:
		return fmt.Errorf("locking the data folder: %w", err)
	}
	return nil
}

// Release gives the folder up.
func (o *Owner) Release() error { return o.owned.Unlock() }

// Key returns the key that encrypts stored secrets, and makes it at the first start.
func (o *Owner) Key(size int) ([]byte, error) {
	path := filepath.Join(o.Dir, keyFile)
	key, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	key = make([]byte, size)
	rand.Read(key)
	move := os.Rename
	if o.Replica != "" {
		move = os.Link // which replaces no key that another replica has just made
	}
	if err = put(path, key, move); errors.Is(err, fs.ErrExist) {
		return os.ReadFile(path)
	}
	return key, err
}

// A Server says how to reach the folder's server, and how it was started.
type Server struct {
	URL       string `json:"url"` // for commands on this machine
	PublicURL string `json:"public_url,omitempty"`
	PID       int    `json:"pid"`
	Addr      string `json:"addr"`
	// OtherDatabase is set if the server keeps its data somewhere else than in this folder.
	OtherDatabase bool `json:"other_database,omitempty"`
	// Token is the owner's own, and AgentToken that of their agents on this machine.
	Token, AgentToken string `json:"-"`
	// Database is where that other place is, for a backup. It may hold a password, so it is kept like a token.
	Database string `json:"-"`
}

// Announce tells the other commands that the server is ready, until Withdraw.
func (o *Owner) Announce(ctx context.Context, s Server) error {
	data, err := json.Marshal(s)
	if err == nil {
		err = errors.Join(o.write(serverFile, data), o.write(tokenFile, []byte(s.Token+"\n")), o.write(agentTokenFile, []byte(s.AgentToken+"\n")))
	}
	if err := errors.Join(err, o.write(locationFile, []byte(s.Database))); err != nil {
		return err
	}
	return take(ctx, o.ready)
}

// Withdraw is for a server that is about to end.
func (o *Owner) Withdraw() error {
	err := o.ready.Unlock()
	for _, name := range []string{tokenFile, agentTokenFile, locationFile} {
		if removed := os.Remove(o.path(name)); !errors.Is(removed, fs.ErrNotExist) {
			err = errors.Join(err, removed)
		}
	}
	return err
}

// Owned reports whether a server holds the folder. It may be starting or ending.
func (h Home) Owned() (bool, error) { return h.held(lockFile) }

func (h Home) held(name string) (bool, error) {
	lock := flock.New(h.path(name))
	free, err := lock.TryRLock()
	if err != nil {
		return false, fmt.Errorf("looking for a server: %w", err)
	}
	return !free, lock.Unlock()
}

// Server returns the server that is ready, if there is one. So the token never
// goes to whatever has taken a dead server's port.
func (h Home) Server() (s Server, ok bool, err error) {
	if ready, err := h.held(readyFile); !ready {
		return s, false, err
	}
	token, noToken := os.ReadFile(h.path(tokenFile))
	agentToken, noAgentToken := os.ReadFile(h.path(agentTokenFile))
	if err = errors.Join(noToken, noAgentToken); err == nil {
		s, err = h.LastServer()
	}
	location, _ := os.ReadFile(h.path(locationFile)) // only a backup needs it, and that can be told
	s.Database = string(location)
	s.Token, s.AgentToken = strings.TrimSpace(string(token)), strings.TrimSpace(string(agentToken))
	return s, err == nil, err
}

// LastServer returns the server that was announced last, or none. It may have ended.
func (h Home) LastServer() (s Server, err error) {
	data, err := os.ReadFile(h.path(serverFile))
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &s)
	}
	if err != nil {
		return s, fmt.Errorf("reading %s: %w", h.path(serverFile), err)
	}
	return s, nil
}
