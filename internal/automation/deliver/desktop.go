package deliver

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"remit/internal/lib/text"
)

// Show shows a notice on the desktop of the server's machine.
func (o *Outbox) Show(ctx context.Context, n Notice) error {
	m, err := o.clear(ctx, o.draftNotice("", Target{}, n))
	if err != nil {
		return err
	}
	return onDesktop(ctx, m)
}

// onDesktop runs the system's own program. The message travels only as arguments, and so stays text.
func onDesktop(ctx context.Context, m cleared) error {
	// The summary of a notification is never read as markup.
	cmd := exec.CommandContext(ctx, "notify-send", "--app-name=Remit", "--", "Remit: "+m.body, m.link)
	switch runtime.GOOS {
	case "darwin":
		cmd = exec.CommandContext(ctx, "osascript", "-e", "on run argv",
			"-e", `display notification (item 2 of argv) with title "Remit" subtitle (item 1 of argv)`, "-e", "end run", m.body, m.link)
	case "windows":
		return errors.New("notices on the desktop need Linux or macOS; use ntfy")
	}
	cmd.WaitDelay = time.Second
	said, err := cmd.CombinedOutput()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return fmt.Errorf("%s is not installed on the server's machine", cmd.Args[0])
	case err != nil:
		return fmt.Errorf("%s failed (%w): %s", cmd.Args[0], err, text.Shorten(strings.TrimSpace(string(said)), 200))
	}
	return nil
}
