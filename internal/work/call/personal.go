package call

import (
	"context"
	"crypto/sha256"
	"fmt"

	"remit/internal/storage/store"
)

// MarkPersonal notes that personal data has replaced a placeholder in these arguments. The mark holds for each
// call of the conversation that has them, so also for one that is asked for again.
func MarkPersonal(ctx context.Context, tx *store.Tx, conversationID string, args []byte) error {
	if err := on(tx).markPersonal(ctx, argumentsDigest(conversationID, args)); err != nil {
		return fmt.Errorf("marking arguments as personal: %w", err)
	}
	return nil
}

// IsPersonal reports whether the arguments were marked.
func IsPersonal(ctx context.Context, q store.Querier, conversationID string, args []byte) (bool, error) {
	marks, err := on(q).countPersonal(ctx, argumentsDigest(conversationID, args))
	if err != nil {
		return false, fmt.Errorf("looking up whether arguments are personal: %w", err)
	}
	return marks > 0, nil
}

func argumentsDigest(conversationID string, args []byte) string {
	return fmt.Sprintf("%x", sha256.Sum256(append([]byte(conversationID), args...)))
}
