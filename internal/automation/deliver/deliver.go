// Package deliver sends results, notices and sign-in links: by e-mail, to Mattermost, to Slack,
// to signed webhooks, by ntfy and to the desktop.
//
// What is queued is a row, and goes out at least once, under an id that stays the same (work.go).
// All of it passes one check for personal data on its way (exit.go), and only notice.go words a notice.
package deliver

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"remit/internal/account/org"
	"remit/internal/lib/fault"
	"remit/internal/lib/netguard"
	"remit/internal/lib/text"
	"remit/internal/lib/vault"
	"remit/internal/storage/audit"
	"remit/internal/storage/feed"
	"remit/internal/storage/store"
	"remit/internal/work/run"
)

// An Outbox sends what leaves Remit for a person or a channel.
type Outbox struct {
	db      *store.DB
	vault   *vault.Vault
	url     string
	network netguard.Network
	backoff time.Duration
	now     func() time.Time

	wake chan struct{} // tells Work that something has been queued
}

// A Config holds what an Outbox needs.
type Config struct {
	DB      *store.DB
	Vault   *vault.Vault
	URL     string // of the server, as people reach it
	Network netguard.Network
	// Backoff is the wait after the first failed attempt, or 0 for two seconds. It triples each time.
	Backoff time.Duration
	// Now is the clock that limits how often a person hears of lost results.
	Now func() time.Time
}

// NewOutbox returns an outbox. What is queued goes out while Work runs.
func NewOutbox(c Config) *Outbox {
	return &Outbox{
		db: c.DB, vault: c.Vault, url: c.URL, network: c.Network, backoff: cmp.Or(c.Backoff, 2*time.Second), now: c.Now,
		wake: make(chan struct{}, 1),
	}
}

// A State is how far a delivery has come.
type State string

// The states. The last four are ends.
const (
	Pending   State = "pending"
	Sending   State = "sending"
	Sent      State = "sent"
	Failed    State = "failed"
	Blocked   State = "blocked"
	Withdrawn State = "withdrawn" // its source was deleted
)

// A Purpose says what a delivery carries.
type Purpose string

// The purposes.
const (
	ForResult Purpose = "result"
	ForNotice Purpose = "notice"
	ForSignIn Purpose = "link"
	ForTest   Purpose = "test"
)

// A Target is an e-mail address, or a channel's id. The zero value is nowhere.
type Target struct {
	Email   string `json:"email,omitempty"`
	Channel string `json:"channel,omitempty"`
}

// IsZero reports whether the target is nowhere.
func (t Target) IsZero() bool { return t == Target{} }

// A Message is what is sent. Its Subject and Text may be a model's.
type Message struct {
	From    Source // of a result
	Subject string
	Text    string
	Path    string // of the page that shows it, such as /c/ID
}

// CheckTarget checks a recipient as a person typed it, a channel by name or id, and returns it as it should be stored.
func CheckTarget(ctx context.Context, q store.Querier, who org.Actor, t Target) (Target, error) {
	if t.IsZero() {
		return t, nil
	}
	if err := who.MustBeHuman("set a recipient"); err != nil {
		return Target{}, err
	}
	if t.Email != "" && t.Channel != "" {
		return Target{}, fault.Invalid("a result goes to an e-mail address or to a channel, not to both")
	}
	if t.Channel != "" {
		c, err := FindChannel(ctx, q, t.Channel)
		if err != nil {
			return Target{}, err
		}
		return Target{Channel: c.ID}, nil
	}
	address, err := cleanAddress(t.Email)
	if err != nil {
		return Target{}, err
	}
	if _, err := mailServer(ctx, q); err != nil {
		return Target{}, err
	}
	return Target{Email: address}, nil
}

// Queue adds a run's result to the outbox. Nothing about the target makes that fail.
// Whether it may go there is decided when it leaves.
func (o *Outbox) Queue(ctx context.Context, tx *store.Tx, runID string, to Target, m Message) error {
	if to.IsZero() {
		return nil
	}
	r, err := run.Get(ctx, tx, runID)
	if err != nil {
		return err
	}
	d := o.draft(ForResult, r.ActorID, to, m)
	d.RunID, d.SourceID, d.Source = r.ID, m.From.ID, m.From.words()
	d.PersonalData, err = personal(ctx, tx, r, m)
	if err != nil {
		return err
	}
	if err := o.insert(ctx, tx, &d); err != nil {
		return err
	}
	return o.changed(ctx, tx, d, "")
}

