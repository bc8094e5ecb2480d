package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/spf13/cobra"

	"remit/internal/edge"
	"remit/internal/edge/cli/client"
	"remit/internal/edge/cli/shortcut"
	"remit/internal/edge/hook"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
	"remit/internal/lib/pause"
)

const (
	// hookMargin is how long before the client's time-out the hook gives up, since some clients run a call whose hook timed out.
	hookMargin = 30 * time.Second
	// hookRestart is how long a server may be away while a card waits, before the hook starts one.
	hookRestart = 30 * time.Second
	// hookWait is how many seconds each request waits for the answer to a card, once there is one.
	hookWait = 25
	// hookTries is how often a request is sent to a server that may have been ending just then.
	hookTries = 3
)

// A hookRun answers an event that package shortcut has left: it starts a server, waits for a card, and words what goes wrong.
type hookRun struct {
	*cobra.Command
	event       hook.Event
	data        []byte
	keepPrompts bool
}

// runHook ends any failure before a call with a denial in the client's own format. After other events it only reports one.
func runHook(cmd *cobra.Command, c *hook.Client, keepPrompts bool) error {
	data, event, err := readEvent(cmd.InOrStdin(), c)
	h := hookRun{cmd, event, data, keepPrompts}
	if err != nil {
		return errors.Join(err, h.print(event.Undecided(err)))
	}
	if answer := event.LeftToOwnHook(c); answer != nil {
		return h.print(answer)
	}
	limit := hook.Briefly
	if event.IsCall() {
		limit = hook.Patience
	}
	ctx, cancel := context.WithTimeoutCause(cmd.Context(), limit-hookMargin, errors.New("no answer came in time"))
	defer cancel()
	answer, err := h.await(ctx)
	if err != nil {
		return h.giveUp(err)
	}
	return h.print(answer)
}

// readEvent reads the hook's input, of which package shortcut may have taken the start. Even with an error it
// returns an event, which says in which form the client needs its answer.
func readEvent(input io.Reader, c *hook.Client) ([]byte, hook.Event, error) {
	whole := io.MultiReader(bytes.NewReader(shortcut.Taken()), input)
	data, readErr := io.ReadAll(io.LimitReader(whole, edge.MaxBody+1))
	event, err := c.Read(data)
	if readErr != nil {
		return nil, event, fmt.Errorf("reading the hook's input: %w", readErr)
	}
	if len(data) > edge.MaxBody {
		return nil, event, fmt.Errorf("the hook's input holds more than %d MiB", edge.MaxBody>>20)
	}
	return data, event, err
}

// giveUp answers the client when the server has not. The hook itself fails only if the answer hides the cause: a
// call's denial names it, and an event that needs no server has not missed one.
func (h hookRun) giveUp(cause error) error {
	err := h.print(h.event.Undecided(cause))
	nobodyToTell := !h.event.NeedsServer() && errors.Is(cause, client.ErrNoServer)
	if h.event.IsCall() || nobodyToTell {
		return err
	}
	return errors.Join(cause, err)
}

func (h hookRun) print(answer []byte) error {
	if len(answer) == 0 {
		return nil
	}
	if _, err := fmt.Fprintf(h.OutOrStdout(), "%s\n", answer); err != nil {
		return fmt.Errorf("printing the answer: %w", err)
	}
	return nil
}

// await asks until the event no longer waits. The stored card is the truth, so asking again after a restart loses nothing.
func (h hookRun) await(ctx context.Context) ([]byte, error) {
	var waitingAt time.Time // when the server last said that a card waits
	for try := 1; ; try++ {
		reply, err := h.ask(ctx, waitingAt)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if err != nil {
			if !worthRetrying(err, try, waitingAt) {
				return nil, err
			}
			pause.For(ctx, hookPause)
			continue
		}

		if reply.State == wire.HookDone {
			return reply.Print, nil
		}
		if reply.State != wire.HookWaiting {
			return nil, errors.New("the server does not answer like Remit")
		}
		if waitingAt.IsZero() && reply.Link != "" {
			h.PrintErrln("Waiting for an answer in Remit:", reply.Link)
		}
		waitingAt = time.Now()
		pause.For(ctx, hookPause)
	}
}

const hookPause = 100 * time.Millisecond

// worthRetrying gives a server a few tries, and several minutes to come back while a card waits.
func worthRetrying(err error, try int, waitingAt time.Time) bool {
	if within(waitingAt, hook.Briefly) {
		return restarting(err) || errors.Is(err, client.ErrNoServer)
	}
	return try < hookTries && restarting(err)
}

// within reports whether a moment has come, and lies less than d back.
func within(moment time.Time, d time.Duration) bool {
	return !moment.IsZero() && time.Since(moment) < d
}

// restarting reports whether a restart of the server explains a request's error. Each start renews the token.
func restarting(err error) bool {
	if p, ok := errors.AsType[*wire.Problem](err); ok {
		return p.Status == http.StatusUnauthorized || p.Status >= 499
	}
	return errors.Is(err, client.ErrUnreachable)
}

// ask sends the event once. The first request does not wait for a card, so that its link can be printed at once.
func (h hookRun) ask(ctx context.Context, waitingAt time.Time) (wire.HookReply, error) {
	ctx, cancel := context.WithTimeout(ctx, hook.Briefly)
	defer cancel()
	find := client.Connect
	// Whoever stopped the server under a waiting card may be about to start it in their own way.
	if !h.event.NeedsServer() || within(waitingAt, hookRestart) {
		find = client.Find
	}
	server, err := find(ctx)
	if err != nil {
		return wire.HookReply{}, err
	}

	event := route.HookEvent{
		Client:      h.event.Client.Name,
		Project:     os.Getenv("CLAUDE_PROJECT_DIR"),
		KeepPrompts: h.keepPrompts,
		RawBody:     h.data,
	}
	if !waitingAt.IsZero() {
		event.Wait = hookWait
	}
	return client.Call(ctx, server.AsAgent(), route.AnswerHook, event)
}
