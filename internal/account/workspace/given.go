package workspace

import (
	"context"
	"fmt"

	"remit/internal/lib/text"
	"remit/internal/storage/store"
)

// NoteGivenSecret records that programs in a workspace get a secret file.
// They may write its values to a log or a copy, so those are hidden in all later results.
func NoteGivenSecret(ctx context.Context, tx *store.Tx, id, path string) error {
	if err := on(tx).insertGivenSecret(ctx, insertGivenSecretParams{id, text.Storable(path)}); err != nil {
		return fmt.Errorf("noting that programs got %s: %w", path, err)
	}
	return nil
}

// GivenSecrets returns the files that NoteGivenSecret has recorded.
func GivenSecrets(ctx context.Context, q store.Querier, id string) ([]string, error) {
	paths, err := on(q).givenSecrets(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("reading which secrets programs have got: %w", err)
	}
	return paths, nil
}

func moveGivenSecrets(ctx context.Context, tx *store.Tx, id string, m Move) error {
	paths, err := GivenSecrets(ctx, tx, id)
	if err != nil {
		return err
	}
	for _, path := range paths {
		if err := NoteGivenSecret(ctx, tx, id, m.Apply(path)); err != nil {
			return err
		}
	}
	return nil
}