// Tell adds a notice for a person to the outbox.
func (o *Outbox) Tell(ctx context.Context, tx *store.Tx, personID string, to Target, n Notice) error {
	return o.insert(ctx, tx, new(o.draftNotice(personID, to, n)))
}

func (o *Outbox) draftNotice(personID string, to Target, n Notice) Delivery {
	return o.draft(ForNotice, personID, to, Message{Subject: n.text, Text: n.text, Path: n.path})
}

// MailLink queues an invitation or a reset link, and reports false if there is no mail server.
func (o *Outbox) MailLink(ctx context.Context, tx *store.Tx, by org.Actor, p org.OneTimeLink) (bool, error) {
	hasMail, err := HasMail(ctx, tx)
	if err != nil {
		return false, err
	}
	if !hasMail {
		return false, nil
	}
	m := Message{Subject: "Your invitation to Remit", Text: by.Name + " has invited you to Remit."}
	if p.Kind == org.Reset {
		m.Subject = "Choose a new password for Remit"
		m.Text = by.Name + " has made a link with which you can reset your password."
	}
	until := p.ExpiresAt.UTC().Format("2 January 2006, 15:04 MST")
	m.Text += " Choose your password here:\n\n" + p.URL(o.url) + "\n\nThe link works once, until " + until + "."
	d := o.draft(ForSignIn, p.Person.ID, Target{Email: p.Person.Email}, m)
	if err := o.insert(ctx, tx, &d); err != nil {
		return false, err
	}
	return true, nil
}

// maxText bounds what is sent of a result. The whole stays behind its link.
const maxText = 256 << 10

func (o *Outbox) draft(purpose Purpose, personID string, to Target, m Message) Delivery {
	d := Delivery{
		ID: store.NewID("dlv"), PersonID: personID, Purpose: purpose, Email: to.Email, ChannelID: to.Channel, Recipient: to.Email,
		Subject: subjectOf(m.Subject), State: Pending, CreatedAt: store.Now(), DueAt: store.Now(),
	}
	if m.Path != "" {
		d.Link = o.url + m.Path
	}
	d.SealedText = o.vault.Seal(text.Cut(text.Storable(m.Text), maxText), d.ID)
	return d
}

func subjectOf(s string) string { return text.Line(text.Shorten(text.Storable(s), 150)) }

func (o *Outbox) insert(ctx context.Context, tx *store.Tx, d *Delivery) error {
	if d.ChannelID != "" {
		c, err := on(tx).findChannel(ctx, d.ChannelID)
		switch {
		case store.Missing(err):
			d.Recipient = "a deleted channel"
		case err != nil:
			return fmt.Errorf("reading a delivery's channel: %w", err)
		default:
			d.Recipient = c.Name
		}
	}
	if err := on(tx).insertDelivery(ctx, insertDeliveryParams(*d)); err != nil {
		return fmt.Errorf("queueing a delivery: %w", err)
	}
	tx.After(o.nudge)
	return nil
}

// changed shows a result's new state on its run. An end is audited, and the owner hears of a bad one.
// For a blocked one, found says where the personal data is.
func (o *Outbox) changed(ctx context.Context, tx *store.Tx, d Delivery, found string) error {
	if d.Purpose != ForResult {
		return nil
	}
	r, err := run.Get(ctx, tx, d.RunID)
	if err != nil {
		return err
	}
	feed.Append(ctx, tx, r.Event(feed.Delivery, d.ID, string(d.State)))
	if d.EndedAt.IsZero() {
		return nil
	}
	audit.Record(ctx, tx, audit.Act{
		Actor: audit.System, Action: "delivery." + string(d.State), WorkspaceID: r.WorkspaceID, Subject: d.ID,
		Summary: d.withoutContent().Words(),
	})
	if d.State == Sent || d.State == Withdrawn {
		return nil
	}
	return o.notifyOfLoss(ctx, tx, d, found)
}
