package cli

import (
	"net/http"
	"os"

	"github.com/spf13/cobra"

	"remit/internal/decide/policy"
	"remit/internal/edge/wire"
)

func levelCommand() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use: "level [ask|auto|full]", Short: "Show or set how much runs unasked in this workspace", ValidArgs: []string{"ask", "auto", "full"},
		Args: cobra.MatchAll(cobra.MaximumNArgs(1), func(_ *cobra.Command, args []string) (err error) {
			if len(args) > 0 {
				_, err = policy.ParseLevel(args[0])
			}
			return err
		}),
		RunE: connected(func(s session, args []string) error {
			w, err := s.workspace()
			if err != nil {
				return err
			}
			shield, err := get[wire.Shield](s, "/workspaces/%s/level", w.ID)
			if len(args) > 0 {
				shield, err = setLevel(s, w.ID, wire.LevelChange{Level: args[0], Confirm: yes})
			}
			if err != nil {
				return err
			}
			if isTerminal(os.Stdout) && !wantsJSON(s.Command) {
				defer s.PrintErrln(dim.on(os.Stderr, policy.Level(shield.Level).Explain()))
			}
			return report(s.Command, shield, shield.Level)
		}),
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "confirm a raise")
	return addWorkspace(addJSON(cmd))
}

func setLevel(s session, id string, change wire.LevelChange) (wire.Shield, error) {
	shield, err := send[wire.Shield](s, http.MethodPut, change, "/workspaces/%s/level", id)
	if !hasCode(err, "confirmation_required") {
		return shield, err
	}
	s.PrintErrln(err)
	if err := confirm(s, "Raise it?", "the level is unchanged"); err != nil {
		return shield, err
	}
	change.Confirm = true
	return setLevel(s, id, change)
}
