package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"remit/internal/backup"
	"remit/internal/edge/cli/client"
	"remit/internal/edge/cli/exit"
	"remit/internal/edge/hook"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
	"remit/internal/lib/home"
	"remit/internal/lib/sandbox"
	"remit/internal/lib/text"
)

type diagnosis struct {
	wire.System
	Running bool          `json:"running"`
	Home    string        `json:"home,omitempty"`
	Hooks   []hook.Report `json:"hooks"`
	Data    examination   `json:"data"`
}

// An examination says whether the stored data is whole.
type examination struct {
	// Skipped says why it was not checked.
	Skipped string   `json:"skipped,omitempty"`
	Damage  []string `json:"damage"`
}

func doctorCommand() *cobra.Command {
	return addUsedDatabase(addJSON(&cobra.Command{
		Use:   "doctor",
		Short: "Check the stored data, the sandbox and the hooks of connected agents",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			hooks := hook.Check(cmd.Context()) // first, since a hook starts the server
			d, err := diagnose(cmd)
			if err != nil {
				return err
			}
			d.Hooks, d.Data = hooks, examine(cmd)
			if err := report(cmd, d, d.String()); err != nil {
				return err
			}
			if len(d.Data.Damage) > 0 || slices.ContainsFunc(hooks, func(r hook.Report) bool {
				return len(r.Problems) > 0
			}) {
				return exit.Failed
			}
			return nil
		},
	}))
}

// examine reads the data itself, since damage may keep a server from starting.
func examine(cmd *cobra.Command) examination {
	e := examination{Damage: []string{}}
	if os.Getenv("REMIT_URL") != "" {
		e.Skipped = "that takes `remit doctor` on the server's machine"
		return e
	}
	in, err := usedInstallation(cmd)
	if err != nil {
		e.Skipped = err.Error()
		return e
	}
	damage, err := in.Examine(cmd.Context())
	switch {
	case errors.Is(err, backup.ErrUnused):
		e.Skipped = "there is none yet"
	case err != nil:
		e.Damage = append(e.Damage, text.Sentence("it cannot be read: "+err.Error()))
	default:
		e.Damage = append(e.Damage, damage...)
	}
	return e
}

func (e examination) String() string {
	switch {
	case e.Skipped != "":
		return "The stored data was not checked: " + e.Skipped + "."
	case len(e.Damage) == 0:
		return "The stored data is whole."
	}
	const next = "Keep your backups. `remit restore FILE` goes back to one, and deletes nothing."
	return text.Visible("The stored data is NOT WHOLE:\n- " + strings.Join(e.Damage, "\n- ") + "\n" + next)
}

// diagnose asks the server, whose sandbox is the one that counts. With none running, it runs the self-test itself.
func diagnose(cmd *cobra.Command) (diagnosis, error) {
	server, err := client.Find(cmd.Context())
	if errors.Is(err, client.ErrNoServer) {
		return diagnoseWithoutServer(cmd)
	}
	if err != nil {
		return diagnosis{}, err
	}
	system, err := client.Call(cmd.Context(), server, route.GetSystem, route.None{})
	if err != nil {
		return diagnosis{}, err
	}
	d := diagnosis{System: system, Running: true}
	if server.Local {
		d.Home, err = home.Dir()
		if err != nil {
			return diagnosis{}, err
		}
	}
	return d, nil
}

func diagnoseWithoutServer(cmd *cobra.Command) (diagnosis, error) {
	dir, err := home.Dir()
	if err != nil {
		return diagnosis{}, err
	}
	found, err := sandbox.Probe(cmd.Context(), sandbox.Tier(os.Getenv("REMIT_SANDBOX")))
	if err != nil {
		return diagnosis{}, err
	}
	box := wire.Sandbox{
		Tier:    string(found.Tier),
		Label:   found.Tier.Label(),
		Limits:  found.Tier.Limits(),
		Skipped: append([]string{}, found.Skipped...),
	}
	return diagnosis{System: wire.System{Version: cmd.Root().Version, Sandbox: box}, Home: dir}, nil
}

func (d diagnosis) String() string {
	var b strings.Builder
	server := "not running"
	if d.Running {
		server = d.URL
	}
	fmt.Fprintf(&b, "Remit    %s\nServer   %s\n", d.Version, server)
	if d.Home != "" {
		fmt.Fprintf(&b, "Data     %s\n", d.Home)
	}
	fmt.Fprintf(&b, "Sandbox  %s (%s)\n", d.Sandbox.Tier, d.Sandbox.Label)
	fmt.Fprintf(&b, "\n%s\n", d.Data)
	bullets := func(heading string, lines []string) {
		if len(lines) > 0 {
			fmt.Fprintf(&b, "\n%s:\n- %s\n", heading, strings.Join(lines, "\n- "))
		}
	}
	bullets("Why no stronger tier is used", d.Sandbox.Skipped)
	bullets("What it does not protect", d.Sandbox.Limits)
	if len(d.Hooks) == 0 {
		b.WriteString("\nNo coding agent is connected. See `remit connect --help`.\n")
	}
	for _, r := range d.Hooks {
		state := "the hook fires, and fails closed"
		if len(r.Problems) > 0 {
			state = "NOT WORKING"
		}
		fmt.Fprintf(&b, "\nHook for %s, in %s: %s\n", r.Client, r.File, state)
		for _, line := range slices.Concat(r.Problems, r.Notes) {
			fmt.Fprintf(&b, "- %s\n", line)
		}
	}
	return strings.TrimSpace(b.String())
}
