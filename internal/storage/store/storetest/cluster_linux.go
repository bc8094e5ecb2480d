package storetest

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"remit/internal/lib/testenv"
)

// A Cluster is a PostgreSQL server of a test's own, on loopback, which the test may crash.
type Cluster struct {
	URL string

	t        *testing.T
	bin, dir string
	port     string
	as       *syscall.Credential // nil unless the test runs as root, which PostgreSQL refuses
	server   *exec.Cmd
	log      bytes.Buffer
}

// NewCluster starts an empty one, until the test ends.
func NewCluster(t *testing.T) *Cluster {
	t.Helper()
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	c := &Cluster{t: t, bin: filepath.Dir(testenv.Program(t, append([]string{"initdb"}, debian...)...))}
	var err error
	c.dir, err = os.MkdirTemp("", "remit-postgres-") // only its owner can enter a test's own folder
	c.must(err)
	t.Cleanup(func() { c.Crash(); c.must(os.RemoveAll(c.dir)) })
	if os.Getuid() == 0 {
		u, err := user.Lookup("postgres")
		if err != nil {
			testenv.Missing(t, "there is no user postgres to run PostgreSQL as")
		}
		uid, badUser := strconv.Atoi(u.Uid)
		gid, badGroup := strconv.Atoi(u.Gid)
		c.as = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		c.must(errors.Join(badUser, badGroup, os.Chown(c.dir, uid, gid)))
	}
	if out, err := c.command("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}
	addr := testenv.FreeAddr(t)
	_, c.port, _ = strings.Cut(addr, ":")
	c.URL = "postgres://postgres@" + addr + "/postgres?sslmode=disable"
	c.Start()
	return c
}

func (c *Cluster) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *Cluster) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(c.bin, name), append(args, "-D", c.dir)...) //nolint:noctx // Crash ends it, with its children
	cmd.Dir = c.dir
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: c.as}
	return cmd
}

// Start returns once the server takes connections. It need not wait for the disk, since the machine stays up.
func (c *Cluster) Start() {
	c.t.Helper()
	c.server = c.command("postgres", "-h", "127.0.0.1", "-p", c.port, "-k", "", "-c", "fsync=off", "-c", "max_connections=200")
	c.server.Stderr = &c.log
	c.must(c.server.Start())
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		conn, err := pgx.Connect(c.t.Context(), c.URL)
		if err == nil {
			c.must(conn.Close(c.t.Context()))
			return
		}
		if time.Now().After(deadline) {
			c.t.Fatal("PostgreSQL did not start:", err)
		}
	}
}

// Log ends the server, and returns what it has logged.
func (c *Cluster) Log() string {
	c.Crash()
	return c.log.String()
}

// Crash ends the server at once, so that its next start must recover from its log.
func (c *Cluster) Crash() {
	if c.server != nil && c.server.Process != nil {
		c.must(c.server.Process.Signal(syscall.SIGQUIT))
		_ = c.server.Wait() // it was told to end
		c.server = nil
	}
}
