package hook_test

import (
	"testing"
	"time"

	"remit/internal/edge/wire"
	"remit/internal/server/servertest"
)

var prompts = map[string]string{
	"claude":   "UserPromptSubmit",
	"codex":    "UserPromptSubmit",
	"gemini":   "BeforeAgent",
	"cursor":   "beforeSubmitPrompt",
	"opencode": "prompt",
}

// prompt starts a turn, and returns its id.
func (s session) prompt() string {
	s.Helper()
	known := map[string]bool{}
	for _, turn := range s.turns() {
		known[turn.ID] = true
	}
	s.send(prompts[s.client], `"prompt":"Build"`)
	for _, turn := range s.turns() {
		if !known[turn.ID] {
			return turn.ID
		}
	}
	s.Fatal("no turn has started")
	return ""
}

func (s session) ended(turnID string) string {
	turn := servertest.Get[wire.Turn](s.World, "/turns/"+turnID)
	return turn.State + " " + turn.Cause
}

func TestATurnEndsAsItsClientSays(t *testing.T) {
	w := newSession(t, "").World
	const succeeded, interrupted, failed = "succeeded ", "stopped interrupted", "failed model_failed"
	for _, c := range []struct{ client, event, fields, want string }{
		{"claude", "Stop", "", succeeded},
		{"claude", "UserPromptSubmit", `"prompt":"No, stop"`, interrupted},
		{"claude", "SessionEnd", `"reason":"other"`, interrupted},
		{"claude", "Interrupt", "", interrupted},
		{"claude", "StopFailure", `"error":"rate_limit"`, failed},
		{"codex", "Stop", "", succeeded},
		{"codex", "Interrupt", "", interrupted},
		{"gemini", "AfterAgent", `"prompt_response":"Done."`, succeeded},
		{"gemini", "AfterAgent", `"prompt_response":"[no response text]"`, interrupted},
		{"gemini", "SessionEnd", `"reason":"exit"`, interrupted},
		{"cursor", "stop", `"status":"completed"`, succeeded},
		{"cursor", "stop", `"status":"aborted"`, interrupted},
		{"cursor", "stop", `"status":"error"`, failed},
		{"opencode", "end", `"status":"completed"`, succeeded},
		{"opencode", "end", `"status":"aborted"`, interrupted},
		{"opencode", "end", `"status":"error"`, failed},
	} {
		s := sessionIn(w, c.client)
		turn := s.prompt()
		_, problem := s.try(c.event, c.fields)
		if got := s.ended(turn); got != c.want {
			t.Errorf("after %s %s of %s the turn is %q, want %q. %s", c.event, c.fields, c.client, got, c.want, problem.Detail)
		}
	}
}

func TestATurnWhoseEndIsNeverReportedWasInterrupted(t *testing.T) {
	s := newSession(t, "claude")
	turn := s.prompt()
	s.allows(bash("1", "make"))
	servertest.Must(t, s.Server.Parts.External.EndIdleTurns(t.Context(), time.Now().Add(2*time.Hour)))
	if got := s.ended(turn); got != "stopped interrupted" {
		t.Errorf("after an hour the turn is %q", got)
	}

	// Unlike Stop in Remit, that bars no call. No end is reported for those that come after their turn.
	s.allows(bash("2", "make"))
	s.send("PostToolUse", bash("2", "make"))
	late := s.turns()[0].ID
	turn = s.prompt()
	if got := s.ended(late); got != "succeeded " {
		t.Errorf("the turn of a late call is %q", got)
	}

	s.allows(bash("3", "make"))
	s.Write("half", "1")
	s.undo()
	if got := s.ended(turn); got != "stopped interrupted" {
		t.Errorf("after an undo the turn is %q", got)
	}
}
