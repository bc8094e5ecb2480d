package deliver

import (
	"fmt"

	"remit/internal/lib/text"
	"remit/internal/work/run"
)

// A Notice tells a person that something needs them. Only this file words one, from fixed
// sentences and the names of things, so no caller can put in what a run has read or written.
type Notice struct {
	text string
	path string // of the page that says more
}

// A Source is the task, trigger or workflow that a result or a notice comes from.
type Source struct {
	ID   string
	Noun string // task, trigger or workflow
	Name string // as its owner gave it
}

func (s Source) words() string {
	if s.Name == "" {
		return ""
	}
	return "the " + s.Noun + " “" + s.Name + "”"
}

// An Event is something that has happened to a Source. Its words complete "The task “Digest” …".
type Event struct{ words string }

// The events, besides those of RunFailed and NotStarted.
var (
	Skipped       = Event{"skipped a run, since the one before is still going or waiting"}
	MailboxUnread = Event{"cannot read its mailbox"}
	MailWaits     = Event{"cannot start the run for a mail"}
	StepRejected  = Event{"has ended, since a step was rejected"}
	StepTimedOut  = Event{"has ended, since a step was not approved in time"}
	AgentDeleted  = Event{"was stopped, since one of its agents was deleted"}
)

var causes = map[run.Cause]string{
	run.NeedsApproval:  "a call needed approval",
	run.CallLimit:      "it reached its limit on calls",
	run.OutcomeUnknown: "a call's outcome is unknown, and it waits for you to check it",
	run.CommandDenied:  "its command was denied",
	run.CommandFailed:  "its command failed",
	run.ModelFailed:    "the model could not be used",
	run.Unavailable:    "the model's provider did not answer in 3 attempts",
	run.UsedUp:         "it reached its spending limit",
	run.NoQuota:        "the organisation's balance does not cover it",
	run.Unpriced:       "its model has no price",
	run.StepFailed:     "one of its steps could not be done",
}

// CauseWords says why a run failed, or is empty. Unlike the run's own detail, it quotes nothing.
func CauseWords(cause run.Cause) string { return causes[cause] }

// RunFailed is the event of a run that has failed.
func RunFailed(cause run.Cause) Event {
	why, known := causes[cause]
	if !known {
		why = "Remit could not go on"
	}
	return Event{"failed: " + why}
}

// obstacles are by the codes of the faults that keep a run from starting.
var obstacles = map[string]string{
	"agent_gone":    "one of its agents has been deleted, or is no longer shared with its owner",
	"channel_gone":  "one of its channels has been deleted",
	"not_published": "it has no published version",
	"not_shared":    "its workspace is not shared with its owner",
	"read_only":     "its owner may only read its workspace",
	"role_required": "its owner's role does not permit it",
	"no_model":      "no model is set up",
}

// NotStarted is the event of a run that a fault with that code has kept from starting.
func NotStarted(code string) Event {
	why, known := obstacles[code]
	if !known {
		return Event{"could not start"}
	}
	return Event{"could not start: " + why}
}

// Notice tells of an event.
func (s Source) Notice(e Event, path string) Notice {
	return Notice{text.Sentence(s.words() + " " + e.words), path}
}

// RunNotice tells of an event in one of its runs.
func (s Source) RunNotice(e Event, path string) Notice {
	return Notice{"A run of " + s.words() + " " + e.words + ".", path}
}

// HandedOver tells its new owner who has given it to them.
func (s Source) HandedOver(byName, path string) Notice {
	const advice = "Check what it does and where its results go. Once you resume it, it runs with your rights."
	return Notice{byName + " has handed you " + s.words() + ". " + advice, path}
}

// CardsWait announces cards, and links to the first. The workspace's name may be empty.
func CardsWait(count int, workspaceName, cardID string) Notice {
	words := "A card waits for you"
	if count > 1 {
		words = fmt.Sprintf("%d cards wait for you", count)
	}
	if workspaceName != "" {
		words += " in " + text.Line(workspaceName)
	}
	return Notice{words + ".", "/approvals/" + cardID}
}

// TestNotice shows a person how notices arrive.
func TestNotice() Notice {
	return Notice{"This is a test. A waiting card will be announced like this.", "/approvals"}
}

// lossNotice tells of a result that was not delivered. For a blocked one, found says where personal data is.
func lossNotice(d Delivery, found string) Notice {
	what := "could not be delivered"
	if found != "" {
		what = "was not delivered, since " + found
	}
	return Notice{d.resultWords() + " " + what + ".", "/settings/deliveries"}
}

// resultWords names a result without its subject, which may come from its run.
func (d Delivery) resultWords() string {
	if d.Source == "" {
		return "A result"
	}
	return "A result of " + d.Source
}
