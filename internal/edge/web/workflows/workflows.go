// Package workflows serves the pages of workflows: the editor with its diagram (editor.go), versions, the YAML, and
// each run (run.go). Start reading at [Register].
package workflows

import (
	"cmp"
	"strconv"

	"remit/internal/account/org"
	"remit/internal/account/roster"
	"remit/internal/automation/deliver"
	"remit/internal/automation/trigger"
	"remit/internal/automation/workflow"
	"remit/internal/edge/view"
	"remit/internal/edge/web/triggers"
	"remit/internal/edge/web/ui"
	"remit/internal/storage/store"
)

type pages struct {
	views     *view.Views
	workflows *workflow.Workflows
	triggers  *trigger.Triggers
	roster    *roster.Roster
	outbox    *deliver.Outbox
	org       *org.Org
}

// Register adds the pages of workflows and their runs.
func Register(
	site *ui.Site,
	views *view.Views,
	workflows *workflow.Workflows,
	triggers *trigger.Triggers,
	savedAgents *roster.Roster,
	outbox *deliver.Outbox,
	o *org.Org,
) {
	p := pages{
		views:     views,
		workflows: workflows,
		triggers:  triggers,
		roster:    savedAgents,
		outbox:    outbox,
		org:       o,
	}
	site.Handle("GET /workflows", p.list)
	site.Handle("POST /workflows", p.create)
	site.Handle("GET /workflows/{id}", p.editor)
	site.Handle("GET /workflows/{id}/runs", p.runs)
	site.Handle("GET /workflows/{id}/versions", p.versions)
	site.Handle("GET /workflows/{id}/yaml", p.yaml)
	site.Handle("GET /workflow-runs/{id}", p.run)
	site.Handle("POST /workflows/{id}/steps", p.addStep)
	site.Handle("POST /workflows/{id}/steps/{number}", p.saveStep)
	site.Handle("POST /workflows/{id}/steps/{number}/remove", p.removeStep)
	site.Handle("POST /workflows/{id}/steps/{number}/move", p.moveStep)
	site.Handle("POST /workflows/{id}/about", p.describe)
	site.Handle("POST /workflows/{id}/yaml", p.saveYAML)
	site.Handle("POST /workflows/{id}/publish", p.publish)
	site.Handle("POST /workflows/{id}/versions/{number}/restore", p.restore)
	site.Handle("POST /workflows/{id}/runs", p.start)
	site.Handle("POST /workflows/{id}/schedule", p.schedule)
	site.Handle("POST /workflows/{id}/webhook/close", p.closeWebhook)
}

func (p pages) saveYAML(r ui.Request) error {
	if _, err := p.workflows.SaveDraft(r.Context(), r.Who, r.ID(), 0, r.FormValue("yaml")); err != nil {
		return err
	}
	return p.saved(r, r.URL.Path)
}

func (p pages) publish(r ui.Request) error {
	if _, err := p.workflows.Publish(r.Context(), r.Who, r.ID(), ownNumber(r, "revision")); err != nil {
		return err
	}
	return r.RedirectBack()
}

func (p pages) restore(r ui.Request) error {
	d, err := p.workflows.Restore(r.Context(), r.Who, r.ID(), ownNumber(r, "number"))
	if err != nil {
		return err
	}
	return p.saved(r, d.Path())
}

func (p pages) schedule(r ui.Request) error {
	s := triggers.ReadTiming(r)
	if r.Ticked("off") {
		s.Schedule = ""
	} else {
		// An empty schedule would take the stored one away. A blank one is refused instead.
		s.Schedule = cmp.Or(s.Schedule, " ")
	}
	if err := p.triggers.Schedule(r.Context(), r.Who, r.ID(), s.Schedule, s.Zone, r.FormValue("input")); err != nil {
		return err
	}
	return r.RedirectBack()
}

func (p pages) closeWebhook(r ui.Request) error {
	if err := p.triggers.CloseWebhook(r.Context(), r.Who, r.ID()); err != nil {
		return err
	}
	return r.RedirectBack()
}

// start runs the latest version. If the person chose the draft, that is published first.
func (p pages) start(r ui.Request) error {
	if r.Ticked("draft") {
		if _, err := p.workflows.Publish(r.Context(), r.Who, r.ID(), ownNumber(r, "draft")); err != nil {
			return err
		}
	}
	started, err := p.triggers.RunNow(r.Context(), r.Who, r.ID(), r.FormValue("input"))
	if err != nil {
		return err
	}
	return r.Redirect(workflow.RunPath(started.RunID))
}

