package foreign

import (
	"strings"

	"remit/internal/decide/judge"
	"remit/internal/decide/policy"
	"remit/internal/lib/text"
	"remit/internal/tools/builtin/reads"
)

func patch(key string) kind {
	return kind{"edit_file", func(c *call) {
		body := c.required(key)
		switch names := c.patch(body); len(names) {
		case 0:
			c.fail("the patch names no file")
		case 1, 2, 3:
			c.Preview.Subject = strings.Join(names, ", ")
		default:
			c.Preview.Subject = text.Count(len(names), "file")
		}
		c.Preview.Verb, c.Preview.Diff = "Patch", text.Cut(body, maxShown)
	}}
}

// patch judges a patch in Codex's format, and returns the names of its files. It takes every line
// that looks like a heading for one, so that a more lenient reader can find no further file.
func (c *call) patch(body string) (names []string) {
	updated := ""
	for line := range strings.Lines(body) {
		heading, name, _ := strings.Cut(strings.TrimSpace(line), ":")
		action := policy.Write
		name = strings.TrimSpace(name)
		switch heading {
		case "*** Add File":
		case "*** Update File":
			updated = name
		case "*** Delete File":
			action = policy.Remove
		case "*** Move to":
			c.move(updated, name)
		case "*** Environment ID":
			c.add(opaquePatch("patches files in another environment"))
			continue
		default:
			continue
		}
		if name == "" || len(names) == maxFiles {
			c.fail("a patch must name each of its files, and at most %d", maxFiles)
			break
		}
		f := c.judgePath(action, name)
		_, _ = c.currentText(f) // for the version alone
		names = append(names, c.name(f.Target))
	}
	return names
}

// move asks the judge about mv, since only a command can take a file from its place.
func (c *call) move(from, to string) {
	quote := func(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
	for _, f := range c.judge.Command(judge.Bash, "mv -- "+quote(from)+" "+quote(to)).Findings {
		f.Span = policy.Span{} // it points into a line that nobody sees
		if f.Moves || f.Class != policy.Routine {
			c.add(f)
		}
	}
}

// patchIn covers a command line that may call Codex's patch program, which the judge does
// not know. The hook has already turned its plain form into a call of apply_patch.
func (c *call) patchIn(line string) {
	mentionsPatch := strings.Contains(line, "apply_patch") || strings.Contains(line, "applypatch")
	if mentionsPatch && !reads.Only(line) {
		c.add(opaquePatch("may apply a patch that cannot be read beforehand"))
	}
}

func opaquePatch(does string) policy.Finding {
	return policy.Finding{Class: policy.Opaque, Action: policy.Run, Target: "apply_patch", Unknown: true, Text: does}
}
