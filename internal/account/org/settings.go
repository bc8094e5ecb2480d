package org

import (
	"cmp"
	"context"
	"database/sql/driver"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/lib/model"
	"remit/internal/lib/netguard"
	"remit/internal/storage/audit"
	"remit/internal/storage/feed"
	"remit/internal/storage/store"
)

// Settings hold for the whole organisation.
type Settings struct {
	// LooserLevels is the owner's switch. While it is off, ask binds everyone.
	LooserLevels bool `json:"looser_levels"`
	// DefaultLevel is what a new workspace gets.
	DefaultLevel policy.Level `json:"default_level"`
	// DefaultModel is PROVIDER/MODEL, or empty.
	DefaultModel string `json:"default_model,omitempty"`
	// Effort is how hard models reason in a conversation that does not say, or empty for each model's own.
	Effort model.Effort `json:"effort,omitempty"`
	// Hosts are the private hosts, addresses and ranges that fetch_url may reach.
	Hosts []string `json:"hosts,omitempty"`
	// SearchURL is the address of a SearXNG, for web_search.
	SearchURL string `json:"search_url,omitempty"`
	// RequireGrants has every call confirmed by hand in a conversation without a grant.
	RequireGrants bool `json:"require_grants,omitempty"`
	// Off lists the features that are turned off.
	Off []Feature `json:"off,omitempty"`
	// TaskLimit is nil until an admin sets it; ActiveTasks fills it in.
	TaskLimit *int `json:"active_tasks,omitempty"`
	// AuditDays is how long audit entries keep their details, or 0 for ever.
	AuditDays int `json:"audit_days,omitempty"`
	// Protection is for admins' eyes only.
	Protection Protection `json:"protection,omitzero"`
	// Kept holds what an admin has chosen; Versions fills in the rest.
	Kept Versions `json:"versions,omitzero"`
}

// The limits on limits. The audit log keeps at least the week that "What if" replays.
const (
	defaultActiveTasks = 10
	MaxActiveTasks     = 10_000
	minAuditDays       = 7
	maxAuditDays       = 36_500
)

// ActiveTasks is how many active tasks each person may have. It may be 0.
func (s Settings) ActiveTasks() int { return *cmp.Or(s.TaskLimit, new(defaultActiveTasks)) }

// Versions bound what undo keeps of each workspace.
type Versions struct {
	KeepDays   int `json:"keep_days"`
	BudgetMiB  int `json:"budget_mib"`
	MaxFileMiB int `json:"max_file_mib"` // a larger file is not covered
}

// Versions returns the bounds in force.
func (s Settings) Versions() Versions {
	return Versions{
		KeepDays:   cmp.Or(s.Kept.KeepDays, 30),
		BudgetMiB:  cmp.Or(s.Kept.BudgetMiB, 20<<10),
		MaxFileMiB: cmp.Or(s.Kept.MaxFileMiB, 1<<10),
	}
}

// update takes the bounds that are not 0.
func (v *Versions) update(to Versions) error {
	for _, n := range []int{to.KeepDays, to.BudgetMiB, to.MaxFileMiB} {
		if n < 0 || n > 1<<30 || to.KeepDays > 3650 {
			return fault.Invalid("versions are kept from 1 to 3650 days, and sizes are whole MiB from 1 on")
		}
	}
	*v = Versions{cmp.Or(to.KeepDays, v.KeepDays), cmp.Or(to.BudgetMiB, v.BudgetMiB), cmp.Or(to.MaxFileMiB, v.MaxFileMiB)}
	return nil
}

// Value implements driver.Valuer.
func (s Settings) Value() (driver.Value, error) { return store.JSONValue(s) }

// Scan implements sql.Scanner.
func (s *Settings) Scan(column any) error { return store.ScanJSON(column, s) }

// Ceiling is the loosest level that the organisation permits.
func (s Settings) Ceiling() policy.Level {
	if s.LooserLevels {
		return policy.LevelFull
	}
	return policy.LevelAsk
}

// ReadSettings returns the settings. They hold no secret.
func ReadSettings(ctx context.Context, q store.Querier) (Settings, error) {
	s, err := on(q).getSettings(ctx)
	if err != nil {
		return Settings{}, fmt.Errorf("reading the organisation's settings: %w", err)
	}
	return s, nil
}

// Settings returns the settings, which everyone who is signed in may see. The owner's switch is off for all others.
func (o *Org) Settings(ctx context.Context, who Actor) (Settings, error) {
	s, err := ReadSettings(ctx, o.db.Read)
	if err != nil {
		return Settings{}, err
	}
	s.LooserLevels = s.LooserLevels && who.SeesSwitch()
	return s, nil
}

// SeesSwitch reports whether the actor may see and set whether looser levels may be used.
func (a Actor) SeesSwitch() bool { return a.Human && a.Role == Owner }

// A Change sets the settings that are not nil.
type Change struct {
	LooserLevels  *bool
	DefaultLevel  *policy.Level
	DefaultModel  *string
	Effort        *string
	Hosts         *[]string
	SearchURL     *string
	RequireGrants *bool
	Off           *[]Feature
	ActiveTasks   *int
	AuditDays     *int
	Versions      Versions // those that are not 0
}

