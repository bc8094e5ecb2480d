package testenv

import (
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"testing"
)

// The ports of tests lie below those that the system gives to outgoing connections, so that none takes one during a restart.
const firstPort, lastPort, blockSize = 10_000, 32_000, 1000

var (
	ports atomic.Int64
	// block listens on the first port of this process's block for as long as that lives, which keeps other packages' tests out of it.
	block = sync.OnceValue(func() net.Listener {
		for port := firstPort; port < lastPort; port += blockSize {
			if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil { //nolint:noctx // it outlives each test
				return listener
			}
		}
		return nil
	})
)

// FreeAddr returns an address that stays free while a server on it restarts.
func FreeAddr(t *testing.T) string {
	for try := 0; try < 100 && block() != nil; try++ {
		port := block().Addr().(*net.TCPAddr).Port + 1 + int(ports.Add(1))%(blockSize-1)
		if listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			_ = listener.Close() // nobody has connected
			return listener.Addr().String()
		}
	}
	return "127.0.0.1:0"
}
