package records

import (
	"remit/internal/decide/policy"
	"remit/internal/edge/web/ui"
	"remit/internal/tools/record"
)

func (p pages) invite(r ui.Request) error {
	workspaceID := r.FormValue("workspace")
	_, address, err := p.records.Invite(r.Context(), r.Who, workspaceID, record.Invitation{
		Guest:       r.FormValue("name"),
		Records:     r.PostForm["record"],
		Environment: policy.Environment(r.FormValue("in")),
		Days:        int(formInt(r, "days")),
	})
	if err != nil {
		return err
	}
	return ui.RedirectWithNote(r, string(ui.Link("/records/guests?workspace=%s", workspaceID)), address)
}

func (p pages) guests(r ui.Request) error {
	f, err := r.OpenFrame("Guests", "records")
	if err != nil {
		return err
	}
	s, err := p.readList(r, f, "guests")
	if err != nil {
		return err
	}
	guests, err := p.records.Guests(r.Context(), r.Who, s.Workspace.ID)
	if err != nil {
		return err
	}
	invited, err := ui.TakeNote[string](r)
	if err != nil {
		return err
	}
	return r.Render(f, guestsPage(s, guests, invited))
}
