package org

import (
	"context"

	"remit/internal/lib/fault"
	"remit/internal/storage/audit"
	"remit/internal/storage/store"
)

// An Actor is who is acting. Every operation takes one. The zero value may do nothing.
type Actor struct {
	Person
	// Human is set when the credential is the person's own. Without it, an agent
	// is working for them, and can never decide a card or change a limit.
	Human        bool
	CredentialID string
	// Via is the kind of that credential.
	Via CredentialKind
}

// AgentOf returns the actor that a person's runs act as, with that person's rights at this moment.
func AgentOf(ctx context.Context, q store.Querier, personID string) (Actor, error) {
	p, err := on(q).getPerson(ctx, personID)
	if err != nil {
		return Actor{}, store.Found(err, "person", personID)
	}
	if err := p.mustBeActive(); err != nil {
		return Actor{}, err
	}
	return Actor{Person: p}, nil
}

func (p Person) mustBeActive() error {
	if !p.Active {
		return fault.Forbidden("deactivated", "%s has been deactivated", p.Name).WithHint("An admin can reactivate them.")
	}
	return nil
}

// IsAdmin reports whether the person is the owner or an admin.
func (a Actor) IsAdmin() bool { return a.Role == Owner || a.Role == Admin }

// MustBeHuman refuses an agent. The act completes "an agent cannot …".
func (a Actor) MustBeHuman(act string) error {
	if !a.Human {
		return fault.Forbidden("person_required", "an agent cannot %s", act).WithHint("A person must do it, with their own sign-in.")
	}
	return nil
}

// MustAdminister refuses everyone but an admin in person.
func (a Actor) MustAdminister(act string) error {
	if err := a.MustBeHuman(act); err != nil {
		return err
	}
	if !a.IsAdmin() {
		return fault.Forbidden("admin_required", "only an admin can %s", act)
	}
	return nil
}

// mustOwn refuses everyone but the owner in person.
func (a Actor) mustOwn(act string) error {
	if err := a.MustBeHuman(act); err != nil {
		return err
	}
	if a.Role != Owner {
		return fault.Forbidden("owner_required", "only the owner can %s", act)
	}
	return nil
}

// Act describes something that the actor did, for the audit log.
func (a Actor) Act(action, workspaceID, subject, summary string) audit.Act {
	actor := a.ID
	if !a.Human {
		actor = audit.Agent + a.ID
	}
	return audit.Act{Actor: actor, Action: action, WorkspaceID: workspaceID, Subject: subject, Summary: summary}
}
