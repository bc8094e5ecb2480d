package workspace

import (
	"context"
	"fmt"
	"slices"

	"remit/internal/account/org"
	"remit/internal/lib/fault"
	"remit/internal/storage/feed"
	"remit/internal/storage/store"
)

// An Access is what a person may do in a workspace. Their role may permit less.
type Access string

// The accesses, from the least. Each includes those before it.
const (
	Read    Access = "read"
	Work    Access = "work"
	Publish Access = "publish"
	Own     Access = "own"
)

// Shareable lists what a share can give.
var Shareable = []Access{Read, Work, Publish}

// Includes reports whether a permits all that other does.
func (a Access) Includes(other Access) bool {
	order := []Access{Read, Work, Publish, Own}
	return slices.Index(order, a) >= slices.Index(order, other)
}

// Enter returns a workspace that the actor may see, and what they may do in it.
func Enter(ctx context.Context, q store.Querier, who org.Actor, id string) (Workspace, Access, error) {
	w, err := on(q).getWorkspace(ctx, id)
	if err != nil {
		return Workspace{}, "", store.Found(err, "workspace", id)
	}
	if w.OwnerID == who.ID {
		return w, Own, nil
	}
	access, err := on(q).getShare(ctx, getShareParams{id, who.ID})
	if err != nil { // without a share, it does not exist for them
		return Workspace{}, "", store.Found(err, "workspace", id)
	}
	return w, access, nil
}

// MustWork refuses a person whose role or share lets them have no conversation in a workspace.
func (a Access) MustWork(who org.Actor) error {
	if err := who.Role.Must(org.Chat); err != nil {
		return err
	}
	if !a.Includes(Work) {
		return fault.Forbidden("read_only", "this workspace is shared with you only to read").WithHint("Its owner can let you work in it.")
	}
	return nil
}

// ForWork returns a workspace in which the actor may have conversations.
func ForWork(ctx context.Context, q store.Querier, who org.Actor, id string) (Workspace, error) {
	w, access, err := Enter(ctx, q, who, id)
	if err != nil {
		return Workspace{}, err
	}
	if err := access.MustWork(who); err != nil {
		return Workspace{}, err
	}
	return w, nil
}

// A Membership is a workspace as one person has it.
type Membership struct {
	Workspace
	Access    Access
	OwnerName string
}

// GetMembership returns a workspace that the actor may see, with what they may do in it.
func (ws *Workspaces) GetMembership(ctx context.Context, who org.Actor, id string) (Membership, error) {
	w, access, err := Enter(ctx, ws.db.Read, who, id)
	if err != nil {
		return Membership{}, err
	}
	owner, err := org.Name(ctx, ws.db.Read, w.OwnerID)
	if err != nil {
		return Membership{}, err
	}
	return Membership{Workspace: w, Access: access, OwnerName: owner}, nil
}

// Memberships is List, with what the actor may do in each.
func (ws *Workspaces) Memberships(ctx context.Context, who org.Actor) ([]Membership, error) {
	all, err := ws.List(ctx, who)
	if err != nil {
		return nil, err
	}
	var memberships []Membership
	for _, w := range all {
		s, err := ws.GetMembership(ctx, who, w.ID)
		if fault.Is(err, "not_found") { // a share has just ended
			continue
		}
		if err != nil {
			return nil, err
		}
		memberships = append(memberships, s)
	}
	return memberships, nil
}

// A Member is a person with access to a workspace.
type Member struct {
	PersonID, Name string
	Access         Access
}

// Members lists a workspace's owner, and then those whom it is shared with.
func (ws *Workspaces) Members(ctx context.Context, who org.Actor, id string) ([]Member, error) {
	if err := who.MustBeHuman("see whom a workspace is shared with"); err != nil {
		return nil, err
	}
	s, err := ws.GetMembership(ctx, who, id)
	if err != nil {
		return nil, err
	}
	rows, err := on(ws.db.Read).listShares(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("listing the workspace's shares: %w", err)
	}
	members := []Member{{s.OwnerID, s.OwnerName, Own}}
	for _, row := range rows {
		members = append(members, Member(row))
	}
	return members, nil
}

