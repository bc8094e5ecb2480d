package hook_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/sandbox"
	"remit/internal/server/servertest"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	m.Run()
}

const (
	gone = servertest.Gone
	// skipsPrompt is how Claude Code is told to run a call without asking.
	skipsPrompt = `{"hookSpecificOutput":{"hookEventName":"PreToolUse",` +
		`"permissionDecision":"allow","permissionDecisionReason":"Allowed by Remit."}}`
)

// A session sends a client's events to a whole server. The test does what the client's tools would.
type session struct {
	*servertest.World
	client, key, cwd, query string
}

func newSession(t *testing.T, client string) session {
	t.Parallel()
	return sessionIn(servertest.New(t), client)
}

func sessionIn(w *servertest.World, client string) session {
	return session{World: w, client: client, key: "one", cwd: w.Dir}
}

func quote(s string) string {
	quoted, _ := json.Marshal(s)
	return string(quoted)
}

func (s session) try(event, fields string) (wire.HookReply, wire.Problem) {
	s.Helper()
	agent := *s.World
	agent.Token = s.Server.AgentToken
	fields = cmp.Or(fields, `"more":1`)
	payload := fmt.Sprintf(`{"hook_event_name":%q,"session_id":%s,"cwd":%s,%s}`, event, quote(s.key), quote(s.cwd), fields)
	return servertest.Try[wire.HookReply](&agent, "POST", "/hooks/"+s.client+"?"+s.query, wire.JSON(payload))
}

func (s session) send(event, fields string) wire.HookReply {
	s.Helper()
	reply, problem := s.try(event, fields)
	if problem != (wire.Problem{}) {
		s.Fatalf("%s: %+v", event, problem)
	}
	return reply
}

func use(ref, tool, input string) string {
	return fmt.Sprintf(`"tool_use_id":%q,"tool_name":%q,"tool_input":%s`, ref, tool, input)
}

func command(line string) string { return `{"command":` + quote(line) + `}` }

func bash(ref, line string) string { return use(ref, "Bash", command(line)) }

func (s session) prints(want, event, fields string) {
	s.Helper()
	if reply := s.send(event, fields); reply.State != wire.HookDone || string(reply.Print) != want {
		s.Fatalf("%s %s: got %s %s, want %s", event, fields, reply.State, reply.Print, want)
	}
}

func (s session) allows(call string) {
	s.Helper()
	s.prints(skipsPrompt, "PreToolUse", call)
}

func (s session) denies(call, why string) {
	s.Helper()
	s.Says(string(s.send("PreToolUse", call).Print), `"permissionDecision":"deny"`, why)
}

// waits checks that a call is held, and returns the card that its link leads to.
func (s session) waits(event, call string) wire.Card {
	s.Helper()
	reply := s.send(event, call)
	path, ok := strings.CutPrefix(reply.Link, s.Server.URL)
	if reply.State != wire.HookWaiting || reply.Print != nil || !ok {
		s.Fatalf("%s: got %s %s", call, reply.State, reply.Print)
	}
	return servertest.Get[wire.Card](s.World, path)
}

func (s session) turns() []wire.PastTurn {
	return servertest.Get[wire.List[wire.PastTurn]](s.World, "/workspaces/"+s.Workspace+"/turns").Items
}

func (s session) statuses() (statuses []string) {
	for _, c := range servertest.Calls(servertest.Get[wire.Turn](s.World, "/turns/"+s.turns()[0].ID)) {
		statuses = append(statuses, c.Status)
	}
	return statuses
}

func (s session) undo() {
	s.Helper()
	servertest.Call[wire.Undo](s.World, "POST", "/undos", wire.UndoRequest{Turn: s.turns()[0].ID})
}

func (s session) restart() {
	servertest.Must(s.T, s.Server.Close())
	s.Start()
}

