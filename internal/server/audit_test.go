package server_test

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"remit/internal/edge/wire"
	"remit/internal/server/servertest"
	"remit/internal/storage/audit"
	"remit/internal/storage/store"
	"remit/internal/storage/store/storetest"
)

func auditEntries(w *world, query string) []wire.AuditEntry {
	w.Helper()
	return servertest.Get[wire.List[wire.AuditEntry]](w, "/audit?"+query).Items
}

// noteInAudit writes an entry with each summary.
func noteInAudit(w *world, summaries ...string) {
	servertest.Must(w.T, w.Server.DB.Write(w.Context(), func(tx *store.Tx) error {
		for _, summary := range summaries {
			audit.Record(w.Context(), tx, audit.Act{Actor: audit.System, Action: "test.noted", Summary: summary})
		}
		return nil
	}))
}

// betweenEntries returns a time after all entries so far, and before all later ones.
func betweenEntries() time.Time {
	time.Sleep(2 * time.Millisecond)
	return time.Now().Truncate(time.Millisecond)
}

func TestTheAuditLogIsFiltered(t *testing.T) {
	servertest.Each(t, func(w *world) {
		ada := w.Join("Ada", "member")
		middle := url.QueryEscape(betweenEntries().Format(time.RFC3339Nano))
		w.Card(w.Send("Go", use("write_file", "path", "Ärger & <co>.sh", "content", "#!/bin/sh")))
		for query, want := range map[string]string{
			"person=ada@example.test":                 "credential.created credential.signed_in person.joined person.invited",
			"person=Ada&action=person":                "person.joined person.invited",
			"person=" + w.Me() + "&action=call.held":  "call.held",
			"person=Ada&since=" + middle:              "",
			"workspace=project&until=" + middle:       "workspace.created",
			"workspace=project&since=" + middle:       "call.held turn.started",
			"text=" + url.QueryEscape("ärger & <CO>"): "call.held",
			"text=verdict":                            "",
			"text=%25":                                "",
			"text=" + ada.Me():                        "person.joined person.invited",
			"since=2999-01-01T00:00:00Z":              "",
			"until=2001-01-01T00:00:00Z":              "",
		} {
			var actions []string
			for _, e := range auditEntries(w, query) {
				actions = append(actions, e.Action)
			}
			if got := strings.Join(actions, " "); got != want {
				w.Errorf("%s: got %q, want %q", query, got, want)
			}
		}
		if e := auditEntries(w, "action=call")[0]; e.ActorName != servertest.Get[wire.Actor](w, "/me").Name+"'s agent" ||
			e.WorkspaceName != "project" {
			w.Errorf("the names are missing from %+v", e)
		}
		for query, code := range map[string]string{"person=no-such-person": "not_found", "workspace=%00": "not_found",
			"action=%25": "invalid", "since=" + middle + "&until=" + middle: "invalid"} {
			servertest.Refused[none](w, code, "GET", "/audit?"+query, nil)
			servertest.Refused[none](w, code, "GET", "/audit/export?"+query, nil)
		}
		servertest.Refused[none](ada, "admin_required", "GET", "/audit", nil)
		servertest.Refused[none](ada, "admin_required", "GET", "/audit/export", nil)
	})
}

func TestAPeriodHoldsItsEntriesAfterAClockWasSetBack(t *testing.T) {
	servertest.Each(t, func(w *world) {
		noteInAudit(w, "a", "b", "c", "d")
		storetest.Exec(w.T, w.Server.DB, "UPDATE audit_entries SET created_at = 1000 WHERE seq = (SELECT max(seq) - 1 FROM audit_entries)")
		if found := auditEntries(w, "until=2001-01-01T00:00:00Z"); len(found) != 1 || found[0].Summary != "c" {
			w.Errorf("found %+v", found)
		}
	})
}

