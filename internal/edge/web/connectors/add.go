package connectors

import (
	"strings"

	"remit/internal/decide/policy"
	"remit/internal/edge/web/ui"
	"remit/internal/lib/fault"
	"remit/internal/tools/connector"
)

// A connectorKind is one way to add a connector: a preset, a command or an address.
type connectorKind struct {
	connector.Preset
	Key string
}

func connectorKinds() []connectorKind {
	kinds := []connectorKind{
		{
			Key: "command",
			Preset: connector.Preset{
				Label:   "Command",
				Summary: "An MCP server that Remit starts on its own machine, with your rights and outside the sandbox.",
			},
		},
		{
			Key:    "address",
			Preset: connector.Preset{Label: "Address", Summary: "An MCP server that speaks streamable HTTP."},
		},
	}
	for _, p := range connector.Presets() {
		kinds = append(kinds, connectorKind{Key: p.Name, Preset: p})
	}
	return kinds
}

func (p pages) add(r ui.Request) error {
	setup, err := readSetup(r)
	if err != nil {
		return err
	}
	secretVariables, err := namedValues(r, "secrets")
	if err != nil {
		return err
	}
	setup.Price, err = connector.ParsePrice(r.Trimmed("price"))
	if err != nil {
		return err
	}
	secrets := connector.Secrets{
		Token:        r.Trimmed("token"),
		ClientSecret: r.Trimmed("client_secret"),
		Variables:    secretVariables,
	}

	info, err := p.connectors.Add(r.Context(), r.Who, strings.ToLower(r.Trimmed("name")), setup, secrets)
	if err != nil {
		return err
	}
	return r.Redirect("/settings/connectors/" + info.Name)
}

// readSetup reads how a new connector is reached.
func readSetup(r ui.Request) (connector.Setup, error) {
	command, err := connector.SplitCommand(r.Trimmed("command"))
	if err != nil {
		return connector.Setup{}, err
	}
	variables, err := namedValues(r, "variables")
	if err != nil {
		return connector.Setup{}, err
	}
	return connector.Setup{
		Command:     command,
		Dir:         r.Trimmed("dir"),
		Variables:   variables,
		URL:         r.Trimmed("url"),
		OAuth:       r.Ticked("oauth") || r.Trimmed("client_id") != "",
		ClientID:    r.Trimmed("client_id"),
		Preset:      r.Trimmed("preset"),
		Environment: policy.Environment(r.Trimmed("environment")),
		Trusted:     r.Ticked("trusted"),
	}, nil
}

// namedValues reads a text box of NAME=VALUE lines, as they are pasted from a shell or a .env file.
func namedValues(r ui.Request, field string) (map[string]string, error) {
	values := map[string]string{}
	for i, line := range r.Lines(field) {
		line = strings.TrimPrefix(line, "\uFEFF")
		line = strings.TrimPrefix(line, "export ")
		if strings.HasPrefix(line, "#") {
			continue
		}
		name, value, ok := strings.Cut(line, "=")
		if !ok {
			return nil, fault.Invalid("line %d of the %s is not NAME=VALUE", i+1, field)
		}
		values[strings.TrimSpace(name)] = unquoted(strings.TrimSpace(value))
	}
	return values, nil
}

// unquoted takes one pair of single or double quotes off a value.
func unquoted(value string) string {
	if len(value) < 2 {
		return value
	}
	first, last := value[0], value[len(value)-1]
	isQuote := first == '"' || first == '\''
	if isQuote && first == last {
		return value[1 : len(value)-1]
	}
	return value
}
