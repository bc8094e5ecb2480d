package notice

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"remit/internal/account/org"
	"remit/internal/automation/deliver"
	"remit/internal/lib/fault"
	"remit/internal/storage/store"
)

// When says which cards are announced on the desktop or by e-mail. Failures are, unless it is Never.
type When string

// The choices.
const (
	Never    When = "off"
	External When = "external" // those that hold an external agent, whose terminal only seems to hang
	Lasting  When = "lasting"  // those that wait an hour or longer, as the cards of unattended runs do
	Always   When = "all"
)

// Settings are one person's.
type Settings struct {
	// HasDesktop is set for the person whose machine the server runs on: its owner.
	HasDesktop bool
	Desktop    When
	NtfyURL    string
	HasToken   bool
	// HasMail is set if there is a mail server, and the person has an address.
	HasMail   bool
	Mail      When
	ChannelID string
	// Alerts holds the latest notices of failures, whichever ways they went.
	Alerts []deliver.Alert
	// Failed holds the ways in which the latest notice did not arrive.
	Failed []Outcome
}

// A Change holds the settings that are to change.
type Change struct {
	Desktop *When
	NtfyURL *string // empty turns pushes off
	Token   *string // empty removes it
	Mail    *When
	Channel *string // its name or id; empty for none
}

func (n *Notices) hasDesktop(who org.Actor) bool { return n.desktop && who.Role == org.Owner }

// wishes are a person's settings, without the ways that are closed now. The zero value uses none.
type wishes struct {
	stored
	email string // empty without a mail server
}

// wishesOf returns a person with their wishes. One who has been deactivated has none.
func (n *Notices) wishesOf(ctx context.Context, q store.Querier, personID string) (org.Actor, wishes, error) {
	who, err := org.AgentOf(ctx, q, personID)
	if fault.Is(err, "deactivated") {
		return org.Actor{}, wishes{}, nil
	}
	if err != nil {
		return org.Actor{}, wishes{}, err
	}
	w, err := n.settings(ctx, q, who)
	return who, w, err
}

func (n *Notices) settings(ctx context.Context, q store.Querier, who org.Actor) (wishes, error) {
	s, err := on(q).getSettings(ctx, who.ID)
	if store.Missing(err) {
		s = stored{PersonID: who.ID, Desktop: External, Mail: Lasting}
	} else if err != nil {
		return wishes{}, fmt.Errorf("reading where notices go: %w", err)
	}
	w := wishes{stored: s}
	if !n.hasDesktop(who) {
		w.Desktop = Never
	}
	if w.ChannelID != "" {
		if _, err := deliver.FindChannel(ctx, q, w.ChannelID); fault.Is(err, "not_found") {
			w.ChannelID = ""
		}
	}
	hasMail, err := deliver.HasMail(ctx, q)
	if err != nil {
		return wishes{}, err
	}
	if hasMail {
		w.email = who.Email
	}
	return w, nil
}

func (w wishes) uses(way Way) bool {
	switch way {
	case ByNtfy:
		return w.NtfyURL != ""
	case ByDesktop:
		return w.Desktop == External || w.Desktop == Always
	}
	return w.queues(way)
}

// queues reports whether a way is on, and goes through the outbox.
func (w wishes) queues(way Way) bool { return !w.target(way).IsZero() }

// target returns where a way leads, if it is on and goes through the outbox.
func (w wishes) target(way Way) deliver.Target {
	switch {
	case way == ByMail && w.Mail != Never:
		return deliver.Target{Email: w.email}
	case way == ByChannel:
		return deliver.Target{Channel: w.ChannelID}
	}
	return deliver.Target{}
}

// purpose ties a token to its person and its server.
func (s stored) purpose() string {
	u, _ := url.Parse(s.NtfyURL)
	u = cmp.Or(u, new(url.URL))
	return "ntfy " + s.PersonID + " " + u.Scheme + "://" + u.Host
}

// Get returns the person's settings. An agent gets none, since a topic's name is its password.
func (n *Notices) Get(ctx context.Context, who org.Actor) (Settings, error) {
	if err := who.MustBeHuman("see where notices go"); err != nil {
		return Settings{}, err
	}
	s, err := n.settings(ctx, n.db.Read, who)
	if err != nil {
		return Settings{}, err
	}
	alerts, err := deliver.Alerts(ctx, n.db.Read, who.ID)
	if err != nil {
		return Settings{}, fmt.Errorf("reading the latest notices: %w", err)
	}
	shown := Settings{
		HasDesktop: n.hasDesktop(who), Desktop: s.Desktop,
		NtfyURL: s.NtfyURL, HasToken: s.SealedToken != "",
		HasMail: s.email != "", Mail: s.Mail,
		ChannelID: s.ChannelID, Alerts: alerts,
	}
	for _, way := range ways {
		failure, err := on(n.db.Read).lastFailure(ctx, lastFailureParams{who.ID, way})
		if err != nil && !store.Missing(err) {
			return Settings{}, fmt.Errorf("reading how the last notice went: %w", err)
		}
		if failure != "" && s.uses(way) {
			shown.Failed = append(shown.Failed, Outcome{way, failure})
		}
	}
	return shown, nil
}

