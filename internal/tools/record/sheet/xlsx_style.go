package sheet

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A style is what a cell's format says that its number stands for. It never decides how much of the number is kept.
type style struct {
	meaning meaning
	mask    string // of a code, such as 000-0000
}

type meaning int

const (
	amount meaning = iota
	day
	clock
	elapsed
	code
)

var (
	// literals are shown as they stand, or pad: quoted, escaped, after _ or *, and colours, conditions and currencies.
	literals = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|s\.0+`)
	counter  = regexp.MustCompile(`^\[(h+|m+|s+)\]$`)
	padded   = regexp.MustCompile(`^00[0 -]*$`)

	// The built-in formats of dates, and of times.
	dateFormats = []int{14, 15, 16, 17, 22, 27, 28, 29, 30, 31, 34, 35, 36, 50, 51, 52, 53, 54, 55, 56, 57, 58, 71, 72, 73, 74, 77, 81}
	timeFormats = []int{18, 19, 20, 21, 32, 33, 45, 47, 75, 76, 78, 80}
)

func builtIn(id int) style {
	switch {
	case slices.Contains(dateFormats, id):
		return style{meaning: day}
	case slices.Contains(timeFormats, id):
		return style{meaning: clock}
	case id == 46 || id == 79:
		return style{meaning: elapsed}
	}
	return style{}
}

// withoutLiteral keeps of a literal only what tells a time from a date.
func withoutLiteral(literal string) string {
	switch {
	case counter.MatchString(literal):
		return "["
	case literal[0] == 's': // seconds with a fraction
		return "s"
	}
	return ""
}

var unquote = strings.NewReplacer(`\`, "", `"`, "")

// styleOf reads a format's first section, which is for positive numbers.
func styleOf(format string) style {
	mask, _, _ := strings.Cut(unquote.Replace(format), ";")
	if len(mask) < 40 && padded.MatchString(mask) {
		return style{meaning: code, mask: mask}
	}
	bare, _, _ := strings.Cut(literals.ReplaceAllStringFunc(strings.ToLower(format), withoutLiteral), ";")
	switch {
	case strings.Contains(bare, "["):
		return style{meaning: elapsed}
	case strings.ContainsAny(bare, "0#?"):
		return style{}
	case strings.ContainsAny(bare, "hs") && !strings.ContainsAny(bare, "dy"):
		return style{meaning: clock}
	case strings.ContainsAny(bare, "dmy"):
		return style{meaning: day}
	}
	return style{}
}

func (w *workbook) readStyles(part string) error {
	if part == "" {
		return nil
	}
	type format struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	saved, err := decode[struct {
		Own  []format `xml:"numFmts>numFmt"`
		Used []format `xml:"cellXfs>xf"`
	}](w, part)
	if err != nil {
		return err
	}
	own := map[int]style{}
	for _, f := range saved.Own {
		own[f.ID] = styleOf(f.Code)
	}
	for _, f := range saved.Used {
		s, ok := own[f.ID]
		if !ok {
			s = builtIn(f.ID)
		}
		w.styles = append(w.styles, s)
	}
	return nil
}

const (
	lastDay = 2958465 // 9999-12-31
	leapDay = 60      // 1900-02-29, which spreadsheets count although it never was
	// longestClock is the most days under the format of a time that are a length of time, and no date.
	longestClock = 1000
	msPerDay     = 24 * 60 * 60 * 1000
)

// spell returns all that a spreadsheet keeps of a saved number: as a number, a date from the year down, a time or a padded code.
func (s style) spell(saved string, from1904 bool) (string, Type) {
	f, err := strconv.ParseFloat(saved, 64)
	if err != nil {
		return saved, Text
	}
	if !digits(strings.TrimPrefix(saved, "-")) { // a long row of digits is a code, and stays whole
		if _, inRange := Plain(saved); !inRange {
			return saved, Text
		}
		// A workbook saves a binary fraction in 17 digits. The spreadsheet keeps 15, and the others are noise.
		saved, _ = Plain(strconv.FormatFloat(f, 'e', maxDigits-1, 64))
	}
	ms := int64(math.Round(math.Abs(f) * msPerDay))
	switch {
	case s.meaning == code && digits(saved):
		if masked := s.masked(saved); masked != saved {
			return masked, Text
		}
	case s.meaning == amount || s.meaning == code || math.Abs(f) > lastDay:
	case f < 0 && s.meaning != day:
		return "-" + hours(ms), Text
	case f < 0:
	case s.isTime(f, from1904):
		return hours(ms), Text
	case from1904:
		return moment(time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC), ms), ""
	case f < leapDay:
		return moment(time.Date(1899, 12, 31, 0, 0, 0, 0, time.UTC), ms), ""
	case f >= leapDay+1:
		return moment(time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC), ms), ""
	}
	return saved, Number
}

// isTime reports whether so many days are a time of day or a length of time, and no date.
func (s style) isTime(days float64, from1904 bool) bool {
	isBeforeFirstDay := days < 1 && !from1904
	return s.meaning == elapsed || (s.meaning == clock && days < longestClock) || isBeforeFirstDay
}

// masked puts digits into the mask's zeros, from the right.
func (s style) masked(digits string) string {
	out := []byte(s.mask)
	for i := len(out) - 1; i >= 0 && digits != ""; i-- {
		if out[i] == '0' {
			last := len(digits) - 1
			out[i] = digits[last]
			digits = digits[:last]
		}
	}
	return digits + string(out)
}

func moment(epoch time.Time, ms int64) string {
	date := epoch.AddDate(0, 0, int(ms/msPerDay)).Format(time.DateOnly)
	if ms%msPerDay == 0 {
		return date
	}
	return date + " " + hours(ms%msPerDay)
}

func hours(ms int64) string {
	whole := fmt.Sprintf("%02d:%02d:%02d", ms/3_600_000, ms/60_000%60, ms/1000%60)
	if ms%1000 == 0 {
		return whole
	}
	return fmt.Sprintf("%s.%03d", whole, ms%1000)
}
