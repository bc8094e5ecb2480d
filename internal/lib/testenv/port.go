package testenv

import (
	"context"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"testing"
)

// The ports of tests lie below those that the system gives to outgoing connections, so that no such connection takes
// a server's port during its restart. Each test process has a block of them.
const (
	firstPort = 10_000
	lastPort  = 32_000
	blockSize = 1000
)

var (
	ports atomic.Int64
	// block listens on the first port of this process's block for as long as the process lives. That keeps the
	// tests of other packages out of the block. It is nil if no block is free.
	block = sync.OnceValue(func() net.Listener {
		for port := firstPort; port < lastPort; port += blockSize {
			if listener, err := listen(context.Background(), port); err == nil {
				return listener
			}
		}
		return nil
	})
)

func listen(ctx context.Context, port int) (net.Listener, error) {
	return new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprint("127.0.0.1:", port))
}

// FreeAddr returns an address that stays free while a server on it restarts. Failing that, it leaves the port to the system.
func FreeAddr(t *testing.T) string {
	const anyPort = "127.0.0.1:0"
	if block() == nil {
		return anyPort
	}
	first := block().Addr().(*net.TCPAddr).Port + 1
	for range 100 {
		port := first + int(ports.Add(1))%(blockSize-1)
		if listener, err := listen(t.Context(), port); err == nil {
			_ = listener.Close() // nobody has connected
			return listener.Addr().String()
		}
	}
	return anyPort
}
