package server

import (
	"context"
	"fmt"
	"net"
	"slices"
	"time"
)

// stallLimit is how long a client may take nothing of an answer. Then it is dropped; a reader of events resumes.
const stallLimit = 30 * time.Second

// An impatient listener drops the clients that stop reading, on every route, so that none keeps
// a handler waiting for ever. What waits for one meanwhile is what its handler was writing.
type impatient struct {
	net.Listener
	limit time.Duration
}

func (l impatient) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return impatientConn{conn, l.limit}, nil
}

type impatientConn struct {
	net.Conn
	limit time.Duration
}

// Write gives each piece its own time, so a slow line may take as long as it needs.
func (c impatientConn) Write(data []byte) (int, error) {
	written := 0
	for piece := range slices.Chunk(data, 64<<10) {
		if err := c.SetWriteDeadline(time.Now().Add(c.limit)); err != nil {
			return written, err
		}
		n, err := c.Conn.Write(piece)
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

// CloseWrite lets a client read a refusal while it is still sending.
func (c impatientConn) CloseWrite() error { return c.Conn.(*net.TCPConn).CloseWrite() }

// DefaultAddr is where a server listens, if that port is free.
const DefaultAddr = "127.0.0.1:7420"

// listen takes the first free one of the addresses that the configuration allows.
func listen(ctx context.Context, c Config) (net.Listener, error) {
	var lastErr error
	for _, addr := range addresses(c) {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", addr)
		if err == nil {
			return listener, nil
		}
		lastErr = err
	}
	return nil, fmt.Errorf("%w; choose another address with --addr HOST:PORT", lastErr)
}

// addresses prefers the last server's port, so that open pages find the new one.
func addresses(c Config) []string {
	if c.Addr != "" {
		return []string{c.Addr}
	}
	const anyPort = "127.0.0.1:0"
	last, _ := c.Home.LastServer() // it is only a preference
	if host, _, _ := net.SplitHostPort(last.Addr); host == "127.0.0.1" {
		return []string{last.Addr, DefaultAddr, anyPort}
	}
	return []string{DefaultAddr, anyPort}
}
