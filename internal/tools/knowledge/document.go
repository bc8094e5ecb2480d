package knowledge

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"remit/internal/account/org"
	"remit/internal/lib/extract"
	"remit/internal/lib/fault"
	"remit/internal/storage/store"
	"remit/internal/tools/record"
)

// Document is the kind of a source that follows a document's draft. It is stored under the record's id, and shown
// by the draft's name.
const Document SourceKind = "document"

// Link adds a document to an area. That lets nobody read it who may not read its workspace.
func (k *Areas) Link(ctx context.Context, who org.Actor, area, recordID string) (Source, error) {
	var s Source
	err := k.change(ctx, who, area, Edit, "linked", func(tx *store.Tx, a Listed) (string, error) {
		r, err := record.Readable(ctx, tx, who, recordID)
		if err != nil {
			return "", err
		}
		if r.Kind != record.Document {
			return "", fault.Invalid("%s is a %s, and only documents can be added", r.Name, r.Kind)
		}
		if r.Binned() {
			return "", fault.Invalid("%s is in the bin", r.Name).WithHint("Restore it first.")
		}
		s = Source{AreaID: a.ID, Kind: Document, Format: "markdown", RecordID: sql.NullString{String: r.ID, Valid: true}}
		if err := putDraft(ctx, tx, &s, r); err != nil {
			return "", err
		}
		s.Name = r.Name
		return "Added the document " + r.ID + " to the knowledge area " + a.Name + ".", nil
	})
	if err != nil {
		return Source{}, err
	}
	return s, nil
}

// putDraft stores a source with the passages of a document's draft.
func putDraft(ctx context.Context, tx *store.Tx, s *Source, r record.Record) error {
	draft, err := r.DraftText(ctx, tx)
	if err != nil {
		return err
	}
	s.Name = r.ID
	s.Size = int64(len(draft))
	s.Digest = r.DevDigest
	s.Note = ""
	doc, err := extract.Read(ctx, "draft.md", []byte(draft))
	if err != nil { // an empty document must not stop the search of the others
		s.Note = "Nothing is found in it: " + err.Error() + "."
	}
	return put(ctx, tx, s, cut(r.Name+".md", doc.Sections))
}

// A seen source is one as a person may know it.
type seen struct {
	Source
	closed bool // to their searches
	stale  bool // its document has changed since it was cut into passages
}

func seenBy(ctx context.Context, q store.Querier, who org.Actor, areaID string) ([]seen, error) {
	sources, err := on(q).sourcesOf(ctx, areaID)
	if err != nil {
		return nil, fmt.Errorf("listing the area's sources: %w", err)
	}
	all := make([]seen, len(sources))
	for i, s := range sources {
		all[i], err = see(ctx, q, who, s)
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

// see hides all of a document whose workspace the person may not read, its name included.
func see(ctx context.Context, q store.Querier, who org.Actor, s Source) (seen, error) {
	if s.Kind != Document {
		return seen{Source: s}, nil
	}
	r, err := record.Readable(ctx, q, who, s.RecordID.String)
	if fault.Is(err, "not_found") {
		hidden := Source{ID: s.ID, Kind: Document, Name: "A document", Note: "You may not read its workspace.", CreatedAt: s.CreatedAt}
		return seen{Source: hidden, closed: true}, nil
	}
	if err != nil {
		return seen{}, err
	}
	s.Name = r.Name
	if r.Binned() {
		s.Passages = 0
		s.Note = "It is in the bin."
		return seen{Source: s, closed: true}, nil
	}
	return seen{Source: s, stale: r.DevDigest != s.Digest}, nil
}

// refresh cuts anew those of an area's documents that the person may read, and that have changed.
func (k *Areas) refresh(ctx context.Context, who org.Actor, areaID string) error {
	all, err := seenBy(ctx, k.db.Read, who, areaID)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(all, func(s seen) bool { return s.stale }) {
		return nil
	}
	return k.db.Write(ctx, func(tx *store.Tx) error { return cutStale(ctx, tx, who, areaID) })
}

func cutStale(ctx context.Context, tx *store.Tx, who org.Actor, areaID string) error {
	if err := on(tx).lockArea(ctx, areaID); err != nil {
		return fmt.Errorf("locking the knowledge area: %w", err)
	}
	all, err := seenBy(ctx, tx, who, areaID) // again, since another search may have come first
	if err != nil {
		return err
	}
	for _, s := range all {
		if !s.stale {
			continue
		}
		r, err := record.Readable(ctx, tx, who, s.RecordID.String)
		if err != nil {
			return err
		}
		if err := putDraft(ctx, tx, &s.Source, r); err != nil {
			return err
		}
	}
	return nil
}
