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
	"remit/internal/lib/text"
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

// call reads nothing of the request but the tool and its arguments, so no answer from the agent's own client can count as a person's.
func (g gateway) call(ctx context.Context, v visit, req *sdk.CallToolRequest) *callResult {
	working, stop := withProgress(v.request, req.Params.GetProgressToken(), func(p *sdk.ProgressNotificationParams) {
		_ = req.Session.NotifyProgress(ctx, p) // the client may have gone
	})
	defer stop()
	return g.answer(working, v.from(req.ClientInfo()), req.ProtocolVersion(), req.Params.Name, req.Params.Arguments)
}

// from names the client, which only the newer protocol does in each request.
func (v visit) from(client *sdk.Implementation) visit {
	if client != nil {
		v.place.Client = cmp.Or(v.place.Client, client.Title, client.Name)
	}
	return v
}

func (g gateway) answer(ctx context.Context, v visit, protocol, name string, args json.RawMessage) *callResult {
	r := &callResult{resultFor(protocol), toolResult{Content: []json.RawMessage{}}}
	if err := g.use(ctx, v, name, args, r); err != nil {
		r.IsError = true
		r.say(explain(ctx, err))
	}
	return r
}

func (g gateway) use(ctx context.Context, v visit, name string, args json.RawMessage, into *callResult) (err error) {
	if string(args) == "null" { // as some clients send for none
		args = nil
	}
	who := edge.Actor(ctx)
	var status external.Status
	switch name {
	case tool.GrantBind:
		var in wire.BindCode
		if json.Unmarshal(args, &in) != nil || in.Code == "" {
			return fault.Invalid(`grant_bind takes {"code": "…"}`)
		}
		bound, err := g.external.Bind(ctx, who, v.place, in.Code)
		if err == nil {
			into.say(edge.Binding(bound).Note)
		}
		return err
	case tool.ActionStatus:
		var in struct{ ID string }
		if json.Unmarshal(args, &in) != nil || in.ID == "" {
			return fault.Invalid(`action_status takes {"id": "…"}`)
		}
		status, err = g.external.Status(ctx, who, strings.TrimSpace(in.ID), v.wait)
	case tool.ActionPrepare:
		var in wire.NewAction
		if json.Unmarshal(args, &in) != nil || in.Tool == "" {
			return fault.Invalid(`action_prepare takes {"tool": "…", "arguments": {…}}`)
		}
		status, err = g.external.Prepare(ctx, who, v.place, external.Call{Tool: in.Tool, Args: in.Arguments})
	default:
		status, err = g.external.Call(ctx, who, v.place, external.Call{Tool: name, Args: args}, v.wait)
	}
	if err == nil {
		into.show(g.system.Action(status), tool.Result(status.Result))
	}
	return err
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

func explain(ctx context.Context, err error) string {
	f := edge.Fault(ctx, err)
	return strings.TrimSpace(text.Sentence(f.Message) + " " + f.Hint)
}
