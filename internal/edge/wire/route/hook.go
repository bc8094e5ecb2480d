package route

import "remit/internal/edge/wire"

// The routes of coding agents' hooks.
var (
	AnswerHook = Route[HookEvent, wire.HookReply]{
		ID:      "answer-coding-agent-hook",
		Pattern: "POST /hooks/{client}",
		Summary: "Answer a coding agent's hook",
		Large:   true,
	}
)

// HookEvent is the input of AnswerHook.
type HookEvent struct {
	Client      string `path:"client" enum:"claude,codex,gemini,cursor,opencode"`
	Project     string `query:"project" doc:"The folder in which Claude Code started"`
	KeepPrompts bool   `query:"keep_prompts" doc:"Let the client still ask its own question about an allowed call"`
	Wait        int    `query:"wait" minimum:"0" maximum:"60" doc:"How many seconds to wait for the answer to a card"`
	RawBody     []byte `contentType:"application/json" doc:"The event, as the client gives it to its hook"`
}
