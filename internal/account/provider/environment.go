package provider

import (
	"cmp"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"

	"remit/internal/account/org"
	"remit/internal/lib/fault"
)

// An Environment sets up models without any setting. It holds "model", the default, and for a known provider
// NAME_key and NAME_base_url. It is never stored.
type Environment map[string]string

const modelField = "model"

func (k Known) keyField() string     { return k.Name + "_key" }
func (k Known) addressField() string { return k.Name + "_base_url" }

// variables returns, for each field of an Environment, the variable that sets it.
func variables() map[string]string {
	byField := map[string]string{modelField: "REMIT_MODEL"}
	for _, k := range AllKnown {
		byField[k.addressField()] = k.AddressVariable
		if k.KeyVariable != "" {
			byField[k.keyField()] = k.KeyVariable
		}
	}
	return byField
}

// ReadEnvironment reads the variables through getenv.
func ReadEnvironment(getenv func(string) string) Environment {
	env := Environment{}
	for field, variable := range variables() {
		if value := strings.TrimSpace(getenv(variable)); value != "" {
			env[field] = value
		}
	}
	return env
}

// setsUp reports whether it sets up that provider. OpenAI's format is also spoken by servers that need no key.
func (e Environment) setsUp(k Known) bool {
	keyless := k.Name == "openai" || k.Name == Ollama
	return e[k.keyField()] != "" || (keyless && e[k.addressField()] != "")
}

// First returns the first provider that it sets up, or "".
func (e Environment) First() string {
	if i := slices.IndexFunc(AllKnown, e.setsUp); i >= 0 {
		return AllKnown[i].Name
	}
	return ""
}

// with returns the environment with what newer sets. A key and its address are replaced
// together, so that a key never goes to an address that it was not set with.
func (e Environment) with(newer Environment) Environment {
	out := Environment{}
	maps.Copy(out, e)
	out[modelField] = cmp.Or(newer[modelField], e[modelField])
	for _, k := range AllKnown {
		if newer.setsUp(k) {
			out[k.keyField()], out[k.addressField()] = newer[k.keyField()], newer[k.addressField()]
		}
	}
	return out
}

// Offer takes over the variables of an admin's command line, which may be newer than the server's.
func (ps *Providers) Offer(who org.Actor, env Environment) error {
	if err := who.MustAdminister("set up a provider"); err != nil {
		return err
	}
	known := variables()
	for field := range env {
		if known[field] == "" {
			return fault.Invalid("%q sets up no provider", field).WithHint("Use model, or a known provider's name with _key or _base_url.")
		}
	}
	ps.mu.Lock()
	defer ps.mu.Unlock()
	ps.env = ps.env.with(env)
	return nil
}

func (ps *Providers) environment() Environment {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	return ps.env
}

// find returns a provider that is not stored. Ollama needs no variable, since it has a usual address.
func (e Environment) find(name string) (account, error) {
	unset := fault.Conflict("no_provider", "the provider %q is not set up", name)
	k, ok := knownAs(name)
	switch {
	case !ok:
		return account{}, unset.WithHint("Add it under Settings. `remit model list` names the models that you can use.")
	case k.Name == Ollama:
		return account{Provider: Provider{Name: name, Format: k.Format, BaseURL: ollamaAddress(e[k.addressField()])}}, nil
	case !e.setsUp(k):
		return account{}, unset.WithHint("Set %s, or add it under Settings.", k.KeyVariable)
	}
	address := strings.TrimRight(cmp.Or(e[k.addressField()], k.Address), "/")
	return account{Provider{Name: name, Format: k.Format, BaseURL: address}, e[k.keyField()]}, nil
}

// ollamaAddress reads OLLAMA_HOST, in which the scheme, the host and the port may each be missing.
func ollamaAddress(host string) string {
	hasScheme := strings.Contains(host, "://")
	if !hasScheme {
		host = "http://" + host
	}
	address, err := url.Parse(host)
	if err != nil {
		return host // which the client refuses, with the reason
	}
	name, port := address.Hostname(), address.Port()
	if name == "" || net.ParseIP(name).IsUnspecified() { // the variable also says where the server listens
		name = "127.0.0.1"
	}
	if port != "" || !hasScheme {
		address.Host = net.JoinHostPort(name, cmp.Or(port, ollamaPort))
	}
	return strings.TrimSuffix(strings.TrimRight(address.String(), "/"), "/v1") + "/v1"
}
