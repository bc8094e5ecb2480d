package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
	"remit/internal/lib/text"
)

func runWorkflow() *cobra.Command {
	var in wire.WorkflowInput
	var path string
	const short = "Start a run of its latest version, and return at once"
	cmd := aboutWorkflow("run NAME", short, func(s session, w wire.WorkflowName, _ []string) error {
		if path != "" {
			input, err := readText(s, path)
			if err != nil {
				return err
			}
			in.Input = input
		}
		if err := s.offerProviders(); err != nil {
			return err
		}
		r, err := call(s, route.RunWorkflow, route.IDAndBody(w.ID, &in))
		if err != nil {
			return err
		}
		const format = "Version %d of %s has started. `remit workflow steps %s` shows how it goes."
		return report(s.Command, r, fmt.Sprintf(format, r.Version, w.Name, r.ID))
	})
	cmd.Flags().StringVar(&in.Input, "input", "", "the `TEXT` that its steps have as input")
	cmd.Flags().StringVar(&path, "input-file", "", "read that from a `FILE`, or with - from the input")
	cmd.MarkFlagsMutuallyExclusive("input", "input-file")
	return cmd
}

var workflowRunTable = table[wire.WorkflowRun]{
	heading: "ID\tWHEN\tVERSION\tBY\tSTATE\tRESULT",
	empty:   "It has not run yet.",
	row: func(r wire.WorkflowRun) []string {
		result := text.Shorten(cmp.Or(r.Detail, r.Output), 100)
		return []string{r.ID, clock(r.CreatedAt), strconv.FormatInt(r.Version, 10), r.Source, r.Outcome, result}
	},
}

func listWorkflowRuns() *cobra.Command {
	var limit uint
	cmd := aboutWorkflow("runs NAME", "List its runs and skips, the latest first", func(s session, w wire.WorkflowName, _ []string) error {
		return printPages(s, workflowRunTable, route.ListWorkflowRuns, route.PagingByID{ID: w.ID}, limit)
	})
	cmd.Flags().UintVarP(&limit, "limit", "n", 50, "how many, or 0 for all")
	return cmd
}

var stepTable = table[wire.WorkflowStep]{
	heading: "STEP\tPASS\tSTATE\tTIME\tCOST\tRESULT",
	empty:   "It has only just started.",
	row: func(step wire.WorkflowStep) []string {
		took, result := "", cmp.Or(step.Detail, step.Output)
		if !step.EndedAt.IsZero() {
			took = step.EndedAt.Sub(step.StartedAt).Round(100 * time.Millisecond).String()
		} else if step.Card != "" {
			result = "remit approvals show " + step.Card
		}
		return []string{step.Step, step.Pass, step.Outcome, took, step.Cost, text.Shorten(result, 100)}
	},
}

func listWorkflowSteps() *cobra.Command {
	return addJSON(&cobra.Command{
		Use:   "steps RUN",
		Short: "List the steps that a run has gone through",
		Args:  takes("RUN"),
		RunE: connected(func(s session, args []string) error {
			return printPages(s, stepTable, route.ListRunSteps, route.PagingByID{ID: args[0]}, noLimit)
		}),
	})
}

func stopWorkflowRun() *cobra.Command {
	return addJSON(&cobra.Command{
		Use:   "stop RUN",
		Short: "Stop a run; what it has done stays",
		Args:  takes("RUN"),
		RunE: connected(func(s session, args []string) error {
			if err := do(s, route.StopTurn, route.ID(args[0])); err != nil {
				return err
			}
			r, err := call(s, route.GetWorkflowRun, route.ID(args[0]))
			if err != nil {
				return err
			}
			return report(s.Command, r, "The run has "+r.State+".")
		}),
	})
}

func scheduleWorkflow() *cobra.Command {
	in := wire.WorkflowSchedule{Zone: localZone()}
	const short = "Set its one schedule, or with off take that away"
	cmd := aboutWorkflow("schedule NAME SPEC", short, func(s session, w wire.WorkflowName, args []string) error {
		if err := s.offerProviders(); err != nil {
			return err
		}
		in.Schedule = args[0]
		t, err := setSchedule(s, w.ID, in)
		if err != nil {
			return err
		}
		t.URL = "" // only `workflow secret` is about its webhook
		return describeTrigger(s, t)
	})
	cmd.Example = "  remit workflow schedule weekly-report 'weekly fri 16:00'"
	cmd.Flags().StringVar(&in.Zone, "zone", in.Zone, "the schedule's IANA time `zone`")
	cmd.Flags().StringVar(&in.Input, "input", "", "the `TEXT` that each of those runs has as input")
	return cmd
}

func setSchedule(s session, id string, schedule wire.WorkflowSchedule) (wire.Trigger, error) {
	if schedule.Schedule == "off" {
		return call(s, route.RemoveWorkflowSchedule, route.ID(id))
	}
	return call(s, route.ScheduleWorkflow, route.IDAndBody(id, schedule))
}

func setWorkflow() *cobra.Command {
	cmd := aboutWorkflow("set NAME", "Change what its runs may do", func(s session, w wire.WorkflowName, _ []string) error {
		t, err := call(s, route.GetTrigger, route.ID(w.ID))
		if err != nil {
			return err
		}
		t, err = replaceSetup(s, t, termFlags)
		if err != nil {
			return err
		}
		t.URL = "" // only `workflow secret` is about its webhook
		return describeTrigger(s, t)
	})
	termFlags(cmd.Flags(), new(wire.TriggerSetup))
	return completeTerms(cmd)
}

func workflowSecret() *cobra.Command {
	var closing bool
	const short = "Open its webhook with a new secret; the old one stops working"
	cmd := aboutWorkflow("secret NAME", short, func(s session, w wire.WorkflowName, _ []string) error {
		if closing {
			if err := do(s, route.CloseWorkflowWebhook, route.ID(w.ID)); err != nil {
				return err
			}
			return report(s.Command, w, "No webhook starts "+w.Name+" now.")
		}
		t, err := call(s, route.RotateWebhookSecret, route.ID(w.ID))
		if err != nil {
			return err
		}
		return describeTrigger(s, t)
	})
	cmd.Flags().BoolVar(&closing, "remove", false, "close the webhook instead")
	return cmd
}

// switchWorkflow makes the command that pauses a workflow, or the one that resumes it. Its trigger has its id.
func switchWorkflow(verb, short string, change func(s session, triggerID string) error) *cobra.Command {
	return aboutWorkflow(verb+" NAME", short+" its schedule and its webhook", func(s session, w wire.WorkflowName, _ []string) error {
		return change(s, w.ID)
	})
}
