package server

import (
	"net"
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
func (c impatientConn) Write(data []byte) (written int, err error) {
	const piece = 64 << 10
	for written < len(data) && err == nil {
		var n int
		if err = c.SetWriteDeadline(time.Now().Add(c.limit)); err == nil {
			n, err = c.Conn.Write(data[written:min(written+piece, len(data))])
		}
		written += n
	}
	return written, err
}

// CloseWrite lets a client read a refusal while it is still sending.
func (c impatientConn) CloseWrite() error { return c.Conn.(*net.TCPConn).CloseWrite() }
