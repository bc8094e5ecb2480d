package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
	"remit/internal/lib/text"
	"remit/internal/tools/record/sheet"
)

func tableCommand() *cobra.Command {
	return group("table", "Import and export tables",
		listRecords("table"), importCommand(), exportCommand("export NAME", "Print a table as CSV"))
}

func importCommand() *cobra.Command {
	var im wire.Import
	cmd := addConfirm(&cobra.Command{
		Use:   "import FILE --name NAME",
		Short: "Import a CSV, TSV or XLSX file into a table's draft",
		Args:  takes("FILE"),
		Long: "Shows the exact plan, and applies it once you confirm: whole, or not at all. It replaces the rows of a table\n" +
			"that exists, unless you add --append. Where a file can be read in two ways, the error names the option to set.",
		RunE: inWorkspace(func(s session, id string, args []string) error {
			content, err := readTable(args[0])
			if err != nil {
				return err
			}
			upload, err := call(s, route.UploadImport, route.Upload{ID: id, RawBody: content})
			if err != nil {
				return err
			}
			im.Upload = upload.ID
			return asFlag(reviewed(s, "Import it?", "nothing was imported", "Imported.", func(digest string) (wire.Review, error) {
				im.Digest = digest
				return call(s, route.ImportTable, route.IDAndBody(id, im))
			}))
		}),
	})
	flags, o := cmd.Flags(), &im.Options
	flags.StringVar(&im.Name, "name", "", "the table's `name`")
	flags.BoolVar(&im.Append, "append", false, "keep the table's rows")
	flags.StringVar(&o.Separator, "separator", "", "comma, semicolon, tab, bar, or none for one column")
	flags.StringVar(&o.Encoding, "encoding", "", "such as windows-1252, for a file that is not UTF-8 or UTF-16")
	flags.StringVar(&o.Decimal, "decimal", "", "point or comma")
	flags.StringVar(&o.Dates, "dates", "", "dmy, mdy or ymd")
	flags.StringVar(&o.Header, "header", "", "the number of the `line` that names the columns, or none")
	flags.StringVar(&o.Sheet, "sheet", "", "the `name` of a workbook's sheet")
	flags.StringArrayVar(&o.Text, "text", nil, "keep this `column` as text, exactly as written")
	cobra.CheckErr(cmd.MarkFlagRequired("name"))
	return cmd
}

func readTable(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err == nil && info.Size() > sheet.MaxBytes { // any other failure shows in reading it
		return nil, sheet.ErrTooLarge
	}
	return readUpTo(path, sheet.MaxBytes+1)
}

// asFlag has a refusal name its option as the command line spells it.
func asFlag(err error) error {
	if p, ok := errors.AsType[*wire.Problem](err); ok {
		if before, rest, found := strings.Cut(p.Hint, "the option “"); found {
			p.Hint = before + "--" + strings.Replace(rest, "”", "", 1)
		}
	}
	return err
}

func addConfirm(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolP("yes", "y", false, "do not ask first")
	cmd.Flags().Bool("dry-run", false, "only show what it would do")
	return addWorkspace(addJSON(cmd))
}

// reviewed shows a change, has it confirmed, and makes exactly that one. Request only reviews the change if its
// digest is empty, and otherwise makes it.
func reviewed(s session, question, otherwise, done string, request func(digest string) (wire.Review, error)) error {
	review, err := request("")
	if err != nil {
		return err
	}
	dryRun := flagOn(s.Command, "dry-run")
	if dryRun || !wantsJSON(s.Command) {
		var parts []string
		for _, d := range review.Differences {
			parts = append(parts, describeDifference(d))
		}
		if err := report(s.Command, review, strings.Join(parts, "\n")); err != nil {
			return err
		}
	}
	if dryRun {
		return nil
	}
	if !flagOn(s.Command, "yes") {
		if err := confirm(s, question, otherwise); err != nil {
			return err
		}
	}
	review, err = request(review.Digest)
	if err != nil {
		return err
	}
	return report(s.Command, review, done)
}

func describeDifference(d wire.Difference) string {
	lines := []string{fmt.Sprintf("%s (%s, %s)", text.Line(d.Record), d.Kind, d.Environment)}
	for _, f := range d.Fields {
		place := text.Line(strings.TrimSuffix(f.Place+", "+f.Name, ", "))
		if f.By != "" {
			place += " (by " + text.Line(f.By) + ")"
		}
		for line := range strings.Lines(f.Old) {
			lines = append(lines, "  - "+place+": "+strings.TrimSuffix(line, "\n"))
		}
		for line := range strings.Lines(f.New) {
			lines = append(lines, "  + "+place+": "+strings.TrimSuffix(line, "\n"))
		}
	}
	if d.More > 0 {
		lines = append(lines, "  and "+text.Count(d.More, "more row"))
	}
	for _, fact := range d.Facts {
		lines = append(lines, "  "+text.Line(fact))
	}
	for _, warning := range d.Warnings {
		lines = append(lines, "  Note: "+text.Line(warning))
	}
	return strings.Join(lines, "\n")
}

func describeRecordChange(row wire.RecordChange, withDiff bool) string {
	line := fmt.Sprintf("  %-12s %s (record, %s)", undoVerbs[row.Action], text.Line(row.Name), row.Environment)
	if !row.Ticked {
		remark := cmp.Or(row.Problem, "to take it back: --also "+row.ID)
		line = fmt.Sprintf("  %-12s %s (record, %s; %s)", "keep", text.Line(row.Name), row.Environment, remark)
	}
	if row.Conflict != "" {
		line += "\n" + indent + "conflict: " + text.Line(row.Conflict) + " Taking it back reverts that edit too."
	}
	if withDiff && row.Difference != nil {
		line += "\n" + describeDifference(*row.Difference)
	}
	return line + "\n"
}
