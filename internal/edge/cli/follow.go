package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"remit/internal/edge/cli/client"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
	"remit/internal/lib/pause"
	"remit/internal/lib/text"
)

// reconnectWait is how long a command waits for its server to come back.
const reconnectWait = 5 * time.Minute

// A follower prints a turn as it happens. It reads what is stored, and events
// only wake it, so after a lost connection it misses and repeats nothing.
type follower struct {
	session
	turn  wire.Turn
	waits bool // cards wait for an answer
	asks  bool // and are asked about here

	from     int64     // the seq of the first message that is not printed in full
	printed  int       // how many bytes of that message's text are printed
	calls    int       // how many of its calls are printed
	openLine bool      // standard output is in the middle of a line
	shown    string    // the id and digest of the last card shown
	question *question // the card that is being asked about, if any
	lostAt   time.Time // when the connection was lost, or zero
}

func (f *follower) ended() bool { return !f.turn.EndedAt.IsZero() }

// follow returns when the turn has ended. It never starts a server.
func (f *follower) follow() error {
	for {
		err := f.watch()
		restarted := f.server.Local && hasCode(err, "unauthenticated") // each start renews the token
		if !errors.Is(err, client.ErrUnreachable) && !restarted {
			return err
		}
		if f.lostAt.IsZero() {
			f.lostAt = time.Now()
			f.note(yellow, "The connection to the server is lost. Waiting for it to come back…")
		}
		if time.Since(f.lostAt) > reconnectWait {
			return fmt.Errorf("%w; the turn goes on when it is back, in the conversation %s", client.ErrUnreachable, f.turn.Conversation)
		}
		if err := f.findAgain(); err != nil {
			return err
		}
	}
}

// findAgain waits for a server that holds the data folder, since a new one has a new token.
func (f *follower) findAgain() error {
	for time.Since(f.lostAt) <= reconnectWait {
		if !pause.For(f.ctx, 250*time.Millisecond) {
			return f.ctx.Err()
		}
		server, err := client.Find(f.ctx)
		if err == nil {
			f.server = server
			_ = f.offerProviders() // if the new server has none of its own, the turn says so
		}
		if !errors.Is(err, client.ErrNoServer) {
			return err
		}
	}
	return client.ErrNoServer
}

// watch prints the turn and takes the answers to its cards, until it ends or the connection does.
func (f *follower) watch() error {
	ctx, hangUp := context.WithCancel(f.ctx)
	changed, lost := make(chan struct{}, 1), make(chan struct{})
	var why error
	go func(server *client.Client, id string) {
		defer close(lost)
		why = server.Watch(ctx, id, changed)
	}(f.server, f.turn.ID)
	defer func() {
		hangUp()
		<-lost
	}()
	for !f.ended() {
		var err error
		select {
		case <-lost:
			return why
		case <-changed:
			err = f.read()
		case line, ok := <-f.question.answers():
			err = f.answer(line, ok)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// read prints what is new.
func (f *follower) read() error {
	turn, err := call(f.session, route.GetTurn, route.TurnQuery{ID: f.turn.ID, From: f.from})
	if err != nil {
		return err
	}
	f.turn, f.lostAt = turn, time.Time{}
	for _, m := range turn.Messages {
		f.printText(m)
		for ; f.calls < len(m.Calls); f.calls++ {
			c := m.Calls[f.calls]
			if c.Tool == "delegate" && c.State == "dispatched" { // its sub-agents' messages come next
				f.note(dim, "… "+c.Summary)
				continue
			}
			if c.State == "waiting" && f.waits {
				return f.showCard(c.Card)
			}
			if !slices.Contains([]string{"done", "denied", "unknown"}, c.State) && !f.ended() {
				f.printProgress(c)
				return nil
			}
			f.printCall(m, c)
		}
		if m.State == "streaming" {
			return nil
		}
		f.from = m.Seq + 1
		f.printed, f.calls = 0, 0
	}
	return nil
}

func (f *follower) printText(m wire.Message) {
	more := m.Text[min(f.printed, len(m.Text)):]
	f.printed = len(m.Text)
	fromRemit := m.Kind == "notice" || m.Kind == "nudge"
	finalReply := m.Kind == "reply" && m.State == "complete" && len(m.Calls) == 0
	switch {
	case more != "" && fromRemit:
		f.note(yellow, more)
	case m.Agent != "" && finalReply: // of a sub-agent, only its conclusion is shown
		f.note(dim, "["+m.Agent+"] "+text.Shorten(m.Text, 200))
	case more != "" && m.Kind == "reply" && m.Agent == "":
		f.print(text.Prose(more))
	}
	if m.State != "streaming" {
		f.endLine()
	}
}

func (f *follower) print(s string) {
	if s != "" && !wantsJSON(f.Command) {
		fmt.Fprint(f.OutOrStdout(), s)
		f.openLine = !strings.HasSuffix(s, "\n")
	}
}

func (f *follower) endLine() {
	if f.openLine {
		f.print("\n")
	}
}

// note writes a line of Remit's own to standard error.
func (f *follower) note(st style, line string) {
	f.endLine()
	f.PrintErrln(eraseLine(os.Stderr) + st.on(os.Stderr, text.Line(line)))
}

// printProgress names the running call on a terminal, on a line that the next one replaces.
func (f *follower) printProgress(c wire.Call) {
	f.dropQuestion()
	if erase := eraseLine(os.Stderr); erase != "" && c.State == "dispatched" {
		f.PrintErr(erase + dim.on(os.Stderr, text.Line("… "+text.Shorten(c.Summary, 70))))
	}
}

func (f *follower) printCall(m wire.Message, c wire.Call) {
	f.dropQuestion()
	if m.Agent != "" {
		c.Summary = "[" + m.Agent + "] " + c.Summary
	}
	line := c.Summary + ": " + c.Status
	switch {
	case c.Refusal == "policy" || c.Refusal == "invalid":
		f.note(red, "✗ "+line+". "+c.Reason)
	case c.State != "done" || c.Failed:
		f.note(yellow, "✗ "+line)
	default:
		f.note(dim, "✓ "+c.Summary)
	}
	if m.Kind == "command" && c.State == "done" {
		f.print(text.Visible(c.Result))
		f.endLine()
	}
}
