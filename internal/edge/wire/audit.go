package wire

import "time"

// An AuditEntry is one line of the audit log.
type AuditEntry struct {
	Seq           int64     `json:"seq"`
	Time          time.Time `json:"time"`
	Actor         string    `json:"actor" doc:"A person's id, agent: and the id of the person it works for, or remit"`
	ActorName     string    `json:"actor_name"`
	Action        string    `json:"action"`
	Workspace     string    `json:"workspace,omitempty"`
	WorkspaceName string    `json:"workspace_name,omitempty"`
	Subject       string    `json:"subject,omitempty"`
	Summary       string    `json:"summary"`
	Details       JSON      `json:"details,omitempty"`
	Erased        bool      `json:"erased,omitempty" doc:"Its summary and details are gone"`
	Hash          string    `json:"hash"`
}

// A Verification is the state of the audit log's chain.
type Verification struct {
	Intact  bool   `json:"intact"`
	Entries int64  `json:"entries" doc:"How many were found intact"`
	Hash    string `json:"hash" doc:"Of the last of them"`
	Erased  int64  `json:"erased,omitempty" doc:"How many of them have lost their details to retention"`
	Altered int64  `json:"altered,omitempty" doc:"The first entry that is not intact"`
	Problem string `json:"problem,omitempty"`
}

// A WhatIf is the past week's calls, decided again at one level.
type WhatIf struct {
	Level     string    `json:"level"`
	Since     time.Time `json:"since"`
	Summary   string    `json:"summary"`
	Calls     int       `json:"calls"`
	Cards     int       `json:"cards" doc:"How many of the calls had one"`
	Spared    Replays   `json:"spared" doc:"Had a card, and would have run unasked"`
	Remaining Replays   `json:"remaining" doc:"Had a card, and would have had one"`
	Added     Replays   `json:"added" doc:"Had no card, and would have had one"`
	Blocked   Replays   `json:"blocked" doc:"Ran or had a card, and would have been denied"`
	Released  Replays   `json:"released" doc:"Was denied, and would have run unasked"`
}

// Replays are the calls that would have fared alike.
type Replays struct {
	Count int      `json:"count"`
	Calls []Replay `json:"calls" doc:"The newest 50"`
}

// A Replay is one call with the verdict that it would have had.
type Replay struct {
	Call      string    `json:"call"`
	Time      time.Time `json:"time"`
	Workspace string    `json:"workspace"`
	Summary   string    `json:"summary"`
	Was       string    `json:"was" doc:"allow, ask or deny"`
	Verdict   string    `json:"verdict"`
	Class     string    `json:"class"`
	Reason    string    `json:"reason"`
}
