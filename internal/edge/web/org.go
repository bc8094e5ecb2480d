package web

import (
	"cmp"
	"slices"
	"strings"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/edge"
)

func registerOrg(route router, f frames, ops edge.Operations) {
	orgPages{f, ops.Org}.register(route)
	peoplePages{f, ops.Org, ops.System.URL}.register(route)
	accountPages{f, ops.Org, ops.System.URL}.register(route)
	auditPages{f, ops.Org}.register(route)
	usagePages{f, ops.Ledger}.register(route)
	pricePages{f, ops.Ledger, ops.Providers, ops.Connectors}.register(route)
}

// settingsTabs returns the tabs that the person may use. Each is at /settings/ and its name in lower case.
func settingsTabs(who org.Actor) []string {
	if who.IsAdmin() {
		return []string{"Models", "Prices", "Workspaces", "Connectors", "People", "Organisation", "Protection", "Delivery", "Notices", "Account"}
	}
	return []string{"Workspaces", "Notices", "Account"}
}

// settingsHome is the address of the person's first tab.
func settingsHome(who org.Actor) string { return "/settings/" + strings.ToLower(settingsTabs(who)[0]) }

type orgPages struct {
	frames
	org *org.Org
}

func (p orgPages) register(route router) {
	route("GET /settings/organisation", func(r request) error {
		s, err := p.org.Settings(r.ctx, r.who)
		if err := cmp.Or(r.who.MustAdminister("change the organisation's settings"), err); err != nil {
			return err
		}
		return p.show(r, "Organisation", "settings", organisationPage(s, r.who))
	})
	route("POST /settings/organisation", p.configure)
}

func (p orgPages) configure(r request) error {
	days, badDays := r.number("keep_days")
	budget, badBudget := r.number("budget_mib")
	maxFile, badMaxFile := r.number("max_file_mib")
	tasks, badTasks := r.number("active_tasks")
	auditDays, badAuditDays := r.number("audit_days")
	if err := cmp.Or(badDays, badBudget, badMaxFile, badTasks, badAuditDays); err != nil {
		return err
	}
	c := org.Change{
		DefaultLevel: new(policy.Level(r.FormValue("default_level"))), Hosts: r.lines("hosts"), SearchURL: new(r.FormValue("search_url")), RequireGrants: new(r.ticked("require_grants")),
		Off:         new(slices.DeleteFunc(slices.Clone(org.Features), func(f org.Feature) bool { return slices.Contains(r.Form["feature"], string(f)) })),
		ActiveTasks: &tasks, AuditDays: &auditDays, Versions: org.Versions{KeepDays: days, BudgetMiB: budget, MaxFileMiB: maxFile},
	}
	stored, err := p.org.Settings(r.ctx, r.who)
	if err != nil {
		return err
	}
	if r.who.SeesSwitch() && r.ticked("looser_levels") != stored.LooserLevels {
		c.LooserLevels = new(r.ticked("looser_levels"))
	}
	return r.back(p.workspaces.ConfigureOrg(r.ctx, r.who, c))
}

// choicesWith returns the usual numbers of a menu and the chosen one, in order.
func choicesWith(chosen int, usual ...int) []int {
	return slices.Compact(slices.Sorted(slices.Values(append(usual, chosen))))
}
