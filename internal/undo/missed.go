package undo

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"remit/internal/decide/policy"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
	"remit/internal/undo/snapshot"
)

// Where interim snapshots could not keep what a person may have saved, the turn's results and previews say so.

// snapshotFailed is the cause of a miss that names no file, but an error.
const snapshotFailed snapshot.Cause = "failed"

// maxMisses bounds what a turn notes for each cause.
const maxMisses = 100

var missWords = map[snapshot.Cause]string{
	snapshotFailed:     "Snapshots failed",
	snapshot.OverLimit: "Larger than the largest saved file (Settings, Organisation)",
	snapshot.NoRoom:    "No room on the disk, or in the budget for versions (Settings, Organisation)",
	snapshot.Long:      "Replaced before so large a file could be kept",
	snapshot.Busy:      "Replaced again before it could be kept",
}

// Builds and databases keep files busy all the time, so only a preview names those.
var (
	missesInResults = []snapshot.Cause{snapshotFailed, snapshot.OverLimit, snapshot.NoRoom, snapshot.Long}
	missesInPreview = append(slices.Clip(missesInResults), snapshot.Busy)
)

// noteMisses gives what the trackers have missed to the turn of the latest interim snapshot. The caller holds saving.
func (s *workspaceStore) noteMisses(ctx context.Context, folders []string) {
	place := s.placeOf(folders)
	names := map[snapshot.Cause][]string{}
	for _, t := range s.trackers {
		for _, miss := range t.TakeMisses() {
			if !policy.InGitFolder(miss.Path) {
				names[miss.Cause] = append(names[miss.Cause], nameOf(place, miss.Path))
			}
		}
	}
	for cause, details := range names {
		s.storeMisses(ctx, s.interimTurn, cause, details)
	}
}

// storeMisses only logs its own failure, which is no reason to fail a snapshot.
func (s *workspaceStore) storeMisses(ctx context.Context, turnID string, cause snapshot.Cause, details []string) {
	err := s.db.Write(ctx, func(tx *store.Tx) error {
		known, err := on(tx).missedSaves(ctx, missedSavesParams{turnID, string(cause)})
		if err != nil {
			return err
		}
		details = slices.DeleteFunc(details, func(detail string) bool { return slices.Contains(known, detail) })
		room := max(maxMisses-len(known), 0)
		for _, detail := range details[:min(len(details), room)] {
			row := insertMissedSaveParams{WorkspaceID: s.id, TurnID: turnID, Cause: string(cause), Detail: detail, CreatedAt: store.Now()}
			if err := on(tx).insertMissedSave(ctx, row); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil && ctx.Err() == nil {
		slog.WarnContext(ctx, "a missed save was not noted", "workspace", s.id, "turn", turnID, "cause", cause, "error", err)
	}
}

// missed words what some turns have missed, in a sentence for each cause.
func (k *Keeper) missed(ctx context.Context, turnIDs []string, causes []snapshot.Cause) ([]string, error) {
	var sentences []string
	for _, cause := range causes {
		var details []string
		for _, turnID := range turnIDs {
			found, err := on(k.db.Read).missedSaves(ctx, missedSavesParams{turnID, string(cause)})
			if err != nil {
				return nil, fmt.Errorf("reading the missed saves: %w", err)
			}
			details = append(details, found...)
		}
		if len(details) > 0 {
			slices.Sort(details)
			sentences = append(sentences, listed(missWords[cause], slices.Compact(details)))
		}
	}
	return sentences, nil
}

// listed makes a sentence of some words and a list, which is cut if it is long.
func listed(words string, names []string) string {
	return words + ": " + text.Shorten(strings.Join(names, ", "), 500) + "."
}
