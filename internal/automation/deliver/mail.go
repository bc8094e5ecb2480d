package deliver

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	netmail "net/mail"
	"net/textproto"
	"strings"

	"github.com/wneessen/go-mail"
)

// mail sends one plain-text mail. What a model wrote is only ever its body.
func (o *Outbox) mail(ctx context.Context, c cleared, to string) error {
	server, err := mailServer(ctx, o.db.Read)
	if err != nil {
		return err
	}
	m, err := compose(c, server.Sender, to)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, sendTime)
	defer cancel()
	client, err := o.mailClient(ctx, server)
	if err != nil {
		return err
	}
	err = client.DialAndSendWithContext(ctx, m)
	if err == nil || m.IsDelivered() { // a failure while hanging up does not count
		return nil
	}
	code := replyCode(err)
	who := "the mail server " + server.Host
	if code > 0 {
		who += fmt.Sprint(" answered ", code, " and")
	}
	failure := fmt.Errorf("%s%s: %w", who, notTaken, err)
	if code >= 500 {
		return failure
	}
	return later{error: failure}
}

func compose(c cleared, sender, to string) (*mail.Msg, error) {
	from, err := netmail.ParseAddress(sender)
	if err != nil {
		return nil, fmt.Errorf("reading the sender's address: %w", err)
	}
	m := mail.NewMsg(mail.WithNoDefaultUserAgent())
	if err := m.From(sender); err != nil {
		return nil, fmt.Errorf("setting the sender: %w", err)
	}
	if err := m.To(to); err != nil {
		return nil, fmt.Errorf("setting the recipient: %w", err)
	}
	m.Subject(c.subject)
	m.SetDateWithValue(c.createdAt)
	m.SetMessageIDWithValue(c.id + from.Address[strings.LastIndexByte(from.Address, '@'):])
	// So that no absence note answers it, and no mailbox of ours starts a run for it.
	m.SetGenHeader("Auto-Submitted", "auto-generated")
	m.SetGenHeader("X-Auto-Response-Suppress", "All")
	m.SetBodyString(mail.TypeTextPlain, strings.TrimSpace(c.body+"\n\n"+c.link)+"\n")
	return m, nil
}

// notTaken ends Remit's own words in the detail of a mail. The server's follow, and may quote the mail.
const notTaken = " did not take it"

// replyCode returns the code of the mail server's refusal, or 0 if the error is none.
func replyCode(err error) int {
	if refusal, ok := errors.AsType[*mail.SendError](err); ok && refusal.ErrorCode() > 0 {
		return refusal.ErrorCode()
	}
	if refusal, ok := errors.AsType[*textproto.Error](err); ok {
		return refusal.Code
	}
	return 0
}

// mailClient returns a client whose connection closes when ctx ends.
func (o *Outbox) mailClient(ctx context.Context, s MailServer) (*mail.Client, error) {
	allowed, err := permit(s.Host, fmt.Sprint(s.Port))
	if err != nil {
		return nil, err
	}
	policy, auth := mail.TLSMandatory, mail.SMTPAuthAutoDiscover
	if s.Security != StartTLS {
		policy, auth = mail.NoTLS, mail.SMTPAuthPlain // which refuses a plain connection to another machine
	}
	options := []mail.Option{
		mail.WithTLSPolicy(policy), mail.WithPort(int(s.Port)), mail.WithTimeout(sendTime),
		mail.WithDialContextFunc(func(dialing context.Context, network, _ string) (net.Conn, error) {
			conn, err := o.network.Dialer(allowed)(dialing, network, net.JoinHostPort(s.Host, fmt.Sprint(s.Port)))
			if err != nil {
				return nil, err
			}
			context.AfterFunc(ctx, func() { conn.Close() })
			if s.Security == TLS {
				return tls.Client(conn, &tls.Config{ServerName: s.Host, MinVersion: tls.VersionTLS12}), nil
			}
			return conn, nil
		}),
	}
	if s.Username != "" {
		password, err := o.vault.Open(s.SealedPassword, s.purpose())
		if err != nil {
			return nil, fmt.Errorf("the mail server's password must be entered again: %w", err)
		}
		options = append(options, mail.WithSMTPAuth(auth), mail.WithUsername(s.Username), mail.WithPassword(password))
	}
	return mail.NewClient(s.Host, options...)
}
