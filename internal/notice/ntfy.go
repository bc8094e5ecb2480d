package notice

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"remit/internal/deliver"
	"remit/internal/netguard"
	"remit/internal/org"
)

// notYet is a failure after which the notice has not arrived, and may later.
type notYet struct {
	error
	after time.Duration
}

func (n *Notices) push(ctx context.Context, s stored, m Message) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.NtfyURL, strings.NewReader(m.Text))
	if err != nil {
		return err
	}
	req.Header = http.Header{"Title": {"Remit"}, "Click": {m.Link}, "User-Agent": {"Remit"}, "Content-Type": {"text/plain; charset=utf-8"}}
	if s.SealedToken != "" {
		token, err := n.Vault.Open(s.SealedToken, s.purpose())
		if err != nil {
			return fmt.Errorf("the token must be entered again: %w", err)
		}
		req.Header.Set("Authorization", "Bearer "+token)
	}
	settings, err := org.ReadSettings(ctx, n.DB.Read)
	if err != nil {
		return err
	}
	allowed, err := netguard.Parse(settings.Hosts)
	if err != nil {
		return err
	}
	client := &http.Client{Transport: n.Network.Transport(allowed), CheckRedirect: netguard.NoRedirect}
	resp, err := client.Do(req)
	if err != nil {
		return unsent(err)
	}
	defer resp.Body.Close()
	return refusal(req.URL.Host, resp)
}

func unsent(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // without the topic
	}
	_, unknownHost := errors.AsType[*net.DNSError](err)
	switch op, _ := errors.AsType[*net.OpError](err); {
	case errors.Is(err, netguard.ErrPrivate):
		return fmt.Errorf("%w. An admin can list it under Settings, Organisation", err)
	case unknownHost || op != nil && op.Op == "dial":
		return &notYet{error: err}
	}
	return err
}

func refusal(host string, resp *http.Response) error {
	code := resp.StatusCode
	err := fmt.Errorf("%s answers %d %s", host, code, http.StatusText(code))
	switch {
	case code/100 == 2:
		return nil
	case code/100 == 3:
		return fmt.Errorf("%w, and no redirect is followed; enter the final address", err)
	case code == http.StatusUnauthorized || code == http.StatusForbidden:
		return fmt.Errorf("%w; the topic needs a token that may publish", err)
	case code == http.StatusTooManyRequests || code == http.StatusBadGateway || code == http.StatusServiceUnavailable:
		return &notYet{err, deliver.RetryAfter(resp.Header)}
	}
	return err
}
