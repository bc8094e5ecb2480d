package connector

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/internal/work/tool"
)

// plain reports whether a call is one POST and its answer: in the newer protocol, without progress, and with no header
// to derive from its arguments. The SDK would spend a third of a gateway call's time on decoding what the tap has read.
func (s *session) plain(ctx context.Context, o *offer) bool {
	return s.http != nil && s.client.InitializeResult().ProtocolVersion == newerProtocol && tool.ProgressListener(ctx) == nil &&
		!strings.Contains(o.Latest, "x-mcp-header") && !strings.ContainsFunc(o.OwnName, func(r rune) bool { return r <= ' ' || r > '~' || r == '=' })
}

type plainCall struct {
	Version string `json:"jsonrpc"`
	ID      string `json:"id"`
	Method  string `json:"method"`
	Params  struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
		Meta      struct {
			Protocol     string              `json:"io.modelcontextprotocol/protocolVersion"`
			Client       *mcp.Implementation `json:"io.modelcontextprotocol/clientInfo"`
			Capabilities struct{}            `json:"io.modelcontextprotocol/clientCapabilities"`
		} `json:"_meta"`
	} `json:"params"`
}

// post makes a plain call, and returns once the context's tap has the answer.
func (s *session) post(ctx context.Context, name string, args json.RawMessage) error {
	c := plainCall{Version: "2.0", ID: rand.Text(), Method: "tools/call"}
	c.Params.Name, c.Params.Arguments, c.Params.Meta.Protocol, c.Params.Meta.Client = name, args, newerProtocol, s.self()
	sent, err := json.Marshal(c)
	if err != nil {
		return err
	}
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, s.link.Setup.URL, bytes.NewReader(sent))
	if err != nil {
		return err
	}
	r.Header = http.Header{
		"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		"Mcp-Protocol-Version": {newerProtocol}, "Mcp-Method": {c.Method}, "Mcp-Name": {name},
	}
	resp, err := s.http.Do(r) //nolint:bodyclose // one of the two ends below does
	if err != nil {
		return err
	}
	t, buffer := ctx.Value(tapKey{}).(*tap), make([]byte, 2<<10)
	for err == nil && t.answer.Load() == nil {
		_, err = resp.Body.Read(buffer)
	}
	if err == nil { // a stream's end may come later, and the carrier bounds the wait for it
		go func() { _, _ = io.Copy(io.Discard, resp.Body); resp.Body.Close() }()
		return nil
	}
	resp.Body.Close()
	if errors.Is(err, io.EOF) {
		return fmt.Errorf("it answered %s without a result", resp.Status)
	}
	return err
}
