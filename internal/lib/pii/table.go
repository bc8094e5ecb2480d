package pii

import "strings"

// longestHeader bounds the cells that may name a column.
const longestHeader = 40

// phoneColumns finds the numbers that stand under a header such as "phone".
func phoneColumns(s string) []Match {
	var found []Match
	for _, separator := range []byte(",;\t|") {
		// A table of one column has no separator, and is read as if it had commas.
		if separator == ',' || strings.IndexByte(s, separator) >= 0 {
			found = append(found, phonesInTables(s, separator)...)
		}
	}
	return found
}

// phonesInTables reads a text as tables with that separator. An empty line ends a table, and any line with too few
// digits for a number may be a header.
func phonesInTables(s string, separator byte) []Match {
	var found []Match
	labelled := map[int]bool{} // the columns of phone numbers
	offset := 0
	for line := range strings.Lines(s) {
		switch {
		case strings.TrimSpace(line) == "":
			clear(labelled)
		case !hasDigits(minPhoneDigits)(line):
			for i, cell := range cells(line, separator) {
				if isPhoneHeader(cell.in(line)) {
					labelled[i] = true
				}
			}
		case len(labelled) > 0:
			for i, cell := range cells(line, separator) {
				if labelled[i] {
					found = append(found, phoneInCell(s, offset+cell.start, offset+cell.end)...)
				}
			}
		}
		offset += len(line)
	}
	return found
}

func isPhoneHeader(cell string) bool {
	return len(cell) <= longestHeader && phoneLabel.MatchString(strings.ReplaceAll(strings.TrimSpace(cell), "_", " "))
}

// phoneInCell returns the number that fills a cell, which may follow its line's number and a tab.
func phoneInCell(s string, start, end int) []Match {
	const padding = " \t\r\n\"'"
	cell := strings.TrimRight(s[start:end], padding)
	end = start + len(cell)
	cell = strings.TrimLeft(cell[strings.LastIndexByte(cell, '\t')+1:], padding)
	start = end - len(cell)
	if cell == "" || number.FindString(cell) != cell || phoneAt(s, start, end, true) != end {
		return nil
	}
	return []Match{{Phone, start, end}}
}

// cells returns where each of a line's cells starts and ends.
func cells(line string, separator byte) []span {
	var all []span
	start, quoted := 0, false
	for i := range len(line) {
		if line[i] == '"' {
			quoted = !quoted
		} else if line[i] == separator && !quoted {
			all = append(all, span{start: start, end: i})
			start = i + 1
		}
	}
	return append(all, span{start: start, end: len(line)})
}
