package gate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"remit/internal/lib/text"
	"remit/internal/storage/store"
	"remit/internal/work/call"
	"remit/internal/work/chat"
	"remit/internal/work/run"
	"remit/internal/work/tool"
)

// reportMargin is the room in a result that each report leaves for its heading and for the mark of a cut.
const reportMargin = 200

// endsTurn holds the causes that end the whole turn, whichever of its agents meets them.
var endsTurn = []run.Cause{run.CardExpired, run.NeedsApproval, run.CallLimit, run.OutcomeUnknown, run.GrantEnded}

// startSubAgents starts a child run for each task, in the transaction that claims their call.
func startSubAgents(ctx context.Context, tx *store.Tx, r run.Run, c call.Call, tasks []tool.Task) error {
	for _, task := range tasks {
		child, err := r.Fork(ctx, tx, c.ID, task.Name, task.Mode, task.Tools)
		if err != nil {
			return fmt.Errorf("starting a sub-agent: %w", err)
		}
		if _, err := chat.Append(ctx, tx, child, chat.Message{Kind: chat.Task, Text: task.Text}); err != nil {
			return fmt.Errorf("giving a sub-agent its task: %w", err)
		}
	}
	return nil
}

// collectReports gives a call its sub-agents' reports as its result. Until all of them have ended, the run must wait.
func (g *Gate) collectReports(ctx context.Context, r run.Run, c call.Call) (run.Outcome, error) {
	children, err := run.Children(ctx, g.db.Read, r.TurnID, c.ID)
	if err != nil {
		return run.Outcome{}, fmt.Errorf("reading the sub-agents: %w", err)
	}
	if slices.ContainsFunc(children, func(child run.Run) bool { return !child.State.Ended() }) {
		return mustWait, nil
	}

	result, err := g.joinReports(ctx, children)
	if err != nil {
		return run.Outcome{}, err
	}
	if _, err := g.finish(ctx, r, &permit{call: c}, result); err != nil {
		return run.Outcome{}, err
	}

	for _, child := range slices.Backward(children) {
		if slices.Contains(endsTurn, child.Cause) {
			return run.Outcome{State: run.Failed, Cause: child.Cause, Detail: child.Detail}, nil
		}
	}
	return goOn, nil
}

// joinReports makes one result of the sub-agents' last messages, in which each has the same room.
func (g *Gate) joinReports(ctx context.Context, children []run.Run) (tool.Result, error) {
	var result tool.Result
	var reports []string
	for _, child := range children {
		last, err := chat.Last(ctx, g.db.Read, child)
		if err != nil {
			return tool.Result{}, fmt.Errorf("reading a sub-agent's report: %w", err)
		}
		report := last.Text
		if child.State != run.Succeeded {
			report = "It did not finish. " + child.Detail
			result.Failed = true
		}
		room := tool.MaxResult/len(children) - len(child.Name) - reportMargin
		reports = append(reports, fmt.Sprintf("## %s\n%s", child.Name, text.Cut(report, room)))
	}
	result.Text = strings.Join(reports, "\n\n")
	return result, nil
}
