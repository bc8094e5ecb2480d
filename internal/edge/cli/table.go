package cli

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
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
