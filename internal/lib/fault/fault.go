// Package fault describes refusals and bad input, so that every edge can tell
// the user the cause and the next step. Any other error means that Remit could
// not do its job.
package fault

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"remit/internal/lib/text"
)

// An Error is safe to show to whoever caused it.
type Error struct {
	Status  int    // the HTTP status that fits it
	Code    string // stable, for programs
	Message string // the cause
	Hint    string // the next step, if there is one
}

func (e *Error) Error() string { return e.Message }

// Sentences returns the cause and the next step as running text.
func (e *Error) Sentences() string { return strings.TrimSpace(text.Sentence(e.Message) + " " + e.Hint) }

// WithHint returns a copy that names the next step.
func (e *Error) WithHint(format string, args ...any) *Error {
	c := *e
	c.Hint = fmt.Sprintf(format, args...)
	return &c
}

// New returns a fault with any status.
func New(status int, code, format string, args ...any) *Error {
	return &Error{Status: status, Code: code, Message: fmt.Sprintf(format, args...)}
}

// Invalid reports input that makes no sense.
func Invalid(format string, args ...any) *Error {
	return New(http.StatusUnprocessableEntity, "invalid", format, args...)
}

// TooLarge reports input past a stated limit.
func TooLarge(format string, args ...any) *Error {
	return New(http.StatusRequestEntityTooLarge, "too_large", format, args...)
}

// NotFound reports a thing that does not exist, or that the caller may not see.
func NotFound(kind, id string) *Error {
	return New(http.StatusNotFound, "not_found", "there is no %s %q", kind, id)
}

// Forbidden reports that the caller may not do this.
func Forbidden(code, format string, args ...any) *Error {
	return New(http.StatusForbidden, code, format, args...)
}

// Conflict reports that the present state does not permit this.
func Conflict(code, format string, args ...any) *Error {
	return New(http.StatusConflict, code, format, args...)
}

// Is reports whether err is a fault with that code.
func Is(err error, code string) bool {
	f, ok := errors.AsType[*Error](err)
	return ok && f.Code == code
}
