// Package connectortest is an MCP server over stdio that lists and answers what
// a test tells it to, however wrong. The test's TestMain must call Main.
package connectortest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"remit/internal/edge/wire"
)

// A Script says how the server behaves. It is read afresh for each request.
type Script struct {
	Tools []string // as JSON; they are listed two to a page
	// Results holds what a tool answers. Any other repeats its arguments, unless their "do" is:
	// hang, die, flood, refuse, env (list its variables) or announce (that its tools have changed).
	Results map[string]string
	// Discover is what the newer protocol's first request makes it do: "ignore", "die", or else refuse.
	Discover string
	Circle   bool // its last page leads to the second
}

// The hints of tools.
const (
	Reads    = `{"readOnlyHint":true}`
	Changes  = `{"destructiveHint":false}`
	Destroys = `{"destructiveHint":true}`
)

// Tool defines a tool that takes any arguments. Its hints may be "null".
func Tool(name, hints string) string {
	return fmt.Sprintf(`{"name":%q,"description":"A test's tool.","inputSchema":{"type":"object"},"annotations":%s}`, name, hints)
}

// A Server is the folder through which a test and the server's processes talk.
type Server struct {
	t   testing.TB
	dir string
}

// New prepares a server, and starts no process.
func New(t testing.TB, script Script) Server {
	s := Server{t, t.TempDir()}
	s.Follow(script)
	return s
}

// Follow replaces the script.
func (s Server) Follow(script Script) {
	s.t.Helper()
	data, err := json.Marshal(script)
	if err != nil {
		s.t.Fatal(err)
	}
	next := filepath.Join(s.dir, "next") // so that the server never reads half a script
	if err := os.WriteFile(next, data, 0o600); err != nil {
		s.t.Fatal(err)
	}
	if err := os.Rename(next, filepath.Join(s.dir, "script")); err != nil {
		s.t.Fatal(err)
	}
}

// Named returns the request that adds the server as a trusted connector.
func (s Server) Named(name string) wire.NewConnector {
	self, err := os.Executable()
	if err != nil {
		s.t.Fatal(err)
	}
	return wire.NewConnector{
		Name: name, Command: []string{self, flag, s.dir}, Trusted: true,
		Variables: map[string]string{"GORACE": "atexit_sleep_ms=0"},
	}
}

// Calls returns each call that has arrived, as its tool's name, a space and its arguments.
func (s Server) Calls() []string { return s.lines("calls") }

// Processes returns the id of each process that has started.
func (s Server) Processes() []int {
	var ids []int
	for _, line := range s.lines("processes") {
		id, _ := strconv.Atoi(line)
		ids = append(ids, id)
	}
	return ids
}

func (s Server) lines(file string) []string {
	data, _ := os.ReadFile(filepath.Join(s.dir, file)) // it is made with its first line
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' })
}
