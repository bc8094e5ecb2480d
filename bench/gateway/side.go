package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type work struct {
	Number       int64 `json:"number"`
	Milliseconds int   `json:"milliseconds"`
}

// serveTool serves one tool, which waits as told and repeats its number. It prints its address first.
func serveTool() error {
	server := mcp.NewServer(&mcp.Implementation{Name: "bench"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "work", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}},
		func(_ context.Context, _ *mcp.CallToolRequest, w work) (*mcp.CallToolResult, any, error) {
			time.Sleep(time.Duration(w.Milliseconds) * time.Millisecond)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: fmt.Sprint(w.Number)}}}, nil, nil
		})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Println("http://" + listener.Addr().String())
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server {
		return server
	}, &mcp.StreamableHTTPOptions{Stateless: true})
	return http.Serve(listener, handler)
}

// A side is one way to reach the tool.
type side struct {
	url, token, tool string
	made             atomic.Int64
}

// A client has a connection of its own.
type client struct {
	*side
	*mcp.ClientSession
	transport http.Transport
}

func (c *client) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+c.token)
	return c.transport.RoundTrip(r)
}

func (s *side) connect(ctx context.Context) (*client, error) {
	c := &client{side: s}
	transport := &mcp.StreamableClientTransport{Endpoint: s.url, HTTPClient: &http.Client{Transport: c}}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		return nil, fmt.Errorf("connecting to %s: %w", s.url, err)
	}
	c.ClientSession = session
	return c, nil
}

func (s *side) bind(code string) error {
	c, err := s.connect(context.Background())
	if err != nil {
		return err
	}
	defer c.Close()
	_, err = c.call(context.Background(), &mcp.CallToolParams{Name: "grant_bind", Arguments: map[string]string{"code": code}})
	return err
}

func (c *client) call(ctx context.Context, params *mcp.CallToolParams) (string, error) {
	result, err := c.CallTool(ctx, params)
	if err != nil {
		return "", err
	}
	said := result.Content[0].(*mcp.TextContent).Text
	if result.IsError {
		return "", fmt.Errorf("%s: %s", params.Name, said)
	}
	return said, nil
}

// work makes a call like no other, and checks that the answer is its own.
func (c *client) work(ctx context.Context, milliseconds int) error {
	number := c.made.Add(1)
	said, err := c.call(ctx, &mcp.CallToolParams{Name: c.tool, Arguments: work{number, milliseconds}})
	if err != nil {
		return err
	}
	if said != fmt.Sprint(number) {
		return fmt.Errorf("call %d got the answer %q", number, said)
	}
	return nil
}
