package undo

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"remit/internal/call"
	"remit/internal/card"
	"remit/internal/chat"
	"remit/internal/fault"
	"remit/internal/org"
	"remit/internal/policy"
	"remit/internal/run"
	"remit/internal/snapshot"
	"remit/internal/text"
	"remit/internal/undo/revert"
)

// A Request says what to undo. It names a turn or a message.
type Request struct {
	// Turn is undone, with all that comes after it in its conversation.
	Turn string
	// After is a message that stays, while all that comes after it is undone.
	After string
	// ChangesOnly keeps the messages, and tells the model.
	ChangesOnly bool
	// Skip names rows that stay as they are, by id or by path.
	Skip []string
	// Digest, if set, is that of the preview that the person saw.
	Digest string
	// Also names records that an undo leaves unless it is asked: published ones, and those that someone has changed since.
	Also []string
	// RecordsOnly leaves the files, and keeps the messages.
	RecordsOnly bool
}

// A Preview is what an undo would do.
type Preview struct {
	Conversation chat.Conversation
	Digest       string
	Messages     int // that would go
	Turns        []Recap
	Rows
	Records []RecordRow
	Lasting []string
	// Pushed holds the rows of repositories whose commits have been pushed. Skipping them restores files only.
	Pushed []Row
	Jobs   int // that would be stopped
}

// A Recap is a turn that would be undone.
type Recap struct {
	Goal, Result string
	Decisions    []string
}

// A target is the part of a conversation that a request names.
type target struct {
	*space
	conversation chat.Conversation
	from         int64
	owner        string // the name of the person whose it is, if that is not who undoes
	open         string // the id of an external agent's turn that has not ended
}

func (k *Keeper) target(ctx context.Context, who org.Actor, req Request) (t target, err error) {
	var m chat.Message
	switch {
	case (req.Turn == "") == (req.After == ""):
		return t, fault.Invalid("an undo names either a turn or a message")
	case req.Turn != "":
		m, err = chat.First(ctx, k.db.Read, req.Turn)
	default:
		m, err = k.kept(ctx, req.After)
	}
	if err == nil {
		t, err = k.targetIn(ctx, who, m.ConversationID)
	}
	switch t.from = m.Seq; {
	case err != nil:
	case m.UndoneBy != "":
		err = fault.Conflict("nothing_to_undo", "this has been undone already")
	case m.Delegated():
		err = fault.Invalid("sub-agents work side by side, so their work is undone together").WithHint("Undo to the reply before or after them.")
	}
	return t, err
}

// kept returns a message that stays, with the first seq after it and its sub-agents.
func (k *Keeper) kept(ctx context.Context, id string) (chat.Message, error) {
	m, err := chat.GetMessage(ctx, k.db.Read, id)
	if err == nil {
		m.Seq, err = chat.EndOf(ctx, k.db.Read, m)
	}
	m.Seq++
	return m, err
}

// targetIn admits a conversation's owner, and an admin who works in its workspace.
func (k *Keeper) targetIn(ctx context.Context, who org.Actor, conversationID string) (t target, err error) {
	if err := who.MustBeHuman("undo a turn"); err != nil {
		return t, err
	}
	if t.conversation, err = chat.Any(ctx, k.db.Read, conversationID); err != nil {
		return t, err
	}
	if err := k.mustChange(ctx, who, t.conversation.WorkspaceID); fault.Is(err, "not_found") {
		return t, fault.NotFound("conversation", conversationID)
	} else if err != nil {
		return t, err
	}
	if t.conversation.OwnerID != who.ID {
		if t.owner, err = org.Name(ctx, k.db.Read, t.conversation.OwnerID); err != nil || !who.IsAdmin() {
			return t, cmp.Or[error](err, fault.Forbidden("not_yours", "this is a turn of %s", t.owner).WithHint("Only they, or an admin, can undo it."))
		}
	}
	t.space = k.space(t.conversation.WorkspaceID)
	turn, busy, err := run.OpenTurn(ctx, k.db.Read, conversationID)
	if t.open = turn.ID; busy && turn.Kind != run.External {
		err = chat.ErrBusy
	}
	return t, err
}

// covers reports whether a call is among what is taken back.
func (t target) covers(call step) bool {
	return call.ConversationID == t.conversation.ID && call.Seq >= t.from
}

// patience is how long a person waits for a call of another conversation to end.
const patience = 20 * time.Second

// hold takes the lease, and looks at every file.
func (s *space) hold(ctx context.Context) (release func(), now version, err error) {
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if release, err = s.lease(waiting); err != nil && waiting.Err() == nil {
		return nil, nil, err
	} else if err != nil {
		return nil, nil, fault.Conflict("workspace_busy", "an agent is changing this workspace's files just now").WithHint("Wait for its command, or stop its turn.")
	}
	if now, err = s.catchUp(ctx, true); err != nil {
		release()
	}
	return release, now, err
}

// A draft is a preview, with what it takes to apply it.
type draft struct {
	Preview
	reader *snapshot.Reader
	place  policy.Place
	steps  []revert.Step
	now    version
	toSeq  int64
	skip   []string // the paths that stay
}

// Preview works out an undo, and changes nothing.
func (k *Keeper) Preview(ctx context.Context, who org.Actor, req Request) (Preview, error) {
	t, err := k.target(ctx, who, req)
	if err != nil {
		return Preview{}, err
	}
	release, now, err := t.hold(ctx)
	if err != nil {
		return Preview{}, err
	}
	defer release()
	d, err := t.draft(ctx, who, req, now)
	if err == nil {
		d.addDiffs(d.reader)
	}
	return d.Preview, err
}

