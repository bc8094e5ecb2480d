package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"remit/internal/edge/wire"
	"remit/internal/lib/text"
)

func runWorkflow() *cobra.Command {
	var in wire.WorkflowInput
	var path string
	cmd := aboutWorkflow("run NAME", "Start a run of its latest version, and return at once", func(s session, w wire.WorkflowName, _ []string) (err error) {
		if path != "" {
			in.Input, err = readText(s, path)
		}
		if err = cmp.Or(err, s.offerProviders()); err != nil {
			return err
		}
		r, err := send[wire.WorkflowRun](s, http.MethodPost, in, "/workflows/%s/runs", w.ID)
		if err != nil {
			return err
		}
		return report(s.Command, r, fmt.Sprintf("Version %d of %s has started. `remit workflow steps %s` shows how it goes.", r.Version, w.Name, r.ID))
	})
	cmd.Flags().StringVar(&in.Input, "input", "", "the `TEXT` that its steps have as input")
	cmd.Flags().StringVar(&path, "input-file", "", "read that from a `FILE`, or with - from the input")
	cmd.MarkFlagsMutuallyExclusive("input", "input-file")
	return cmd
}

func listWorkflowRuns() *cobra.Command {
	var limit uint
	cmd := aboutWorkflow("runs NAME", "List its runs and skips, the latest first", func(s session, w wire.WorkflowName, _ []string) error {
		all, err := pages[wire.WorkflowRun](s, limit, route("/workflows/%s/runs?", w.ID))
		if err != nil {
			return err
		}
		return table[wire.WorkflowRun]{"ID\tWHEN\tVERSION\tBY\tSTATE\tRESULT", "It has not run yet.", func(r wire.WorkflowRun) []string {
			result := text.Shorten(cmp.Or(r.Detail, r.Output), 100)
			return []string{r.ID, clock(r.CreatedAt), strconv.FormatInt(r.Version, 10), r.Source, r.Outcome, result}
		}}.print(s.Command, all)
	})
	cmd.Flags().UintVarP(&limit, "limit", "n", 50, "how many, or 0 for all")
	return cmd
}

func listWorkflowSteps() *cobra.Command {
	return addJSON(&cobra.Command{
		Use: "steps RUN", Short: "List the steps that a run has gone through", Args: takes("RUN"),
		RunE: connected(func(s session, args []string) error {
			all, err := pages[wire.WorkflowStep](s, 0, route("/workflow-runs/%s/steps?", args[0]))
			if err != nil {
				return err
			}
			return table[wire.WorkflowStep]{"STEP\tPASS\tSTATE\tTIME\tCOST\tRESULT", "It has only just started.", func(p wire.WorkflowStep) []string {
				took, result := "", cmp.Or(p.Detail, p.Output)
				if !p.EndedAt.IsZero() {
					took = p.EndedAt.Sub(p.StartedAt).Round(100 * time.Millisecond).String()
				} else if p.Card != "" {
					result = "remit approvals show " + p.Card
				}
				return []string{p.Step, p.Pass, p.Outcome, took, p.Cost, text.Shorten(result, 100)}
			}}.print(s.Command, all)
		}),
	})
}

func stopWorkflowRun() *cobra.Command {
	return addJSON(&cobra.Command{
		Use: "stop RUN", Short: "Stop a run; what it has done stays", Args: takes("RUN"),
		RunE: connected(func(s session, args []string) error {
			if err := do(s, http.MethodPost, "/turns/%s/stop", args[0]); err != nil {
				return err
			}
			r, err := get[wire.WorkflowRun](s, "/workflow-runs/%s", args[0])
			if err != nil {
				return err
			}
			return report(s.Command, r, "The run has "+r.State+".")
		}),
	})
}

func scheduleWorkflow() *cobra.Command {
	in := wire.WorkflowSchedule{Zone: localZone()}
	cmd := aboutWorkflow("schedule NAME SPEC", "Set its one schedule, or with off take that away", func(s session, w wire.WorkflowName, args []string) error {
		if err := s.offerProviders(); err != nil {
			return err
		}
		method := http.MethodPut
		in.Schedule = args[0]
		if in.Schedule == "off" {
			method = http.MethodDelete
		}
		t, err := send[wire.Trigger](s, method, in, "/workflows/%s/schedule", w.ID)
		t.URL = ""
		if err != nil {
			return err
		}
		return describeTrigger(s, t)
	})
	cmd.Example = "  remit workflow schedule weekly-report 'weekly fri 16:00'"
	cmd.Flags().StringVar(&in.Zone, "zone", in.Zone, "the schedule's IANA time `zone`")
	cmd.Flags().StringVar(&in.Input, "input", "", "the `TEXT` that each of those runs has as input")
	return cmd
}

func setWorkflow() *cobra.Command {
	cmd := aboutWorkflow("set NAME", "Change what its runs may do", func(s session, w wire.WorkflowName, _ []string) error {
		t, err := get[wire.Trigger](s, "/triggers/%s", w.ID)
		if err != nil {
			return err
		}
		if err := errors.Join(overlay(s, &t.TriggerSetup, termFlags), finishSetup(s, &t.TriggerSetup)); err != nil {
			return err
		}
		t, err = send[wire.Trigger](s, http.MethodPut, t.TriggerSetup, "/triggers/%s", w.ID)
		if err != nil {
			return err
		}
		t.URL = ""
		return describeTrigger(s, t)
	})
	termFlags(cmd.Flags(), new(wire.TriggerSetup))
	return completeTerms(cmd)
}

func workflowSecret() *cobra.Command {
	var closing bool
	cmd := aboutWorkflow("secret NAME", "Open its webhook with a new secret; the old one stops working", func(s session, w wire.WorkflowName, _ []string) error {
		if closing {
			if err := do(s, http.MethodDelete, "/workflows/%s/webhook", w.ID); err != nil {
				return err
			}
			return report(s.Command, w, "No webhook starts "+w.Name+" now.")
		}
		t, err := send[wire.Trigger, *struct{}](s, http.MethodPost, nil, "/triggers/%s/secret", w.ID)
		if err != nil {
			return err
		}
		return describeTrigger(s, t)
	})
	cmd.Flags().BoolVar(&closing, "remove", false, "close the webhook instead")
	return cmd
}

func pauseWorkflow(verb, short string) *cobra.Command {
	return aboutWorkflow(verb+" NAME", short+" its schedule and its webhook", func(s session, w wire.WorkflowName, _ []string) error {
		return pauseTrigger(s, w.ID, verb, short)
	})
}
