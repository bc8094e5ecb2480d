package cli

import (
	"os"

	"github.com/spf13/cobra"

	"remit/internal/decide/policy"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
)

func levelCommand() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:       "level [ask|auto|full]",
		Short:     "Show or set how much runs unasked in this workspace",
		ValidArgs: []string{"ask", "auto", "full"},
		Args: cobra.MatchAll(cobra.MaximumNArgs(1), func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			_, err := policy.ParseLevel(args[0])
			return err
		}),
		RunE: inWorkspace(func(s session, id string, args []string) error {
			var shield wire.Shield
			var err error
			if len(args) == 0 {
				shield, err = call(s, route.GetWorkspaceLevel, route.ID(id))
			} else {
				shield, err = setLevel(s, id, wire.LevelChange{Level: args[0], Confirm: yes})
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

// setLevel asks the person, in the server's words, if the change is a raise that they have not confirmed.
func setLevel(s session, id string, change wire.LevelChange) (wire.Shield, error) {
	shield, err := call(s, route.SetWorkspaceLevel, route.IDAndBody(id, change))
	if !hasCode(err, "confirmation_required") {
		return shield, err
	}
	s.PrintErrln(err)
	if err := confirm(s, "Raise it?", "the level is unchanged"); err != nil {
		return wire.Shield{}, err
	}
	change.Confirm = true
	return setLevel(s, id, change)
}
