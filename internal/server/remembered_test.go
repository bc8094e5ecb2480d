package server_test

import (
	"testing"

	"remit/internal/server/servertest"
	"remit/internal/wire"
)

func TestARememberedSecretReachesProjectCode(t *testing.T) {
	w := servertest.New(t)
	w.Write(".env", "API_KEY=made-up-api-key\n", "test.sh", "cat .env\n")
	turn := w.Send("Go", shell("cat .env"), shell("sh test.sh 2>&1 | tail"))
	w.Allow(w.Card(turn), wire.Allow{Decision: remembering("workspace", "")})
	calls := servertest.Calls(w.Ends(turn, "", "done", "done"))
	w.Says(calls[1].Result, "API_KEY=[redacted]")
}
