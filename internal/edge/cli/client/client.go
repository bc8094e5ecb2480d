// Package client calls a server's API for the command line, and finds or starts that server.
package client

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"remit/internal/edge/wire"
)

// ErrUnreachable is returned when the connection to the server fails or breaks.
var ErrUnreachable = errors.New("the server cannot be reached")

// A Client calls one server.
type Client struct {
	url, token, agentToken string
	// Local is set for the server of this user's data folder, which shares this machine's folders and variables.
	Local bool
}

// AsAgent returns a client that acts for the user's agents, and so can decide no card. REMIT_TOKEN stays as it is.
func (c *Client) AsAgent() *Client {
	agent := *c
	agent.token = c.agentToken
	return &agent
}

// Nothing is the body of a request or an answer that has none.
type Nothing = *struct{}

// Get reads a route under /api/v1.
func Get[Out any](ctx context.Context, c *Client, path string) (Out, error) {
	return Send[Out, Nothing](ctx, c, http.MethodGet, path, nil)
}

// Do calls a route that takes and gives no body.
func Do(ctx context.Context, c *Client, method, path string) error {
	_, err := Send[Nothing, Nothing](ctx, c, method, path, nil)
	return err
}

// Send calls a route. A refusal is a *wire.Problem.
func Send[Out, In any](ctx context.Context, c *Client, method, path string, in In) (out Out, err error) {
	body, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	return SendBytes[Out](ctx, c, method, path, bytes.TrimPrefix(body, []byte("null")))
}

// SendBytes is Send for a body that is ready.
func SendBytes[Out any](ctx context.Context, c *Client, method, path string, body []byte) (out Out, err error) {
	resp, err := c.request(ctx, method, path, body)
	if err != nil {
		return out, err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode == http.StatusNoContent {
		return out, broken(ctx, err)
	}
	if err := json.Unmarshal(data, &out); err != nil {
		return out, fmt.Errorf("%s does not answer like Remit: %w", c.url, err)
	}
	return out, nil
}

// Download copies a route's answer to w.
func (c *Client) Download(ctx context.Context, path string, w io.Writer) error {
	resp, err := c.request(ctx, http.MethodGet, path, nil)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if _, err := io.Copy(w, resp.Body); err != nil {
		return fmt.Errorf("the download broke off, so what was written is not whole: %w", err)
	}
	return nil
}

func (c *Client) request(ctx context.Context, method, path string, body []byte) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, c.url+"/api/v1"+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+c.token)
	req.Header.Set("Content-Type", "application/json")
	resp, err := http.DefaultClient.Do(req)
	if err != nil || resp.StatusCode < http.StatusBadRequest {
		return resp, broken(ctx, err)
	}
	defer resp.Body.Close()
	problem := new(wire.Problem)
	if json.NewDecoder(resp.Body).Decode(problem) != nil || problem.Code == "" {
		return nil, fmt.Errorf("%w: %s answers %s", ErrUnreachable, c.url, resp.Status)
	}
	return nil, problem
}

func broken(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil {
		return errors.Join(ctx.Err())
	}
	return fmt.Errorf("%w: %w", ErrUnreachable, err)
}

// silence is three of the server's heartbeats.
const silence = 45 * time.Second

// Watch signals on changed once it is connected, and after each event of the
// turn. It returns when ctx ends or the connection does.
func (c *Client) Watch(ctx context.Context, turnID string, changed chan<- struct{}) error {
	watching, hangUp := context.WithCancel(ctx)
	defer hangUp()
	timer := time.AfterFunc(silence, hangUp)
	defer timer.Stop()
	resp, err := c.request(watching, http.MethodGet, "/events", nil)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	lines := bufio.NewReader(resp.Body)
	for line, first := "", true; err == nil; line, err = lines.ReadString('\n') {
		timer.Reset(silence)
		if first || strings.Contains(line, `"turn":`+strconv.Quote(turnID)) {
			select {
			case changed <- struct{}{}:
			default: // one signal is waiting already
			}
		}
		first = false
	}
	return broken(ctx, err)
}
