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
	"remit/internal/edge/cli/client"
	"remit/internal/edge/cli/exit"
	"remit/internal/edge/wire"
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
	cmd.Flags().StringVar(&q.action, "action", "", "only this action, such as card.allowed, or all of a noun's, such as card")
	cmd.Flags().StringVar(&q.text, "text", "", "only entries that hold these `words`")
	cmd.Flags().Var(&q.since, "since", "from this day (2026-01-31), time (RFC 3339) or age (90m, 24h, 7d)")
	cmd.Flags().Var(&q.until, "until", "to the end of this day, or before this time or age")
}

func (q *auditQuery) encode() (string, error) {
	workspace := q.workspace
	if workspace == "." || workspace == ".." || strings.ContainsRune(filepath.ToSlash(workspace), '/') {
		folder, err := filepath.Abs(workspace)
		if err != nil {
			return "", err
		}
		resolved, _ := filepath.EvalSymlinks(folder) // it may be gone, or on another machine
		workspace = cmp.Or(resolved, folder)
	}
	return route("person=%s&workspace=%s&action=%s&text=%s&since=%s&until=%s", q.person, workspace, q.action, q.text, q.since.String(), q.until.String()), nil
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

func (t *auditTime) Set(value string) (err error) {
	t.at, err = time.ParseInLocation(time.DateOnly, value, time.Local)
	if err == nil {
		if t.dayEnds {
			t.at = t.at.AddDate(0, 0, 1)
		}
		return nil
	}
	t.at, err = time.Parse(time.RFC3339, value)
	if err == nil {
		return nil
	}
	if number, ok := strings.CutSuffix(value, "d"); ok {
		if days, err := strconv.ParseUint(number, 10, 16); err == nil {
			t.at = time.Now().AddDate(0, 0, -int(days))
			return nil
		}
	}
	age, err := time.ParseDuration(value)
	t.at = time.Now().Add(-age)
	if err != nil || age < 0 {
		return errors.New("write a day (2026-01-31), a time (2026-01-31T09:00:00Z) or an age (90m, 24h, 7d)")
	}
	return nil
}

func listAudit() *cobra.Command {
	var limit uint
	var q auditQuery
	cmd := addJSON(&cobra.Command{
		Use: "list", Short: "List entries, the newest first", Args: cobra.NoArgs,
		RunE: connected(func(s session, _ []string) error {
			query, err := q.encode()
			if err != nil {
				return err
			}
			entries, err := pages[wire.AuditEntry](s, limit, "/audit?"+query)
			if err != nil {
				return err
			}
			return table[wire.AuditEntry]{"SEQ\tTIME\tWHO\tACTION\tSUMMARY", "There are no such entries.", func(e wire.AuditEntry) []string {
				if e.Erased {
					e.Summary = "(erased)"
				}
				return []string{strconv.FormatInt(e.Seq, 10), clock(e.Time), e.ActorName, e.Action, e.Summary}
			}}.print(s.Command, entries)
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
		Use: "export", Short: "Print entries as CSV or JSON lines, the oldest first", Args: cobra.NoArgs,
		RunE: connected(func(s session, _ []string) error {
			if format != "csv" && format != "jsonl" {
				return exit.Usage(fmt.Errorf("%q is not a format: use csv or jsonl", format))
			}
			query, err := q.encode()
			if err != nil {
				return err
			}
			return s.server.Download(s.ctx, "/audit/export?format="+format+"&"+query, s.OutOrStdout())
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
		Use: "what-if LEVEL", Short: "Replay the past week's calls at another level", Args: takes("LEVEL"), ValidArgs: []string{"ask", "auto", "full"},
		RunE: connected(func(s session, args []string) error {
			if _, err := policy.ParseLevel(args[0]); err != nil {
				return exit.Usage(err)
			}
			query, err := q.encode()
			if err != nil {
				return err
			}
			w, err := client.Get[wire.WhatIf](s.ctx, s.server, "/audit/what-if?level="+args[0]+"&"+query)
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
		Use: "verify", Short: "Check that no entry was changed or removed", Args: cobra.NoArgs,
		RunE: connected(func(s session, _ []string) error {
			v, err := get[wire.Verification](s, "/audit/verify")
			switch {
			case err != nil:
				return err
			case v.Intact:
				return report(s.Command, v, fmt.Sprintf("All %d entries are intact. The last hash is %s.", v.Entries, v.Hash))
			}
			return errors.Join(report(s.Command, v, fmt.Sprintf("Entry %d is not intact: %s.", v.Altered, v.Problem)), exit.Failed)
		}),
	})
}
