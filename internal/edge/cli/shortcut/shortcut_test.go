//go:build unix

package shortcut

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"remit/internal/lib/home"
)

func TestOnlyAWholeFinalAnswerIsPrinted(t *testing.T) {
	const head = "HTTP/1.0 200 OK\r\nDate: now\r\n\r\n"
	for body, want := range map[string]string{
		`{"state":"done"}`: "",
		`{"state":"done","print":{"decision":"deny","reason":"}\n"}}`: `{"decision":"deny","reason":"}\n"}` + "\n",
	} {
		response := head + body + "\n"
		if got, ok := final(response); !ok || got != want {
			t.Errorf("%s: got %q, %v", body, got, ok)
		}
		for i := range len(response) {
			if _, ok := final(response[:i]); ok {
				t.Errorf("%q counts as an answer", response[:i])
			}
		}
	}
	for _, response := range []string{
		head + `{"state":"waiting","link":"x"}` + "\n", head + "<html>}\n", "HTTP/1.0 500 Oh\r\n\r\n" + `{"state":"done"}` + "\n",
	} {
		if _, ok := final(response); ok {
			t.Errorf("%q counts as an answer", response)
		}
	}
}

func TestItFindsTheServerThatOtherCommandsFind(t *testing.T) {
	top := t.TempDir()
	for _, name := range []string{"REMIT_HOME", "XDG_DATA_HOME", "HOME"} {
		t.Setenv(name, "")
	}
	for _, name := range []string{"HOME", "XDG_DATA_HOME", "REMIT_HOME"} {
		t.Setenv(name, filepath.Join(top, name))
		if want, _ := home.Dir(); dataFolder() != want && (runtime.GOOS != "darwin" || dataFolder() != "") {
			t.Errorf("with %s: got %s, want %s", name, dataFolder(), want)
		}
	}
	h, err := home.Open()
	if err != nil {
		t.Fatal(err)
	}
	owner, err := h.Own(t.Context())
	if err == nil {
		err = owner.Announce(t.Context(), home.Server{URL: "http://127.0.0.1:7", Token: "person", AgentToken: "agent"})
	}
	if port, token := server(h.Dir); err != nil || port != 7 || token != "agent" {
		t.Fatalf("got %d, %q, %v", port, token, err)
	}
	tokenFile := filepath.Join(h.Dir, "agent-token")
	if err := errors.Join(owner.Withdraw(), owner.Release(), os.WriteFile(tokenFile, []byte("agent\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	if port, token := server(h.Dir); port != 0 || token != "" {
		t.Errorf("a dead server has %d and %q", port, token)
	}
}
