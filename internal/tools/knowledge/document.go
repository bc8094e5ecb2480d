package knowledge

import (
	"context"
	"database/sql"
	"slices"

	"remit/internal/account/org"
	"remit/internal/lib/extract"
	"remit/internal/lib/fault"
	"remit/internal/storage/store"
	"remit/internal/tools/record"
)

// Document is the kind of a source that follows a document's draft. It is stored under the record's id, and shown by the draft's name.
const Document SourceKind = "document"

// Link adds a document to an area. That lets nobody read it who may not read its workspace.
func (k *Areas) Link(ctx context.Context, who org.Actor, area, recordID string) (s Source, err error) {
	err = k.change(ctx, who, area, Edit, "linked", func(tx *store.Tx, a Listed) (string, error) {
		r, err := record.Readable(ctx, tx, who, recordID)
		switch {
		case err != nil:
			return "", err
		case r.Kind != record.Document:
			return "", fault.Invalid("%s is a %s, and only documents can be added", r.Name, r.Kind)
		case r.Binned():
			return "", fault.Invalid("%s is in the bin", r.Name).WithHint("Restore it first.")
		}
		s = Source{AreaID: a.ID, Kind: Document, Name: r.ID, Format: "markdown", RecordID: sql.NullString{String: r.ID, Valid: true}}
		err = putDraft(ctx, tx, &s, r)
		s.Name = r.Name
		return "Added the document " + r.ID + " to the knowledge area " + a.Name + ".", err
	})
	return s, err
}

func putDraft(ctx context.Context, tx *store.Tx, s *Source, r record.Record) error {
	draft, err := r.DraftText(ctx, tx)
	if err != nil {
		return err
	}
	s.Size, s.Digest, s.Note = int64(len(draft)), r.DevDigest, ""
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
	stale  bool // its document has changed since it was cut
}

func seenBy(ctx context.Context, q store.Querier, who org.Actor, areaID string) ([]seen, error) {
	sources, err := on(q).sourcesOf(ctx, areaID)
	all := make([]seen, len(sources))
	for i, s := range sources {
		all[i].Source = s
		if s.Kind != Document {
			continue
		}
		switch r, err := record.Readable(ctx, q, who, s.RecordID.String); {
		case fault.Is(err, "not_found"):
			all[i] = seen{Source: Source{ID: s.ID, Kind: Document, Name: "A document", Note: "You may not read its workspace.", CreatedAt: s.CreatedAt}, closed: true}
		case err != nil:
			return nil, err
		case r.Binned():
			all[i].Name = r.Name
			all[i].Passages = 0
			all[i].Note = "It is in the bin."
			all[i].closed = true
		default:
			all[i].Name, all[i].stale = r.Name, r.DevDigest != s.Digest
		}
	}
	return all, err
}

// refresh cuts anew those of an area's documents that the person may read, and that have changed.
func (k *Areas) refresh(ctx context.Context, who org.Actor, areaID string) error {
	all, err := seenBy(ctx, k.db.Read, who, areaID)
	if err != nil || !slices.ContainsFunc(all, func(s seen) bool { return s.stale }) {
		return err
	}
	return k.db.Write(ctx, func(tx *store.Tx) error {
		if err := on(tx).lockArea(ctx, areaID); err != nil {
			return err
		}
		all, err := seenBy(ctx, tx, who, areaID)
		for _, s := range all {
			if !s.stale {
				continue
			}
			r, err := record.Readable(ctx, tx, who, s.RecordID.String)
			if err != nil {
				return err
			}
			s.Name = r.ID
			if err := putDraft(ctx, tx, &s.Source, r); err != nil {
				return err
			}
		}
		return err
	})
}
