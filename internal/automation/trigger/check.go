package trigger

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"remit/internal/account/grant"
	"remit/internal/account/org"
	"remit/internal/account/roster"
	"remit/internal/account/workspace"
	"remit/internal/automation/deliver"
	"remit/internal/automation/schedule"
	"remit/internal/decide/policy"
	"remit/internal/gate"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
)

const (
	maxPrompt   = 64 << 10
	maxDeputies = 20
)

// check returns a setup as it is stored, or says what is wrong with it. What is the same as in the
// trigger's stored setup need not be available now, so that one loss does not bar every other change.
func (ts *Triggers) check(ctx context.Context, who org.Actor, t Trigger, s Setup) (Setup, error) {
	q := ts.db.Read
	shield, err := gate.ReadShield(ctx, q, who, s.WorkspaceID, "")
	if err != nil {
		return Setup{}, err
	}
	if err := shield.Access.MustWork(who); err != nil {
		return Setup{}, err
	}
	if err := s.checkWork(t); err != nil {
		return Setup{}, err
	}
	if err := s.checkTime(t.Kind); err != nil {
		return Setup{}, err
	}
	if err := s.checkAsking(t, shield.InForce); err != nil {
		return Setup{}, err
	}
	if err := ts.checkTools(ctx, t, &s); err != nil {
		return Setup{}, err
	}
	if err := s.checkTerms(); err != nil {
		return Setup{}, err
	}
	if s.Model != t.Setup.Model {
		if err := ts.providers.CheckChoice(ctx, s.Model); err != nil {
			return Setup{}, err
		}
	}
	s.Deputies, err = deputies(ctx, q, who.ID, s, t.Setup.Deputies)
	if err != nil {
		return Setup{}, err
	}
	if s.Target != t.Setup.Target {
		s.Target, err = deliver.CheckTarget(ctx, q, who, s.Target)
		if err != nil {
			return Setup{}, err
		}
	}
	return s, nil
}

// checkWork checks the name, the prompt and the model.
func (s *Setup) checkWork(t Trigger) error {
	if t.Kind == OfWorkflow {
		if s.Model != "" || !s.Target.IsZero() {
			return fault.Invalid("a workflow's agents have their own models, and its steps deliver its results")
		}
		return nil
	}
	name, err := roster.Name(s.Name)
	if err != nil {
		return err
	}
	s.Name = name
	s.Prompt = strings.TrimSpace(text.Storable(strings.ReplaceAll(s.Prompt, "\r\n", "\n")))
	switch {
	case s.Prompt == "" || s.Prompt == "!":
		return fault.Invalid("the prompt is empty")
	case len(s.Prompt) > maxPrompt:
		return fault.TooLarge("a prompt holds at most %d KiB", maxPrompt>>10)
	case strings.HasPrefix(s.Prompt, "!") && t.Kind != Scheduled:
		return fault.Invalid("a prompt that starts with ! is a command, which cannot read what a %s brings", t.Kind)
	}
	s.Model, err = roster.Model(s.Model)
	return err
}

// checkTime checks the schedule, and drops the settings of other kinds of trigger.
func (s *Setup) checkTime(kind Kind) error {
	if kind != Mail {
		s.Mailbox = Mailbox{}
	}
	if kind != Scheduled {
		s.Schedule, s.Zone = "", ""
		return nil
	}
	s.Zone = cmp.Or(strings.TrimSpace(s.Zone), "UTC")
	parsed, err := schedule.Parse(s.Schedule, s.Zone)
	if err != nil {
		return fault.Invalid("%v", err)
	}
	s.Schedule = parsed.String()
	return nil
}

