package gitdir

import (
	"regexp"
	"strings"

	"remit/internal/rooted"
)

// A setting's section and name are in lower case, and its subsection is as written.
type setting struct{ section, sub, name, value string }

// config holds settings in the order in which git reads them. It follows no include.
type config []setting

var (
	heading = regexp.MustCompile(`^\[\s*([\w-]+)(?:\s+"((?:[^"\\]|\\.)*)"|\.([\w.-]*))?\s*\]`)
	// valuePart matches an escape, a quoted stretch, or a comment.
	valuePart = regexp.MustCompile(`\\.|"(?:[^"\\]|\\.)*"|\s*[#;].*`)
	unescape  = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `"`, "")
)

func read(files ...string) (c config) {
	for _, file := range files {
		var section, sub string
		for line := range strings.Lines(rooted.SmallFile(file)) {
			line = strings.TrimSpace(line)
			if h := heading.FindStringSubmatch(line); h != nil {
				section, sub, line = strings.ToLower(h[1]), unescape.Replace(h[2])+strings.ToLower(h[3]), line[len(h[0]):]
			}
			if name, value, ok := strings.Cut(line, "="); ok {
				c = append(c, setting{section, sub, strings.ToLower(strings.TrimSpace(name)), plain(strings.TrimSpace(value))})
			}
		}
	}
	return c
}

// plain returns a value without its quotes, its escapes and its comment.
func plain(value string) string {
	return valuePart.ReplaceAllStringFunc(value, func(part string) string {
		if part[0] != '"' && part[0] != '\\' {
			return ""
		}
		return unescape.Replace(part)
	})
}

func (c config) all(section, sub, name string) (values []string) {
	for _, s := range c {
		if s.section == section && s.sub == sub && s.name == name {
			values = append(values, s.value)
		}
	}
	return values
}

// last returns the value in force, or nothing.
func (c config) last(section, sub, name string) string {
	if values := c.all(section, sub, name); len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}
