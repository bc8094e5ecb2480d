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
	errChanged     = errors.New("an admin has just changed or removed it")
	errToolGone    = errors.New("it no longer has this tool")
	errToolChanged = errors.New("it has changed this tool since the call was judged. Call the tool again to have it judged as it is now")
)

const noResult = "Outcome unknown. The connector %s gave no result, so it may have done all, part or none of its work: " +
	"check before you repeat the call. The cause: %v"

func notSent(connector string, why error) tool.Result {
	return tool.Result{Failed: true, Text: fmt.Sprintf("The call was not sent to the connector %s: %v", connector, why)}
}

// run has the connector take one call at most once. It sends the call
// again only if the connector did not let it in, and so cannot have run it.
func (o *offeredTool) run(ctx context.Context, env tool.Env, args json.RawMessage) tool.Result {
	result, mayRetry := o.send(ctx, env, args)
	if mayRetry {
		result, _ = o.send(ctx, env, args)
	}
	return result
}

func (o *offeredTool) send(ctx context.Context, env tool.Env, args json.RawMessage) (result tool.Result, mayRetry bool) {
	s, err := o.session(ctx, env)
	if err != nil {
		return notSent(o.Connector, err), false
	}
	defer s.release()

	limit := time.Duration(o.setup.Timeout) * time.Second
	limited, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it did not answer within %v", limit))
	defer cancel()
	raw, err := s.ask(limited, func(ctx context.Context) error {
		params := &mcp.CallToolParams{Name: o.OwnName, Arguments: args}
		defer s.followProgress(ctx, params)()
		_, err := s.client.CallTool(ctx, params)
		return err
	})
	if err != nil {
		message, mayRetry := s.handleFailure(ctx, err)
		return tool.Result{Failed: true, Text: s.pool.redact(message)}, mayRetry
	}
	return readResult(s.pool.redactJSON(raw), o.definition.OutputSchema != nil), false
}

// handleFailure words why a call has no result. If the connection is at fault, it retires the
// session, so that the next call gets a new one and a process that hangs is ended.
func (s *session) handleFailure(ctx context.Context, err error) (message string, mayRetry bool) {
	name := s.pool.Name
	if refused, ok := errors.AsType[*refusal](err); ok {
		s.pool.noteOutcome(err)
		s.retire()
		return fmt.Sprintf("The connector %s did not take the call: %v.", name, refused), refused.temporary
	}
	if answer, ok := errors.AsType[errorAnswer](err); ok {
		return fmt.Sprintf("The connector %s answered with an error: %s", name, text.Cut(answer.Error(), 4<<10)), false
	}
	if ctx.Err() != nil {
		return fmt.Sprintf(noResult, name, "the call was stopped"), false
	}
	s.pool.noteOutcome(err)
	s.retire()
	return fmt.Sprintf(noResult, name, err), false
}

// session returns a connection on which the tool is still the one that was judged.
func (o *offeredTool) session(ctx context.Context, env tool.Env) (*session, error) {
	e, err := o.cs.find(o.Connector)
	if err != nil || e.pool.origin != o.origin {
		return nil, errChanged
	}
	s, err := e.pool.acquire(ctx, env, trustedFor)
	if err != nil {
		return nil, err
	}
	listed := s.listed.Load().byName[o.OwnName]
	if listed == "" {
		s.release()
		return nil, errToolGone
	}
	if !same(listed, o.Latest) {
		s.release()
		return nil, errToolChanged
	}
	return s, nil
}
