package model

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	maxDetail = 300
	// minKey is the length below which a key is a dummy for a local server, and taking it out would garble the words.
	minKey = 8
)

// Providers agree on no status or code for these causes, so their words decide.
var (
	saysContextFull = anyOf(`context[ _-]?(length|window|size|limit)`, `prompt is too long`, `maximum prompt length`,
		`too many (input )?tokens`, `request_too_large`, `reduce the length`, `input token count`)
	saysNoCredit     = anyOf(`insufficient[ _](quota|credits|balance)`, `credit balance`, `billing_error`)
	saysBadKey       = anyOf(`api[ _]key not valid`, `(incorrect|invalid|a valid) api[ _]key`, `api_key_invalid`)
	saysUnknownModel = anyOf(`invalid[ _]model\b`, `model not exist`, `not a valid model`, `model_not_found`, `model_decommissioned`)
	saysBadContent   = anyOf(`image input`, `multimodal`, `requires moderation`)
	saysReplyLimit   = anyOf(`max_(completion_|output_)?tokens`, `request too large.*tokens per min`)
	saysRateLimited  = anyOf(`rate_limit`)
	saysInvalid      = anyOf(`invalid_(request|prompt|image|encrypted)`)
)

func anyOf(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)` + strings.Join(patterns, "|"))
}

// refusedRequest explains an answer that is not a success.
func refusedRequest(resp *http.Response, key string) *Error {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10)) // the status alone is enough
	return &Error{
		Cause:      causeOf(resp.StatusCode, body),
		Detail:     cmp.Or(cleanDetail(messageOf(body), key), resp.Status),
		RetryAfter: retryAfter(resp.Header.Get("Retry-After")),
		status:     resp.StatusCode,
	}
}

// retryAfter reads the header of that name, which holds seconds or a date. It returns 0 for anything else.
func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseFloat(header, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, 1e6) * float64(time.Second))
	}
	if at, err := http.ParseTime(header); err == nil {
		return time.Until(at)
	}
	return 0
}

func causeOf(status int, body []byte) Cause {
	switch {
	case status == http.StatusPaymentRequired || saysNoCredit.Match(body):
		return NoCredit
	case status == http.StatusTooManyRequests:
		return RateLimited
	case status == http.StatusRequestEntityTooLarge || saysContextFull.Match(body):
		return ContextFull
	case saysBadContent.Match(body):
		return BadRequest
	case status == http.StatusUnauthorized || status == http.StatusForbidden || saysBadKey.Match(body):
		return BadKey
	case status == http.StatusNotFound || saysUnknownModel.Match(body):
		return UnknownModel
	case status == http.StatusRequestTimeout || status == http.StatusGatewayTimeout:
		return TimedOut
	case status >= http.StatusInternalServerError:
		return Unavailable
	}
	return BadRequest
}

// BlamesReplyLimit reports whether a provider has refused a request because of its limit on the reply's tokens.
func BlamesReplyLimit(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.status != 0 && saysReplyLimit.MatchString(failure.Detail)
}

// holdsError reports whether an event's data is an error, alone or in an array.
func holdsError(data []byte) bool {
	type event struct {
		Error *json.RawMessage `json:"error"`
	}
	var one event
	if json.Unmarshal(data, &one) == nil {
		return one.Error != nil
	}
	var many []event
	return json.Unmarshal(data, &many) == nil && slices.ContainsFunc(many, func(e event) bool { return e.Error != nil })
}

// streamFailure explains an error that came in a stream, where it has no status of its own.
func streamFailure(data []byte, key string) *Error {
	var sent struct {
		Error struct {
			Code int `json:"code"`
		} `json:"error"`
	}
	status := http.StatusInternalServerError
	switch {
	case json.Unmarshal(data, &sent) == nil && sent.Error.Code >= 400 && sent.Error.Code < 600:
		status = sent.Error.Code
	case saysRateLimited.Match(data):
		status = http.StatusTooManyRequests
	case saysInvalid.Match(data):
		status = http.StatusBadRequest
	}
	return &Error{Cause: causeOf(status, data), Detail: cleanDetail(messageOf(data), key)}
}

// messageOf finds the words in an error's body. That may be a string, an object or an array, and each may hold another.
func messageOf(body []byte) string {
	var words string
	if json.Unmarshal(body, &words) == nil {
		return cmp.Or(messageOf([]byte(words)), words) // a gateway quotes the body that it was given
	}
	var many []json.RawMessage
	if json.Unmarshal(body, &many) == nil {
		messages := make([]string, len(many))
		for i, one := range many {
			messages[i] = messageOf(one)
		}
		return joined("; ", messages...)
	}
	var fields struct {
		Error, Message, Detail json.RawMessage
		Metadata               struct{ Raw json.RawMessage }
		// A server that checks requests against a schema says what is wrong, and where.
		Msg string
		Loc []json.RawMessage
	}
	if json.Unmarshal(body, &fields) != nil {
		return ""
	}
	if len(fields.Loc) > 0 {
		return joined(": ", messageOf(fields.Loc[len(fields.Loc)-1]), fields.Msg)
	}
	own := cmp.Or(messageOf(fields.Error), messageOf(fields.Message), messageOf(fields.Detail))
	return joined(": ", own, messageOf(fields.Metadata.Raw))
}

// joined joins the parts that are not empty.
func joined(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// cleanDetail makes a provider's words short, and takes the key out of them.
func cleanDetail(words, key string) string {
	if len(key) >= minKey {
		words = strings.ReplaceAll(words, key, "[key]")
	}
	runes := []rune(strings.Join(strings.Fields(words), " "))
	if len(runes) > maxDetail {
		return string(runes[:maxDetail]) + "…"
	}
	return string(runes)
}

// failure explains why a request gave no answer. Without an error, its stream just ended.
func (e endpoint) failure(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	if err != nil {
		return &Error{Cause: CutShort, Detail: cleanDetail(err.Error(), e.Key)}
	}
	return &Error{Cause: CutShort}
}