func TestALongLogIsSearchedAndExportedWhole(t *testing.T) {
	servertest.Each(t, func(w *world) {
		notes := []string{"=1+1", " @SUM(A1)", "-2;+3", "a,\"b\"\n=c"}
		for i := range 1100 {
			notes = append(notes, fmt.Sprintf("note %d is %d", i, i%400))
		}
		noteInAudit(w, notes...)
		var found []string
		for cursor := ""; len(found) == 0 || cursor != ""; {
			page := servertest.Get[wire.List[wire.AuditEntry]](w, "/audit?limit=1&text=is+99&cursor="+cursor)
			found, cursor = append(found, page.Items[0].Summary), page.Next
		}
		if !slices.Equal(found, []string{"note 899 is 99", "note 499 is 99", "note 99 is 99"}) {
			w.Errorf("found %q", found)
		}

		got := fetch(w, "GET", "/api/v1/audit/export?action=test", bearer(w))
		w.Says(got.header.Get("Content-Disposition"), "attachment", ".csv")
		rows, err := csv.NewReader(strings.NewReader(got.body)).ReadAll()
		servertest.Must(w.T, err)
		var cells []string
		for _, row := range rows[1:] {
			cells = append(cells, row[slices.Index(rows[0], "summary")])
		}
		if want := append([]string{"'=1+1", "' @SUM(A1)", "'-2;'+3", `a,"b"\n=c`}, notes[4:]...); !slices.Equal(cells, want) {
			w.Errorf("%d cells, from %q", len(cells), cells[:4])
		}
		var exact []string
		for line := range strings.Lines(fetch(w, "GET", "/api/v1/audit/export?action=test&format=jsonl", bearer(w)).body) {
			var e wire.AuditEntry
			servertest.Must(w.T, json.Unmarshal([]byte(line), &e))
			exact = append(exact, e.Summary)
		}
		if !slices.Equal(exact, notes) || len(auditEntries(w, "action=audit.exported")) != 2 {
			w.Errorf("%d lines, and the exports are recorded as %+v", len(exact), auditEntries(w, "action=audit.exported"))
		}
	})
}

func TestRetentionErasesDetailsAndKeepsTheChain(t *testing.T) {
	servertest.Each(t, func(w *world) {
		noteInAudit(w, "old secret")
		old, cutoff := auditEntries(w, "")[0].Seq, betweenEntries()
		noteInAudit(w, "young")
		for range 2 {
			servertest.Must(w.T, audit.Erase(w.Context(), w.Server.DB, cutoff))
		}
		log := auditEntries(w, "")
		w.Says(log[0].Summary, fmt.Sprint("entries 1 to ", old))
		if log[1].Summary != "young" || !log[2].Erased || log[2].Summary != "" || log[2].Action != "test.noted" {
			w.Errorf("the log is %+v", log)
		}
		if v := servertest.Get[wire.Verification](w, "/audit/verify"); !v.Intact || v.Erased != old {
			w.Errorf("after retention: %+v", v)
		}
		storetest.Exec(w.T, w.Server.DB, fmt.Sprint("UPDATE audit_entries SET payload = '' WHERE seq = ", old+1))
		if v := servertest.Get[wire.Verification](w, "/audit/verify"); v.Altered != old+1 ||
			!strings.Contains(v.Problem, "not by retention") {
			w.Errorf("after a removal: %+v", v)
		}
		storetest.Exec(w.T, w.Server.DB, "UPDATE audit_entries SET subject = '999' WHERE action = 'audit.erased'")
		if v := servertest.Get[wire.Verification](w, "/audit/verify"); v.Altered != old+2 {
			w.Errorf("after covering it up: %+v", v)
		}
	})
}

func TestTidyingFollowsTheRetention(t *testing.T) {
	w := newWorld(t)
	for seq, days := range map[int]int{1: 32, 2: 29} {
		storetest.Exec(t, w.Server.DB, fmt.Sprintf("UPDATE audit_entries SET created_at = %d WHERE seq = %d",
			time.Now().AddDate(0, 0, -days).UnixMilli(), seq))
	}
	for _, step := range []struct{ days, erased int }{{0, 0}, {90, 0}, {30, 1}, {7, 2}} {
		servertest.Call[wire.Settings](w, "PATCH", "/settings", wire.SettingsChange{AuditDays: &step.days})
		servertest.Must(t, w.Server.Parts.Org.Tidy(t.Context()))
		if erased := slices.DeleteFunc(auditEntries(w, ""), func(e wire.AuditEntry) bool { return !e.Erased }); len(erased) != step.erased {
			t.Errorf("with %d days, these are erased: %+v", step.days, erased)
		}
	}
}

