package connector

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/peer"
	"remit/internal/storage/store"
)

// permit refuses all but an admin in person, and everyone while connectors are turned off.
func (cs *Connectors) permit(ctx context.Context, who org.Actor, act string) error {
	if err := who.MustAdminister(act); err != nil {
		return err
	}
	if err := org.MustHave(ctx, cs.config.DB.Read, org.Connectors); err != nil {
		return err
	}
	return cs.Refresh(ctx)
}

// Add starts a connector, and pins the tools that it lists. One that does not
// answer is not stored. With OAuth, the tools are listed after SignIn.
func (cs *Connectors) Add(ctx context.Context, who org.Actor, name string, s Setup, secrets Secrets) (Info, error) {
	if err := cs.permit(ctx, who, "add a connector"); err != nil {
		return Info{}, err
	}
	c, err := cs.newConnector(name, s, secrets)
	if err != nil {
		return Info{}, err
	}
	pl := cs.newPool(c)
	if err := cs.listAndStore(ctx, who, pl); err != nil {
		pl.close()
		return Info{}, err
	}
	if host, _ := cs.host(ctx, c); presets[s.Preset].PerWorkspace || host != cs.config.DB.Self() {
		pl.retireAll() // it was started for no workspace, or on another replica than its calls go to
	}
	return cs.Get(ctx, who, name)
}

// newConnector fills in a setup's defaults, checks it, and seals its secrets.
func (cs *Connectors) newConnector(name string, s Setup, secrets Secrets) (Connector, error) {
	if !connectorName.MatchString(name) {
		return Connector{}, fault.Invalid("%.50q is not a connector's name", name).
			WithHint("Use up to 32 small letters, digits, - and _, and start with a letter.")
	}
	preset, known := presets[s.Preset]
	if s.Preset != "" && !known {
		names := slices.Sorted(maps.Keys(presets))
		return Connector{}, fault.Invalid("%.50q is not a preset: use %s", s.Preset, strings.Join(names, ", "))
	}

	if len(s.Command) == 0 && s.URL == "" {
		s.Command = preset.Command
	}
	s.URL = strings.TrimSpace(s.URL)
	s.Environment = cmp.Or(s.Environment, policy.Dev)
	s.Timeout = cmp.Or(s.Timeout, DefaultTimeout)
	secrets.Token = bareToken(secrets.Token)
	if err := s.check(secrets); err != nil {
		return Connector{}, err
	}
	if err := cs.mustBeFree(name); err != nil {
		return Connector{}, err
	}

	c := Connector{Name: name, Setup: s, CreatedAt: store.Now()}
	c.seal(cs.config.Vault, secrets)
	return c, nil
}

// bareToken takes a token as people paste it.
func bareToken(token string) string {
	return strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(token), "Bearer "))
}

func (cs *Connectors) mustBeFree(name string) error {
	if _, taken := (*cs.entries.Load())[name]; taken {
		return fault.Conflict("name_taken", "there is a connector %q already", name).
			WithHint("Choose another name, or change or remove that one.")
	}
	return nil
}

// listAndStore stores a new connector, with the tools that it lists.
func (cs *Connectors) listAndStore(ctx context.Context, who org.Actor, pl *pool) error {
	var listed []definition
	if !pl.Setup.OAuth {
		var err error
		listed, err = pl.list(ctx)
		if err != nil {
			return fault.New(http.StatusBadGateway, "connector_failed", "the connector %s does not work: %v", pl.Name, err).
				WithHint("It was not added.")
		}
	}
	return cs.revise(ctx, pl.Name, func(tx *store.Tx) (*pool, error) {
		if err := cs.mustBeFree(pl.Name); err != nil { // another admin may have been quicker
			return nil, err
		}
		org.Announce(ctx, tx, who.Act("connector.added", "", pl.Name, "Added the connector "+pl.Name+". "+pl.Setup.summary()))
		if err := saveConnector(ctx, tx, pl.Connector); err != nil {
			return nil, err
		}
		if pl.Setup.OAuth {
			return pl, nil
		}
		if err := cs.writeListing(ctx, tx, &entry{Connector: pl.Connector}, listed); err != nil {
			return nil, err
		}
		return pl, nil
	})
}

func saveConnector(ctx context.Context, tx *store.Tx, c Connector) error {
	if err := on(tx).putConnector(ctx, putConnectorParams(c)); err != nil {
		return fmt.Errorf("storing the connector %s: %w", c.Name, err)
	}
	return nil
}

// summary is for the audit log. It leaves out arguments and paths, where people put keys.
func (s Setup) summary() string {
	where := "It is at " + hostOf(s.URL)
	if s.URL == "" {
		where = "It runs " + text.Shorten(s.Command[0], 200)
	}
	trust := "not trusted"
	if s.Trusted {
		trust = "trusted"
	}
	if s.Price != nil {
		where += ", costs " + s.Price.String() + " a call"
	}
	return fmt.Sprintf("%s, is tied to %s, and is %s.", where, s.Environment, trust)
}

