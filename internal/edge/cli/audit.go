package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"remit/internal/decide/policy"
	"remit/internal/edge/cli/exit"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
	"remit/internal/lib/text"
)

func auditCommand() *cobra.Command {
	return group("audit", "The log of calls, decisions and settings", listAudit(), exportAudit(), whatIfAudit(), verifyAudit())
}

// An auditQuery is what narrows the log.
type auditQuery struct {
	person, workspace, action, text string
	since, until                    auditTime
}

func (q *auditQuery) addScope(cmd *cobra.Command) {
	cmd.Flags().StringVar(&q.person, "person", "", "only this `person`: an e-mail address, a name or an id")
	cmd.Flags().StringVar(&q.workspace, "workspace", "", "only this `workspace`: a name, an id, or a folder such as .")
}

func (q *auditQuery) addFilters(cmd *cobra.Command) {
	q.addScope(cmd)
	q.until.dayEnds = true
	cmd.Flags().StringVar(&q.action, "action", "",
		"only this action, such as card.allowed, or all of a noun's, such as card")
	cmd.Flags().StringVar(&q.text, "text", "", "only entries that hold these `words`")
	cmd.Flags().Var(&q.since, "since", "from this day (2026-01-31), time (RFC 3339) or age (90m, 24h, 7d)")
	cmd.Flags().Var(&q.until, "until", "to the end of this day, or before this time or age")
}

// filter returns the query as the API takes it. A workspace that is written as a path is given in full.
func (q *auditQuery) filter() (route.AuditFilter, error) {
	workspace := q.workspace
	if workspace == "." || workspace == ".." || strings.ContainsRune(filepath.ToSlash(workspace), '/') {
		folder, err := filepath.Abs(workspace)
		if err != nil {
			return route.AuditFilter{}, fmt.Errorf("finding the workspace: %w", err)
		}
		resolved, _ := filepath.EvalSymlinks(folder) // it may be gone, or on another machine
		workspace = cmp.Or(resolved, folder)
	}
	return route.AuditFilter{
		AuditScope: route.AuditScope{Person: q.person, Workspace: workspace},
		Action:     q.action,
		Text:       q.text,
		Since:      q.since.at,
		Until:      q.until.at,
	}, nil
}

// An auditTime is a flag that takes a day, a time or an age.
type auditTime struct {
	at      time.Time
	dayEnds bool // a day stands for its end
}

func (t *auditTime) Type() string { return "when" }

func (t *auditTime) String() string {
	if t.at.IsZero() {
		return ""
	}
	return t.at.Format(time.RFC3339Nano)
}

func (t *auditTime) Set(value string) error {
	if day, err := time.ParseInLocation(time.DateOnly, value, time.Local); err == nil {
		t.at = day
		if t.dayEnds {
			t.at = day.AddDate(0, 0, 1)
		}
		return nil
	}
	if at, err := time.Parse(time.RFC3339, value); err == nil {
		t.at = at
		return nil
	}
	if number, ok := strings.CutSuffix(value, "d"); ok {
		if days, err := strconv.ParseUint(number, 10, 16); err == nil {
			t.at = time.Now().AddDate(0, 0, -int(days))
			return nil
		}
	}
	age, err := time.ParseDuration(value)
	if err != nil || age < 0 {
		return errors.New("write a day (2026-01-31), a time (2026-01-31T09:00:00Z) or an age (90m, 24h, 7d)")
	}
	t.at = time.Now().Add(-age)
	return nil
}

var auditTable = table[wire.AuditEntry]{
	heading: "SEQ\tTIME\tWHO\tACTION\tSUMMARY",
	empty:   "There are no such entries.",
	row: func(e wire.AuditEntry) []string {
		if e.Erased {
			e.Summary = "(erased)"
		}
		return []string{strconv.FormatInt(e.Seq, 10), clock(e.Time), e.ActorName, e.Action, e.Summary}
	},
}

func listAudit() *cobra.Command {
	var limit uint
	var q auditQuery
	cmd := addJSON(&cobra.Command{
		Use:   "list",
		Short: "List entries, the newest first",
		Args:  cobra.NoArgs,
		RunE: connected(func(s session, _ []string) error {
			filter, err := q.filter()
			if err != nil {
				return err
			}
			return printPages(s, auditTable, route.ListAudit, route.AuditPage{AuditFilter: filter}, limit)
		}),
	})
	cmd.Flags().UintVarP(&limit, "limit", "n", 0, "list only the newest `N`")
	q.addFilters(cmd)
	return cmd
}

func exportAudit() *cobra.Command {
	var format string
	var q auditQuery
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Print entries as CSV or JSON lines, the oldest first",
		Args:  cobra.NoArgs,
		RunE: connected(func(s session, _ []string) error {
			if format != "csv" && format != "jsonl" {
				return exit.Usage(fmt.Errorf("%q is not a format: use csv or jsonl", format))
			}
			filter, err := q.filter()
			if err != nil {
				return err
			}
			return download(s, route.ExportAudit, route.AuditExport{AuditFilter: filter, Format: format})
		}),
	}
	cmd.Flags().StringVar(&format, "format", "csv", "csv or jsonl")
	oneOf(cmd, "format", "csv", "jsonl")
	q.addFilters(cmd)
	return cmd
}

func whatIfAudit() *cobra.Command {
	var q auditQuery
	cmd := addJSON(&cobra.Command{
		Use:       "what-if LEVEL",
		Short:     "Replay the past week's calls at another level",
		Args:      takes("LEVEL"),
		ValidArgs: []string{"ask", "auto", "full"},
		RunE: connected(func(s session, args []string) error {
			if _, err := policy.ParseLevel(args[0]); err != nil {
				return exit.Usage(err)
			}
			filter, err := q.filter()
			if err != nil {
				return err
			}
			w, err := call(s, route.WhatIf, route.WhatIfQuery{AuditScope: filter.AuditScope, Level: args[0]})
			if err != nil {
				return err
			}
			return report(s.Command, w, w.Summary+replayed("Would still ask", w.Remaining)+replayed("Would now ask", w.Added)+
				replayed("Would be denied", w.Blocked)+replayed("Denied then, and would run unasked", w.Released))
		}),
	})
	q.addScope(cmd)
	return cmd
}

func replayed(heading string, r wire.Replays) string {
	if r.Count == 0 {
		return ""
	}
	lines := []string{"", "", heading + ":"}
	for _, c := range r.Calls {
		lines = append(lines, fmt.Sprintf("  %s  %-12s  %s", clock(c.Time), c.Class, text.Line(c.Summary)))
	}
	if more := r.Count - len(r.Calls); more > 0 {
		lines = append(lines, fmt.Sprintf("  and %d before these", more))
	}
	return strings.Join(lines, "\n")
}

func verifyAudit() *cobra.Command {
	return addJSON(&cobra.Command{
		Use:   "verify",
		Short: "Check that no entry was changed or removed",
		Args:  cobra.NoArgs,
		RunE: connected(func(s session, _ []string) error {
			v, err := call(s, route.VerifyAudit, route.None{})
			if err != nil {
				return err
			}
			if !v.Intact {
				return reportWith(s.Command, exit.Failed, v, fmt.Sprintf("Entry %d is not intact: %s.", v.Altered, v.Problem))
			}
			return report(s.Command, v, fmt.Sprintf("All %d entries are intact. The last hash is %s.", v.Entries, v.Hash))
		}),
	})
}
