// Package delivertest runs a real SMTP server on loopback, for tests.
package delivertest

import (
	"crypto/tls"
	"errors"
	"io"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/mail"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"remit/internal/edge/wire"
)

// Password is the only one that a mailbox accepts.
const Password = "a mail password"

// A Mail is one that was handed in.
type Mail struct {
	To            []string // from its envelope
	User          string   // who had signed in
	Header        mail.Header
	Subject, Body string // decoded
}

// A Mailbox keeps every mail that it is handed, also those that it then refuses.
type Mailbox struct {
	Port int64

	security string
	mu       sync.Mutex
	mails    []Mail
	refusals []int
}

// NewMailbox starts a server that ends with the test.
func NewMailbox(t testing.TB) *Mailbox { return NewSecure(t, "none", nil) }

// NewSecure is NewMailbox with the security starttls or tls.
func NewSecure(t testing.TB, security string, config *tls.Config) *Mailbox {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	box := &Mailbox{Port: int64(listener.Addr().(*net.TCPAddr).Port), security: security}
	if security == "tls" {
		listener = tls.NewListener(listener, config)
	}
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &session{box: box}, nil }))
	server.TLSConfig, server.AllowInsecureAuth = config, config == nil
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) }) // it ends with the listener
	t.Cleanup(func() {
		_, _ = server.Close(), listener.Close()
		serving.Wait()
	})
	return box
}

// Server returns the settings that lead to the mailbox.
func (b *Mailbox) Server() wire.MailServer {
	return wire.MailServer{Host: "127.0.0.1", Port: b.Port, Security: b.security, Sender: "Remit <remit@example.test>"}
}

// Refuse answers the next mails with these codes.
func (b *Mailbox) Refuse(codes ...int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.refusals = codes
}

// Mails returns what has been handed in so far.
func (b *Mailbox) Mails() []Mail {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.mails)
}

// Wait returns the mails once there are at least that many.
func (b *Mailbox) Wait(t testing.TB, count int) []Mail {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); len(b.Mails()) < count; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d of %d mails came", len(b.Mails()), count)
		}
	}
	return b.Mails()
}

type session struct {
	box  *Mailbox
	user string
	to   []string
}

func (*session) AuthMechanisms() []string { return []string{sasl.Plain} }

func (s *session) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, password string) error {
		s.user = user
		if password != Password {
			return smtp.ErrAuthFailed
		}
		return nil
	}), nil
}

func (*session) Mail(string, *smtp.MailOptions) error { return nil }
func (*session) Logout() error                        { return nil }
func (s *session) Reset()                             { s.to = nil }

func (s *session) Rcpt(to string, _ *smtp.RcptOptions) error {
	s.to = append(s.to, to)
	return nil
}

func (s *session) Data(r io.Reader) error {
	m, err := mail.ReadMessage(r)
	if err != nil {
		return err
	}
	body, badBody := io.ReadAll(quotedprintable.NewReader(m.Body))
	subject, badSubject := new(mime.WordDecoder).DecodeHeader(m.Header.Get("Subject"))
	b := s.box
	b.mu.Lock()
	defer b.mu.Unlock()
	b.mails = append(b.mails, Mail{s.to, s.user, m.Header, subject, strings.ReplaceAll(string(body), "\r\n", "\n")})
	if len(b.refusals) > 0 {
		code := b.refusals[0]
		b.refusals = b.refusals[1:]
		return &smtp.SMTPError{Code: code, Message: "not this one"}
	}
	return errors.Join(badBody, badSubject)
}