func TestEachClientIsAnsweredInItsOwnFormat(t *testing.T) {
	w := newSession(t, "").World
	const denies = `{"hookSpecificOutput":{"hookEventName":"PreToolUse",` +
		`"permissionDecision":"deny","permissionDecisionReason":"Remit: Not run. `
	for client, c := range map[string]struct{ prompt, event, shell, goOn, allow, deny string }{
		"claude": {"UserPromptSubmit", "PreToolUse", "Bash", "", skipsPrompt, denies},
		"codex":  {"UserPromptSubmit", "PreToolUse", "Bash", "", "", denies},
		"gemini": {
			"BeforeAgent", "BeforeTool", "run_shell_command",
			"", `{"decision":"allow"}`, `{"decision":"deny","reason":"Remit: Not run. `,
		},
		"opencode": {"prompt", "before", "bash", "", `{"decision":"allow"}`, `{"decision":"deny","reason":"Remit: Not run. `},
		"cursor": {
			"beforeSubmitPrompt", "preToolUse", "Shell",
			`{"continue":true}`, `{"permission":"allow"}`, `{"permission":"deny","agent_message":"Remit: Not run. `,
		},
	} {
		s := sessionIn(w, client)
		s.prints(c.goOn, c.prompt, `"prompt":"Look"`)
		s.prints(c.allow, c.event, use("1", c.shell, command("ls")))
		w.Says(string(s.send(c.event, use("2", c.shell, command("cat ../.remit/note"))).Print), c.deny)
		if card := s.waits(c.event, use("3", "mcp__mail__send", `{}`)); card.Class != "unlabelled" {
			t.Errorf("%s has the card %+v", client, card)
		}
	}
}

func TestTheClientsOwnQuestionsStay(t *testing.T) {
	s := newSession(t, "claude")
	s.prints("", "PreToolUse", use("1", "ExitPlanMode", `{}`))
	s.prints("", "PreToolUse", bash("2", "touch a")+`,"permission_mode":"plan"`)
	s.query = "keep_prompts=true"
	s.prints("", "PreToolUse", bash("3", "ls"))
}

func TestAnApprovedCallPassesOnceAlsoAfterARestart(t *testing.T) {
	servertest.Each(t, func(w *servertest.World) {
		s := sessionIn(w, "claude")
		s.Write("a", "1")
		s.send("UserPromptSubmit", `"prompt":"Tidy up"`)
		card := s.waits("PreToolUse", bash("1", "rm a"))
		edit := wire.Edit{Arguments: wire.JSON(`{"input":{"command":"ls"}}`)}
		servertest.Refused(w, "not_editable", "POST", "/approvals/"+card.ID+"/edit", edit)
		s.restart()
		if again := s.waits("PreToolUse", bash("1", "rm a")); again.ID != card.ID {
			w.Fatal("the restart made a new card")
		}
		s.Allow(card, wire.Allow{})

		// The client gave up meanwhile, and its model makes the call again, several times at once.
		var retries sync.WaitGroup
		states := make([]string, 4)
		for i := range states {
			retries.Go(func() {
				reply, problem := s.try("PreToolUse", bash(fmt.Sprint("retry", i), "rm a"))
				states[i] = reply.State + string(reply.Print) + problem.Code
			})
		}
		retries.Wait()
		slices.Sort(states)
		if !slices.Equal(states, []string{"done" + skipsPrompt, "waiting", "waiting", "waiting"}) {
			w.Errorf("the retries got %q", states)
		}
	})
}

func TestARejectionReachesTheModelAndALaterPromptWithdrawsACard(t *testing.T) {
	s := newSession(t, "claude")
	s.Write("a", "1", "b", "2")
	s.Reject(s.waits("PreToolUse", bash("1", "rm a")), wire.Reject{Reason: "It is needed"})
	s.denies(bash("1", "rm a"), "It is needed")
	left := s.waits("PreToolUse", bash("2", "rm b"))
	s.send("UserPromptSubmit", `"prompt":"Never mind"`)
	if got := servertest.Get[wire.Card](s.World, "/approvals/"+left.ID); got.State != "withdrawn" {
		t.Errorf("the card is %s", got.State)
	}
}

