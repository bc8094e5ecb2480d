package gate

import (
	"cmp"
	"context"
	"slices"

	"remit/internal/account/grant"
	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/storage/store"
	"remit/internal/work/call"
	"remit/internal/work/card"
	"remit/internal/work/chat"
	"remit/internal/work/run"
)

// An Issuing asks for a grant.
type Issuing struct {
	// ConversationID names the conversation that gets it. If it is empty, one is opened.
	ConversationID string
	// Opening says how: afresh, or with the messages of another.
	Opening chat.Opening
	// Terms name workspaces by id. The conversation's own is always among them.
	Terms grant.Terms
	// WithCode asks for a code that binds an external agent.
	WithCode bool
}

// An Issued grant comes with the code that was asked for.
type Issued struct {
	grant.Grant
	Code string
}

// Issue gives one of the person's conversations its one grant.
func (g *Gate) Issue(ctx context.Context, who org.Actor, in Issuing) (issued Issued, err error) {
	if err := who.MustBeHuman("issue a grant"); err != nil {
		return issued, err
	}
	var tools []string
	for _, spec := range g.tools.Specs() {
		tools = append(tools, spec.Name)
	}
	err = g.db.Write(ctx, func(tx *store.Tx) error {
		c, err := ungranted(ctx, tx, who, in)
		if err != nil {
			return err
		}
		in.Terms.Workspaces = append(slices.Clip(in.Terms.Workspaces), c.WorkspaceID)
		terms, err := in.Terms.Tidy(tools)
		if err = cmp.Or(err, mayGrant(ctx, tx, who, terms)); err != nil {
			return err
		}
		issued.Grant, err = grant.Issue(ctx, tx, who, c.WorkspaceID, c.ID, terms)
		if err != nil {
			return err
		}
		if in.WithCode {
			issued.Code, err = grant.NewCode(ctx, tx, who, issued.Grant, "")
		}
		c.GrantID = issued.ID
		return cmp.Or(err, chat.Save(ctx, tx, c))
	})
	return issued, err
}

// ungranted locks or opens the conversation that is to get a grant.
func ungranted(ctx context.Context, tx *store.Tx, who org.Actor, in Issuing) (chat.Conversation, error) {
	if in.ConversationID == "" {
		return chat.Open(ctx, tx, who, in.Opening)
	}
	c, err := chat.Lock(ctx, tx, who, in.ConversationID)
	switch {
	case err != nil:
		return c, err
	case c.GrantID != "":
		return c, fault.Conflict("grant_exists", "this conversation has had its grant, and a grant cannot be edited").
			WithHint("Issue another in a new conversation, which can carry the messages along.")
	case c.TriggerID != "":
		return c, fault.Conflict("triggered_conversation", "the terms of its task or trigger are this conversation's grant").WithHint("Change them under Scheduled.")
	case c.Client != "":
		return c, fault.Conflict("external_conversation", "an external agent gets a grant only by binding to it").
			WithHint("Issue one under Access, and give the agent its code.")
	}
	if _, busy, err := run.OpenTurn(ctx, tx, c.ID); err != nil || busy {
		return c, cmp.Or(err, chat.ErrBusy)
	}
	return c, nil
}

// mayGrant refuses terms that promise more than the person has. The gate would deny the rest anyway.
func mayGrant(ctx context.Context, q store.Querier, who org.Actor, t grant.Terms) error {
	for _, id := range t.Workspaces {
		if _, err := workspace.ForWork(ctx, q, who, id); err != nil {
			return err
		}
	}
	if t.Outside || len(t.Workspaces) > 1 {
		return who.MustAdminister("grant folders outside the workspace")
	}
	return nil
}

// Offer returns a code with which one external agent binds to one of the person's grants.
func (g *Gate) Offer(ctx context.Context, who org.Actor, grantID string, env policy.Environment) (code string, err error) {
	if err := who.MustBeHuman("connect an external agent"); err != nil {
		return "", err
	}
	err = g.db.Write(ctx, func(tx *store.Tx) error {
		granted, err := grant.For(ctx, tx, who, grantID)
		if err = cmp.Or(err, org.MustHave(ctx, tx, org.ExternalAgents)); err == nil {
			code, err = grant.NewCode(ctx, tx, who, granted, env)
		}
		return err
	})
	return code, err
}

// Revoke ends one of the person's grants, or for an admin anyone's, and voids its cards. A call that is running goes on: Stop ends that.
func (g *Gate) Revoke(ctx context.Context, who org.Actor, grantID string) error {
	if err := who.MustBeHuman("revoke a grant"); err != nil {
		return err
	}
	return g.db.Write(ctx, func(tx *store.Tx) error {
		granted, err := grant.Overseen(ctx, tx, who, grantID)
		if err != nil {
			return err
		}
		return revoke(ctx, tx, who, granted)
	})
}

// RevokeAll ends a person's grants in a workspace or, if its id is empty, all of them.
func RevokeAll(ctx context.Context, tx *store.Tx, by org.Actor, personID, workspaceID string) error {
	active, err := grant.ActiveOf(ctx, tx, personID)
	for _, granted := range active {
		if workspaceID == "" || granted.WorkspaceID == workspaceID {
			err = cmp.Or(err, revoke(ctx, tx, by, granted))
		}
	}
	return err
}

func revoke(ctx context.Context, tx *store.Tx, by org.Actor, granted grant.Grant) error {
	if granted.State() != grant.Active {
		return nil
	}
	runs, err := run.OpenUnder(ctx, tx, granted.ID)
	if err != nil {
		return err
	}
	for _, r := range runs {
		if err := run.Wake(ctx, tx, r.ID); err != nil { // which locks it
			return err
		}
		if err := card.VoidAll(ctx, tx, r.ID, card.Revoked); err != nil {
			return err
		}
		open, err := call.Open(ctx, tx, r.ID)
		for _, c := range slices.DeleteFunc(open, func(c call.Call) bool { return !carded(c) }) {
			err = cmp.Or(err, closeCall(ctx, tx, r, c, notRun(c, call.GrantEnded, "The conversation's grant was revoked.")))
		}
		if err != nil {
			return err
		}
	}
	return grant.Revoke(ctx, tx, by, granted)
}

// Release lets the external agents of one of the person's ended grants work without one again.
func (g *Gate) Release(ctx context.Context, who org.Actor, grantID string) error {
	return g.db.Write(ctx, func(tx *store.Tx) error { return grant.Release(ctx, tx, who, grantID) })
}