// Configure changes the settings, for an admin. Only the owner turns the switch for looser levels.
func Configure(ctx context.Context, tx *store.Tx, who Actor, c Change) error {
	if err := who.MustAdminister("change the organisation's settings"); err != nil {
		return err
	}
	s, err := on(tx).lockSettings(ctx)
	if err != nil {
		return fmt.Errorf("locking the settings: %w", err)
	}
	if c.LooserLevels != nil && !who.SeesSwitch() {
		return fault.Forbidden("owner_required", "only the owner decides whether looser levels may be used")
	}
	before := s
	if c.LooserLevels != nil {
		s.LooserLevels = *c.LooserLevels
	}
	if err := c.setDefaults(&s); err != nil {
		return err
	}
	if err := c.setNetwork(&s); err != nil {
		return err
	}
	if err := c.setLimits(&s); err != nil {
		return err
	}
	summary := s.changesFrom(before)
	logged := s
	logged.Protection.Patterns = nil
	audit.RecordWith(ctx, tx, who.Act("organisation.configured", "", "", summary), logged)
	feed.Append(ctx, tx, feed.Event{Kind: feed.Settings})
	return on(tx).setSettings(ctx, s)
}

// changesFrom words a change for the audit log.
func (s Settings) changesFrom(old Settings) string {
	var words []string
	switch {
	case s.LooserLevels && !old.LooserLevels:
		words = append(words, "Permitted levels looser than ask.")
	case old.LooserLevels && !s.LooserLevels:
		words = append(words, "Bound everyone to the level ask.")
	}
	shown := func(s Settings) []string {
		return []string{
			fmt.Sprint("the default level to ", s.DefaultLevel),
			fmt.Sprintf("the default model to %q", s.DefaultModel),
			fmt.Sprint("the private hosts to ", s.Hosts),
			fmt.Sprint("“require grants” to ", s.RequireGrants),
			fmt.Sprint("the features that are off to ", s.Off),
			fmt.Sprint("the limit on tasks to ", s.ActiveTasks()),
			fmt.Sprint("the audit log's days to ", s.AuditDays),
			fmt.Sprintf("the versions kept to %+v", s.Versions()),
			fmt.Sprintf("the search engine to %q", s.SearchURL),
			fmt.Sprint("the reasoning effort to ", cmp.Or(s.Effort, "each model's own")),
		}
	}
	for _, now := range shown(s) {
		if !slices.Contains(shown(old), now) {
			words = append(words, "Set "+now+".")
		}
	}
	return cmp.Or(strings.Join(words, " "), "Saved the organisation's settings.")
}

func (c Change) setDefaults(s *Settings) (err error) {
	if c.DefaultLevel != nil {
		s.DefaultLevel, err = policy.ParseLevel(string(*c.DefaultLevel))
		if err != nil {
			return fault.Invalid("%v", err)
		}
	}
	if c.DefaultModel != nil {
		s.DefaultModel = strings.TrimSpace(*c.DefaultModel)
		if s.DefaultModel != "" {
			if _, _, err := SplitModel(s.DefaultModel); err != nil {
				return err
			}
		}
	}
	if c.Effort != nil {
		s.Effort, err = ParseEffort(*c.Effort)
		if err != nil {
			return err
		}
	}
	return nil
}

func (c Change) setNetwork(s *Settings) error {
	if c.SearchURL != nil {
		s.SearchURL = strings.TrimSpace(*c.SearchURL)
		if s.SearchURL != "" && !isWebAddress(s.SearchURL) {
			return fault.Invalid("the search engine's address starts with http:// or https://, and holds no password")
		}
	}
	if c.Hosts != nil {
		if _, err := netguard.Parse(*c.Hosts); err != nil {
			return fault.Invalid("%v", err)
		}
		s.Hosts = *c.Hosts
	}
	return nil
}

func isWebAddress(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Host != "" && u.User == nil && (u.Scheme == "http" || u.Scheme == "https")
}

func (c Change) setLimits(s *Settings) error {
	if err := s.Kept.update(c.Versions); err != nil {
		return err
	}
	if c.RequireGrants != nil {
		s.RequireGrants = *c.RequireGrants
	}
	if c.Off != nil {
		for _, f := range *c.Off {
			if !slices.Contains(Features, f) {
				return fault.Invalid("%q is not a feature", f).WithHint("The features are %s.", listed(Features))
			}
		}
		s.Off = slices.DeleteFunc(slices.Clone(Features), func(f Feature) bool { return !slices.Contains(*c.Off, f) })
	}
	if n := c.ActiveTasks; n != nil {
		if *n < 0 || *n > MaxActiveTasks {
			return fault.Invalid("the limit on active tasks is from 0 to %d", MaxActiveTasks)
		}
		s.TaskLimit = n
	}
	if n := c.AuditDays; n != nil {
		if *n != 0 && (*n < minAuditDays || *n > maxAuditDays) {
			return fault.Invalid("the audit log keeps its details from %d to %d days, or 0 for ever", minAuditDays, maxAuditDays)
		}
		s.AuditDays = *n
	}
	return nil
}

func listed[T ~string](names []T) string {
	words := make([]string, len(names))
	for i, name := range names {
		words[i] = string(name)
	}
	return strings.Join(words, ", ")
}
