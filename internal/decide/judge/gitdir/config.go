package gitdir

import "strings"

// A Setting is one value in one of git's files of settings.
type Setting struct {
	// Section and Name are in lower case, and Sub is as written.
	Section, Sub, Name string
	// Value is "true" for a name that stands alone.
	Value string
	// Own is set if only the person can have written it: no command can change its file, or the way to that file.
	Own bool
	// Reach says whether it applies in the repository for which it was read.
	Reach Reach
	// File is the real path of the file that holds it.
	File string
	// via is that file's name as git has it, from which a relative include starts.
	via string
}

// Key spells the setting's name as git does: "remote.origin.url".
func (s Setting) Key() string {
	if s.Sub == "" {
		return s.Section + "." + s.Name
	}
	return s.Section + "." + s.Sub + "." + s.Name
}

func (s Setting) isInclude() bool {
	if s.Section == "includeif" {
		return s.Name == "path"
	}
	return s.Key() == "include.path"
}

// ParseSetting reads the key=value of git -c.
func ParseSetting(pair string) Setting {
	key, value, hasValue := strings.Cut(pair, "=")
	if !hasValue {
		value = "true"
	}
	section, name, _ := strings.Cut(key, ".")
	var sub string
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		sub, name = name[:dot], name[dot+1:]
	}
	return Setting{Section: strings.ToLower(section), Sub: sub, Name: strings.ToLower(name), Value: value, Reach: Applies}
}

// A parser reads one file by the rules of git-config(1). It must see just what git
// sees, or a repository could hide a setting from it in a quote or a continued line.
type parser struct{ rest string }

// parse returns a file's settings. It stops where git would refuse the file.
func parse(content string) []Setting {
	p := parser{strings.ReplaceAll(strings.TrimPrefix(content, "\ufeff"), "\r\n", "\n") + "\n"}
	var settings []Setting
	current := Setting{Reach: Applies}
	for {
		p.rest = strings.TrimLeft(p.rest, " \t\r\n")
		var ok bool
		switch {
		case p.rest == "":
			return settings
		case p.rest[0] == '#' || p.rest[0] == ';':
			_, p.rest, ok = strings.Cut(p.rest, "\n")
		case p.skip("["):
			current.Section, current.Sub, ok = p.heading()
		default:
			current.Name, current.Value, ok = p.entry()
			if ok {
				settings = append(settings, current)
			}
		}
		if !ok {
			return settings
		}
	}
}

// skip moves past a prefix, and reports whether it was there.
func (p *parser) skip(prefix string) bool {
	rest, found := strings.CutPrefix(p.rest, prefix)
	p.rest = rest
	return found
}

// next takes one byte. The end of the file reads as the end of a line.
func (p *parser) next() byte {
	if p.rest == "" {
		return '\n'
	}
	b := p.rest[0]
	p.rest = p.rest[1:]
	return b
}

// name takes letters, digits and the other signs, and returns them in lower case.
func (p *parser) name(signs string) string {
	rest := strings.TrimLeft(p.rest, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"+signs)
	name := p.rest[:len(p.rest)-len(rest)]
	p.rest = rest
	return strings.ToLower(name)
}

// heading reads what follows the bracket of [section], [section.sub] or [section "sub"].
func (p *parser) heading() (section, sub string, ok bool) {
	section, sub, dotted := strings.Cut(p.name("-."), ".")
	if p.skip("]") {
		return section, sub, true
	}
	p.rest = strings.TrimLeft(p.rest, " \t\r")
	if !p.skip(`"`) {
		return "", "", false
	}
	if dotted {
		sub += "."
	}
	quoted := []byte(sub)
	for !p.skip(`"`) {
		p.skip(`\`)
		b := p.next()
		if b == '\n' {
			return "", "", false
		}
		quoted = append(quoted, b)
	}
	return section, string(quoted), p.skip("]")
}

// entry reads "name = value", or a name that stands alone.
func (p *parser) entry() (name, value string, ok bool) {
	name = p.name("-")
	p.rest = strings.TrimLeft(p.rest, " \t")
	switch {
	case name == "":
		return "", "", false
	case p.skip("\n"):
		return name, "true", true
	case !p.skip("="):
		return "", "", false
	}
	value, ok = p.value()
	return name, value, ok
}

var escapes = map[byte]string{'\n': "", 'n': "\n", 't': "\t", 'b': "\b", '\\': `\`, '"': `"`}

// value reads to the end of the line, and drops quotes, a comment and the blanks at both ends.
func (p *parser) value() (string, bool) {
	var value, blanks []byte
	quoted := false
	for {
		b := p.next()
		switch {
		case b == '\n':
			return string(value), !quoted
		case !quoted && (b == '#' || b == ';'):
			_, p.rest, _ = strings.Cut(p.rest, "\n")
			return string(value), true
		case !quoted && (b == ' ' || b == '\t' || b == '\r'):
			if len(value) > 0 {
				blanks = append(blanks, b)
			}
			continue
		}
		value = append(value, blanks...)
		blanks = nil
		switch b {
		case '"':
			quoted = !quoted
		case '\\':
			escaped, known := escapes[p.next()]
			if !known {
				return "", false
			}
			value = append(value, escaped...)
		default:
			value = append(value, b)
		}
	}
}
