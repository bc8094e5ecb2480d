package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"remit/internal/edge/cli/exit"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
	"remit/internal/lib/text"
)

var snapshotTable = table[wire.Snapshot]{
	heading: "ID\tTAKEN\tKIND\tTURN",
	empty:   "No version is saved yet.",
	row:     func(v wire.Snapshot) []string { return []string{v.ID, clock(v.CreatedAt), v.Kind, v.Turn} },
}

func snapshotCommand() *cobra.Command {
	take := addWorkspace(addJSON(&cobra.Command{
		Use:   "take",
		Short: "Save a version now; the same as no subcommand",
		Args:  cobra.NoArgs,
		RunE: inWorkspace(func(s session, id string, _ []string) error {
			taken, err := call(s, route.TakeWorkspaceSnapshot, route.ID(id))
			if err != nil {
				return err
			}
			return report(s.Command, taken, taken.ID)
		}),
	}))
	list := addWorkspace(addJSON(&cobra.Command{
		Use:   "list",
		Short: "List the saved versions, the latest first",
		Args:  cobra.NoArgs,
		RunE: inWorkspace(func(s session, id string, _ []string) error {
			return printPages(s, snapshotTable, route.ListWorkspaceSnapshots, route.PagingByID{ID: id}, noLimit)
		}),
	}))
	return group("snapshot", "Save a version of this workspace, look into one, or restore files",
		take, list, listVersions(), listSaved(), printSaved(), restoreSaved())
}

// pathIn is savedPath for one snapshot.
func pathIn(s session, snapshotID, name string) (string, error) {
	return savedPath(s, name, func(path string) string {
		// The request that follows reports a failure.
		file, _ := call(s, route.BrowseSnapshot, route.SavedPath{ID: snapshotID, Path: path})
		return file.Name
	})
}

// browse takes a snapshot's id, and perhaps a name. It only reads, so an unclear name starts from the top.
func browse(s session, args []string) (wire.SavedFile, error) {
	name := ""
	if len(args) > 1 {
		name = args[1]
	}
	path, err := pathIn(s, args[0], name)
	if errors.Is(err, errUnclearName) {
		s.PrintErrln("This is the one at the workspace's top. For the one in this folder, write ./" + text.Line(name))
		path = text.Spelled(name)
	} else if err != nil {
		return wire.SavedFile{}, err
	}
	return call(s, route.BrowseSnapshot, route.SavedPath{ID: args[0], Path: path})
}

var savedFileTable = table[wire.SavedFile]{
	heading: "KIND\tMODE\tSIZE\tNAME",
	empty:   "The folder is empty.",
	row: func(f wire.SavedFile) []string {
		return []string{f.Kind, f.Mode, strconv.FormatInt(f.Size, 10), f.Name}
	},
}

func listSaved() *cobra.Command {
	return addJSON(&cobra.Command{
		Use:   "ls ID [FOLDER]",
		Short: "List a folder as a snapshot holds it",
		Args:  cobra.RangeArgs(1, 2),
		RunE: connected(func(s session, args []string) error {
			file, err := browse(s, args)
			if err != nil {
				return err
			}
			if file.Kind != "folder" {
				file.Children = []wire.SavedFile{file}
			}
			return savedFileTable.print(s.Command, file.Children)
		}),
	})
}

func printSaved() *cobra.Command {
	return addWorkspace(&cobra.Command{
		Use:   "cat ID FILE | CONTENT",
		Short: "Print a file as a snapshot holds it, or the old version that an undo names",
		Args:  cobra.RangeArgs(1, 2),
		RunE: inWorkspace(func(s session, id string, args []string) error {
			content := args[0]
			if len(args) > 1 {
				file, err := browse(s, args)
				if err != nil {
					return err
				}
				content = file.Content
				if content == "" {
					return fmt.Errorf("%s has no saved content: it is %q", args[1], file.Kind)
				}
			}
			return download(s, route.GetSavedContent, route.ByContent{ID: id, Content: content})
		}),
	})
}

func restoreSaved() *cobra.Command {
	return addJSON(&cobra.Command{
		Use:   "restore ID [PATH...]",
		Short: "Bring files and folders back from a snapshot, or all that it holds",
		Args:  cobra.MinimumNArgs(1),
		Long: "Brings paths back, named from the workspace's top or from this folder. Files that have come since stay,\n" +
			"and what this overwrites is kept in a snapshot of its own.",
		RunE: connected(func(s session, args []string) error {
			var wanted wire.RestoreFiles
			for _, name := range args[1:] {
				path, err := pathIn(s, args[0], name)
				if err != nil {
					return err
				}
				wanted.Paths = append(wanted.Paths, path)
			}
			done, err := call(s, route.RestoreFiles, route.IDAndBody(args[0], wanted))
			if err != nil {
				return err
			}
			return reportRestored(s, done)
		}),
	})
}

// reportRestored fails if any path has not come back whole.
func reportRestored(s session, done wire.Restored) error {
	var b strings.Builder
	status := exit.Done
	for _, row := range done.Paths.Paths {
		if row.Problem != "" {
			status = exit.Failed
		}
		b.WriteString(describePath(row))
	}
	switch {
	case len(done.Paths.Paths) == 0:
		b.WriteString("All of that is already as the snapshot holds it.")
	case done.MorePaths > 0:
		fmt.Fprintf(&b, "  and %d more\n", done.MorePaths)
	}
	if done.Snapshot != "" {
		b.WriteString(keptIn(done.Snapshot))
	}
	return reportWith(s.Command, status, done, strings.TrimRight(b.String(), "\n"))
}

func keptIn(snapshotID string) string {
	return "What this removed or overwrote is kept: `remit snapshot restore " + snapshotID + " [PATH]`."
}
