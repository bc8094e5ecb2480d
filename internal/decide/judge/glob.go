package judge

import (
	"path"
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
			l.opaque("expands braces to more words than can be followed", w.span)
			return append(done, next[:start]+unknown)
		}
		for i := range items {
			todo = append(todo, next[:start]+items[len(items)-1-i]+next[end:])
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
		switch c := pattern[i]; {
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
				items, from = append(items, pattern[from+1:comma]), comma
			}
			return g.start, i + 1, items
		}
	}
	return 0, 0, nil
}

// sequence expands 1..3 and a..c. It ignores a step, and so gives more items than bash, never fewer.
func sequence(s string) (items []string) {
	if len(s) > 64 {
		return nil
	}
	low, rest, _ := strings.Cut(s, "..")
	high, _, _ := strings.Cut(rest, "..")
	from, errFrom := strconv.ParseInt(low, 10, 62)
	to, errTo := strconv.ParseInt(high, 10, 62)
	switch {
	case errFrom == nil && errTo == nil:
		if max(from, to)-min(from, to) >= maxRange {
			return []string{unknown}
		}
		for n := min(from, to); n <= max(from, to); n++ {
			digits := strconv.FormatInt(n, 10)
			if low[0] == '0' {
				digits = strings.Repeat("0", max(len(low)-len(digits), 0)) + digits
			}
			items = append(items, digits)
		}
	case len(low) == 1 && len(high) == 1:
		for c := rune(min(low[0], high[0])); c <= rune(max(low[0], high[0])); c++ {
			items = append(items, escape(string(c), activeChars))
		}
	}
	return items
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
		return append(args, w.with(folder+unknown))
	}
	matches := []string{folder}
	for i, element := range elements {
		matches = l.matchElement(matches, element, i == len(elements)-1)
	}
	if matchesAll(pattern[cut:]) || len(elements) == 1 && len(matches) > 1 && len(matches) >= len(l.matchElement([]string{folder}, "*", true)) {
		w.empties = folder + "."
	}
	if l.globbed > maxGlobbed {
		l.opaque("expands a glob over more names than can be followed", w.span)
		w.text = folder + unknown
		return append(args, w)
	}
	if len(matches) == 0 {
		return append(args, w)
	}
	for _, w.text = range matches {
		args = append(args, w)
	}
	return args
}

// matchesAll reports whether a relative pattern stands for everything in its folder.
func matchesAll(pattern string) bool {
	return strings.Contains(pattern, "*") && strings.Count(pattern, "?") < 2 && strings.Trim(pattern, "*?/") == ""
}

// matchElement extends each folder, which is empty or ends in a slash, by one element of a pattern.
func (l *line) matchElement(folders []string, element string, last bool) (matches []string) {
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
	if l.windows() {
		pattern, name = strings.ToLower(pattern), strings.ToLower(name)
	} else if name[0] == '.' && !strings.HasPrefix(unescape(pattern), ".") && !l.dotglob {
		return false
	}
	matched, err := path.Match(pattern, name)
	// path.Match has no [[:alpha:]], so such a pattern is taken to match.
	return matched && err == nil || strings.Contains(pattern, "[:")
}
