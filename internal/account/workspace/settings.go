package workspace

import (
	"cmp"
	"context"
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"

	"remit/internal/account/org"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
)

// The limits on a turn's calls.
const (
	usualCalls = 40
	// commandCalls is for a turn that can run commands: a real coding task averages 39.
	commandCalls = 200
	MostCalls    = 10_000
)

// Settings are what a workspace's owner can change, besides its level.
type Settings struct {
	Name string `json:"name"`
	// Folders are the real paths that count as the workspace. Commands start in the first.
	Folders []string `json:"folders"`
	// WarnCalls and MaxCalls bound a turn; 0 means the default.
	WarnCalls int  `json:"warn_calls,omitempty"`
	MaxCalls  int  `json:"max_calls,omitempty"`
	NoNetwork bool `json:"no_network,omitempty"`
	// DeleteScratch lets an agent delete, unasked, what it created in its conversation and nobody has changed since.
	DeleteScratch bool `json:"delete_scratch,omitempty"`
	// RequireGrants has every call confirmed by hand in a conversation without a grant.
	RequireGrants bool `json:"require_grants,omitempty"`
}

// Value implements driver.Valuer.
func (s Settings) Value() (driver.Value, error) { return store.JSONValue(s) }

// Scan implements sql.Scanner.
func (s *Settings) Scan(column any) error { return store.ScanJSON(column, s) }

// CallLimits returns at how many calls a turn warns, and how many it may make.
// Where none are set, a turn that can run commands gets more.
func (s Settings) CallLimits(commands bool) (warn, most int) {
	most = cmp.Or(s.MaxCalls, usualCalls)
	if commands {
		most = cmp.Or(s.MaxCalls, commandCalls)
	}
	if s.WarnCalls > 0 && s.WarnCalls < most {
		return s.WarnCalls, most
	}
	return most / 2, most
}

// A Change sets the settings that are not nil.
type Change struct {
	Name          *string
	Folders       *[]string
	WarnCalls     *int
	MaxCalls      *int
	NoNetwork     *bool
	DeleteScratch *bool
	RequireGrants *bool
}

// Configure changes a workspace's settings. Its folders and network bite at the
// next call, and its limits at the next turn.
func (ws *Workspaces) Configure(ctx context.Context, who org.Actor, id string, c Change) (w Workspace, err error) {
	err = ws.db.Write(ctx, func(tx *store.Tx) error {
		w, err = lock(ctx, tx, who, id, "change a workspace's settings")
		if err != nil {
			return err
		}
		s := &w.Settings
		set(&s.Name, c.Name)
		set(&s.WarnCalls, c.WarnCalls)
		set(&s.MaxCalls, c.MaxCalls)
		set(&s.NoNetwork, c.NoNetwork)
		set(&s.DeleteScratch, c.DeleteScratch)
		set(&s.RequireGrants, c.RequireGrants)
		s.Name = tidyName(s.Name)
		if c.Folders != nil && !slices.Equal(*c.Folders, s.Folders) {
			s.Folders, err = ws.admitAll(ctx, tx, who, w, *c.Folders)
			if err != nil {
				return err
			}
		}
		if err := s.check(); err != nil {
			return err
		}
		announce(ctx, tx, who.Act("workspace.configured", id, id, s.summary()))
		return save(ctx, tx, w)
	})
	return w, err
}

// summary words the settings for the audit log.
func (s Settings) summary() string {
	warn, most := s.CallLimits(true)
	return fmt.Sprintf("Changed the settings of %s: folders %s; warns at %d calls and stops at %d; "+
		"network off: %t; deletes its scratch files unasked: %t; requires grants: %t.",
		s.Name, strings.Join(s.Folders, ", "), warn, most, s.NoNetwork, s.DeleteScratch, s.RequireGrants)
}

func (s Settings) check() error {
	_, most := s.CallLimits(true)
	switch {
	case s.Name == "":
		return fault.Invalid("a workspace needs a name")
	case len(s.Folders) == 0:
		return fault.Invalid("a workspace needs at least one folder")
	case s.MaxCalls < 0 || s.MaxCalls > MostCalls:
		return fault.Invalid("the limit on calls must be from 1 to %d, or 0 for the default", MostCalls)
	case s.WarnCalls < 0 || s.WarnCalls >= most:
		return fault.Invalid("the warning must come before the limit of %d calls", most)
	}
	return nil
}

// admitAll checks the folders that are new to the workspace. Only an admin may add any.
func (ws *Workspaces) admitAll(ctx context.Context, q store.Querier, who org.Actor, w Workspace, paths []string) ([]string, error) {
	var folders []string
	for _, folder := range paths {
		if !slices.Contains(w.Settings.Folders, folder) {
			if err := who.MustAdminister("attach a folder of the server"); err != nil {
				return nil, err
			}
			resolved, err := RealFolder(ws.machine.Expand(folder))
			if err != nil {
				return nil, err
			}
			if err := ws.admit(ctx, q, who, w.ID, resolved); err != nil {
				return nil, err
			}
			folder = resolved
		}
		if !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	return folders, nil
}

func tidyName(name string) string { return text.Shorten(text.Storable(name), 100) }

func set[T any](setting, to *T) {
	if to != nil {
		*setting = *to
	}
}
