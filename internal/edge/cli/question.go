package cli

import (
	"bufio"
	"errors"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"remit/internal/edge/cli/exit"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
	"remit/internal/lib/text"
)

// typedLines returns the lines typed at the terminal. A read cannot be
// interrupted, so its goroutine ends with the input or with the process.
var typedLines = sync.OnceValue(func() <-chan string {
	lines := make(chan string)
	go func() {
		defer close(lines)
		input := bufio.NewScanner(os.Stdin)
		for input.Scan() {
			lines <- strings.TrimSpace(input.Text())
		}
	}()
	return lines
})

// forgetTyping drops what was typed before a question was asked, since it cannot be the answer.
func forgetTyping() {
	for {
		select {
		case _, open := <-typedLines():
			if !open {
				return
			}
		case <-time.After(20 * time.Millisecond):
			return
		}
	}
}

// confirm asks on a terminal, and returns otherwise as its error unless the answer is yes. Without a terminal,
// the error also names --yes.
func confirm(s session, question, otherwise string) error {
	if !isTerminal(os.Stdin) {
		return exit.With(exit.NeedsApproval, errors.New(otherwise+"; to confirm, add --yes"))
	}
	forgetTyping()
	s.PrintErr(question + " [y/N] ")
	select {
	case answer := <-typedLines():
		if strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes") {
			return nil
		}
	case <-s.ctx.Done():
	}
	return errors.New(otherwise)
}

// A question is a card that is being answered on the terminal.
type question struct {
	card wire.Card
	next func(line string) error // takes the next line that is typed
}

// answers is nil, and so never ready, while there is no question.
func (q *question) answers() <-chan string {
	if q == nil {
		return nil
	}
	return typedLines()
}

// showCard prints a waiting card, once for each version of it, and asks about it if someone is there to answer.
func (f *follower) showCard(id string) error {
	c, err := call(f.session, route.GetCard, route.ID(id))
	if err != nil {
		return err
	}
	if c.State != "waiting" || c.ID+c.Digest == f.shown {
		return nil
	}
	f.dropQuestion()
	f.shown = c.ID + c.Digest
	if f.asks {
		forgetTyping()
	}
	f.note("", "")
	printCard(os.Stderr, c)
	if !f.asks {
		f.note(yellow, "Waiting for an answer: remit approvals allow "+c.ID+", or reject")
		return nil
	}
	f.question = &question{card: c}
	return f.askFirst()
}

// dropQuestion is for a card that was answered somewhere else.
func (f *follower) dropQuestion() {
	if f.question != nil {
		f.question = nil
		f.PrintErrln()
	}
}

func (f *follower) ask(prompt string, next func(string) error) error {
	f.PrintErr(bold.on(os.Stderr, text.Line(prompt)))
	f.question.next = next
	return nil
}

func (f *follower) answer(line string, ok bool) error {
	if !ok {
		f.dropQuestion()
		f.asks = false
		f.note(yellow, "The input has ended, so cards wait in the inbox. Ctrl-C stops the turn.")
		return nil
	}
	return f.question.next(line)
}

func (f *follower) askFirst() error {
	c := f.question.card
	prompt := "Allow? [y]es, [n]o: "
	if c.Steps > 1 {
		prompt = "Run for good? [y]es, [n]o: "
	} else if len(c.RememberAllow) > 0 {
		prompt = "Allow? [y]es, [n]o, [a]lways in this workspace: "
	}
	seen := wire.Decision{Digest: c.Digest}
	return f.ask(prompt, func(line string) error {
		line = strings.ToLower(line)
		switch {
		case line == "y" || line == "yes":
			return f.allow(wire.Allow{Decision: seen})
		case (line == "a" || line == "always") && len(c.RememberAllow) > 0:
			seen.Remember = "workspace"
			return f.allow(wire.Allow{Decision: seen})
		case line == "n" || line == "no":
			return f.ask("Tell the agent why, or press Enter: ", func(reason string) error {
				_, err := call(f.session, route.RejectCard, route.IDAndBody(c.ID, &wire.Reject{Decision: seen, Reason: reason}))
				return f.endQuestion(err)
			})
		}
		return f.askFirst()
	})
}

func (f *follower) allow(a wire.Allow) error {
	c, err := call(f.session, route.AllowCard, route.IDAndBody(f.question.card.ID, &a))
	if err != nil || c.State != "waiting" {
		return f.endQuestion(err)
	}
	return f.ask("Really run for good? Type yes: ", func(line string) error {
		a.Confirm = strings.EqualFold(line, "yes")
		if a.Confirm {
			return f.allow(a)
		}
		return f.askFirst()
	})
}

// endQuestion takes the outcome of sending an answer. If it was refused and the card still waits, that is shown again.
func (f *follower) endQuestion(err error) error {
	f.question, f.shown = nil, ""
	if refusal, ok := errors.AsType[*wire.Problem](err); ok && refusal.Status != http.StatusUnauthorized {
		f.note(red, text.Sentence(refusal.Detail))
		f.asks = refusal.Status != http.StatusForbidden
		return f.read()
	}
	return err
}
