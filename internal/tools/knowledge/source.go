package knowledge

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"remit/internal/account/org"
	"remit/internal/lib/extract"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
)

// A SourceKind says where a source's text comes from.
type SourceKind string

// Upload is the kind of a file that a person uploaded. Only its text is kept.
const Upload SourceKind = "upload"

// The limits of one file and of one area.
const (
	MaxFile    = 20 << 20
	maxSources = 1000
)

// Upload adds a file to an area, in the place of an earlier one of that name.
func (k *Areas) Upload(ctx context.Context, who org.Actor, area, name string, data []byte) (Source, error) {
	if _, err := findToChange(ctx, k.db.Read, who, area, Edit); err != nil {
		return Source{}, err
	}
	name = path.Base(strings.ReplaceAll(name, `\`, "/"))
	name = text.Line(text.Shorten(norm.NFC.String(text.Storable(name)), 200))
	if len(data) > MaxFile {
		return Source{}, fault.TooLarge("%s is larger than %d MiB", name, MaxFile>>20).WithHint("Split it into smaller files.")
	}
	doc, err := extract.Read(ctx, name, data)
	if err != nil {
		return Source{}, fault.Invalid("%s cannot be added: %v", name, err)
	}
	s := Source{Kind: Upload, Name: name, Format: doc.Format, Size: int64(len(data)), Note: doc.Note}
	passages := cut(name, doc.Sections)
	err = k.change(ctx, who, area, Edit, "uploaded", func(tx *store.Tx, a Listed) (string, error) {
		s.AreaID = a.ID
		if err := put(ctx, tx, &s, passages); err != nil {
			return "", err
		}
		return "Uploaded " + name + " to the knowledge area " + a.Name + ".", nil
	})
	if err != nil {
		return Source{}, err
	}
	return s, nil
}

// put stores a source of any kind with its passages, in the place of the one of that kind and name.
func put(ctx context.Context, tx *store.Tx, s *Source, passages []insertPassageParams) error {
	if err := makeRoom(ctx, tx, *s); err != nil {
		return err
	}
	s.Passages = int64(len(passages))
	if s.ID == "" {
		s.ID = store.NewID("src")
		s.CreatedAt = store.Now()
	}
	if err := on(tx).insertSource(ctx, insertSourceParams(*s)); err != nil {
		return fmt.Errorf("saving the source: %w", err)
	}
	for i, p := range passages {
		p.ID = passageID(s.ID, i)
		p.SourceID = s.ID
		p.AreaID = s.AreaID
		p.Position = int64(i)
		if err := on(tx).insertPassage(ctx, p); err != nil {
			return fmt.Errorf("saving a passage: %w", err)
		}
	}
	return nil
}

// makeRoom deletes the source that a new one replaces. Without one, it checks that the area is not full.
func makeRoom(ctx context.Context, tx *store.Tx, s Source) error {
	all, err := on(tx).sourcesOf(ctx, s.AreaID)
	if err != nil {
		return fmt.Errorf("listing the area's sources: %w", err)
	}
	for _, old := range all {
		if old.Kind == s.Kind && old.Name == s.Name {
			return on(tx).deleteSource(ctx, old.ID)
		}
	}
	if len(all) >= maxSources {
		return fault.TooLarge("a knowledge area holds at most %d sources", maxSources)
	}
	return nil
}

// Remove takes a source, by id or name, out of an area.
func (k *Areas) Remove(ctx context.Context, who org.Actor, area, source string) error {
	return k.change(ctx, who, area, Edit, "removed", func(tx *store.Tx, a Listed) (string, error) {
		all, err := seenBy(ctx, tx, who, a.ID)
		if err != nil {
			return "", err
		}
		found := slices.DeleteFunc(all, func(s seen) bool {
			return s.ID != source && norm.NFC.String(s.Name) != norm.NFC.String(source)
		})
		if len(found) == 0 {
			return "", fault.NotFound("source", source)
		}
		if len(found) > 1 {
			return "", fault.Invalid("%d sources are called %q", len(found), source).WithHint("Give the id of one.")
		}
		if err := on(tx).deleteSource(ctx, found[0].ID); err != nil {
			return "", fmt.Errorf("deleting the source: %w", err)
		}
		return "Removed " + cmp.Or(found[0].RecordID.String, found[0].Name) + " from the knowledge area " + a.Name + ".", nil
	})
}
