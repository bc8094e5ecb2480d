package grants

import (
	"cmp"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"remit/internal/account/grant"
	"remit/internal/account/workspace"
	"remit/internal/decide/policy"
	"remit/internal/edge/web/ui"
	"remit/internal/gate"
	"remit/internal/work/chat"
	"remit/internal/work/tool"
)

// A grantForm asks for the grant of a conversation, of one that carries its messages along, or of a new one.
type grantForm struct {
	gate.Shield
	Carries  bool // the conversation has a grant already, so a new one takes its messages
	Others   []workspace.Workspace
	Currency string
	// The form starts with Tools ticked, and Devices not.
	Tools, Devices []tool.Spec
}

// durations are the menu of how long a grant lasts.
var durations = []ui.Option{
	{Value: "15m", Label: "15 minutes"},
	{Value: "1h", Label: "1 hour"},
	{Value: "2h", Label: "2 hours"},
	{Value: "4h", Label: "4 hours"},
	{Value: "8h", Label: "8 hours"},
	{Value: "12h", Label: "12 hours"},
	{Value: "24h", Label: "24 hours"},
}

func (p pages) form(r ui.Request) error {
	f, err := r.OpenFrame("Issue a grant", "access")
	if err != nil {
		return err
	}
	if len(f.Workspaces) == 0 {
		return r.Redirect("/")
	}

	var v grantForm
	workspaceID := cmp.Or(r.FormValue("workspace"), f.Workspaces[0].ID)
	v.Shield, err = p.gate.Shield(r.Context(), r.Who, workspaceID, r.FormValue("conversation"))
	if err != nil {
		return err
	}
	if err := v.Access.MustWork(r.Who); err != nil {
		return err
	}

	v.Shield = v.InMode(policy.Mode(r.FormValue("mode")))
	v.Carries = v.Grant.ID != ""
	v.Others = slices.DeleteFunc(slices.Clone(f.Workspaces), func(w workspace.Workspace) bool {
		return w.ID == v.Workspace.ID
	})
	for _, spec := range p.gate.AllTools() {
		if spec.Device {
			v.Devices = append(v.Devices, spec)
		} else if !slices.Contains(grant.CommandTools, spec.Name) {
			v.Tools = append(v.Tools, spec)
		}
	}
	v.Currency, err = p.views.Currency(r.Context())
	if err != nil {
		return err
	}
	return r.Render(f, grantFormPage(v))
}

func (p pages) issue(r ui.Request) error {
	terms, err := grant.ParseTerms(r.FormValue("limit"), r.FormValue("duration"))
	if err != nil {
		return err
	}
	terms.Scope = policy.Scope{Workspaces: r.Form["also"], Tools: r.Form["tool"], Outside: r.Ticked("outside")}
	for _, line := range r.Lines("recipients") {
		terms.Recipients = append(terms.Recipients, strings.Split(line, ",")...)
	}
	for _, name := range r.Form["environment"] {
		terms.Environments = append(terms.Environments, policy.Environment(name))
	}

	issued, err := p.gate.Issue(r.Context(), r.Who, gate.GrantRequest{
		ConversationID: r.FormValue("conversation"),
		Terms:          terms,
		Opening: chat.Opening{
			WorkspaceID: r.FormValue("workspace"),
			Carry:       r.FormValue("carry"),
			Mode:        policy.Mode(r.FormValue("mode")),
		},
	})
	if err != nil {
		return err
	}
	return r.Redirect("/chats/" + issued.ConversationID)
}

func (v grantForm) cancel() templ.SafeURL {
	if v.Conversation.ID == "" {
		return "/access"
	}
	return ui.Link("/chats/%s", v.Conversation.ID)
}

func tickedAtFirst(specs []tool.Spec, ticked bool) int {
	if ticked {
		return len(specs)
	}
	return 0
}
