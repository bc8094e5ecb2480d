package org

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"remit/internal/lib/fault"
	"remit/internal/storage/audit"
	"remit/internal/storage/feed"
	"remit/internal/storage/store"
)

// Joined reports whether the person has ever signed in. Until then they are only invited.
func (p Person) Joined() bool { return !p.JoinedAt.IsZero() }

// withdrawn reports whether the person's invitation was revoked. Their row stays, for the audit log's sake.
func (p Person) withdrawn() bool { return !p.Active && !p.Joined() }

// A Listed person comes with the end of their invitation, if one is open.
type Listed struct {
	Person
	InvitedUntil store.Time
}

// People lists the organisation by name. Only admins see who is deactivated, and when invitations end.
func (o *Org) People(ctx context.Context, who Actor) (list []Listed, err error) {
	if err := who.MustBeHuman("list people"); err != nil {
		return nil, err
	}
	all, err := on(o.db.Read).allPeople(ctx)
	if err != nil {
		return nil, fmt.Errorf("listing people: %w", err)
	}
	until := map[string]store.Time{}
	if who.IsAdmin() {
		open, err := on(o.db.Read).openInvitations(ctx, store.Now())
		if err != nil {
			return nil, fmt.Errorf("listing the open invitations: %w", err)
		}
		for _, invitation := range open {
			until[invitation.PersonID] = invitation.ExpiresAt
		}
	}
	for _, p := range all {
		if p.Active || (who.IsAdmin() && !p.withdrawn()) {
			list = append(list, Listed{p, until[p.ID]})
		}
	}
	return list, nil
}

// Everyone returns all who were ever invited, by name.
func Everyone(ctx context.Context, q store.Querier) ([]Person, error) { return on(q).allPeople(ctx) }

// Find returns the one of the people who has that id, address or name.
func Find(people []Person, word string) (Person, error) {
	found := slices.DeleteFunc(slices.Clone(people), func(p Person) bool {
		isMeant := word != "" && (p.ID == word || strings.EqualFold(p.Email, word))
		return !isMeant
	})
	if len(found) == 0 {
		found = slices.DeleteFunc(slices.Clone(people), func(p Person) bool { return !strings.EqualFold(p.Name, word) })
	}
	switch len(found) {
	case 0:
		return Person{}, fault.NotFound("person", word).WithHint("`remit people` lists them.")
	case 1:
		return found[0], nil
	}
	return Person{}, fault.Invalid("%d people are called %q", len(found), word).WithHint("Give an e-mail address or an id.")
}

// manage runs an admin's act on a person, who is named as for Find. Only the owner acts on the owner.
func (o *Org) manage(ctx context.Context, who Actor, person, act string, f func(*store.Tx, Actor, Person) error) error {
	return o.as(ctx, who, func(tx *store.Tx, who Actor) error {
		if err := who.MustAdminister(act); err != nil {
			return err
		}
		all, err := Everyone(ctx, tx)
		if err != nil {
			return err
		}
		p, err := Find(slices.DeleteFunc(all, Person.withdrawn), person)
		if err != nil {
			return err
		}
		if p.Role == Owner && p.ID != who.ID {
			return fault.Forbidden("owner_required", "only the owner can change the owner's account")
		}
		return f(tx, who, p)
	})
}

// A PersonChange sets the fields that are not nil.
type PersonChange struct {
	Profile
	Role   *Role
	Active *bool
}

// ChangePerson changes someone, for an admin. A new role holds from their next request or call.
func (o *Org) ChangePerson(ctx context.Context, who Actor, person string, c PersonChange) (changed Person, err error) {
	err = o.manage(ctx, who, person, "change a person", func(tx *store.Tx, who Actor, p Person) error {
		newRole := c.Role != nil && *c.Role != p.Role
		newState := c.Active != nil && *c.Active != p.Active
		if p.ID == who.ID && (newRole || newState) {
			return fault.Conflict("own_account", "you cannot change your own role, or deactivate yourself").
				WithHint("Another admin can. The owner first hands the organisation over.")
		}
		if err := c.apply(ctx, tx, who, &p); err != nil {
			return err
		}
		if newRole {
			if err := o.setRole(ctx, tx, who, &p, *c.Role); err != nil {
				return err
			}
		}
		if newState {
			if err := o.setActive(ctx, tx, who, &p, *c.Active); err != nil {
				return err
			}
		}
		changed = p
		return save(ctx, tx, p)
	})
	return changed, err
}

