package connector

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/internal/lib/text"
	"remit/internal/work/tool"
)

var (
	errTimeout     = errors.New("it did not answer in time")
	errChanged     = errors.New("an admin has just changed or removed it")
	errToolGone    = errors.New("it no longer has this tool")
	errToolChanged = errors.New("it has changed this tool since the call was judged. Call the tool again to have it judged as it is now")
)

const noResult = "Outcome unknown. The connector %s gave no result, so it may have done all, part or none of its work: " +
	"check before you repeat the call. The cause: %v"

func notSent(connector string, why error) tool.Result {
	return tool.Result{Failed: true, Text: fmt.Sprintf("The call was not sent to the connector %s: %v", connector, why)}
}

// run has the connector take one call at most once. Only a call that was turned away at the door is sent again.
func (o *offer) run(ctx context.Context, env tool.Env, args json.RawMessage) tool.Result {
	result, turnedAway := o.send(ctx, env, args)
	if turnedAway {
		result, _ = o.send(ctx, env, args)
	}
	return result
}

func (o *offer) send(ctx context.Context, env tool.Env, args json.RawMessage) (_ tool.Result, turnedAway bool) {
	limit := time.Duration(o.setup.Timeout) * time.Second
	s, err := o.session(ctx, env)
	if err != nil {
		return notSent(o.Connector, err), false
	}
	defer s.release()
	calling, cancel := context.WithTimeoutCause(ctx, limit, errTimeout)
	defer cancel()
	raw, err := s.ask(calling, func(ctx context.Context) error {
		if s.plain(ctx, o) {
			return s.post(ctx, o.OwnName, args)
		}
		params := &mcp.CallToolParams{Name: o.OwnName, Arguments: args}
		defer s.followProgress(ctx, params)()
		_, err := s.client.CallTool(ctx, params)
		return err
	})
	if err == nil {
		return readResult(s.link.redactJSON(raw), o.definition.OutputSchema != nil), false
	}
	failed := func(format string, args ...any) tool.Result {
		return tool.Result{Failed: true, Text: s.link.redact(fmt.Sprintf(format, args...))}
	}
	if refusal, ok := errors.AsType[*refusal](err); ok {
		s.link.note(err)
		s.retire()
		return failed("The connector %s did not take the call: %v.", o.Connector, refusal), refusal.passing
	}
	if answer, ok := errors.AsType[errorAnswer](err); ok {
		return failed("The connector %s answered with an error: %s", o.Connector, text.Cut(answer.Error(), 4<<10)), false
	}
	if errors.Is(err, errTimeout) {
		err = fmt.Errorf("it did not answer within %v", limit)
	}
	if ctx.Err() == nil { // the next call gets a new connection, and a process that hangs is ended
		s.link.note(err)
		s.retire()
	} else {
		err = errors.New("the call was stopped")
	}
	return failed(noResult, o.Connector, err), false
}

// session returns a connection on which the tool is still the one that was judged.
func (o *offer) session(ctx context.Context, env tool.Env) (*session, error) {
	e, err := o.cs.find(o.Connector)
	if err != nil || e.link.origin != o.origin {
		return nil, errChanged
	}
	s, err := e.link.acquire(ctx, env, false)
	if err != nil {
		return nil, err
	}
	if listed := s.listed.Load().byName[o.OwnName]; listed == "" {
		err = errToolGone
	} else if !same(listed, o.Latest) {
		err = errToolChanged
	}
	if err != nil {
		s.release()
		return nil, err
	}
	return s, nil
}
