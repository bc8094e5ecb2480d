// Package knowledge keeps knowledge areas: sets of sources whose passages people
// and their agents search, with the database's full-text index.
//
// A source is cut into passages (passage.go), which are stored with their terms (terms.go). search.go ranks them, and
// tool.go offers the search to agents.
package knowledge

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"remit/internal/account/org"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
)

// Areas holds the operations on knowledge areas.
type Areas struct {
	db    *store.DB
	index index
}

// Access is what a person may do with an area.
type Access string

// The kinds of access, each with all those before it.
const (
	Read Access = "read"
	Edit Access = "edit" // add and remove sources
	Own  Access = "own"  // rename, share and delete it
)

// A Listed area comes with what one person may do with it.
type Listed struct {
	Area
	OwnerName string
	Access    Access
	Sources   int64
}

// Readable returns the areas that the person may read, by name. An admin reads no more than others.
func Readable(ctx context.Context, q store.Querier, who org.Actor) ([]Listed, error) {
	if who.ID == "" {
		return nil, nil
	}
	rows, err := on(q).readableAreas(ctx, who.ID)
	if err != nil {
		return nil, fmt.Errorf("listing the knowledge areas: %w", err)
	}
	list := make([]Listed, len(rows))
	for i, row := range rows {
		list[i] = Listed{Area: row.Area, OwnerName: row.OwnerName, Access: cmp.Or(row.Shared, Read), Sources: row.Sources}
		if row.Area.OwnerID == who.ID {
			list[i].Access = Own
		}
	}
	return list, nil
}

// Find returns the area with that id or name, among those that the person may read. Of several with the name, it is their own.
func Find(ctx context.Context, q store.Querier, who org.Actor, word string) (Listed, error) {
	all, err := Readable(ctx, q, who)
	if err != nil {
		return Listed{}, err
	}
	return pick(all, word)
}

// FindID is Find for a caller that keeps only the id.
func (*Areas) FindID(ctx context.Context, q store.Querier, who org.Actor, word string) (string, error) {
	area, err := Find(ctx, q, who, word)
	if err != nil {
		return "", err
	}
	return area.ID, nil
}

func pick(areas []Listed, word string) (Listed, error) {
	found := slices.DeleteFunc(slices.Clone(areas), func(a Listed) bool {
		return a.ID != word && !strings.EqualFold(a.Name, strings.TrimSpace(word))
	})
	if i := slices.IndexFunc(found, func(a Listed) bool { return a.Access == Own }); i >= 0 {
		return found[i], nil
	}
	switch len(found) {
	case 0:
		return Listed{}, fault.NotFound("knowledge area", word)
	case 1:
		return found[0], nil
	}
	return Listed{}, fault.Invalid("%d knowledge areas are called %q", len(found), word).WithHint("Give the id of one.")
}

// List returns the areas that the person may read.
func (k *Areas) List(ctx context.Context, who org.Actor) ([]Listed, error) {
	if err := who.MustBeHuman("list knowledge areas"); err != nil {
		return nil, err
	}
	return Readable(ctx, k.db.Read, who)
}

// A Share is one person's access to an area.
type Share struct {
	PersonID, Name string
	Access         Access
}

// A Detail is an area with its sources and, for its owner, its shares.
type Detail struct {
	Listed
	Items  []Source
	Shares []Share
}

// Get returns an area, by id or name.
func (k *Areas) Get(ctx context.Context, who org.Actor, word string) (Detail, error) {
	if err := who.MustBeHuman("open a knowledge area"); err != nil {
		return Detail{}, err
	}
	area, err := Find(ctx, k.db.Read, who, word)
	if err != nil {
		return Detail{}, err
	}
	if err := k.refresh(ctx, who, area.ID); err != nil {
		return Detail{}, err
	}
	sources, err := seenBy(ctx, k.db.Read, who, area.ID)
	if err != nil {
		return Detail{}, err
	}

	d := Detail{Listed: area}
	for _, s := range sources {
		d.Items = append(d.Items, s.Source)
	}
	slices.SortStableFunc(d.Items, func(a, b Source) int { return cmp.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)) })
	if d.Access != Own {
		return d, nil
	}

	shares, err := on(k.db.Read).sharesOf(ctx, d.ID)
	if err != nil {
		return Detail{}, fmt.Errorf("listing the area's shares: %w", err)
	}
	for _, s := range shares {
		d.Shares = append(d.Shares, Share{PersonID: s.ID, Name: s.Name, Access: s.Access})
	}
	return d, nil
}

func mayChange(who org.Actor) error {
	if err := who.MustBeHuman("change a knowledge area"); err != nil {
		return err
	}
	return who.Role.Must(org.Work)
}

// findToChange returns an area that the person may change in that way.
func findToChange(ctx context.Context, q store.Querier, who org.Actor, word string, need Access) (Listed, error) {
	if err := mayChange(who); err != nil {
		return Listed{}, err
	}
	a, err := Find(ctx, q, who, word)
	if err != nil {
		return Listed{}, err
	}
	if a.Access != Own && a.Access != need {
		return Listed{}, fault.Forbidden("access_required", "you may only %s the knowledge area %s", a.Access, a.Name).
			WithHint("Ask its owner, %s.", a.OwnerName)
	}
	return a, nil
}

