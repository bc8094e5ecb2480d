package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
	"remit/internal/lib/text"
)

func rulesOf(s session) ([]wire.Rule, error) {
	w, err := s.workspace()
	if err != nil {
		return nil, err
	}
	return listAll(s, route.ListRules, route.ListingByID{ID: w.ID})
}

var ruleTable = table[wire.Rule]{
	heading: "ID\tSCOPE\tDECISION",
	empty:   "No decision is remembered here. Add --remember to an answer to keep it.",
	row:     func(r wire.Rule) []string { return []string{r.ID, r.Scope, r.Words} },
}

func rulesCommand() *cobra.Command {
	list := &cobra.Command{
		Use:   "list",
		Short: "List this workspace's remembered decisions",
		Args:  cobra.NoArgs,
		RunE: connected(func(s session, _ []string) error {
			rules, err := rulesOf(s)
			if err != nil {
				return err
			}
			return ruleTable.print(s.Command, rules)
		}),
	}
	return group("rules", "Remembered decisions", addWorkspace(addJSON(list)), removeRules())
}

func removeRules() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "remove ID... | --all",
		Short: "Forget remembered decisions, from the next call on",
		Args: func(_ *cobra.Command, ids []string) error {
			if all == (len(ids) > 0) {
				return errors.New("name the rules to remove, or give --all")
			}
			return nil
		},
		ValidArgsFunction: completeFrom(rulesOf, func(r wire.Rule) string {
			return cobra.CompletionWithDesc(r.ID, text.Line(r.Words))
		}),
		RunE: inWorkspace(func(s session, workspaceID string, ids []string) error {
			if all {
				return do(s, route.RemoveAllRules, route.ID(workspaceID))
			}
			var failures []error // one wrong id does not keep the others
			for _, id := range ids {
				failures = append(failures, do(s, route.RemoveRule, route.ByName{ID: workspaceID, Name: id}))
			}
			return errors.Join(failures...)
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "forget all of this workspace's")
	return addWorkspace(cmd)
}
