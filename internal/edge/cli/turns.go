package cli

import (
	"strconv"

	"github.com/spf13/cobra"

	"remit/internal/edge/wire"
)

func turnsOf(s session, limit uint) ([]wire.PastTurn, error) {
	w, err := s.workspace()
	if err != nil {
		return nil, err
	}
	return pages[wire.PastTurn](s, limit, route("/workspaces/%s/turns?everyone=%s", w.ID, strconv.FormatBool(s.Flags().Changed("everyone"))))
}

func turnsCommand() *cobra.Command {
	var limit uint
	cmd := &cobra.Command{
		Use: "turns", Short: "List this workspace's turns, the latest first", Args: cobra.NoArgs,
		RunE: connected(func(s session, _ []string) error {
			turns, err := turnsOf(s, limit)
			if err != nil {
				return err
			}
			return table[wire.PastTurn]{"ID\tSTARTED\tSTATE\tFILES\tGOAL", "No turn has run here yet.", func(t wire.PastTurn) []string {
				files := "-"
				if t.Undone != "" {
					files = "undone"
				} else if t.Changed {
					files = "changed"
				}
				if s.Flags().Changed("everyone") {
					t.Goal = t.Person + ": " + t.Goal
				}
				return []string{t.ID, clock(t.CreatedAt), t.State, files, t.Goal}
			}}.print(s.Command, turns)
		}),
	}
	cmd.Flags().UintVarP(&limit, "limit", "n", 0, "list only the latest `N`")
	cmd.Flags().Bool("everyone", false, "for an admin: list other people's too")
	return addWorkspace(addJSON(cmd))
}
