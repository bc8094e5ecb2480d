package deliver

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"remit/internal/lib/netguard"
)

// An event is the body of a webhook, in the shape that Standard Webhooks recommends.
type event struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Data      eventData `json:"data"`
}

type eventData struct {
	Name string `json:"name"`
	Text string `json:"text"`
	URL  string `json:"url,omitempty"`
	Run  string `json:"run,omitempty"`
}

// post sends to a channel with a URL. It counts the parts that have arrived, and a later attempt goes on after them.
func (o *Outbox) post(ctx context.Context, m cleared, c Channel, partsSent *int64) error {
	address, err := o.vault.Open(c.SealedAddress, "address "+c.ID)
	if err != nil {
		return fmt.Errorf("the channel's address must be entered again: %w", err)
	}
	if c.Kind == Webhook {
		return o.postSigned(ctx, m, c, address)
	}
	body := m.body
	if m.purpose == ForResult {
		body = m.subject + "\n\n" + body
	}
	posts := chatPosts(c.Kind, strings.TrimSpace(body+"\n\n"+m.link))
	for ; *partsSent < int64(len(posts)); *partsSent++ {
		payload, err := json.Marshal(posts[*partsSent])
		if err != nil {
			return fmt.Errorf("encoding a post: %w", err)
		}
		if err := o.request(ctx, address, http.Header{}, payload); err != nil {
			return err
		}
	}
	return nil
}

func (o *Outbox) postSigned(ctx context.Context, m cleared, c Channel, address string) error {
	secret, err := o.vault.Open(c.SealedSecret, "secret "+c.ID)
	if err != nil {
		return fmt.Errorf("the channel needs a new secret: %w", err)
	}
	signer, err := webhooks.NewWebhook(secret)
	if err != nil {
		return fmt.Errorf("reading the channel's secret: %w", err)
	}
	payload, err := json.Marshal(event{"remit." + string(m.purpose), m.createdAt, eventData{m.subject, m.body, m.link, m.runID}})
	if err != nil {
		return fmt.Errorf("encoding a webhook: %w", err)
	}
	now := time.Now()
	signature, err := signer.Sign(m.id, now, payload)
	if err != nil {
		return fmt.Errorf("signing a webhook: %w", err)
	}
	return o.request(ctx, address, http.Header{
		"Webhook-Id": {m.id}, "Webhook-Timestamp": {strconv.FormatInt(now.Unix(), 10)}, "Webhook-Signature": {signature},
	}, payload)
}

// permit permits, besides public addresses, the one place that an admin has saved.
func permit(host, port string) (netguard.Allowed, error) {
	return netguard.Parse([]string{net.JoinHostPort(host, port)})
}

var schemePorts = map[string]string{"http": "80", "https": "443"}

func portOf(u *url.URL) string { return cmp.Or(u.Port(), schemePorts[u.Scheme]) }

func (o *Outbox) request(ctx context.Context, address string, header http.Header, payload []byte) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(payload))
	if err != nil {
		return err
	}
	req.Header = header
	header.Set("Content-Type", "application/json")
	header.Set("User-Agent", "Remit")
	allowed, err := permit(req.URL.Hostname(), portOf(req.URL))
	if err != nil {
		return err
	}
	client := &http.Client{Transport: o.network.Transport(allowed), CheckRedirect: netguard.NoRedirect, Timeout: sendTime}
	resp, err := client.Do(req)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // without the URL, which is a secret
	}
	if err != nil {
		return later{error: fmt.Errorf("there is no answer from %s: %w", req.URL.Host, err)}
	}
	defer resp.Body.Close()
	code := resp.StatusCode
	refusal := fmt.Errorf("the server at %s answers %d %s", req.URL.Host, code, http.StatusText(code))
	switch {
	case code/100 == 2:
		return nil
	case code/100 == 3:
		return fmt.Errorf("%w, and no redirect is followed; enter the final address", refusal)
	case code/100 == 5 || code == http.StatusTooManyRequests || code == http.StatusRequestTimeout:
		return later{refusal, retryAfter(resp.Header)}
	}
	return refusal
}

// retryAfter returns how long an answer asks us to wait, or 0.
func retryAfter(h http.Header) time.Duration {
	if at, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		return time.Until(at)
	}
	seconds, _ := strconv.ParseUint(h.Get("Retry-After"), 10, 32) // 0 for what is no number, and the most for too large a one
	return time.Duration(seconds) * time.Second
}
