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

// A Connect finds or starts the server, and returns a client that acts for an agent.
type Connect func(context.Context) (*client.Client, error)

// A Relay serves one client.
type Relay struct {
	connect Connect
	query   url.Values // of /mcp
	out     io.Writer

	connecting sync.Mutex // guards server
	server     *client.Client
	writing    sync.Mutex // guards out
	open       sync.Map   // context.CancelFunc by a request's id
}

// New returns a relay that sends its requests to /mcp with that query, and writes the answers to out.
func New(connect Connect, query url.Values, out io.Writer) *Relay {
	return &Relay{connect: connect, query: query, out: out}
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
		scanner.Buffer(nil, maxLine)
		for scanner.Scan() {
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
			r.handle(ctx, line, &work)
		}
	}
}

// handle acts on one line from the client. The server keeps no session, so only requests concern it.
func (r *Relay) handle(ctx context.Context, line []byte, work *sync.WaitGroup) {
	if len(line) == 0 {
		return
	}
	var m message
	if err := json.Unmarshal(line, &m); err != nil {
		r.fail(m.ID, jsonrpc.CodeParseError, fmt.Errorf("this is no message of MCP: %w", err))
		return
	}
	if m.Method == "notifications/cancelled" {
		if hangUp, ok := r.open.Load(string(m.Params.RequestID)); ok {
			hangUp.(context.CancelFunc)()
		}
		return
	}
	if m.ID == nil || m.Method == "" {
		return
	}

	if m.Method == "initialize" { // the older protocol names the client only here
		r.query.Set("client", cmp.Or(m.Params.Client.Title, m.Params.Client.Name))
	}
	query := r.query.Encode()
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

var errLost = errors.New("the connection to Remit broke before its answer, so the call may or may not have run. " +
	"One that was waiting for approval still is: make the same call again to join its card")

// forward sends a request to the server, and passes on all that comes back. It returns an error only if the
// client has had no answer. It sends the request a second time only if the first surely did not get in.
func (r *Relay) forward(ctx context.Context, query string, m message, line []byte) error {
	answered := false
	passOn := func(back []byte) {
		answered = answered || isAnswer(back)
		r.write(back)
	}

	server, err := r.serverOtherThan(ctx, nil)
	if err != nil {
		return err
	}
	err = server.MCP(ctx, query, m.header(), line, passOn)
	if errors.Is(err, client.ErrNotTaken) { // a restarted server may have another address, and has another token
		server, err = r.serverOtherThan(ctx, server)
		if err != nil {
			return err
		}
		err = server.MCP(ctx, query, m.header(), line, passOn)
	}

	if answered {
		return nil
	}
	if err == nil || errors.Is(err, client.ErrUnreachable) {
		return errLost
	}
	return err
}

// isAnswer tells the answer to a request from a notification, such as one of progress.
func isAnswer(message []byte) bool {
	var m struct{ Method string }
	return json.Unmarshal(message, &m) == nil && m.Method == ""
}

// serverOtherThan returns the present server, and connects anew if that is the one which has just failed.
func (r *Relay) serverOtherThan(ctx context.Context, failed *client.Client) (*client.Client, error) {
	r.connecting.Lock()
	defer r.connecting.Unlock()
	if r.server == failed || r.server == nil {
		server, err := r.connect(ctx)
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
	_, _ = fmt.Fprintf(r.out, "%s\n", message) // a client that has gone closes the input too
}
