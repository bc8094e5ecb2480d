package scan

import (
	"os/exec"
	"slices"
	"testing"

	"remit/internal/decide/judge"
	"remit/internal/lib/testenv"
)

func TestAWatchedTreeFindsWhatAFreshSearchFinds(t *testing.T) {
	dir := t.TempDir()
	scope := judge.Scope{Roots: []string{dir}, Dir: dir, Home: t.TempDir()}
	var watching Scanner
	defer watching.Close()
	for _, command := range []string{
		"mkdir -p a/b/c d/b/c many; cd many; seq 250 | xargs mkdir", "sleep 0.1", "true",
		"touch a/b/c/.env", "touch d/b/c/id.pem", "sleep 0.1",
		"mv a x; mv d a; mv x d", "touch a/b/c/.env.local",
		"rm -r d; mkdir -p d/b/c", "touch d/b/c/.env",
		"mv a/b many/7/moved", "touch many/7/moved/c/new.key",
		"cd many/9; seq 9000 | xargs touch; touch ../10/.env", // more events than the queue holds
	} {
		cmd := exec.CommandContext(t.Context(), testenv.Program(t, "sh"), "-ec", command)
		cmd.Dir = dir
		if cmd.Run() != nil {
			t.Fatal(command, "failed")
		}
		var fresh Scanner
		got, err := watching.Scan(t.Context(), scope, dir)
		want, _ := fresh.Scan(t.Context(), scope, dir)
		fresh.Close()
		if err != nil || !slices.Equal(got.Secrets, want.Secrets) {
			t.Fatalf("after %q: got %q (%v), want %q", command, got.Secrets, err, want.Secrets)
		}
	}
}