// checkAsking checks the level, and what happens when a call needs a card.
func (s *Setup) checkAsking(t Trigger, inForce policy.Level) error {
	if s.OnAsk == "" {
		s.OnAsk = Hold
		if t.IsTask() && s.HoldFor == "" {
			s.OnAsk = Fail
		}
	}
	level, err := policy.ParseLevel(string(cmp.Or(s.Level, inForce)))
	if err != nil {
		return fault.Invalid("%v", err)
	}
	s.Level = level
	s.HoldFor = cmp.Or(s.HoldFor, "7d")
	keepsLevel := s.Level == t.Setup.Level && s.WorkspaceID == t.Setup.WorkspaceID
	switch {
	case s.OnAsk != Fail && s.OnAsk != Hold:
		return fault.Invalid("%q does not say what to do when a call needs a card: use fail or hold", s.OnAsk)
	case Holds[s.HoldFor] == 0:
		return fault.Invalid("a card is held for 1h, 1d or 7d, not %q", s.HoldFor)
	case s.Level.Looser(inForce) && !keepsLevel:
		return fault.Forbidden("level_barred", "a %s can be stricter than its workspace, which is at %s, and never looser",
			t.Noun(), inForce)
	}
	return nil
}

// checkTools holds the trigger of a saved agent to that agent's tools.
func (ts *Triggers) checkTools(ctx context.Context, t Trigger, s *Setup) error {
	was := t.Setup
	known := was.Tools
	var a roster.Agent
	var err error
	if t.AgentID != "" {
		a, err = roster.Any(ctx, ts.db.Read, t.AgentID)
		if err != nil {
			return err
		}
		if s.Tools == nil {
			s.Tools = a.Tools
			was.Narrowed = false
		}
		known = slices.Concat(known, a.AllTools())
		if foreign := missing(known, s.Tools); len(foreign) > 0 {
			return fault.Invalid("the agent %s does not have the tool %q", a.Name, foreign[0])
		}
	}
	if leftToAgents := s.Tools == nil && t.Kind == OfWorkflow; !leftToAgents {
		s.Tools, err = roster.ChooseTools(ts.tools, s.Tools, known)
		if err != nil {
			return err
		}
	}
	s.Narrowed = s.narrows(was, a)
	return nil
}

// checkTerms checks the recipients and the spending limit, as those of a grant.
func (s *Setup) checkTerms() error {
	terms := grant.Terms{Scope: policy.Scope{Recipients: s.Recipients}}
	if s.Limit != nil {
		terms.Limit = *s.Limit
	}
	terms, err := terms.Tidy(nil)
	if err != nil {
		return err
	}
	s.Recipients = terms.Recipients
	return nil
}

// deputies returns the ids of the named people. A new one must be able to work in the workspace, or they could decide nothing.
func deputies(ctx context.Context, q store.Querier, ownerID string, s Setup, before []string) ([]string, error) {
	if len(s.Deputies) > maxDeputies {
		return nil, fault.TooLarge("there are at most %d deputies", maxDeputies)
	}
	people, err := org.Everyone(ctx, q)
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, word := range s.Deputies {
		p, err := org.Find(people, strings.TrimSpace(word))
		if err != nil {
			return nil, err
		}
		if p.ID == ownerID || slices.Contains(ids, p.ID) {
			continue
		}
		if !slices.Contains(before, p.ID) && mayWork(ctx, q, p.ID, s.WorkspaceID) != nil {
			return nil, fault.Invalid("%s cannot work in this workspace, so they cannot be a deputy", p.Name).
				WithHint("Its owner can share it with them, to work.")
		}
		ids = append(ids, p.ID)
	}
	return ids, nil
}

// mayWork refuses a person who cannot, at this moment, have anything run in the workspace.
func mayWork(ctx context.Context, q store.Querier, personID, workspaceID string) error {
	who, err := org.AgentOf(ctx, q, personID)
	if err != nil {
		return err
	}
	_, inWorkspace := workspace.ForWork(ctx, q, who, workspaceID)
	if fault.Is(inWorkspace, "not_found") {
		return fault.Forbidden("not_shared", "its workspace is not shared with %s", who.Name)
	}
	if err := who.Role.Must(org.Work); err != nil { // which says more than that the workspace is read-only
		return err
	}
	return inWorkspace
}
