package servertest

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"image"
	"image/png"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
)

// NewConversation goes on in a new conversation.
func (w *World) NewConversation() {
	w.Conversation = Call[wire.Conversation](w, "POST", "/conversations", wire.NewConversation{Workspace: w.Workspace}).ID
}

// Send starts a turn, in which the model gives these replies and then says "Done.".
func (w *World) Send(text string, replies ...modeltest.Reply) (turnID string) {
	w.Helper()
	return w.SendTurn(wire.NewTurn{Text: text}, replies...)
}

// SendTurn is Send with options.
func (w *World) SendTurn(turn wire.NewTurn, replies ...modeltest.Reply) (turnID string) {
	w.Helper()
	w.Model.Add(replies...)
	w.Model.Handle(func(modeltest.Request) modeltest.Reply { return modeltest.Say("Done.") })
	return Call[wire.Turn](w, "POST", "/conversations/"+w.Conversation+"/turns", turn).ID
}

// Rest waits until the turn has ended or waits for a card.
func (w *World) Rest(turnID string) (t wire.Turn) {
	w.Helper()
	Eventually(w.T, "the turn to rest", func() bool {
		t = Get[wire.Turn](w, "/turns/"+turnID)
		return t.State != "ready" && t.State != "running"
	})
	return t
}

// Cards checks that the turn comes to wait for that many cards, and returns them.
func (w *World) Cards(turnID string, count int) []wire.Card {
	w.Helper()
	t := w.Rest(turnID)
	cards := slices.DeleteFunc(Get[wire.List[wire.Card]](w, "/approvals?limit=500").Items, func(c wire.Card) bool {
		return c.Turn != turnID
	})
	if t.State != "waiting" || len(cards) != count {
		w.Fatalf("want %d cards, got %d in %s", count, len(cards), describe(t))
	}
	return cards
}

// Card is Cards for one.
func (w *World) Card(turnID string) wire.Card {
	w.Helper()
	return w.Cards(turnID, 1)[0]
}

// Ends checks that the turn ends with that cause, "" for success, and that its calls have these statuses.
func (w *World) Ends(turnID, cause string, statuses ...string) wire.Turn {
	w.Helper()
	t := w.Rest(turnID)
	var got []string
	for _, c := range Calls(t) {
		got = append(got, c.Status)
	}
	if t.EndedAt.IsZero() || t.Cause != cause || !slices.Equal(got, statuses) {
		w.Fatalf("the turn is %s with the cause %q and calls %q, want %q and %q\n%s", t.State, t.Cause, got, cause, statuses, describe(t))
	}
	return t
}

func describe(t wire.Turn) string {
	lines := []string{t.State + ". " + t.Detail}
	for _, c := range Calls(t) {
		lines = append(lines, fmt.Sprintf("%s: %s. %s %.500s", c.Summary, c.Status, c.Reason, c.Result))
	}
	return strings.Join(lines, "\n")
}

// Calls returns a turn's calls.
func Calls(t wire.Turn) (calls []wire.Call) {
	for _, m := range t.Messages {
		calls = append(calls, m.Calls...)
	}
	return calls
}

// Allow allows a card.
func (w *World) Allow(c wire.Card, a wire.Allow) wire.Card {
	w.Helper()
	return Call[wire.Card](w, "POST", "/approvals/"+c.ID+"/allow", a)
}

// Reject rejects a card.
func (w *World) Reject(c wire.Card, r wire.Reject) {
	w.Helper()
	Call[wire.Card](w, "POST", "/approvals/"+c.ID+"/reject", r)
}

// SetLevel sets the workspace's level, confirmed.
func (w *World) SetLevel(level string) {
	w.Helper()
	Call[wire.Shield](w, "PUT", "/workspaces/"+w.Workspace+"/level", wire.LevelChange{Level: level, Confirm: true})
}

// Write makes files, named from the workspace's folder. Names and contents come in turn.
func (w *World) Write(namesAndContents ...string) {
	w.Helper()
	for pair := range slices.Chunk(namesAndContents, 2) {
		path := filepath.Join(w.Dir, pair[0])
		Must(w.T, os.MkdirAll(filepath.Dir(path), 0o755))
		Must(w.T, os.WriteFile(path, []byte(pair[1]), 0o644))
	}
}

// Gone is what Holds takes for a file that does not exist.
const Gone = "(no such file)"

// Content returns a file's content, or Gone.
func (w *World) Content(name string) string {
	data, err := os.ReadFile(filepath.Join(w.Dir, name))
	if err != nil {
		return Gone
	}
	return string(data)
}

// Holds checks files. Names and contents come in turn.
func (w *World) Holds(namesAndContents ...string) {
	w.Helper()
	for pair := range slices.Chunk(namesAndContents, 2) {
		if got := w.Content(pair[0]); got != pair[1] {
			w.Errorf("%s holds %q, want %q", pair[0], got, pair[1])
		}
	}
}

// Says checks that a text holds each of the parts.
func (w *World) Says(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.Errorf("%q is not in %.2000q", part, text)
		}
	}
}

// Picture returns a small PNG.
func Picture(t testing.TB) []byte {
	var encoded bytes.Buffer
	Must(t, png.Encode(&encoded, image.NewGray(image.Rect(0, 0, 8, 8))))
	return encoded.Bytes()
}

// FileVersions lists the saved versions of a file, the latest first.
func (w *World) FileVersions(name string) []wire.FileVersion {
	w.Helper()
	return Get[wire.List[wire.FileVersion]](w, "/workspaces/"+w.Workspace+"/versions?limit=500&path="+url.QueryEscape(name)).Items
}

// Saves writes a file as a person does while a program runs, and returns the version of it that Remit then lists.
func (w *World) Saves(name, content string) (saved wire.FileVersion) {
	w.Helper()
	w.Write(name, content)
	Eventually(w.T, "a version of "+name, func() bool {
		versions := w.FileVersions(name)
		if len(versions) > 0 {
			saved = versions[0]
		}
		return saved.Content == fmt.Sprintf("%x-%d", sha256.Sum256([]byte(content)), len(content))
	})
	return saved
}
