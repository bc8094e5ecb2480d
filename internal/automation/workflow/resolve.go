package workflow

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"remit/internal/account/org"
	"remit/internal/account/roster"
	"remit/internal/automation/deliver"
	"remit/internal/automation/workflow/flow"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
)

// resolve looks up the agents, people and recipients that a draft names, as its owner knows them.
func (d *Draft) resolve(ctx context.Context, q store.Querier) error {
	agents, err := roster.Usable(ctx, q, d.OwnerID)
	if err != nil {
		return err
	}
	people, err := org.Everyone(ctx, q)
	if err != nil {
		return err
	}
	p := &d.Program
	p.Agents = map[string]string{}
	p.People = map[string]string{}
	p.Targets = map[string]deliver.Target{}
	for s := range flow.All(p.Steps) {
		switch {
		case s.Agent != "":
			d.resolveAgent(s, agents)
		case len(s.Approvers) > 0:
			d.resolveApprovers(s, people)
		case (s.Email == "") != (s.Channel == "") && !strings.Contains(s.Email+s.Channel, "{{"): // any other has its fault already
			if err := d.resolveTarget(ctx, q, s); err != nil {
				return err
			}
		}
	}
	d.Faults, d.Changed = flow.Sorted(d.Faults), true
	if d.Version == 0 {
		return nil
	}
	latest, err := version(ctx, q, d.ID, d.Version)
	if err != nil {
		return err
	}
	sameWords := latest.Source == d.Draft
	sameNamed := p.namesSame(latest.Program)
	d.Changed = !sameWords || !sameNamed
	d.Rebound = sameWords && !sameNamed
	return nil
}

// namesSame reports whether two programs name the same agents, people and recipients.
func (p Program) namesSame(other Program) bool {
	return maps.Equal(p.Agents, other.Agents) && maps.Equal(p.People, other.People) && maps.Equal(p.Targets, other.Targets)
}

func (d *Draft) fault(s *flow.Step, key, format string, args ...any) {
	d.Faults = append(d.Faults, s.Fault(key, format, args...))
}

// resolveAgent prefers the owner's own agent to a shared one of the same name.
func (d *Draft) resolveAgent(s *flow.Step, agents []roster.Agent) {
	var names []string
	var found []roster.Agent
	for _, a := range agents {
		names = append(names, a.Name)
		if a.ID == s.Agent || strings.EqualFold(a.Name, s.Agent) {
			found = append(found, a)
		}
	}
	if i := slices.IndexFunc(found, func(a roster.Agent) bool { return a.OwnerID == d.OwnerID }); i >= 0 {
		found = found[i : i+1]
	}
	switch len(found) {
	case 0:
		d.fault(s, "agent", "there is no agent %.80q%s", s.Agent, flow.Suggest(s.Agent, names))
	case 1:
		d.Program.Agents[s.Agent] = found[0].ID
	default:
		d.fault(s, "agent", "%d agents are called %q, so give the id of one", len(found), s.Agent)
	}
}

func (d *Draft) resolveApprovers(s *flow.Step, people []org.Person) {
	faultsBefore := len(d.Faults)
	ids := map[string]bool{}
	for _, word := range s.Approvers {
		if strings.EqualFold(word, flow.Owner) {
			ids[d.OwnerID] = true
			continue
		}
		switch p, err := org.Find(people, word); {
		case fault.Is(err, "not_found"):
			d.fault(s, "approvers", "there is no person %.80q; an approver is owner, a name or an e-mail address", word)
		case err != nil:
			d.fault(s, "approvers", "%v, so give an e-mail address", err)
		case !mayApprove(p):
			d.fault(s, "approvers", "%s cannot approve, since they are deactivated or their role changes nothing", p.Name)
		default:
			d.Program.People[word] = p.ID
			ids[p.ID] = true
		}
	}
	if len(d.Faults) > faultsBefore { // the count would be wrong too
		return
	}
	switch {
	case s.Quorum > len(ids):
		d.fault(s, "quorum", "%d must agree, and it names only %s", s.Quorum, text.Count(len(ids), "approver"))
	case s.NoStarter && ids[d.OwnerID] && s.Quorum == len(ids):
		d.fault(s, "allow_starter", "the owner starts its runs and so cannot approve, which leaves too few approvers")
	}
}

func mayApprove(p org.Person) bool { return p.Active && p.Role.May(org.Work) }

// resolveTarget only checks. Who may set a recipient is decided where a draft is saved.
func (d *Draft) resolveTarget(ctx context.Context, q store.Querier, s *flow.Step) error {
	target, err := deliver.CheckTarget(ctx, q, org.Actor{Human: true}, deliver.Target{Email: s.Email, Channel: s.Channel})
	refusal, refused := errors.AsType[*fault.Error](err)
	switch {
	case refused && s.Channel != "":
		d.fault(s, "channel", "%.200s; an admin adds channels in the settings", refusal.Message)
	case refused:
		d.fault(s, "email", "%.200s", refusal.Message)
	case err != nil:
		return err
	default:
		d.Program.Targets[s.ID] = target
	}
	return nil
}