// A Change names what to change of a connector. Its address stays, so that no secret is ever sent to another.
type Change struct {
	Command     []string
	Path        *string
	Environment *policy.Environment
	Trusted     *bool
	Timeout     *int
	Price       *string // as typed; blank for none
	Token       *string
	// Variables and Secrets are set, and those named in Unset are removed.
	Variables, Secrets map[string]string
	Unset              []string
}

// Configure changes a connector. Calls under way finish on the old connection.
func (cs *Connectors) Configure(ctx context.Context, who org.Actor, name string, change Change) (Info, error) {
	if err := cs.permit(ctx, who, "change a connector"); err != nil {
		return Info{}, err
	}
	err := cs.change(ctx, name, func(tx *store.Tx, e *entry) error {
		c := e.Connector
		old, _ := c.secrets(cs.config.Vault) // those of another key file are lost, and are entered again here
		secrets := old
		if err := change.apply(&c.Setup, &secrets); err != nil {
			return err
		}
		summary := "Changed the connector " + name + ". " + c.Setup.summary()
		if encode(secrets) != encode(old) {
			c.seal(cs.config.Vault, secrets)
			summary += " Its secrets changed."
		}
		org.Announce(ctx, tx, who.Act("connector.changed", "", name, summary))
		return saveConnector(ctx, tx, c)
	})
	if err != nil {
		return Info{}, err
	}
	return cs.Get(ctx, who, name)
}

// apply makes the change, and checks the result.
func (c Change) apply(s *Setup, secrets *Secrets) error {
	if c.Price != nil {
		price, err := ParsePrice(*c.Price)
		if err != nil {
			return err
		}
		s.Price = price
	}
	if c.Command != nil {
		s.Command = c.Command
	}
	setIfGiven(&s.Path, c.Path)
	setIfGiven(&s.Environment, c.Environment)
	setIfGiven(&s.Trusted, c.Trusted)
	setIfGiven(&s.Timeout, c.Timeout)
	setIfGiven(&secrets.Token, c.Token)
	secrets.Token = bareToken(secrets.Token)

	for _, name := range c.Unset {
		if _, ok := s.variables(*secrets)[name]; !ok {
			return fault.NotFound("variable", name)
		}
	}
	// A name is either a plain variable or a secret, so setting it as one removes it as the other.
	s.Variables = merged(s.Variables, c.Variables, slices.AppendSeq(slices.Clone(c.Unset), maps.Keys(c.Secrets)))
	secrets.Variables = merged(secrets.Variables, c.Secrets, slices.AppendSeq(slices.Clone(c.Unset), maps.Keys(c.Variables)))
	return s.check(*secrets)
}

func setIfGiven[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}

func merged(old, set map[string]string, without []string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, old)
	maps.DeleteFunc(all, func(name, _ string) bool { return slices.Contains(without, name) })
	maps.Copy(all, set)
	return all
}

// Remove deletes a connector with its secrets and rules, and withdraws its cards.
// The connector ends once its running calls have.
func (cs *Connectors) Remove(ctx context.Context, who org.Actor, name string) error {
	if err := who.MustAdminister("remove a connector"); err != nil {
		return err
	}
	err := cs.change(ctx, name, func(tx *store.Tx, e *entry) error {
		for _, o := range e.tools {
			if err := cs.config.Withdraw(ctx, tx, o.Name, "An admin has removed the connector "+name+"."); err != nil {
				return err
			}
		}
		org.Announce(ctx, tx, who.Act("connector.removed", "", name, "Removed the connector "+name+"."))
		if err := on(tx).deleteTools(ctx, name); err != nil {
			return fmt.Errorf("deleting the tools of the connector %s: %w", name, err)
		}
		if err := on(tx).deleteConnector(ctx, name); err != nil {
			return fmt.Errorf("deleting the connector %s: %w", name, err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	_ = os.Remove(filepath.Join(cs.config.Dir, name)) // it stays if the connector left files there
	return nil
}

// Check has a connector list its tools now, after a restart if asked. How that went is in the result.
func (cs *Connectors) Check(ctx context.Context, who org.Actor, name string, restart bool) (Info, error) {
	if err := cs.permit(ctx, who, "check a connector"); err != nil {
		return Info{}, err
	}
	e, err := cs.find(name)
	if err != nil {
		return Info{}, err
	}
	if _, err := ask(ctx, cs, cs.routes.check, e.Connector, checkRequest{name, restart}); err != nil {
		return Info{}, err
	}
	return cs.Get(ctx, who, name)
}

type checkRequest struct {
	Connector string
	Restart   bool
}

func (cs *Connectors) checkHere(ctx context.Context, c checkRequest) (peer.None, error) {
	e, err := cs.hosted(ctx, c.Connector)
	if err != nil {
		return peer.None{}, err
	}
	if c.Restart {
		e.pool.retireAll()
	}
	waiting, cancel := context.WithTimeoutCause(ctx, checkWait, fmt.Errorf("it has not answered within %v", checkWait))
	defer cancel()
	_, failure := e.pool.list(waiting)
	if ctx.Err() == nil { // if the admin has left, that says nothing of the connector
		e.pool.noteOutcome(failure)
	}
	return peer.None{}, nil
}
