package client

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"

	"remit/internal/edge/wire"
)

// ErrNotTaken is returned when a message of MCP did not get in, so it is safe to send it again.
var ErrNotTaken = errors.New("the server did not take the request")

// MCP posts one message to /mcp, and passes on each that comes back.
func (c *Client) MCP(ctx context.Context, query string, header http.Header, message []byte, each func([]byte)) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url+"/mcp?"+query, bytes.NewReader(message))
	if err != nil {
		return fmt.Errorf("making the request: %w", err)
	}
	req.Header = header.Clone()
	req.Header.Set("Authorization", "Bearer "+c.token)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	resp, err := http.DefaultClient.Do(req)
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" {
		return fmt.Errorf("%w: %w", ErrNotTaken, failure)
	}
	if err != nil {
		return broken(ctx, err)
	}
	defer resp.Body.Close()

	if strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream") {
		if err := eachEvent(resp.Body, each); err != nil {
			return broken(ctx, err)
		}
		return nil
	}
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return broken(ctx, err)
	}
	if resp.StatusCode == http.StatusAccepted { // a notification has no answer
		return nil
	}
	if resp.Header.Get("Content-Type") != "application/json" {
		return c.mcpRefusal(resp, body)
	}
	each(bytes.TrimSpace(body))
	return nil
}

// mcpRefusal returns the error for an answer that is no message of MCP.
func (c *Client) mcpRefusal(resp *http.Response, body []byte) error {
	problem := new(wire.Problem)
	if json.Unmarshal(body, problem) != nil {
		return fmt.Errorf("%s answers %s: %.300s", c.url, resp.Status, body)
	}
	if resp.StatusCode == http.StatusUnauthorized {
		return fmt.Errorf("%w: %w", ErrNotTaken, problem)
	}
	return problem
}

// eachEvent reads a stream of Remit's, in which an event's data is one line.
func eachEvent(stream io.Reader, each func([]byte)) error {
	lines := bufio.NewReader(stream)
	for {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if data, ok := bytes.CutPrefix(line, []byte("data: ")); ok {
			each(bytes.TrimSpace(data))
		}
	}
}