func TestWhatIfCountsEachCallOnce(t *testing.T) {
	servertest.Each(t, func(w *world) {
		w.Write("../notes/a", "1", "../notes/b", "2", "old", "3", "older", "4")
		// A card that goes stale is asked twice, and one that is remembered ends as allowed.
		turn := w.Send("Go", use("edit_file", "path", "~/notes/a", "old", "1", "new", "5"))
		stale := w.Card(turn)
		w.Write("../notes/a", "1, changed")
		w.Allow(stale, wire.Allow{})
		w.Allow(w.Card(turn), wire.Allow{})
		w.Ends(turn, "", "done")
		turn = w.Send("Go", use("delete_file", "path", "old"))
		w.Allow(w.Card(turn), wire.Allow{Decision: wire.Decision{Remember: "workspace"}})
		w.Ends(turn, "", "done")
		w.Ends(w.Send("Go", use("list_files"), use("no_such_tool"), use("write_file", "path", "~/.ssh/config", "content", "")),
			"", "done", "invalid", "denied")
		w.SetLevel("full")
		w.Ends(w.Send("Go", use("read_file", "path", "~/notes/b"), use("delete_file", "path", "older"),
			use("write_file", "path", "~/.ssh/config", "content", "")), "", "done", "done", "done")

		for level, want := range map[string]string{
			"ask":  "In the past week, ask would have asked about 2 more calls, and denied 1 more call; 2 cards would remain.",
			"auto": "In the past week, auto would have spared you 1 of 2 cards, and asked about 3 more calls; 1 card would remain.",
			"full": "In the past week, full would have spared you 2 of 2 cards, and run 1 denied call unasked.",
		} {
			got := servertest.Get[wire.WhatIf](w, "/audit/what-if?workspace=project&level="+level)
			if got.Summary != want || got.Calls != 8 {
				w.Errorf("%d calls. %s", got.Calls, got.Summary)
			}
		}
		if left := servertest.Get[wire.WhatIf](w, "/audit/what-if?level=auto").Remaining.Calls[0]; left.Class != "delete" ||
			!strings.HasSuffix(left.Summary, "old") {
			w.Errorf("what remains is %+v", left)
		}

		ada, bo := w.Join("Ada", "admin"), w.Join("Bo", "member")
		w.Says(servertest.Get[wire.WhatIf](ada, "/audit/what-if?level=auto").Summary, "spared 1 of 2 cards")
		w.Says(servertest.Get[wire.WhatIf](bo, "/audit/what-if?level=auto").Summary, "no calls")
		servertest.Refused[none](bo, "admin_required", "GET", "/audit/what-if?level=auto&person="+w.Me(), nil)
		servertest.Refused[none](bo, "not_found", "GET", "/audit/what-if?level=auto&workspace="+w.Workspace, nil)
		servertest.Refused[none](withToken(w, w.Server.AgentToken), "person_required", "GET", "/audit/what-if?level=auto", nil)
		servertest.Refused[none](w, "invalid", "GET", "/audit/what-if?level=loose", nil)
		storetest.Exec(w.T, w.Server.DB, fmt.Sprint("UPDATE audit_entries SET created_at = ", time.Now().AddDate(0, 0, -8).UnixMilli()))
		w.Says(servertest.Get[wire.WhatIf](w, "/audit/what-if?level=auto").Summary, "no calls")
	})
}

func TestWhatIfKeepsCoordinateAtAsk(t *testing.T) {
	w := servertest.New(t)
	w.Write("../notes/a", "1")
	for _, mode := range []string{"execute", "coordinate"} {
		turn := w.SendTurn(wire.NewTurn{Text: "Go", Mode: mode}, use("read_file", "path", "~/notes/a"))
		w.Allow(w.Card(turn), wire.Allow{})
		w.Ends(turn, "", "done")
	}
	w.Says(servertest.Get[wire.WhatIf](w, "/audit/what-if?level=full").Summary, "spared you 1 of 2 cards; 1 card would remain")
}