// Share gives a person access, or changes theirs. They are named as for org.Find.
func (ws *Workspaces) Share(ctx context.Context, who org.Actor, id, person string, access Access) error {
	return ws.offer(ctx, who, id, person, "share it", func(tx *store.Tx, w Workspace, to org.Person) error {
		if !slices.Contains(Shareable, access) {
			return fault.Invalid("%q is not what a workspace can be shared for: use read, work or publish", access)
		}
		if access == Read {
			if err := ws.work.Unshared(ctx, tx, who, to.ID, id); err != nil {
				return err
			}
		}
		summary := fmt.Sprintf("Shared %s with %s, to %s.", w.Settings.Name, to.Name, access)
		announce(ctx, tx, who.Act("workspace.shared", id, to.ID, summary))
		return on(tx).putShare(ctx, putShareParams{id, to.ID, access})
	})
}

// A gift gives a person a locked workspace, or a share in it.
type gift func(*store.Tx, Workspace, org.Person) error

// offer checks that the owner may give their workspace, or a share in it, to another active person, and then calls f.
func (ws *Workspaces) offer(ctx context.Context, who org.Actor, id, person, act string, f gift) error {
	return ws.db.Write(ctx, func(tx *store.Tx) error {
		w, err := lock(ctx, tx, who, id, act)
		if err != nil {
			return err
		}
		if err := who.Role.Must(org.Work); err != nil {
			return err
		}
		if err := org.MustHave(ctx, tx, org.Sharing); err != nil {
			return err
		}
		if len(w.Settings.Folders) == 0 {
			return fault.Invalid("a workspace without folders is only yours")
		}
		if err := ws.mustStandAlone(ctx, tx, w); err != nil {
			return err
		}
		colleagues, err := org.Colleagues(ctx, tx)
		if err != nil {
			return err
		}
		to, err := org.Find(colleagues, person)
		if err != nil {
			return err
		}
		if to.ID == w.OwnerID {
			return fault.Invalid("%s owns this workspace", to.Name)
		}
		return f(tx, w, to)
	})
}

// Unshare takes a person's access away, and ends their work there. The owner may, and so may that person.
func (ws *Workspaces) Unshare(ctx context.Context, who org.Actor, id, person string) error {
	const act = "take a share away"
	if err := who.MustBeHuman(act); err != nil {
		return err
	}
	return ws.db.Write(ctx, func(tx *store.Tx) error {
		w, err := Get(ctx, tx, who, id)
		if err != nil {
			return err
		}
		from, notFound := holder(ctx, tx, id, person)
		if from.ID != who.ID { // this refusal comes first, so that only the owner learns who has no share
			if _, err := lock(ctx, tx, who, id, act); err != nil {
				return err
			}
		}
		if notFound != nil {
			return notFound
		}
		if _, err := on(tx).deleteShare(ctx, deleteShareParams{id, from.ID}); err != nil {
			return fmt.Errorf("removing the share: %w", err)
		}
		summary := fmt.Sprintf("Stopped sharing %s with %s.", w.Settings.Name, from.Name)
		announce(ctx, tx, who.Act("workspace.unshared", id, from.ID, summary))
		feed.Append(ctx, tx, feed.Event{Kind: feed.Settings}) // their pages no longer hear of the workspace
		return ws.work.Unshared(ctx, tx, who, from.ID, id)
	})
}

// holder finds a person among those who have a share, whether they are active or not.
func holder(ctx context.Context, q store.Querier, id, person string) (org.Person, error) {
	shares, err := on(q).listShares(ctx, id)
	if err != nil {
		return org.Person{}, fmt.Errorf("listing the workspace's shares: %w", err)
	}
	people, err := org.Everyone(ctx, q)
	if err != nil {
		return org.Person{}, err
	}
	holders := slices.DeleteFunc(people, func(p org.Person) bool {
		return !slices.ContainsFunc(shares, func(s listSharesRow) bool { return s.PersonID == p.ID })
	})
	p, err := org.Find(holders, person)
	if fault.Is(err, "not_found") {
		return org.Person{}, fault.NotFound("share for", person).WithHint("`remit share` lists them.")
	}
	return p, err
}
