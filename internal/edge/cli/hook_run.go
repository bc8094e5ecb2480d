package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"remit/internal/edge"
	"remit/internal/edge/cli/client"
	"remit/internal/edge/cli/shortcut"
	"remit/internal/edge/hook"
	"remit/internal/edge/wire"
	"remit/internal/lib/pause"
)

const (
	// hookMargin is how long before the client's time-out the hook gives up, since some clients run a call whose hook timed out.
	hookMargin = 30 * time.Second
	// hookRestart is how long a server may be away while a card waits, before the hook starts one.
	hookRestart = 30 * time.Second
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
	data, err := io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(shortcut.Taken()), cmd.InOrStdin()), edge.MaxBody+1))
	event, unread := c.Read(data)
	if len(data) > edge.MaxBody {
		unread = fmt.Errorf("the hook's input holds more than %d MiB", edge.MaxBody>>20)
	}
	h := hookRun{cmd, event, data, keepPrompts}
	if err = errors.Join(err, unread); err != nil {
		return errors.Join(err, h.print(event.Undecided(err)))
	}
	if answer := event.Passed(c); answer != nil {
		return h.print(answer)
	}
	limit := hook.Briefly
	if event.IsCall() {
		limit = hook.Patience
	}
	ctx, cancel := context.WithTimeoutCause(cmd.Context(), limit-hookMargin, errors.New("no answer came in time"))
	defer cancel()
	switch answer, err := h.await(ctx); {
	case err == nil:
		return h.print(answer)
	case event.IsCall() || !event.NeedsServer() && errors.Is(err, client.ErrNoServer):
		return h.print(event.Undecided(err))
	default:
		return errors.Join(err, h.print(event.Undecided(err)))
	}
}

func (h hookRun) print(answer []byte) (err error) {
	if len(answer) > 0 {
		_, err = fmt.Fprintf(h.OutOrStdout(), "%s\n", answer)
	}
	return err
}

// await asks until the event no longer waits. The stored card is the truth, so asking again after a restart loses nothing.
func (h hookRun) await(ctx context.Context) ([]byte, error) {
	waiting, heard, wait := false, time.Now(), 0
	for tries := 1; ; tries++ {
		find := client.Connect
		// Whoever stopped the server under a waiting card may be about to start it in their own way.
		if !h.event.NeedsServer() || waiting && time.Since(heard) < hookRestart {
			find = client.Find
		}
		reply, err := h.ask(ctx, find, wait)
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case err == nil && reply.State == wire.HookDone:
			return reply.Print, nil
		case err == nil && reply.State != wire.HookWaiting:
			return nil, errors.New("the server does not answer like Remit")
		case err == nil:
			if !waiting && reply.Link != "" {
				h.PrintErrln("Waiting for an answer in Remit:", reply.Link)
			}
			waiting, heard, wait = true, time.Now(), 25
		case waiting && time.Since(heard) < hook.Briefly && (restarting(err) || errors.Is(err, client.ErrNoServer)):
		case tries < 3 && restarting(err): // the server may have been ending just then
		default:
			return nil, err
		}
		pause.For(ctx, 100*time.Millisecond)
	}
}

// restarting reports whether a restart of the server explains a request's error. Each start renews the token.
func restarting(err error) bool {
	if p, ok := errors.AsType[*wire.Problem](err); ok {
		return p.Status == http.StatusUnauthorized || p.Status >= 499
	}
	return errors.Is(err, client.ErrUnreachable)
}

func (h hookRun) ask(ctx context.Context, find func(context.Context) (*client.Client, error), wait int) (reply wire.HookReply, err error) {
	ctx, cancel := context.WithTimeout(ctx, hook.Briefly)
	defer cancel()
	server, err := find(ctx)
	if err != nil {
		return reply, err
	}
	path := route("/hooks/%s?keep_prompts=%s&wait=%s&project=%s",
		h.event.Client.Name, strconv.FormatBool(h.keepPrompts), strconv.Itoa(wait), os.Getenv("CLAUDE_PROJECT_DIR"))
	return client.SendBytes[wire.HookReply](ctx, server.AsAgent(), http.MethodPost, path, h.data)
}
