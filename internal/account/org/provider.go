package org

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/audit"
	"remit/internal/storage/store"

	"github.com/coreos/go-oidc/v3/oidc"
)

// A Provider signs people in by OpenID Connect.
type Provider struct {
	Label    string // on the sign-in button
	Issuer   string
	ClientID string
	// Secret is only ever given. If it is empty, the stored one stays, provided that the issuer and the client do.
	Secret string `json:"-"`
	// Domains are those whose verified addresses may register by themselves, with the role.
	Domains []string
	Role    Role
}

// Whoever chooses the provider can sign in as anyone, so no admin may.
const chooseProvider = "see or change the sign-in provider"

// CallbackPath is where a provider sends people back to.
const CallbackPath = "/signin/oidc/callback"

func secretPurpose(issuer string) string { return "oidc secret for " + issuer }

// Provider returns the sign-in provider, without its secret, for the owner. Its issuer is empty if there is none.
func (o *Org) Provider(ctx context.Context, who Actor) (Provider, error) {
	if err := who.mustOwn(chooseProvider); err != nil {
		return Provider{}, err
	}
	row, err := storedProvider(ctx, o.db.Read)
	if err != nil {
		return Provider{}, err
	}
	return Provider{
		Label: row.Label, Issuer: row.Issuer, ClientID: row.ClientID, Domains: strings.Fields(row.Domains), Role: Role(row.Role),
	}, nil
}

func storedProvider(ctx context.Context, q store.Querier) (getProviderRow, error) {
	row, err := on(q).getProvider(ctx)
	if err != nil && !store.Missing(err) {
		return getProviderRow{}, fmt.Errorf("reading the sign-in provider: %w", err)
	}
	return row, nil
}

// SetProvider stores the sign-in provider, for the owner, once its issuer has answered.
func (o *Org) SetProvider(ctx context.Context, who Actor, p Provider) error {
	if err := who.mustOwn(chooseProvider); err != nil {
		return err
	}
	if err := p.clean(); err != nil {
		return err
	}
	if _, err := discover(ctx, p.Issuer); err != nil {
		return fault.Invalid("%s does not answer as an OpenID Connect issuer: %s", p.Issuer, text.Shorten(err.Error(), 300))
	}
	return o.as(ctx, who, func(tx *store.Tx, who Actor) error {
		if err := who.mustOwn(chooseProvider); err != nil { // again, as they are now
			return err
		}
		old, err := storedProvider(ctx, tx)
		if err != nil {
			return err
		}
		sealed := old.Secret
		if p.Secret != "" {
			sealed = o.vault.Seal(p.Secret, secretPurpose(p.Issuer))
		} else if old.Issuer != p.Issuer || old.ClientID != p.ClientID {
			return fault.Invalid("the client secret is needed: a stored one is never sent to another issuer or client")
		}
		if _, err := on(tx).deleteProvider(ctx); err != nil {
			return fmt.Errorf("removing the last sign-in provider: %w", err)
		}
		summary := fmt.Sprintf("Set the sign-in provider to %s, with the client %s.", p.Issuer, p.ClientID)
		if len(p.Domains) > 0 {
			summary += fmt.Sprintf(" People at %s may register as %s.", listed(p.Domains), p.Role)
		}
		audit.Record(ctx, tx, who.Act("organisation.oidc", "", "", summary))
		domains := strings.Join(p.Domains, " ")
		return on(tx).insertProvider(ctx, insertProviderParams{p.Label, p.Issuer, p.ClientID, sealed, domains, string(p.Role)})
	})
}

// RemoveProvider ends sign-in by OpenID Connect, for the owner. Sessions go on.
func (o *Org) RemoveProvider(ctx context.Context, who Actor) error {
	return o.as(ctx, who, func(tx *store.Tx, who Actor) error {
		if err := who.mustOwn(chooseProvider); err != nil {
			return err
		}
		removed, err := on(tx).deleteProvider(ctx)
		if err != nil {
			return fmt.Errorf("removing the sign-in provider: %w", err)
		}
		if removed > 0 {
			audit.Record(ctx, tx, who.Act("organisation.oidc", "", "", "Removed the sign-in provider."))
		}
		return nil
	})
}

