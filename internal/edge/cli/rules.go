package cli

import (
	"errors"
	"net/http"

	"github.com/spf13/cobra"

	"remit/internal/edge/wire"
	"remit/internal/lib/text"
)

func rulesOf(s session) ([]wire.Rule, error) {
	w, err := s.workspace()
	if err != nil {
		return nil, err
	}
	rules, err := get[wire.List[wire.Rule]](s, "/workspaces/%s/rules", w.ID)
	return rules.Items, err
}

func rulesCommand() *cobra.Command {
	list := &cobra.Command{
		Use: "list", Short: "List this workspace's remembered decisions", Args: cobra.NoArgs,
		RunE: connected(func(s session, _ []string) error {
			rules, err := rulesOf(s)
			if err != nil {
				return err
			}
			return table[wire.Rule]{"ID\tSCOPE\tDECISION", "No decision is remembered here. Add --remember to an answer to keep it.", func(r wire.Rule) []string {
				return []string{r.ID, r.Scope, r.Words}
			}}.print(s.Command, rules)
		}),
	}
	return group("rules", "Remembered decisions", addWorkspace(addJSON(list)), removeRules())
}

func removeRules() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use: "remove ID... | --all", Short: "Forget remembered decisions, from the next call on",
		Args: func(_ *cobra.Command, ids []string) error {
			if all == (len(ids) > 0) {
				return errors.New("name the rules to remove, or give --all")
			}
			return nil
		},
		ValidArgsFunction: completeFrom(func(s session) (ids []string) {
			rules, _ := rulesOf(s)
			for _, r := range rules {
				ids = append(ids, cobra.CompletionWithDesc(r.ID, text.Line(r.Words)))
			}
			return ids
		}),
		RunE: connected(func(s session, ids []string) error {
			w, err := s.workspace()
			if err != nil {
				return err
			}
			if all {
				return do(s, http.MethodDelete, "/workspaces/%s/rules", w.ID)
			}
			for _, id := range ids {
				err = errors.Join(err, do(s, http.MethodDelete, "/workspaces/%s/rules/%s", w.ID, id))
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "forget all of this workspace's")
	return addWorkspace(cmd)
}
