package card_test

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"remit/internal/account/org"
	"remit/internal/gate/gatetest"
	"remit/internal/lib/fault"
	"remit/internal/storage/store"
	"remit/internal/work/card"
	"remit/internal/work/run"
)

// raise stores a card that waits for an hour. Unless the question names approvers, it asks the owner.
func raise(w *gatetest.World, q card.Question) card.Card {
	w.Helper()
	r := w.Start().Run
	q.Kind, q.Digest, q.Expires = card.Call, "digest", time.Now().Add(time.Hour)
	if q.Approvers == nil {
		q.Approvers = []string{w.Owner.ID}
	}
	var c card.Card
	w.Write(func(tx *store.Tx) (err error) {
		c, err = card.Raise(w.Context(), tx, r, q)
		return err
	})
	return c
}

// An answer is one thing that a person can do with a card that they have opened.
type answer func(*gatetest.World, *store.Tx, org.Actor, card.Card) (card.Card, error)

func allow(w *gatetest.World, tx *store.Tx, who org.Actor, c card.Card) (card.Card, error) {
	return card.Allow(w.Context(), tx, who, c, false)
}

func confirm(w *gatetest.World, tx *store.Tx, who org.Actor, c card.Card) (card.Card, error) {
	return card.Allow(w.Context(), tx, who, c, true)
}

func reject(w *gatetest.World, tx *store.Tx, who org.Actor, c card.Card) (card.Card, error) {
	return card.Reject(w.Context(), tx, who, c, "No")
}

func correct(w *gatetest.World, tx *store.Tx, who org.Actor, c card.Card) (card.Card, error) {
	return card.Correct(w.Context(), tx, who, c, "Corrected")
}

// give opens the card as the person saw it, and gives the answer.
func give(w *gatetest.World, who org.Actor, seen card.Card, a answer) error {
	return w.DB.Write(w.Context(), func(tx *store.Tx) error {
		c, err := card.Open(w.Context(), tx, who, seen.ID, seen.Digest)
		if err != nil {
			return err
		}
		_, err = a(w, tx, who, c)
		return err
	})
}

func wantInbox(w *gatetest.World, who org.Actor, want int) {
	w.Helper()
	inbox, err := card.Inbox(w.Context(), w.DB.Read, who, store.Page{})
	w.Must(err)
	if len(inbox.Items) != want {
		w.Errorf("the inbox holds %d cards, want %d", len(inbox.Items), want)
	}
}

func TestTheFirstAnswerWins(t *testing.T) {
	w := gatetest.New(t)
	c := raise(w, card.Question{})

	var accepted atomic.Int32
	var tabs sync.WaitGroup
	for _, a := range []answer{allow, reject, allow, reject} {
		tabs.Go(func() {
			err := give(w, w.Owner, c, a)
			if err == nil {
				accepted.Add(1)
			} else if !fault.Is(err, card.CodeSettled) {
				t.Error(err)
			}
		})
	}
	tabs.Wait()
	if n := accepted.Load(); n != 1 {
		t.Errorf("%d answers were accepted", n)
	}
	wantInbox(w, w.Owner, 0)
}

func TestACardChangesOnlyFromTheStateThatWasRead(t *testing.T) {
	w := gatetest.New(t)
	read := raise(w, card.Question{})
	w.Must(give(w, w.Owner, read, reject))

	err := w.DB.Write(t.Context(), func(tx *store.Tx) error { return card.Void(t.Context(), tx, read, card.Expired) })
	w.WantFault(err, card.CodeSettled)
	w.WantCard(read.ID, card.Rejected)
}

func TestOnlyAnApproverInPersonCanAnswer(t *testing.T) {
	w := gatetest.New(t)
	c := raise(w, card.Question{})
	stranger := w.NewPerson()

	w.WantFault(give(w, w.Agent, c, allow), "person_required")
	w.WantFault(give(w, stranger, c, allow), "not_found")
	w.WantCard(c.ID, card.Waiting)
	wantInbox(w, w.Owner, 1)
	wantInbox(w, stranger, 0)
}

func TestSeeingTheWorkspaceIsNotEnoughToAnswer(t *testing.T) {
	w := gatetest.New(t)
	c := raise(w, card.Question{Approvers: []string{w.NewPerson().ID}})
	w.WantFault(give(w, w.Owner, c, allow), "not_responsible")
}

func TestTwoStepsComeInOrderAndADoubleClickIsOne(t *testing.T) {
	w := gatetest.New(t)
	c := raise(w, card.Question{Twice: true})

	w.WantFault(give(w, w.Owner, c, confirm), "confirm_first")
	w.Must(give(w, w.Owner, c, allow))
	w.Must(give(w, w.Owner, c, allow))
	w.WantCard(c.ID, card.Waiting)

	w.Must(give(w, w.Owner, c, confirm))
	w.WantCard(c.ID, card.Allowed)
}

