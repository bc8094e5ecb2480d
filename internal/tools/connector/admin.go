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
	return cmp.Or(org.MustHave(ctx, cs.config.DB.Read, org.Connectors), cs.Refresh(ctx))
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
	l := cs.newLink(c)
	var listed []definition
	if !s.OAuth {
		listed, err = l.list(ctx)
	}
	if err == nil {
		err = cs.store(ctx, who, l, listed)
	} else {
		err = unreachable(name, err, "It was not added.")
	}
	if err != nil {
		l.close()
		return Info{}, err
	}
	if host, _ := cs.host(ctx, c); presets[s.Preset].PerWorkspace || host != cs.config.DB.Self() {
		l.retireAll() // it was started for no workspace, or on another replica than its calls go to
	}
	return cs.Get(ctx, who, name)
}

func (cs *Connectors) newConnector(name string, s Setup, secrets Secrets) (Connector, error) {
	preset, known := presets[s.Preset]
	switch {
	case !connectorName.MatchString(name):
		return Connector{}, fault.Invalid("%.50q is not a connector's name", name).WithHint("Use up to 32 small letters, digits, - and _, and start with a letter.")
	case s.Preset != "" && !known:
		return Connector{}, fault.Invalid("%.50q is not a preset: use %s", s.Preset, strings.Join(slices.Sorted(maps.Keys(presets)), ", "))
	case len(s.Command) == 0 && s.URL == "":
		s.Command = preset.Command
	}
	s.URL, s.Environment, s.Timeout = strings.TrimSpace(s.URL), cmp.Or(s.Environment, policy.Dev), cmp.Or(s.Timeout, DefaultTimeout)
	secrets.Token = bareToken(secrets.Token)
	c := Connector{Name: name, Setup: s, CreatedAt: store.Now()}
	c.seal(cs.config.Vault, secrets)
	return c, cmp.Or(s.check(secrets), cs.mustBeFree(name))
}

// bareToken takes a token as people paste it.
func bareToken(token string) string {
	return strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(token), "Bearer "))
}

func (cs *Connectors) mustBeFree(name string) error {
	if _, missing := cs.find(name); missing == nil {
		return fault.Conflict("name_taken", "there is a connector %q already", name).WithHint("Choose another name, or change or remove that one.")
	}
	return nil
}

func (cs *Connectors) store(ctx context.Context, who org.Actor, l *link, listed []definition) error {
	return cs.revise(ctx, l.Name, func(tx *store.Tx) (*link, error) {
		if err := cs.mustBeFree(l.Name); err != nil {
			return nil, err
		}
		org.Announce(ctx, tx, who.Act("connector.added", "", l.Name, "Added the connector "+l.Name+". "+l.Setup.summary()))
		if err := on(tx).putConnector(ctx, putConnectorParams(l.Connector)); err != nil || l.Setup.OAuth {
			return l, err
		}
		return l, cs.record(ctx, tx, &entry{Connector: l.Connector}, listed)
	})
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

func unreachable(name string, err error, hint string) error {
	return fault.New(http.StatusBadGateway, "connector_failed", "the connector %s does not work: %v", name, err).WithHint("%s", hint)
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
		return on(tx).putConnector(ctx, putConnectorParams(c))
	})
	if err != nil {
		return Info{}, err
	}
	return cs.Get(ctx, who, name)
}

func (c Change) apply(s *Setup, secrets *Secrets) (err error) {
	if c.Price != nil {
		s.Price, err = ParsePrice(*c.Price)
		if err != nil {
			return err
		}
	}
	if c.Command != nil {
		s.Command = c.Command
	}
	s.Path, s.Environment = *cmp.Or(c.Path, &s.Path), *cmp.Or(c.Environment, &s.Environment)
	s.Trusted, s.Timeout = *cmp.Or(c.Trusted, &s.Trusted), *cmp.Or(c.Timeout, &s.Timeout)
	secrets.Token = bareToken(*cmp.Or(c.Token, &secrets.Token))
	for _, name := range c.Unset {
		if _, ok := s.variables(*secrets)[name]; !ok {
			return fault.NotFound("variable", name)
		}
	}
	s.Variables = merged(s.Variables, c.Variables, slices.AppendSeq(slices.Clone(c.Unset), maps.Keys(c.Secrets)))
	secrets.Variables = merged(secrets.Variables, c.Secrets, slices.AppendSeq(slices.Clone(c.Unset), maps.Keys(c.Variables)))
	return s.check(*secrets)
}

func merged(old, set map[string]string, without []string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, old)
	maps.DeleteFunc(all, func(name, _ string) bool { return slices.Contains(without, name) })
	maps.Copy(all, set)
	return all
}

// Remove deletes a connector with its secrets and rules, withdraws its cards, and ends it once its running calls have ended.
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
		return cmp.Or(on(tx).deleteTools(ctx, name), on(tx).deleteConnector(ctx, name))
	})
	if err == nil {
		_ = os.Remove(filepath.Join(cs.config.Dir, name)) // it stays if the connector left files there
	}
	return err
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
	if _, err := ask(ctx, cs, cs.routes.check, e.Connector, checking{name, restart}); err != nil {
		return Info{}, err
	}
	return cs.Get(ctx, who, name)
}

type checking struct {
	Connector string
	Restart   bool
}

func (cs *Connectors) checkHere(ctx context.Context, c checking) (peer.None, error) {
	e, err := cs.hosted(ctx, c.Connector)
	if err != nil {
		return peer.None{}, err
	}
	if c.Restart {
		e.link.retireAll()
	}
	waiting, cancel := context.WithTimeoutCause(ctx, checkWait, fmt.Errorf("it has not answered within %v", checkWait))
	defer cancel()
	if _, err := e.link.list(waiting); ctx.Err() == nil {
		e.link.note(err)
	}
	return peer.None{}, nil
}
