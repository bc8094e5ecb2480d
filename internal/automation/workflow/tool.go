package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"remit/internal/account/org"
	"remit/internal/account/roster"
	"remit/internal/automation/workflow/flow"
	"remit/internal/decide/policy"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
	"remit/internal/work/tool"
)

//nolint:lll // each of its lines is one for the model
const language = `A workflow is YAML with a name and steps. Each step has an id, and one of:
- agent: NAME, prompt: TEXT, and maybe shape: {field: text|number|boolean|[text]}, for an answer in JSON
- if: CEL, then: [steps], else: [steps]
- for_each: CEL or while: CEL, max: N, do: [steps]
- approval: {approvers: [owner, NAME], quorum: N, allow_starter: BOOL, show: TEXT, hours: N, on_timeout: end|continue, on_reject: end|continue}
- deliver: {email: ADDRESS or channel: NAME, subject: TEXT, text: TEXT}
A TEXT can hold {{ CEL }}. CEL knows input, input_json, steps.ID.output, steps.ID.json, steps.ID.approved and, in a loop, item, pass and previous.`

type readArgs struct {
	Name string `json:"name,omitempty" jsonschema:"leave it out for the list of workflows and agents, and how to write one"`
}

type publishArgs struct {
	YAML string `json:"yaml" jsonschema:"the whole workflow; one of the same name gets a new version"`
}

// Tools returns what lets an agent read and publish its person's workflows in its workspace.
func (ws *Workflows) Tools() []tool.Tool {
	read := tool.Spec{
		Name: "read_workflow", OptIn: true, Annotations: tool.Annotations{ReadOnly: true},
		Description: "Reads a workflow's YAML.",
	}
	publish := tool.Spec{
		Name: "publish_workflow", OptIn: true,
		Description: "Publishes a workflow's next version, which its later runs use. read_workflow tells how to write one.",
	}
	return []tool.Tool{tool.Typed(read, ws.planRead), tool.Typed(publish, ws.planPublish)}
}

func (ws *Workflows) planRead(_ context.Context, env tool.Env, a readArgs) (tool.Plan, error) {
	return tool.Plan{
		Findings:   []policy.Finding{{Class: policy.Routine, Action: policy.Run, Target: "read_workflow", Text: "reads a workflow"}},
		Preview:    tool.Preview{Verb: "Read", Subject: cmp.Or(a.Name, "the list of workflows")},
		KeepsFiles: true,
		Run: func(ctx context.Context) tool.Result {
			words, err := describe(ctx, ws.db.Read, env, text.Storable(a.Name))
			if err != nil {
				return tool.Failure(err)
			}
			return tool.Result{Text: words}
		},
	}, nil
}

func draftNamed(ctx context.Context, q store.Querier, env tool.Env, name string) (string, error) {
	w, err := on(q).findWorkflow(ctx, findWorkflowParams{env.PersonID, name})
	if err != nil && !store.Missing(err) {
		return "", fmt.Errorf("reading the workflow %q: %w", name, err)
	}
	if w.WorkspaceID != env.WorkspaceID {
		return "", fmt.Errorf("this workspace has no workflow %q", name)
	}
	return w.Draft, nil
}

// describe returns a workflow's draft or, without a name, all that a model needs to write one.
func describe(ctx context.Context, q store.Querier, env tool.Env, name string) (string, error) {
	if name != "" {
		return draftNamed(ctx, q, env, name)
	}
	workflows, err := list(ctx, q, env.PersonID)
	if err != nil {
		return "", err
	}
	lines := []string{language, "", "Workflows:"}
	for _, w := range slices.DeleteFunc(workflows, func(w Workflow) bool { return w.WorkspaceID != env.WorkspaceID }) {
		lines = append(lines, fmt.Sprintf("- %s, at version %d", w.Name, w.Version))
	}
	agents, err := roster.Usable(ctx, q, env.PersonID)
	if err != nil {
		return "", err
	}
	lines = append(lines, "", "Agents:")
	for _, a := range agents {
		lines = append(lines, "- "+a.Name+": "+text.Shorten(a.Purpose, 200))
	}
	return strings.Join(lines, "\n"), nil
}

func (ws *Workflows) planPublish(ctx context.Context, env tool.Env, a publishArgs) (tool.Plan, error) {
	who, err := org.AgentOf(ctx, ws.db.Read, env.PersonID)
	if err != nil {
		return tool.Plan{}, err
	}
	d, was, err := applied(ctx, ws.db.Read, who, env.WorkspaceID, a.YAML)
	if err != nil {
		return tool.Plan{}, err
	}
	if d.WorkspaceID != env.WorkspaceID {
		return tool.Plan{}, errors.New("that name is taken in another workspace, so choose another")
	}
	var latest Version
	if was.Version > 0 {
		latest, err = version(ctx, ws.db.Read, was.ID, was.Version)
		if err != nil {
			return tool.Plan{}, err
		}
	}
	barred, err := newRecipient(ctx, ws.db.Read, d, was, latest)
	if err != nil {
		return tool.Plan{}, err
	}

	p := tool.Plan{Barred: barred}
	p.Findings = []policy.Finding{{
		Class: policy.Publish, Action: policy.Run, Target: "publish_workflow " + d.Name, Wider: "publish_workflow",
		Text: fmt.Sprintf("publishes version %d of the workflow “%s”, which then runs with your rights", d.Version+1, d.Name),
	}}
	p.Preview = tool.Preview{Verb: "Publish", Subject: "the workflow " + d.Name, Diff: text.Diff(latest.Source, d.Draft)}
	if was.Draft != latest.Source && was.Draft != d.Draft {
		p.Preview.Notes = []string{"This also replaces the unpublished changes in its draft."}
	}
	p.Version = fmt.Sprint(was.ID, was.Revision, d.Program.Agents, d.Program.People, d.Program.Targets)
	p.KeepsFiles = true
	p.Run = func(ctx context.Context) tool.Result {
		if !d.Changed {
			return tool.Result{Text: fmt.Sprintf("Version %d says this already.", d.Version)}
		}
		if err := ws.db.Write(ctx, func(tx *store.Tx) error { return ws.publish(ctx, tx, who, &d) }); err != nil {
			return tool.Failure(err)
		}
		return tool.Result{Text: fmt.Sprintf("Published version %d of “%s”.", d.Version, d.Name)}
	}
	return p, nil
}

// newRecipient bars a draft that delivers to where neither the latest version nor the person's own draft does.
func newRecipient(ctx context.Context, q store.Querier, d Draft, was Workflow, latest Version) (string, error) {
	known := slices.Collect(maps.Values(latest.Program.Targets))
	if was.ID != "" {
		before, err := review(ctx, q, was)
		if err != nil {
			return "", err
		}
		known = slices.AppendSeq(known, maps.Values(before.Program.Targets))
	}
	for s := range flow.All(d.Program.Steps) {
		if target := d.Program.Targets[s.ID]; !target.IsZero() && !slices.Contains(known, target) {
			return "Only a person sets recipients, and the step " + s.ID + " has a new one. " +
				"The user can add that step in the workflow's editor.", nil
		}
	}
	return "", nil
}
