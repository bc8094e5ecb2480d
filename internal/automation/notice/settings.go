package notice

import (
	"cmp"
	"context"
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

func (n *Notices) settings(ctx context.Context, q store.Querier, who org.Actor) (w wishes, err error) {
	w.stored, err = on(q).getSettings(ctx, who.ID)
	if store.Missing(err) {
		w.stored = stored{PersonID: who.ID, Desktop: External, Mail: Lasting}
	} else if err != nil {
		return w, err
	}
	if !n.hasDesktop(who) {
		w.Desktop = Never
	}
	if w.ChannelID != "" {
		if _, err := deliver.FindChannel(ctx, q, w.ChannelID); fault.Is(err, "not_found") {
			w.ChannelID = ""
		}
	}
	hasMail, err := deliver.HasMail(ctx, q)
	if hasMail {
		w.email = who.Email
	}
	return w, err
}

func (w wishes) uses(way Way) bool {
	switch way {
	case ByNtfy:
		return w.NtfyURL != ""
	case ByDesktop:
		return w.Desktop == External || w.Desktop == Always
	}
	return !w.target(way).IsZero()
}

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
	shown := Settings{HasDesktop: n.hasDesktop(who), Desktop: s.Desktop, NtfyURL: s.NtfyURL, HasToken: s.SealedToken != ""}
	shown.HasMail = s.email != ""
	shown.Mail = s.Mail
	shown.ChannelID = s.ChannelID
	shown.Alerts, err = deliver.Alerts(ctx, n.db.Read, who.ID)
	if err != nil {
		return shown, err
	}
	for _, way := range ways {
		failure, err := on(n.db.Read).lastFailure(ctx, lastFailureParams{who.ID, way})
		if err != nil && !store.Missing(err) {
			return shown, err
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
		if err == nil {
			err = cmp.Or(n.apply(&s.stored, who, c), c.applyQueued(ctx, tx, &s.stored))
		}
		if err != nil {
			return err
		}
		summary := "Set their notices: desktop " + string(s.Desktop) + ", no pushes."
		if u, _ := url.Parse(s.NtfyURL); s.NtfyURL != "" {
			summary = "Set their notices: desktop " + string(s.Desktop) + ", pushes to " + u.Host + "."
		}
		org.Announce(ctx, tx, who.Act("notices.set", "", who.ID, summary))
		return on(tx).putSettings(ctx, putSettingsParams(s.stored))
	})
}

func (n *Notices) apply(s *stored, who org.Actor, c Change) (err error) {
	old := *s
	s.Desktop = *cmp.Or(c.Desktop, &s.Desktop)
	switch {
	case !slices.Contains([]When{Never, External, Always}, s.Desktop):
		return fault.Invalid("%q is no choice for the desktop: use off, external or all", s.Desktop)
	case s.Desktop != Never && !n.hasDesktop(who):
		return fault.Invalid("only the owner gets notices on the desktop of the server's machine").WithHint("Use ntfy instead.")
	}
	if c.NtfyURL != nil {
		s.NtfyURL, err = topicURL(*c.NtfyURL)
		if err != nil {
			return err
		}
	}
	switch token := strings.TrimSpace(*cmp.Or(c.Token, new(""))); {
	case token != "" && s.NtfyURL == "":
		return fault.Invalid("a token needs the address of its topic")
	case len(token) > maxField || !httpguts.ValidHeaderFieldValue(token):
		return fault.Invalid("the token must be one line of at most %d bytes", maxField)
	case token != "":
		s.SealedToken = n.vault.Seal(token, s.purpose())
	case c.Token != nil || s.NtfyURL == "":
		s.SealedToken = ""
	case s.SealedToken != "" && s.purpose() != old.purpose():
		return fault.Invalid("the stored token is never sent to another server").WithHint("Enter the new server's token, or remove the old one.")
	}
	return nil
}

// applyQueued sets the ways that go through the outbox.
func (c Change) applyQueued(ctx context.Context, q store.Querier, s *stored) error {
	s.Mail = *cmp.Or(c.Mail, &s.Mail)
	if !slices.Contains([]When{Never, Lasting, Always}, s.Mail) {
		return fault.Invalid("%q is no choice for e-mail: use off, lasting or all", s.Mail)
	}
	s.ChannelID = *cmp.Or(c.Channel, &s.ChannelID)
	if s.ChannelID == "" {
		return nil
	}
	channel, err := deliver.FindChannel(ctx, q, s.ChannelID)
	s.ChannelID = channel.ID
	return err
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
	if err != nil || len(typed) > maxField || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" || u.Path == "" || u.User != nil || strings.ContainsAny(typed, "?# ") {
		return "", fault.Invalid("the address must name an ntfy server and a topic, with no password or query").
			WithHint("It looks like https://ntfy.sh/a-name-that-nobody-can-guess.")
	}
	return u.String(), nil
}
