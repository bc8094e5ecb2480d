package connector

import (
	"crypto/sha256"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/lib/money"
	"remit/internal/lib/text"
	"remit/internal/lib/vault"
	"remit/internal/storage/store"
)

// A Setup says how to reach a connector, and how far it is trusted. It holds no secret.
type Setup struct {
	// Command is a program and its arguments. It runs in Dir, and Path is its PATH; both may be empty.
	Command []string `json:"command,omitempty"`
	Dir     string   `json:"dir,omitempty"`
	Path    string   `json:"path,omitempty"`
	// URL is the address of a connector that has no command.
	URL      string `json:"url,omitempty"`
	OAuth    bool   `json:"oauth,omitempty"`
	ClientID string `json:"client_id,omitempty"` // empty if Remit registers itself

	// Variables are a command's environment, or the headers of a request.
	Variables   map[string]string  `json:"variables,omitempty"`
	Preset      string             `json:"preset,omitempty"`
	Environment policy.Environment `json:"environment"`
	// Trusted means that a tool which says it only reads is believed.
	Trusted bool `json:"trusted,omitempty"`
	// Price is that of a call to which no rule gives one. It is nil if nobody has set it.
	Price *money.Amount `json:"price,omitempty"`
	// Timeout is how many seconds a call may take.
	Timeout int `json:"timeout"`
}

// Value implements driver.Valuer.
func (s Setup) Value() (driver.Value, error) { return store.JSONValue(s) }

// Scan implements sql.Scanner.
func (s *Setup) Scan(column any) error { return store.ScanJSON(column, s) }

// Secrets are stored encrypted, and never shown again.
type Secrets struct {
	Token        string            `json:"token,omitempty"`
	ClientSecret string            `json:"client_secret,omitempty"`
	Variables    map[string]string `json:"variables,omitempty"`
}

// The limits of a setup.
const (
	DefaultTimeout = 120
	maxTimeout     = int(time.Hour / time.Second) // a workspace's lease outlasts it
	maxSetup       = 128 << 10
)

var (
	connectorName = regexp.MustCompile(`^[a-z][a-z0-9_-]{0,31}$`)
	variableName  = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,127}$`)
)

func (s Setup) check(secrets Secrets) error {
	hasCommand := len(s.Command) > 0 && s.Command[0] != ""
	hasAddress := s.URL != ""
	if hasCommand == hasAddress {
		return fault.Invalid("a connector has either a command or an address")
	}
	if _, err := policy.ParseEnvironment(string(s.Environment)); err != nil {
		return fault.Invalid("%v", err)
	}
	if s.Timeout < 1 || s.Timeout > maxTimeout {
		return fault.Invalid("the time-out of a call must be from 1 second to 1 hour")
	}
	if len(encode(s))+len(encode(secrets)) > maxSetup {
		return fault.TooLarge("a connector's command, variables and secrets hold at most %d KiB", maxSetup>>10)
	}
	if hasAddress {
		return s.checkAddress(secrets)
	}
	return s.checkCommand(secrets)
}

func (s Setup) checkCommand(secrets Secrets) error {
	switch {
	case s.OAuth || s.ClientID != "" || secrets.Token != "" || secrets.ClientSecret != "":
		return fault.Invalid("a token and OAuth are for a connector with an address").
			WithHint("Give a command its key as a secret variable.")
	case s.Dir != "" && !filepath.IsAbs(s.Dir):
		return fault.Invalid("the folder %q is not an absolute path", s.Dir)
	case slices.ContainsFunc(append([]string{s.Dir, s.Path}, s.Command...), notText):
		return fault.Invalid("the command is not text")
	}
	return checkVariables(s.variables(secrets), "variable", variableName.MatchString, func(v string) bool { return !notText(v) })
}

func notText(s string) bool { return s != text.Storable(s) }

func isWebScheme(u *url.URL) bool { return u.Scheme == "http" || u.Scheme == "https" }

func (s Setup) checkAddress(secrets Secrets) error {
	u, err := url.Parse(s.URL)
	if err != nil || u.Host == "" || !isWebScheme(u) || u.User != nil {
		return fault.Invalid("the address must start with http:// or https://, and hold no password")
	}
	switch {
	case s.Preset != "" || s.Dir != "":
		return fault.Invalid("a preset and a folder are for a connector with a command")
	case s.OAuth && secrets.Token != "":
		return fault.Invalid("a connector has either a token or OAuth")
	case !s.OAuth && s.ClientID != "", s.ClientID == "" && secrets.ClientSecret != "":
		return fault.Invalid("a client's id is for OAuth, and its secret needs the id")
	case !httpguts.ValidHeaderFieldValue(secrets.Token):
		return fault.Invalid("the token must be one line of text")
	}
	return checkVariables(s.variables(secrets), "header", httpguts.ValidHeaderFieldName, httpguts.ValidHeaderFieldValue)
}

func checkVariables(all map[string]string, kind string, isName, isValue func(string) bool) error {
	for name, value := range all {
		if !isName(name) { // it is not repeated, since it may be a value that lacks its name
			return fault.Invalid("one of the names cannot be that of a %s", kind).
				WithHint("Write each as NAME=VALUE, with no space in the name.")
		}
		if !isValue(value) {
			return fault.Invalid("the value of %s cannot be that of a %s", name, kind)
		}
	}
	return nil
}

// variables returns the plain variables and the secret ones together.
func (s Setup) variables(secrets Secrets) map[string]string {
	all := map[string]string{}
	maps.Copy(all, s.Variables)
	maps.Copy(all, secrets.Variables)
	return all
}

// Where returns the command or the address for people, without the address's query, which may hold a key.
func (s Setup) Where() string {
	if s.URL == "" {
		return JoinCommand(s.Command)
	}
	address, _, _ := strings.Cut(s.URL, "?")
	return address
}

// origin identifies the server that a connector leads to.
func (c Connector) origin() string {
	s := c.Setup
	s.Environment = ""
	s.Trusted = false
	s.Price = nil
	s.Timeout = 0
	return digest(encode(s), encode(c.CreatedAt))
}

// purpose ties a secret to its connector and address.
func (c Connector) purpose(kind string) string {
	return strings.Join([]string{"connector", kind, c.Name, c.Setup.URL}, " ")
}

func (c Connector) secrets(v *vault.Vault) (Secrets, error) {
	return unseal[Secrets](v, c.SealedSecrets, c.purpose("secrets"))
}

// unseal returns the zero value if nothing was sealed.
func unseal[T any](v *vault.Vault, sealed, purpose string) (T, error) {
	var value T
	if sealed == "" {
		return value, nil
	}
	plain, err := v.Open(sealed, purpose)
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal([]byte(plain), &value); err != nil {
		return value, fmt.Errorf("decoding what was sealed: %w", err)
	}
	return value, nil
}

func (c *Connector) seal(v *vault.Vault, s Secrets) {
	c.SealedSecrets = ""
	if s.Token != "" || s.ClientSecret != "" || len(s.Variables) > 0 {
		c.SealedSecrets = v.Seal(encode(s), c.purpose("secrets"))
	}
}

// encode is for values that JSON can always hold.
func encode[T any](value T) string {
	encoded, err := text.JSON(value)
	if err != nil {
		panic(err)
	}
	return encoded
}

func digest(parts ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))[:32]
}
