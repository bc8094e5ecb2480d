package mcp

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// maxPlain bounds the requests that are looked at here.
const maxPlain = 64 << 10

// A plainCall is a request for one tool that wants no progress, and so needs nothing of the session that
// the SDK builds for each request at the cost of half a millisecond. Whatever else it holds, the SDK reads.
type plainCall struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Method  string          `json:"method"`
	Params  struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
		Meta      struct {
			Protocol     string                     `json:"io.modelcontextprotocol/protocolVersion"`
			Client       sdk.Implementation         `json:"io.modelcontextprotocol/clientInfo"`
			Capabilities map[string]json.RawMessage `json:"io.modelcontextprotocol/clientCapabilities"`
		} `json:"_meta"`
	} `json:"params"`
}

// readPlain returns the request's plain call, if it is one. Otherwise it leaves the request as it was.
func readPlain(r *http.Request) (c plainCall, ok bool) {
	accept := r.Header.Get("Accept")
	if r.Method != http.MethodPost || r.ContentLength <= 0 || r.ContentLength > maxPlain || r.Header.Get("Content-Type") != "application/json" ||
		!strings.Contains(accept, "application/json") || !strings.Contains(accept, "text/event-stream") {
		return c, false
	}
	body, err := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err != nil || decoder.Decode(&c) != nil || decoder.More() {
		return c, false
	}
	meta := c.Params.Meta
	switch r.Header.Get("Mcp-Protocol-Version") {
	case olderProtocol:
		ok = meta.Protocol == ""
	case newerProtocol:
		ok = meta.Protocol == newerProtocol && meta.Capabilities != nil && r.Header.Get("Mcp-Method") == c.Method && r.Header.Get("Mcp-Name") == c.Params.Name
	}
	return c, ok && c.Version == "2.0" && c.Method == "tools/call" && c.Params.Name != "" && bytes.IndexAny(c.ID, `"0123456789`) == 0
}

func (g gateway) servePlain(w http.ResponseWriter, v visit, c plainCall) {
	meta := c.Params.Meta
	r := g.answer(v.request, v.from(&meta.Client), meta.Protocol, c.Params.Name, c.Params.Arguments)
	if meta.Protocol == newerProtocol {
		all := sdk.Meta{sdk.MetaKeyServerInfo: g.self}
		maps.Copy(all, r.GetMeta())
		r.SetMeta(all)
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(struct { // it fails only if the client has gone
		Version string          `json:"jsonrpc"`
		ID      json.RawMessage `json:"id"`
		Result  *callResult     `json:"result"`
	}{c.Version, c.ID, r})
}
