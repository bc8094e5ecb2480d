package hook

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"remit/internal/lib/home"
	"remit/internal/lib/text"
)

// A Setup says how a client is to call Remit.
type Setup struct {
	Program     string
	Home        string // Remit's data folder
	KeepPrompts bool
}

// ThisProgram returns the setup for the running program. A client that is started
// from the desktop has none of the shell's variables, so both paths are spelled out.
func ThisProgram() (Setup, error) {
	program, err := os.Executable()
	if err != nil {
		return Setup{}, fmt.Errorf("finding this program: %w", err)
	}
	// A package manager's link outlives the version that it leads to.
	if link, err := exec.LookPath("remit"); err == nil {
		if resolved, _ := filepath.EvalSymlinks(link); resolved == program {
			program = link
		}
	}
	dir, err := home.Dir()
	if err != nil {
		return Setup{}, err
	}
	return Setup{Program: program, Home: dir}, nil
}

// mark is in each of Remit's entries, whatever its program is called. The judge protects a file that holds it.
const mark = "remit hook"

// The lines that are Remit's hook and nothing else, without their quotes: as connect writes one, and as a person would.
var (
	written = regexp.MustCompile(`^(/bin/sh -c )?REMIT_HOME=.* hook \w+( --keep-prompts)?` +
		` \|\| \{ echo [^;]*` + mark + ` failed[^;]*; exit \d; \}$`)
	handwritten = regexp.MustCompile(`^([^;&|]*[/ ])?` + mark + ` \w+( --keep-prompts)?` +
		`( *\|\| *(exit \d|\{ *echo [^;]*; *exit \d; *\}))?$`)
)

// mentionsHook reports whether settings may hold a line of Remit's.
func mentionsHook(settings string) bool {
	settings = unquoted(settings)
	namesClient := func(c *Client) bool { return strings.Contains(settings, " hook "+c.Name) }
	return strings.Contains(settings, mark) && slices.ContainsFunc(Clients, namesClient)
}

var unquoted = strings.NewReplacer(`'`, "", `"`, "", `\`, "").Replace

// isOurs reports whether a command is Remit's hook and nothing else. A line that does more is the user's.
func isOurs(command string) bool {
	command = strings.TrimSpace(unquoted(command))
	byHand := handwritten.MatchString(command) && !strings.HasPrefix(command, "echo ")
	return mentionsHook(command) && (written.MatchString(command) || byHand)
}

func quote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }

// line is the command for an event. Only exit code 2 with a reason blocks in every client, so
// any failure before a call becomes that. Elsewhere no failure may, or a turn could never end.
func (s Setup) line(c *Client, at step) string {
	line := "REMIT_HOME=" + quote(s.Home) + " " + quote(s.Program) + " hook " + c.Name
	if s.KeepPrompts {
		line += " --keep-prompts"
	}
	if at == before {
		return line + " || { echo Not run: " + mark + " failed. The user can run remit doctor. >&2; exit 2; }"
	}
	return line + " || { echo " + mark + " failed. Run remit doctor. >&2; exit 1; }"
}

// A handler is one command in a client's settings.
type handler struct {
	Name       string `json:"name,omitempty"`
	Type       string `json:"type,omitempty"`
	Command    string `json:"command"`
	Timeout    int64  `json:"timeout,omitempty"`
	OnFailure  string `json:"onFailure,omitempty"`
	FailClosed bool   `json:"failClosed,omitempty"`
	Status     string `json:"statusMessage,omitempty"`
}

// entry returns what goes in the settings' list for an event.
func (s Setup) entry(c *Client, e event) []byte {
	h := handler{Type: "command", Command: s.line(c, e.step)}
	limit := Briefly
	if e.step == before {
		limit = Patience
	}
	h.Timeout = int64(limit.Seconds())
	switch {
	case c == cursor: // it has no groups, and may add its own redirection to the line
		return marshal(handler{Command: "/bin/sh -c " + quote(h.Command), Timeout: h.Timeout, FailClosed: e.step == before})
	case c == gemini:
		h.Name, h.Timeout = "remit", limit.Milliseconds()
	case e.step == before:
		h.OnFailure = "block"
		h.Status = "Asking Remit. If this lasts, a card waits in your inbox."
	case e.name == "SessionEnd":
		h.Timeout = 0 // leaving is not held up
	}
	return marshal(map[string][]handler{"hooks": {h}})
}

// marshal is for values that always have a JSON form. It keeps > and & readable.
func marshal[T any](value T) []byte {
	encoded, _ := text.JSON(value)
	return []byte(encoded)
}