func TestAnApprovalDoesNotCoverAFileThatChangedSince(t *testing.T) {
	s := newSession(t, "claude")
	s.Write("old/a", "1")
	card := s.waits("PreToolUse", bash("1", "rm -r old"))
	s.Write("old/new", "2")
	s.Allow(card, wire.Allow{})
	if next := s.waits("PreToolUse", bash("1", "rm -r old")); next.ID == card.ID {
		t.Error("the card is the same")
	}
}

func TestUndoTakesBackCallsThatOverlapAndKeepsTheUsersWork(t *testing.T) {
	servertest.Each(t, func(w *servertest.World) {
		s := sessionIn(w, "claude")
		s.Write("a", "old")
		s.send("UserPromptSubmit", `"prompt":"Build"`)
		s.allows(bash("1", "make a"))
		s.allows(bash("2", "make b"))
		s.Write("a", "new", "b", "new")
		s.send("PostToolUseFailure", bash("2", "make b")+`,"error":"no rule\u0000"`)
		s.Write("c", "new")
		s.send("PostToolUse", bash("1", "make a")+`,"tool_response":{"stdout":"made","stderr":""}`)
		s.Write("mine", "the user's")
		s.allows(bash("3", "make d")) // its end is never reported
		s.Write("d", "new")
		s.send("Stop", "")
		s.send("SessionEnd", "")
		if got := s.statuses(); !slices.Equal(got, []string{"done", "failed", "outcome unknown"}) {
			w.Errorf("the calls are %q", got)
		}
		s.undo()
		s.Holds("a", "old", "b", gone, "c", gone, "d", gone, "mine", "the user's")
	})
}

func TestASaveThatAnotherAgentsCommandOverwritesIsKept(t *testing.T) {
	s := newSession(t, "claude")
	s.send("UserPromptSubmit", `"prompt":"Build"`)
	s.allows(bash("1", "make"))
	mine := s.Saves("a", "the user's")
	s.Write("a", "made")
	s.send("PostToolUse", bash("1", "make")+`,"tool_response":{"stdout":"","stderr":""}`)
	s.send("Stop", "")
	s.undo()
	servertest.Call[wire.Restored](s.World, "POST", "/snapshots/"+mine.Snapshot.ID+"/restore", wire.RestoreFiles{Paths: []string{"a"}})
	s.Holds("a", "the user's")
}

func TestACallThatSpansARestartIsUndone(t *testing.T) {
	s := newSession(t, "gemini")
	call := `"tool_name":"run_shell_command","tool_input":` + command("make")
	s.send("BeforeTool", call)
	s.restart()
	s.Write("built", "1")
	s.send("AfterTool", call)
	s.Write("mine", "2")
	s.send("AfterAgent", "")
	if got := s.statuses(); !slices.Equal(got, []string{"done"}) {
		t.Errorf("the calls are %q", got)
	}
	s.undo()
	s.Holds("built", gone, "mine", "2")
}

// Claude Code tells no hook that its user has pressed Esc.
func TestATurnThatWasInterruptedInTheClientIsUndone(t *testing.T) {
	s := newSession(t, "claude")
	s.send("UserPromptSubmit", `"prompt":"Build"`)
	s.allows(bash("1", "make"))
	s.Write("half", "1")
	s.undo()
	s.Holds("half", gone)
	s.send("UserPromptSubmit", `"prompt":"Again"`)
	s.allows(bash("2", "make"))
}

func TestAConversationKeepsItsWorkspace(t *testing.T) {
	s := newSession(t, "claude")
	s.Write("../other/a", "1", "sub/a", "1")
	s.query, s.cwd = "project="+url.QueryEscape(s.Dir), filepath.Join(s.Dir, "sub")
	if card := s.waits("PreToolUse", bash("1", "rm a")); card.Class != "delete" || card.Findings[0].Target != filepath.Join(s.cwd, "a") {
		t.Errorf("the card is %+v", card)
	}
	s.query, s.cwd = "", filepath.Join(s.Dir, "..", "other")
	if card := s.waits("PreToolUse", bash("2", "rm a")); card.Class != "irreversible" || card.Workspace != s.Workspace {
		t.Errorf("the card is %+v", card)
	}
}

