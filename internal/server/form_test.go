package server_test

import (
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"remit/internal/server/servertest"
	"remit/internal/storage/store/storetest"
)

// sendForm posts the form for a new token under a key, and returns the answer's status and words. Any goroutine may call it.
func sendForm(w *world, key, fields string) (status int, words string) {
	return sendFormTo(w, "/settings/account/tokens", key, fields)
}

func sendFormTo(w *world, action, key, fields string) (status int, words string) {
	req, err := http.NewRequestWithContext(w.Context(), http.MethodPost, w.Server.URL+action, strings.NewReader(fields))
	if err != nil {
		return 0, err.Error()
	}
	req.Header = http.Header{
		"Authorization": {"Bearer " + w.Token}, "Idempotency-Key": {key}, "Content-Type": {"application/x-www-form-urlencoded"},
	}
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return 0, err.Error()
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body) // the status tells enough
	return resp.StatusCode, resp.Header.Get("Location") + string(body)
}

func stored(w *world, query string) (value string) {
	w.Helper()
	servertest.Must(w.T, w.Server.DB.Read.QueryRowContext(w.Context(), query).Scan(&value))
	return value
}

const countTokens = "SELECT count(*) FROM credentials WHERE kind = 'agent'"

func TestAFormIsActedOnOnceForItsKey(t *testing.T) {
	servertest.Each(t, func(w *world) {
		servers := []*world{w}
		if w.Server.DB.Shared() {
			other := w.Replica("other")
			other.Token = w.Token
			servers = append(servers, other)
		}
		var senders sync.WaitGroup
		for i := range 8 {
			senders.Go(func() {
				status, to := sendForm(servers[i%len(servers)], "first", "kind=agent&name=Nightly")
				if status != http.StatusSeeOther || to != "/settings/account" {
					w.Errorf("got %d %s", status, to)
				}
			})
		}
		senders.Wait()
		if n := stored(w, countTokens); n != "1" {
			w.Fatalf("%s tokens were made", n)
		}

		// Its secret waits sealed, for this credential alone, and is shown once.
		waiting := stored(w, "SELECT body FROM page_notes")
		last := servers[len(servers)-1]
		_, ofOther := w.Join("Ada", "admin").Fetch("GET", "/settings/account", "")
		update := fetch(w, "GET", "/settings/account", bearer(w), "Remit-Script: 1").body
		_, first := last.Fetch("GET", "/settings/account", "")
		_, second := w.Fetch("GET", "/settings/account", "")
		w.Says(first, "REMIT_TOKEN=remit_")
		if strings.Contains(waiting, "remit_") || strings.Contains(ofOther+update+second, "REMIT_TOKEN=") {
			w.Error("the secret was stored in the clear, or shown to another page")
		}

		// Another key is another use, and so is a corrected try.
		sendForm(w, "second", "kind=agent&name=Nightly")
		if status, words := sendForm(w, "third", "kind=agent&name="); status != http.StatusUnprocessableEntity {
			w.Errorf("a token without a name gave %d %s", status, words)
		}
		sendForm(w, "third", "kind=agent&name=Weekly")

		// After a crash in the middle of an action, it is not repeated unasked.
		storetest.Exec(w.T, w.Server.DB, "UPDATE submissions SET answer = ''")
		_, words := sendForm(w, "second", "kind=agent&name=Nightly")
		w.Says(words, "sent before")
		if n := stored(w, countTokens); n != "3" {
			w.Errorf("%s tokens were made, want 3", n)
		}

		storetest.Exec(w.T, w.Server.DB, "UPDATE submissions SET expires_at = 1; UPDATE page_notes SET expires_at = 1")
		servertest.Must(w.T, w.Server.Parts.Submissions.Tidy(w.Context()))
		if n := stored(w, "SELECT (SELECT count(*) FROM submissions) + (SELECT count(*) FROM page_notes)"); n != "0" {
			w.Errorf("%s expired rows are left", n)
		}
	})
}