func TestRevisingACardVoidsItsFirstStep(t *testing.T) {
	w := gatetest.New(t)
	c := raise(w, card.Question{Twice: true})
	w.Must(give(w, w.Owner, c, allow))
	w.Write(func(tx *store.Tx) error { return card.Revise(t.Context(), tx, c, "other digest", true) })

	w.WantFault(give(w, w.Owner, c, confirm), card.CodeChanged)
	w.WantFault(give(w, w.Owner, w.WantCard(c.ID, card.Waiting), confirm), "confirm_first")
}

func TestAQuorumCountsPeopleAndNotClicks(t *testing.T) {
	w := gatetest.New(t)
	other := w.NewPerson()
	c := raise(w, card.Question{Approvers: []string{w.Owner.ID, other.ID}, Quorum: 2})

	w.Must(give(w, w.Owner, c, allow))
	w.Must(give(w, w.Owner, c, allow))
	w.WantCard(c.ID, card.Waiting)
	w.Must(give(w, other, c, allow))
	w.WantCard(c.ID, card.Allowed)
}

func TestOneRejectionIsEnough(t *testing.T) {
	w := gatetest.New(t)
	other := w.NewPerson()
	c := raise(w, card.Question{Approvers: []string{w.Owner.ID, other.ID}, Quorum: 2})

	w.Must(give(w, w.Owner, c, allow))
	w.Must(give(w, other, c, reject))
	if got := w.WantCard(c.ID, card.Rejected); got.DecidedBy != other.ID || got.Reason != "No" {
		t.Errorf("the card is %+v", got)
	}
}

func TestAnOverdueCardCannotBeAnsweredEvenBeforeItsRunNotices(t *testing.T) {
	w := gatetest.New(t)
	c := raise(w, card.Question{})
	w.ExpireCards()

	w.WantFault(give(w, w.Owner, c, allow), card.CodeSettled)
	wantInbox(w, w.Owner, 0)
}

func TestAVoidCardCannotBeAnswered(t *testing.T) {
	w := gatetest.New(t)
	for _, state := range []card.State{card.Expired, card.Stale, card.Withdrawn, card.Revoked, card.Covered} {
		w.NewConversation()
		c := raise(w, card.Question{})
		w.Write(func(tx *store.Tx) error { return card.VoidAll(t.Context(), tx, c.RunID, state) })

		w.WantFault(give(w, w.Owner, c, allow), card.CodeSettled)
		w.WantCard(c.ID, state)
	}
}

func TestCorrectingATextVoidsTheAgreementsToTheOldOne(t *testing.T) {
	w := gatetest.New(t)
	r, other := w.Start().Run, w.NewPerson()
	var c card.Card
	w.Write(func(tx *store.Tx) (err error) {
		text, approvers := card.Text{Title: "Send it?", Body: "Draft"}, []string{w.Owner.ID, other.ID}
		c, err = card.Show(t.Context(), tx, r, card.Approval, "step", text, approvers, 2, time.Now().Add(time.Hour))
		return err
	})
	w.Must(give(w, w.Owner, c, allow))
	w.Must(give(w, other, c, correct))

	c = w.WantCard(c.ID, card.Waiting)
	w.Must(give(w, other, c, allow))
	w.WantCard(c.ID, card.Waiting)
	w.Must(give(w, w.Owner, c, allow))
	w.WantCard(c.ID, card.Allowed)
}

func TestADismissedDeputyLosesTheCardsThatAlreadyWait(t *testing.T) {
	w := gatetest.New(t)
	draft, deputy := w.Draft(), w.NewPerson()
	draft.Narrowing.Unattended = new(run.Unattended)
	r := w.StartAs(draft).Run
	w.Write(func(tx *store.Tx) error { return card.Deputise(t.Context(), tx, r.ID, []string{deputy.ID}) })
	w.Write(func(tx *store.Tx) error {
		deciders, err := card.Deciders(t.Context(), tx, r)
		if err != nil {
			return err
		}
		question := card.Question{Kind: card.Call, Approvers: deciders, Expires: time.Now().Add(time.Hour)}
		_, err = card.Raise(t.Context(), tx, r, question)
		return err
	})
	wantInbox(w, deputy, 1)

	w.Write(func(tx *store.Tx) error { return card.KeepDeputies(t.Context(), tx, r.ID, nil) })
	wantInbox(w, deputy, 0)
	wantInbox(w, w.Owner, 1)
}
