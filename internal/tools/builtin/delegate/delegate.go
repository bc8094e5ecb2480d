// Package delegate is the tool with which an agent hands work to sub-agents.
// It only checks and plans the call: the gate starts the sub-agents.
package delegate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"remit/internal/decide/policy"
	"remit/internal/lib/text"
	"remit/internal/work/tool"
)

// The limits of one call.
const (
	maxAgents = 20
	maxName   = 40
	maxTask   = 64 << 10
)

const description = "Runs sub-agents side by side, and returns their reports once all have ended.\n" +
	"Each sees nothing of this conversation, so its task must say all that it needs. They share the workspace: give them different files."

type args struct {
	Agents []agent `json:"agents"`
}

type agent struct {
	Name     string   `json:"name" jsonschema:"a word or two, which label its calls for the user"`
	Task     string   `json:"task"`
	ReadOnly bool     `json:"read_only,omitempty" jsonschema:"it may change nothing"`
	Tools    []string `json:"tools,omitempty" jsonschema:"only these of your tools; all if left out"`
}

// Tool returns the tool.
func Tool() tool.Tool {
	return tool.Typed(tool.Spec{Name: policy.DelegateTool, Needs: tool.NeedsSubAgents, Description: description}, prepare)
}

func prepare(_ context.Context, _ tool.Env, a args) (tool.Plan, error) {
	if len(a.Agents) == 0 || len(a.Agents) > maxAgents {
		return tool.Plan{}, fmt.Errorf("name from 1 to %d agents", maxAgents)
	}
	var names, briefs []string
	var tasks []tool.Task
	for i, ag := range a.Agents {
		t := tool.Task{
			Name:  text.Shorten(text.Storable(ag.Name), maxName),
			Text:  strings.TrimSpace(ag.Task),
			Mode:  policy.Execute,
			Tools: ag.Tools,
		}
		if t.Name == "" || t.Text == "" || len(t.Text) > maxTask || slices.Contains(names, t.Name) {
			return tool.Plan{}, fmt.Errorf("agent %d needs a name of its own, and a task of at most %d KiB", i+1, maxTask>>10)
		}
		if ag.ReadOnly {
			t.Mode = policy.Answer
		}
		tasks = append(tasks, t)
		names = append(names, t.Name)
		briefs = append(briefs, t.Name+": "+t.Text)
	}
	finding := policy.Finding{
		Class: policy.Routine, Action: policy.Run, Target: policy.DelegateTool, Text: "starts " + text.Count(len(tasks), "sub-agent"),
	}
	return tool.Plan{
		Findings:   []policy.Finding{finding},
		Preview:    tool.Preview{Verb: "Delegate", Subject: strings.Join(names, ", "), Body: strings.Join(briefs, "\n\n")},
		KeepsFiles: true,
		Tasks:      tasks,
	}, nil
}