func (o *Org) setRole(ctx context.Context, tx *store.Tx, who Actor, p *Person, role Role) error {
	if err := role.mustBeAssignable(); err != nil {
		return err
	}
	audit.Record(ctx, tx, who.Act("person.role", "", p.ID, fmt.Sprintf("Changed the role of %s from %s to %s.", p.Name, p.Role, role)))
	demoted := slices.Index(Roles, role) > slices.Index(Roles, p.Role) && p.Role.May(Chat)
	p.Role = role
	// A link that they made as an admin would still let them in as someone else.
	if err := on(tx).endPassesBy(ctx, p.ID); err != nil {
		return fmt.Errorf("ending the links that the person made: %w", err)
	}
	if !demoted {
		return nil
	}
	return o.work.Demoted(ctx, tx, who, *p)
}

func (o *Org) setActive(ctx context.Context, tx *store.Tx, who Actor, p *Person, active bool) error {
	p.Active = active
	switch {
	case active:
		audit.Record(ctx, tx, who.Act("person.reactivated", "", p.ID, "Reactivated "+p.Name+"."))
		return nil
	case p.Joined():
		summary := "Deactivated " + p.Name + ", and ended their sign-ins, tokens and links."
		audit.Record(ctx, tx, who.Act("person.deactivated", "", p.ID, summary))
	default:
		audit.Record(ctx, tx, who.Act("person.uninvited", "", p.ID, "Revoked the invitation of "+p.Name+"."))
	}
	if err := on(tx).endCredentials(ctx, p.ID); err != nil {
		return fmt.Errorf("ending the person's credentials: %w", err)
	}
	if err := on(tx).endPassesBy(ctx, p.ID); err != nil {
		return fmt.Errorf("ending the links that the person made: %w", err)
	}
	return o.work.Deactivated(ctx, tx, who, p.ID)
}

// HandOver makes someone else the owner, and the owner an admin. The command line on the server's machine follows.
func (o *Org) HandOver(ctx context.Context, who Actor, person string, confirmed bool) error {
	const act = "hand the organisation over"
	if err := who.mustOwn(act); err != nil {
		return err
	}
	return o.manage(ctx, who, person, act, func(tx *store.Tx, who Actor, p Person) error {
		if err := who.mustOwn(act); err != nil { // again, as they are now
			return err
		}
		switch {
		case p.ID == who.ID:
			return fault.Conflict("own_account", "you are the owner already")
		case !p.Active || !p.Joined():
			return fault.Conflict("not_joined", "%s cannot sign in, so they cannot become the owner", p.Name)
		case !confirmed:
			const warning = "%s would become the owner, and you an admin; only they could reverse that"
			return fault.Conflict("confirmation_required", warning, p.Name).WithHint("Confirm it, with --yes on the command line.")
		}
		audit.Record(ctx, tx, who.Act("person.made_owner", "", p.ID, "Handed the organisation over to "+p.Name+", and became an admin."))
		who.Role, p.Role = Admin, Owner
		for _, changed := range []Person{who.Person, p} {
			if err := save(ctx, tx, changed); err != nil {
				return err
			}
		}
		// An admin who holds a reset link of theirs could otherwise become the owner.
		if _, err := on(tx).endPasses(ctx, endPassesParams{p.ID, store.Now()}); err != nil {
			return fmt.Errorf("ending the new owner's links: %w", err)
		}
		return on(tx).moveLocal(ctx, p.ID)
	})
}

func save(ctx context.Context, tx *store.Tx, p Person) error {
	feed.Append(ctx, tx, feed.Event{Kind: feed.Settings})
	if err := on(tx).updatePerson(ctx, updatePersonParams(p)); err != nil {
		return fmt.Errorf("saving the person %s: %w", p.ID, err)
	}
	return nil
}

// Assignable lists the roles that an admin can give.
var Assignable = slices.DeleteFunc(slices.Clone(Roles), func(r Role) bool { return r == Owner })

func (r Role) mustBeAssignable() error {
	switch {
	case r == Owner:
		return fault.Invalid("there is exactly one owner").WithHint("The owner can hand the organisation over.")
	case !slices.Contains(Assignable, r):
		return fault.Invalid("%q is not a role", r).WithHint("The roles are %s.", listed(Assignable))
	}
	return nil
}
