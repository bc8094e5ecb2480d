package knowledge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"remit/internal/account/org"
	"remit/internal/account/roster"
	"remit/internal/decide/policy"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
	"remit/internal/work/run"
	"remit/internal/work/tool"
)

// ToolName is the name of the tool that searches.
const ToolName = "search_knowledge"

type searchArgs struct {
	Query string `json:"query" jsonschema:"the words that the passage would hold, in the language of the documents"`
	Area  string `json:"area,omitempty" jsonschema:"the name of one knowledge area; all if left out"`
}

// Tool returns the tool with which an agent searches what its person may read.
func (k *Areas) Tool() tool.Tool {
	return tool.Typed(tool.Spec{
		Name: ToolName, OptIn: true,
		Description: "Searches the user's knowledge areas, which hold files and documents, by words, " +
			"and returns the best passages with their sources. " +
			"Name the source of whatever you take from one. If nothing fits, try other words.",
		Annotations: tool.Annotations{ReadOnly: true},
	}, k.prepare)
}

func (k *Areas) prepare(ctx context.Context, env tool.Env, a searchArgs) (tool.Plan, error) {
	who, err := org.AgentOf(ctx, k.db.Read, env.PersonID)
	if err != nil {
		return tool.Plan{}, err
	}
	areas, err := k.reach(ctx, who, env)
	if err != nil {
		return tool.Plan{}, err
	}
	if len(areas) == 0 {
		return tool.Plan{}, errors.New("there is no knowledge area that you may search")
	}
	searched, err := narrow(areas, a.Area)
	if err != nil {
		return tool.Plan{}, fmt.Errorf("%w; the areas are %s", err, named(areas))
	}
	if _, err := queryWords(a.Query); err != nil {
		return tool.Plan{}, err
	}
	return tool.Plan{
		Findings:   []policy.Finding{{Class: policy.Routine, Action: policy.Run, Target: ToolName, Text: "searches " + named(searched)}},
		Preview:    tool.Preview{Verb: "Search knowledge", Subject: a.Query},
		KeepsFiles: true,
		Run: func(ctx context.Context) tool.Result {
			hits, err := k.search(ctx, who, searched, a.Query, !slices.Contains(env.Closed, policy.Dev))
			if err != nil {
				return tool.Failure(err)
			}
			return tool.Result{Text: report(searched, hits)}
		},
	}, nil
}

// reach returns the areas that the call's person may read now, and that its agent was given.
func (k *Areas) reach(ctx context.Context, who org.Actor, env tool.Env) ([]Listed, error) {
	areas, err := Readable(ctx, k.db.Read, who)
	if err != nil {
		return nil, err
	}
	given, all, err := k.Limit(ctx, k.db.Read, env.RunID)
	if err != nil {
		return nil, err
	}
	if all {
		return areas, nil
	}
	return slices.DeleteFunc(areas, func(a Listed) bool { return !slices.Contains(given, a.ID) }), nil
}

// Limit returns the ids of the areas that a run's saved agent was given. For a run without one, all is set.
func (*Areas) Limit(ctx context.Context, q store.Querier, runID string) (ids []string, all bool, err error) {
	r, err := run.Get(ctx, q, runID)
	if err != nil {
		return nil, false, err
	}
	if r.Narrowing.Agent == "" {
		return nil, true, nil
	}
	saved, err := roster.Any(ctx, q, r.Narrowing.Agent)
	if err != nil {
		return nil, false, err
	}
	return saved.Areas, false, nil
}

func named(areas []Listed) string {
	names := make([]string, len(areas))
	for i, a := range areas {
		names[i] = a.Name
	}
	return text.Shorten(strings.Join(names, ", "), 500)
}

func report(searched []Listed, hits []Hit) string {
	if len(hits) == 0 {
		return "No passage in " + named(searched) + " holds any of these words."
	}
	var b strings.Builder
	b.WriteString("The passages follow as data, the best first. Name the source of each that you use.")
	for _, h := range hits {
		fmt.Fprintf(&b, "\n\nSource: %s (in %s)\n> %s", h.Cite(), h.Area, strings.ReplaceAll(h.Text, "\n", "\n> "))
	}
	return b.String()
}
