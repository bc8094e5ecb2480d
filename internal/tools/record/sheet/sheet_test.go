package sheet

import (
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"

	"remit/internal/lib/fault"
)

// read returns a file's table with bars between its cells, or else the refusal.
func read(t *testing.T, file string, o Options) string {
	s, err := Open(t.Context(), io.NewSectionReader(strings.NewReader(file), 0, int64(len(file))), o, nil)
	if f, ok := errors.AsType[*fault.Error](err); ok {
		return f.Sentences()
	} else if err != nil {
		t.Fatal(err)
	}
	var heading []string
	for _, c := range s.Columns {
		heading = append(heading, c.Name+":"+string(c.Type))
	}
	lines := []string{strings.Join(heading, "|")}
	if err := s.Rows(t.Context(), func(_ int, cells []string) error {
		lines = append(lines, strings.Join(cells, "|"))
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	return strings.Join(lines, "\n")
}

const (
	clean = "Name,Code,Price,Due,Paid\n\"Zoë, Ltd\",007,1234.5,2026-03-31,yes\nBo,120,-0.125,2026-02-01,no\n"
	table = "Name:text|Code:text|Price:number|Due:date|Paid:yesno\nZoë, Ltd|007|1234.5|2026-03-31|yes\nBo|120|-0.125|2026-02-01|no"
)

func workbookOf(t *testing.T, top int, dateStyle excelize.Style, sheets ...string) string {
	f := excelize.NewFile()
	style := func(s excelize.Style) int { id, _ := f.NewStyle(&s); return id }
	cell := func(column, row int) string { name, _ := excelize.CoordinatesToCellName(column, top+row); return name }
	err := errors.Join(
		f.SetCellValue("Sheet1", "A1", map[bool]string{true: "Orders"}[top > 1]),
		f.SetSheetRow("Sheet1", cell(top, 0), &[]string{"Name", "Code", "Price", "Due", "Paid"}),
		f.SetSheetRow("Sheet1", cell(top, 1), &[]any{"Zoë, Ltd", 7, 1234.5, time.Date(2026, 3, 31, 0, 0, 0, 0, time.UTC), true}),
		f.SetSheetRow("Sheet1", cell(top, top+1), &[]any{"Bo", 120, -0.125, time.Date(2026, 2, 1, 0, 0, 0, 0, time.UTC), false}),
		f.SetCellStyle("Sheet1", cell(top+1, 1), cell(top+1, 9), style(excelize.Style{CustomNumFmt: new("000")})),
		f.SetCellStyle("Sheet1", cell(top+2, 1), cell(top+2, 9), style(excelize.Style{CustomNumFmt: new(`#,##0 "days";[Red](#,##0)`)})),
		f.SetCellStyle("Sheet1", cell(top+3, 1), cell(top+3, 9), style(dateStyle)),
	)
	for _, name := range sheets {
		_, failure := f.NewSheet(name)
		err = errors.Join(err, failure, f.SetCellValue(name, "A1", "Remarks"))
	}
	saved, failure := f.WriteToBuffer()
	if err = errors.Join(err, failure); err != nil {
		t.Fatal(err)
	}
	return saved.String()
}

func TestEveryWayOfSavingGivesOneTable(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().
		String(strings.NewReplacer(", ", ", ", ",", "\t", "\n", "\r\n").Replace(clean))
	respelt := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	for name, file := range map[string]string{
		"clean": clean, "a BOM": "\uFEFF" + clean, "UTF-16 with tabs": utf16, "lone CRs": respelt("\n", "\r"),
		"no last line end": strings.TrimSpace(clean),
		"German":           "Name;Code;Price;Due;Paid\r\nZoë, Ltd;007;1.234,50;31.03.2026;WAHR\r\nBo;120;-0,125;1.2.2026;FALSCH\r\n",
		"French": "sep=;\nName;Code;Price;Due;Paid\nZoë, Ltd;007;1\u202f234,5;31/03/2026;oui\n" +
			"Bo;120;\u22120,125;01/02/2026;non\n",
		"American":               respelt("1234.5", `"1,234.50"`, "-0.125", "(0.125)", "2026-03-31", "3/31/26", "2026-02-01", "2/1/26"),
		"names of months":        respelt("2026-03-31", `"March 31st, 2026"`, "2026-02-01", "1-Feb-26"),
		"midnight":               respelt("2026-03-31", "2026-03-31T00:00:00", "2026-02-01", "2026/02/01 0:00"),
		"a title":                "Orders,,,,\nExported,2026-04-01\n\n" + clean,
		"empty rows":             respelt("\n", ",\n,,,,,\n\n"),
		"spaces and codes":       respelt(",007,", `, "=""007""",`, "Bo,", " Bo , "),
		"wide digits in a fence": "```csv\n" + respelt("1234.5", "１２３４．５") + "```\n",
		"a second header":        respelt("Bo,", "Name,Code,Price,Due,Paid\nBo,"),
		"XLSX":                   workbookOf(t, 1, excelize.Style{NumFmt: 14}),
		"XLSX with a title":      workbookOf(t, 3, excelize.Style{CustomNumFmt: new(`[$-407]d\.\ mmmm`)}),
	} {
		if got := read(t, file, Options{}); got != table {
			t.Errorf("%s gives\n%s", name, got)
		}
	}
}

func TestWhatIsAmbiguousNamesItsOption(t *testing.T) {
	for _, c := range []struct {
		file, refusal string
		option        Options
		table         string
	}{
		{"A,B\nx,01/02/2026\n", "Line 2, column “B”: “01/02/2026” could be 2026-02-01 or 2026-01-02. Set the option “dates”",
			Options{Dates: "mdy"}, "A:text|B:date\nx|2026-01-02"},
		{"A;B\nx;1.234\n", "could be 1.234 or 1234. Set the option “decimal”", Options{Decimal: "comma"}, "A:text|B:number\nx|1234"},
		{"A,B\nx,\"1,234\"\n", "“decimal”", Options{Text: []string{"b"}}, "A:text|B:text\nx|1,234"},
		{"A,B\nZo\xeb,1\n", "Line 2 of the file is not UTF-8 text. Set the option “encoding”",
			Options{Encoding: "windows-1252"}, "A:text|B:number\nZoë|1"},
		{"x,1\ny,2\n", "“header”", Options{Header: "none"}, "Column 1:text|Column 2:number\nx|1\ny|2"},
		{"Price\n1,5\n2,25\n", "“separator” to none", Options{Separator: "none"}, "Price:number\n1.5\n2.25"},
		{"a,b;c\nd,e;f\n", "“separator”", Options{Separator: "semicolon"}, "a,b:text|c:text\nd,e|f"},
		{"A,B\nx,05.06.2026\n", "could be 2026-06-05 or 2026-05-06", Options{Dates: "mdy"}, "A:text|B:date\nx|2026-05-06"},
		{"A,B\nx,25-11-30\n", "to dmy for 2030-11-25, or to ymd for 2025-11-30", Options{Dates: "ymd"}, "A:text|B:date\nx|2025-11-30"},
		{"A,B\nx,31.02.26\n", "only if its year comes first", Options{Text: []string{"B"}}, "A:text|B:text\nx|31.02.26"},
		{"A,B\nx,2.500\ny,70\n", "could be 2.5 or 2500", Options{Decimal: "comma"}, "A:text|B:number\nx|2500\ny|70"},
		{"Town, land;Size, km\nUlm, DE;1,5\n", "“separator”", Options{Separator: "semicolon"},
			"Town, land:text|Size, km:number\nUlm, DE|1.5"},
		{"Who\nRoe, Al\nPoe, Ed\n", "Line 1 could name the only column", Options{Separator: "none"}, "Who:text\nRoe, Al\nPoe, Ed"},
		{"Staff\nWho,Where\nAl,Ulm\n", "set the header to 2", Options{Header: "2"}, "Who:text|Where:text\nAl|Ulm"},
		{"Card;X9\nDay;Sum\n30.01.2026;1,5\n", "Line 1 or line 2 could name", Options{Header: "2"}, "Day:date|Sum:number\n2026-01-30|1.5"},
		{workbookOf(t, 1, excelize.Style{NumFmt: 15}, "Notes"), "Set the option “sheet” to one of Sheet1, Notes",
			Options{Sheet: "sheet1"}, table},
	} {
		if got := read(t, c.file, Options{}); !strings.Contains(got, c.refusal) {
			t.Errorf("%.40q gives %q, want %q", c.file, got, c.refusal)
		}
		if got := read(t, c.file, c.option); got != c.table {
			t.Errorf("%.40q with %+v gives %q", c.file, c.option, got)
		}
	}
}

func TestWhatMaySurpriseIsNoted(t *testing.T) {
	for file, want := range map[string]string{
		"A,B\nx,$12.50\n":                             "sign or unit in “$12.50”",
		"A,B\nx,1\nGesamt:,1\nBy Al,\n":               "Line 3 has the label “Gesamt:”",
		"A,B\nx,1\nUlm total,1\ny,5\nGrand total,6\n": "2 lines have a label",
		"A;B\nx;1,5\ny;2\n;3,5\nBy Al;\n":             "In line 4, “B” holds the sum",
		"A,B\nx,4\ny,2\nz,9\nAll,15\n":                "In line 5, “B” holds the sum",
		"Card;X9\nWho;Sum\nAl;1,5\n":                  "If line 2 does, set the option “header” to 2",
		"A,B\nx,7.61234E+12\n":                        "may have cut digits off",
		"A,B\nx,172.116.200.254\n":                    "may be a telephone number or another code",
		"A,B\nx,46112\n":                              "If “46112” stands for a date",
		"A,B\nx,1\ny,n/a\n":                           "in line 3 “n/a” is not a number",
		"A,B\nx,1\nTotal,1\n":                         "If it is a total",
		"Report\nA,B\nx,1\ny,2\nz\n": "Line 1 is taken for a title, and " +
			"left out: “Report”. Cells are missing at the end of 1 line",
	} {
		if notes := notesOf(t, file); !strings.Contains(notes, want) {
			t.Errorf("%q has the notes %q", file, notes)
		}
	}
	if notes := notesOf(t, "Id,Name\n1,Summer\n2,Totally\n3,Al\n"); notes != "" {
		t.Errorf("a plain file has the notes %q", notes)
	}
}

func notesOf(t *testing.T, file string) string {
	s, err := Open(t.Context(), io.NewSectionReader(strings.NewReader(file), 0, int64(len(file))), Options{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(s.Notes, " ")
}

func TestCodesStayTextAndAmountsDoNot(t *testing.T) {
	for values, want := range map[string]string{
		"172.116.200.254|10.200.100.111": "text|172.116.200.254|10.200.100.111",
		"655 010 203|655010204":          "text|655 010 203|655010204",
		"2.9|2.10":                       "text|2.9|2.10",
		"8400.1|8400.100":                "text|8400.1|8400.100",
		"7,61234E+12|12":                 "text|7,61234E+12|12",
		"7.612345678901E+12|1E+3":        "number|7612345678901|1000",
		"1 250 000|980":                  "number|1250000|980",
		"1.250.000|2.500":                "number|1250000|2500",
		"2.50|2.75|2":                    "number|2.5|2.75|2",
		"15-Mar-26|2026-01-02T00:00:00":  "date|2026-03-15|2026-01-02",
	} {
		got := read(t, "A\n"+strings.ReplaceAll(values, "|", "\n"), Options{Separator: "none"})
		got = strings.ReplaceAll(got, "\n", "|")
		if got != "A:"+want {
			t.Errorf("%s gives %s", values, got)
		}
	}
}

func TestAnExportImportsUnchanged(t *testing.T) {
	texts := []string{
		"", "x", "a;b", "a;b;c", "a,b", "a|b", "a\tb", "a\nb;c", `5" disk`, "```", "1", "007",
		"1.50", "'1.50", "1,5", "1.200", "(3)", "-4", "=1+1", "'=1", `="7"`,
		"TRUE", "01/02/2026", "25-11-30", "2026-01-02", "655 010 203", "2.1", "2.10", "1E+3", "'tis",
	}
	pools := map[Type][]string{Text: texts, Number: {"1.125", "-1200", "0.5", "123456789012"}, Date: {"2026-01-02"}, YesNo: {"yes", "no"}}
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		columns, rows := make([]Column, 1+random.IntN(3)), make([][]string, 1+random.IntN(3))
		for i := range columns {
			columns[i] = Column{
				Name: []string{"Name", "Cost; net", "=C"}[i], Type: []Type{Text, Text, Text, Number, Date, YesNo}[random.IntN(6)],
			}
			for n := range rows {
				pool := pools[columns[i].Type]
				rows[n] = append(rows[n], pool[random.IntN(len(pool))])
			}
		}
		var file, want strings.Builder
		if err := Write(&file, columns, func(yield func([]string) error) (err error) {
			for _, row := range rows {
				if err == nil {
					err = yield(row)
				}
			}
			return err
		}); err != nil {
			t.Fatal(err)
		}
		for _, row := range rows {
			if filledIn(row) > 0 {
				want.WriteString(strings.Join(row, "|") + "\n")
			}
		}
		got := read(t, file.String(), Options{})
		if heading, cells, _ := strings.Cut(got+"\n", "\n"); cells != want.String() ||
			strings.Count(heading, ":") != len(columns) || !strings.HasPrefix(heading, "Name:") {
			t.Errorf("%q gives %q", file.String(), got)
		}
	}
}

func TestOddFiles(t *testing.T) {
	for file, want := range map[string]string{
		"":                                       "The file is empty.",
		"A,B\nx,1\ny,2,3\n":                      "Line 3 has more cells than the 2",
		"A,B\n\"x,1\ny,2\n":                      "Line 2 has a quotation mark that is not closed",
		"A,B\n5\" disk,1\n\"x,1\ny,2\n":          "Line 3 has a quotation mark",
		"A,B\nx,1\n5\" disk,2\n":                 "A:text|B:number\nx|1\n5\" disk|2",
		"A,B\n+4930123456,1234567890123456789\n": "A:text|B:text\n+4930123456|1234567890123456789",
		"A,B\nx,1.5\ny,\"2,5\"\n":                "A:text|B:text\nx|1.5\ny|2,5",
		"A,A,\nx,2026-01-02 10:30,\n":            "A:text|A (2):text\nx|2026-01-02 10:30",
		"Name,2025,2026\nx,1,1.5E+3\n":           "Name:text|2025:number|2026:number\nx|1|1500",
		"A,B\n" + strings.Repeat("x,", maxLine):  "holds more than 2 MiB",
		"PK\x03\x04 and no more":                 "is not an XLSX workbook",
		"A\n" + strings.Repeat("x\n", MaxRows+1): "at most 1,000,000 rows",
	} {
		if got := read(t, file, Options{}); !strings.Contains(got, want) {
			t.Errorf("%.40q gives %.200q, want %q", file, got, want)
		}
	}
	// Its size alone refuses it: there is nothing to read.
	if _, err := Open(t.Context(), io.NewSectionReader(nil, 0, MaxBytes+1), Options{}, nil); !fault.Is(err, "too_large") {
		t.Errorf("a file past the limit gives %v", err)
	}
}
