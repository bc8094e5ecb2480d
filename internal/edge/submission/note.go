package submission

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"remit/internal/storage/store"
)

// noteLife is how long a note waits for its page.
const noteLife = time.Hour

// A Page is one address, as one session opens it.
type Page struct{ CredentialID, Address string }

func (p Page) purpose() string { return "note " + p.CredentialID + " " + p.Address }

// Leave keeps a value for a page, sealed.
func Leave[T any](ctx context.Context, l *Log, p Page, value T) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("encoding a note for %s: %w", p.Address, err)
	}
	note := insertNoteParams{
		ID:           store.NewID("note"),
		CredentialID: p.CredentialID,
		Address:      p.Address,
		Body:         l.vault.Seal(string(encoded), p.purpose()),
		ExpiresAt:    store.At(time.Now().Add(noteLife)),
	}
	err = l.db.Write(ctx, func(tx *store.Tx) error { return on(tx).insertNote(ctx, note) })
	if err != nil {
		return fmt.Errorf("leaving a note for %s: %w", p.Address, err)
	}
	return nil
}

// Read returns the oldest value that waits for a page, or the zero value. It stays there.
func Read[T any](ctx context.Context, l *Log, p Page) (T, error) {
	value, _, err := first[T](ctx, l, p)
	return value, err
}

// Take is Read for a value that is shown once. Of two requests at the same moment, one gets it.
func Take[T any](ctx context.Context, l *Log, p Page) (T, error) {
	var none T
	value, id, err := first[T](ctx, l, p)
	if err != nil {
		return none, err
	}
	if id == "" {
		return none, nil
	}

	var deleted int64
	err = l.db.Write(ctx, func(tx *store.Tx) error {
		var err error
		deleted, err = on(tx).deleteNote(ctx, id)
		return err
	})
	if err != nil {
		return none, fmt.Errorf("taking the note for %s: %w", p.Address, err)
	}
	if deleted == 0 { // another request has taken it, but there may be a later one
		return Take[T](ctx, l, p)
	}
	return value, nil
}

// first returns the oldest value that waits for a page, with its note's id. Without one, the id is empty.
func first[T any](ctx context.Context, l *Log, p Page) (T, string, error) {
	var value T
	params := firstNoteParams{CredentialID: p.CredentialID, Address: p.Address, ExpiresAt: store.Now()}
	note, err := on(l.db.Read).firstNote(ctx, params)
	if store.Missing(err) {
		return value, "", nil
	}
	if err != nil {
		return value, "", fmt.Errorf("looking for a note for %s: %w", p.Address, err)
	}
	encoded, err := l.vault.Open(note.Body, p.purpose())
	if err != nil {
		return value, "", fmt.Errorf("opening the note for %s: %w", p.Address, err)
	}
	if err := json.Unmarshal([]byte(encoded), &value); err != nil {
		return value, "", fmt.Errorf("reading the note for %s: %w", p.Address, err)
	}
	return value, note.ID, nil
}
