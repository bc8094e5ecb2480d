package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"remit/internal/edge/wire"
	"remit/internal/lib/text"
)

func addConfirm(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolP("yes", "y", false, "do not ask first")
	cmd.Flags().Bool("dry-run", false, "only show what it would do")
	return addWorkspace(addJSON(cmd))
}

// reviewed shows a change, has it confirmed, and makes exactly that one. Request only reviews the change if its
// digest is empty, and otherwise makes it.
func reviewed(s session, question, otherwise, done string, request func(digest string) (wire.Review, error)) error {
	review, err := request("")
	if err != nil {
		return err
	}
	dryRun := flagOn(s.Command, "dry-run")
	if dryRun || !wantsJSON(s.Command) {
		var parts []string
		for _, d := range review.Differences {
			parts = append(parts, describeDifference(d))
		}
		if err := report(s.Command, review, strings.Join(parts, "\n")); err != nil {
			return err
		}
	}
	if dryRun {
		return nil
	}
	if !flagOn(s.Command, "yes") {
		if err := confirm(s, question, otherwise); err != nil {
			return err
		}
	}
	review, err = request(review.Digest)
	if err != nil {
		return err
	}
	return report(s.Command, review, done)
}

func describeDifference(d wire.Difference) string {
	lines := []string{fmt.Sprintf("%s (%s, %s)", text.Line(d.Record), d.Kind, d.Environment)}
	for _, f := range d.Fields {
		place := text.Line(strings.TrimSuffix(f.Place+", "+f.Name, ", "))
		if f.By != "" {
			place += " (by " + text.Line(f.By) + ")"
		}
		for line := range strings.Lines(f.Old) {
			lines = append(lines, "  - "+place+": "+strings.TrimSuffix(line, "\n"))
		}
		for line := range strings.Lines(f.New) {
			lines = append(lines, "  + "+place+": "+strings.TrimSuffix(line, "\n"))
		}
	}
	if d.More > 0 {
		lines = append(lines, "  and "+text.Count(d.More, "more row"))
	}
	for _, fact := range d.Facts {
		lines = append(lines, "  "+text.Line(fact))
	}
	for _, warning := range d.Warnings {
		lines = append(lines, "  Note: "+text.Line(warning))
	}
	return strings.Join(lines, "\n")
}

func describeRecordChange(row wire.RecordChange, withDiff bool) string {
	line := fmt.Sprintf("  %-12s %s (record, %s)", undoVerbs[row.Action], text.Line(row.Name), row.Environment)
	if !row.Ticked {
		remark := cmp.Or(row.Problem, "to take it back: --also "+row.ID)
		line = fmt.Sprintf("  %-12s %s (record, %s; %s)", "keep", text.Line(row.Name), row.Environment, remark)
	}
	if row.Conflict != "" {
		line += "\n" + indent + "conflict: " + text.Line(row.Conflict) + " Taking it back reverts that edit too."
	}
	if withDiff && row.Difference != nil {
		line += "\n" + describeDifference(*row.Difference)
	}
	return line + "\n"
}
