package knowledge

import (
	"cmp"
	"context"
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
	if _, err := enter(ctx, k.db.Read, who, area, Edit); err != nil {
		return Source{}, err
	}
	name = text.Line(text.Shorten(norm.NFC.String(text.Storable(path.Base(strings.ReplaceAll(name, `\`, "/")))), 200))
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
		return "Uploaded " + name + " to the knowledge area " + a.Name + ".", put(ctx, tx, &s, passages)
	})
	return s, err
}

// put stores a source of any kind with its passages, in the place of the one of that kind and name.
func put(ctx context.Context, tx *store.Tx, s *Source, passages []insertPassageParams) error {
	all, err := on(tx).sourcesOf(ctx, s.AreaID)
	if i := slices.IndexFunc(all, func(old Source) bool { return old.Kind == s.Kind && old.Name == s.Name }); i >= 0 {
		err = on(tx).deleteSource(ctx, all[i].ID)
	} else if len(all) >= maxSources {
		err = fault.TooLarge("a knowledge area holds at most %d sources", maxSources)
	}
	if err != nil {
		return err
	}
	s.Passages = int64(len(passages))
	if s.ID == "" {
		s.ID, s.CreatedAt = store.NewID("src"), store.Now()
	}
	err = on(tx).insertSource(ctx, insertSourceParams(*s))
	for i := 0; i < len(passages) && err == nil; i++ {
		p := passages[i]
		p.ID, p.SourceID, p.AreaID, p.Position = passageID(s.ID, i), s.ID, s.AreaID, int64(i)
		err = on(tx).insertPassage(ctx, p)
	}
	return err
}

// Remove takes a source, by id or name, out of an area.
func (k *Areas) Remove(ctx context.Context, who org.Actor, area, source string) error {
	return k.change(ctx, who, area, Edit, "removed", func(tx *store.Tx, a Listed) (string, error) {
		all, err := seenBy(ctx, tx, who, a.ID)
		if err != nil {
			return "", err
		}
		all = slices.DeleteFunc(all, func(s seen) bool { return s.ID != source && norm.NFC.String(s.Name) != norm.NFC.String(source) })
		if len(all) == 0 {
			return "", fault.NotFound("source", source)
		} else if len(all) > 1 {
			return "", fault.Invalid("%d sources are called %q", len(all), source).WithHint("Give the id of one.")
		}
		return "Removed " + cmp.Or(all[0].RecordID.String, all[0].Name) + " from the knowledge area " + a.Name + ".", on(tx).deleteSource(ctx, all[0].ID)
	})
}
