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
	o := &Owner{Home: h, owned: flock.New(h.path(lockFile)), ready: flock.New(h.path(readyFile))}
	if err := takeLock(ctx, o.owned); err != nil {
		return nil, err
	}
	return o, nil
}

// takeLock gets a lock, or returns ErrOwned if another process keeps it for lockWait.
func takeLock(ctx context.Context, lock *flock.Flock) error {
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	locked, err := lock.TryLockContext(ctx, 10*time.Millisecond)
	if errors.Is(err, context.DeadlineExceeded) {
		return ErrOwned
	}
	if !locked {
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
	if errors.Is(err, fs.ErrNotExist) {
		if err := o.makeKey(path, size); err != nil {
			return nil, fmt.Errorf("making the key: %w", err)
		}
		key, err = os.ReadFile(path)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the key: %w", err)
	}
	return key, nil
}

// makeKey writes a random key, unless another replica is quicker.
func (o *Owner) makeKey(path string, size int) error {
	key := make([]byte, size)
	rand.Read(key)
	move := os.Rename
	if o.Replica != "" {
		move = os.Link // unlike a rename, a link never replaces a file
	}
	if err := writeAtomically(path, key, move); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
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
	if err := o.writeServer(s); err != nil {
		return err
	}
	if err := o.write(tokenFile, []byte(s.Token+"\n")); err != nil {
		return err
	}
	if err := o.write(agentTokenFile, []byte(s.AgentToken+"\n")); err != nil {
		return err
	}
	if err := o.write(locationFile, []byte(s.Database)); err != nil {
		return err
	}
	return takeLock(ctx, o.ready)
}

func (o *Owner) writeServer(s Server) error {
	data, err := json.Marshal(s)
	if err != nil {
		return fmt.Errorf("encoding the server's address: %w", err)
	}
	return o.write(serverFile, data)
}

// Withdraw is for a server that is about to end. It removes as much as it can, whatever fails.
func (o *Owner) Withdraw() error {
	errs := []error{o.ready.Unlock()}
	for _, name := range []string{tokenFile, agentTokenFile, locationFile} {
		if err := os.Remove(o.path(name)); !errors.Is(err, fs.ErrNotExist) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

// Owned reports whether a server holds the folder. It may be starting or ending.
func (h Home) Owned() (bool, error) { return h.held(lockFile) }

// held reports whether a server holds one of its two locks.
func (h Home) held(name string) (bool, error) {
	lock := flock.New(h.path(name))
	free, err := lock.TryRLock()
	if err != nil {
		return false, fmt.Errorf("looking for a server: %w", err)
	}
	if err := lock.Unlock(); err != nil {
		return false, fmt.Errorf("looking for a server: %w", err)
	}
	return !free, nil
}

// Server returns the server that is ready, and whether there is one. It asks the lock and not the port, so the
// token never goes to whatever has taken a dead server's port.
func (h Home) Server() (Server, bool, error) {
	ready, err := h.held(readyFile)
	if err != nil {
		return Server{}, false, err
	}
	if !ready {
		return Server{}, false, nil
	}

	token, err := os.ReadFile(h.path(tokenFile))
	if err != nil {
		return Server{}, false, fmt.Errorf("reading the server's token: %w", err)
	}
	agentToken, err := os.ReadFile(h.path(agentTokenFile))
	if err != nil {
		return Server{}, false, fmt.Errorf("reading the agents' token: %w", err)
	}
	s, err := h.LastServer()
	if err != nil {
		return Server{}, false, err
	}
	location, _ := os.ReadFile(h.path(locationFile)) // only a backup needs it, and a person can name it there

	s.Token = strings.TrimSpace(string(token))
	s.AgentToken = strings.TrimSpace(string(agentToken))
	s.Database = string(location)
	return s, true, nil
}

// LastServer returns the server that was announced last, or none. It may have ended.
func (h Home) LastServer() (Server, error) {
	path := h.path(serverFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Server{}, nil
	}
	if err != nil {
		return Server{}, fmt.Errorf("reading %s: %w", path, err)
	}
	var s Server
	if err := json.Unmarshal(data, &s); err != nil {
		return Server{}, fmt.Errorf("reading %s: %w", path, err)
	}
	return s, nil
}
