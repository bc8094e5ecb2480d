package provider

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"remit/internal/account/catalog"
	"remit/internal/account/org"
	"remit/internal/lib/fault"
	"remit/internal/lib/model"
	"remit/internal/storage/store"
)

var providerName = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,39}$`)

// A Setup is what an admin enters for a provider.
type Setup struct {
	Name    string
	Format  model.Format // empty for that of a known provider
	BaseURL string       // empty for that of a known provider, or else of the format's own maker
	// Key may be empty. The stored key then stays, unless the address has changed.
	Key           string
	ContextTokens int // 0 for each model's own
}

// Save adds or replaces a provider.
func (ps *Providers) Save(ctx context.Context, who org.Actor, s Setup) error {
	if err := who.MustAdminister("set up a provider"); err != nil {
		return err
	}
	s.BaseURL = strings.TrimRight(strings.TrimSpace(s.BaseURL), "/")
	s.Key = strings.TrimSpace(s.Key)
	if k, ok := knownAs(s.Name); ok && (s.Format == "" || s.Format == k.Format) {
		s.Format, s.BaseURL = k.Format, cmp.Or(s.BaseURL, k.Address)
	}
	if err := s.check(); err != nil {
		return err
	}
	p := Provider{Name: s.Name, Format: s.Format, BaseURL: s.BaseURL, ContextTokens: int64(s.ContextTokens)}
	return ps.db.Write(ctx, func(tx *store.Tx) error {
		old, err := on(tx).getProvider(ctx, s.Name)
		if err != nil && !store.Missing(err) {
			return fmt.Errorf("reading the provider %s: %w", s.Name, err)
		}
		switch {
		case s.Key != "":
			p.SealedKey = ps.vault.Seal(s.Key, p.purpose())
		case old.purpose() == p.purpose():
			p.SealedKey = old.SealedKey
		case old.SealedKey != "":
			return fault.Invalid("the stored key of %s is never sent to another address", s.Name).
				WithHint("Enter the key for the new address, or remove the provider and add it again.")
		case s.BaseURL == "" || p.isPublic():
			return fault.Invalid("%s needs a key", s.Name)
		}
		if old.purpose() != p.purpose() {
			if err := catalog.SaveListing(ctx, tx, s.Name, nil); err != nil {
				return err
			}
		}
		org.Announce(ctx, tx, who.Act("provider.saved", "", s.Name, strings.TrimSpace("Set up the provider "+s.Name+". "+s.BaseURL)))
		return on(tx).putProvider(ctx, putProviderParams(p))
	})
}

func (s Setup) check() error {
	switch {
	case !providerName.MatchString(s.Name):
		return fault.Invalid("%q is not a provider's name", s.Name).WithHint("Use small letters, digits and dashes.")
	case !slices.Contains(model.Formats, s.Format):
		return fault.Invalid("%q is not a format: use openai, responses or anthropic", s.Format)
	case s.BaseURL != "" && !isWebAddress(s.BaseURL):
		return fault.Invalid("the address must start with http:// or https://, and hold no password").
			WithHint("For Ollama it is http://localhost:11434/v1.")
	case s.ContextTokens != 0 && (s.ContextTokens < 2000 || s.ContextTokens > 100_000_000):
		return fault.Invalid("the context must hold at least 2000 tokens, or be 0 for each model's own")
	}
	return nil
}

func isWebAddress(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.User != nil {
		return false
	}
	return u.Host != "" && slices.Contains([]string{"http", "https"}, u.Scheme)
}

// Remove deletes a provider and its key.
func (ps *Providers) Remove(ctx context.Context, who org.Actor, name string) error {
	if err := who.MustAdminister("remove a provider"); err != nil {
		return err
	}
	return ps.db.Write(ctx, func(tx *store.Tx) error {
		removed, err := on(tx).deleteProvider(ctx, name)
		if err != nil {
			return fmt.Errorf("removing the provider %s: %w", name, err)
		}
		if removed == 0 {
			return fault.NotFound("stored provider", name)
		}
		org.Announce(ctx, tx, who.Act("provider.removed", "", name, "Removed the provider "+name+"."))
		return catalog.SaveListing(ctx, tx, name, nil)
	})
}

// purpose ties a key to its address.
func (p Provider) purpose() string {
	return strings.Join([]string{"provider", p.Name, string(p.Format), p.BaseURL}, " ")
}
