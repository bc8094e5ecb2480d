package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"remit/internal/edge/cli/exit"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
)

func recordCommand() *cobra.Command {
	return group("record", "List, publish and restore documents, tables and views",
		listRecords(""), exportCommand("show NAME", "Print a document, or a table as CSV"), historyCommand(), publishCommand(),
		unpublishRecord(), deleteRecord(), restoreRecord())
}

func unpublishRecord() *cobra.Command {
	unpublish := func(s session, r wire.Record, _ []string) (wire.Record, error) {
		return call(s, route.UnpublishRecord, route.ByPublication{ID: r.ID, Environment: environmentOf(s)})
	}
	return addEnvironment("live", changeRecord("unpublish NAME", "Take a record out of live or preview", "Unpublished.", unpublish))
}

func deleteRecord() *cobra.Command {
	remove := func(s session, r wire.Record, _ []string) (wire.Record, error) {
		return call(s, route.DeleteRecord, route.ID(r.ID))
	}
	return changeRecord("delete NAME", "Unpublish a record, and move it to the bin", "It is in the bin.", remove)
}

func restoreRecord() *cobra.Command {
	restore := func(s session, r wire.Record, args []string) (wire.Record, error) {
		var wanted wire.Restore
		if len(args) > 1 {
			number, err := versionNumber(args[1])
			if err != nil {
				return wire.Record{}, exit.Usage(err)
			}
			wanted.Version = number
		}
		return call(s, route.RestoreRecord, route.IDAndBody(r.ID, wanted))
	}
	cmd := changeRecord("restore NAME [VERSION]", "Make a version the draft, or take a record out of the bin", "Restored.", restore)
	cmd.Args = cobra.RangeArgs(1, 2)
	return cmd
}

func versionNumber(typed string) (int64, error) {
	number, err := strconv.ParseInt(typed, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%q is not the number of a version", typed)
	}
	return number, nil
}

func addEnvironment(usual string, cmd *cobra.Command) *cobra.Command {
	cmd.Flags().String("environment", usual, "dev, preview or live")
	oneOf(cmd, "environment", "dev", "preview", "live")
	return cmd
}

func environmentOf(s session) string { return s.Flags().Lookup("environment").Value.String() }

// findRecord takes a name in any case, or an id. It looks in the environment that is asked for first, and in the bin last.
func findRecord(s session, workspaceID, name string) (wire.Record, error) {
	env := "dev"
	if s.Flags().Lookup("environment") != nil {
		env = environmentOf(s)
	}
	places := slices.Compact([]route.RecordFilter{
		{ID: workspaceID, Environment: env},
		{ID: workspaceID, Environment: "dev"},
		{ID: workspaceID, Environment: "dev", Binned: true},
	})
	for _, place := range places {
		all, err := listAll(s, route.ListRecords, place)
		if err != nil {
			return wire.Record{}, err
		}
		named := slices.DeleteFunc(all, func(r wire.Record) bool {
			return r.ID != name && !strings.EqualFold(r.Name, strings.TrimSpace(name))
		})
		slices.SortFunc(named, func(a, b wire.Record) int { return b.UpdatedAt.Compare(a.UpdatedAt) })
		if len(named) > 1 && place.Environment != "dev" {
			const format = "%d records are named %q in %s; give an id, such as %s or %s"
			return wire.Record{}, fmt.Errorf(format, len(named), name, env, named[0].ID, named[1].ID)
		}
		if len(named) > 0 {
			return named[0], nil
		}
	}
	return wire.Record{}, fmt.Errorf("this workspace has no record %q; `remit record list` shows what it has", name)
}

// onRecord makes a command's function of one that needs the record which the first argument names.
func onRecord(f func(s session, r wire.Record, args []string) error) runFunc {
	return inWorkspace(func(s session, id string, args []string) error {
		r, err := findRecord(s, id, args[0])
		if err != nil {
			return err
		}
		return f(s, r, args)
	})
}

// changeRecord makes a command that has f change the named record, and then says done.
func changeRecord(use, short, done string, f func(session, wire.Record, []string) (wire.Record, error)) *cobra.Command {
	return addWorkspace(addJSON(&cobra.Command{
		Use:   use,
		Short: short,
		Args:  takes("NAME"),
		RunE: onRecord(func(s session, r wire.Record, args []string) error {
			r, err := f(s, r, args)
			if err != nil {
				return err
			}
			return report(s.Command, r, done)
		}),
	}))
}

