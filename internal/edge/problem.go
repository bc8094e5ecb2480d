package edge

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"

	"remit/internal/edge/wire"
	"remit/internal/lib/fault"
	"remit/internal/storage/store"
)

// Fault returns what the caller is told of an error.
//
// An error that they did not cause may name paths or queries, so they do not see it. It is logged with the
// request's method, route and id, and the hint gives them that id to look for.
func Fault(ctx context.Context, err error) *fault.Error {
	if f, ok := errors.AsType[*fault.Error](err); ok {
		return f
	}
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return errTooLarge(tooLarge.Limit)
	}
	if errors.Is(ctx.Err(), context.Canceled) { // or the caller has gone, and reads nothing
		const stopping = "the server is stopping, so this may or may not have been done"
		return fault.New(http.StatusServiceUnavailable, "unavailable", stopping).WithHint("Look again in a moment.")
	}

	req := requestOf(ctx)
	slog.ErrorContext(ctx, "a request failed", "request_id", req.id, "method", req.method, "route", req.route, "error", err)
	seeLog := "The server's log names the cause."
	if req.id != "" {
		seeLog = "The server's log names the cause, under the request id " + req.id + "."
	}
	if known := store.Explain(err); known != nil {
		return known.WithHint("%s %s", known.Hint, seeLog)
	}
	return fault.New(http.StatusInternalServerError, "internal", "Remit could not do this").WithHint("%s", seeLog)
}

// Problem returns a fault in the form of RFC 9457.
func Problem(f *fault.Error) *wire.Problem {
	return &wire.Problem{Title: http.StatusText(f.Status), Status: f.Status, Code: f.Code, Detail: f.Message, Hint: f.Hint}
}

// WriteProblem answers a program's request with an error.
func WriteProblem(w http.ResponseWriter, r *http.Request, err error) {
	p := Problem(Fault(r.Context(), err))
	if p.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	w.Header().Set("Content-Type", p.ContentType(""))
	w.WriteHeader(p.Status)
	_ = json.NewEncoder(w).Encode(p) // it fails only if the client has gone
}

func errTooLarge(limit int64) *fault.Error {
	if limit < 1<<20 {
		return fault.TooLarge("a request holds at most %d KiB", limit>>10)
	}
	return fault.TooLarge("a request holds at most %d MiB", limit>>20)
}
