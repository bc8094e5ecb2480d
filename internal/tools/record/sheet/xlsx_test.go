package sheet

import (
	"errors"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

// bookWith returns a workbook with the header K, V and the keys a and b, once fill has changed it.
func bookWith(t *testing.T, fill func(f *excelize.File) error) string {
	f := excelize.NewFile()
	err := errors.Join(f.SetSheetCol("Sheet1", "A1", &[]string{"K", "a", "b"}), f.SetCellStr("Sheet1", "B1", "V"), fill(f))
	saved, failure := f.WriteToBuffer()
	if err = errors.Join(err, failure); err != nil {
		t.Fatal(err)
	}
	return saved.String()
}

func TestAFormatNeverChangesAValue(t *testing.T) {
	for _, c := range []struct{ saved, format, want string }{
		{"2500", `_-* #,##0.00\ _R_S_D_-;\-* #,##0.00\ _R_S_D_-`, "number 2500"},
		{"7.125", `#,##0.0\ _C_H_F`, "number 7.125"},
		{"7.125", `0.0 "days"*d`, "number 7.125"},
		{"7.125", `[$DM-407]General`, "number 7.125"},
		{"1.1000000000000001", "General", "number 1.1"},
		{"29327.859399999998", "#,##0.00", "number 29327.8594"},
		{"0.30000000000000004", "General", "number 0.3"},
		{"-1234567.8901234567", "General", "number -1234567.89012346"},
		{"500.99999999999994", "00000", "text 00501"},
		{"1E-999999999", "General", "text 1E-999999999"},
		{"1E+999999999", "General", "text 1E+999999999"},
		{"2.5E-7", "0.00E+00", "number 0.00000025"},
		{"9007199254740993", "General", "text 9007199254740993"},
		{"8.5", "00", "number 8.5"},
		{"501", "00000", "text 00501"},
		{"5550102", `000\-0000`, "text 555-0102"},
		{"1.25", "h:mm AM/PM", "text 30:00:00"},
		{"0.125", "mm:ss.0", "text 03:00:00"},
		{"2000", "[h]:mm", "text 48000:00:00"},
		{"-0.5", "[mm]", "text -12:00:00"},
		{"46023.75", "h:mm", "text 2026-01-01 18:00:00"},
		{"46023.75", "d/m/yy", "text 2026-01-01 18:00:00"},
		{"46023", "mmmm", "date 2026-01-01"},
		{"59", "yyyy", "date 1900-02-28"},
		{"1E+9", "yyyy", "number 1000000000"},
	} {
		file := bookWith(t, func(f *excelize.File) error {
			id, err := f.NewStyle(&excelize.Style{CustomNumFmt: &c.format})
			return errors.Join(err, f.SetCellDefault("Sheet1", "B2", c.saved), f.SetCellStyle("Sheet1", "B2", "B2", id))
		})
		kind, value, _ := strings.Cut(c.want, " ")
		if got := read(t, file, Options{Decimal: "comma", Dates: "mdy"}); got != "K:text|V:"+kind+"\na|"+value+"\nb|" {
			t.Errorf("%s as %s gives %q, want %s", c.saved, c.format, got, c.want)
		}
	}
}

func TestWorkbooks(t *testing.T) {
	column := func(values ...any) func(*excelize.File) error {
		return func(f *excelize.File) error { return f.SetSheetCol("Sheet1", "B2", &values) }
	}
	for want, fill := range map[string]func(*excelize.File) error{
		"V:number\na|3.375\nb|4.5": column(3.375, "4,5"),
		"V:text\na|3.375\nb|none":  column(3.375, "none"),
		"“4.500” could be 4.5 or":  column(3.375, "4.500"),
		"Cell B3 of the sheet \"Sheet1\" has a formula without a saved result": func(f *excelize.File) error {
			return f.SetCellFormula("Sheet1", "B3", "1+1")
		},
		"a|North\nb|North": func(f *excelize.File) error {
			return errors.Join(column("North")(f), f.MergeCell("Sheet1", "B2", "B3"))
		},
		"a|bold and plain": func(f *excelize.File) error {
			return f.SetCellRichText("Sheet1", "B2", []excelize.RichTextRun{
				{Text: "bold", Font: &excelize.Font{Bold: true}}, {Text: " and plain"},
			})
		},
		"a|1904-01-11": func(f *excelize.File) error {
			id, err := f.NewStyle(&excelize.Style{NumFmt: 14})
			return errors.Join(err, f.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: new(true)}),
				column(10)(f), f.SetCellStyle("Sheet1", "B2", "B2", id))
		},
	} {
		if got := read(t, bookWith(t, fill), Options{}); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
