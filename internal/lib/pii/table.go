package pii

import "strings"

// longestHeader bounds the cells that may name a column.
const longestHeader = 40

// phoneColumns finds the numbers that stand under a header such as "phone". A table ends at an empty line.
func phoneColumns(s string) (found []Match) {
	for _, separator := range []byte(",;\t|") {
		if separator != ',' && strings.IndexByte(s, separator) < 0 { // a single column has none
			continue
		}
		labelled, at := map[int]bool{}, 0
		for line := range strings.Lines(s) {
			switch {
			case strings.TrimSpace(line) == "":
				clear(labelled)
			case !hasDigits(7)(line):
				for i, c := range cells(line, separator) {
					if cell := line[c[0]:c[1]]; len(cell) <= longestHeader && phoneLabel.MatchString(strings.ReplaceAll(strings.TrimSpace(cell), "_", " ")) {
						labelled[i] = true
					}
				}
			case len(labelled) > 0:
				for i, c := range cells(line, separator) {
					if labelled[i] {
						found = append(found, phoneInCell(s, at+c[0], at+c[1])...)
					}
				}
			}
			at += len(line)
		}
	}
	return found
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
func cells(line string, separator byte) (all [][2]int) {
	start, quoted := 0, false
	for i := range len(line) {
		if line[i] == '"' {
			quoted = !quoted
		} else if line[i] == separator && !quoted {
			all, start = append(all, [2]int{start, i}), i+1
		}
	}
	return append(all, [2]int{start, len(line)})
}