var recordTable = table[wire.Record]{
	heading: "NAME\tKIND\tSTATUS\tCHANGED\tLINK",
	empty:   "There are none.",
	row: func(r wire.Record) []string {
		link := cmp.Or(r.Link, r.PreviewLink)
		if r.Status == "binned" && link != "" {
			r.Status = "binned, still published"
		}
		return []string{r.Name, r.Kind, r.Status, clock(r.UpdatedAt), link}
	},
}

// listRecords lists those of one kind, or all if kind is empty.
func listRecords(kind string) *cobra.Command {
	cmd := addWorkspace(addJSON(&cobra.Command{
		Use:   "list",
		Short: "List this workspace's " + cmp.Or(kind, "record") + "s",
		Args:  cobra.NoArgs,
		RunE: inWorkspace(func(s session, id string, _ []string) error {
			all, err := listAll(s, route.ListRecords, route.RecordFilter{ID: id, Binned: flagOn(s.Command, "bin")})
			if err != nil {
				return err
			}
			return recordTable.print(s.Command, slices.DeleteFunc(all, func(r wire.Record) bool {
				return kind != "" && r.Kind != kind
			}))
		}),
	}))
	cmd.Flags().Bool("bin", false, "list those in the bin")
	return cmd
}

func exportCommand(use, short string) *cobra.Command {
	return addEnvironment("dev", addWorkspace(&cobra.Command{
		Use:   use,
		Short: short,
		Args:  takes("NAME"),
		RunE: onRecord(func(s session, r wire.Record, _ []string) error {
			return download(s, route.ExportRecord, route.RecordExport{ID: r.ID, Environment: environmentOf(s)})
		}),
	}))
}

var recordVersionTable = table[wire.RecordVersion]{
	heading: "VERSION\tENVIRONMENT\tSAVED\tBY\tWHAT",
	row: func(v wire.RecordVersion) []string {
		author := v.Author
		if v.AI {
			author = "AI, for " + author
		}
		return []string{fmt.Sprint(v.Number), v.Environment, clock(v.CreatedAt), author, v.Summary}
	},
}

func historyCommand() *cobra.Command {
	return addWorkspace(addJSON(&cobra.Command{
		Use:   "history NAME",
		Short: "List a record's versions, the latest first",
		Args:  takes("NAME"),
		RunE: onRecord(func(s session, r wire.Record, _ []string) error {
			return printPages(s, recordVersionTable, route.ListRecordVersions, route.PagingByID{ID: r.ID}, noLimit)
		}),
	}))
}

func publishCommand() *cobra.Command {
	var page int
	cmd := addEnvironment("live", addConfirm(&cobra.Command{
		Use:   "publish NAME…",
		Short: "Show how drafts differ from live or preview, and publish them",
		Args:  cobra.MinimumNArgs(1),
		RunE: inWorkspace(func(s session, id string, args []string) error {
			publish := func(digest string) (wire.Review, error) {
				selection := wire.Selection{Records: args, Environment: environmentOf(s), Page: page, Digest: digest}
				return publishRecords(s, id, selection)
			}
			return reviewed(s, "Publish it?", "nothing was published", "Published. `remit record list` shows the links.", publish)
		}),
	}))
	cmd.Flags().IntVar(&page, "page", 1, "the page of a long difference to show")
	return cmd
}

// publishRecords adds a warning for people if the review that comes back shows only one of several pages.
func publishRecords(s session, workspaceID string, selection wire.Selection) (wire.Review, error) {
	review, err := call(s, route.PublishRecords, route.IDAndBody(workspaceID, selection))
	if err != nil {
		return wire.Review{}, err
	}
	if review.Pages > 1 && !wantsJSON(s.Command) {
		const format = "This is only page %d of %d, and all of them are published. --page shows another."
		last := &review.Differences[len(review.Differences)-1]
		last.Warnings = append(last.Warnings, fmt.Sprintf(format, selection.Page, review.Pages))
	}
	return review, nil
}
