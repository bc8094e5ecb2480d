package judge

import (
	"path"
	"slices"
	"strconv"
	"strings"
)

const (
	// maxGlobbed bounds the names that one line's globs are matched against.
	maxGlobbed = 100_000
	// maxRange bounds {1..n}. The numbers of a longer range count as unknown.
	maxRange = 256
)

// braces expands {a,b} and {1..3} in a pattern.
func (l *line) braces(pattern string, w word) []string {
	var done []string
	for todo := []string{pattern}; len(todo) > 0; {
		next := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		start, end, items := firstBraces(next)
		if items == nil {
			done = append(done, next)
			continue
		}
		if cost := len(items) * (stepCost + len(next)); l.work+cost > spareWork || !l.spend(cost) {
			l.recordOpaque("expands braces to more words than can be followed", w.span)
			return append(done, next[:start]+unknown)
		}
		for _, item := range slices.Backward(items) {
			todo = append(todo, next[:start]+item+next[end:])
		}
	}
	return done
}

// firstBraces finds the first pair of braces to close that expands, and its items.
// Starting from the inside gives the same words as starting from the outside.
func firstBraces(pattern string) (start, end int, items []string) {
	type group struct{ start, commas int }
	var open []group
	var commas []int
	for i := 0; i < len(pattern); i++ {
		c := pattern[i]
		switch {
		case c == '\\':
			i++
		case c == '{':
			open = append(open, group{i, len(commas)})
		case c == ',' && len(open) > 0:
			commas = append(commas, i)
		case c == '}' && len(open) > 0:
			g := open[len(open)-1]
			open = open[:len(open)-1]
			if len(commas) == g.commas {
				items = sequence(pattern[g.start+1 : i])
				if items != nil {
					return g.start, i + 1, items
				}
				continue
			}
			from := g.start
			for _, comma := range append(commas[g.commas:], i) {
				items = append(items, pattern[from+1:comma])
				from = comma
			}
			return g.start, i + 1, items
		}
	}
	return 0, 0, nil
}

// sequence expands 1..3 and a..c. It ignores a step, and so gives more items than bash, never fewer.
func sequence(s string) []string {
	if len(s) > 64 {
		return nil
	}
	low, rest, _ := strings.Cut(s, "..")
	high, _, _ := strings.Cut(rest, "..")
	if numbers := numberSequence(low, high); numbers != nil {
		return numbers
	}
	if len(low) != 1 || len(high) != 1 {
		return nil
	}
	var letters []string
	for c := rune(min(low[0], high[0])); c <= rune(max(low[0], high[0])); c++ {
		letters = append(letters, escape(string(c), activeChars))
	}
	return letters
}

// numberSequence lists the numbers from low to high, padded as low is. It is nil unless both are numbers.
func numberSequence(low, high string) []string {
	from, err := strconv.ParseInt(low, 10, 62)
	if err != nil {
		return nil
	}
	to, err := strconv.ParseInt(high, 10, 62)
	if err != nil {
		return nil
	}
	if max(from, to)-min(from, to) >= maxRange {
		return []string{unknown}
	}
	var numbers []string
	for n := min(from, to); n <= max(from, to); n++ {
		digits := strconv.FormatInt(n, 10)
		if low[0] == '0' {
			digits = strings.Repeat("0", max(len(low)-len(digits), 0)) + digits
		}
		numbers = append(numbers, digits)
	}
	return numbers
}

// glob appends the names that a pattern matches in the real folders or, like a shell, the pattern itself.
func (l *line) glob(args []word, pattern string, w word) []word {
	w.text = unescape(pattern)
	at := indexActive(pattern, globChars)
	if at < 0 || len(pattern) > maxPath || !w.known() {
		return append(args, w)
	}
	cut := strings.LastIndexByte(pattern[:at], '/') + 1
	folder := unescape(pattern[:cut])
	elements := strings.Split(pattern[cut:], "/")
	if strings.Contains(join(l.cwd, folder), unknown) {
		return append(args, w.withText(folder+unknown))
	}

	matches := []string{folder}
	for i, element := range elements {
		matches = l.matchElement(matches, element, i == len(elements)-1)
	}
	if matchesAll(pattern[cut:]) || (len(elements) == 1 && l.areAllNamesIn(folder, matches)) {
		w.wholeFolder = folder + "."
	}
	if l.globbed > maxGlobbed {
		l.recordOpaque("expands a glob over more names than can be followed", w.span)
		w.text = folder + unknown
		return append(args, w)
	}
	if len(matches) == 0 {
		return append(args, w)
	}
	for _, match := range matches {
		w.text = match
		args = append(args, w)
	}
	return args
}

// areAllNamesIn reports whether a pattern has matched as much in a folder as * does.
func (l *line) areAllNamesIn(folder string, matches []string) bool {
	return len(matches) > 1 && len(matches) >= len(l.matchElement([]string{folder}, "*", true))
}

// matchesAll reports whether a relative pattern stands for everything in its folder.
func matchesAll(pattern string) bool {
	return strings.Contains(pattern, "*") && strings.Count(pattern, "?") < 2 && strings.Trim(pattern, "*?/") == ""
}

// matchElement extends each folder, which is empty or ends in a slash, by one element of a pattern.
func (l *line) matchElement(folders []string, element string, last bool) []string {
	var matches []string
	end := "/"
	if last {
		end = ""
	}
	plain := indexActive(element, globChars) < 0
	element = strings.ReplaceAll(element, "[!", "[^")
	for _, folder := range folders {
		l.globbed++
		if l.globbed > maxGlobbed || !l.spend(len(folder)) {
			return nil
		}
		if plain {
			if name := folder + unescape(element); l.disk.Exists(join(l.cwd, name)) {
				matches = append(matches, name+end)
			}
			continue
		}
		names := l.disk.Names(join(l.cwd, folder))
		l.globbed += len(names)
		for _, name := range names {
			if l.matchName(element, name) && (last || l.disk.IsFolder(join(l.cwd, folder+name))) {
				matches = append(matches, folder+name+end)
			}
		}
	}
	return matches
}

func (l *line) matchName(pattern, name string) bool {
	if !l.spend(len(pattern)) {
		return false
	}
	if l.usesWindowsPaths() {
		pattern, name = strings.ToLower(pattern), strings.ToLower(name)
	} else if name[0] == '.' && !strings.HasPrefix(unescape(pattern), ".") && !l.dotglob {
		return false
	}
	if strings.Contains(pattern, "[:") {
		return true // path.Match has no [[:alpha:]], so such a pattern is taken to match
	}
	matched, err := path.Match(pattern, name)
	return err == nil && matched
}
