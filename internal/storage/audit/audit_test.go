package audit_test

import (
	"errors"
	"math"
	"sync"
	"testing"
	"time"

	"remit/internal/storage/audit"
	"remit/internal/storage/store"
)

func TestAnEntryHoldsWhoDidWhatWithItsDetails(t *testing.T) {
	each(t, func(l log) {
		act := audit.Act{Actor: "per_ada", Action: "agent.saved", WorkspaceID: "ws_1", Subject: "agent_1", Summary: "Saved <it>."}
		l.must(l.db.Write(l.Context(), func(tx *store.Tx) error {
			audit.RecordWith(l.Context(), tx, act, []string{"shell"})
			return nil
		}))
		e := l.list(audit.Filter{}, store.Page{}).Items[0]
		summary, details := e.Read()
		got := audit.Act{Actor: e.Actor, Action: e.Action, WorkspaceID: e.WorkspaceID, Subject: e.Subject, Summary: summary}
		if got != act || string(details) != `["shell"]` {
			l.Errorf("the entry holds %+v and %s", got, details)
		}
	})
}

func TestAChangeThatFailsLeavesNoEntry(t *testing.T) {
	each(t, func(l log) {
		refused := errors.New("refused")
		err := l.db.Write(l.Context(), func(tx *store.Tx) error {
			audit.Record(l.Context(), tx, audit.Act{Actor: audit.System, Action: "call.done"})
			return refused
		})
		l.fill(1)
		if v := l.verify(); !errors.Is(err, refused) || v.Entries != 1 || v.Altered != 0 {
			l.Errorf("after %v the log is %+v", err, v)
		}
	})
}

func TestAChangeThatCannotBeRecordedIsNotMade(t *testing.T) {
	each(t, func(l log) {
		l.tamper(`CREATE TABLE changes (number BIGINT)`)
		err := l.db.Write(l.Context(), func(tx *store.Tx) error {
			audit.RecordWith(l.Context(), tx, audit.Act{Actor: audit.System, Action: "call.done"}, math.NaN()) // which is no JSON
			_, err := tx.ExecContext(l.Context(), `INSERT INTO changes VALUES (1)`)
			return err
		})
		var changes int
		l.must(l.db.Read.QueryRowContext(l.Context(), `SELECT count(*) FROM changes`).Scan(&changes))
		if err == nil || changes != 0 {
			l.Errorf("the write returned %v, and made %d changes", err, changes)
		}
	})
}

func TestWritersSideBySideMakeOneChain(t *testing.T) {
	each(t, func(l log) {
		const writers = 20
		var all sync.WaitGroup
		for range writers {
			all.Go(func() {
				err := l.db.Write(l.Context(), func(tx *store.Tx) error {
					audit.Record(l.Context(), tx, audit.Act{Actor: audit.System, Action: "call.done"})
					return nil
				})
				if err != nil {
					l.Error(err)
				}
			})
		}
		all.Wait()
		if v := l.verify(); v.Entries != writers || v.Altered != 0 {
			l.Errorf("the log is %+v", v)
		}
	})
}

func TestVerifyNamesTheFirstEntryThatWasTamperedWith(t *testing.T) {
	const changed, missing = "it was changed", "it is missing"
	each(t, func(l log) {
		l.fill(5)
		for _, c := range []struct {
			statement string
			altered   int64
			problem   string
		}{
			{`UPDATE audit_entries SET actor = 'per_bob' WHERE seq = 3`, 3, changed},
			{`UPDATE audit_entries SET action = 'card.rejected' WHERE seq = 3`, 3, changed},
			{`UPDATE audit_entries SET subject = 'card_2' WHERE seq = 3`, 3, changed},
			{`UPDATE audit_entries SET workspace_id = 'ws_2' WHERE seq = 3`, 3, changed},
			{`UPDATE audit_entries SET created_at = created_at - 1 WHERE seq = 3`, 3, changed},
			{`UPDATE audit_entries SET subject = 'd_1', workspace_id = 'car' WHERE seq = 3`, 3, changed}, // the same bytes in a row
			{`UPDATE audit_entries SET payload = '{"summary":"Nothing."}' WHERE seq = 2`, 2, "its details were changed"},
			{`UPDATE audit_entries SET payload = '' WHERE seq = 2`, 2, "its details were removed, and not by retention"},
			{`DELETE FROM audit_entries WHERE seq = 1`, 1, missing},
			{`DELETE FROM audit_entries WHERE seq = 3`, 3, missing},
			{`DELETE FROM audit_entries WHERE seq = 5`, 5, missing},
			{`UPDATE head SET audit_seq = 4`, 5, "it is not the recorded end of the log"},
		} {
			var v audit.Verification
			undo := errors.New("leave the log as it was")
			err := l.db.Write(l.Context(), func(tx *store.Tx) (err error) {
				if _, err := tx.ExecContext(l.Context(), c.statement); err != nil {
					return err
				}
				v, err = audit.Verify(l.Context(), tx)
				return errors.Join(err, undo)
			})
			if !errors.Is(err, undo) || v.Altered != c.altered || v.Problem != c.problem {
				l.Errorf("after %s: entry %d, %q (%v)", c.statement, v.Altered, v.Problem, err)
			}
		}
		if v := l.verify(); v.Entries != 5 || v.Altered != 0 {
			l.Errorf("untouched, the log is %+v", v)
		}
	})
}

func TestRetentionErasesOnlyDetailsAndSaysSo(t *testing.T) {
	each(t, func(l log) {
		l.fill(3)
		l.must(audit.Erase(l.Context(), l.db, time.Now().Add(-time.Hour)))
		if v := l.verify(); v.Entries != 3 || v.Erased != 0 {
			l.Fatalf("with nothing old enough, the log is %+v", v)
		}

		newest := l.list(audit.Filter{}, store.Page{}).Items[0]
		before := newest.CreatedAt.Add(time.Millisecond)
		time.Sleep(time.Until(before)) // so that the entry about the erasure is young
		l.must(audit.Erase(l.Context(), l.db, before))
		if v := l.verify(); v.Entries != 4 || v.Erased != 3 || v.Altered != 0 {
			l.Errorf("the log is %+v", v)
		}
		entries := l.list(audit.Filter{}, store.Page{}).Items
		if e := entries[0]; e.Action != "audit.erased" || e.Subject != "3" || e.Erased() {
			l.Errorf("the last entry is %+v", e)
		}
		if e := entries[1]; !e.Erased() || e.Actor != "per_ada" || e.Action != "card.allowed" || e.Hash != newest.Hash {
			l.Errorf("an erased entry is %+v", e)
		}

		l.fill(1)
		l.tamper(`UPDATE audit_entries SET payload = '' WHERE seq = 5`)
		if v := l.verify(); v.Altered != 5 {
			l.Errorf("an erasure beyond the recorded one passes: %+v", v)
		}
	})
}
