package wire

import "time"

// Settings hold for the whole organisation.
type Settings struct {
	LooserLevels  *bool    `json:"looser_levels,omitempty" doc:"Only for the owner"`
	DefaultLevel  string   `json:"default_level"`
	DefaultModel  string   `json:"default_model"`
	Effort        string   `json:"effort" doc:"How hard models reason; empty for each model's own default"`
	Hosts         []string `json:"hosts" doc:"The private hosts that fetch_url may reach"`
	SearchURL     string   `json:"search_url" doc:"The SearXNG that web_search uses"`
	RequireGrants bool     `json:"require_grants"`
	FeaturesOff   []string `json:"features_off"`
	ActiveTasks   int      `json:"active_tasks" doc:"How many each person may have"`
	AuditDays     int      `json:"audit_days" doc:"How long audit entries keep their details, or 0 for ever"`
	Versions      Versions `json:"versions"`
}

// A SettingsChange sets the fields that it holds.
type SettingsChange struct {
	LooserLevels *bool   `json:"looser_levels,omitempty"`
	DefaultLevel *string `json:"default_level,omitempty"`
	DefaultModel *string `json:"default_model,omitempty"`

	Effort *string `json:"effort,omitempty" doc:"none, minimal, low, medium, high, xhigh or max; default or empty for each model's own"`

	Hosts         *[]string `json:"hosts,omitempty"`
	SearchURL     *string   `json:"search_url,omitempty"`
	RequireGrants *bool     `json:"require_grants,omitempty"`
	FeaturesOff   *[]string `json:"features_off,omitempty" doc:"Replaces the list"`
	ActiveTasks   *int      `json:"active_tasks,omitempty"`
	AuditDays     *int      `json:"audit_days,omitempty"`
	Versions      Versions  `json:"versions,omitzero"`
}

// An Actor is whom a credential stands for.
type Actor struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Email string `json:"email,omitempty"`
	Role  string `json:"role"`
	Agent bool   `json:"agent" doc:"An agent working for the person, which can never decide a card"`
}

// A Credential is a session or a token.
type Credential struct {
	ID        string    `json:"id"`
	Kind      string    `json:"kind" doc:"session, local, token or agent"`
	Name      string    `json:"name"`
	Secret    string    `json:"secret,omitempty" doc:"Only when it is made"`
	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
}

// A NewToken makes a token.
type NewToken struct {
	Name string `json:"name"`
	Kind string `json:"kind" enum:"token,agent"`
}

// A Link signs one browser in, once.
type Link struct {
	URL       string    `json:"url"`
	ExpiresAt time.Time `json:"expires_at"`
}
