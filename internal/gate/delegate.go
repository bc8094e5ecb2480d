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

// delegate starts a sub-agent for each task, in the transaction that claims their call.
func delegate(ctx context.Context, tx *store.Tx, r run.Run, c call.Call, tasks []tool.Task) error {
	for _, task := range tasks {
		child, err := r.Fork(ctx, tx, c.ID, task.Name, task.Mode, task.Tools)
		if err != nil {
			return err
		}
		if _, err := chat.Append(ctx, tx, child, chat.Message{Kind: chat.Task, Text: task.Text}); err != nil {
			return err
		}
	}
	return nil
}

// endsTurn holds the causes that end the whole turn, whichever of its agents meets them.
var endsTurn = []run.Cause{run.CardExpired, run.NeedsApproval, run.CallLimit, run.OutcomeUnknown, run.GrantEnded}

// collect gives a call its sub-agents' reports as its result, once all of them have ended.
func (g *Gate) collect(ctx context.Context, r run.Run, c call.Call) (run.Outcome, error) {
	children, err := run.Children(ctx, g.db.Read, r.TurnID, c.ID)
	if err != nil || slices.ContainsFunc(children, func(child run.Run) bool { return !child.State.Ended() }) {
		return run.Outcome{State: run.Waiting}, err
	}
	out, failed := goOn, false
	var reports []string
	for _, child := range children {
		last, err := chat.Last(ctx, g.db.Read, child)
		if err != nil {
			return out, err
		}
		if child.State != run.Succeeded {
			last.Text, failed = "It did not finish. "+child.Detail, true
		}
		if slices.Contains(endsTurn, child.Cause) {
			out = run.Outcome{State: run.Failed, Cause: child.Cause, Detail: child.Detail}
		}
		reports = append(reports, fmt.Sprintf("## %s\n%s", child.Name, text.Cut(last.Text, tool.MaxResult/len(children)-len(child.Name)-200)))
	}
	_, err = g.finish(ctx, r, &permit{call: c}, tool.Result{Text: strings.Join(reports, "\n\n"), Failed: failed})
	return out, err
}
