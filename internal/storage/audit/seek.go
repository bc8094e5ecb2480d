package audit

import (
	"context"
	"fmt"
	"strings"

	"remit/internal/storage/store"
)

// A lane is the entries with one value of an indexed column, in their order. Reading a filter's lanes
// finds a few entries without reading all the others.
type lane struct{ condition, value string }

// lanes returns those that hold all of the filter's entries, or none if it narrows no column.
func (f Filter) lanes(ctx context.Context, q store.Querier) ([]lane, error) {
	switch {
	case f.Action != "":
		actions, err := on(q).actions(ctx)
		if err != nil {
			return nil, fmt.Errorf("listing the audit log's actions: %w", err)
		}
		var lanes []lane
		for _, a := range actions {
			if strings.HasPrefix(a, f.Action+".") {
				lanes = append(lanes, lane{"action = ", a})
			}
		}
		return append(lanes, lane{"action = ", f.Action}), nil
	case f.PersonID != "":
		return []lane{
			{"actor = ", f.PersonID},
			{"actor = ", Agent + f.PersonID},
			{"subject LIKE 'per%' AND subject = ", f.PersonID},
		}, nil
	case f.WorkspaceID != "":
		return []lane{{"workspace_id = ", f.WorkspaceID}}, nil
	}
	return nil, nil
}

// newestOfLane takes a lane's condition, and the number of the argument that holds its value.
const newestOfLane = `SELECT seq FROM (
	SELECT seq FROM audit_entries WHERE %s$%d AND seq >= $1 AND seq <= $2
	AND ($3 = '' OR workspace_id = $3) AND ($4 = '' OR actor = $4 OR actor = $5 OR subject = $4)
	ORDER BY seq DESC LIMIT $6) AS lane`

// newestIn returns the newest entries of a span, through the indexes of the lanes if there are any.
func newestIn(ctx context.Context, q store.Querier, lanes []lane, span newestEntriesParams) ([]Entry, error) {
	if len(lanes) == 0 {
		return on(q).newestEntries(ctx, span)
	}
	args := []any{span.FirstSeq, span.LastSeq, span.WorkspaceID, span.PersonID, Agent + span.PersonID, span.MaxRows}
	var newest []string
	for _, l := range lanes {
		args = append(args, l.value)
		newest = append(newest, fmt.Sprintf(newestOfLane, l.condition, len(args)))
	}
	rows, err := q.QueryContext(ctx, `-- name: newestIn
		SELECT seq, version, created_at, actor, action, workspace_id, subject, payload, payload_digest, hash FROM audit_entries
		WHERE seq IN (`+strings.Join(newest, " UNION ")+` ORDER BY 1 DESC LIMIT $6) ORDER BY seq DESC`, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var entries []Entry
	for rows.Next() {
		var e Entry
		err := rows.Scan(
			&e.Seq, &e.Version, &e.CreatedAt, &e.Actor, &e.Action, &e.WorkspaceID, &e.Subject, &e.Payload, &e.PayloadDigest, &e.Hash)
		if err != nil {
			return nil, err
		}
		entries = append(entries, e)
	}
	return entries, rows.Err()
}
