package edge

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"remit/internal/agents/external"
	"remit/internal/decide/policy"
	"remit/internal/edge/wire"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/work/call"
)

// How long an external agent's request waits for a card. Most clients give up within a minute.
const (
	defaultWait = 25 * time.Second
	maxWait     = time.Hour
)

// ParseWait reads a request's wait: seconds, or a duration such as 2m.
func ParseWait(typed string) (time.Duration, error) {
	if typed == "" {
		return defaultWait, nil
	}
	if _, err := strconv.ParseFloat(typed, 64); err == nil {
		typed += "s"
	}
	wait, err := time.ParseDuration(typed)
	if err != nil || wait < 0 || wait > maxWait {
		return 0, fault.Invalid("the wait must be from 0 to 1h, such as 25s")
	}
	return wait, nil
}

var actionStates = map[call.State]string{
	call.Queued:     wire.ActionPrepared,
	call.Waiting:    wire.ActionWaiting,
	call.Approved:   wire.ActionApproved,
	call.Dispatched: wire.ActionRunning,
	call.Done:       wire.ActionDone,
	call.Denied:     wire.ActionDenied,
	call.Unknown:    wire.ActionUnknown,
}

// Action tells an external agent of its call, in the same words over MCP and the API.
func (sys System) Action(s external.Status) wire.Action {
	verdict := s.Judgement.Verdict
	a := wire.Action{
		ID:      cmp.Or(s.CardID, s.ID),
		State:   actionStates[s.State],
		Summary: s.Line(),
		Replay:  s.Replay,
		Unbound: s.Unbound,
		Verdict: verdict.Effect.String(),
		Class:   string(verdict.Class),
		Reason:  verdict.Reason,
	}
	if s.Judgement.Price > 0 {
		a.Price = s.Judgement.Price.String()
	}
	if s.CardID != "" {
		a.Link = sys.URL + "/approvals/" + s.CardID
	}
	if s.State == call.Done {
		a.Result, a.Failed = s.Result.Text, s.Result.Failed
	}
	a.Note = noteFor(a, s)
	return a
}

const howToBind = "This agent is not bound to a grant, so the user confirms each of its calls by hand. " +
	"To bind, ask the user for a code (from “Connect an external agent” in a conversation's shield menu, " +
	"or from `remit grant issue`), and call grant_bind with it, or run `remit grant bind CODE`."

// noteFor tells the agent's model where its call stands, and what to do next.
func noteFor(a wire.Action, s external.Status) string {
	notes := []string{describeState(a, s)}
	if s.Edited && s.State != call.Denied {
		args := text.Cut(string(s.Args), 4<<10)
		notes = append(notes, fmt.Sprintf("The user changed this call's arguments to %s. To retry it, keep sending your own.", args))
	}
	if s.Replay {
		notes = append(notes, "This is a replay: the stored result of an identical call within the last minute. Nothing ran this time.")
	}
	if s.Unbound && (s.State == call.Waiting || s.State == call.Queued) {
		notes = append(notes, howToBind)
	}
	return strings.TrimSpace(strings.Join(notes, "\n"))
}

// whatWouldHappen completes "It would …".
var whatWouldHappen = map[policy.Effect]string{
	policy.Allow: "run unasked",
	policy.Ask:   "wait for the user's approval",
	policy.Deny:  "be denied",
}

func describeState(a wire.Action, s external.Status) string {
	facts := fmt.Sprintf("Call: %s\nRisk: %s. %s", a.Summary, cmp.Or(a.Class, "none"), a.Reason)
	if a.Price != "" {
		facts += "\nPrice: " + a.Price
	}
	switch s.State {
	case call.Queued:
		return "Not run, only judged. It would " + whatWouldHappen[s.Judgement.Verdict.Effect] + ".\n" + facts
	case call.Waiting:
		return fmt.Sprintf("Not run: waiting for the user's approval.\n%s\nId: %s\nInbox: %s\n"+
			"Show the user that link. Then wait with action_status, or make the identical call again: "+
			"it joins this card, and runs once after approval.",
			facts, a.ID, a.Link)
	case call.Approved:
		return "Approved, and not run yet. Make the identical call again to run it, once.\n" + facts
	case call.Dispatched:
		return fmt.Sprintf("It is running. Get its result with action_status.\n%s\nId: %s", facts, a.ID)
	case call.Done:
		return ""
	}
	return s.Result.Text
}

// Binding tells an agent what it has bound to.
func Binding(b external.Bound) wire.Binding {
	environments := b.Terms.Environments
	if only := b.Binding.Environment; only != "" {
		environments = []policy.Environment{only}
	}
	note := fmt.Sprintf("Bound to a grant on the workspace %s, until %s.\nTools: %v\nEnvironments: %v\nSpending limit: %s\n"+
		"Anything else is denied. A call that was waiting is not approved by this: make it again.",
		b.WorkspaceName, b.ExpiresAt.UTC().Format(time.RFC3339), b.Terms.Tools, environments, b.Limit)
	return wire.Binding{Grant: b.ID, Workspace: b.WorkspaceID, ExpiresAt: b.ExpiresAt.Time, Note: note}
}
