package cli

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"remit/internal/text"
	"remit/internal/wire"
)

func listVersions() *cobra.Command {
	var withDiffs bool
	cmd := &cobra.Command{
		Use: "versions FILE", Short: "List a file's saved versions, the latest first", Args: cobra.ExactArgs(1),
		Long: "Lists each content that a file has had, also one that a command or a job overwrote while it ran.\n" +
			"With its ID and PATH, `remit snapshot cat` prints one, and `remit snapshot restore` brings it back.",
		RunE: inWorkspace(func(s session, id string, args []string) error {
			if err := fromHere(s, args); err != nil {
				return err
			}
			all, err := pages[wire.FileVersion](s, 0, route("/workspaces/%s/versions?path=%s&diff=%s", id, args[0], strconv.FormatBool(withDiffs)))
			if err != nil {
				return err
			}
			if withDiffs && len(all) > 0 {
				return report(s.Command, all, describeVersions(all))
			}
			return table[wire.FileVersion]{"ID\tTAKEN\tKIND\tSIZE\tPATH", "No snapshot holds a file of that name.", versionCells}.print(s.Command, all)
		}),
	}
	cmd.Flags().BoolVar(&withDiffs, "diff", false, "show how each differs from the one before")
	return addWorkspace(addJSON(cmd))
}

func versionCells(v wire.FileVersion) []string {
	return []string{v.Snapshot.ID, clock(v.Snapshot.CreatedAt), v.Snapshot.Kind, strconv.FormatInt(v.Size, 10), v.Path}
}

func describeVersions(versions []wire.FileVersion) string {
	var parts []string
	for _, v := range versions {
		parts = append(parts, text.Line(strings.Join(versionCells(v), "  "))+"\n"+v.Diff)
	}
	return strings.TrimSpace(strings.Join(parts, "\n"))
}

func describeReplaced(p wire.UndoPreview) string {
	names := text.Line(strings.Join(p.Replaced, ", "))
	if p.MoreReplaced > 0 {
		names += fmt.Sprintf(" and %d more", p.MoreReplaced)
	}
	return "While a program ran, a version of these came and went: " + names + "\n" +
		"  If one was a save of yours, `remit snapshot versions FILE --diff` finds it."
}
