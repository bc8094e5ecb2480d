package connector

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"remit/internal/account/org"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/audit"
	"remit/internal/storage/store"
)

// storeListing stores what a pool has listed, if that is news and the pool is still its connector's.
func (cs *Connectors) storeListing(ctx context.Context, pl *pool, listed []definition) error {
	e, _ := cs.find(pl.Name)
	if e == nil || e.pool != pl {
		return nil
	}
	if !e.PinnedAt.IsZero() && len(e.differences(listed)) == 0 {
		return nil
	}
	return cs.change(ctx, pl.Name, func(tx *store.Tx, e *entry) error {
		if e.pool != pl {
			return nil
		}
		return cs.writeListing(ctx, tx, e, listed)
	})
}

// differences returns the rows that a listing changes, as they would become. A new one has no name yet.
func (e *entry) differences(listed []definition) []toolRow {
	var rows []toolRow
	known := map[string]toolRow{}
	for _, o := range e.tools {
		known[o.OwnName] = o.toolRow
	}
	for _, d := range listed {
		row := known[d.name]
		delete(known, d.name)
		if !same(row.Latest, d.json) {
			row.Connector = e.Name
			row.OwnName = d.name
			row.Latest = d.json
			rows = append(rows, row)
		}
	}
	for _, row := range known {
		if row.Latest != "" {
			row.Latest = ""
			rows = append(rows, row)
		}
	}
	return rows
}

// writeListing writes a listing. The first one is pinned. A tool that goes keeps
// its pin and its rules, so that it cannot shed them by coming back.
func (cs *Connectors) writeListing(ctx context.Context, tx *store.Tx, e *entry, listed []definition) error {
	taken, err := on(tx).listToolNames(ctx)
	if err != nil {
		return fmt.Errorf("listing the names of connectors' tools: %w", err)
	}
	taken = append(taken, cs.config.Reserved...)
	var names []string
	for _, row := range e.differences(listed) {
		if row.Name == "" {
			row.Name = freeName(e.Name, row.OwnName, taken)
			taken = append(taken, row.Name)
		}
		if e.PinnedAt.IsZero() {
			row.Pinned = row.Latest
		}
		if row.Latest == "" {
			if err := cs.config.Withdraw(ctx, tx, row.Name, "The connector "+e.Name+" no longer offers this tool."); err != nil {
				return err
			}
		}
		names = append(names, row.Name)
		if err := saveTool(ctx, tx, row); err != nil {
			return err
		}
	}

	if c := e.Connector; c.PinnedAt.IsZero() {
		c.PinnedAt = store.Now()
		return saveConnector(ctx, tx, c)
	}
	if len(names) > 0 {
		summary := "The connector " + e.Name + " added, changed or took away " + text.Shorten(strings.Join(names, ", "), 1000) + "."
		org.Announce(ctx, tx, audit.Act{Actor: audit.System, Action: "connector.tools_changed", Subject: e.Name, Summary: summary})
	}
	return nil
}

// saveTool stores a tool's row, or deletes it if it holds neither a definition nor a rule.
func saveTool(ctx context.Context, tx *store.Tx, row toolRow) error {
	if row.Latest == "" && row.Pinned == "" && len(row.Rules) == 0 {
		if err := on(tx).deleteTool(ctx, row.Name); err != nil {
			return fmt.Errorf("deleting the tool %s: %w", row.Name, err)
		}
		return nil
	}
	if err := on(tx).putTool(ctx, putToolParams(row)); err != nil {
		return fmt.Errorf("storing the tool %s: %w", row.Name, err)
	}
	return nil
}

// Every provider of models takes a tool's name of these characters and this length.
const maxName = 64

var notInName = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// freeName returns the name under which a connector's tool is offered.
func freeName(connector, own string, taken []string) string {
	plain := connector + "_" + notInName.ReplaceAllString(own, "_")
	name := plain[:min(len(plain), maxName)]
	for n := 2; slices.Contains(taken, name); n++ {
		suffix := "_" + strconv.Itoa(n)
		name = plain[:min(len(plain), maxName-len(suffix))] + suffix
	}
	return name
}

// Accept pins definitions: for each tool's name, the one with the digest that the admin saw. It is all or none.
func (cs *Connectors) Accept(ctx context.Context, who org.Actor, name string, seen map[string]string) error {
	if err := cs.permit(ctx, who, "accept a tool's definition"); err != nil {
		return err
	}
	return cs.change(ctx, name, func(tx *store.Tx, e *entry) error {
		for toolName, digest := range seen {
			o, err := e.tool(toolName)
			if err != nil {
				return err
			}
			if o.digest != digest {
				return fault.Conflict("stale", "%s has changed again since it was shown", o.Name).
					WithHint("Look at the difference once more.")
			}
			if !o.changed || o.Latest == "" {
				continue
			}
			row := o.toolRow
			row.Pinned = row.Latest
			summary := fmt.Sprintf("Accepted the definition %.12s of %s.", digest, o.Name)
			org.Announce(ctx, tx, who.Act("connector.tool_accepted", "", name, summary))
			if err := saveTool(ctx, tx, row); err != nil {
				return err
			}
		}
		return nil
	})
}
