package gate

import (
	"context"
	"slices"

	"remit/internal/decide/policy"
	"remit/internal/lib/rooted"
)

// markScratch marks the deletions of what the agent has made itself, if the workspace lets those run unasked.
// In any doubt it marks none, and the call asks.
func (g *Gate) markScratch(ctx context.Context, a *assessment) {
	if !a.shield.Workspace.Settings.DeleteScratch || policy.Decide(a.Input).Effect != policy.Ask {
		return
	}
	findings := a.Input.Findings
	var deleted []string
	for _, f := range findings {
		// A command line may move something else to a path before it deletes that path.
		if deletesKnownPath(f) && !mayWriteAt(findings, f.Path()) {
			deleted = append(deleted, f.Target)
		}
	}
	if len(deleted) == 0 {
		return
	}

	own, err := g.versions.Scratch(ctx, a.run, deleted)
	if err != nil {
		return
	}
	for i, f := range findings {
		findings[i].Scratch = f.Action == policy.Remove && slices.Contains(own, f.Target)
	}
}

// deletesKnownPath holds for an ordinary deletion whose path is known beforehand, and leads through no link.
func deletesKnownPath(f policy.Finding) bool {
	return f.Class == policy.Delete && f.Action == policy.Remove && !f.Unknown && f.Real == ""
}

// mayWriteAt reports whether one of the findings may write the path, something in it, or a folder above it.
func mayWriteAt(findings []policy.Finding, path string) bool {
	return slices.ContainsFunc(findings, func(f policy.Finding) bool {
		if f.Action != policy.Write {
			return false
		}
		return f.Unknown || rooted.Within(f.Path(), path) || rooted.Within(path, f.Path())
	})
}
