package model

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const maxDetail = 300

// Providers agree on no code for these two causes, so their words decide.
var (
	saysContextFull = regexp.MustCompile(`(?i)context[ _-]?(length|window|size|limit)|prompt is too long|maximum prompt length|too many (input )?tokens|request_too_large|reduce the length|input token count`)
	saysNoCredit    = regexp.MustCompile(`(?i)insufficient[ _](quota|credits|balance)|credit balance|billing_error`)
)

// refusal explains an answer that is not a success.
func refusal(resp *http.Response, key string) *Error {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10)) // the status alone is enough
	e := &Error{Cause: causeOf(resp.StatusCode, string(body)), Detail: cmp.Or(tidy(messageOf(body), key), resp.Status)}
	after := resp.Header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(after, 64); err == nil && seconds > 0 {
		e.RetryAfter = time.Duration(min(seconds, 1e6) * float64(time.Second))
	} else if at, err := http.ParseTime(after); err == nil {
		e.RetryAfter = time.Until(at)
	}
	return e
}

func causeOf(status int, body string) Cause {
	switch {
	case status == http.StatusPaymentRequired || saysNoCredit.MatchString(body):
		return NoCredit
	case status == http.StatusTooManyRequests:
		return RateLimited
	case status == http.StatusRequestEntityTooLarge || saysContextFull.MatchString(body):
		return ContextFull
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return BadKey
	case status == http.StatusNotFound:
		return UnknownModel
	case status == http.StatusRequestTimeout || status == http.StatusGatewayTimeout:
		return TimedOut
	case status >= http.StatusInternalServerError:
		return Unavailable
	}
	return BadRequest
}

// messageOf finds the message in an error's body: its own, or that of its error, which may be a string.
func messageOf(body []byte) (message string) {
	var fields struct {
		Message string          `json:"message"`
		Error   json.RawMessage `json:"error"`
	}
	if json.Unmarshal(body, &message) == nil || json.Unmarshal(body, &fields) != nil {
		return message
	}
	return cmp.Or(messageOf(fields.Error), fields.Message)
}

// tidy makes a provider's words short, and takes the key out of them.
func tidy(words, key string) string {
	if key != "" {
		words = strings.ReplaceAll(words, key, "[key]")
	}
	runes := []rune(strings.Join(strings.Fields(words), " "))
	if len(runes) > maxDetail {
		return string(runes[:maxDetail]) + "…"
	}
	return string(runes)
}

// failure explains why a stream gave no reply. The event is the error that the provider sent in it, if it sent one.
func failure(ctx context.Context, err error, event []byte, key string) error {
	known, ok := errors.AsType[*Error](err)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case ok:
		return known
	case len(event) > 0:
		return &Error{Cause: causeOf(http.StatusInternalServerError, string(event)), Detail: tidy(messageOf(event), key)}
	case err != nil:
		return &Error{Cause: CutShort, Detail: tidy(err.Error(), key)}
	}
	return &Error{Cause: CutShort}
}
