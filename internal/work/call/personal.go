package call

import (
	"context"
	"crypto/sha256"
	"fmt"

	"remit/internal/storage/store"
)

// MarkPersonal notes that personal data was put back into these arguments. It holds for each call
// of the conversation that has them, so also for one that is asked for again.
func MarkPersonal(ctx context.Context, tx *store.Tx, conversationID string, args []byte) error {
	return on(tx).markPersonal(ctx, argumentsDigest(conversationID, args))
}

// IsPersonal reports whether the arguments were marked.
func IsPersonal(ctx context.Context, q store.Querier, conversationID string, args []byte) (bool, error) {
	n, err := on(q).countPersonal(ctx, argumentsDigest(conversationID, args))
	return n > 0, err
}

func argumentsDigest(conversationID string, args []byte) string {
	return fmt.Sprintf("%x", sha256.Sum256(append([]byte(conversationID), args...)))
}
