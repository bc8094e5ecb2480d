package inline

import "strings"

// Sed returns what a sed script does beyond editing its input: r, w and e.
// It returns nothing of a script that it does not understand, as GNU sed refuses those.
func Sed(script string) (acts []Act, understood bool) {
	for s := script; ; {
		s = strings.TrimLeft(s, " \t\n;{}!,$~+0123456789IM") // separators, and addresses by number
		if s == "" {
			return acts, true
		}
		command := s[0]
		s = s[1:]
		switch command {
		case '/':
			s = skipDelimited(s, '/')
		case '\\':
			s = skipParts(s, 1)
		case 'y':
			s = skipParts(s, 2)
		case 's':
			s = strings.TrimLeft(skipParts(s, 2), "gpiImM0123456789")
			rest, hasFlagE := strings.CutPrefix(s, "e") // it runs the result as a command
			if hasFlagE && (rest == "" || strings.ContainsAny(rest[:1], "gp;}\n")) {
				acts = append(acts, Act{Kind: Shell, Text: Unknown})
				s = rest
			}
		case 'a', 'i', 'c':
			s = skipDelimited(s, '\n')
		case 'r', 'R', 'w', 'W', 'e':
			var operand string
			operand, s, _ = strings.Cut(s, "\n")
			acts = append(acts, sedAct(command, strings.TrimSpace(operand)))
		case '#':
			_, s, _ = strings.Cut(s, "\n")
		case ':', 'b', 't', 'T':
			s = strings.TrimLeftFunc(s, func(r rune) bool { return r != ';' && r != '\n' })
		case 'd', 'D', 'g', 'G', 'h', 'H', 'l', 'n', 'N', 'p', 'P', 'q', 'Q', 'x', 'z', 'F', '=':
		default:
			return nil, false
		}
	}
}

func sedAct(command byte, operand string) Act {
	switch {
	case command == 'e' && operand == "":
		return Act{Kind: Shell, Text: Unknown}
	case command == 'e':
		return Act{Kind: Shell, Text: operand}
	case command == 'r' || command == 'R':
		return Act{Kind: Read, Text: operand}
	}
	return Act{Kind: Write, Text: operand}
}

// skipParts skips a delimiter, and count parts that end with it.
func skipParts(s string, count int) string {
	if s == "" {
		return s
	}
	delimiter, s := s[0], s[1:]
	for range count {
		s = skipDelimited(s, delimiter)
	}
	return s
}

// skipDelimited returns what follows the first delimiter that no backslash escapes.
func skipDelimited(s string, delimiter byte) string {
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '\\':
			i++
		case delimiter:
			return s[i+1:]
		}
	}
	return ""
}