var domainName = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)+$`)

// SelfAssignable lists the roles that people can get by registering.
var SelfAssignable = slices.DeleteFunc(slices.Clone(Assignable), func(r Role) bool { return r == Admin })

func (p *Provider) clean() (err error) {
	p.Issuer = strings.TrimSuffix(strings.TrimSpace(p.Issuer), "/.well-known/openid-configuration")
	p.ClientID = strings.TrimSpace(p.ClientID)
	p.Secret = strings.TrimSpace(p.Secret)
	p.Role = cmp.Or(p.Role, Member)
	u, err := url.Parse(p.Issuer)
	if err != nil || u.Host == "" || u.User != nil || len(p.Issuer) > 2000 || !isSecure(u) {
		return fault.Invalid("the issuer must be an https:// address, as in https://accounts.google.com")
	}
	if p.ClientID == "" || len(p.ClientID) > 2000 || len(p.Secret) > 2000 || text.Line(text.Storable(p.ClientID)) != p.ClientID {
		return fault.Invalid("a client id is needed; it and the secret are at most 2000 bytes of text")
	}
	if !slices.Contains(SelfAssignable, p.Role) {
		return fault.Invalid("people cannot register with the role %q", p.Role).WithHint("Choose from %s.", listed(SelfAssignable))
	}
	p.Domains = slices.Clone(p.Domains)
	for i, typed := range p.Domains {
		p.Domains[i] = strings.ToLower(strings.TrimPrefix(strings.TrimSpace(typed), "@"))
		if !domainName.MatchString(p.Domains[i]) {
			return fault.Invalid("%q is not a domain, such as example.com", typed)
		}
	}
	p.Label, err = cleanName(cmp.Or(strings.TrimSpace(p.Label), u.Hostname()))
	return err
}

// isSecure takes plain HTTP only on this machine.
func isSecure(u *url.URL) bool {
	if u.Scheme != "http" {
		return u.Scheme == "https"
	}
	addr, err := netip.ParseAddr(u.Hostname())
	if err != nil {
		return u.Hostname() == "localhost"
	}
	return addr.IsLoopback()
}

var providerClient = &http.Client{Timeout: 15 * time.Second}

func discover(ctx context.Context, issuer string) (*oidc.Provider, error) {
	return oidc.NewProvider(oidc.ClientContext(ctx, providerClient), issuer)
}

// A discovery keeps an issuer's endpoints and keys for an hour, so that a visit to the sign-in page costs it no request.
type discovery struct{ last atomic.Pointer[discovered] }

type discovered struct {
	*oidc.Provider
	issuer string
	at     time.Time
}

func (d *discovery) of(ctx context.Context, issuer string) (*oidc.Provider, error) {
	if last := d.last.Load(); last != nil && last.issuer == issuer && time.Since(last.at) < time.Hour {
		return last.Provider, nil
	}
	p, err := discover(ctx, issuer)
	if err != nil {
		return nil, err
	}
	d.last.Store(&discovered{p, issuer, time.Now()})
	return p, nil
}

// Ways are the ways to sign in that anyone can be offered, besides a link.
type Ways struct {
	Password bool   // someone has one
	Provider string // its label, if there is one
}

// Ways needs no credential: the sign-in page shows them.
func (o *Org) Ways(ctx context.Context) (Ways, error) {
	passwords, err := on(o.db.Read).countPasswords(ctx)
	if err != nil {
		return Ways{}, fmt.Errorf("counting the passwords: %w", err)
	}
	p, err := storedProvider(ctx, o.db.Read)
	if err != nil {
		return Ways{}, err
	}
	return Ways{Password: passwords > 0, Provider: p.Label}, nil
}
