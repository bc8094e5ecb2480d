package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/internal/agents/external"
	"remit/internal/edge"
	"remit/internal/edge/wire"
	"remit/internal/lib/fault"
	"remit/internal/work/tool"
)

// statusKey names a call's wire.Action in the _meta of its result. As structured content it would break the tool's output schema.
const statusKey = "remit/action"

type callResult struct {
	result
	toolResult
}

// A toolResult is the part of a result that is passed on from a connector.
type toolResult struct {
	Content    []json.RawMessage `json:"content"`
	Structured json.RawMessage   `json:"structuredContent,omitempty"`
	IsError    bool              `json:"isError,omitempty"`
}

// call reads nothing of the request but the tool and its arguments, so no answer from the agent's own client can
// count as a person's. A failure is a result too, since that is what the client shows its model.
func (g gateway) call(ctx context.Context, from caller, req *sdk.CallToolRequest) *callResult {
	working, stop := withProgress(from.request, req.Params.GetProgressToken(), func(p *sdk.ProgressNotificationParams) {
		_ = req.Session.NotifyProgress(ctx, p) // the client may have gone
	})
	defer stop()
	if client := req.ClientInfo(); client != nil { // only the newer protocol names the client in each request
		from.place.Client = cmp.Or(from.place.Client, client.Title, client.Name)
	}

	r := &callResult{resultFor(req.ProtocolVersion()), toolResult{Content: []json.RawMessage{}}}
	if err := g.useTool(working, from, req.Params.Name, req.Params.Arguments, r); err != nil {
		r.IsError = true
		r.say(explain(working, err))
	}
	return r
}

// useTool writes the outcome of any tool into the result.
func (g gateway) useTool(ctx context.Context, from caller, name string, args json.RawMessage, into *callResult) error {
	if string(args) == "null" { // as some clients send for none
		args = nil
	}
	if name == tool.GrantBind {
		return g.bind(ctx, from, args, into)
	}
	status, err := g.act(ctx, from, name, args)
	if err != nil {
		return err
	}
	into.show(g.system.Action(status), tool.Result(status.Result))
	return nil
}

func (g gateway) bind(ctx context.Context, from caller, args json.RawMessage, into *callResult) error {
	var in wire.BindCode
	if json.Unmarshal(args, &in) != nil || in.Code == "" {
		return fault.Invalid(`grant_bind takes {"code": "…"}`)
	}
	bound, err := g.external.Bind(ctx, edge.Actor(ctx), from.place, in.Code)
	if err != nil {
		return err
	}
	into.say(edge.Binding(bound).Note)
	return nil
}

// act makes a call, judges one or waits for one, and returns where that call stands.
func (g gateway) act(ctx context.Context, from caller, name string, args json.RawMessage) (external.Status, error) {
	who := edge.Actor(ctx)
	switch name {
	case tool.ActionStatus:
		var in struct{ ID string }
		if json.Unmarshal(args, &in) != nil || in.ID == "" {
			return external.Status{}, fault.Invalid(`action_status takes {"id": "…"}`)
		}
		return g.external.Status(ctx, who, strings.TrimSpace(in.ID), from.wait)
	case tool.ActionPrepare:
		var in wire.NewAction
		if json.Unmarshal(args, &in) != nil || in.Tool == "" {
			return external.Status{}, fault.Invalid(`action_prepare takes {"tool": "…", "arguments": {…}}`)
		}
		return g.external.Prepare(ctx, who, from.place, external.Call{Tool: in.Tool, Args: in.Arguments})
	}
	return g.external.Call(ctx, who, from.place, external.Call{Tool: name, Args: args}, from.wait)
}

func (r *callResult) show(a wire.Action, ran tool.Result) {
	if a.State == wire.ActionDone {
		r.pass(ran)
	} else {
		r.IsError = a.State != wire.ActionPrepared && a.State != wire.ActionApproved
	}
	if a.Note != "" {
		r.say(a.Note)
	}
	a.Result, a.Note = "", ""
	r.SetMeta(sdk.Meta{statusKey: a})
}

// pass gives a connector's result as it came, and any other as text and pictures.
func (r *callResult) pass(ran tool.Result) {
	if raw := r.toolResult; json.Unmarshal(ran.Raw, &raw) == nil && raw.Content != nil {
		r.toolResult = raw
		return
	}
	r.IsError = ran.Failed
	r.say(ran.Text)
	for _, image := range ran.Images {
		r.add(&sdk.ImageContent{Data: image.Data, MIMEType: image.MediaType})
	}
}

func (r *callResult) say(words string) { r.add(&sdk.TextContent{Text: words}) }

func (r *callResult) add(content sdk.Content) {
	data, _ := content.MarshalJSON() // text and bytes always can be
	r.Content = append(r.Content, data)
}

// explain words an error for the agent's model.
func explain(ctx context.Context, err error) string { return edge.Fault(ctx, err).Sentences() }
