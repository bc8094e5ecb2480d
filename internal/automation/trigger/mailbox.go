package trigger

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"remit/internal/account/org"
	"remit/internal/lib/fault"
	"remit/internal/lib/netguard"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
)

// A Mailbox is a folder on an IMAP server. Remit changes nothing in it.
type Mailbox struct {
	Host     string `json:"host"`
	Port     int    `json:"port"`
	Security string `json:"security"` // tls, starttls or none
	Username string `json:"username"`
	Folder   string `json:"folder"`
}

// visitLimit bounds one visit to a mailbox.
const visitLimit = 45 * time.Second

// imapPorts holds the usual port for each kind of security.
var imapPorts = map[string]int{"tls": 993, "starttls": 143, "none": 143}

func (m Mailbox) same(other Mailbox) bool {
	return m.Host == other.Host && m.Username == other.Username && m.Folder == other.Folder
}

func (m *Mailbox) tidy() error {
	m.Host = strings.ToLower(strings.TrimSpace(m.Host))
	m.Username = strings.TrimSpace(m.Username)
	m.Folder = cmp.Or(strings.TrimSpace(m.Folder), "INBOX")
	m.Security = cmp.Or(m.Security, "tls")
	usual, known := imapPorts[m.Security]
	m.Port = cmp.Or(m.Port, usual)
	switch {
	case m.Host == "" || m.Username == "":
		return fault.Invalid("a mailbox needs a host and a user name")
	case !known:
		return fault.Invalid("%q is not how a mailbox is secured: use tls, starttls or none", m.Security)
	case m.Port < 1 || m.Port > 65535:
		return fault.Invalid("a port is from 1 to 65535")
	}
	return nil
}

// purpose ties a password to its server, so that changing the address cannot send it to another.
func (t Trigger) purpose() string {
	m := t.Setup.Mailbox
	return fmt.Sprint(t.ID, " ", m.Host, " ", m.Port, " ", m.Security, " ", m.Username)
}

// connect tries a mailbox that is new or changed, and notes where its mail ends. Only what comes later starts runs.
func (ts *Triggers) connect(ctx context.Context, t *Trigger, was Mailbox, password string) error {
	if err := t.Setup.Mailbox.tidy(); err != nil {
		return err
	}
	if password == "" && t.Setup.Mailbox == was {
		return nil
	}
	if password != "" {
		t.Secret = ts.vault.Seal(password, t.purpose())
	} else if _, err := ts.vault.Open(t.Secret, t.purpose()); err != nil {
		return fault.Invalid("the mailbox's password is needed")
	}
	err := ts.visit(ctx, *t, func(_ *imapclient.Client, folder *imap.SelectData) error {
		t.MailValidity = int64(folder.UIDValidity)
		t.MailUID = int64(max(folder.UIDNext, 1) - 1)
		t.MailSinceAt = store.Now()
		if folder.UIDNext == 0 { // the server does not say, so dates decide
			t.MailValidity = 0
		}
		return nil
	})
	if err == nil {
		return nil
	}
	refusal := fault.Invalid("the mailbox cannot be read: %s", text.Shorten(err.Error(), 300))
	if errors.Is(err, netguard.ErrPrivate) {
		return refusal.WithHint("An admin can permit the host in the organisation's settings.")
	}
	return refusal
}

// visit signs in, and opens the folder to read.
func (ts *Triggers) visit(ctx context.Context, t Trigger, f func(*imapclient.Client, *imap.SelectData) error) error {
	m := t.Setup.Mailbox
	password, err := ts.vault.Open(t.Secret, t.purpose())
	if err != nil {
		return fmt.Errorf("its password: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, visitLimit)
	defer cancel()
	conn, err := ts.dial(ctx, m)
	if err != nil {
		return err
	}
	defer conn.Close()
	stopWatching := context.AfterFunc(ctx, func() { _ = conn.Close() })
	defer stopWatching()
	client, err := secure(conn, m)
	if err != nil {
		return err
	}
	defer client.Close()
	if err := client.Login(m.Username, password).Wait(); err != nil {
		return fmt.Errorf("signing in: %w", err)
	}
	folder, err := client.Select(m.Folder, &imap.SelectOptions{ReadOnly: true}).Wait()
	if err != nil {
		return fmt.Errorf("opening %s: %w", m.Folder, err)
	}
	return f(client, folder)
}

// dial guards the address as fetch_url does.
func (ts *Triggers) dial(ctx context.Context, m Mailbox) (net.Conn, error) {
	settings, err := org.ReadSettings(ctx, ts.db.Read)
	if err != nil {
		return nil, err
	}
	allowed, err := netguard.Parse(settings.Hosts)
	if err != nil {
		return nil, fmt.Errorf("reading the permitted hosts: %w", err)
	}
	return ts.network.Dialer(allowed)(ctx, "tcp", net.JoinHostPort(m.Host, strconv.Itoa(m.Port)))
}

func secure(conn net.Conn, m Mailbox) (*imapclient.Client, error) {
	config := &tls.Config{ServerName: m.Host}
	switch m.Security {
	case "none":
		return imapclient.New(conn, nil), nil
	case "starttls":
		return imapclient.NewStartTLS(conn, &imapclient.Options{TLSConfig: config})
	}
	return imapclient.New(tls.Client(conn, config), nil), nil
}

// unread returns the numbers of the messages that have come since the last visit, in order.
func (t Trigger) unread(client *imapclient.Client, folder *imap.SelectData) ([]imap.UID, error) {
	var last imap.UID
	var criteria imap.SearchCriteria
	if t.renumbered(folder) {
		criteria.Since = t.MailSinceAt.AddDate(0, 0, -1) // the server counts in its own days
	} else {
		last = imap.UID(t.MailUID)
		criteria.UID = []imap.UIDSet{{{Start: last + 1}}}
	}
	found, err := client.UIDSearch(&criteria, nil).Wait()
	if err != nil {
		return nil, fmt.Errorf("searching for new mail: %w", err)
	}
	// A range without an end always holds the last message.
	return slices.DeleteFunc(slices.Sorted(slices.Values(found.AllUIDs())), func(uid imap.UID) bool { return uid <= last }), nil
}