func (t target) draft(ctx context.Context, who org.Actor, req Request, now version) (d draft, err error) {
	jobs, err := t.running(ctx, func(j job) bool { return !j.lent() && t.covers(j.Call) })
	if err != nil {
		return d, err
	}
	d = draft{Preview: Preview{Conversation: t.conversation, Jobs: len(jobs)}, now: now}
	messages, err := chat.After(ctx, t.db.Read, t.conversation.ID, t.from-1)
	if err != nil {
		return d, err
	}
	steps, err := on(t.db.Read).stepsFrom(ctx, stepsFromParams{t.conversation.ID, t.from})
	if err != nil {
		return d, err
	}
	if req.RecordsOnly {
		req.ChangesOnly, steps, d.Jobs = true, nil, 0
	}
	if err := d.planRecords(ctx, t, who, req); err != nil {
		return d, err
	}
	if len(messages) == 0 || req.ChangesOnly && len(steps)+len(d.Records) == 0 {
		return d, fault.Conflict("nothing_to_undo", "there is nothing to undo from there on")
	}
	calls, err := d.recap(ctx, t, messages)
	if err != nil {
		return d, err
	}
	if d.toSeq, d.Lasting = messages[len(messages)-1].Seq, lasting(calls, steps); req.ChangesOnly {
		d.Messages = 0
	}
	d.steps, _ = revertible(steps)
	plan, err := d.plan(ctx, t.space, nil)
	if err != nil {
		return d, err
	}
	if d.Digest = digestOf(plan, t.from, d.toSeq) + d.recordsDigest(); len(d.skip) > 0 && d.wasSeen(req) {
		if plan, err = d.without(ctx, t.space, plan, d.skip); err != nil {
			return d, err
		}
	}
	d.Rows = rowsOf(d.place, plan.Items, nil)
	for _, row := range d.List {
		if row.Repository && row.Action != Keep && (slices.ContainsFunc(plan.Pushed, func(path string) bool { return pathID(path) == row.ID }) || slices.ContainsFunc(calls, pushes)) {
			d.Pushed = append(d.Pushed, row)
		}
	}
	return d, nil
}

func (d *draft) plan(ctx context.Context, s *space, skip []string) (plan revert.Plan, err error) {
	if d.place, err = s.place(ctx); err != nil {
		return plan, err
	}
	if len(d.place.Roots) == 0 {
		return plan, fault.Conflict("nothing_to_undo", "this conversation has no workspace, so no version of its files was saved")
	}
	if d.reader, err = s.reader(); err != nil {
		return plan, err
	}
	err = s.writing(ctx, func() (err error) { // it stores what it merges
		plan, err = revert.Make(d.reader, d.steps, snapshot.Version(d.now), skipper(d.place.Roots[0], skip))
		return cmp.Or(err, d.reader.Commit())
	})
	return plan, unsaved(err)
}

// without plans again, but for some paths. A mistyped name must not have the very file undone that was meant to stay.
func (d *draft) without(ctx context.Context, s *space, whole revert.Plan, skip []string) (revert.Plan, error) {
	for _, name := range skip {
		if skips := skipper(d.place.Roots[0], []string{name}); !slices.ContainsFunc(whole.Items, func(it revert.Item) bool { return skips(it.Path) }) {
			return whole, fault.Invalid("%q is not among what this undo changes, so nothing was undone", name)
		}
	}
	return d.plan(ctx, s, skip)
}

func pushes(c call.Call) bool {
	return !c.StartedAt.IsZero() && slices.ContainsFunc(c.Judgement.Input.Findings, func(f policy.Finding) bool { return f.Is("git push") })
}

// digestOf covers all that a preview shows. Of a repository that is what it goes back to, since `git status` rewrites its index.
func digestOf(plan revert.Plan, from, to int64) string {
	sum := sha256.New()
	fmt.Fprintln(sum, from, to, len(plan.Pushed))
	for _, it := range plan.Items {
		if it.Unit == "" {
			fmt.Fprintf(sum, "%q %v %v %q\n", it.Path, it.From, it.To, it.Conflict)
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil))[:32]
}

// recap describes the turns that the messages belong to, and returns their calls.
func (d *draft) recap(ctx context.Context, t target, messages []chat.Message) (calls []call.Call, _ error) {
	for i, m := range messages {
		if i == 0 || m.TurnID != messages[i-1].TurnID {
			first, err := chat.First(ctx, t.db.Read, m.TurnID)
			if err != nil {
				return nil, err
			}
			d.Turns = append(d.Turns, Recap{Goal: text.Shorten(first.Text, 200)})
		}
		group, err := call.Group(ctx, t.db.Read, m.ID)
		if err != nil {
			return nil, err
		}
		turn := &d.Turns[len(d.Turns)-1]
		if calls = append(calls, group...); m.Text != "" || len(group) > 0 || len(m.Content.Files) > 0 {
			d.Messages++
		}
		if m.Kind == chat.Reply && m.Text != "" && !m.Delegated() {
			turn.Result = text.Shorten(m.Text, 300)
		}
		for _, c := range slices.DeleteFunc(group, func(c call.Call) bool { return c.CardID == "" }) {
			k, err := card.Get(ctx, t.db.Read, c.CardID)
			if err != nil {
				return nil, err
			}
			turn.Decisions = append(turn.Decisions, text.Sentence(string(k.State)+": "+c.Line()))
		}
	}
	return calls, nil
}
