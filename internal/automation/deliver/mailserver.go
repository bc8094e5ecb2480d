package deliver

import (
	"cmp"
	"context"
	"fmt"
	"net/mail"
	"net/netip"
	"slices"
	"strings"

	"remit/internal/account/org"
	"remit/internal/lib/fault"
	"remit/internal/lib/netguard"
	"remit/internal/storage/store"
)

// Security is how the connection to the mail server is protected.
type Security string

// The choices.
const (
	StartTLS Security = "starttls"
	TLS      Security = "tls"
	Plain    Security = "none"
)

var usualPorts = map[Security]int64{StartTLS: 587, TLS: 465, Plain: 25}

// MailSettings are what an admin enters for the mail server.
type MailSettings struct {
	Host     string
	Port     int64    // 0 for the usual one
	Security Security // StartTLS if empty
	Username string
	Password string // empty keeps the stored one
	Sender   string
}

const codeNoMail = "no_mail_server"

func mailServer(ctx context.Context, q store.Querier) (MailServer, error) {
	s, err := on(q).getMailServer(ctx)
	if store.Missing(err) {
		return MailServer{}, fault.Conflict(codeNoMail, "no mail server is set up").
			WithHint("An admin can add one under Settings, Delivery.")
	}
	if err != nil {
		return MailServer{}, later{error: err}
	}
	return s, nil
}

// HasMail reports whether a mail server is set up.
func HasMail(ctx context.Context, q store.Querier) (bool, error) {
	_, err := mailServer(ctx, q)
	if fault.Is(err, codeNoMail) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return true, nil
}

// purpose ties a password to its server and its account.
func (s MailServer) purpose() string { return "smtp " + s.Host + " " + s.Username }

// MailServer returns the settings, for an admin. Their Host is empty if there are none.
func (o *Outbox) MailServer(ctx context.Context, who org.Actor) (MailServer, error) {
	if err := who.MustAdminister("see the mail server's settings"); err != nil {
		return MailServer{}, err
	}
	s, err := on(o.db.Read).getMailServer(ctx)
	if store.Missing(err) {
		return MailServer{Security: StartTLS}, nil
	}
	if err != nil {
		return MailServer{}, fmt.Errorf("reading the mail server's settings: %w", err)
	}
	return s, nil
}

// SetMailServer stores the settings, for an admin. That permits the server's address, for mail only.
func (o *Outbox) SetMailServer(ctx context.Context, who org.Actor, in MailSettings) error {
	old, err := o.MailServer(ctx, who)
	if err != nil {
		return err
	}
	s, err := in.check()
	if err != nil {
		return err
	}
	switch {
	case s.Username == "" && in.Password != "":
		return fault.Invalid("a password needs its user name")
	case s.Username == "":
	case in.Password != "":
		s.SealedPassword = o.vault.Seal(in.Password, s.purpose())
	case s.purpose() == old.purpose():
		s.SealedPassword = old.SealedPassword
	default:
		return fault.Invalid("the password of %s at %s is missing", s.Username, s.Host).
			WithHint("A stored one is never sent to another server or account.")
	}
	return o.db.Write(ctx, func(tx *store.Tx) error {
		record(ctx, tx, who, "mail.set", "", "Set the mail server to "+s.Host+".")
		return on(tx).putMailServer(ctx, putMailServerParams(s))
	})
}

func (in MailSettings) check() (MailServer, error) {
	s := MailServer{
		ID: 1, Host: strings.ToLower(strings.TrimSpace(in.Host)), Security: cmp.Or(in.Security, StartTLS),
		Username: strings.TrimSpace(in.Username), Sender: strings.TrimSpace(in.Sender),
	}
	s.Port = cmp.Or(in.Port, usualPorts[s.Security])
	_, badSender := mail.ParseAddress(s.Sender)
	tooLong := len(s.Host)+len(s.Username)+len(in.Password)+len(s.Sender) > 4<<10
	isLocal := slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, s.Host)
	switch {
	case usualPorts[s.Security] == 0:
		return s, fault.Invalid("%q is no kind of security: use starttls, tls or none", s.Security)
	case !isHost(s.Host):
		return s, fault.Invalid("%q is not a host", in.Host).WithHint("Give a name such as smtp.example.com, and the port apart.")
	case s.Port < 1 || s.Port > 65535:
		return s, fault.Invalid("the port is from 1 to 65535")
	case badSender != nil:
		return s, fault.Invalid("%q is not a sender", in.Sender).WithHint("Write remit@example.com, or Remit <remit@example.com>.")
	case tooLong || strings.ContainsAny(s.Username+s.Sender, "\x00\r\n"):
		return s, fault.Invalid("each of the mail server's settings is one short line")
	case s.Security == Plain && s.Username != "" && !isLocal:
		return s, fault.Invalid("a password is not sent unencrypted to another machine").WithHint("Choose starttls or tls.")
	}
	return s, nil
}

// isHost reports whether a word is a name or an address, without a port, and no range.
func isHost(word string) bool {
	if _, err := netguard.Parse([]string{word}); err != nil {
		return false
	}
	_, err := netip.ParseAddr(word)
	return err == nil || !strings.ContainsAny(word, ":/")
}

// RemoveMailServer forgets the settings, for an admin. The mails that are still to go fail.
func (o *Outbox) RemoveMailServer(ctx context.Context, who org.Actor) error {
	if err := who.MustAdminister("remove the mail server"); err != nil {
		return err
	}
	return o.db.Write(ctx, func(tx *store.Tx) error {
		record(ctx, tx, who, "mail.removed", "", "Removed the mail server.")
		if err := on(tx).deleteMailServer(ctx); err != nil {
			return fmt.Errorf("removing the mail server: %w", err)
		}
		return o.failMails(ctx, tx)
	})
}

// TestMail sends a test to that address or, if it is empty, to the admin's own.
func (o *Outbox) TestMail(ctx context.Context, who org.Actor, to string) error {
	if err := who.MustAdminister("test the mail server"); err != nil {
		return err
	}
	to, err := cleanAddress(cmp.Or(to, who.Email))
	if err != nil {
		return err
	}
	return o.Try(ctx, Target{Email: to}, Notice{text: "This is a test. Remit can send mail."})
}

// cleanAddress takes one address, also as mail programs copy it: with a name, or with mailto:.
func cleanAddress(typed string) (string, error) {
	a, err := mail.ParseAddress(strings.TrimPrefix(strings.TrimSpace(typed), "mailto:"))
	if err != nil || len(a.Address) > 254 || strings.ContainsAny(a.Address, " \"<>,;") || strings.Count(a.Address, "@") != 1 {
		return "", fault.Invalid("%q is not one e-mail address", typed).WithHint("It looks like name@example.com.")
	}
	return a.Address, nil
}

func record(ctx context.Context, tx *store.Tx, who org.Actor, action, subject, summary string) {
	org.Announce(ctx, tx, who.Act(action, "", subject, summary))
}