func TestInTheHomeFolderEveryPathIsOutside(t *testing.T) {
	s := newSession(t, "claude")
	s.Write("a", "1")
	for _, s.cwd = range []string{filepath.Dir(s.Dir), "/"} {
		s.key = s.cwd
		s.send("UserPromptSubmit", `"prompt":"Look"`)
		for line, want := range map[string]string{"cat ": "outside", "rm ": "irreversible"} {
			if card := s.waits("PreToolUse", bash(line, line+filepath.Join(s.Dir, "a"))); card.Class != want {
				t.Errorf("%sin %s is %s", line, s.cwd, card.Class)
			}
		}
		s.allows(bash("1", "sleep 1"))
		s.send("Stop", "")
	}
}

func TestTheLevelRulesAndGrantHoldButNoLimitOnCalls(t *testing.T) {
	s := newSession(t, "claude")
	s.Write("a", "1", "../notes", "2")
	servertest.Call[wire.JSON](s.World, "PATCH", "/workspaces/"+s.Workspace, wire.JSON(`{"max_calls":1}`))
	s.SetLevel("auto")
	s.allows(bash("1", "cat ../notes"))
	s.Allow(s.waits("PreToolUse", bash("2", "rm a")), wire.Allow{Decision: wire.Decision{Remember: "workspace"}})
	s.allows(bash("2", "rm a"))
	s.allows(bash("3", "rm ./a"))

	granted := servertest.Call[wire.Grant](s.World, "POST", "/grants", wire.NewGrant{
		NewConversation: wire.NewConversation{Workspace: s.Workspace},
		Scope:           wire.Scope{Tools: []string{"read_file"}},
		Limit:           "1",
		BindCode:        true,
	})
	agent := *s.World
	agent.Token = s.Server.AgentToken
	servertest.Call[wire.Binding](&agent, "POST", "/bindings?workspace="+s.Workspace, wire.BindCode{Code: granted.BindCode})
	read := use("4", "Read", `{"file_path":"a"}`)
	s.allows(read)
	s.denies(bash("5", "ls"), "grant")
	servertest.Call[wire.Grant, servertest.None](s.World, "POST", "/grants/"+granted.ID+"/revoke", nil)
	s.denies(strings.Replace(read, "4", "6", 1), "remit grant release "+granted.ID)
	s.allows(use("7", "mcp__remit__grant_bind", `{"code":"another"}`))
	s.denies(use("8", "mcp__remit__prod__drop", `{}`), "grant")
}

func TestANameAloneMakesNoToolRemits(t *testing.T) {
	s := newSession(t, "claude")
	s.allows(use("1", "mcp__remit__shell", `{"command":"rm a"}`))
	if card := s.waits("PreToolUse", use("2", "mcp__remit__payments_send", `{}`)); card.Class != "unlabelled" {
		t.Errorf("got %+v", card)
	}
}

func TestStopHoldsUntilTheNextPrompt(t *testing.T) {
	s := newSession(t, "claude")
	s.Write("a", "1")
	s.send("UserPromptSubmit", `"prompt":"Tidy up"`)
	card := s.waits("PreToolUse", bash("1", "rm a"))
	servertest.Call[servertest.None, servertest.None](s.World, "POST", "/turns/"+card.Turn+"/stop", nil)
	s.denies(bash("2", "touch b"), "stopped this turn")
	s.send("UserPromptSubmit", `"prompt":"Go on"`)
	s.allows(bash("3", "touch b"))
}

func TestAnApprovalPassesOnceWhateverTheIdAndTheDescription(t *testing.T) {
	s := newSession(t, "claude")
	s.Write("a", "1")
	s.Allow(s.waits("PreToolUse", use("1", "Bash", `{"command":"rm a","description":"Tidy"}`)), wire.Allow{})
	retry := use("1", "Bash", `{"command":"rm a","description":"Try again"}`)
	s.allows(retry)
	card := s.waits("PreToolUse", retry)

	granted := s.Grant(wire.NewGrant{BindCode: true})
	agent := *s.World
	agent.Token = s.Server.AgentToken
	servertest.Call[wire.Binding](&agent, "POST", "/bindings", wire.BindCode{Code: granted.BindCode})
	servertest.Refused[servertest.None](s.World, "card_settled", "POST", "/approvals/"+card.ID+"/allow", nil)
}

