// Package notice tells people that a card waits for them or that something has failed: on
// the desktop, by ntfy, by e-mail or in a channel. It decides who hears of what, and when.
// Package deliver words each notice, checks it and sends it.
package notice

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"remit/internal/account/org"
	"remit/internal/automation/deliver"
	"remit/internal/lib/fault"
	"remit/internal/lib/vault"
	"remit/internal/storage/store"
)

// Notices tells people of the cards that wait for them.
type Notices struct {
	db      *store.DB
	vault   *vault.Vault
	url     string
	outbox  *deliver.Outbox
	desktop bool
	backoff time.Duration
}

// A Config holds what Notices needs.
type Config struct {
	DB     *store.DB
	Vault  *vault.Vault
	URL    string // of the server, as people reach it
	Outbox *deliver.Outbox
	// Desktop is set if the server's machine has a desktop that is its owner's.
	Desktop bool
	// Backoff is the first wait before a push is tried again, unless its server names one. With 0 it is two seconds.
	Backoff time.Duration
}

// New returns the operations on notices. Cards are announced while Follow runs.
func New(c Config) *Notices {
	return &Notices{
		db: c.DB, vault: c.Vault, url: c.URL, outbox: c.Outbox, desktop: c.Desktop, backoff: cmp.Or(c.Backoff, 2*time.Second),
	}
}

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
func (n *Notices) Test(ctx context.Context, who org.Actor) ([]Outcome, error) {
	if err := who.MustBeHuman("send a notice"); err != nil {
		return nil, err
	}
	s, err := n.settings(ctx, n.db.Read, who)
	if err != nil {
		return nil, err
	}
	var outcomes []Outcome
	for _, way := range ways {
		if s.uses(way) {
			o := Outcome{Way: way}
			if err := n.send(ctx, s, way, deliver.TestNotice()); err != nil {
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

func (n *Notices) send(ctx context.Context, s wishes, way Way, m deliver.Notice) error {
	ctx, cancel := context.WithTimeout(ctx, sendTime)
	defer cancel()
	if way == ByDesktop {
		return n.outbox.Show(ctx, m)
	}
	if s.queues(way) { // only a test comes here
		return n.outbox.Try(ctx, s.target(way), m)
	}
	topic := deliver.Topic{URL: s.NtfyURL}
	if s.SealedToken != "" {
		token, err := n.vault.Open(s.SealedToken, s.purpose())
		if err != nil {
			return fmt.Errorf("the token must be entered again: %w", err)
		}
		topic.Token = token
	}
	return n.outbox.Push(ctx, topic, m)
}
