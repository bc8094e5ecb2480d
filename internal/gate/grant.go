package gate

import (
	"context"
	"fmt"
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

// An GrantRequest asks for a grant.
type GrantRequest struct {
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
func (g *Gate) Issue(ctx context.Context, who org.Actor, in GrantRequest) (Issued, error) {
	if err := who.MustBeHuman("issue a grant"); err != nil {
		return Issued{}, err
	}
	var issued Issued
	err := g.db.Write(ctx, func(tx *store.Tx) (err error) {
		issued, err = g.issue(ctx, tx, who, in)
		return err
	})
	if err != nil {
		return Issued{}, err
	}
	return issued, nil
}

func (g *Gate) issue(ctx context.Context, tx *store.Tx, who org.Actor, in GrantRequest) (Issued, error) {
	c, err := conversationToGrant(ctx, tx, who, in)
	if err != nil {
		return Issued{}, err
	}

	in.Terms.Workspaces = append(slices.Clip(in.Terms.Workspaces), c.WorkspaceID)
	allTools, _ := g.tools.Names()
	terms, err := in.Terms.Tidy(allTools)
	if err != nil {
		return Issued{}, err
	}
	if err := mayGrant(ctx, tx, who, terms); err != nil {
		return Issued{}, err
	}

	granted, err := grant.Issue(ctx, tx, who, c.WorkspaceID, c.ID, terms)
	if err != nil {
		return Issued{}, err
	}
	issued := Issued{Grant: granted}
	if in.WithCode {
		issued.Code, err = grant.NewCode(ctx, tx, who, granted, "")
		if err != nil {
			return Issued{}, err
		}
	}
	c.GrantID = granted.ID
	if err := chat.Save(ctx, tx, c); err != nil {
		return Issued{}, err
	}
	return issued, nil
}

// conversationToGrant opens the conversation that is to get a grant, or locks it and checks that it can get one.
func conversationToGrant(ctx context.Context, tx *store.Tx, who org.Actor, in GrantRequest) (chat.Conversation, error) {
	if in.ConversationID == "" {
		return chat.Open(ctx, tx, who, in.Opening)
	}
	c, err := chat.Lock(ctx, tx, who, in.ConversationID)
	if err != nil {
		return chat.Conversation{}, err
	}
	if err := checkGrantable(c); err != nil {
		return chat.Conversation{}, err
	}
	_, busy, err := run.OpenTurn(ctx, tx, c.ID)
	if err != nil {
		return chat.Conversation{}, err
	}
	if busy {
		return chat.Conversation{}, chat.ErrBusy
	}
	return c, nil
}

func checkGrantable(c chat.Conversation) error {
	switch {
	case c.GrantID != "":
		return fault.Conflict("grant_exists", "this conversation has had its grant, and a grant cannot be edited").
			WithHint("Issue another in a new conversation, which can carry the messages along.")
	case c.TriggerID != "":
		return fault.Conflict("triggered_conversation", "the terms of its task or trigger are this conversation's grant").
			WithHint("Change them under Scheduled.")
	case c.Client != "":
		return fault.Conflict("external_conversation", "an external agent gets a grant only by binding to it").
			WithHint("Issue one under Access, and give the agent its code.")
	}
	return nil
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

// NewCode returns a code with which one external agent binds to one of the person's grants.
func (g *Gate) NewCode(ctx context.Context, who org.Actor, grantID string, env policy.Environment) (string, error) {
	if err := who.MustBeHuman("connect an external agent"); err != nil {
		return "", err
	}
	var code string
	err := g.db.Write(ctx, func(tx *store.Tx) error {
		granted, err := grant.For(ctx, tx, who, grantID)
		if err != nil {
			return err
		}
		if err := org.MustHave(ctx, tx, org.ExternalAgents); err != nil {
			return err
		}
		code, err = grant.NewCode(ctx, tx, who, granted, env)
		return err
	})
	if err != nil {
		return "", err
	}
	return code, nil
}

// Revoke ends one of the person's grants, or for an admin anyone's, and voids its cards.
// A call that is already running goes on, until the turn is stopped.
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
	if err != nil {
		return fmt.Errorf("reading the active grants: %w", err)
	}
	for _, granted := range active {
		if workspaceID != "" && granted.WorkspaceID != workspaceID {
			continue
		}
		if err := revoke(ctx, tx, by, granted); err != nil {
			return err
		}
	}
	return nil
}

func revoke(ctx context.Context, tx *store.Tx, by org.Actor, granted grant.Grant) error {
	if granted.State() != grant.Active {
		return nil
	}
	runs, err := run.OpenUnder(ctx, tx, granted.ID)
	if err != nil {
		return fmt.Errorf("reading the runs under the grant: %w", err)
	}
	for _, r := range runs {
		if err := revokeCards(ctx, tx, r); err != nil {
			return err
		}
	}
	return grant.Revoke(ctx, tx, by, granted)
}

// revokeCards ends a run's cards and unused approvals, and wakes it. It finds out itself that its grant has ended.
func revokeCards(ctx context.Context, tx *store.Tx, r run.Run) error {
	if err := run.Wake(ctx, tx, r.ID); err != nil { // first, since it takes the run's lock
		return err
	}
	if err := card.VoidAll(ctx, tx, r.ID, card.Revoked); err != nil {
		return err
	}

	open, err := call.Open(ctx, tx, r.ID)
	if err != nil {
		return err
	}
	for _, c := range open {
		if !hasCard(c) {
			continue
		}
		if err := closeCall(ctx, tx, r, c, notRun(c, call.GrantEnded, "The conversation's grant was revoked.")); err != nil {
			return err
		}
	}
	return nil
}

// Release lets the external agents of one of the person's ended grants work without one again.
func (g *Gate) Release(ctx context.Context, who org.Actor, grantID string) error {
	return g.db.Write(ctx, func(tx *store.Tx) error { return grant.Release(ctx, tx, who, grantID) })
}