// Configure changes the person's settings.
func (n *Notices) Configure(ctx context.Context, who org.Actor, c Change) error {
	if err := who.MustBeHuman("change where notices go"); err != nil {
		return err
	}
	return n.db.Write(ctx, func(tx *store.Tx) error {
		s, err := n.settings(ctx, tx, who)
		if err != nil {
			return err
		}
		if err := n.setDesktop(&s.stored, who, c); err != nil {
			return err
		}
		if err := n.setNtfy(&s.stored, c); err != nil {
			return err
		}
		if err := setQueued(ctx, tx, &s.stored, c); err != nil {
			return err
		}
		pushes := "no pushes"
		if u, _ := url.Parse(s.NtfyURL); s.NtfyURL != "" { // it has been checked
			pushes = "pushes to " + u.Host
		}
		org.Announce(ctx, tx, who.Act("notices.set", "", who.ID, "Set their notices: desktop "+string(s.Desktop)+", "+pushes+"."))
		return on(tx).putSettings(ctx, putSettingsParams(s.stored))
	})
}

func (n *Notices) setDesktop(s *stored, who org.Actor, c Change) error {
	if c.Desktop != nil {
		s.Desktop = *c.Desktop
	}
	if !slices.Contains([]When{Never, External, Always}, s.Desktop) {
		return fault.Invalid("%q is no choice for the desktop: use off, external or all", s.Desktop)
	}
	if s.Desktop != Never && !n.hasDesktop(who) {
		return fault.Invalid("only the owner gets notices on the desktop of the server's machine").WithHint("Use ntfy instead.")
	}
	return nil
}

func (n *Notices) setNtfy(s *stored, c Change) error {
	old := *s
	if c.NtfyURL != nil {
		address, err := topicURL(*c.NtfyURL)
		if err != nil {
			return err
		}
		s.NtfyURL = address
	}
	token := ""
	if c.Token != nil {
		token = strings.TrimSpace(*c.Token)
	}
	switch {
	case token != "" && s.NtfyURL == "":
		return fault.Invalid("a token needs the address of its topic")
	case len(token) > maxField || !httpguts.ValidHeaderFieldValue(token):
		return fault.Invalid("the token must be one line of at most %d bytes", maxField)
	case token != "":
		s.SealedToken = n.vault.Seal(token, s.purpose())
	case c.Token != nil || s.NtfyURL == "":
		s.SealedToken = ""
	case s.SealedToken != "" && s.purpose() != old.purpose():
		return fault.Invalid("the stored token is never sent to another server").
			WithHint("Enter the new server's token, or remove the old one.")
	}
	return nil
}

// setQueued sets the ways that go through the outbox.
func setQueued(ctx context.Context, q store.Querier, s *stored, c Change) error {
	if c.Mail != nil {
		s.Mail = *c.Mail
	}
	if !slices.Contains([]When{Never, Lasting, Always}, s.Mail) {
		return fault.Invalid("%q is no choice for e-mail: use off, lasting or all", s.Mail)
	}
	if c.Channel != nil {
		s.ChannelID = *c.Channel
	}
	if s.ChannelID == "" {
		return nil
	}
	channel, err := deliver.FindChannel(ctx, q, s.ChannelID)
	if err != nil {
		return err
	}
	s.ChannelID = channel.ID
	return nil
}

const maxField = 1000

// topicURL takes an address as ntfy's apps show it too, without a scheme.
func topicURL(typed string) (string, error) {
	typed = strings.TrimRight(strings.TrimSpace(typed), "/")
	if typed == "" {
		return "", nil
	}
	if !strings.Contains(typed, "://") {
		typed = "https://" + typed
	}
	u, err := url.Parse(typed)
	if err != nil || len(typed) > maxField || strings.ContainsAny(typed, "?# ") || !namesTopic(u) {
		return "", fault.Invalid("the address must name an ntfy server and a topic, with no password or query").
			WithHint("It looks like https://ntfy.sh/a-name-that-nobody-can-guess.")
	}
	return u.String(), nil
}

func namesTopic(u *url.URL) bool {
	isWeb := u.Scheme == "http" || u.Scheme == "https"
	return isWeb && u.Hostname() != "" && u.Path != "" && u.User == nil
}