// A changeFunc changes an area, and says for the audit log what it did.
type changeFunc func(tx *store.Tx, a Listed) (summary string, err error)

// change runs f on a locked area, and audits it as that action.
func (k *Areas) change(ctx context.Context, who org.Actor, word string, need Access, action string, f changeFunc) error {
	return k.db.Write(ctx, func(tx *store.Tx) error {
		a, err := findToChange(ctx, tx, who, word, need)
		if err != nil {
			return err
		}
		if err := on(tx).lockArea(ctx, a.ID); err != nil {
			return fmt.Errorf("locking the knowledge area: %w", err)
		}
		summary, err := f(tx, a)
		if err != nil {
			return err
		}
		announce(ctx, tx, who, action, a.ID, summary)
		return nil
	})
}

func announce(ctx context.Context, tx *store.Tx, who org.Actor, action, id, summary string) {
	org.Announce(ctx, tx, who.Act("knowledge."+action, "", id, summary))
}

// Create makes an area that only the person may read.
func (k *Areas) Create(ctx context.Context, who org.Actor, name string) (Listed, error) {
	if err := mayChange(who); err != nil {
		return Listed{}, err
	}
	a := Area{ID: store.NewID("area"), OwnerID: who.ID, CreatedAt: store.Now()}
	err := k.db.Write(ctx, func(tx *store.Tx) error {
		if err := a.rename(ctx, tx, who, name); err != nil {
			return err
		}
		announce(ctx, tx, who, "created", a.ID, "Created the knowledge area "+a.Name+".")
		return a.save(ctx, tx)
	})
	if err != nil {
		return Listed{}, err
	}
	return Listed{Area: a, OwnerName: who.Name, Access: Own}, nil
}

func (a *Area) save(ctx context.Context, tx *store.Tx) error {
	if err := on(tx).putArea(ctx, putAreaParams(*a)); err != nil {
		return fmt.Errorf("saving the knowledge area: %w", err)
	}
	return nil
}

func (a *Area) rename(ctx context.Context, q store.Querier, who org.Actor, name string) error {
	a.Name = strings.Join(strings.Fields(name), " ")
	if a.Name == "" || a.Name != text.Line(text.Shorten(text.Storable(name), 100)) {
		return fault.Invalid("a knowledge area's name has 1 to 100 visible characters")
	}
	all, err := Readable(ctx, q, who)
	if err != nil {
		return err
	}
	for _, other := range all {
		if other.Access == Own && other.ID != a.ID && strings.EqualFold(other.Name, a.Name) {
			return fault.Conflict("name_taken", "you have a knowledge area called %s already", a.Name)
		}
	}
	return nil
}

// Configure renames an area, or says whether everyone may read it, for its owner. What is nil stays.
func (k *Areas) Configure(ctx context.Context, who org.Actor, word string, name *string, everyone *bool) error {
	return k.change(ctx, who, word, Own, "configured", func(tx *store.Tx, a Listed) (string, error) {
		if err := a.rename(ctx, tx, who, *cmp.Or(name, &a.Name)); err != nil {
			return "", err
		}
		if everyone != nil {
			a.Everyone = *everyone
		}
		if err := a.save(ctx, tx); err != nil {
			return "", err
		}
		readers := "those with a share"
		if a.Everyone {
			readers = "everyone"
		}
		return "Set the knowledge area " + a.Name + " to be read by " + readers + ".", nil
	})
}

// Delete removes an area with all of its sources, for its owner.
func (k *Areas) Delete(ctx context.Context, who org.Actor, word string) error {
	return k.change(ctx, who, word, Own, "deleted", func(tx *store.Tx, a Listed) (string, error) {
		if err := on(tx).deleteArea(ctx, a.ID); err != nil {
			return "", fmt.Errorf("deleting the knowledge area: %w", err)
		}
		return "Deleted the knowledge area " + a.Name + ".", nil
	})
}

// Share lets a person read or edit an area, for its owner. No access ends the share.
func (k *Areas) Share(ctx context.Context, who org.Actor, word, person string, access Access) error {
	return k.change(ctx, who, word, Own, "shared", func(tx *store.Tx, a Listed) (string, error) {
		people, err := org.Everyone(ctx, tx)
		if err != nil {
			return "", err
		}
		p, err := org.Find(people, person)
		if err != nil {
			return "", err
		}
		if access == "" {
			if err := on(tx).deleteShare(ctx, deleteShareParams{a.ID, p.ID}); err != nil {
				return "", fmt.Errorf("ending the share: %w", err)
			}
			return fmt.Sprintf("Ended the share of %s in the knowledge area %s.", p.Name, a.Name), nil
		}

		if access != Read && access != Edit {
			return "", fault.Invalid("%q is no kind of access: use read or edit", access)
		}
		if p.ID == who.ID || !p.Active {
			return "", fault.Invalid("an area is shared with other people who are active")
		}
		if err := on(tx).putShare(ctx, putShareParams{a.ID, p.ID, access}); err != nil {
			return "", fmt.Errorf("saving the share: %w", err)
		}
		return fmt.Sprintf("Let %s %s the knowledge area %s.", p.Name, access, a.Name), nil
	})
}
