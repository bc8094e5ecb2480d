package org

import (
	"context"
	"slices"

	"remit/internal/lib/fault"
	"remit/internal/storage/store"
)

// A Feature is something that an admin can turn off for everyone.
type Feature string

// The features.
const (
	Commands       Feature = "commands"
	Web            Feature = "web"
	SubAgents      Feature = "sub_agents"
	Attachments    Feature = "attachments"
	Sharing        Feature = "sharing"
	Tokens         Feature = "tokens"
	Connectors     Feature = "connectors"
	ExternalAgents Feature = "external_agents"
)

// Features lists every feature.
var Features = []Feature{Commands, Web, SubAgents, Attachments, Sharing, Tokens, Connectors, ExternalAgents}

var featureLabels = map[Feature]string{
	Commands: "Commands", Web: "Fetching from the web", SubAgents: "Sub-agents", Attachments: "Attachments",
	Sharing: "Sharing workspaces", Tokens: "API tokens", Connectors: "Connectors", ExternalAgents: "External agents",
}

// Label names the feature for people.
func (f Feature) Label() string { return featureLabels[f] }

// Has reports whether the feature is on.
func (s Settings) Has(f Feature) bool { return !slices.Contains(s.Off, f) }

// MustHave refuses the use of a feature that is off, and says whom to ask.
func MustHave(ctx context.Context, q store.Querier, f Feature) error {
	s, err := ReadSettings(ctx, q)
	if err != nil {
		return err
	}
	if s.Has(f) {
		return nil
	}
	owner, err := readOwner(ctx, q)
	if err != nil {
		return err
	}
	return fault.Forbidden("feature_disabled", "the feature “%s” is turned off", f.Label()).WithHint("Ask %s or another admin.", owner.Name)
}
