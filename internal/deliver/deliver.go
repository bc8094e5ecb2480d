// Package deliver sends results, notices and sign-in links by e-mail, to
// Mattermost, to Slack and to signed webhooks. What is queued is a row, and
// goes out at least once, under an id that stays the same.
package deliver

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"remit/internal/audit"
	"remit/internal/fault"
	"remit/internal/feed"
	"remit/internal/netguard"
	"remit/internal/org"
	"remit/internal/run"
	"remit/internal/store"
	"remit/internal/text"
	"remit/internal/vault"
)

// An Outbox keeps the mail server's settings and the channels, and sends what is queued.
type Outbox struct {
	DB      *store.DB
	Vault   *vault.Vault
	URL     string // of the server, as people reach it
	Network netguard.Network
	// Backoff is the wait after the first failed attempt. It triples each time.
	Backoff time.Duration

	once sync.Once
	wake chan struct{}
}

// A State is how far a delivery has come.
type State string

// The states. The last three are ends.
const (
	Pending State = "pending"
	Sending State = "sending"
	Sent    State = "sent"
	Failed  State = "failed"
	Blocked State = "blocked"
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

// A Message is what is sent. Its Text may be a model's.
type Message struct {
	Subject string // the name of the task or agent
	Text    string
	Path    string // of the page that shows it, such as /c/ID
}

// CheckTarget checks a recipient as a person typed it, a channel by name or id, and returns it as it should be stored.
func CheckTarget(ctx context.Context, q store.Querier, who org.Actor, t Target) (Target, error) {
	if t.IsZero() {
		return t, nil
	}
	if err := who.MustBeHuman("set a recipient"); err != nil {
		return t, err
	}
	switch {
	case t.Email != "" && t.Channel != "":
		return t, fault.Invalid("a result goes to an e-mail address or to a channel, not to both")
	case t.Channel != "":
		c, err := FindChannel(ctx, q, t.Channel)
		return Target{Channel: c.ID}, err
	}
	address, err := cleanAddress(t.Email)
	if err == nil {
		_, err = mailServer(ctx, q)
	}
	return Target{Email: address}, err
}

// Queue adds a run's result to the outbox. If the rules on personal data block it, it is
// stored as blocked and the run's owner is told. Nothing about the target makes it fail.
func (o *Outbox) Queue(ctx context.Context, tx *store.Tx, runID string, to Target, m Message) error {
	r, err := run.Get(ctx, tx, runID)
	if err != nil || to.IsZero() {
		return err
	}
	d := o.draft(ForResult, r.ActorID, to, m)
	d.RunID = r.ID
	if d.PersonalData, err = personal(ctx, tx, r, m); err != nil {
		return err
	}
	if d.Detail, err = Blocks(ctx, tx, to, d.PersonalData); err != nil {
		return err
	}
	if d.Detail != "" {
		d.State, d.SealedText, d.EndedAt = Blocked, "", d.CreatedAt
	}
	if err := o.insert(ctx, tx, &d); err != nil {
		return err
	}
	return o.changed(ctx, tx, d)
}

// Tell adds a notice for a person to the outbox.
func (o *Outbox) Tell(ctx context.Context, tx *store.Tx, personID string, to Target, notice, path string) error {
	return o.insert(ctx, tx, new(o.draft(ForNotice, personID, to, Message{notice, notice, path})))
}

// MailPass queues an invitation or a reset link, and reports false if there is no mail server.
func (o *Outbox) MailPass(ctx context.Context, tx *store.Tx, by org.Actor, p org.Pass) (bool, error) {
	if has, err := HasMail(ctx, tx); !has {
		return false, err
	}
	m := Message{Subject: "Your invitation to Remit", Text: by.Name + " has invited you to Remit."}
	if p.Kind == org.Reset {
		m = Message{Subject: "Choose a new password for Remit", Text: by.Name + " has made a link with which you can reset your password."}
	}
	m.Text += " Choose your password here:\n\n" + p.URL(o.URL) + "\n\nThe link works once, until " + p.ExpiresAt.UTC().Format("2 January 2006, 15:04 MST") + "."
	return true, o.insert(ctx, tx, new(o.draft(ForSignIn, p.Person.ID, Target{Email: p.Person.Email}, m)))
}

// maxText bounds what is sent of a result. The whole stays behind its link.
const maxText = 256 << 10

func (o *Outbox) draft(purpose Purpose, personID string, to Target, m Message) Delivery {
	d := Delivery{
		ID: store.NewID("dlv"), PersonID: personID, Purpose: purpose, Email: to.Email, ChannelID: to.Channel, Recipient: to.Email,
		Subject: text.Line(text.Shorten(text.Storable(m.Subject), 150)), State: Pending, CreatedAt: store.Now(), DueAt: store.Now(),
	}
	if m.Path != "" {
		d.Link = o.URL + m.Path
	}
	d.SealedText = o.Vault.Seal(text.Cut(text.Storable(m.Text), maxText), d.ID)
	return d
}

func (o *Outbox) insert(ctx context.Context, tx *store.Tx, d *Delivery) error {
	if d.ChannelID != "" {
		c, err := on(tx).findChannel(ctx, d.ChannelID)
		if d.Recipient = c.Name; store.Missing(err) {
			d.Recipient = "a deleted channel"
		} else if err != nil {
			return err
		}
	}
	tx.After(o.nudge)
	return on(tx).insertDelivery(ctx, insertDeliveryParams(*d))
}

// changed shows a result's new state on its run. An end is audited, and the owner hears of a bad one.
func (o *Outbox) changed(ctx context.Context, tx *store.Tx, d Delivery) error {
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
		Actor: audit.System, Action: "delivery." + string(d.State), WorkspaceID: r.WorkspaceID, Subject: d.ID, Summary: d.Words(),
	})
	notice := "The result of “" + d.Subject + "” could not be delivered."
	switch d.State {
	case Sent:
		return nil
	case Blocked:
		notice = "The result of “" + d.Subject + "” was not delivered, since its run met personal data."
	}
	return Notify(ctx, tx, []string{d.PersonID}, notice, "/settings/deliveries")
}

