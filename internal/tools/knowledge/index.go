package knowledge

import (
	"context"
	"fmt"
	"strings"

	"remit/internal/storage/store"
)

// An index is one database's full-text index over the passages' terms. It only
// finds them: terms and ranking are ours, so both databases give the same answer.
type index struct {
	create []string
	// match selects the id of each passage that fits the expression $1.
	match string
	// word and prefix make such an expression of a term, which holds only letters and digits.
	word, prefix string
}

// Open makes the full-text index if it is not there.
func Open(ctx context.Context, db *store.DB) (*Areas, error) {
	k := &Areas{db: db, index: sqliteIndex}
	if db.IsPostgres() {
		k.index = postgresIndex
	}
	release, err := db.Lock(ctx, "full-text index") // two replicas would both find it missing
	if err != nil {
		return nil, fmt.Errorf("waiting to make the full-text index: %w", err)
	}
	defer release()
	err = db.Write(ctx, func(tx *store.Tx) error {
		for _, statement := range k.index.create {
			if _, err := tx.ExecContext(ctx, statement); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("making the full-text index: %w", err)
	}
	return k, nil
}

// find returns the ids of the passages of those sources that fit the expression.
func (x index) find(ctx context.Context, q store.Querier, expression string, sources map[string]string) ([]string, error) {
	rows, err := q.QueryContext(ctx, x.match, expression)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var ids []string
	for rows.Next() {
		var id string
		if err := rows.Scan(&id); err != nil {
			return nil, err
		}
		if source, _, _ := strings.Cut(id, "."); sources[source] != "" {
			ids = append(ids, id)
		}
	}
	return ids, rows.Err()
}