func TestCodexIsSparedItsOwnQuestionOnlyForAnAllowedCall(t *testing.T) {
	s := newSession(t, "codex")
	s.Write("a", "1")
	question := func(line string) string {
		return `"tool_name":"Bash","tool_input":{"description":"Why","command":` + quote(line) + `}`
	}
	s.prints("", "PermissionRequest", question("make"))
	s.prints("", "PreToolUse", bash("1", "make"))
	s.waits("PreToolUse", bash("2", "rm a"))
	s.prints("", "PermissionRequest", question("rm a"))
	const permits = `{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"allow"}}}`
	s.prints(permits, "PermissionRequest", question("make"))
	s.query = "keep_prompts=true"
	s.prints("", "PermissionRequest", question("make"))
}

func TestAPatchThroughCodexsShellHasOneCard(t *testing.T) {
	s := newSession(t, "codex")
	s.Write("sub/a", "1")
	const patch = "*** Begin Patch\n*** Delete File: a\n*** End Patch"
	line := bash("1", "cd sub && apply_patch <<'EOF'\n"+patch+"\nEOF")
	card := s.waits("PreToolUse", line)
	s.Says(card.Summary, "Patch sub/a")
	s.Allow(card, wire.Allow{})
	s.prints("", "PreToolUse", line)
	inner := use("2", "apply_patch", command(patch)) + `,"parent_tool_use_id":"1"`
	s.cwd = filepath.Join(s.Dir, "sub")
	s.prints("", "PreToolUse", inner)
	servertest.Must(t, os.Remove(filepath.Join(s.cwd, "a")))
	s.send("PostToolUse", inner)
	if got := s.statuses(); !slices.Equal(got, []string{"done"}) {
		t.Errorf("the calls are %q", got)
	}
	if card := s.waits("PreToolUse", bash("3", "apply_patch <<'EOF'\n*** Add File: b\nEOF\nmake")); card.Class != "opaque" {
		t.Errorf("a patch with more after it is %s", card.Class)
	}
}

func TestBadEventsAreRefusedWithTheirCause(t *testing.T) {
	s := newSession(t, "claude")
	s.denies(use("1", "Bash", `{"command":7}`), "wrong type")
	s.denies(bash("2", strings.Repeat("a", 6<<20)), "smaller steps")
	for _, c := range []struct{ event, fields, want string }{
		{"PreToolUse", `"tool_name":7`, "not a client's JSON"},
		{"", "", "no hook_event_name"},
		{"Sneeze", "", "not an event"},
		{"PreToolUse", "", "the tool's name"},
		{"PreToolUse", bash("a\nb", "ls"), "the call's id"},
		{"PreToolUse", bash("3", "ls") + `,"session_id":""`, "the session's id"},
		{"PreToolUse", bash("3", "ls") + `,"session_id":"new","cwd":` + quote(s.Dir+"/none"), "none"},
		{"PreToolUse", bash("3", "ls") + `,"cursor_version":"3"`, "comes from Cursor"},
	} {
		_, problem := s.try(c.event, c.fields)
		s.Says(problem.Detail, c.want)
	}
}

func TestWithTheFeatureOffNothingIsAllowed(t *testing.T) {
	s := newSession(t, "claude")
	s.allows(bash("1", "ls"))
	servertest.Call[wire.JSON](s.World, "PATCH", "/settings", wire.SettingsChange{FeaturesOff: &[]string{"external_agents"}})
	for _, s.key = range []string{"one", "two"} {
		reply, problem := s.try("PreToolUse", bash("2", "ls"))
		s.Says(string(reply.Print)+problem.Detail, "“External agents”")
	}
}
