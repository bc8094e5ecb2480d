package mcp

import (
	"cmp"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/internal/edge"
	"remit/internal/work/tool"
)

// ownTools are those that the gateway adds to the workspace's and the connectors'.
var ownTools = []tool.Spec{
	{
		Name: tool.GrantBind,
		Description: "Attach the user's grant to this connection, with the single-use code that they gave you. " +
			"Calls inside the grant then run as its level permits.",
		Schema: json.RawMessage(`{"type":"object","properties":{"code":{"type":"string"}},"required":["code"]}`),
	},
	{
		Name:        tool.ActionStatus,
		Description: "Wait a while for a call that needs the user's approval, and say where it stands, or give its result.",
		Schema: json.RawMessage(
			`{"type":"object","properties":{"id":{"type":"string","description":"From the call's result"}},"required":["id"]}`),
		Annotations: tool.Annotations{ReadOnly: true},
	},
	{
		Name: tool.ActionPrepare,
		Description: "Say what a call would do, how risky it is, and whether it would run, ask or be denied. " +
			"Nothing runs, and nobody is asked.",
		Schema: json.RawMessage(
			`{"type":"object","properties":{"tool":{"type":"string"},"arguments":{"type":"object"}},"required":["tool"]}`),
		Annotations: tool.Annotations{ReadOnly: true},
	},
}

type listing struct {
	result
	sdk.Cacheable
	Tools []listed `json:"tools"`
}

type listed struct {
	Name         string          `json:"name"`
	Title        string          `json:"title,omitempty"`
	Description  string          `json:"description"`
	InputSchema  json.RawMessage `json:"inputSchema"`
	OutputSchema json.RawMessage `json:"outputSchema,omitempty"`
	Annotations  tool.Hints      `json:"annotations,omitzero"`
}

func (g gateway) list(from caller, r result) (sdk.Result, error) {
	specs, err := g.external.Tools(from.request, edge.Actor(from.request), from.place)
	if err != nil {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: explain(from.request, err)}
	}
	all := &listing{result: r, Cacheable: sdk.Cacheable{CacheScope: "private"}}
	for _, s := range append(specs, ownTools...) {
		all.Tools = append(all.Tools, listed{
			Name:         s.Name,
			Title:        s.Title,
			Description:  cmp.Or(s.Description, s.Title, s.Name),
			InputSchema:  s.WholeSchema(),
			OutputSchema: s.OutputSchema,
			Annotations:  s.Annotations.Hints(),
		})
	}
	return all, nil
}
