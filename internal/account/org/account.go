package org

import (
	"context"
	"fmt"
	"net/mail"
	"strings"
	"unicode"
	"unicode/utf8"

	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/audit"
	"remit/internal/storage/feed"
	"remit/internal/storage/store"
)

const (
	maxName  = 100
	maxEmail = 254 // what SMTP carries
)

// A Profile sets the fields that are not nil.
type Profile struct {
	Name, Email *string
}

// ChangeProfile changes the actor's own name or address.
func (o *Org) ChangeProfile(ctx context.Context, who Actor, c Profile) (p Person, err error) {
	if err := who.MustBeHuman("change an account"); err != nil {
		return p, err
	}
	err = o.as(ctx, who, func(tx *store.Tx, who Actor) error {
		p = who.Person
		if err := c.apply(ctx, tx, who, &p); err != nil {
			return err
		}
		return save(ctx, tx, p)
	})
	return p, err
}

func (c Profile) apply(ctx context.Context, tx *store.Tx, who Actor, p *Person) (err error) {
	was := *p
	if c.Name != nil {
		p.Name, err = cleanName(*c.Name)
		if err != nil {
			return err
		}
	}
	if c.Email != nil && (p.Email != "" || strings.TrimSpace(*c.Email) != "") {
		p.Email, err = cleanEmail(*c.Email)
		if err != nil {
			return err
		}
		if err := freeAddress(ctx, tx, p.Email, p.ID); err != nil {
			return err
		}
		// Anyone can type a colleague's address. If that linked the colleague's first sign-in, both would share one account.
		p.EmailTrusted = who.IsAdmin() || (was.EmailTrusted && p.Email == was.Email)
	}
	if p.Name != was.Name {
		audit.Record(ctx, tx, who.Act("person.renamed", "", p.ID, fmt.Sprintf("Renamed %s to %s.", was.Name, p.Name)))
	}
	if p.Email != was.Email || p.EmailTrusted != was.EmailTrusted {
		audit.Record(ctx, tx, who.Act("person.email", "", p.ID, fmt.Sprintf("Set the address of %s to %s.", p.Name, p.Email)))
	}
	return nil
}

// freeAddress refuses an address that is someone else's. A revoked invitation gives its address up.
func freeAddress(ctx context.Context, tx *store.Tx, email, forID string) error {
	holder, err := on(tx).personByEmail(ctx, email)
	if store.Missing(err) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("looking for the holder of an address: %w", err)
	}
	if holder.ID == forID {
		return nil
	}
	if !holder.withdrawn() {
		return fault.Conflict("email_taken", "%s is already the address of %s", email, holder.Name)
	}
	holder.Email = ""
	return save(ctx, tx, holder)
}

func cleanName(name string) (string, error) {
	name = strings.Join(strings.Fields(text.Storable(name)), " ")
	if n := utf8.RuneCountInString(name); n == 0 || n > maxName {
		return "", fault.Invalid("a name has from 1 to %d characters", maxName)
	}
	if text.Prose(name) != name {
		return "", fault.Invalid("the name %q holds a control character", name)
	}
	return name, nil
}

// cleanEmail takes an address as people paste it, also as "Name <address>".
func cleanEmail(email string) (string, error) {
	if len(email) > 2*maxEmail {
		return "", fault.Invalid("an e-mail address has at most %d bytes", maxEmail)
	}
	parsed, err := mail.ParseAddress(strings.TrimSpace(email))
	isOdd := func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }
	if err != nil || len(parsed.Address) > maxEmail ||
		strings.Count(parsed.Address, "@") != 1 || strings.ContainsFunc(parsed.Address, isOdd) {
		return "", fault.Invalid("%q is not an e-mail address", email)
	}
	// Only ASCII is folded: the Kelvin sign, in lower case, would be someone else's k.
	return strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf {
			return unicode.ToLower(r)
		}
		return r
	}, parsed.Address), nil
}

// HasPassword reports whether the actor has set one.
func (o *Org) HasPassword(ctx context.Context, who Actor) (bool, error) {
	stored, err := storedPassword(ctx, o.db.Read, who.ID)
	return stored != "", err
}

// SetPassword sets the actor's password, given the present one if there is one, and ends their other sessions.
func (o *Org) SetPassword(ctx context.Context, who Actor, current, next string) error {
	if err := who.MustBeHuman("set a password"); err != nil {
		return err
	}
	if who.Email == "" {
		return fault.Conflict("email_required", "a password goes with an e-mail address").WithHint("Save your address first.")
	}
	if err := checkPassword(next, who.Email); err != nil {
		return err
	}
	stored, err := storedPassword(ctx, o.db.Read, who.ID)
	if err != nil {
		return err
	}
	errWrong := fault.Forbidden("wrong_password", "that is not your present password").WithHint("An admin can give you a reset link.")
	if stored != "" {
		right, err := o.attempt(ctx, who.ID, who.ID, stored, current)
		if err != nil {
			return err
		}
		if !right {
			return errWrong
		}
	}
	hashed, err := hashPassword(ctx, next)
	if err != nil {
		return err
	}
	return o.as(ctx, who, func(tx *store.Tx, who Actor) error {
		if err := mustStillBe(ctx, tx, who.ID, stored, errWrong); err != nil {
			return err
		}
		audit.Record(ctx, tx, who.Act("person.password", "", who.ID, "Set a password, and ended their other sessions."))
		return replacePassword(ctx, tx, who.ID, hashed, who.CredentialID)
	})
}

// replacePassword ends the person's sessions and links, but for the credential that is kept.
func replacePassword(ctx context.Context, tx *store.Tx, personID, hashed, keptID string) error {
	if err := on(tx).endSignIns(ctx, endSignInsParams{personID, keptID}); err != nil {
		return fmt.Errorf("ending the other sessions: %w", err)
	}
	feed.Append(ctx, tx, feed.Event{Kind: feed.Settings})
	return on(tx).setPassword(ctx, setPasswordParams{personID, hashed})
}
