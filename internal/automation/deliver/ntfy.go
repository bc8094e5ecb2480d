package deliver

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"remit/internal/account/org"
	"remit/internal/lib/netguard"
)

// A Topic is where ntfy takes a person's pushes.
type Topic struct {
	URL   string
	Token string // empty if it needs none
}

// Push sends a notice to a topic, at once and once. Retry says whether to try again after its error.
func (o *Outbox) Push(ctx context.Context, to Topic, n Notice) error {
	m, err := o.clear(ctx, o.draftNotice("", Target{}, n))
	if err != nil {
		return err
	}
	return o.push(ctx, m, to)
}

func (o *Outbox) push(ctx context.Context, m cleared, to Topic) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, to.URL, strings.NewReader(m.body))
	if err != nil {
		return err
	}
	req.Header = http.Header{
		"Title": {"Remit"}, "Click": {m.link}, "User-Agent": {"Remit"}, "Content-Type": {"text/plain; charset=utf-8"},
	}
	if to.Token != "" {
		req.Header.Set("Authorization", "Bearer "+to.Token)
	}
	settings, err := org.ReadSettings(ctx, o.db.Read)
	if err != nil {
		return err
	}
	allowed, err := netguard.Parse(settings.Hosts)
	if err != nil {
		return fmt.Errorf("reading the permitted hosts: %w", err)
	}
	client := &http.Client{Transport: o.network.Transport(allowed), CheckRedirect: netguard.NoRedirect}
	resp, err := client.Do(req)
	if err != nil {
		return unpushed(err)
	}
	defer resp.Body.Close()
	return pushAnswer(req.URL.Host, resp)
}

// unpushed has a push tried again only if it provably did not arrive.
func unpushed(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // without the topic
	}
	if errors.Is(err, netguard.ErrPrivate) {
		return fmt.Errorf("%w. An admin can list it under Settings, Organisation", err)
	}
	if _, unknownHost := errors.AsType[*net.DNSError](err); unknownHost {
		return later{error: err}
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return later{error: err}
	}
	return err
}

func pushAnswer(host string, resp *http.Response) error {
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
		return later{err, retryAfter(resp.Header)}
	}
	return err
}
