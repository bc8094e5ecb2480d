package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
	"remit/internal/lib/text"
)

func listVersions() *cobra.Command {
	var withDiffs bool
	cmd := &cobra.Command{
		Use:   "versions FILE",
		Short: "List a file's saved versions, the latest first",
		Args:  cobra.ExactArgs(1),
		Long: "Lists each content that a file has had, also one that a command or a job overwrote while it ran.\n" +
			"With its ID and PATH, `remit snapshot cat` prints one, and `remit snapshot restore` brings it back.",
		RunE: inWorkspace(func(s session, id string, args []string) error {
			path, err := savedPath(s, args[0], func(path string) string {
				// The listing below reports a failure.
				latest, _ := listPages(s, route.ListFileVersions, route.FileQuery{ID: id, Path: path}, 1)
				if len(latest) == 0 {
					return ""
				}
				return latest[0].Path
			})
			if err != nil {
				return err
			}
			all, err := listPages(s, route.ListFileVersions, route.FileQuery{ID: id, Path: path, Diff: withDiffs}, noLimit)
			if err != nil {
				return err
			}
			return printVersions(s, all, withDiffs)
		}),
	}
	cmd.Flags().BoolVar(&withDiffs, "diff", false, "show how each differs from the one before")
	return addWorkspace(addJSON(cmd))
}

var versionTable = table[wire.FileVersion]{
	heading: "ID\tTAKEN\tKIND\tSIZE\tPATH",
	empty:   "No snapshot holds a file of that name.",
	row:     versionCells,
}

func printVersions(s session, all []wire.FileVersion, withDiffs bool) error {
	if len(all) == 0 || wantsJSON(s.Command) {
		return versionTable.print(s.Command, all)
	}
	defer s.PrintErrln("`remit snapshot restore ID PATH` brings one back.")
	if withDiffs {
		return report(s.Command, all, describeVersions(all))
	}
	return versionTable.print(s.Command, all)
}

func versionCells(v wire.FileVersion) []string {
	kind := v.Snapshot.Kind
	if v.Current {
		kind += ", as it is now"
	}
	return []string{v.Snapshot.ID, clock(v.Snapshot.CreatedAt), kind, strconv.FormatInt(v.Size, 10), v.Path}
}

func describeVersions(versions []wire.FileVersion) string {
	var parts []string
	for _, v := range versions {
		parts = append(parts, text.Line(strings.Join(versionCells(v), "  "))+"\n"+cmp.Or(v.Diff, "(empty, large or no text)\n"))
	}
	return strings.TrimSpace(strings.Join(parts, "\n"))
}

const (
	fewNames     = 10
	findReplaced = "Remit has kept the versions that it saw, though an undo does not bring them back: " +
		"`remit snapshot versions FILE --diff`."
	mayBeLost = "If you saved a file while a program ran, that version may be lost."
)

// describeReplaced names up to so many of the files, beyond which there are more.
func describeReplaced(files []string, more, limit int) string {
	shown := files[:min(len(files), limit)]
	names := text.Line(strings.Join(shown, ", "))
	if rest := len(files) - len(shown) + more; rest > 0 {
		names += fmt.Sprintf(" and %d more", rest)
	}
	return "If you saved one of these while a program ran, it was overwritten: " + names
}
