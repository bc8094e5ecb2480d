package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/edge/wire"
	"remit/internal/server/servertest"
)

// none fails the test with whatever a query finds.
func (s *loadTest) none(what, query string) {
	s.Helper()
	if found := s.column(query); len(found) > 0 {
		s.Errorf("%d %s: %.6000s", len(found), what, strings.Join(found, "\n"))
	}
}

// story is all that became of a run, for a failure's message.
const story = `concat_ws(' | ', runs.id, runs.kind, runs.state, runs.cause, runs.detail, 'epoch ' || runs.epoch,
	(SELECT string_agg(concat_ws(' ', k.id, k.subject_kind, k.state), ', ' ORDER BY k.created_at) FROM cards k WHERE k.run_id = runs.id),
	(SELECT string_agg(concat_ws(' ', c.id, c.state, c.refusal, c.card_id, c.result), ', ' ORDER BY c.number)
		FROM calls c WHERE c.run_id = runs.id),
	(SELECT string_agg(concat_ws(' ', p.step_id, p.passes, p.state, p.card_id), ', ' ORDER BY p.number)
		FROM workflow_steps p WHERE p.run_id = runs.id),
	(SELECT string_agg(m.text, ' ' ORDER BY m.seq) FROM messages m WHERE m.turn_id = runs.id AND m.kind = 'notice'))`

// outOfAttempts is a task's run that three replicas have died with. It fails, and says why.
const outOfAttempts = `runs.detail LIKE '%3 attempts%' AND runs.epoch >= 3`

func (s *loadTest) checkDecisions() {
	honoured := s.column(`SELECT cards.id || ' ' || cards.state FROM cards JOIN runs ON runs.id = cards.run_id
		LEFT JOIN calls ON calls.card_id = cards.id LEFT JOIN workflow_steps AS step ON step.card_id = cards.id
		WHERE CASE subject_kind || ' ' || cards.state
			WHEN 'call allowed' THEN calls.state IN ('done', 'unknown')
			WHEN 'call rejected' THEN calls.refusal = 'rejected'
			WHEN 'approval allowed' THEN step.state = 'succeeded' AND step.output = 'Working.'
			WHEN 'approval rejected' THEN step.state = 'rejected'
			WHEN 'unknown allowed' THEN step.run_id IS NULL -- its step has gone on, and let go of it
			WHEN 'unknown rejected' THEN step.state = 'failed' END`)
	for id, state := range s.decisions {
		if !slices.Contains(honoured, id+" "+state) {
			run := s.column(`SELECT `+story+` FROM runs WHERE id = (SELECT run_id FROM cards WHERE id = $1)`, id)
			s.Errorf("the card %s was %s, and that has been lost: %s", id, state, run)
		}
	}
	if stored := s.count(`runs WHERE id = ANY($1)`, s.turns); stored != len(s.turns) {
		s.Errorf("of %d acknowledged turns, %d are stored", len(s.turns), stored)
	}
	s.none("turns failed for no good reason",
		`SELECT `+story+` FROM runs WHERE state <> 'succeeded' AND cause <> 'outcome_unknown' AND NOT (`+outOfAttempts+`)`)
	s.none("turns were put off, or asked about the outage", `SELECT `+story+` FROM runs WHERE id IN
		(SELECT turn_id FROM messages WHERE text LIKE '%Attempt _ of 3%' UNION SELECT run_id FROM calls WHERE judgement LIKE '%database%')`)
	s.none("calls ran without their card",
		`SELECT id FROM calls WHERE started_at > 0 AND card_id NOT IN (SELECT id FROM cards WHERE state = 'allowed')`)
}

// checkWorkflows follows checkCalls, which has shown that no call ran twice.
func (s *loadTest) checkWorkflows() {
	s.none("agents' steps ran twice",
		`SELECT `+story+` FROM runs WHERE id IN (SELECT run_id FROM calls GROUP BY run_id, args HAVING count(*) > 1)`)
	s.none("runs left out a step, or went through one twice", `
		SELECT `+story+` FROM runs JOIN workflow_runs ON run_id = id WHERE state = 'succeeded' AND (
		(SELECT string_agg(step_id || passes, ' ' ORDER BY number) FROM workflow_steps WHERE run_id = runs.id),
		(SELECT count(*) FROM calls WHERE run_id = runs.id),
		(SELECT count(*) FROM cards WHERE run_id = runs.id AND subject_kind = 'approval' AND state IN ('allowed', 'rejected'))
	) IS DISTINCT FROM ('each work1 review1 work2 review2', 2, 2)`)
	s.none("cards belong to no step",
		`SELECT id FROM cards WHERE subject_kind = 'approval' AND id NOT IN (SELECT card_id FROM workflow_steps)`)
}

// checkCalls compares the marks in the files with what is recorded of each call.
func (s *loadTest) checkCalls() {
	ran := map[string]int{}
	for _, folder := range s.folders {
		log, _ := os.ReadFile(filepath.Join(folder, "log")) // it is made by the first call
		for m := range strings.FieldsSeq(string(log)) {
			ran[m]++
		}
	}
	const statesAndArgs = `SELECT CASE WHEN state = 'done' AND result LIKE '%"failed":true%' THEN 'failed' ELSE state END
		|| ' ' || convert_from(args, 'UTF8') FROM calls`
	for _, c := range s.column(statesAndArgs) {
		state, _, _ := strings.Cut(c, " ")
		m := mark.FindString(c)
		if !slices.Contains(map[string][]int{"done": {1}, "unknown": {0, 1}, "failed": {0, 1}, "denied": {0}}[state], ran[m]) {
			s.Errorf("a call that is %s ran %d times", c, ran[m])
		}
		delete(ran, m)
	}
	if len(ran) > 0 {
		s.Errorf("these ran, and are no call: %v", ran)
	}
	s.none("calls were dispatched twice",
		`SELECT subject FROM audit_entries WHERE action = 'call.dispatched' GROUP BY subject HAVING count(*) > 1`)
}

func (s *loadTest) checkFirings() {
	s.none("due times fired twice", `SELECT a.trigger_id FROM firings a JOIN firings b ON a.trigger_id = b.trigger_id AND a.id < b.id
		WHERE a.source = 'schedule' AND abs(a.due_at - b.due_at) < 30000`)
	s.none("triggered runs stand for no due time",
		`SELECT id FROM runs WHERE narrowing LIKE '%unattended%' AND id NOT IN (SELECT run_id FROM firings)`)
	if stored := s.count(`triggers WHERE id = ANY($1)`, s.tasks); stored != len(s.tasks) {
		s.Errorf("of %d acknowledged tasks %d are stored", len(s.tasks), stored)
	}
}

func (s *loadTest) checkBooks() {
	s.none("charges are still held", `SELECT id FROM charges WHERE held`)
	s.none("ledger does not add up", `SELECT funds_amount::text FROM purse
		WHERE funds_amount <> (SELECT sum(amount) FROM top_ups) - (SELECT sum(amount) FROM charges)`)
	if charged, asked := s.count(`charges`), len(s.model.Requests()); charged < asked {
		s.Errorf("the model had %d requests, and %d were charged", asked, charged)
	}
	v := must[wire.Verification, servertest.None](s.fleet, "GET", "/audit/verify", nil)
	if !v.Intact || v.Entries < int64(len(s.decisions)) {
		s.Errorf("the audit chain is %+v", v)
	}
}
