package web

import (
	"cmp"
	"strconv"

	"remit/internal/account/org"
	"remit/internal/account/roster"
	"remit/internal/automation/deliver"
	"remit/internal/automation/trigger"
	"remit/internal/automation/workflow"
	"remit/internal/storage/store"
)

type workflowPages struct {
	frames
	workflows *workflow.Workflows
	triggers  *trigger.Triggers
	roster    *roster.Roster
	outbox    *deliver.Outbox
	org       *org.Org
}

func (p workflowPages) register(route router) {
	route("GET /workflows", p.list)
	route("POST /workflows", p.create)
	route("GET /workflows/{id}", p.editor)
	route("GET /workflows/{id}/runs", p.runs)
	route("GET /workflows/{id}/versions", p.versions)
	route("GET /workflows/{id}/yaml", p.yaml)
	route("GET /workflow-runs/{id}", p.run)
	route("POST /workflows/{id}/steps", p.addStep)
	route("POST /workflows/{id}/steps/{number}", p.saveStep)
	route("POST /workflows/{id}/steps/{number}/remove", p.removeStep)
	route("POST /workflows/{id}/steps/{number}/move", p.moveStep)
	route("POST /workflows/{id}/about", p.describe)
	route("POST /workflows/{id}/yaml", func(r request) error {
		_, err := p.workflows.SaveDraft(r.ctx, r.who, r.id(), 0, r.FormValue("yaml"))
		return p.saved(r, r.URL.Path, err)
	})
	route("POST /workflows/{id}/publish", func(r request) error {
		_, err := p.workflows.Publish(r.ctx, r.who, r.id(), r.whole("revision"))
		return r.back(err)
	})
	route("POST /workflows/{id}/versions/{number}/restore", func(r request) error {
		d, err := p.workflows.Restore(r.ctx, r.who, r.id(), r.whole("number"))
		return p.saved(r, d.Path(), err)
	})
	route("POST /workflows/{id}/runs", p.start)
	route("POST /workflows/{id}/schedule", func(r request) error {
		s := r.timed()
		if r.ticked("off") {
			s.Schedule = ""
		} else {
			s.Schedule = cmp.Or(s.Schedule, " ") // which is refused, where nothing would take the schedule away
		}
		return r.back(p.triggers.Schedule(r.ctx, r.who, r.id(), s.Schedule, s.Zone, r.FormValue("input")))
	})
	route("POST /workflows/{id}/webhook/close", func(r request) error { return r.back(p.triggers.CloseWebhook(r.ctx, r.who, r.id())) })
}

// start runs the latest version. If the person chose the draft, that is published first.
func (p workflowPages) start(r request) error {
	if r.ticked("draft") {
		if _, err := p.workflows.Publish(r.ctx, r.who, r.id(), r.whole("draft")); err != nil {
			return err
		}
	}
	started, err := p.triggers.RunNow(r.ctx, r.who, r.id(), r.FormValue("input"))
	if err != nil {
		return err
	}
	return r.done(workflow.RunPath(started.RunID))
}

// whole returns a number that the page itself has put into the path or the form, or 0.
func (r request) whole(name string) int64 {
	n, _ := strconv.ParseInt(cmp.Or(r.PathValue(name), r.FormValue(name)), 10, 32)
	return n
}

// saved ends a change to the draft. The script saves a form that the person leaves, and says where they were going.
func (p workflowPages) saved(r request, to string, err error) error {
	if err == nil && r.ticked("publish") {
		_, _ = p.workflows.Publish(r.ctx, r.who, r.id(), r.whole("seen")+1) // the page then shows the draft, with any faults
	}
	if err != nil {
		return err
	}
	return r.done(local(cmp.Or(r.FormValue("next"), to)))
}

func (p workflowPages) list(r request) error {
	f, err := p.open(r, "Workflows", "workflows")
	if err != nil {
		return err
	}
	all, err := p.workflows.List(r.ctx, r.who, r.ticked("everyone"))
	if err != nil {
		return err
	}
	return f.render(r, workflowsPage(f, all, r.ticked("everyone")))
}

func (p workflowPages) create(r request) error {
	d, err := p.workflows.Create(r.ctx, r.who, r.FormValue("workspace"), r.FormValue("name"), r.FormValue("description"))
	if err != nil {
		return err
	}
	return r.done(d.Path() + "?after=0")
}

// A workflowView is what all of a workflow's tabs show.
type workflowView struct {
	workflow.Draft
	Trigger trigger.Shown
	Tab     string
	Mine    bool
}

func (p workflowPages) tab(r request, tab string) (f frame, v workflowView, err error) {
	f, err = p.open(r, "", "workflows")
	if err != nil {
		return f, v, err
	}
	v.Draft, err = p.workflows.Get(r.ctx, r.who, r.id())
	if err != nil {
		return f, v, err
	}
	f.Title, v.Tab, v.Mine = v.Name, tab, v.OwnerID == r.who.ID && r.who.Role.May(org.Work)
	v.Trigger, err = p.triggers.Get(r.ctx, r.who, r.id())
	return f, v, err
}

func (p workflowPages) runs(r request) error {
	f, v, err := p.tab(r, "runs")
	if err != nil {
		return err
	}
	runs, err := p.triggers.Runs(r.ctx, r.who, r.id(), store.Page{Cursor: r.FormValue("cursor"), Limit: shownRuns})
	if err != nil {
		return err
	}
	return f.render(r, workflowRunsPage(v, runs))
}

func (p workflowPages) yaml(r request) error {
	f, v, err := p.tab(r, "yaml")
	if err != nil {
		return err
	}
	return f.render(r, workflowSourcePage(v))
}

// A comparison is a page of versions, and how two of them differ. The number 0 is the draft.
type comparison struct {
	store.List[workflow.Version]
	From, To int64
	Diff     string
}

func (p workflowPages) versions(r request) error {
	f, v, err := p.tab(r, "versions")
	if err != nil {
		return err
	}
	c := comparison{From: r.whole("from"), To: r.whole("to")}
	if c.From == 0 && c.To == 0 {
		c.From = v.Version
		if !v.Changed && v.Version > 1 {
			c.From, c.To = v.Version-1, v.Version
		}
	}
	c.List, err = p.workflows.Versions(r.ctx, r.who, r.id(), store.Page{Cursor: r.FormValue("cursor")})
	if err != nil {
		return err
	}
	c.Diff, err = p.workflows.Compare(r.ctx, r.who, r.id(), c.From, c.To)
	if err != nil {
		return err
	}
	return f.render(r, workflowVersionsPage(v, c))
}