// ownNumber returns a number that the page itself has put into the path or the form, or 0.
func ownNumber(r ui.Request, name string) int64 {
	n, _ := strconv.ParseInt(cmp.Or(r.PathValue(name), r.FormValue(name)), 10, 32)
	return n
}

// saved ends a change to the draft. The script saves a form that the person leaves, and says where they were
// going, or that they were about to publish.
func (p pages) saved(r ui.Request, to string) error {
	if r.Ticked("publish") {
		// If this is refused, the next page shows the draft with its faults.
		_, _ = p.workflows.Publish(r.Context(), r.Who, r.ID(), ownNumber(r, "seen")+1)
	}
	return r.Redirect(ui.LocalPath(cmp.Or(r.FormValue("next"), to)))
}

func (p pages) list(r ui.Request) error {
	f, err := r.OpenFrame("Workflows", "workflows")
	if err != nil {
		return err
	}
	all, err := p.workflows.List(r.Context(), r.Who, r.Ticked("everyone"))
	if err != nil {
		return err
	}
	return r.Render(f, workflowsPage(f, all, r.Ticked("everyone")))
}

func (p pages) create(r ui.Request) error {
	d, err := p.workflows.Create(r.Context(), r.Who, r.FormValue("workspace"), r.FormValue("name"), r.FormValue("description"))
	if err != nil {
		return err
	}
	return r.Redirect(d.Path() + "?after=0")
}

// A workflowView is what all of a workflow's tabs show.
type workflowView struct {
	workflow.Draft
	Trigger trigger.Shown
	Tab     string
	Mine    bool // the person may change it
}

// heldFor is the trigger's "on_ask" field, which the schedule's form passes on for its outlook.
func heldFor(s trigger.Setup) string {
	if s.OnAsk == trigger.Hold {
		return cmp.Or(s.HoldFor, trigger.Fail)
	}
	return trigger.Fail
}

// tab starts the page of one of a workflow's tabs.
func (p pages) tab(r ui.Request, tab string) (ui.Frame, workflowView, error) {
	f, err := r.OpenFrame("", "workflows")
	if err != nil {
		return ui.Frame{}, workflowView{}, err
	}
	draft, err := p.workflows.Get(r.Context(), r.Who, r.ID())
	if err != nil {
		return ui.Frame{}, workflowView{}, err
	}
	itsTrigger, err := p.triggers.Get(r.Context(), r.Who, r.ID())
	if err != nil {
		return ui.Frame{}, workflowView{}, err
	}
	f.Title = draft.Name
	mine := draft.OwnerID == r.Who.ID && r.Who.Role.May(org.Work)
	return f, workflowView{Draft: draft, Trigger: itsTrigger, Tab: tab, Mine: mine}, nil
}

func (p pages) runs(r ui.Request) error {
	f, v, err := p.tab(r, "runs")
	if err != nil {
		return err
	}
	runs, err := p.triggers.Runs(r.Context(), r.Who, r.ID(), triggers.RunsPage(r))
	if err != nil {
		return err
	}
	return r.Render(f, workflowRunsPage(v, runs))
}

func (p pages) yaml(r ui.Request) error {
	f, v, err := p.tab(r, "yaml")
	if err != nil {
		return err
	}
	return r.Render(f, workflowSourcePage(v))
}

// A comparison is a page of versions, and how two of them differ. The number 0 is the draft.
type comparison struct {
	store.List[workflow.Version]
	From, To int64
	Diff     string
}

func (p pages) versions(r ui.Request) error {
	f, v, err := p.tab(r, "versions")
	if err != nil {
		return err
	}
	c := comparison{From: ownNumber(r, "from"), To: ownNumber(r, "to")}
	if c.From == 0 && c.To == 0 { // show the latest change
		c.From = v.Version
		if !v.Changed && v.Version > 1 {
			c.From, c.To = v.Version-1, v.Version
		}
	}
	c.List, err = p.workflows.Versions(r.Context(), r.Who, r.ID(), r.Page())
	if err != nil {
		return err
	}
	c.Diff, err = p.workflows.Compare(r.Context(), r.Who, r.ID(), c.From, c.To)
	if err != nil {
		return err
	}
	return r.Render(f, workflowVersionsPage(v, c))
}
