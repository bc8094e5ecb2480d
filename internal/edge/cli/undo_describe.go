package cli

import (
	"fmt"
	"strings"

	"remit/internal/edge/wire"
	"remit/internal/lib/text"
)

var undoVerbs = map[string]string{
	"create": "bring back",
	"delete": "remove",
	"change": "restore",
	"merge":  "merge",
	"mode":   "restore mode",
	"keep":   "keep",
}

func (o undoOptions) describe(p wire.UndoPreview) string {
	var b strings.Builder
	for _, t := range p.Turns {
		fmt.Fprintf(&b, "Undo: %s\n", t.Goal)
	}
	for _, row := range p.Paths.Paths {
		if o.filesOnly && row.Repository {
			row.Action = "keep"
		}
		b.WriteString(describePath(row))
		if o.diff {
			b.WriteString(row.Diff)
		}
	}
	for _, row := range p.Records {
		b.WriteString(describeRecordChange(row, o.diff))
	}
	lines := func(when bool, format string, args ...any) {
		if when {
			fmt.Fprintf(&b, format+"\n", args...)
		}
	}
	lines(p.MorePaths > 0, "  and %d more", p.MorePaths)
	lines(len(p.Paths.Paths) == 0, "  No file changes.")
	lines(len(o.Skip) > 0, "Except for: %s", strings.Join(o.Skip, ", "))
	lines(p.Messages > 0, "Taken out of the conversation: %s.", text.Count(p.Messages, "message"))
	lines(p.Jobs > 0, "Stopped first: %s.", text.Count(p.Jobs, "background job"))
	lines(len(p.Lasting) > 0, "These effects stay:\n  %s", strings.Join(p.Lasting, "\n  "))
	names := fewNames
	if o.diff {
		names = len(p.Replaced)
	}
	lines(len(p.Replaced) > 0, "%s\n  %s", describeReplaced(p.Replaced, p.MoreReplaced, names), findReplaced)
	lines(len(p.Missed) > 0, "%s\n  %s", mayBeLost, strings.Join(p.Missed, "\n  "))
	lines(len(p.Pushed) > 0 && !o.filesOnly,
		"Commits that this takes back have been pushed. With --files-only, the branches stay where they are.")
	return strings.TrimSpace(b.String())
}

// indent puts a remark under the name of its path.
const indent = "               "

func describePath(row wire.Path) string {
	verb := undoVerbs[row.Action]
	if row.Optional {
		verb = "leave"
	}
	line := fmt.Sprintf("  %-12s %s", verb, text.Line(row.Name))
	if row.Files > 0 && !row.Repository {
		line += " (" + text.Count(row.Files, "file") + ")"
	}
	if row.Uncertain {
		line += " (uncertain)"
	}
	if row.Problem != "" {
		if row.Old != "" {
			row.Problem = "conflict: " + row.Problem
		}
		if row.Failed {
			row.Problem = "error: " + row.Problem
		}
		line += " (" + row.Problem + ")"
	}
	if row.Reason != "" {
		line += "\n" + indent + row.Reason
	}
	if row.Optional {
		line += fmt.Sprintf("\n%sTo %s it: --also %q", indent, undoVerbs[row.Action], row.Name)
	}
	if row.Old != "" {
		line += "\n" + indent + "its old version: remit snapshot cat " + row.Old
	}
	return line + "\n"
}
