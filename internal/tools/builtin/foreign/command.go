package foreign

import (
	"cmp"
	"net/url"
	"path/filepath"
	"strings"

	"remit/internal/decide/judge"
	"remit/internal/decide/policy"
	"remit/internal/lib/rooted"
	"remit/internal/lib/text"
	"remit/internal/tools/builtin/reads"
	"remit/internal/work/tool"
)

// command plans the running of a command line.
func command(language judge.Shell, dirKey string) kind {
	return kind{"shell", func(c *call) {
		line := c.required("command")
		if dir := field[string](c, dirKey); dir != "" {
			c.enter(dir)
		}
		report := c.judge.Command(language, line)
		reads.NoteHow(line, report)
		c.add(report.Findings...)
		c.Reaches = tool.CommandReaches(report)
		if report.Privileged && !c.has(policy.System) {
			c.add(policy.Finding{Class: policy.System, Action: policy.Run, Target: line, Text: "raises privileges"})
		}
		if c.client == "codex" {
			c.patchIn(line)
		}
		c.Preview = tool.Preview{Verb: "Run", Subject: line, Command: true}
		c.countLosses()
		if scope := c.env.Scope; len(scope.Roots) == 0 || scope.Dir != scope.Roots[0] {
			c.note("Runs in " + c.name(scope.Dir) + ".")
		}
		c.note("The agent runs it itself, outside Remit's sandbox.")
		if c.env.NoNetwork {
			c.note("Can use the network, although the workspace turns it off.")
		}
		c.KeepsFiles = language == judge.Bash && reads.Only(line)
		c.Unforeseen = report.Unforeseen
	}}
}

// enter makes a folder the working folder, and judges that as a cd.
func (c *call) enter(dir string) {
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(c.env.Scope.Dir, dir)
	}
	dir = filepath.Clean(dir)
	if dir != c.env.Scope.Dir {
		c.judgePath(policy.List, dir)
		c.env.Scope.Dir = dir
		c.judge = judge.New(c.env.Scope)
	}
}

func (c *call) note(s string) { c.Preview.Notes = append(c.Preview.Notes, s) }

// maxLosses bounds the folders whose files a preview counts.
const maxLosses = 10

// countLosses counts the files in the folders that the call deletes, and
// identifies them, so that an approval does not cover a file that came after it.
func (c *call) countLosses() {
	for _, f := range c.Findings {
		if f.Action != policy.Remove || f.Unknown || f.Class == policy.Forbidden {
			continue
		}
		if len(c.Preview.Notes) == maxLosses || c.env.Scope.IsSecret(f.Path()) {
			continue
		}
		if files, names := rooted.DescribeFolder(f.Target); files != "" {
			c.note(c.name(f.Target) + " holds " + files + ".")
			c.Version += names
		}
	}
}

// fetch plans the opening of a page or a web search.
func fetch(key string) kind {
	return kind{"fetch_url", func(c *call) {
		wanted := c.required(key)
		if c.env.NoNetwork {
			c.fail("this workspace has the network turned off")
		}
		c.Preview = tool.Preview{Verb: "Fetch", Subject: text.Cut(wanted, 4<<10)}
		c.KeepsFiles = true
		c.Reaches = []string{tool.Anywhere}
		for word := range strings.FieldsSeq(wanted) {
			if u, err := url.Parse(word); err == nil && u.Host != "" {
				c.add(opensPage(u))
			}
		}
		if len(c.Findings) == 0 {
			c.Preview.Verb = "Look up"
			c.add(policy.Finding{Class: policy.Routine, Action: policy.Run, Target: "web search", Text: "searches the web"})
		}
	}}
}

// opensPage returns the finding that fetch_url has for an address, so that one rule covers both tools.
func opensPage(u *url.URL) policy.Finding {
	site := "GET " + strings.ToLower(u.Host)
	return policy.Finding{
		Class: policy.Routine, Action: policy.Run, Target: site + " " + cmp.Or(u.EscapedPath(), "/"), Wider: site,
		Text: "opens a page of " + u.Host,
	}
}
