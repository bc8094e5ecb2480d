// Package settings serves the tabs of the settings that belong to no larger area: the organisation, the protection
// of personal data, delivery and notices. Each has a file of its own, which starts with its Register function.
package settings

import (
	"slices"

	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/decide/policy"
	"remit/internal/edge/web/ui"
)

type orgPages struct {
	workspaces *workspace.Workspaces
	org        *org.Org
}

// RegisterOrganisation adds the organisation's settings, and the address that leads to a person's first tab.
func RegisterOrganisation(site *ui.Site, workspaces *workspace.Workspaces, o *org.Org) {
	p := orgPages{workspaces: workspaces, org: o}
	site.Handle("GET /settings", p.firstTab)
	site.Handle("GET /settings/organisation", p.settings)
	site.Handle("POST /settings/organisation", p.configure)
}

func (p orgPages) firstTab(r ui.Request) error {
	return r.Redirect(ui.SettingsHome(r.Who))
}

func (p orgPages) settings(r ui.Request) error {
	if err := r.Who.MustAdminister("change the organisation's settings"); err != nil {
		return err
	}
	settings, err := p.org.Settings(r.Context(), r.Who)
	if err != nil {
		return err
	}
	return r.Show("Organisation", "settings", organisationPage(settings, r.Who))
}

func (p orgPages) configure(r ui.Request) error {
	change, err := readChange(r)
	if err != nil {
		return err
	}
	stored, err := p.org.Settings(r.Context(), r.Who)
	if err != nil {
		return err
	}
	// Only some people are shown this switch, and for the others its absence must not turn it off.
	if looser := r.Ticked("looser_levels"); r.Who.SeesSwitch() && looser != stored.LooserLevels {
		change.LooserLevels = &looser
	}
	if err := p.workspaces.ConfigureOrg(r.Context(), r.Who, change); err != nil {
		return err
	}
	return r.RedirectBack()
}

// readChange reads the fields that every admin's form has.
func readChange(r ui.Request) (org.Change, error) {
	limits, err := readVersionLimits(r)
	if err != nil {
		return org.Change{}, err
	}
	activeTasks, err := r.Number("active_tasks")
	if err != nil {
		return org.Change{}, err
	}
	auditDays, err := r.Number("audit_days")
	if err != nil {
		return org.Change{}, err
	}
	off := slices.DeleteFunc(slices.Clone(org.Features), func(f org.Feature) bool {
		return slices.Contains(r.Form["feature"], string(f))
	})
	return org.Change{
		DefaultLevel:  new(policy.Level(r.FormValue("default_level"))),
		RequireGrants: new(r.Ticked("require_grants")),
		Off:           &off,
		ActiveTasks:   &activeTasks,
		AuditDays:     &auditDays,
		Versions:      limits,
		SearchURL:     new(r.FormValue("search_url")),
		Hosts:         new(r.Lines("hosts")),
	}, nil
}

func readVersionLimits(r ui.Request) (org.Versions, error) {
	keepDays, err := r.Number("keep_days")
	if err != nil {
		return org.Versions{}, err
	}
	budget, err := r.Number("budget_mib")
	if err != nil {
		return org.Versions{}, err
	}
	maxFile, err := r.Number("max_file_mib")
	if err != nil {
		return org.Versions{}, err
	}
	return org.Versions{KeepDays: keepDays, BudgetMiB: budget, MaxFileMiB: maxFile}, nil
}
