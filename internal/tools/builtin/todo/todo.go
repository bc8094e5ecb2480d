// Package todo is the tool with which an agent shows its list of steps. It stores nothing:
// each call holds the whole list, so the conversation has it.
package todo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"remit/internal/decide/policy"
	"remit/internal/work/tool"
)

const maxItems = 100

var statuses = []string{"pending", "doing", "done"}

type args struct {
	Items []item `json:"items" jsonschema:"the whole list, in order"`
}

type item struct {
	Text   string `json:"text"`
	Status string `json:"status" jsonschema:"pending, doing or done"`
}

// Tool returns the tool that sets the list.
func Tool() tool.Tool {
	return tool.Typed(tool.Spec{
		Name:        "todo",
		Description: "Shows the user your list of steps. Send the whole list again whenever a step starts or ends.",
		Annotations: tool.Annotations{ReadOnly: true},
	}, prepare)
}

func prepare(_ context.Context, _ tool.Env, a args) (tool.Plan, error) {
	if len(a.Items) > maxItems {
		return tool.Plan{}, fmt.Errorf("the list holds at most %d items", maxItems)
	}
	list := make([]tool.Todo, len(a.Items))
	done := 0
	for i, it := range a.Items {
		if strings.TrimSpace(it.Text) == "" || !slices.Contains(statuses, it.Status) {
			return tool.Plan{}, fmt.Errorf("item %d needs a text, and the status pending, doing or done", i+1)
		}
		list[i] = tool.Todo(it)
		if it.Status == "done" {
			done++
		}
	}
	progress := fmt.Sprintf("%d of %d done", done, len(list))
	return tool.Plan{
		Findings:   []policy.Finding{{Class: policy.Routine, Action: policy.Run, Target: "todo", Text: "updates the to-do list"}},
		Preview:    tool.Preview{Verb: "To-do", Subject: progress, Todo: list},
		KeepsFiles: true,
		Run:        func(context.Context) tool.Result { return tool.Result{Text: "Noted: " + progress + "."} },
	}, nil
}