// Words says where the delivery stands, in a sentence or two.
func (d Delivery) Words() string {
	switch {
	case d.State == Sent:
		return "Sent to " + d.Recipient + "."
	case d.Lost():
		return "Not sent to " + d.Recipient + ". " + d.Detail
	case d.Detail != "":
		return "Will be sent to " + d.Recipient + " again. " + d.Detail
	}
	return "On its way to " + d.Recipient + "."
}

// Lost reports whether it has not been sent, and will not be.
func (d Delivery) Lost() bool { return d.State == Blocked || d.State == Failed }

// Losses words those of some deliveries that are lost, or is empty.
func Losses(all []Delivery) string {
	lost := slices.DeleteFunc(slices.Clone(all), func(d Delivery) bool { return !d.Lost() })
	switch len(lost) {
	case 0:
		return ""
	case 1:
		return lost[0].Words()
	}
	return fmt.Sprintf("%d deliveries have failed. %s", len(lost), lost[0].Words())
}

// OfRun returns a run's deliveries, the oldest first.
func OfRun(ctx context.Context, q store.Querier, runID string) ([]Delivery, error) {
	return on(q).deliveriesOfRun(ctx, runID)
}

// List returns the person's deliveries or, for an admin, everyone's, the latest first.
func (o *Outbox) List(ctx context.Context, who org.Actor, page store.Page) (store.List[Delivery], error) {
	if err := who.MustBeHuman("list deliveries"); err != nil {
		return store.List[Delivery]{}, err
	}
	at, id, err := page.BeforeTime()
	if err != nil {
		return store.List[Delivery]{}, err
	}
	whose := who.ID
	if who.IsAdmin() {
		whose = ""
	}
	rows, err := on(o.DB.Read).deliveriesBefore(ctx, deliveriesBeforeParams{whose, at, id, page.Rows()})
	return store.Paged(page, rows, func(d Delivery) (int64, string) { return d.CreatedAt.UnixMilli(), d.ID }), err
}
