package org

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"remit/internal/lib/fault"
	"remit/internal/lib/pii"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
)

// Protection says which personal data is kept from models. The zero value keeps none.
type Protection struct {
	Kinds    []pii.Kind `json:"kinds,omitempty"`
	Patterns []string   `json:"patterns,omitempty"`
	// NoMail keeps the result of a run that met such data even from the organisation's own people.
	NoMail bool `json:"no_mail,omitempty"`
}

// The limits on an admin's own patterns, and on a text to try them on.
const (
	maxSample        = 64 << 10
	maxPatterns      = 50
	maxPatternLength = 500
)

// Detector returns what finds the protected data.
func (p Protection) Detector() (pii.Detector, error) {
	d, err := pii.New(p.Kinds, p.Patterns)
	if err != nil {
		return d, fault.Invalid("%v", err).WithHint("An admin can correct it under Settings, Protection.")
	}
	return d, nil
}

// Protection returns the settings, for an admin. A pattern may itself be personal data.
func (o *Org) Protection(ctx context.Context, who Actor) (Protection, error) {
	if err := who.MustAdminister("see how personal data is protected"); err != nil {
		return Protection{}, err
	}
	s, err := ReadSettings(ctx, o.db.Read)
	return s.Protection, err
}

// Protect replaces the settings, for an admin.
func (o *Org) Protect(ctx context.Context, who Actor, p Protection) error {
	if err := who.MustAdminister("change how personal data is protected"); err != nil {
		return err
	}
	if len(p.Patterns) > maxPatterns || slices.ContainsFunc(p.Patterns, func(s string) bool { return len(s) > maxPatternLength }) {
		return fault.Invalid("there may be %d patterns, each of at most %d bytes", maxPatterns, maxPatternLength)
	}
	if _, err := pii.New(p.Kinds, p.Patterns); err != nil {
		return fault.Invalid("%v", err)
	}
	p.Kinds = slices.DeleteFunc(slices.Clone(pii.Kinds), func(k pii.Kind) bool { return !slices.Contains(p.Kinds, k) })
	return o.db.Write(ctx, func(tx *store.Tx) error {
		s, err := on(tx).lockSettings(ctx)
		if err != nil {
			return fmt.Errorf("locking the settings: %w", err)
		}
		s.Protection = p
		Announce(ctx, tx, who.Act("protection.set", "", "", p.Words()))
		return on(tx).setSettings(ctx, s)
	})
}

// Words says what is protected, without the patterns themselves.
func (p Protection) Words() string {
	var what []string
	for _, kind := range p.Kinds {
		what = append(what, kind.Label())
	}
	if len(p.Patterns) > 0 {
		what = append(what, "what matches "+text.Count(len(p.Patterns), "pattern"))
	}
	switch {
	case len(what) == 0:
		return "The protection of personal data is off."
	case p.NoMail:
		return "Kept from models and from every delivery: " + strings.Join(what, ", ") + "."
	}
	return "Kept from models: " + strings.Join(what, ", ") + "."
}

// TryProtection returns a text as a model would see it, for an admin. Nothing of it is stored.
func (o *Org) TryProtection(ctx context.Context, who Actor, sample string) (string, error) {
	p, err := o.Protection(ctx, who)
	if err != nil {
		return "", err
	}
	if len(sample) > maxSample {
		return "", fault.TooLarge("a sample holds at most %d KiB", maxSample>>10)
	}
	d, err := p.Detector()
	if err != nil {
		return "", err
	}
	return d.Mask(who.ID).Hide(sample), nil
}
