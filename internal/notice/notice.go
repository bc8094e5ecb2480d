// Package notice tells people that a card waits for them or that something has failed: on
// the desktop, by ntfy, by e-mail or in a channel. A notice holds a name and a link that needs sign-in, and
// never anything of the call.
package notice

import (
	"context"
	"strings"
	"time"

	"remit/internal/deliver"
	"remit/internal/fault"
	"remit/internal/netguard"
	"remit/internal/org"
	"remit/internal/store"
	"remit/internal/vault"
)

// Notices keeps each person's settings, and sends the notices.
type Notices struct {
	DB      *store.DB
	Vault   *vault.Vault
	URL     string // of the server, as people reach it
	Network netguard.Network
	Outbox  *deliver.Outbox
	// Desktop shows a notice on the server's machine. It is nil where there is no desktop.
	Desktop func(context.Context, Message) error
	// Backoff is the first wait before a push is tried again, unless its server names one.
	Backoff time.Duration
}

// A Message is all that a notice says.
type Message struct{ Text, Link string }

// A Way is how a notice travels.
type Way string

// The ways.
const (
	ByDesktop Way = "desktop"
	ByNtfy    Way = "ntfy"
	ByMail    Way = "mail"
	ByChannel Way = "channel"
)

var ways = []Way{ByDesktop, ByNtfy, ByMail, ByChannel}

// An Outcome is what became of a notice. Without a Failure, it was sent.
type Outcome struct {
	Way     Way
	Failure string
}

// sendTime bounds one attempt.
const sendTime = 15 * time.Second

// Test sends a notice in each way that the person has turned on.
func (n *Notices) Test(ctx context.Context, who org.Actor) (outcomes []Outcome, err error) {
	if err := who.MustBeHuman("send a notice"); err != nil {
		return nil, err
	}
	s, err := n.settings(ctx, n.DB.Read, who)
	if err != nil {
		return nil, err
	}
	for _, way := range ways {
		if s.uses(way) {
			o := Outcome{Way: way}
			if err := n.send(ctx, s, way, Message{"This is a test. A waiting card will be announced like this.", n.URL + "/approvals"}); err != nil {
				o.Failure = strings.TrimSuffix(err.Error(), ".")
			}
			outcomes = append(outcomes, o)
		}
	}
	if len(outcomes) == 0 {
		return nil, fault.Invalid("no kind of notice is turned on").WithHint("Choose a channel, or save the address of an ntfy topic.")
	}
	return outcomes, nil
}

func (n *Notices) send(ctx context.Context, s wishes, way Way, m Message) error {
	ctx, cancel := context.WithTimeout(ctx, sendTime)
	defer cancel()
	if way == ByDesktop {
		return n.Desktop(ctx, m)
	}
	if to := s.target(way); !to.IsZero() { // only a test; the rest is queued
		return n.Outbox.Try(ctx, to, m.Text, strings.TrimPrefix(m.Link, n.URL))
	}
	return n.push(ctx, s.stored, m)
}
