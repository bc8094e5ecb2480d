package cli

import (
	"github.com/spf13/cobra"

	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
)

func turnsOf(s session, limit uint) ([]wire.PastTurn, error) {
	w, err := s.workspace()
	if err != nil {
		return nil, err
	}
	return listPages(s, route.ListTurns, route.TurnFilter{ID: w.ID, Everyone: flagOn(s.Command, "everyone")}, limit)
}

// turnTable names each turn's person only in a listing of everyone's.
func turnTable(everyone bool) table[wire.PastTurn] {
	row := func(t wire.PastTurn) []string {
		files := "-"
		if t.Undone != "" {
			files = "undone"
		} else if t.Changed {
			files = "changed"
		}
		if everyone {
			t.Goal = t.Person + ": " + t.Goal
		}
		return []string{t.ID, clock(t.CreatedAt), t.State, files, t.Goal}
	}
	return table[wire.PastTurn]{heading: "ID\tSTARTED\tSTATE\tFILES\tGOAL", empty: "No turn has run here yet.", row: row}
}

func turnsCommand() *cobra.Command {
	var limit uint
	cmd := &cobra.Command{
		Use:   "turns",
		Short: "List this workspace's turns, the latest first",
		Args:  cobra.NoArgs,
		RunE: connected(func(s session, _ []string) error {
			turns, err := turnsOf(s, limit)
			if err != nil {
				return err
			}
			return turnTable(flagOn(s.Command, "everyone")).print(s.Command, turns)
		}),
	}
	cmd.Flags().UintVarP(&limit, "limit", "n", 0, "list only the latest `N`")
	cmd.Flags().Bool("everyone", false, "for an admin: list other people's too")
	return addWorkspace(addJSON(cmd))
}
