// Package relay carries MCP between a client on stdio and the server's /mcp. It
// outlives a restart of the server, and repeats no message that may have got in.
package relay

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"remit/internal/edge/cli/client"
)

const maxLine = 32 << 20

// A Relay serves one client.
type Relay struct {
	// Connect finds or starts the server, and returns a client that acts for an agent.
	Connect func(context.Context) (*client.Client, error)
	Query   url.Values // of /mcp
	Out     io.Writer

	connecting sync.Mutex
	server     *client.Client
	writing    sync.Mutex
	open       sync.Map // context.CancelFunc by a request's id
}

// A message holds the parts of one that HTTP wants in headers, or that the relay acts on.
type message struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params struct {
		Name      string                       `json:"name"`
		URI       string                       `json:"uri"`
		Client    struct{ Name, Title string } `json:"clientInfo"`
		RequestID json.RawMessage              `json:"requestId"`
		Meta      struct {
			Protocol string `json:"io.modelcontextprotocol/protocolVersion"`
		} `json:"_meta"`
	} `json:"params"`
}

func (m message) header() http.Header {
	h := http.Header{}
	if protocol := m.Params.Meta.Protocol; protocol != "" {
		h.Set("Mcp-Protocol-Version", protocol)
		h.Set("Mcp-Method", m.Method)
		h.Set("Mcp-Name", cmp.Or(m.Params.Name, m.Params.URI))
	}
	return h
}

// Run returns once the input has ended and each request has its answer, or ctx ends.
func (r *Relay) Run(ctx context.Context, in io.Reader) error {
	var work sync.WaitGroup
	defer work.Wait()
	lines, ended := make(chan []byte), make(chan error, 1)
	go func() { // a read cannot be interrupted, so this may end only with the process
		scanner := bufio.NewScanner(in)
		for scanner.Buffer(nil, maxLine); scanner.Scan(); {
			lines <- bytes.Clone(bytes.TrimSpace(scanner.Bytes()))
		}
		ended <- scanner.Err()
	}()
	for {
		select {
		case <-ctx.Done():
			return nil
		case err := <-ended:
			if errors.Is(err, bufio.ErrTooLong) {
				return fmt.Errorf("a message holds more than %d MiB", maxLine>>20)
			}
			return err
		case line := <-lines:
			r.take(ctx, line, &work)
		}
	}
}

func (r *Relay) take(ctx context.Context, line []byte, work *sync.WaitGroup) {
	var m message
	switch err := json.Unmarshal(line, &m); {
	case len(line) == 0:
	case err != nil:
		r.fail(m.ID, jsonrpc.CodeParseError, fmt.Errorf("this is no message of MCP: %w", err))
	case m.Method == "notifications/cancelled":
		if hangUp, ok := r.open.Load(string(m.Params.RequestID)); ok {
			hangUp.(context.CancelFunc)()
		}
	case m.ID != nil && m.Method != "": // the server keeps no session, so nothing else concerns it
		if m.Method == "initialize" { // the older protocol names the client only here
			r.Query.Set("client", cmp.Or(m.Params.Client.Title, m.Params.Client.Name))
		}
		query := r.Query.Encode()
		ctx, hangUp := context.WithCancel(ctx)
		r.open.Store(string(m.ID), hangUp)
		work.Go(func() {
			defer hangUp()
			defer r.open.Delete(string(m.ID))
			if err := r.forward(ctx, query, m, line); err != nil && ctx.Err() == nil {
				r.fail(m.ID, jsonrpc.CodeInternalError, err)
			}
		})
	}
}

var errLost = errors.New("the connection to Remit broke before its answer, so the call may or may not have run. " +
	"One that was waiting for approval still is: make the same call again to join its card")

func (r *Relay) forward(ctx context.Context, query string, m message, line []byte) (err error) {
	var server *client.Client
	answered := false
	for range 2 { // a restarted server may have another address, and has another token
		server, err = r.other(ctx, server)
		if err != nil {
			return err
		}
		err = server.MCP(ctx, query, m.header(), line, func(back []byte) {
			var reply struct{ Method string }
			answered = answered || json.Unmarshal(back, &reply) == nil && reply.Method == ""
			r.write(back)
		})
		if !errors.Is(err, client.ErrNotTaken) {
			break
		}
	}
	switch {
	case answered:
		return nil
	case err == nil || errors.Is(err, client.ErrUnreachable):
		return errLost
	}
	return err
}

// other returns a server that is not the one which has just failed.
func (r *Relay) other(ctx context.Context, failed *client.Client) (*client.Client, error) {
	r.connecting.Lock()
	defer r.connecting.Unlock()
	if r.server == failed || r.server == nil {
		server, err := r.Connect(ctx)
		if err != nil {
			return nil, err
		}
		r.server = server
	}
	return r.server, nil
}

func (r *Relay) fail(id json.RawMessage, code int64, cause error) {
	answer, _ := json.Marshal(struct { // the id came as JSON
		Version string          `json:"jsonrpc"`
		ID      json.RawMessage `json:"id"`
		Error   jsonrpc.Error   `json:"error"`
	}{"2.0", id, jsonrpc.Error{Code: code, Message: cause.Error()}})
	r.write(answer)
}

func (r *Relay) write(message []byte) {
	r.writing.Lock()
	defer r.writing.Unlock()
	_, _ = fmt.Fprintf(r.Out, "%s\n", message) // a client that has gone closes the input too
}
