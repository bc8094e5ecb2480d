// Package client calls a server's API for the command line, and finds or starts that server.
//
// Call takes any route of package route with its input. find.go has Find and Connect, which make a Client.
package client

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
	"strconv"
	"strings"
	"time"

	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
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

// Call sends a request, and returns its answer. A refusal is a *wire.Problem.
func Call[In, Out any](ctx context.Context, c *Client, r route.Route[In, Out], in In) (Out, error) {
	var out Out
	req, err := newRequest(r, in)
	if err != nil {
		return out, err
	}
	err = c.decode(ctx, req, &out)
	return out, err
}

// Pages follows a listing's cursors until it has that many items, or to its end for 0.
func Pages[In route.Paged, T any](ctx context.Context, c *Client, r route.Route[In, wire.List[T]], in In, limit uint) ([]T, error) {
	req, err := newRequest(r, in)
	if err != nil {
		return nil, err
	}
	req.query.Set("limit", fmt.Sprint(min(cmp.Or(limit, route.MaxPage), route.MaxPage)))

	var items []T
	for {
		var page wire.List[T]
		if err := c.decode(ctx, req, &page); err != nil {
			return nil, err
		}
		items = append(items, page.Items...)
		if limit > 0 && uint(len(items)) >= limit {
			return items[:limit], nil
		}
		if page.Next == "" {
			return items, nil
		}
		req.query.Set("cursor", page.Next)
	}
}

// Download copies a route's answer to w.
func Download[In any](ctx context.Context, c *Client, r route.Route[In, route.File], in In, w io.Writer) error {
	req, err := newRequest(r, in)
	if err != nil {
		return err
	}
	resp, err := c.send(ctx, req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if _, err := io.Copy(w, resp.Body); err != nil {
		return fmt.Errorf("the download broke off, so what was written is not whole: %w", err)
	}
	return nil
}

// decode sends a request, and reads its JSON answer into out. An answer with no content leaves out as it is.
func (c *Client) decode(ctx context.Context, req *request, out any) error {
	resp, err := c.send(ctx, req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	if err != nil {
		return broken(ctx, err)
	}
	if resp.StatusCode == http.StatusNoContent {
		return nil
	}
	if err := json.Unmarshal(data, out); err != nil {
		return fmt.Errorf("%s does not answer like Remit: %w", c.url, err)
	}
	return nil
}

// send returns the response only if the request has succeeded.
func (c *Client) send(ctx context.Context, req *request) (*http.Response, error) {
	outgoing, err := http.NewRequestWithContext(ctx, req.method, c.url+req.target(), bytes.NewReader(req.body))
	if err != nil {
		return nil, fmt.Errorf("making the request: %w", err)
	}
	outgoing.Header = req.header.Clone()
	outgoing.Header.Set("Authorization", "Bearer "+c.token)
	outgoing.Header.Set("Content-Type", "application/json")
	resp, err := http.DefaultClient.Do(outgoing)
	if err != nil {
		return nil, broken(ctx, err)
	}
	if resp.StatusCode < http.StatusBadRequest {
		return resp, nil
	}

	defer resp.Body.Close()
	problem := new(wire.Problem)
	if json.NewDecoder(resp.Body).Decode(problem) != nil || problem.Code == "" { // a proxy's error, say
		return nil, fmt.Errorf("%w: %s answers %s", ErrUnreachable, c.url, resp.Status)
	}
	return nil, problem
}

// broken returns the error for a connection that has failed: the context's if that has ended, or else ErrUnreachable.
func broken(ctx context.Context, cause error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return fmt.Errorf("%w: %w", ErrUnreachable, cause)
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
	req, err := newRequest(route.FollowEvents, route.None{})
	if err != nil {
		return err
	}
	resp, err := c.send(watching, req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()

	signal := func() {
		select {
		case changed <- struct{}{}:
		default: // one signal is waiting already
		}
	}
	signal()
	lines := bufio.NewReader(resp.Body)
	for {
		timer.Reset(silence)
		line, err := lines.ReadString('\n')
		if err != nil {
			return broken(ctx, err)
		}
		if strings.Contains(line, `"turn":`+strconv.Quote(turnID)) {
			signal()
		}
	}
}
